"""Q-learning (Watkins, 1989), for grid colonies and for training alike."""

from typing import NamedTuple

import numpy as np

from formicary.agents.aco.transition import bounded, draw, novelty
from formicary.core.checks import Array
from formicary.core.compiled import compiled_methods, unsigned
from formicary.core.compiled.randomness import uniform
from formicary.envs.problem import NONE


@compiled_methods
class QTable(NamedTuple):
    values: Array  #: by state and action
    visits: Array
    legal: Array  #: by state and action, or one row for all states
    discounts: Array  #: by action
    rate: float
    greed: float  #: how often the best action is taken
    beta: float  #: how strongly exploring favours the least tried actions
    stream: Array
    sums: Array

    def greedy(self, state: int) -> tuple[int, float]:
        """The best legal action and its value; no action if nothing is known of any."""
        row, rule = unsigned(state), unsigned(min(state, len(self.legal) - 1))
        best, highest, known = NONE, -np.inf, False
        for action in range(self.values.shape[1]):
            value = self.values[row, action] if self.legal[rule, action] else -np.inf
            known |= self.legal[rule, action] & (value != 0)
            best, highest = (action, value) if value > highest else (best, highest)
        return (best, highest) if known else (NONE, 0.0)

    def explore(self, state: int) -> int:
        row, rule, actions = unsigned(state), unsigned(min(state, len(self.legal) - 1)), self.values.shape[1]
        fewest, total = np.inf, np.float32(0)
        for action in range(actions):
            fewest = min(fewest, self.visits[row, action] if self.legal[rule, action] else np.inf)
        for action in range(actions):
            if self.legal[rule, action]:
                weight = novelty(self.visits[row, action], fewest, self.beta) if self.beta else 1.0
                total += np.float32(bounded(weight))
            self.sums[action] = total
        return draw(self.stream, self.sums, actions) if total else 0

    def choose(self, state: int) -> int:
        best = self.greedy(state)[0]
        return best if best != NONE and uniform(self.stream) < self.greed else self.explore(state)

    def learn(self, state: int, action: int, reward: float, following: int, terminated: bool) -> None:
        slot = unsigned(state), unsigned(action)
        ahead = 0.0 if terminated else self.discounts[slot[1]] * self.greedy(following)[1]
        self.values[slot] += self.rate * (reward + ahead - self.values[slot])
        self.visits[slot] += 1
