"""Many small symmetric problems in one compiled loop, by a focused colony's local search and crossover.

A round builds a few members and crosses them until they agree. Rounds go on until enough of them have found
the same shortest tour, and more must the farther it lies above the lower bound.
"""

from typing import Any, NamedTuple

import numpy as np

from formicary.agents.tsp.eax import Crossover, Parents, cross_pairs, new_crossover
from formicary.agents.tsp.links import follow, note_links
from formicary.agents.tsp.local_search import Search, descend, new_search, tour_length
from formicary.agents.tsp.one_trees import MOST_CITIES, Ascent, new_ascent, penalise, weigh_edges
from formicary.agents.tsp.tour import Tour, load, new_tour, unload
from formicary.core.checks import Array
from formicary.core.compiled import helper, kernel, routine, signed, unsigned
from formicary.core.compiled.randomness import below, uniform
from formicary.envs.problem import NONE
from formicary.envs.tsp.costs import MATRIX, RESOLUTION, Costs, distance
from formicary.envs.tsp.fixed_edges import NO_LINKS
from formicary.envs.tsp.kd_tree import KDTree
from formicary.envs.tsp.rules import TourRules

FEWEST_CITIES = 5
_MEMBERS, _MOST_ROUNDS, _CANDIDATES = 8, 16, 8
_SECOND_NEAREST = 0.45  #: how often a first tour goes there, which keeps the members apart
# So many rounds must agree: one at first, and one more for each step of the gap to the lower bound.
_FIRST_GAP, _GAP_STEP, _MOST_AGREEING = 0.0028, 0.004, 4
_CITY = MOST_CITIES - 1  #: the bits of a key that hold a city


class Solver(NamedTuple):
    """Work space for problems of one size."""

    rules: TourRules
    ascent: Ascent
    tour: Tour
    search: Search
    crossover: Crossover
    members: Parents
    winners: Parents  #: the best of each round
    source: Array


def new_solver(cities: int) -> Solver:
    width, never = min(_CANDIDATES, cities - 1), np.zeros(1, np.bool_)
    matrix, stream = np.zeros((cities, cities)), np.zeros(4, np.uint64)
    costs = Costs(MATRIX, np.zeros((0, 3)), matrix, NO_LINKS, NONE, True, 0.0, np.inf)
    candidates, lengths = np.zeros((cities, width), np.uint32), np.zeros((cities, width))

    def population(size: int) -> Parents:
        links = np.zeros((size, cities, 2), np.int32)
        return Parents(links, np.zeros(size), links[:0], np.zeros((size, 2), np.int64))

    return Solver(
        TourRules(costs, candidates, lengths, np.zeros(0, np.int32), NO_LINKS, KDTree.blank()),
        new_ascent(cities),
        new_tour(cities),
        new_search("lk", cities, True, never),
        new_crossover(cities, stream, lengths.flatten(), np.zeros(lengths.size, np.int64), never),
        population(_MEMBERS),
        population(_MOST_ROUNDS),
        np.zeros((cities, 2), np.int32),
    )


@helper
def _insert(cities: Array, scores: Array, hole: int, city: int, score: float) -> None:
    while hole and scores[unsigned(hole - 1)] > score:
        cities[unsigned(hole)], scores[unsigned(hole)] = (
            cities[unsigned(hole - 1)],
            scores[unsigned(hole - 1)],
        )
        hole -= 1
    cities[unsigned(hole)], scores[unsigned(hole)] = city, score


@routine
def _list_candidates(rules: TourRules, alpha: Array) -> None:
    """Those of least alpha, in order of length."""
    last = rules.candidates.shape[1] - 1
    for city in range(len(alpha)):
        chosen, scores = rules.candidates[city], rules.lengths[city]
        for rank in range(last + 1):
            scores[rank] = np.inf
        for other in range(len(alpha)):
            if alpha[city, other] < scores[last]:
                _insert(chosen, scores, last, other, alpha[city, other])
        for rank in range(last + 1):
            _insert(chosen, scores, rank, chosen[rank], rules.costs.matrix[city, chosen[rank]])


