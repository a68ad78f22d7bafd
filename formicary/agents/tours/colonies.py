"""What TSP colonies add to any colony: merging by pieces, and local search for the classic ones."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from formicary.agents.ant_system import BEST, Nest, NoPolish, retrace
from formicary.agents.colony import Colony, Offer, once_for_all
from formicary.agents.constructive import ConstructiveColony
from formicary.agents.parameters import Parameters
from formicary.agents.tours.links import note_links
from formicary.agents.tours.local_search import Search, descend, new_search
from formicary.agents.tours.pieces import Change, Merger
from formicary.agents.tours.tour import Tour, load, new_tour, unload
from formicary.envs.basics import Array
from formicary.envs.compiled import compiled_methods
from formicary.envs.problem import NONE, Walk
from formicary.envs.tsp.costs import edge_lengths
from formicary.envs.tsp.rules import TourRules

SMALLEST_SEARCH = 3  #: fewer cities have only one tour
_PENALTY = 1e6  #: an edge so many times as long as most is one


class TourColony(Colony):
    """A colony that offers only what it changed, and takes the good pieces of what others did."""

    replaced = (*Colony.replaced, "agreed")
    agreed: Array | None = None  #: the tour that every colony had after the last unanimous merge

    @functools.cached_property
    def merger(self) -> Merger:
        return Merger(self.terrain.rules.costs, self.terrain.places)

    def _fits(self, path: Array) -> bool:
        return (
            super()._fits(path)
            and path.min() >= 0
            and path[0] == path[-1]
            and np.bincount(path[1:]).max() == 1
        )

    def offer(self) -> Offer:
        if self.agreed is None:
            return super().offer()
        return Offer(self.cost, self.merger.difference(self.agreed, self.best))

    def combine(self, offers: Sequence[Offer], unanimous: bool) -> None:
        if self.terrain.places < SMALLEST_SEARCH:
            return
        merged = once_for_all(offers, lambda: self._merge(offers))
        if unanimous:
            self.agreed = merged
        self.take(merged)

    def _merge(self, offers: Sequence[Offer]) -> Array:
        leading, *others = (offer.solution for offer in sorted(offers, key=lambda offer: offer.cost))
        if isinstance(leading, Change) and self.agreed is not None:
            return self.merger.merge_changes(self.agreed, leading, others)
        return self.merger.merge_tours([self.checked(tour) for tour in (leading, *others)])

    def take(self, tour: Array) -> None:
        """Go on from a merged tour, which is at least as short as the colony's own."""
        self.welcome(tour, self.merger.length(tour), adopt=True)


@compiled_methods
class _TourPolish(NamedTuple):
    tour: Tour
    search: Search
    source: Array
    path: Array

    def polish(self, rules: TourRules, walk: Walk, nest: Nest) -> None:
        if nest.costs[BEST] < np.inf:
            note_links(self.source, nest.best)
        else:
            for city in range(len(self.source)):
                self.source[city, 0] = self.source[city, 1] = NONE
        load(self.tour, walk.path)
        descend(rules, self.tour, self.search, self.source, walk.path)
        unload(self.tour, self.path)
        retrace(rules, walk, nest, self.path)


class ClassicTourColony(TourColony, ConstructiveColony):
    """ACS, Ant System or MAX-MIN on the TSP."""

    @classmethod
    def defaults(cls, problem: Any, given: Parameters) -> Parameters:
        return Parameters(local_search="none").over(super().defaults(problem, given))

    @property
    def starts(self) -> Array:
        """An open path begins at its start, or else at the depot."""
        problem: Any = self.problem
        if not problem.open_path:
            return self.area
        return np.array([problem.cities if problem.start is None else problem.start], np.int32)

    def _greedy_cost(self) -> float:
        """Without any penalties that the ant ran into, which would put the pheromone far off its scale."""
        cost, path = super()._greedy_cost(), self.best
        lengths = edge_lengths(self.terrain.rules.costs, path[:-1], path[1:])
        ordinary = lengths[lengths <= _PENALTY * np.median(lengths)].sum()
        return float(ordinary) if 0 < _PENALTY * ordinary < cost else cost

    def local_search(self) -> Any:
        name, cities = self.parameters.local_search, self.terrain.places
        if name == "none" or cities < SMALLEST_SEARCH:
            return NoPolish()
        search = new_search(name, cities, self.terrain.rules.costs.symmetric, self.deadline.passed)
        return _TourPolish(new_tour(cities), search, np.full((cities, 2), NONE, np.int32), self.best.copy())
