"""How an ant or an agent builds an assignment: one facility after another, from any on."""

from typing import NamedTuple

import numpy as np

from formicary.core.checks import Array
from formicary.core.compiled import compiled_methods, unsigned
from formicary.envs.problem import HERE, NONE, STEPS, Walk


@compiled_methods
class AssignmentRules(NamedTuple):
    """The place is the facility to assign, and an action its location. `Walk.memory` has each facility's
    location, or -1. Slot ``facility * size + location`` is that pair, and the matrices are flat likewise."""

    flows: Array
    distances: Array
    size: int

    def begin(self, walk: Walk, start: int) -> None:
        for each in range(self.size):
            walk.memory[each], walk.allowed[each] = NONE, 1

    def options(self, walk: Walk) -> int:
        return self.size

    def action(self, walk: Walk, option: int) -> int:
        return option

    def slot(self, walk: Walk, option: int) -> int:
        return walk.at[HERE] * self.size + option

    def fallback(self, walk: Walk) -> int:
        return 0

    def traffic(self, sender: int, receiver: int, origin: int, destination: int) -> float:
        flow = np.float64(self.flows[unsigned(sender * self.size + receiver)])
        return flow * self.distances[unsigned(origin * self.size + destination)]

    def move(self, walk: Walk, action: int) -> float:
        facility = walk.at[HERE]
        cost = self.traffic(facility, facility, action, action)
        for other in range(self.size):
            location = int(walk.memory[other])
            if location != NONE:
                cost += self.traffic(facility, other, action, location)
                cost += self.traffic(other, facility, location, action)
        walk.memory[facility], walk.at[HERE] = action, (facility + 1) % self.size
        walk.allowed[action] = self.finished(walk)  # libraries want some action
        return cost

    def finished(self, walk: Walk) -> bool:
        return walk.at[STEPS] >= self.size
