"""The trail that the agents of a PettingZoo environment lay together."""

import numpy as np

from formicary.core.checks import Array, at_most, number
from formicary.envs.task import MAX_NUMBERS

_DEPOSIT = 0.5


class SharedTrail:
    """Levels from 0 to 1. They are stored over a common scale, so evaporating costs one product."""

    def __init__(self, size: int, evaporation: float) -> None:
        at_most("entries of a shared trail", size, MAX_NUMBERS // 5)
        self._kept = 1 - number("evaporation", evaporation, 0, 1)
        self._stored, self._scale = np.zeros(size), 1.0

    def clear(self) -> None:
        self._stored[:], self._scale = 0, 1.0

    def step(self, marks: Array) -> None:
        """Evaporate; then each mark closes half of the distance between its level and 1."""
        self._scale *= self._kept
        if self._scale < 1e-100:
            self._stored *= self._scale
            self._scale = 1.0
        spots, visitors = np.unique(marks, return_counts=True)
        self._stored[spots] = (1 - (1 - self.read(spots)) * (1 - _DEPOSIT) ** visitors) / self._scale

    def read(self, spots: Array | slice = slice(None)) -> Array:
        return np.minimum(self._stored[spots] * self._scale, 1)
