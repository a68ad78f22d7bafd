"""A grid colony that learns a Q-table, with which the thesis compares its ants."""

from typing import NamedTuple

import numpy as np

from formicary.agents.grid.colony import GridColony
from formicary.agents.tabular.table import QTable
from formicary.core.checks import Array
from formicary.core.compiled import compiled_methods
from formicary.envs.grid.rules import GridRules
from formicary.envs.problem import HERE, NONE, Walk

_DISCOUNT = 0.99  #: of the dearest move


@compiled_methods
class GridTable(NamedTuple):
    """A state is an open cell. A goal is worth 1, and no move has any other reward."""

    table: QTable

    def visits_at(self, slot: int) -> int:
        visits = self.table.visits
        return visits[slot, 0] + visits[slot, 1] + visits[slot, 2] + visits[slot, 3]

    def best_move(self, rules: GridRules, place: int) -> tuple[int, float]:
        return self.table.greedy(rules.slots[place])

    def decide(self, rules: GridRules, walk: Walk) -> int:
        return self.table.choose(rules.slots[walk.at[HERE]])

    def learn(self, rules: GridRules, walk: Walk, origin: int, action: int) -> None:
        arrived = rules.finished(walk)
        reward = self.table.discounts[action] * arrived
        self.table.learn(rules.slots[origin], action, reward, rules.slots[walk.at[HERE]], arrived)

    def set_out(self, rules: GridRules, start: int) -> None:
        pass

    def come_home(self, rules: GridRules, arrived: bool, last: bool) -> None:
        pass


class QColony(GridColony):
    """The table stands where pheromone would, so every strategy shares it as it shares pheromone."""

    def _new_learner(self) -> GridTable:
        given, costs = self.algorithm, self.problem.rules.move_costs
        self.higher_is_better = True
        arrays = self.pheromone.reshape(-1, 4), self.visits.reshape(-1, 4), self.problem.neighbours != NONE
        discounts, sums = _DISCOUNT ** (costs / costs.max()), np.zeros(4, np.float32)
        return GridTable(QTable(*arrays, discounts, given.rho, given.q0, given.beta, self.stream, sums))

    def _welcome(self, solution: Array, cost: float, adopt: bool) -> None:
        cells = np.flatnonzero(solution != NONE)
        values = _DISCOUNT ** (self.problem.policy_costs(solution)[cells] / max(self.problem.move_costs))
        np.maximum.at(self.pheromone, 4 * cells + solution[cells], values)
