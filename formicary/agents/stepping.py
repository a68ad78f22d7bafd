"""A colony as the agent of an environment: each episode is one ant's walk."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

from formicary.agents.colony import Colony
from formicary.envs.basics import Array, InputError, whole_number
from formicary.envs.compiled import kernel
from formicary.envs.compiled.randomness import below
from formicary.envs.problem import Walk


@kernel
def _draw(stream: Array, area: Array) -> int:
    return area[below(stream, len(area))]


class SteppingColony(Colony):
    """Stepped from the starts that `start` gives, it learns exactly as `iterate` does."""

    walk: Walk
    _walking = _waiting = False
    _action: int | None = None

    @property
    def starts(self) -> Array:
        return self.area

    def start(self) -> Any:
        """Where the next ant would like to start: pass it to ``reset`` as the option ``start``."""
        self._walking = self._waiting = False
        return _draw(self.stream, self.starts)

    def act(self, observation: Any, info: Mapping[str, Any]) -> int:
        """The next action. An ant needs only its position and the legal moves from `info`."""
        if self._waiting:  # home before the episode has ended, as in lockstep
            self._action = int(info["action_mask"].argmax())
            return self._action
        if not self._walking:
            self._set_out(info["position"])
            self._walking = True
        if self.walk.allowed.tobytes() != info["action_mask"].tobytes():
            self._walking = False
            raise InputError(
                "the environment allows other moves than the colony's problem does here: give both "
                "the same fixed problem, and call learn after every step"
            )
        self._action = self._decide()
        return self._action

    def learn(self, reward: float, terminated: bool, truncated: bool) -> None:
        """Learn from the step that `act` chose. Pheromone is laid when the episode ends."""
        if self._action is None:
            raise InputError("learn must follow a call of act")
        action, self._action = self._action, None
        ended = bool(terminated or truncated)
        home = self._waiting or self._advance(action, ended)
        self._walking, self._waiting = not (home or ended), home and not ended

    def _checked_place(self, position: Any) -> int:
        return whole_number("position", position, 0, self.terrain.places - 1)

    @abstractmethod
    def _set_out(self, position: Any) -> None: ...

    @abstractmethod
    def _decide(self) -> int: ...

    @abstractmethod
    def _advance(self, action: int, cut_short: bool) -> bool:
        """Make the move, and return whether the ant is home."""
