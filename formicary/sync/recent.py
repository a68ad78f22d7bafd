"""Expertise that fades, and the means that are its rivals. All count only the visits since the last sync.

On all visits so far, a learner stays expert for ever where it no longer goes, and keeps its stale values.
"""

import dataclasses
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from formicary.agents.colony import Colony
from formicary.core.checks import Array
from formicary.core.registry import register
from formicary.sync.expertise import (
    Knowledge,
    advise,
    expert_slots,
    expertness_by_visits,
    keep_own,
    recent_visits,
)
from formicary.sync.protocols import Lesson, Meeting


@dataclasses.dataclass(frozen=True)
class _Afresh(Lesson):
    """After it, visits are counted afresh. If it says where there are experts, it is advice."""

    def teach(self, colony: Colony, meeting: Meeting) -> None:
        if self.expert_after is None:
            super().teach(colony, meeting)
        else:
            keep_own(self, colony.pheromone, expert_slots(recent_visits(colony))).teach(colony, meeting)
        colony.visits_at_sync = colony.visits.copy()


class _OneLessonForAll:
    def merge(self: Any, own: Any, heard: Sequence[Any]) -> Lesson:
        return self.merge_all([own, *heard])


@register("mean")
@dataclasses.dataclass(frozen=True)
class Mean(_OneLessonForAll):
    """Federated averaging."""

    needs: ClassVar[tuple[str, ...]] = ("values",)

    def share(self, colony: Colony) -> Array:
        return colony.pheromone.copy()

    def merge_all(self, messages: Sequence[Array]) -> Lesson:
        return Lesson(np.mean(messages, axis=0))


@register("mean-visits")
@dataclasses.dataclass(frozen=True)
class MeanByVisits(_OneLessonForAll):
    """Each value counts as often as it was visited. Where none was, all count alike."""

    needs: ClassVar[tuple[str, ...]] = ("a table",)

    def share(self, colony: Colony) -> Knowledge:
        return Knowledge(colony.pheromone.copy(), recent_visits(colony), colony.higher_is_better)

    def merge_all(self, messages: Sequence[Knowledge]) -> Lesson:
        visits = np.array([each.visits for each in messages])
        weights = visits + ~visits.any(axis=0)
        return _Afresh(np.average([each.pheromone for each in messages], axis=0, weights=weights))


@register("aoe-recent")
@dataclasses.dataclass(frozen=True)
class AoeByRecentVisits(MeanByVisits):
    """Figure 2.12. Who is no expert takes the value of the most expert of all, so one advice serves all."""

    def merge_all(self, messages: Sequence[Knowledge]) -> Lesson:
        tables, higher_is_better = (
            np.array([each.pheromone for each in messages]),
            messages[0].higher_is_better,
        )
        return _Afresh(
            **vars(advise(tables, expertness_by_visits(messages), tables.mean(axis=0), higher_is_better))
        )
