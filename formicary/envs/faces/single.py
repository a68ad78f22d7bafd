"""The Gymnasium environment."""

import operator
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from formicary.envs.basics import Array
from formicary.envs.faces.arena import FRAMES_PER_SECOND, Arena
from formicary.envs.faces.common import Face


class SingleEnv(Face, gymnasium.Env):
    """One agent. `TourTask` and `GridTask` state observation, action, reward and ending."""

    metadata = {"render_modes": ["rgb_array", "human", "ansi"], "render_fps": FRAMES_PER_SECOND}  # noqa: RUF012

    def __init__(self, task: str, **options: Any) -> None:
        self._take(Arena(task, 1, options))
        self.observation_space = self.arena.space()
        self.action_space = gymnasium.spaces.Discrete(self.arena.task.actions)
        self._running = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """The option ``start`` is a city, or a row and a column."""
        super().reset(seed=seed)
        arena, self._running = self.arena, False
        if seed is not None:
            arena.seed([seed])
        arena.reset()
        if options and options.get("start") is not None:
            arena.reset(starts=arena.task.place(options["start"]), fresh=False)
        self._running = True
        return self._see()

    def _see(self) -> tuple[Any, dict[str, Any]]:
        arena = self.arena
        if self.render_mode == "human":
            self.render()
        position, observation = arena.positions[0], arena.observe_first()
        mask = arena.lanes.allowed[0].copy() if arena.form == "flat" else observation["action_mask"]
        return observation, {"action_mask": mask, "position": position.copy() if position.ndim else position}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        arena, lanes = self.arena, self.arena.lanes
        if not self._running:
            raise ResetNeeded("call reset before step, and again when an episode has ended")
        try:
            lanes.actions[0] = operator.index(action)
        except (TypeError, OverflowError):
            raise arena.bad_action(action) from None
        endings = arena.step()
        if endings < 0:
            raise arena.bad_action(action)
        observation, info = self._see()
        if not endings:
            return observation, lanes.rewards.item(), False, False, info
        self._running = False
        terminated, truncated = lanes.ended[0].tolist()
        if terminated:
            info |= arena.outcomes(np.zeros(1, int))[0]
        return observation, lanes.rewards.item(), terminated, truncated, info

    def action_masks(self) -> Array:
        return self.arena.lanes.allowed[0].astype(bool)

    def render(self) -> Any:
        return self.arena.render(range(1))
