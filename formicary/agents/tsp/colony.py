"""What TSP colonies add to any colony: merging by components, and local search for ants that build tours."""

import functools
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from formicary.agents.aco.colony import AntColony
from formicary.agents.aco.construction import NoSearch, Samples, retrace
from formicary.agents.aco.trail import BEST, Ants
from formicary.agents.colony import Colony, Offer, once_for_all
from formicary.agents.tsp.links import note_links
from formicary.agents.tsp.local_search import LOCAL_SEARCHES, SMALLEST_SEARCH, Search, descend, new_search
from formicary.agents.tsp.partition_crossover import Change, Merger
from formicary.agents.tsp.tour import Tour, load, new_tour, unload
from formicary.core.checks import Array, InputError, one_of
from formicary.core.compiled import compiled_methods, kernel
from formicary.envs.problem import NONE, Walk
from formicary.envs.tsp.costs import edge_lengths
from formicary.envs.tsp.hurry import first_solution
from formicary.envs.tsp.rules import TourRules

_PENALTY = 1e6  #: an edge so many times as long as most is one


class Tours(NamedTuple):
    """tours: a row of zero-based cities for each; a shorter one ends in -1.
    lengths: of those tours.
    """

    tours: Array
    lengths: Array


@kernel
def _descend_each(rules: TourRules, tour: Tour, search: Search, source: Array, paths: Array) -> None:
    for row in range(len(paths)):
        load(tour, paths[row])
        descend(rules, tour, search, source, paths[row])
        unload(tour, paths[row])


class TourColony(Colony):
    """A colony that offers only what it changed, and takes the good components of what others did."""

    replaced = (*Colony.replaced, "agreed")
    agreed: Array | None = None  #: the tour that every colony had after the last unanimous merge

    @functools.cached_property
    def merger(self) -> Merger:
        return Merger(self.terrain.rules.costs, self.terrain.places, self.terrain.rules)

    def _fits(self, path: Array) -> bool:
        return (
            super()._fits(path)
            and path.min() >= 0
            and path[0] == path[-1]
            and np.bincount(path[1:]).max() == 1
            and not self.problem.lacks_fixed_edge(path)
        )

    def improve(self, tours: Any, local_search: str = "lk") -> Tours:
        """Each row of `tours` after local search on the colony's candidates. The colony stays as it was."""
        problem, nodes, rows = self.problem, self.terrain.places, np.asarray(tours)
        if rows.ndim != 2 or rows.shape[1] != problem.cities or rows.dtype.kind not in "iu":
            raise InputError(
                f"tours must be rows of {problem.cities} whole numbers, not {rows.dtype} {rows.shape}"
            )
        for row in np.flatnonzero((np.sort(rows) != np.arange(problem.cities)).any(axis=1))[:1]:
            raise InputError(f"tour {row + 1} must hold each of the {problem.cities} cities exactly once")
        paths = np.array([problem.solution_near(row) for row in rows], np.int32).reshape(len(rows), nodes + 1)
        rules = self.terrain.rules
        name = one_of("local_search", local_search, LOCAL_SEARCHES)
        if nodes >= SMALLEST_SEARCH:
            search = new_search(name, nodes, rules.costs.symmetric, self.deadline.passed)
            _descend_each(rules, new_tour(nodes), search, np.full((nodes, 2), NONE, np.int32), paths)
        return self._as_tours(paths)

    def _as_tours(self, paths: Array) -> Tours:
        """Closed tours keep their first city."""
        problem = self.problem
        if problem.open_path:
            routes = np.array([problem.route(path) for path in paths], int).reshape(
                len(paths), problem.cities
            )
            return Tours(routes, np.array([problem.length(route) for route in routes]))
        tails, heads = paths[:, :-1], paths[:, 1:]
        legs = (
            edge_lengths(problem.costs, tails, heads)
            if problem.matrix is None
            else problem.matrix[tails, heads]
        )
        return Tours(tails.astype(int), legs.sum(axis=1))

    @property
    def _known_to_all(self) -> Array:
        return first_solution(self.problem) if self.agreed is None else self.agreed

    def _offers_change(self) -> bool:
        return self.agreed is not None

    def offer(self) -> Offer:
        if not self._offers_change():
            return super().offer()
        return Offer(self.cost, self.merger.difference(self._known_to_all, self.best))

    def combine(self, offers: Sequence[Offer], unanimous: bool) -> None:
        if self.terrain.places < SMALLEST_SEARCH:
            return
        merged = once_for_all(offers, lambda: self._merge(offers))
        if unanimous:
            self.agreed = merged
        self.take(merged)

    def _merge(self, offers: Sequence[Offer]) -> Array:
        offered = [offer.solution for offer in sorted(offers, key=lambda offer: offer.cost)]
        if not any(isinstance(each, Change) for each in offered):
            return self.merger.merge_tours(list(map(self.checked, offered)))
        base = self._known_to_all
        leading, *others = (
            each if isinstance(each, Change) else self.merger.difference(base, self.checked(each))
            for each in offered
        )
        return self.merger.merge_changes(base, leading, others)

    @abstractmethod
    def take(self, tour: Array) -> None:
        """Go on from a merged tour, which is at least as short as the colony's own."""


