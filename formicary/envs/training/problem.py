"""An environment's id and options. Each learner makes its own copy."""

import collections
import dataclasses
import functools
import json
import math
import threading
from collections.abc import Mapping
from typing import Any, ClassVar, Unpack

import gymnasium
import numpy as np

from formicary.core import registry
from formicary.core.checks import Array, InputError, at_most
from formicary.core.options import options_of
from formicary.core.registry import register
from formicary.envs.faces.arena import task_of
from formicary.envs.faces.single import SingleEnv
from formicary.envs.loading import load, problem_options
from formicary.envs.problem import Problem, Terrain, share_out
from formicary.envs.scene import Points, Scene, in_rows
from formicary.envs.training.options import EnvironmentOptions
from formicary.envs.training.states import States, states_of

MAX_TABLE = 100_000_000
#: Held while Python steps an environment. Threads gain nothing there, and users' code may share state.
ONE_AT_A_TIME = threading.RLock()
_TEST_EPISODES, _FIRST_TEST_SEED = 100, 2**62  # no training episode has such a seed
_STEPS_FOR_A_STATE = 10  #: where a test episode is cut short if the environment has no limit
_MOST_POINTS = 5000


def _plain(options: Any) -> dict[str, Any]:
    """As a run file will give them back."""
    try:
        plain = json.loads(options if isinstance(options, str) else json.dumps(options))
    except (TypeError, ValueError) as error:
        raise InputError(f"env_options must be plain values that JSON can hold: {error}") from None
    if not isinstance(plain, dict):
        raise InputError(f"env_options must map names to values, not {options!r}")
    return plain


def team_in(env: Any) -> int | None:
    return env.unwrapped.arena.team if isinstance(env.unwrapped, SingleEnv) else None


