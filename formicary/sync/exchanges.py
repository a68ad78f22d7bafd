"""The strategies that the thesis surveys in section 2.5."""

import dataclasses
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from formicary.agents.colony import Colony
from formicary.core.checks import Array, InputError, number, one_of
from formicary.core.registry import register
from formicary.sync.protocols import Lesson, Migrant


@register("none")
@dataclasses.dataclass(frozen=True)
class Independent:
    """Parallel independent runs."""

    def share(self, colony: Colony) -> None:
        return None

    def merge(self, own: Any, heard: Sequence[Any]) -> Lesson:
        return Lesson()


@register("migrants")
@dataclasses.dataclass(frozen=True)
class Migrants:
    """Best solutions travel, and reinforce the trails of those who hear of them.

    With the `origin` ``global`` a better migrant becomes the colony's own best and is passed on, so
    the best of all spreads; with ``colony`` each sends only what it found itself. A colony takes
    the ``elite`` (the best that it hears, if that beats its own) or ``all``.
    """

    needs: ClassVar[tuple[str, ...]] = ("a migrating solution",)
    origin: str = "global"
    take: str = "elite"

    def __post_init__(self) -> None:
        one_of("the origin of migrants", self.origin, ("global", "colony"))
        one_of("the migrants to take", self.take, ("elite", "all"))

    def share(self, colony: Colony) -> Migrant:
        return Migrant(colony.cost, colony.best.copy(), self.origin == "global")

    def merge(self, own: Migrant, heard: Sequence[Migrant]) -> Lesson:
        if self.take == "all":
            return Lesson(migrants=heard)
        elite = min(heard, key=lambda migrant: migrant.cost)
        return Lesson(migrants=[elite] if elite.cost < own.cost else [])


@register("vector")
@dataclasses.dataclass(frozen=True)
class PheromoneVector:
    """Each colony sends the highest `fraction` of its values, which raise the hearer's."""

    needs: ClassVar[tuple[str, ...]] = ("values",)
    fraction: float = 0.1

    def __post_init__(self) -> None:
        number("the fraction of a pheromone vector", self.fraction, 0, 1)

    def share(self, colony: Colony) -> tuple[Array, Array]:
        count = max(1, round(self.fraction * len(colony.pheromone)))
        lowest_sent = np.sort(colony.pheromone)[-count]  # np.partition is slow on many equal values
        above, level = (
            np.flatnonzero(colony.pheromone > lowest_sent),
            np.flatnonzero(colony.pheromone == lowest_sent),
        )
        slots = np.concatenate([above, level])[:count]
        return slots, colony.pheromone[slots]

    def merge(self, own: tuple[Array, Array], heard: Sequence[tuple[Array, Array]]) -> Lesson:
        return Lesson.of_highest(*zip(*heard, strict=True))


class Matrix(NamedTuple):
    cost: float
    pheromone: Array


@register("matrix")
@dataclasses.dataclass(frozen=True)
class WholeMatrix:
    """A colony takes all the pheromone of the best colony that it hears, if that one is better."""

    needs: ClassVar[tuple[str, ...]] = ("values",)

    def share(self, colony: Colony) -> Matrix:
        return Matrix(colony.cost, colony.pheromone.copy())

    def merge(self, own: Matrix, heard: Sequence[Matrix]) -> Lesson:
        return Lesson(min([own, *heard], key=lambda matrix: matrix.cost).pheromone)


@register("weighted")
@dataclasses.dataclass(frozen=True)
class WeightedAverage(WholeMatrix):
    """Equation 2.5: `weight` of the colony's own pheromone, and the rest from the others' mean.

    With the weight ``quality``, every colony counts in proportion to one over its cost.
    """

    weight: float | str = 0.5

    def __post_init__(self) -> None:
        if self.weight != "quality":
            number("the weight (or the word quality)", self.weight, 0, 1)

    def merge(self, own: Matrix, heard: Sequence[Matrix]) -> Lesson:
        everyone = [own, *heard]
        if isinstance(self.weight, str):
            if not all(0 <= matrix.cost < np.inf for matrix in everyone):
                raise InputError("weighted:quality needs costs that are finite and not negative")
            weights = [1 / max(matrix.cost, 1e-200) for matrix in everyone]
        else:
            weights = [self.weight, *[(1 - self.weight) / len(heard)] * len(heard)]
        mean = np.zeros_like(own.pheromone)
        for matrix, weight in zip(everyone, weights, strict=True):
            mean += weight / sum(weights) * matrix.pheromone
        return Lesson(mean)
