"""Tabular Q-learning on a gridworld, with which the thesis compares its colonies."""

import dataclasses
from typing import ClassVar

import numpy as np

from formicary.agents.grid import walks
from formicary.agents.grid.algorithms import GridAlgorithm
from formicary.agents.grid.colony import DISCOUNT, GridColony
from formicary.agents.learner import Context, Learner
from formicary.core.checks import Array
from formicary.core.registry import register
from formicary.envs.problem import NONE


class QLearner(GridColony):
    """A goal gives a reward of 1. The table stands where pheromone would, with four values for each
    open cell, so every strategy shares it as it shares pheromone."""

    def _rule(self) -> int:
        return walks.Q_LEARNING

    def _welcome(self, solution: Array, cost: float, adopt: bool) -> None:
        cells = np.flatnonzero(solution != NONE)
        values = DISCOUNT ** (self.problem.policy_costs(solution)[cells] / max(self.problem.move_costs))
        np.maximum.at(self.pheromone, 4 * cells + solution[cells], values)


@register("q-learning")
@dataclasses.dataclass(frozen=True)
class QLearning(GridAlgorithm):
    values_per_slot: ClassVar[int] = 4

    q0: float = 0.7
    rho: float = 1.0

    def learner(self, context: Context) -> Learner:
        return QLearner(self, context)