@routine
def _walk(matrix: Array, stream: Array, path: Array) -> None:
    """To the nearest city, or now and then to the second nearest."""
    cities = len(matrix)
    for position in range(cities):
        path[position] = position
    chosen = below(stream, cities)
    for position in range(cities):
        path[position], path[chosen] = path[chosen], path[position]
        row, nearest, second = matrix[unsigned(path[position])], 2**63 - 1, 2**63 - 1
        for later in range(position + 1, cities):
            key = signed(np.float64(row[unsigned(path[unsigned(later)])]).view(np.int64)) & ~_CITY | later
            nearest, second = min(nearest, key), min(second, max(nearest, key))
        chosen = (second if position + 2 < cities and uniform(stream) < _SECOND_NEAREST else nearest) & _CITY
    path[cities] = path[0]


@routine
def _build(rules: TourRules, solver: Solver, path: Array) -> None:
    """A search that starts at an edge of the round's best member almost always fails, so none does."""
    members, source, tour, shortest = solver.members, solver.source, solver.tour, np.inf
    for city in range(len(source)):
        source[city, 0] = source[city, 1] = NONE
    for member in range(len(members.lengths)):
        _walk(rules.costs.matrix, solver.crossover.stream, path)
        load(tour, path)
        descend(rules, tour, solver.search, source, path)
        unload(tour, path)
        note_links(members.members[member], path)
        members.lengths[member] = tour_length(rules, tour)
        if members.lengths[member] < shortest:
            shortest = members.lengths[member]
            note_links(source, path)


@routine
def _converge(rules: TourRules, solver: Solver, parents: Parents, count: int, path: Array) -> float:
    """Cross the first `count` until none changes. Return the least length, and leave that tour in `path`."""
    pairs, changes = parents.pairs[:count], count - 1
    while changes:
        shift = 1 + below(solver.crossover.stream, count - 1)
        for member in range(count):
            pairs[member, 0], pairs[member, 1] = member, (member + shift) % count
        crossing = Parents(parents.members, parents.lengths, parents.migrants, pairs)
        changes = cross_pairs(rules, solver.tour, solver.crossover, crossing, False)
    best = 0
    for member in range(count):
        best = member if parents.lengths[member] < parents.lengths[best] else best
    follow(parents.members[best], 0, path)
    return parents.lengths[best]


@helper
def _penalised(solver: Solver, given: Costs) -> tuple[TourRules, float, float]:
    """The rules with Held and Karp's penalties, what those add to a tour, and the lower bound."""
    old, matrix, longest = solver.rules, solver.rules.costs.matrix, 1e-300
    for city in range(len(matrix)):
        matrix[city, city] = 0
        for other in range(city):
            matrix[city, other] = matrix[other, city] = distance(given, city, other)
            longest = max(longest, matrix[city, other])
    added, bound = penalise(solver.ascent, matrix)
    weigh_edges(solver.ascent, matrix)
    _list_candidates(old, solver.ascent.alpha)
    tolerance = RESOLUTION * (longest + added)
    no_dummy: Any = None  # and not -1, so that the search is compiled without tests for one
    costs = Costs(
        MATRIX, old.costs.points, matrix, old.costs.fixed, no_dummy, True, tolerance, np.inf, given.penalties
    )
    return TourRules(costs, old.candidates, old.lengths, old.ending, old.forced, old.tree), added, bound


@kernel
def solve_each(
    solver: Solver, costs: Costs, points: Array, streams: Array, paths: Array, lengths: Array
) -> None:
    """Each problem has the `costs`, but its own `points`."""
    winners = solver.winners
    for problem in range(len(points)):
        given = Costs(
            costs.metric, points[problem], costs.matrix, costs.fixed, NONE, True, 0.0, np.inf, costs.penalties
        )
        rules, added, bound = _penalised(solver, given)
        path, shortest, agreeing = paths[problem], np.inf, 0
        for word in range(4):
            solver.crossover.stream[word] = streams[problem, word]
        for number in range(len(winners.lengths)):
            _build(rules, solver, path)
            winners.lengths[number] = found = _converge(rules, solver, solver.members, _MEMBERS, path)
            note_links(winners.members[number], path)
            length, slack = (
                _converge(rules, solver, winners, number + 1, path),
                len(path) * rules.costs.tolerance,
            )
            agreeing = agreeing * (length > shortest - slack) + (found < length + slack)
            shortest = length
            gap = (length - added - bound) / (bound + slack)
            if agreeing >= min(max(1, 1 + (gap - _FIRST_GAP) / _GAP_STEP), _MOST_AGREEING):
                break
        lengths[problem] = 0
        for step in range(len(path) - 1):
            lengths[problem] += distance(given, path[step], path[step + 1])
