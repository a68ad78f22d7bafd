"""Q-learning on any discrete environment."""

import dataclasses
import functools
from typing import Any, Self, cast

import numpy as np

from formicary.agents.learner import Context, Learner
from formicary.agents.tabular import practice
from formicary.agents.tabular.table import QTable
from formicary.agents.training.agent import Agent
from formicary.core.checks import InputError
from formicary.core.compiled import specialised
from formicary.core.registry import register

_USUAL = {"learning_rate": 0.2, "discount": 0.99, "epsilon": 0.2}


@register("q-learning")
@dataclasses.dataclass
class QLearning(Agent):
    """It tries every action, masked or not, so that its policy needs no mask."""

    learning_rate: float = None  # type: ignore[assignment]
    discount: float = None  # type: ignore[assignment]
    epsilon: float = None  # type: ignore[assignment]
    beta: float = 2.0

    def completed(self, problem: Any) -> Self:
        usual = _USUAL | getattr(problem.task, "table_learning", {})
        left_open = {name: value for name, value in usual.items() if getattr(self, name) is None}
        return Agent.completed(dataclasses.replace(self, **left_open), problem)

    def learner(self, context: Context) -> Learner:
        compiled = cast(Any, context.problem).discrete_sight
        return practice.CompiledTrainee(self, context) if compiled else super().learner(context)

    def prepare(self, env: Any) -> None:
        self.values = np.zeros((self.states, self.actions))
        self.visits = np.zeros(self.values.shape, np.int64)
        self.stream = self.random.integers(2**64, size=4, dtype=np.uint64)
        self._bundle, self._states = self.bundle(), self.states

    def bundle(self) -> Any:
        """Its arrays and parameters, with the compiled methods `choose` and `learn`."""
        return QTable(
            self.values,
            self.visits,
            np.ones((1, self.actions), bool),
            np.full(self.actions, self.discount),
            self.learning_rate,
            1 - self.epsilon,
            self.beta,
            self.stream,
            np.zeros(self.actions, np.float32),
        )

    @functools.cached_property
    def _kernels(self) -> tuple[Any, Any]:
        bundle, step = self._bundle, (0, 0, 0.0, 0, False)
        return specialised(practice.choose, bundle, 0), specialised(practice.learn, bundle, step)

    def _state(self, observation: Any) -> int:
        if not 0 <= (state := self.state_of(observation)) < self._states:
            raise InputError(f"the observation {observation!r} is outside the environment's space")
        return state

    def act(self, observation: Any, info: Any) -> int:
        return self._kernels[0](self._bundle, self._state(observation))

    def learn(
        self, observation: Any, action: int, reward: float, following: Any, terminated: bool, truncated: bool
    ) -> None:
        step = self._state(observation), action, reward, self._state(following), terminated
        self._kernels[1](self._bundle, step)
