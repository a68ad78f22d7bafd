"""Routes as one array, the giant tour, in which the depot begins each."""

import functools
from typing import Any

import numpy as np

from formicary.core.checks import Array
from formicary.envs.problem import NONE
from formicary.envs.tsp.costs import edge_lengths


class Routes:
    """Of all the customers of a routing problem, or of some."""

    def __init__(self, problem: Any, tour: Array) -> None:
        self.problem, self.tour = problem, tour
        self.starts = np.flatnonzero(tour == problem.depot)

    @classmethod
    def of_walk(cls, problem: Any, walk: Array) -> Routes:
        return cls(problem, walk[: np.count_nonzero(walk != NONE) - 1])

    @classmethod
    def of_lists(cls, problem: Any, routes: Any) -> Routes:
        return cls(problem, np.array([stop for each in routes for stop in (problem.depot, *each)], np.int32))

    def as_walk(self) -> Array:
        walk = np.full(2 * self.problem.customers + 1, NONE, np.int32)
        walk[: len(self.tour)], walk[len(self.tour)] = self.tour, self.problem.depot
        return walk

    def as_lists(self) -> list[list[int]]:
        return [route[1:].tolist() for route in np.split(self.tour, self.starts[1:])]

    def __len__(self) -> int:
        return len(self.starts)

    @functools.cached_property
    def sizes(self) -> Array:
        """With the depot."""
        return np.diff(self.starts, append=len(self.tour))

    @functools.cached_property
    def numbers(self) -> Array:
        """The route of each entry of the tour."""
        return np.repeat(np.arange(len(self)), self.sizes)

    @functools.cached_property
    def legs(self) -> Array:
        """From each entry to the next."""
        return edge_lengths(self.problem.stops.costs, self.tour, np.roll(self.tour, -1))

    @functools.cached_property
    def lengths(self) -> Array:
        return np.add.reduceat(self.legs, self.starts)

    @functools.cached_property
    def loads(self) -> Array:
        return np.add.reduceat(self.problem.demands[self.tour], self.starts)

    @functools.cached_property
    def broken(self) -> Array:
        """Which routes carry too much, or are too long."""
        fleet = self.problem.fleet
        return (self.loads > fleet.capacity) | (self.lengths > fleet.longest_route)

    @property
    def cost(self) -> float:
        fleet = self.problem.fleet
        faults = np.count_nonzero(self.broken) + max(0, len(self) - fleet.vehicles)
        return float(self.lengths.sum() + faults * fleet.penalty)

    def part(self, chosen: Array) -> Array:
        """The giant tour of the routes that a mask picks."""
        return self.tour[np.repeat(chosen, self.sizes)]

    def links(self) -> Array:
        """For each customer, the stops before it and after it."""
        links = np.zeros((2, self.problem.customers + 1), np.int32)
        links[0, self.tour], links[1, self.tour] = np.roll(self.tour, 1), np.roll(self.tour, -1)
        links[:, self.problem.depot] = NONE
        return links
