"""When colonies merge (thesis, sections 2.5.3, 4.3.4 and 4.5)."""

import dataclasses
import sys
from typing import ClassVar

import numpy as np

from formicary.agents.colony import Colony
from formicary.core.checks import Array, InputError, number, whole_number
from formicary.core.registry import register
from formicary.sync.expertise import expert_slots
from formicary.sync.protocols import Progress

NEVER = sys.maxsize


@dataclasses.dataclass(frozen=True)
class _Counting:
    iterations: int

    def __post_init__(self) -> None:
        whole_number("the iterations of a schedule", self.iterations, 1)


@register("every")
@dataclasses.dataclass(frozen=True)
class Every(_Counting):
    def due(self, progress: Progress) -> bool:
        return progress.iteration % self.iterations == 0

    def horizon(self, progress: Progress) -> int:
        return self.iterations - progress.iteration % self.iterations


@register("growing")
@dataclasses.dataclass(frozen=True)
class Growing(_Counting):
    """At first every so many iterations, and later whenever the run has grown by a `share`. So the colonies'
    knowledge is never much staler than the run is long, and syncs take ever less of the time."""

    share: float = 0.02

    def __post_init__(self) -> None:
        super().__post_init__()
        number("the share by which a run grows between syncs", self.share, 0, 100)

    def _next(self, last: int) -> int:
        return last + max(self.iterations, int(self.share * last))

    def due(self, progress: Progress) -> bool:
        return progress.iteration >= self._next(int(progress.synced_at.max()))

    def horizon(self, progress: Progress) -> int:
        return self._next(int(progress.synced_at.max())) - progress.iteration


@register("once")
@dataclasses.dataclass(frozen=True)
class Once(_Counting):
    def due(self, progress: Progress) -> bool:
        return progress.iteration == self.iterations

    def horizon(self, progress: Progress) -> int:
        return self.iterations - progress.iteration if progress.iteration < self.iterations else NEVER


@register("each")
@dataclasses.dataclass(frozen=True)
class EachItsOwn:
    """A period for each colony; a shorter list is repeated."""

    periods: tuple[int, ...]

    @classmethod
    def from_arguments(cls, *periods: int) -> EachItsOwn:
        return cls(periods)

    def __post_init__(self) -> None:
        if not [Every(period) for period in self.periods]:
            raise InputError("the schedule each needs at least one period")

    def due(self, progress: Progress) -> Array:
        return progress.iteration % np.resize(self.periods, len(progress.costs)) == 0

    def horizon(self, progress: Progress) -> int:
        return min(Every(period).horizon(progress) for period in self.periods)


@register("improvement")
@dataclasses.dataclass(frozen=True)
class OnImprovement:
    """All merge when one has beaten the best solution of the run."""

    def due(self, progress: Progress) -> bool:
        return progress.best_at == progress.iteration


@register("stagnation")
@dataclasses.dataclass(frozen=True)
class OnStagnation(_Counting):
    """A colony merges when it has neither improved nor merged for so many iterations."""

    def due(self, progress: Progress) -> Array:
        return progress.iteration - np.maximum(progress.improved_at, progress.synced_at) >= self.iterations


@register("plateau")
@dataclasses.dataclass(frozen=True)
class OnPlateau(_Counting):
    """A colony merges when its highest pheromone has stayed within 1% for so many iterations."""

    needs: ClassVar[tuple[str, ...]] = ("values",)

    def sense(self, colony: Colony) -> float:
        return float(colony.pheromone.max())

    def due(self, progress: Progress) -> Array:
        return progress.iteration - np.maximum(progress.steady_since, progress.synced_at) >= self.iterations


@register("ratio")
@dataclasses.dataclass(frozen=True)
class OnExpertRatio:
    """A colony merges once, when its expert slots number `ratio` times the others (figure 4.16)."""

    needs: ClassVar[tuple[str, ...]] = ("a table",)
    ratio: float

    def __post_init__(self) -> None:
        number("the ratio of expert slots", self.ratio, 0)

    def sense(self, colony: Colony) -> float:
        experts = int(expert_slots(colony.visits).sum())
        return experts / max(1, len(colony.visits) - experts)

    def due(self, progress: Progress) -> Array:
        return (np.array(progress.readings) >= self.ratio) & (progress.synced_at == 0)


@register("touch")
@dataclasses.dataclass(frozen=True)
class OnTouch:
    """All merge once, when two colonies are first expert in the same slot."""

    needs: ClassVar[tuple[str, ...]] = ("a table",)

    def sense(self, colony: Colony) -> Array:
        return np.packbits(expert_slots(colony.visits))

    def due(self, progress: Progress) -> bool:
        claimed = np.bitwise_or.accumulate(progress.readings)
        return not progress.synced_at.any() and bool((claimed[:-1] & np.array(progress.readings)[1:]).any())
