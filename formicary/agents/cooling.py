"""How long each cooling takes: an annealing, or the drawing together of a population."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

_GROWTH = 3
_SHORT = 0.04  #: of a run of known length: a cooling that it can spare, for an early answer


def ending_within(iterations: float, least: int = 1) -> int:
    """The last iteration within so many, but not before the `least`, with which a growing cooling ends."""
    end = 1
    while end < least or _GROWTH * end + 1 <= iterations:
        end = _GROWTH * end + 1
    return end


@dataclasses.dataclass
class Cooling:
    """Each is longer than the one before. Where the end of the run is known, the first few are
    short and the others are fitted to it."""

    length: int = 0  #: of the present one, in iterations
    left: int = 0
    progress: float = 0.0
    expected: int = 0  #: iterations until the end of the run; 0 if that is not known
    fitted: int = 0  #: how many coolings share those, from the present one on

    @classmethod
    def restored(cls, state: Mapping[str, Any]) -> Self:
        return cls(*(np.asarray(state[field.name]).item() for field in dataclasses.fields(cls)))

    def expect(self, forecast: float) -> None:
        iterations = max(1, int(forecast))
        if self.fitted == 1 or iterations < self.left:
            self.left, self.fitted = iterations * bool(self.left), 1
        self.expected = iterations

    def advance(self, first: int, longest: int) -> tuple[float, float]:
        """Return from which share of the way to which the next iteration goes."""
        if not self.left:
            self.length, self.progress = min(_GROWTH * self.length or first, longest), 0.0
            self.fitted = math.ceil(self.expected / longest) * (self.length > _SHORT * self.expected)
            self.left = self.length = self.expected // self.fitted if self.fitted else self.length
        begin, self.progress = self.progress, self.progress + (1 - self.progress) / self.left
        self.left, self.expected = self.left - 1, max(0, self.expected - 1)
        return begin, self.progress
