"""Nagata's edge assembly crossover, EAX (1997, 2013), with single AB-cycles.

An AB-cycle runs by turns along parent A and parent B, wherever the two differ. Exchanging its edges
gives an offspring: a tour, or subtours that are then joined. The best of a few offspring replaces A.
"""

import math
from typing import NamedTuple

import numpy as np

from formicary.agents.tsp.links import follow, has_link, rewire
from formicary.agents.tsp.local_search import tour_length
from formicary.agents.tsp.reconnecting import leaves_one_cycle, new_cuts, reconnect
from formicary.agents.tsp.subtours import ADDED, REMOVED, Draft, join_subtours, new_draft
from formicary.agents.tsp.tour import BACK, FORTH, Tour, load
from formicary.core.checks import Array
from formicary.core.compiled import helper, kernel, routine, signed, unsigned
from formicary.core.compiled.randomness import below, uniform
from formicary.envs.problem import NONE
from formicary.envs.tsp.costs import distance
from formicary.envs.tsp.rules import TourRules, within

_LONGEST_WALK = 2000  #: in search of an AB-cycle; it bounds the work space
_LOOKS_FOR_A_START = 1000  #: parents that agree on so many cities in a row have nearly converged
_OFFSPRING = 10  #: of each pair of parents
_NO_ENTROPY = 1e-9  #: stands in for a loss of none, by which a gain cannot be divided


class Crossover(NamedTuple):
    stream: Array
    pheromone: Array
    visits: Array
    walk: Array
    reached_at: Array  #: by city, and by whether the step is odd: where in the walk, or -1
    crossed_by: Array  #: by city: the number of the last crossover that had it in a cycle
    number: Array  #: of the present crossover
    draft: Draft
    kept: Array  #: the edges of the best draft
    path: Array
    time_is_up: Array


