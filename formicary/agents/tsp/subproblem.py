"""A part of a tour as a problem of its own: some edges may change, and each path between them is shrunk to
one fixed edge. Any tour of the subproblem then stands for a tour of the whole."""

import numpy as np

from formicary.agents.tsp.kicks import FEWEST_FREE_EDGES
from formicary.core.checks import Array
from formicary.envs.problem import NONE
from formicary.envs.tsp.costs import MATRIX, Costs
from formicary.envs.tsp.fixed_edges import BACK, FORTH, NO_LINKS
from formicary.envs.tsp.kd_tree import KDTree
from formicary.envs.tsp.neighbours import Neighbourhood, nearest_first
from formicary.envs.tsp.rules import TourRules


def _costs_among(costs: Costs, real: Array, fixed: Array) -> Costs:
    """`fixed` is in the new numbers, and has one row more if there is a dummy node."""
    dummy = len(real) if len(real) < len(fixed) else NONE
    costs = costs._replace(fixed=fixed if (fixed != NONE).any() else NO_LINKS, dummy=dummy)
    if costs.metric != MATRIX:
        return costs._replace(points=costs.points.take(real, axis=0))
    matrix, heads = costs.matrix[np.ix_(real, real)], fixed[: len(real), FORTH]
    tails = np.flatnonzero((heads != NONE) & (heads != dummy))
    matrix[tails, heads[tails]] = 0  # it might be a missing edge
    matrix[heads[tails], tails] *= not costs.symmetric
    return costs._replace(matrix=matrix)


class Subproblem:
    """Its cities are numbered along the tour, so that near ones are cached together."""

    def __init__(self, whole: Neighbourhood, path: Array, free: Array, candidates: int) -> None:
        """`free` lists, in order, the steps of the closed `path` whose edges may change."""
        nodes, turn = len(path) - 1, int(free[-1]) + 1
        # Cut open at a free edge, the tour has every fixed path in one piece.
        self._order, free = np.roll(path[:-1], -turn), free + nodes - turn
        self._places = np.unique(np.append(free, (free + 1) % nodes))
        cities, costs = self._order[self._places], whole.costs
        self._shift = int(np.argmax(cities == costs.dummy)) + 1 if costs.dummy in cities else 0
        self.cities = np.roll(cities, -self._shift)  #: their numbers in the whole, with any dummy node last
        numbers = np.roll(np.arange(len(cities), dtype=np.int32), self._shift)
        self.path = np.append(numbers, numbers[0])
        shrunk = np.flatnonzero(~np.isin(self._places, free))
        tails, heads = numbers[shrunk], numbers[shrunk + 1]
        fixed = np.full((len(cities), 2), NONE, np.int32)
        fixed[tails, FORTH], fixed[heads, BACK] = heads, tails
        real = self.cities[self.cities != costs.dummy]
        own = _costs_among(costs, real, fixed)
        self.neighbourhood = Neighbourhood(
            own, None if whole.plane is None else whole.plane.take(real, axis=0)
        )
        heads, lengths = nearest_first(own, self.neighbourhood.candidates(candidates, spread=True))
        self.rules = TourRules(own, heads, lengths, np.zeros(0, np.int32), NO_LINKS, KDTree.blank())

    @classmethod
    def of(cls, whole: Neighbourhood, path: Array, steps: Array, candidates: int) -> Subproblem | None:
        """Of those `steps` that follow no fixed edge, unless they are too few."""
        fixed = whole.costs.fixed
        if len(fixed):
            steps = steps[(fixed[path[steps]] != path[steps + 1, None]).all(axis=1)]
        return cls(whole, path, steps, candidates) if len(steps) >= FEWEST_FREE_EDGES else None

    def whole_tour(self, path: Array) -> Array:
        """The closed path for which one of the subproblem stands."""
        along = (path[:-1] + self._shift) % len(self.cities)
        along = np.roll(along, -int(along.argmin()))
        if along[-1] == 1 and self.rules.costs.symmetric:
            along[1:] = along[:0:-1].copy()
        steps = np.diff(along)
        breaks = np.flatnonzero((np.abs(steps) if self.rules.costs.symmetric else steps) != 1)
        firsts, lasts = (
            self._places[along[ends]].tolist() for ends in (np.append(0, breaks + 1), np.append(breaks, -1))
        )
        order = self._order
        runs = [
            order[a : b + 1] if a <= b else order[b : a + 1][::-1] for a, b in zip(firsts, lasts, strict=True)
        ]
        return np.concatenate([*runs, order[:1]])
