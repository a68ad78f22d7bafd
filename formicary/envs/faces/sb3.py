"""Stable-Baselines3's view of the vector and the multi-agent environments. It needs PyTorch."""

import pickle
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import VecEnv

from formicary.core.checks import Array, InputError, known_names
from formicary.envs.faces.arena import by_lane
from formicary.envs.faces.parallel import AgentsEnv, ColoniesEnv
from formicary.envs.faces.vector import BatchEnv


class SB3Env(VecEnv):
    """Each agent of a vector env or of a parallel one is an environment of SB3's.

    It takes the environment over: a vector env then resets in the same step, and a parallel env
    runs in lockstep.
    """

    def __init__(self, env: Any) -> None:
        self.env = env.unwrapped
        if not isinstance(self.env, BatchEnv | AgentsEnv):
            raise InputError(
                "expected the result of gymnasium.make_vec or of pettingzoo.make('parallel', ...)"
            )
        if env is not self.env:
            raise InputError(
                f"SB3Env steps the environment itself, so the wrapper {type(env).__name__} would not act. "
                "Pass the bare environment, and use SB3's own wrappers, such as VecNormalize, around this"
            )
        self._arena = self.env.arena
        self._seed: int | None = None
        if isinstance(self.env, BatchEnv):
            # Ended lanes are reset below, so the env's own next-step reset never comes into play.
            self.env.autoreset_mode = AutoresetMode.NEXT_STEP
        elif isinstance(self.env, ColoniesEnv):
            self.env.lockstep = True
        super().__init__(self._arena.agents, self._arena.space(), spaces.Discrete(self._arena.task.actions))

    def _observe(self) -> Any:
        return self._arena.by_agent(self._arena.observe())

    def seed(self, seed: int | None = None) -> list[int | None]:
        self._seed = seed
        return [None if seed is None else seed + lane for lane in range(self.num_envs)]

    def reset(self) -> Any:
        asked, seed, self._seed = self._options, self._seed, None
        self._reset_options()
        if self._arena.team:
            known_names({name for own in asked for name in own}, ())
            self.env.reset(seed=seed)
        elif isinstance(self.env, ColoniesEnv):
            known_names({name for own in asked for name in own}, ("start",))
            starts = zip(self.env.possible_agents, asked, strict=True)
            self.env.reset(seed, {"starts": {agent: own["start"] for agent, own in starts if own}})
        else:
            self.env.reset(seed=seed)
            packed = np.array([pickle.dumps(own) for own in asked], object)
            for key, own in dict(zip(packed, asked, strict=True)).items():
                if own:
                    self.env.reset(seed=seed, options={**own, "reset_mask": packed == key})
        return self._observe()

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Array, Array, list[dict[str, Any]]]:
        arena, actions, agents = self._arena, self._actions, isinstance(self.env, AgentsEnv)
        self.env.step(
            dict(zip(self.env.possible_agents, actions, strict=True))
            if agents
            else np.reshape(actions, arena.shape)
        )
        rewards, ended = arena.by_agent(arena.controls.rewards).astype(np.float32), arena.ended_by_agent()
        done = ended.max(axis=1)
        if agents:
            done &= done.all()
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if done.any():
            last, finished = by_lane(self._observe()), np.flatnonzero(done & ended[:, 0])
            for agent in np.flatnonzero(done):
                infos[agent] = {
                    "terminal_observation": last[agent],
                    "TimeLimit.truncated": bool(ended[agent, 1]),
                }
            for agent, outcome in zip(finished, arena.outcomes(finished // (arena.team or 1)), strict=True):
                infos[agent] |= outcome
            self.env.reset(options=None if agents else {"reset_mask": arena.lanes.ended.max(axis=1)})
        return self._observe(), rewards, done, infos

    def close(self) -> None:
        self.env.close()

    def _insist_on_all(self, indices: Any, name: str) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise InputError(
                f"{name} belongs to all the environments together, so indices cannot choose among them"
            )

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        lanes = self._get_indices(indices)
        if attr_name == "problem":
            return [self._arena.task.problem_of(lane // (self._arena.team or 1)) for lane in lanes]
        owner = self if attr_name in ("observation_space", "action_space") else self.env
        return [getattr(owner, attr_name) for _ in lanes]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        self._insist_on_all(indices, attr_name)
        setattr(self.env, attr_name, value)

    def env_method(
        self, method_name: str, *arguments: Any, indices: Any = None, **keywords: Any
    ) -> list[Any]:
        if method_name == "action_masks":
            return list(
                self._arena.by_agent(self._arena.controls.masks)[list(self._get_indices(indices))] != 0
            )
        self._insist_on_all(indices, method_name)
        return [getattr(self.env, method_name)(*arguments, **keywords)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> list[Any]:
        return [self._arena.render(range(lane, lane + 1)) for lane in range(self._arena.count)]
