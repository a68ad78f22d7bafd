"""A colony as the agent of an environment: each episode is one ant's walk."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from formicary.agents.colony import Colony
from formicary.core.checks import Array, InputError, whole_number
from formicary.core.compiled import kernel
from formicary.core.compiled.randomness import below
from formicary.envs.problem import Walk


@kernel
def _draw(stream: Array, area: Array) -> int:
    return area[below(stream, len(area))]


class SteppingColony(Colony):
    """Stepped from the starts that `start` gives, it learns exactly as `iterate` does."""

    walk: Walk
    _walking = _waiting = False
    _action: int | None = None
    _earned = _spent = 0.0  #: in the present episode
    _reward_per_cost: float | None = None

    @property
    def starts(self) -> Array:
        return np.ascontiguousarray(self.problem.starts_in(self.terrain, self.area), np.int32)

    def _at_rest(self) -> bool:
        return not self._walking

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
            self._walking, self._earned, self._spent = True, 0.0, 0.0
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
        home = self._waiting
        if not home:
            home, cost = self._advance(action, ended)
            self._insist_on_same_costs(reward, cost)
        self._walking, self._waiting = not (home or ended), home and not ended

    def _insist_on_same_costs(self, reward: float, cost: float) -> None:
        """A colony learns the costs of its own problem, so the rewards must be those, on any one scale."""
        self._earned, self._spent = self._earned + reward, self._spent + cost
        if not reward:
            return
        if self._reward_per_cost is None and self._spent:
            self._reward_per_cost = min(self._earned / self._spent, 0.0)
        if not math.isclose(self._earned, (self._reward_per_cost or 0) * self._spent, rel_tol=1e-4):
            self._walking = False
            raise InputError(
                f"the rewards do not follow the costs of the colony's problem, {self.problem.name}: give the "
                "environment the same fixed problem, and pass its rewards on as they are"
            )

    def _checked_place(self, position: Any) -> int:
        return whole_number("position", position, 0, self.terrain.places - 1)

    @abstractmethod
    def _set_out(self, position: Any) -> None: ...

    @abstractmethod
    def _decide(self) -> int: ...

    @abstractmethod
    def _advance(self, action: int, cut_short: bool) -> tuple[bool, float]:
        """Make the move, and return whether the ant is home, and what the move cost."""
