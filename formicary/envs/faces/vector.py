"""The compiled vector environment."""

from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from formicary.core.checks import Array, InputError, known_names, one_of, whole_number
from formicary.envs.faces.arena import Arena, by_lane
from formicary.envs.faces.common import Face

MAX_ENVS = 10_000_000
_MODES = {each: mode for mode in AutoresetMode for each in (mode, mode.value)}


class BatchEnv(Face, VectorEnv):
    """Steps as `num_envs` single environments would that were seeded with seed, seed + 1, ..."""

    def __init__(
        self,
        family: str | None,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_ENVS)
        self.autoreset_mode = _MODES[one_of("autoreset_mode", autoreset_mode, _MODES)]
        restart = self.autoreset_mode == AutoresetMode.NEXT_STEP
        arena = Arena(
            family, self.num_envs, options, restart=restart, outer_limit=max_episode_steps, teams=True
        )
        self._take(arena, autoreset_mode=self.autoreset_mode)
        self.single_observation_space, self.single_action_space = arena.lane_spaces()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._running, self._everyone = False, np.ones(self.num_envs, bool)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """`seed` is a number or a list. The options are ``reset_mask``, ``start`` and a TSP's
        ``coordinates``; the last two hold one value for all environments, or one for each."""
        known_names(options or (), ("reset_mask", "start", *self.arena.task.instance_options))
        seeds = [seed] * self.num_envs if np.ndim(seed) == 0 else list(seed)
        chosen = np.array((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        if len(seeds) != self.num_envs or chosen.shape != (self.num_envs,) or chosen.dtype != bool:
            raise InputError(
                f"a list of seeds and a boolean reset_mask must each have {self.num_envs} entries"
            )
        if not (self._running or chosen.all()):
            raise ResetNeeded("the first reset must include every environment")
        super().reset(seed=None if seeds[0] is None else int(seeds[0]))
        counting = np.ndim(seed) == 0
        lanes = () if seed is None else np.flatnonzero(chosen).tolist()
        self.arena.seed({lane: seed + lane if counting else seeds[lane] for lane in lanes}, self.np_random)
        self._running = False
        self.arena.begin(options or {}, chosen)
        self._running = True
        return self._observe(), self._info(chosen)

    def _observe(self) -> Any:
        if self.render_mode == "human":
            self.render()
        return self.arena.observe()

    def _info(self, valid: Array) -> dict[str, Any]:
        info = {"action_mask": self.arena.controls.masks.copy(), "_action_mask": valid}
        for name, live in self.arena.facts.items():
            info[name], info[f"_{name}"] = live.copy(), valid.copy()
        return info

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        arena, lanes, given = self.arena, self.arena.lanes, np.asarray(actions)
        if not self._running or (self.autoreset_mode == AutoresetMode.DISABLED and lanes.ended.any()):
            raise ResetNeeded("reset the environments that have not begun, or have ended, before step")
        arena.take_actions(given, arena.shape)
        endings = arena.step()
        if endings < 0:
            raise arena.first_bad_action(given)
        rewards, terminated, truncated = (
            arena.controls.rewards.copy(),
            lanes.ended[:, 0].copy(),
            lanes.ended[:, 1].copy(),
        )
        info = self._info(self._everyone.copy())
        if endings:
            info |= self._outcomes(terminated)
            if self.autoreset_mode == AutoresetMode.SAME_STEP:
                info = self._restart(terminated | truncated, info)
        return self._observe(), rewards, terminated, truncated, info

    def _outcomes(self, terminated: Array) -> dict[str, Array]:
        finished, info = np.flatnonzero(terminated), {}
        for name, values in (
            self.arena.task.outcome(self.arena.lanes, finished).items() if len(finished) else ()
        ):
            info[name], info[f"_{name}"] = (
                np.zeros((self.num_envs, *values.shape[1:]), values.dtype),
                terminated.copy(),
            )
            info[name][finished] = values
        return info

    def _restart(self, ended: Array, final_info: dict[str, Any]) -> dict[str, Any]:
        last = self.arena.observe()
        rows = by_lane(
            {name: part[ended] for name, part in last.items()} if isinstance(last, dict) else last[ended]
        )
        final = np.full(self.num_envs, None, object)
        final[ended] = np.fromiter(rows, object, len(rows))
        final_info |= {f"_{name}": ended.copy() for name in ("action_mask", *self.arena.facts)}
        self.arena.reset(ended)
        finals = {
            "final_obs": final,
            "_final_obs": ended,
            "final_info": final_info,
            "_final_info": ended.copy(),
        }
        return self._info(self._everyone.copy()) | finals

    def action_masks(self) -> Array:
        return self.arena.controls.masks.astype(bool)

    def state(self) -> Array:
        """The whole of each foraging world."""
        return self.arena.task.state()

    def render(self) -> Any:
        """A picture of each environment; a window shows the first."""
        if self.render_mode in (None, "human"):
            return self.arena.render(range(1))
        return tuple(self.arena.render(range(lane, lane + 1)) for lane in range(self.num_envs))
