"""The base of a reinforcement learner."""

import copy
import dataclasses
from abc import abstractmethod
from typing import Any, ClassVar, Self

import numpy as np

from formicary.agents.learner import Algorithm, Context, Learner
from formicary.agents.presets import thesis_settings
from formicary.agents.training import attributes
from formicary.agents.training.trainee import Trainee
from formicary.envs.problem import Problem
from formicary.envs.training.problem import Training

_SLOTS_FOR_AN_ITERATION = 5000  #: a larger table is merged more seldom, so that steps take most of the time


class Agent(Algorithm):
    """A dataclass whose fields are its options. Each learner of a run gets a copy, and calls `prepare`.

    With the arrays `values` and `visits` it can share by expertise. With `weights`, an array or a PyTorch
    module, it can be averaged and can migrate. Its attributes are saved, but for those that begin with an
    underscore. It must draw from `random`; `seed` is the run's, and so the same for all learners.
    """

    default_schedule: ClassVar[str] = "growing"

    random: np.random.Generator
    seed: int

    @classmethod
    def suits(cls, problem: Problem) -> bool:
        return isinstance(problem, Training)

    def completed(self, problem: Training) -> Self:
        """How to share depends on what `prepare` makes, so that is tried once."""
        with problem.make() as env:
            trial, own = self.made_ready(problem, env, 0, np.random.default_rng(0)), copy.copy(self)
        shared = attributes.shared_name(trial)
        size = len(attributes.flat(getattr(trial, shared))) if shared else 0
        vars(own).update(
            default_sync="aoe-recent" if hasattr(trial, "visits") else "mean" if shared else "none",
            sync_period=max(1, size // _SLOTS_FOR_AN_ITERATION * (shared == "values")),
        )
        return own

    def learner(self, context: Context) -> Learner:
        return Trainee(self, context)

    def made_ready(self, problem: Training, env: Any, seed: int, random: np.random.Generator) -> Self:
        agent = dataclasses.replace(self)
        vars(agent).update(_problem=problem, seed=seed, random=random)
        agent.prepare(problem.as_one_agent_sees(env))
        return agent

    @property
    def states(self) -> int:
        """How many observations there are, if they are discrete."""
        return vars(self)["_problem"].states.size

    @property
    def actions(self) -> int:
        return vars(self)["_problem"].actions

    def state_of(self, observation: Any) -> int:
        """A discrete observation's number, whatever its form."""
        return vars(self)["_problem"].states.number_of(observation)

    @abstractmethod
    def prepare(self, env: Any) -> None:
        """Make the attributes, for the spaces of this environment."""

    @abstractmethod
    def act(self, observation: Any, info: dict[str, Any]) -> Any: ...

    @abstractmethod
    def learn(
        self, observation: Any, action: Any, reward: float, following: Any, terminated: bool, truncated: bool
    ) -> None:
        """After each step. `following` is the observation to which the action led."""


@thesis_settings.register
def _thesis_settings(problem: Training) -> dict[str, Any]:
    """The thesis's way of sharing, for any learner."""
    return {}
