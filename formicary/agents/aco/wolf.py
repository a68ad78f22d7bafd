"""WoLF Ant: this project's own reading of Bowling and Veloso's "win or learn fast" (2002) for ants.

The thesis names such an algorithm, but the paper that it cites could not be found.
"""

import dataclasses

import numpy as np

from formicary.agents.aco.algorithm import AntAlgorithm, compiled
from formicary.agents.aco.trail import AGE, Ants, Trail
from formicary.core.checks import Array
from formicary.core.registry import register


@register("wolf")
@dataclasses.dataclass(frozen=True)
class WolfAnt(AntAlgorithm):
    """Like policy hill-climbing, it moves the pheromone towards that of the best walk so far: by `rho`
    while it is winning, and `haste` times as fast while it is not. It is winning when the iteration's
    ants do better than those of all iterations on average, which stand for the average policy."""

    rho: float = 0.02
    haste: float = 4.0

    def initial_pheromone(self, cost: float, moves: int) -> float:
        return 1 / moves / cost

    def memory_size(self, slots: int) -> int:
        return 1  # the average cost

    @compiled
    def reinforce(self, trail: Trail, slots: Array, cost: float) -> None:
        trail.deposit(slots, self.rho * trail.quality(cost))

    @compiled
    def update(self, trail: Trail, ants: Ants) -> None:
        total = walks = 0.0
        for cost in ants.costs:
            if cost < np.inf:
                total, walks = total + cost, walks + 1
        winning = total / walks < trail.memory[0]
        trail.memory[0] += (total / walks - trail.memory[0]) / ants.counts[AGE]
        rate = self.rho if winning else min(1.0, self.haste * self.rho)
        for slot in range(len(trail.pheromone)):
            trail.pheromone[slot] += rate * (trail.tau0 - trail.pheromone[slot])
        slots, cost = ants.best_so_far()
        trail.deposit(slots, rate * max(0.0, trail.quality(cost) - trail.tau0))
