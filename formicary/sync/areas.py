"""Expertise by construction: each colony is given an area, and reports what it changed."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from formicary.agents.colony import Colony, Offer, Pool
from formicary.envs.basics import Array, one_of
from formicary.envs.problem import NONE
from formicary.sync.parts import register
from formicary.sync.protocols import Lesson, Meeting


class News(NamedTuple):
    sender: int
    slots: Array  #: those whose pheromone changed since the last sync
    pheromone: Array
    offer: Offer | None
    loan: Any
    higher_is_better: bool


@dataclasses.dataclass(frozen=True)
class AreaLesson(Lesson):
    loans: Sequence[Any] = ()
    sole_senders: Array | None = None  #: for each of the slots, the one colony that told of it, or -1

    def teach(self, colony: Colony, meeting: Meeting) -> None:
        if colony.lends_trails:
            colony.borrow(self.loans)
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
            own = colony.pheromone[self.slots] if self.only_higher else 0
            colony.last_shared[self.slots] = np.maximum(self.pheromone, own)


def _changed_slots(colony: Colony) -> Array:
    if colony.lends_trails:
        return np.zeros(0, np.intp)
    changed = colony.pheromone != (0 if colony.last_shared is None else colony.last_shared)
    return np.flatnonzero(changed if colony.higher_is_better else changed & colony.slots_in_area())


@register("aoe-areas")
@dataclasses.dataclass(frozen=True)
class AoeByAreas:
    """A colony is the expert in its area: the others take its new pheromone there (on a grid, the
    better value wins anywhere), and the pieces by which it shortened the tour. A focused colony
    lends some of its trails in place of pheromone.

    `without` switches off ``areas``, ``pieces`` or ``loans``, to show what each earns.
    """

    without: str = "nothing"

    def __post_init__(self) -> None:
        one_of("the part to leave out of aoe-areas", self.without, ("nothing", "areas", "pieces", "loans"))

    @property
    def draws_areas(self) -> bool:
        return self.without != "areas"

    def share(self, colony: Colony) -> News:
        slots = _changed_slots(colony)
        return News(
            colony.index,
            slots.astype(np.uint32),
            colony.pheromone[slots],
            colony.offer(),
            None if self.without == "loans" else colony.lend(),
            colony.higher_is_better,
        )

    def merge(self, own: News, heard: Sequence[News]) -> Lesson:
        return self.merge_all([own, *heard])

    def merge_all(self, messages: Sequence[News]) -> Lesson:
        """Where areas overlap, the later message stands."""
        told = np.concatenate([news.slots for news in messages]).astype(np.intp)
        values = np.concatenate([news.pheromone for news in messages])
        counts = np.bincount(told)
        slots, levels, senders = np.flatnonzero(counts), np.zeros(len(counts)), np.zeros(len(counts), int)
        senders[told] = np.repeat([news.sender for news in messages], [len(news.slots) for news in messages])
        sole_senders = np.where(counts == 1, senders, NONE)[slots]
        if messages[0].higher_is_better:
            np.maximum.at(levels, told, values)
            return AreaLesson(levels[slots], slots, only_higher=True, sole_senders=sole_senders)
        levels[told] = values
        everyone = sorted(messages, key=lambda news: news.sender)
        offers = Pool(news.offer for news in everyone if news.offer is not None)
        if self.without == "pieces" and offers:
            offers = Pool([min(offers, key=lambda offer: offer.cost)])
        loans = Pool(news.loan for news in everyone if news.loan is not None)
        return AreaLesson(levels[slots], slots, offers=offers, loans=loans, sole_senders=sole_senders)
