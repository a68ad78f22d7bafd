"""Pheromone of different algorithms, on one scale: as multiples of each colony's own mean."""

import dataclasses
from typing import Any

import numpy as np

from formicary.sync.protocols import Lesson


class OnCommonScale:
    """A colony as a strategy sees it while it shares."""

    def __init__(self, colony: Any) -> None:
        self._colony, self._scale = colony, float(np.abs(colony.pheromone).mean()) or 1.0
        self.pheromone = colony.pheromone / self._scale
        shared = getattr(colony, "last_shared", None)
        self.last_shared = None if shared is None else shared / self._scale

    def __getattr__(self, name: str) -> Any:
        return getattr(self._colony, name)

    def on_own_scale(self, lesson: Lesson) -> Lesson:
        if lesson.pheromone is None:
            return lesson
        return dataclasses.replace(lesson, pheromone=np.multiply(lesson.pheromone, self._scale))
