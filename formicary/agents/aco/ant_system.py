"""Ant System (Dorigo, Maniezzo and Colorni, 1996), as in the lecture notes."""

import dataclasses
from typing import ClassVar

from formicary.agents.aco.algorithm import AntAlgorithm, compiled
from formicary.agents.aco.trail import Ants, Trail, add_along
from formicary.core.checks import Array
from formicary.core.registry import register


@register("as")
@dataclasses.dataclass(frozen=True)
class AntSystem(AntAlgorithm):
    keeps_walks: ClassVar[bool] = False  # adding them up as they come takes no memory for each ant

    @compiled
    def after_walk(self, trail: Trail, slots: Array, cost: float) -> None:
        add_along(trail.pending, trail.reverse, slots, trail.quality(cost))

    @compiled
    def update(self, trail: Trail, ants: Ants) -> None:
        trail.evaporate(self.rho)
        for slot in range(len(trail.pheromone)):
            trail.pheromone[slot] += trail.pending[slot]
            trail.pending[slot] = 0
