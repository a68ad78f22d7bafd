"""The Gymnasium environment."""

import inspect
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from formicary.core.checks import Array, known_names
from formicary.envs.faces.arena import FRAMES_PER_SECOND, Arena
from formicary.envs.faces.common import Face


def _limit_of_make() -> int | None:
    """`gymnasium.make` keeps ``max_episode_steps`` for a wrapper, and tells the env nothing of it.

    But the env must know its last step to pay a final reward there, so it looks at that call.
    """
    frame = inspect.currentframe()
    while frame and frame.f_code is not gymnasium.make.__code__:
        frame = frame.f_back
    if frame is None:
        return None
    limit = frame.f_locals["max_episode_steps"] or frame.f_locals["env_spec"].max_episode_steps
    return None if limit == -1 else limit


class SingleEnv(Face, gymnasium.Env):
    """One agent, or one team. Each family's `Task` states observation, action, reward and ending."""

    metadata = {"render_modes": ["rgb_array", "human", "ansi"], "render_fps": FRAMES_PER_SECOND}  # noqa: RUF012

    def __init__(self, family: str | None, **options: Any) -> None:
        self._take(Arena(family, 1, options, outer_limit=_limit_of_make()))
        self.observation_space, self.action_space = self.arena.lane_spaces()
        self._running = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """The option ``start`` is a city, or a row and a column. A TSP also takes ``coordinates``."""
        known_names(options or (), ("start", *self.arena.task.instance_options, "minari_autoseed"))
        super().reset(seed=seed)
        arena, self._running = self.arena, False
        arena.seed({0: seed}, self.np_random)
        arena.begin(options or {})
        self._running = True
        if self.render_mode == "human":
            self.render()
        return arena.see_first()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        arena = self.arena
        if not self._running:
            raise ResetNeeded("call reset before step, and again when an episode has ended")
        actions, step, rewards = arena.step_first
        if arena.team:
            arena.take_actions(action, (arena.team,))
        else:
            try:
                actions[0] = action
            except TypeError, ValueError:
                raise arena.bad_action(action) from None
        endings = step()
        if endings < 0:
            raise arena.bad_action(action)
        if self.render_mode == "human":
            self.render()
        observation, info = arena.see_first()
        if not endings:
            return observation, rewards[0], False, False, info
        self._running = False
        terminated, truncated = arena.lanes.ended[0].tolist()
        if terminated:
            info |= arena.outcomes(np.zeros(1, int))[0]
        return observation, rewards[0], terminated, truncated, info

    def action_masks(self) -> Array:
        return self.arena.controls.masks[0].astype(bool)

    def state(self) -> Array:
        """The whole of a foraging world."""
        return self.arena.task.state()[0]

    def render(self) -> Any:
        return self.arena.render(range(1))
