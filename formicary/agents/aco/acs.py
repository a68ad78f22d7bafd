"""Ant Colony System (Dorigo and Gambardella, 1997; the thesis's Algorithm 3)."""

import dataclasses
from typing import ClassVar

from formicary.agents.aco.algorithm import AntAlgorithm, compiled
from formicary.agents.aco.trail import Ants, Trail
from formicary.core.checks import Array
from formicary.core.registry import register
from formicary.envs.problem import NONE


@register("acs")
@dataclasses.dataclass(frozen=True)
class AntColonySystem(AntAlgorithm):
    keeps_walks: ClassVar[bool] = False

    ants: int = 10
    rho: float = 0.1
    q0: float = 0.9
    evaporate_all: bool = False

    def initial_pheromone(self, cost: float, moves: int) -> float:
        return 1 / moves / cost

    @property
    def keeps_weights(self) -> bool:
        return not self.evaporate_all

    @compiled
    def local_update(self, trail: Trail, slot: int) -> None:
        trail.blend(slot, self.rho, trail.tau0)

    @compiled
    def reinforce(self, trail: Trail, slots: Array, cost: float) -> None:
        for step in range(len(slots)):
            if slots[step] != NONE:
                trail.blend(slots[step], self.rho, trail.quality(cost))

    @compiled
    def update(self, trail: Trail, ants: Ants) -> None:
        slots, cost = ants.best_so_far()
        self.reinforce(trail, slots, cost)
        if self.evaporate_all:
            trail.evaporate(self.rho)
