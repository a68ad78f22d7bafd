"""A colony as the agent of an environment: each episode is one ant's walk."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

from formicary.agents.colony import Colony
from formicary.envs.basics import Array, InputError, whole_number
from formicary.envs.compiled import kernel
from formicary.envs.compiled.randomness import below
from formicary.envs.problem import Walk

_WAITING = -1


@kernel
def _draw(stream: Array, area: Array) -> int:
    return area[below(stream, len(area))]


class SteppingColony(Colony):
    """Stepped from the starts that `start` gives, it learns exactly as `iterate` does."""

    walk: Walk
    _walking = False
    _action: int | None = None

    def start(self) -> Any:
        """Where the next ant would like to start: pass it to ``reset`` as the option ``start``."""
        self._walking = False
        return _draw(self.stream, self.area)

    def act(self, observation: Any, info: Mapping[str, Any]) -> int:
        """The next action. An ant needs only its position and the legal moves from `info`."""
        if not self._walking:
            if self._is_home(info["position"]):  # in lockstep, until the other agents are done
                self._action = _WAITING
                return 0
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
        self._walking = action != _WAITING and not (self._advance(action, ended) or ended)

    def _is_home(self, position: Any) -> bool:
        return False

    def _checked_place(self, position: Any) -> int:
        return whole_number("position", position, 0, self.terrain.places - 1)

    @abstractmethod
    def _set_out(self, position: Any) -> None: ...

    @abstractmethod
    def _decide(self) -> int: ...

    @abstractmethod
    def _advance(self, action: int, cut_short: bool) -> bool:
        """Make the move, and return whether the ant is home."""
