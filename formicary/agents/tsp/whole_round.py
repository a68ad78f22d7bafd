"""A whole round on a subproblem: build members, cross them with its tour, and kick the best."""

from typing import Any

import numpy as np

from formicary.agents.tsp.eax import new_crossover
from formicary.agents.tsp.kicks import Solution, Work, kick_and_anneal, new_kicker
from formicary.agents.tsp.local_search import new_search
from formicary.agents.tsp.partition_crossover import Merger
from formicary.agents.tsp.population import Population
from formicary.agents.tsp.subproblem import Subproblem
from formicary.agents.tsp.tour import load, new_tour, unload
from formicary.core.checks import Array
from formicary.core.compiled.clock import Deadline
from formicary.core.compiled.randomness import new_stream

# Effort is in ants, each as long as one kick, for each city.
_SET_UP, _A_MEMBER, _KICKS = 0.15, 0.3, 0.25
LEAST_EFFORT = 0.35  #: of a first tour
USUAL_EFFORT = _SET_UP + 16 * _A_MEMBER + _KICKS
CROSSING_EFFORT = _SET_UP + 4 * _A_MEMBER + _KICKS  #: with less, kicks alone do better
_DEPTH = 12  #: of Lin-Kernighan; deeper chains cost more than further members do, but pay for a first tour
_MEMBER_CITIES_FOR_A_CROSSOVER, _FEWEST_CROSSOVERS = 300, 50
_SETTLED, _MERGED = 0.15, 4
_KICKS_SO_FAR = 0.3  #: sets the heat and the density of kicks


class WholeRound:
    def __init__(
        self,
        part: Subproblem,
        algorithm: Any,
        generator: np.random.Generator,
        deadline: Deadline,
        first: bool,
    ) -> None:
        rules, cities = part.rules, len(part.cities)
        self._part, self._generator, self._deadline = part, generator, deadline
        self._stream, self._merger = new_stream(int(generator.integers(2**63))), Merger(rules.costs, cities)
        self._pheromone = np.zeros(rules.candidates.size)
        self._visits = np.zeros(rules.candidates.size, np.int64)
        search = new_search(algorithm.local_search, cities, rules.costs.symmetric, deadline.passed)
        self._search = search if first else search._replace(depth=min(search.depth, _DEPTH))
        crossover = new_crossover(cities, self._stream, self._pheromone, self._visits, deadline.passed)
        self._population = Population(
            part.neighbourhood, rules, self._search, crossover, bool(algorithm.alpha)
        )

    def first_tour(self) -> Array:
        return self._merger.merge_tours([self._part.path, self._population.new_tour(self._generator)])

    def best_tour(self, effort: float) -> Array:
        best, population = self._part.path, self._population
        if effort < CROSSING_EFFORT:
            return self._kicked(best, effort - _SET_UP)
        members = round((effort - _SET_UP - _KICKS) / _A_MEMBER)
        while len(population.initial) < members and not self._deadline.passed[0]:
            population.add_initial(population.new_tour(self._generator, len(population.initial) % 2 == 1))
        return best if self._deadline.passed[0] else self._kicked(self._crossed(best), _KICKS)

    def _crossed(self, best: Array) -> Array:
        population = self._population
        population.open(best)
        crossovers = max(
            _FEWEST_CROSSOVERS, population.members[..., 0].size // _MEMBER_CITIES_FOR_A_CROSSOVER
        )
        while population.cross(crossovers, self._generator) > _SETTLED:
            pass
        best = self._merger.merge_tours([best, *population.shortest(_MERGED)])
        return population.cross_by_blocks(best, self._merger, passes=1)

    def _kicked(self, path: Array, kicks: float) -> Array:
        cities, kicked = len(path) - 1, np.empty_like(path)
        if int(kicks * cities) <= 0:
            return path
        tour, kicker = new_tour(cities), new_kicker(cities, self._stream, self._visits)
        load(tour, path)
        work = Work(self._part.neighbourhood.sweep, int(kicks * cities), _KICKS_SO_FAR)
        kick_and_anneal(
            self._part.rules, tour, self._search, kicker, Solution(path, self._merger.length(path)), work
        )
        unload(tour, kicked)
        return self._merger.merge_tours([kicked, path])

    def copy_tables(self, candidates: Array, pheromone: Array, visits: Array) -> None:
        """Into those of the whole problem, for the record: how many members use each edge, and the
        ants' visits."""
        if len(self._population.members):
            cities, own = self._part.cities, self._part.rules.candidates
            rows, ranks, own_ranks = np.nonzero(candidates[cities, :, None] == cities[own][:, None])
            slots, own_slots = (
                cities[rows].astype(int) * candidates.shape[1] + ranks,
                rows * own.shape[1] + own_ranks,
            )
            pheromone[slots] = self._pheromone[own_slots]
            visits[slots] += self._visits[own_slots]
