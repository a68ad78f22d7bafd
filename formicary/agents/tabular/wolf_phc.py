"""WoLF policy hill-climbing (Bowling and Veloso, 2002)."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np

from formicary.agents.aco.transition import draw
from formicary.agents.tabular.q_learning import QLearning
from formicary.agents.tabular.table import QTable
from formicary.core.checks import Array
from formicary.core.compiled import compiled_methods, unsigned
from formicary.core.compiled.randomness import uniform
from formicary.core.registry import register
from formicary.envs.problem import NONE


@compiled_methods
class HillClimber(NamedTuple):
    table: QTable
    policy: Array  #: the chance of each action in each state
    average: Array  #: of the policies so far
    winning_step: float
    losing_step: float

    def choose(self, state: int) -> int:
        table, actions, total = self.table, self.policy.shape[1], 0.0
        if uniform(table.stream) >= table.greed:
            return table.explore(state)
        for action in range(actions):
            table.sums[action] = total = total + self.policy[unsigned(state), action]
        return draw(table.stream, table.sums, actions)

    def learn(self, state: int, action: int, reward: float, following: int, terminated: bool) -> None:
        table, row, actions = self.table, unsigned(state), self.policy.shape[1]
        table.learn(state, action, reward, following, terminated)
        count, lead = 0, 0.0
        for each in range(actions):
            count += table.visits[row, each]
        for each in range(actions):
            self.average[row, each] += (self.policy[row, each] - self.average[row, each]) / count
            lead += (self.policy[row, each] - self.average[row, each]) * table.values[row, each]
        best, freed = table.greedy(state)[0], 0.0
        if best != NONE:
            share = (self.winning_step if lead > 0 else self.losing_step) / max(actions - 1, 1)
            for each in range(actions):
                taken = min(self.policy[row, each], share) * (each != best)
                self.policy[row, each] -= taken
                freed += taken
            self.policy[row, best] += freed


@register("wolf-phc")
@dataclasses.dataclass
class WolfPhc(QLearning):
    """It acts by a mixed policy, which moves towards the greedy action: by `delta` while it does better
    than the average of the policies so far, and `haste` times as far while it does not."""

    delta: float = 0.2
    haste: float = 4.0

    def bundle(self) -> Any:
        self.policy = np.full(self.values.shape, 1 / self.actions)
        self.average_policy = self.policy.copy()
        return HillClimber(
            super().bundle(), self.policy, self.average_policy, self.delta, self.haste * self.delta
        )
