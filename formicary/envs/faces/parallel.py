"""The PettingZoo parallel environments: of the ants of one world, and of colonies on one problem."""

import operator
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from pettingzoo import ParallelEnv

from formicary.core.checks import Array, InputError, known_names, one_of, whole_number
from formicary.envs.faces.arena import Arena, by_lane, spread, task_of
from formicary.envs.faces.common import Face, WithUnlisted
from formicary.envs.faces.trail import SharedTrail
from formicary.envs.problem import HERE

MAX_AGENTS = 100_000


class AgentsEnv(Face, ParallelEnv):
    def _name_agents(self, arena: Arena, family: str | None, prefix: str) -> None:
        self._take(arena, name=f"formicary_{family or 'problem'}_v0", is_parallelizable=True)
        self.possible_agents = [f"{prefix}_{index}" for index in range(arena.agents)]
        self.agents: list[str] = []
        self._numbers = {agent: number for number, agent in enumerate(self.possible_agents)}
        self.observation_spaces = dict.fromkeys(self.possible_agents, arena.space())
        self.action_spaces = {agent: spaces.Discrete(arena.task.actions) for agent in self.possible_agents}
        self._generator: np.random.Generator | None = None

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    @property
    def max_cycles(self) -> int:
        return int(self.arena.limit[0])

    @max_cycles.setter
    def max_cycles(self, steps: int) -> None:
        self.arena.limit[0] = whole_number("max_cycles", steps, 1)

    def _seed(self, seed: int | None) -> np.random.Generator:
        if seed is not None or self._generator is None:
            self._generator = np.random.default_rng(
                None if seed is None else [whole_number("seed", seed, 0, 2**128), 1]
            )
        self.arena.seed(dict.fromkeys(range(self.arena.count), seed), self._generator)
        return self._generator

    def _take_actions(self, actions: Mapping[str, Any]) -> None:
        if not self.agents:
            raise ResetNeeded("call reset before step, and again when every agent is done")
        arena, chosen = self.arena, [0] * self.arena.agents
        for agent in self.agents:
            if agent not in actions:
                raise InputError(f"there is no action for {agent}")
            try:
                chosen[self._numbers[agent]] = action = operator.index(actions[agent])
            except TypeError:
                action = -1
            if not 0 <= action < arena.task.actions:
                raise arena.bad_action(actions[agent])
        arena.controls.actions[:] = chosen

    def _of_agents(self, rows: list[Any]) -> dict[str, Any]:
        if len(self.agents) == len(rows):
            return dict(zip(self.agents, rows, strict=True))
        return {agent: rows[self._numbers[agent]] for agent in self.agents}

    def observations_by_agent(self) -> list[Any]:
        arena = self.arena
        if arena.form != "dict":
            return by_lane(arena.by_agent(arena.observe()))
        columns = [(name, live.copy()) for name, live in arena.agents_sights.items()]
        return spread([{} for _ in self.possible_agents], columns)

    def infos_by_agent(self) -> list[dict[str, Any]]:
        arena, (blank, blank_arrays) = self.arena, self.arena.no_outcome
        masks, *columns = [(name, live.copy()) for name, live in arena.agents_facts.items()]
        if arena.form == "flat":
            return spread([blank.copy() for _ in self.possible_agents], [*columns, *blank_arrays, masks])
        # TorchRL fails on a mask that is listed both here and in the observation.
        infos = list(map(WithUnlisted, [blank] * arena.agents))
        for info, mask in zip(infos, masks[1], strict=False):
            info.unlisted = {"action_mask": mask}
        return spread(infos, [*columns, *blank_arrays])

    def _see(self) -> tuple[dict[str, Any], dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        return self._of_agents(self.observations_by_agent()), self._of_agents(self.infos_by_agent())

    def action_masks(self) -> Array:
        return self.arena.by_agent(self.arena.controls.masks).astype(bool)


class TeamEnv(AgentsEnv):
    """The ants of one world. Their episodes all end at once."""

    def __init__(self, family: str | None, max_cycles: int | None = None, **options: Any) -> None:
        self._name_agents(Arena(family, 1, options, outer_limit=max_cycles, teams=True), family, "ant")
        self.state_space = spaces.Box(0, 1, self.state().shape, np.float32)

    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        known_names(options or (), ("options",))  # PettingZoo's own tests pass that
        self._seed(seed)
        self.arena.reset()
        self.agents = list(self.possible_agents)
        return self._see()

    def step(self, actions: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        self._take_actions(actions)
        ended = self.arena.step()
        observations, infos = self._see()
        rewards = self._of_agents(self.arena.controls.rewards[0].tolist())
        ends = self.arena.lanes.ended[0].tolist()
        terminated, truncated = dict.fromkeys(self.agents, ends[0]), dict.fromkeys(self.agents, ends[1])
        if ended:
            self.agents = []
        return observations, rewards, terminated, truncated, infos

    def state(self) -> Array:
        return self.arena.task.state()[0]

    def render(self) -> Any:
        return self.arena.render(range(1))


class ColoniesEnv(AgentsEnv):
    """Each colony sends one ant an episode from its own start zone; ants do not block each other.

    With `trail` they lay and observe a shared trail, which lasts from episode to episode on a fixed
    problem. With `lockstep` an agent that is done waits, at no cost, until all are.
    """

    def __init__(
        self,
        family: str | None,
        colonies: int = 2,
        trail: bool = False,
        evaporation: float = 0.02,
        lockstep: bool = False,
        max_cycles: int | None = None,
        **options: Any,
    ) -> None:
        count = whole_number("colonies", colonies, 1, MAX_AGENTS)
        arena = Arena(family, count, options, shared=True, outer_limit=max_cycles)
        self.lockstep = one_of("lockstep", lockstep, (True, False))
        self.trail = (
            SharedTrail(arena.task.trail_size, evaporation) if one_of("trail", trail, (True, False)) else None
        )
        if self.trail:
            arena.trail_seen = np.zeros(arena.task.trail_in_sight(arena.lanes).shape, np.float32)
        self._name_agents(arena, family, "colony")
        own = arena.space("flat")
        self.state_space = spaces.Box(np.tile(own.low, count), np.tile(own.high, count))
        self._zones: list[Array] | None = None

    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """The option ``starts`` maps agents to where they start. A seed also clears the trail."""
        known_names(options or (), ("start", "starts", "options"))  # PettingZoo's own tests pass the last
        arena, self.agents = self.arena, []
        generator = self._seed(seed)
        arena.reset()
        fresh = getattr(arena.task, "problem", None) is None
        if fresh or self._zones is None:
            self._zones = arena.task.zones(arena.count)
        draws = generator.integers([len(zone) for zone in self._zones])
        starts = [zone[draw] for zone, draw in zip(self._zones, draws, strict=True)]
        asked = options or {}
        for_all = dict.fromkeys(self.possible_agents, asked["start"]) if "start" in asked else {}
        for agent, start in (for_all | asked.get("starts", {})).items():
            starts[self._numbers[one_of("an agent", agent, self._numbers)]] = arena.task.place(start)
        arena.reset(starts=starts, fresh=False)
        if self.trail and (fresh or seed is not None):
            self.trail.clear()
        self.agents = list(self.possible_agents)
        return self._see()

    def _see(self) -> tuple[dict[str, Any], dict[str, Any]]:
        arena = self.arena
        if self.trail:
            arena.trail_seen[...] = self.trail.read(arena.task.trail_in_sight(arena.lanes))  # type: ignore[index]
        return super()._see()

    def step(self, actions: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        arena, lanes = self.arena, self.arena.lanes
        self._take_actions(actions)
        before = lanes.at[:, HERE].copy()
        endings = arena.step()
        if self.trail:
            moved = before != lanes.at[:, HERE]
            self.trail.step(arena.task.trail_marks(before[moved], lanes.at[moved, HERE]))
        observations, infos = self._see()
        over = lanes.ended.any(axis=1)
        reporting = bool(endings) and (not self.lockstep or over.all())
        terminated, truncated = (self._of_agents(column) for column in (lanes.ended & reporting).T.tolist())
        rewards = self._of_agents(lanes.rewards.tolist())
        if reporting:
            finished = [agent for agent in self.agents if terminated[agent]]
            outcomes = arena.outcomes(np.array([self._numbers[agent] for agent in finished], int))
            for agent, outcome in zip(finished, outcomes, strict=True):
                infos[agent] |= outcome
            self.agents = [agent for agent in self.agents if not (terminated[agent] or truncated[agent])]
        return observations, rewards, terminated, truncated, infos

    def state(self) -> Array:
        """Every agent's flat observation, end to end."""
        return self.arena.flat().ravel()

    def render(self) -> Any:
        return self.arena.render(range(self.arena.count), self.trail.read() if self.trail else None)


def make_parallel(family: str | None, **options: Any) -> AgentsEnv:
    return (TeamEnv if task_of(family).team_defaults else ColoniesEnv)(family, **options)
