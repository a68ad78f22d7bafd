"""Stable-Baselines3's view of the vector and the multi-agent environments. It needs PyTorch."""

import pickle
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import VecEnv

from formicary.core.checks import Array, InputError, known_names
from formicary.envs.faces.arena import by_lane
from formicary.envs.faces.parallel import ColoniesEnv
from formicary.envs.faces.vector import BatchEnv


class SB3Env(VecEnv):
    """Each environment of a vector env, or each agent of a parallel one, is one of SB3's.

    It takes the environment over: a vector env then resets in the same step, and a parallel env
    runs in lockstep.
    """

    def __init__(self, env: Any) -> None:
        self.env = env.unwrapped
        if not isinstance(self.env, BatchEnv | ColoniesEnv):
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
            action_space = self.env.single_action_space
        else:
            self.env.lockstep = True
            action_space = self.env.action_space(self.env.possible_agents[0])
        super().__init__(self._arena.count, self._arena.space(), action_space)

    def seed(self, seed: int | None = None) -> list[int | None]:
        self._seed = seed
        return [None if seed is None else seed + lane for lane in range(self.num_envs)]

    def reset(self) -> Any:
        asked, seed, self._seed = self._options, self._seed, None
        self._reset_options()
        if isinstance(self.env, ColoniesEnv):
            known_names({name for own in asked for name in own}, ("start",))
            starts = zip(self.env.possible_agents, asked, strict=True)
            self.env.reset(seed, {"starts": {agent: own["start"] for agent, own in starts if own}})
        else:
            self.env.reset(seed=seed)
            packed = np.array([pickle.dumps(own) for own in asked], object)
            for key, own in dict(zip(packed, asked, strict=True)).items():
                if own:
                    self.env.reset(seed=seed, options={**own, "reset_mask": packed == key})
        return self._arena.observe()

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Array, Array, list[dict[str, Any]]]:
        arena, lanes = self._arena, self._arena.lanes
        agents = isinstance(self.env, ColoniesEnv)
        self.env.step(
            dict(zip(self.env.possible_agents, self._actions, strict=True)) if agents else self._actions
        )
        rewards, done = lanes.rewards.astype(np.float32), lanes.ended.max(axis=1)
        if agents:
            done &= done.all()
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if done.any():
            last, finished = by_lane(arena.observe()), np.flatnonzero(done & lanes.ended[:, 0])
            for lane in np.flatnonzero(done):
                infos[lane] = {
                    "terminal_observation": last[lane],
                    "TimeLimit.truncated": bool(lanes.ended[lane, 1]),
                }
            for lane, outcome in zip(finished, arena.outcomes(finished), strict=True):
                infos[lane] |= outcome
            self.env.reset(options=None if agents else {"reset_mask": done})
        return arena.observe(), rewards, done, infos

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
            return [self._arena.task.problem_of(lane) for lane in lanes]
        owner = self if attr_name in ("observation_space", "action_space") else self.env
        return [getattr(owner, attr_name) for _ in lanes]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        self._insist_on_all(indices, attr_name)
        setattr(self.env, attr_name, value)

    def env_method(
        self, method_name: str, *arguments: Any, indices: Any = None, **keywords: Any
    ) -> list[Any]:
        if method_name == "action_masks":
            return list(self.env.action_masks()[list(self._get_indices(indices))])
        self._insist_on_all(indices, method_name)
        return [getattr(self.env, method_name)(*arguments, **keywords)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> list[Any]:
        return [self._arena.render(range(lane, lane + 1)) for lane in range(self.num_envs)]