def new_crossover(
    cities: int, stream: Array, pheromone: Array, visits: Array, time_is_up: Array
) -> Crossover:
    draft = new_draft(new_cuts(cities), _LONGEST_WALK // 2)
    return Crossover(
        stream,
        pheromone,
        visits,
        np.zeros(_LONGEST_WALK + 1, np.int32),
        np.full((cities, 2), NONE, np.int16),
        np.zeros(cities, np.int64),
        np.zeros(1, np.int64),
        draft,
        np.zeros_like(draft.edges),
        np.zeros(cities + 1, np.int32),
        time_is_up,
    )


@helper
def way_on(along: Array, other: Array, symmetric: bool, city: int, side: int, came_from: int) -> int:
    """A neighbour in one tour that the city does not have in the other, or -1."""
    for turn in range(1 + symmetric):
        following = signed(along[unsigned(city), side ^ turn])
        if following != came_from and not has_link(other, symmetric, city, following, side):
            return following
    return NONE


@helper
def trace_ab_cycle(parent_a: Array, parent_b: Array, symmetric: bool, crossover: Crossover, city: int) -> int:
    """Draft the first AB-cycle that closes, and return how many edges it exchanges.

    Even steps go forth along parent A, and are REMOVED. Odd ones go back along parent B, and are ADDED.
    """
    walk, reached_at, draft = crossover.walk, crossover.reached_at, crossover.draft
    steps, first = 0, NONE
    while city != NONE and steps < _LONGEST_WALK:
        odd = steps & 1
        walk[steps], first = city, signed(reached_at[unsigned(city), odd])
        if first != NONE:
            break
        reached_at[unsigned(city), odd] = steps
        # A walk that has been here before came in on the tour that it now leaves by.
        before = reached_at[unsigned(city), 1 - odd]
        came_from = signed(walk[before - 1]) if before > 0 else NONE
        side = int(uniform(crossover.stream) < 0.5) if symmetric else BACK if odd else FORTH
        along, other = (parent_b, parent_a) if odd else (parent_a, parent_b)
        city = way_on(along, other, symmetric, city, side, came_from)
        steps += 1
    for step in range(steps):
        reached_at[unsigned(walk[step]), step & 1] = NONE
    if first == NONE:
        return 0
    for step in range(first, steps):
        kind, edge = ADDED if step & 1 else REMOVED, (step - first) >> 1
        tail, head = (walk[step + 1], walk[step]) if kind == ADDED else (walk[step], walk[step + 1])
        draft.edges[kind, edge, 0], draft.edges[kind, edge, 1] = tail, head
        crossover.crossed_by[unsigned(walk[step])] = crossover.number[0]
    draft.counts[REMOVED] = draft.counts[ADDED] = (steps - first) >> 1
    return draft.counts[REMOVED]


@helper
def _slot(rules: TourRules, tail: int, head: int) -> int:
    for rank in range(rules.candidates.shape[1]):
        if rules.candidates[unsigned(tail), rank] == head:
            return tail * rules.candidates.shape[1] + rank
    return NONE


@routine
def _lay(rules: TourRules, pheromone: Array, tail: int, head: int, amount: float) -> None:
    for _ in range(1 + rules.costs.symmetric):
        slot = _slot(rules, tail, head)
        if slot != NONE:
            pheromone[slot] = max(0.0, pheromone[slot] + amount)
        tail, head = head, tail


@kernel
def lay_tour(rules: TourRules, pheromone: Array, path: Array) -> None:
    for step in range(len(path) - 1):
        _lay(rules, pheromone, path[step], path[step + 1], 1.0)


@helper
def _entropy(members: float) -> float:
    return -members * math.log(members) if members > 0 else 0.0


@helper
def _entropy_lost(rules: TourRules, crossover: Crossover) -> float:
    """How much less varied the draft would make the population, judged by the pheromone."""
    lost = 0.0
    for kind in (REMOVED, ADDED):
        edges = crossover.draft.edges[kind]
        for edge in range(crossover.draft.counts[kind]):
            slot = _slot(rules, edges[edge, 0], edges[edge, 1])
            if slot == NONE and rules.costs.symmetric:
                slot = _slot(rules, edges[edge, 1], edges[edge, 0])
            others = 0.0 if slot == NONE else max(0.0, crossover.pheromone[slot] - (kind == REMOVED))
            lost += (_entropy(others + 1) - _entropy(others)) * (1 if kind == REMOVED else -1)
    return lost


@helper
def _try_offspring(
    rules: TourRules, tour: Tour, parent_a: Array, parent_b: Array, crossover: Crossover, start: int
) -> float:
    """Leave the offspring's change in the draft, and return by how much it would shorten parent A."""
    costs, edges = rules.costs, crossover.draft.edges
    count = trace_ab_cycle(parent_a, parent_b, costs.symmetric, crossover, start)
    removed = added = 0.0
    for edge in range(count):
        removed += distance(costs, edges[REMOVED, edge, 0], edges[REMOVED, edge, 1])
        added += distance(costs, edges[ADDED, edge, 0], edges[ADDED, edge, 1])
    # Joining subtours can gain a little, but seldom a tenth of an edge.
    if (added - removed) * count > removed / 10 or not count:
        return -np.inf
    return join_subtours(rules, tour, parent_a, crossover.draft, removed - added)


@helper
def _next_start(parent_a: Array, parent_b: Array, symmetric: bool, crossover: Crossover) -> int:
    """A city where the two differ and that no earlier offspring has changed, or -1 if none is found soon."""
    city = below(crossover.stream, len(parent_a))
    for _ in range(min(_LOOKS_FOR_A_START, len(parent_a))):
        city = city + 1 if city + 1 < len(parent_a) else 0
        differs = way_on(parent_a, parent_b, symmetric, city, FORTH, NONE) != NONE
        if differs and crossover.crossed_by[unsigned(city)] != crossover.number[0]:
            return city
    return NONE


@helper
def _keep_draft(crossover: Crossover) -> int:
    count = crossover.draft.counts[ADDED]
    for kind in (REMOVED, ADDED):
        for edge in range(count):
            for end in range(2):
                crossover.kept[kind, edge, end] = crossover.draft.edges[kind, edge, end]
    return count


@helper
def _make_change(rules: TourRules, tour: Tour, parent_a: Array, crossover: Crossover, count: int) -> None:
    removed, added = crossover.kept[REMOVED, :count], crossover.kept[ADDED, :count]
    leaves_one_cycle(tour, rules.costs.symmetric, removed, added, crossover.draft.cuts)
    reconnect(tour, count, crossover.draft.cuts)
    rewire(parent_a, rules.costs.symmetric, removed, added)
    for edge in range(count):
        _lay(rules, crossover.pheromone, removed[edge, 0], removed[edge, 1], -1.0)
        _lay(rules, crossover.pheromone, added[edge, 0], added[edge, 1], 1.0)
        slot = _slot(rules, added[edge, 0], added[edge, 1])
        if slot != NONE:
            crossover.visits[slot] += 1


@helper
def _worth(rules: TourRules, crossover: Crossover, gain: float, heed: bool) -> float:
    """A gain is worth more the less variety it costs. Below any gain comes a change that leaves the
    length alone and follows the pheromone: on a lattice, such ties would hide the changes that count."""
    tolerance = rules.costs.tolerance
    if gain < -tolerance or not heed:
        return gain if gain > tolerance else -np.inf
    lost = _entropy_lost(rules, crossover)
    if gain > tolerance:
        return gain / max(lost, _NO_ENTROPY)
    return -1 / lost if lost > _NO_ENTROPY else -np.inf


@helper
def _cross_pair(
    rules: TourRules, tour: Tour, parent_a: Array, parent_b: Array, crossover: Crossover, heed: bool
) -> tuple[bool, float]:
    """Make the change that is worth most, if there is one, and return its gain."""
    crossover.number[0] += 1
    best_worth, best_gain, count = -np.inf, 0.0, 0
    for _ in range(_OFFSPRING):
        start = _next_start(parent_a, parent_b, rules.costs.symmetric, crossover)
        if start == NONE:
            break
        gain = _try_offspring(rules, tour, parent_a, parent_b, crossover, start)
        worth = _worth(rules, crossover, gain, heed)
        if worth > best_worth:
            best_worth, best_gain, count = worth, gain, _keep_draft(crossover)
    if count:
        _make_change(rules, tour, parent_a, crossover, count)
    return count > 0, best_gain


class Parents(NamedTuple):
    members: Array
    lengths: Array  #: of the members
    migrants: Array
    pairs: Array  #: rows of parent A and parent B among the members; B's go on into the migrants


@kernel
def cross_pairs(rules: TourRules, tour: Tour, crossover: Crossover, parents: Parents, heed: bool) -> int:
    """Count the pairs whose offspring replaced parent A. With `heed`, the pheromone has a say."""
    own, lengths, migrants, pairs = parents
    changes = 0
    for index in range(len(pairs)):
        if crossover.time_is_up[0]:
            break
        row, row_b = pairs[index, 0], pairs[index, 1]
        if index == 0 or row != pairs[index - 1, 0]:
            follow(own[row], 0, crossover.path)
            load(tour, crossover.path)
        parent_b = own[row_b] if row_b < len(own) else migrants[row_b - len(own)]
        changed, gain = _cross_pair(within(rules, lengths[row]), tour, own[row], parent_b, crossover, heed)
        changes += changed
        # Subtracting a penalty would leave little but its rounding error.
        lengths[row] = tour_length(rules, tour) if gain > lengths[row] / 2 else lengths[row] - gain
    return changes
