"""An agent in its own copy of an environment, as a learner of a run."""

import logging
import math
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from formicary.agents.learner import Learner
from formicary.agents.training import attributes
from formicary.core.checks import Array, InputError
from formicary.core.compiled import helper, kernel
from formicary.core.compiled.randomness import below
from formicary.envs.faces.arena import by_lane
from formicary.envs.problem import NONE
from formicary.envs.training.problem import ONE_AT_A_TIME, Training, team_in

logger = logging.getLogger("formicary")
RETURN, MEAN, EPISODES = range(3)  # entries of `returns`: of the present episode, and of the latest ones
_REMEMBERED_EPISODES = 50


@helper
def note_episode(returns: Array) -> None:
    returns[EPISODES] += 1
    earlier = returns[MEAN] if returns[EPISODES] > 1 else 0.0
    returns[MEAN] = earlier + (returns[RETURN] - earlier) / min(returns[EPISODES], _REMEMBERED_EPISODES)
    returns[RETURN] = 0


@kernel
def next_seed(stream: Array) -> int:
    return below(stream, 2**53)


class _ForEachMember:
    """One agent that acts and learns for a whole team, each member with its own reward."""

    def __init__(self, agent: Any, env: Any) -> None:
        self._agent, self._rewards = agent, env.unwrapped.arena.controls.rewards[0]

    def act(self, observation: Any, info: dict[str, Any]) -> Array:
        return np.array(list(map(self._agent.act, by_lane(observation), by_lane(info), strict=True)))

    def learn(self, observation: Any, action: Array, _: float, following: Any, *ended: bool) -> None:
        for step in zip(
            by_lane(observation), action, self._rewards.tolist(), by_lane(following), strict=True
        ):
            self._agent.learn(*step, *ended)


class Trainee(Learner):
    """The agent's values or weights stand where pheromone would.

    An environment's state cannot be saved. The seed, the start and the actions of its episode are, and
    they lead a new copy to the same state.
    """

    negative_values: ClassVar[bool] = True
    own_scale: ClassVar[bool] = False
    saved: tuple[str, ...] = ("cost", "stream", "solutions", "returns")
    problem: Training

    def prepare(self) -> None:
        self.env = self.problem.make()
        self.agent = self.algorithm.made_ready(self.problem, self.env, self.context.seed, self.generator())
        self.returns = np.array([0, -np.inf, 0])
        self._seed = self._start = NONE  # no episode is under way
        self._actions: list[Any] = []
        self._shared = attributes.shared_name(self.agent)
        if self._shared:
            self._look_at_agent()
            self.saved += ("pheromone", "visits")[: 1 + hasattr(self, "visits")]
        if self._shared == "weights":
            self.welcome = self._take_weights
        attributes.state_of(self.agent)  # what cannot be saved is refused now

    def _look_at_agent(self) -> None:
        self.pheromone = attributes.flat(getattr(self.agent, str(self._shared)))
        if hasattr(self.agent, "visits"):
            self.visits = attributes.flat(self.agent.visits)
        if self.pheromone.dtype.kind != "f" or len(getattr(self, "visits", self.pheromone)) != len(
            self.pheromone
        ):
            raise InputError(f"{self._shared} must be floats, and any visits must have their shape")

    def reconsider(self) -> None:
        if self._shared:
            attributes.fill(getattr(self.agent, self._shared), self.pheromone)

    @property
    def best(self) -> Array:  # type: ignore[override]
        if self._shared == "values" and self.agent.values.shape == self.problem.table_shape:
            return self.agent.values.argmax(axis=1)
        return self.pheromone if self._shared else np.zeros(0)

    def _take_weights(self, solution: Array, cost: float, adopt: bool) -> None:
        """Of a better learner. Its record comes with them, or they would be replaced again at once."""
        if cost < self.cost:
            self.pheromone[:], self.cost, self.returns[MEAN] = solution, cost, -cost

    def iterate(self, iterations: int = 1) -> Array:
        history = np.zeros(iterations)
        self._take_steps(history)
        self.cost, self.solutions = float(-self.returns[MEAN]), int(self.returns[EPISODES])
        if self._shared:
            self._look_at_agent()
        return history

    def _reset(self) -> None:
        options = None if self._start == NONE else {"start": self.problem.task.position(self._start)}
        self._seen = self.env.reset(seed=self._seed, options=options)
        self._actions = []

    def _take_steps(self, history: Array) -> None:
        actor: Any = _ForEachMember(self.agent, self.env) if team_in(self.env) else self.agent
        act, learn, step, returns = actor.act, actor.learn, self.env.step, self.returns
        with ONE_AT_A_TIME:
            for iteration in range(len(history)):
                for _ in range(self.problem.steps_per_iteration):
                    if self._seed == NONE:
                        self._seed = next_seed(self.stream)
                        self._start = int(self.zone[self._seed % len(self.zone)]) if len(self.zone) else NONE
                        self._reset()
                    observation, info = self._seen
                    action = act(observation, info)
                    self._actions.append(action if np.isscalar(action) else np.copy(action))
                    following, reward, terminated, truncated, info = step(action)
                    if not math.isfinite(reward := float(reward)):
                        raise InputError(f"{self.problem.name} gave the reward {reward}")
                    learn(observation, action, reward, following, bool(terminated), bool(truncated))
                    self._seen = following, info
                    returns[RETURN] += reward
                    if terminated or truncated:
                        note_episode(returns)
                        self._seed, self._actions = NONE, []
                history[iteration] = -returns[MEAN]

    def _observed(self) -> Array:
        return np.asarray(spaces.flatten(self.env.observation_space, self._seen[0]))

    def _episode_state(self) -> dict[str, Any]:
        if self._seed == NONE:
            return {}
        actions = np.array(self._actions)
        return {
            "begun": np.array([self._seed, self._start]),
            "actions": actions,
            "observed": self._observed(),
        }

    def _return_to(self, episode: Mapping[str, Any]) -> None:
        self._seed, self._start = episode["begun"].tolist() if episode else (NONE, NONE)
        self._actions = []
        if not episode:
            return
        with ONE_AT_A_TIME:
            self._reset()
            ended, actions = False, episode["actions"]
            for action in actions.tolist() if actions.ndim == 1 else actions:
                self._actions.append(action)
                observation, _, terminated, truncated, info = self.env.step(action)
                self._seen = observation, info
                if ended := terminated or truncated:
                    break
        if ended or not np.array_equal(self._observed(), episode["observed"], equal_nan=True):
            logger.warning("%s does not repeat from its seed, so a new episode begins.", self.problem.name)
            self._seed, self._actions, self.returns[RETURN] = NONE, [], 0

    def state(self) -> dict[str, Any]:
        own = {"best": self.best, "episode": self._episode_state(), "agent": attributes.state_of(self.agent)}
        return super().state() | own

    def restore(self, state: Mapping[str, Any]) -> None:
        super().restore(state)
        attributes.restore(self.agent, state["agent"])
        self.reconsider()
        if hasattr(self, "visits"):
            attributes.fill(self.agent.visits, self.visits)
        self._return_to(state.get("episode", {}))
