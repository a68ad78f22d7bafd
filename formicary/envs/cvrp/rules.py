"""How an ant or an agent builds routes: from customer to customer, and to the depot for a new vehicle."""

from typing import NamedTuple

import numpy as np

from formicary.core.checks import Array
from formicary.core.compiled import compiled_methods, helper, unsigned
from formicary.envs.problem import HERE, Walk
from formicary.envs.tsp.costs import Costs, distance

#: Entries of `Walk.memory`. From `WAITING` on it holds each stop's demand, or inf once that is met.
ROOM, DRIVEN, TOTAL, VEHICLES, UNSERVED, WAITING = range(6)


class Fleet(NamedTuple):
    """The limits, with a margin for rounding."""

    depot: int
    capacity: float
    vehicles: int
    longest_route: float
    penalty: float  #: for breaking a limit: more than any solution that keeps them


@helper
def _allow(costs: Costs, fleet: Fleet, walk: Walk) -> None:
    here, room = walk.at[HERE], walk.memory[ROOM]
    for stop in range(len(walk.allowed)):
        walk.allowed[stop] = walk.memory[unsigned(WAITING + stop)] <= room
    if fleet.longest_route < np.inf:
        for stop in range(len(walk.allowed)):
            arrival = walk.memory[DRIVEN] + distance(costs, here, stop)
            walk.allowed[stop] &= arrival + distance(costs, stop, fleet.depot) <= fleet.longest_route
    walk.allowed[fleet.depot] = here != fleet.depot or not walk.memory[UNSERVED]  # libraries want some action


@compiled_methods
class RouteRules(NamedTuple):
    """An action is the next stop. Slot ``stop * k + rank`` is the edge to a stop's candidate."""

    costs: Costs
    fleet: Fleet
    demands: Array
    candidates: Array  #: (stops, k), nearest first

    def begin(self, walk: Walk, start: int) -> None:
        for stop in range(len(self.demands)):
            walk.memory[WAITING + stop] = self.demands[stop]
        walk.memory[WAITING + self.fleet.depot] = np.inf
        walk.memory[ROOM], walk.memory[UNSERVED] = self.fleet.capacity, len(self.demands) - 1
        walk.memory[DRIVEN] = walk.memory[TOTAL] = walk.memory[VEHICLES] = 0
        walk.at[HERE] = self.fleet.depot
        _allow(self.costs, self.fleet, walk)

    def options(self, walk: Walk) -> int:
        return self.candidates.shape[1]

    def action(self, walk: Walk, option: int) -> int:
        return self.candidates[unsigned(walk.at[HERE]), unsigned(option)]

    def slot(self, walk: Walk, option: int) -> int:
        return walk.at[HERE] * self.candidates.shape[1] + option

    def fallback(self, walk: Walk) -> int:
        """The nearest customer that the vehicle can serve, or else the depot."""
        nearest, least = self.fleet.depot, np.inf
        for stop in range(len(walk.allowed)):
            if walk.allowed[stop] and stop != self.fleet.depot:
                length = distance(self.costs, walk.at[HERE], stop)
                nearest, least = (stop, length) if length < least else (nearest, least)
        return nearest

    def move(self, walk: Walk, action: int) -> float:
        fleet, memory, leaving = self.fleet, walk.memory, walk.at[HERE] == self.fleet.depot
        length = distance(self.costs, walk.at[HERE], action)
        memory[TOTAL] += length
        memory[VEHICLES] += leaving
        if action == fleet.depot:
            memory[ROOM], memory[DRIVEN] = fleet.capacity, 0
        else:
            memory[ROOM] -= self.demands[action]
            memory[DRIVEN] += length
            memory[UNSERVED] -= 1
            memory[WAITING + action] = np.inf
        walk.at[HERE] = action
        _allow(self.costs, fleet, walk)
        return length + fleet.penalty * (leaving and memory[VEHICLES] > fleet.vehicles)

    def finished(self, walk: Walk) -> bool:
        return walk.memory[UNSERVED] == 0 and walk.at[HERE] == self.fleet.depot