class SearchingColony(TourColony):
    """It changes its best tour in place of building new ones, and so its pheromone is not shared."""

    def take(self, tour: Array) -> None:
        self.best = tour.copy()
        self.cost = self.merger.length(tour)

    def _welcome(self, solution: Array, cost: float, adopt: bool) -> None:
        if adopt and cost < self.cost:
            self.take(solution)

    def combine(self, offers: Sequence[Offer], unanimous: bool) -> None:
        own = self.best
        super().combine(offers, unanimous)
        taken = self.merger.difference(own, self.best).added.ravel()
        self.expert_before = self.slots_in_area()
        self.expert_after = self.expert_before | self.problem.slots_at(self.terrain, taken)


@compiled_methods
class _TourSearch(NamedTuple):
    tour: Tour
    search: Search
    source: Array
    path: Array

    def improve(self, rules: TourRules, walk: Walk, ants: Ants) -> bool:
        if ants.record_costs[BEST] < np.inf:
            note_links(self.source, ants.best)
        else:
            for city in range(len(self.source)):
                self.source[city, 0] = self.source[city, 1] = NONE
        load(self.tour, walk.path)
        descend(rules, self.tour, self.search, self.source, walk.path)
        unload(self.tour, self.path)
        return retrace(rules, walk, ants, self.path, False)


class TourAntColony(TourColony, AntColony):
    """Any ant algorithm on the TSP."""

    @classmethod
    def local_searches(cls, problem: Any) -> tuple[str, ...]:
        return ("none", *LOCAL_SEARCHES)

    def begin(self) -> None:
        if self.problem.initial is not None:
            self.take(self.problem.solution_of(self.problem.initial))

    def take(self, tour: Array) -> None:
        self.welcome(tour, self.merger.length(tour), adopt=True)

    def sample(self, count: int) -> Samples:
        paths, _, log_probabilities = super().sample(count)
        return Samples(*self._as_tours(paths), log_probabilities)

    def _greedy_cost(self) -> float:
        """Without any penalties that the ant ran into, which would put the pheromone far off its scale."""
        cost, path = super()._greedy_cost(), self.best
        lengths = edge_lengths(self.terrain.rules.costs, path[:-1], path[1:])
        ordinary = lengths[lengths <= _PENALTY * np.median(lengths)].sum()
        return float(ordinary) if 0 < _PENALTY * ordinary < cost else cost

    def local_search(self) -> Any:
        name, cities = str(self.algorithm.local_search), self.terrain.places
        if name == "none" or cities < SMALLEST_SEARCH:
            return NoSearch()
        search = new_search(name, cities, self.terrain.rules.costs.symmetric, self.deadline.passed)
        return _TourSearch(new_tour(cities), search, np.full((cities, 2), NONE, np.int32), self.best.copy())
