"""The focused colony: the default on the TSP."""

import weakref
from typing import Any

import numpy as np

from formicary.agents.parameters import Parameters
from formicary.agents.tours.colonies import SMALLEST_SEARCH, TourColony
from formicary.agents.tours.greedy import greedy_tour
from formicary.agents.tours.local_search import descend, new_search
from formicary.agents.tours.raids import RAID_ANTS, Raiders, lay_tour, send_raids
from formicary.agents.tours.tour import load, new_tour, unload
from formicary.envs.basics import Array, one_of
from formicary.envs.problem import NONE, Terrain
from formicary.envs.tsp.problem import TSP

_SMALLEST_RAID = 4
_first_tours: weakref.WeakKeyDictionary[Terrain, dict[str, Array]] = weakref.WeakKeyDictionary()


class FocusedColony(TourColony):
    """Keeps one tour, which its ants improve a little at a time.

    Pheromone, from 0 to 1, remembers the edges of good tours beside the present one. Ants follow it
    to choose where to cut, and the deep levels of their local search try no edge without it.
    """

    saved = (*TourColony.saved, "agreed", "effort")
    problem: TSP

    @classmethod
    def defaults(cls, problem: Any, given: Parameters) -> Parameters:
        one_of(
            "local_search of a focused colony", given.local_search or "lk", ("2opt", "oropt", "3opt", "lk")
        )
        one_of("alpha of a focused colony", 1.0 if given.alpha is None else given.alpha, (0.0, 1.0))
        ants = min(20 * problem.cities, RAID_ANTS * max(1, round(problem.cities / 12_000)))
        return Parameters("focused", ants, alpha=1, rho=0.5, q0=0.1, local_search="lk")

    def prepare(self) -> None:
        rules, cities, given = self.terrain.rules, self.terrain.places, self.parameters
        self.effort = 0.0
        self._tour = new_tour(cities)
        trail = self.pheromone if given.alpha else None
        self._search = new_search(given.local_search, cities, rules.costs.symmetric, trail)
        source = np.full((cities, 2), NONE, np.int32)
        cuts = np.zeros(8, np.int64)
        self._ants = Raiders(
            self.stream, self.pheromone, self.visits, source, cuts, given.rho, given.q0 * given.alpha
        )
        self.best, self.cost = np.zeros(cities + 1, np.int32), np.inf

    def begin(self) -> None:
        known, search = _first_tours.setdefault(self.terrain, {}), self.parameters.local_search
        if search not in known:
            known[search] = self._first_tour()
        self.take(known[search])
        lay_tour(self.terrain.rules, self.pheromone, self.best, 1.0)

    def _first_tour(self) -> Array:
        rules, cities = self.terrain.rules, self.terrain.places
        path = greedy_tour(self.problem, rules)
        if cities >= SMALLEST_SEARCH:
            load(self._tour, path)
            search = self._search._replace(trail=np.zeros((0, 0)))
            descend(rules, self._tour, search, self._ants.source, self.zone)
            unload(self._tour, path)
        return path

    def iterate(self, iterations: int = 1) -> Array:
        history = np.zeros(iterations)
        for iteration in range(iterations):
            if self.terrain.places >= _SMALLEST_RAID:
                self._raid()
            self.solutions += self.parameters.ants
            history[iteration] = self.cost
        return history

    def _raid(self) -> None:
        ants, mean_edge = self.parameters.ants, self.cost / self.terrain.places
        load(self._tour, self.best)
        send_raids(
            self.terrain.rules,
            self._tour,
            self._search,
            self._ants,
            self.best,
            self.area,
            ants,
            self.effort,
            mean_edge,
        )
        self.effort += ants / len(self.area)
        raided = np.empty_like(self.best)
        unload(self._tour, raided)
        # A hot raid leaves some places better and some worse; keep the better ones.
        self.take(self.merger.merge_tours([raided, self.best]))

    def take(self, tour: Array) -> None:
        self.best = tour.copy()
        self.cost = self.merger.length(tour)

    def _welcome(self, solution: Array, cost: float, adopt: bool) -> None:
        lay_tour(self.terrain.rules, self.pheromone, solution, self.parameters.rho)
        if adopt and cost < self.cost:
            self.take(solution)