@register("env")
@dataclasses.dataclass(frozen=True, eq=False)
class Training(Problem):
    """A solution is a greedy action for each state or, from a learner without a full table, its weights.
    The cost is minus the mean return of the learner's latest episodes. A slot is a state and an action.
    """

    default_algorithm: ClassVar[str] = "q-learning"
    walks_are_solutions: ClassVar[bool] = False
    cost_label: ClassVar[str] = "minus the return in training"
    not_compared: ClassVar[tuple[str, ...]] = ("training_return",)
    least_cost: ClassVar[float] = -math.inf
    steps_per_iteration: ClassVar[int] = 100
    table_label: ClassVar[str] = "Values"
    solutions_label: ClassVar[str] = "episodes"

    name: str = "FrozenLake-v1"  #: the environment's id
    env_options: dict[str, Any] = dataclasses.field(default_factory=dict)
    problem: Problem | None = None  #: of one of our environments, so that a run file holds it

    @classmethod
    def registered_as(cls, name: str) -> None:
        """It has an environment already."""

    @classmethod
    def is_called(cls, name: str) -> bool:
        return name in gymnasium.registry

    @classmethod
    def read(cls, source: Any, **options: Unpack[EnvironmentOptions]) -> Training:
        if not isinstance(source, str | None):
            raise InputError(f"give an environment's id, not {source!r}; gymnasium.register gives it one")
        env_id, given, problem = source or cls.name, options.get("env_options", {}), None
        keywords = dict(given) if isinstance(given, Mapping) else _plain(given)
        if env_id.startswith("formicary/") and env_id in gymnasium.registry:
            family: Any = gymnasium.spec(env_id).kwargs.get("family")
            keywords = task_of(family).team_defaults | task_of(family).table_defaults | keywords
            if keywords.get("problem") is not None:
                own = options_of(registry.find("family", family).read) if family else problem_options()
                shaping = {name: keywords.pop(name) for name in own if name in keywords}
                problem = load(keywords.pop("problem"), kind=family, **shaping)
        with cls(env_id, keywords := _plain(keywords), problem).make() as env:
            # The id in full, and without any module before it: a run file must not choose what is imported.
            return cls(env.spec.id, keywords, problem)

    def make(self) -> Any:
        own: dict[str, Any] = {"problem": self.problem} if self.problem else {}
        try:
            return gymnasium.make(self.name, **self.env_options, **own)
        except (gymnasium.error.Error, ImportError, TypeError) as error:
            raise InputError(f"{self.name} cannot be made: {error}") from None

    @functools.cached_property
    def _sample(self) -> Any:
        with self.make() as env:
            return self.as_one_agent_sees(env)

    @staticmethod
    def as_one_agent_sees(env: Any) -> Any:
        """A team shares one learner, which acts for each member in turn, and so needs one member's spaces."""
        if not team_in(env):
            return env
        seen, arena = gymnasium.Wrapper(env), env.unwrapped.arena
        seen.observation_space, seen.action_space = (
            arena.space(),
            gymnasium.spaces.Discrete(arena.task.actions),
        )
        return seen

    @functools.cached_property
    def _states(self) -> States | None:
        discrete = isinstance(self._sample.action_space, gymnasium.spaces.Discrete)
        return states_of(self._sample.observation_space) if discrete else None

    @functools.cached_property
    def states(self) -> States:
        env = self._sample
        if self._states is None or env.action_space.start:
            raise InputError(
                f"a table needs discrete observations, and actions numbered from 0, but {self.name} has "
                f"{type(env.observation_space).__name__} observations and the actions {env.action_space}"
            )
        at_most("entries of a table", self._states.size * int(env.action_space.n), MAX_TABLE)
        return self._states

    @property
    def actions(self) -> int:
        return int(self._sample.action_space.n)

    @property
    def table_shape(self) -> tuple[int, int] | None:
        return (self._states.size, self.actions) if self._states else None

    @property
    def discrete_sight(self) -> str | None:
        """The name of the one number that an agent observes in one of our environments, if that is all."""
        parts = getattr(self._sample.observation_space, "spaces", {}) if self.task else {}
        names = [name for name in parts if name != "action_mask"]
        return (
            names[0] if len(names) == 1 and isinstance(parts[names[0]], gymnasium.spaces.Discrete) else None
        )

    @property
    def task(self) -> Any:
        """That of one of our environments, or None."""
        env = self._sample.unwrapped
        return env.arena.task if isinstance(env, SingleEnv) else None

    def terrain(self, candidates: Any = None, spread: bool = False) -> Terrain:
        if candidates is not None:
            raise InputError("candidates has no meaning in training")
        slots = math.prod(self.table_shape or ())
        return Terrain(None, np.ones(slots if slots <= MAX_TABLE else 1, np.int8), 0, 0)

    @property
    def zoned(self) -> bool:
        return getattr(self.task, "problem", None) is not None

    def zone(self, terrain: Terrain, colony: int, colonies: int) -> Array:
        """Places of one of our fixed problems. It is empty where the environment chooses the start."""
        if not self.zoned or colonies == 1:
            return np.zeros(0, np.int32)
        if colonies not in self._zones:
            zones, holders = self.task.zones(colonies), collections.defaultdict(list)
            for learner, zone in enumerate(zones):
                holders[zone.tobytes()].append(learner)
            for sharing in holders.values():  # more learners than the map has zones
                for learner, part in zip(sharing, share_out(zones[sharing[0]], len(sharing)), strict=True):
                    zones[learner] = part
            self._zones[colonies] = zones
        return self._zones[colonies][colony]

    @functools.cached_property
    def _zones(self) -> dict[int, list[Array]]:
        return {}

    def _is_policy(self, solution: Array) -> bool:
        return solution.dtype.kind == "i"

    def mean_return(self, policy: Array) -> float:
        states, total = self.states, 0.0
        with ONE_AT_A_TIME, self.make() as env:
            limit = env.spec.max_episode_steps or _STEPS_FOR_A_STATE * max(states.size, _TEST_EPISODES)
            team = team_in(env)
            for episode in range(_TEST_EPISODES):
                observation, _ = env.reset(seed=_FIRST_TEST_SEED + episode)
                for _ in range(limit):
                    state = states.number_of(observation)
                    action = policy[state] if team else int(policy[state])
                    observation, reward, terminated, truncated, _ = env.step(action)
                    total += float(reward)
                    if terminated or truncated:
                        break
        return total / _TEST_EPISODES

    def score(self, solution: Array, cost: float) -> dict[str, Any]:
        training = {"training_return": 0.0 - cost if math.isfinite(cost) else None}
        if not self._is_policy(solution):
            return training
        return {"mean_return": self.mean_return(solution), **training, "policy": solution.tolist()}

    def as_policy(self, solution: Array) -> Array:
        return solution if self._is_policy(solution) else super().as_policy(solution)

    def describe_slots(self, terrain: Terrain) -> Array:
        return np.column_stack(np.divmod(np.arange(self.states.size * self.actions), self.actions))

    def slots_in_a_choice(self, terrain: Terrain) -> int:
        return self.actions

    def scene(self, terrain: Terrain, solution: Array) -> Scene:
        if self._is_policy(solution) and self.task and (own := self.task.scene_of_policy(solution)):
            return own
        shown = np.arange(0, len(solution), 1 + len(solution) // _MOST_POINTS)
        note = f"{len(shown):,} of {len(solution):,} are drawn." * (len(shown) < len(solution))
        axes = ("state", "action") if self._is_policy(solution) else ("number", "weight")
        points = Points(np.column_stack([shown, solution[shown]]))
        if not self._is_policy(solution):
            return Scene(points, None, title="Weights in order", axes=axes, note=note)
        tables = {"Policy": {"state": np.arange(len(solution)), "action": solution}}
        slots = None
        if terrain.slots == len(solution) * self.actions:
            states, actions = self.describe_slots(terrain).T
            slots = in_rows(terrain.slots, self.actions)._replace(facts={"state": states, "action": actions})
        return Scene(points, slots, title="Greedy action by state", axes=axes, note=note, tables=tables)
