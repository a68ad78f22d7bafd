"""Expertise by construction: each colony is given an area, and reports what it changed."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from formicary.agents.colony import Colony, Offer, Pool
from formicary.agents.learner import can
from formicary.core.checks import Array, one_of
from formicary.core.registry import register
from formicary.envs.problem import NONE
from formicary.sync.protocols import Lesson, Meeting


class Changes(NamedTuple):
    """The values of a table that have changed since the last sync."""

    slots: Array
    values: Array
    higher_is_better: bool


class News(NamedTuple):
    """A learner with a population sends emigrants, since its table only counts its members."""

    sender: int
    offer: Offer | None
    changes: Changes | None
    emigrants: Any


def _changes(colony: Colony) -> Changes:
    changed = colony.pheromone != (0 if colony.last_shared is None else colony.last_shared)
    slots = np.flatnonzero(changed if colony.higher_is_better else changed & colony.slots_in_area())
    return Changes(slots.astype(np.uint32), colony.pheromone[slots], colony.higher_is_better)


def _merge_changes(told: Mapping[int, Changes]) -> AreaLesson:
    """By sender. Where they overlap, the higher value stands if it is the better, and otherwise the later."""
    if not told:
        return AreaLesson(np.zeros(0), np.zeros(0, np.intp), sole_senders=np.zeros(0, int))
    slots, values, higher_is_better = zip(*told.values(), strict=True)
    named = np.concatenate(slots).astype(np.intp)
    counts = np.bincount(named)
    levels, senders, changed = np.zeros(len(counts)), np.zeros(len(counts), int), np.flatnonzero(counts)
    senders[named] = np.repeat(list(told), list(map(len, slots)))
    levels[named] = np.concatenate(values)
    if higher_is_better[0]:
        np.maximum.at(levels, named, np.concatenate(values))
    sole_senders = np.where(counts == 1, senders, NONE)[changed]
    return AreaLesson(levels[changed], changed, higher_is_better[0], sole_senders=sole_senders)


@dataclasses.dataclass(frozen=True)
class AreaLesson(Lesson):
    emigrants: Sequence[Any] = ()
    sole_senders: Array | None = None  #: for each of the slots, the one colony that told of it, or -1

    def teach(self, colony: Any, meeting: Meeting) -> None:
        if can(colony, "a population"):
            colony.immigrate(self.emigrants)
            Lesson(offers=self.offers).teach(colony, meeting)
            return
        if meeting.everyone_came:
            self._note_old_news(colony, meeting.unanimous)
        colony.expert_before = colony.slots_in_area()
        colony.expert_after = colony.expert_before.copy()
        colony.expert_after[np.compress(self.sole_senders != colony.index, self.slots)] = True  # type: ignore[arg-type]
        super().teach(colony, meeting)

    def _note_old_news(self, colony: Colony, unanimous: bool) -> None:
        """What a colony hears is old news only if all heard it; otherwise it is passed on next time."""
        colony.last_shared = colony.pheromone.copy()
        if unanimous and self.pheromone is not None:
            own = colony.pheromone[self.slots] if self.only_higher else -np.inf
            colony.last_shared[self.slots] = np.maximum(self.pheromone, own)


@register("aoe-areas")
@dataclasses.dataclass(frozen=True)
class AoeByAreas:
    """A colony is the expert in its area: the others take its new pheromone there (or the better value
    anywhere, if that can be told), and what it improved of the best solution. A colony with a population
    sends some members in place of pheromone.

    `without` switches off ``areas``, ``pieces`` (partition crossover) or ``loans`` (those members).
    """

    needs: ClassVar[tuple[str, ...]] = ("a table", "work on an area")

    without: str = "nothing"

    def __post_init__(self) -> None:
        one_of("the part to leave out of aoe-areas", self.without, ("nothing", "areas", "pieces", "loans"))

    @property
    def draws_areas(self) -> bool:
        return self.without != "areas"

    def share(self, colony: Any) -> News:
        if can(colony, "a population"):
            return News(
                colony.index, colony.offer(), None, None if self.without == "loans" else colony.emigrants()
            )
        return News(colony.index, colony.offer(), _changes(colony), None)

    def merge(self, own: News, heard: Sequence[News]) -> Lesson:
        return self.merge_all([own, *heard])

    def merge_all(self, messages: Sequence[News]) -> Lesson:
        everyone = sorted(messages, key=lambda news: news.sender)
        offers = Pool(news.offer for news in everyone if news.offer is not None)
        if self.without == "pieces" and offers:
            offers = Pool([min(offers, key=lambda offer: offer.cost)])
        emigrants = Pool(news.emigrants for news in everyone if news.emigrants is not None)
        tables = _merge_changes({news.sender: news.changes for news in messages if news.changes})
        return dataclasses.replace(tables, offers=offers, emigrants=emigrants)
