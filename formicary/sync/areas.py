"""Expertise by construction: each colony is given an area, and reports what it changed."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from formicary.agents.colony import Colony, Offer
from formicary.envs.basics import Array, one_of
from formicary.sync.parts import register
from formicary.sync.protocols import Lesson


class News(NamedTuple):
    sender: int
    slots: Array  #: those whose pheromone changed since the last sync
    pheromone: Array
    offer: Offer | None
    higher_is_better: bool


@register("aoe-areas")
@dataclasses.dataclass(frozen=True)
class AoeByAreas:
    """A colony is the expert in its area: the others take its new pheromone there (on a grid, the
    better value wins anywhere), and the pieces by which it shortened the tour.

    `without` switches off ``areas`` or ``pieces``, to show what each earns.
    """

    without: str = "nothing"

    def __post_init__(self) -> None:
        one_of("the part to leave out of aoe-areas", self.without, ("nothing", "areas", "pieces"))

    @property
    def draws_areas(self) -> bool:
        return self.without != "areas"

    def share(self, colony: Colony) -> News:
        changed = colony.pheromone != (0 if colony.last_shared is None else colony.last_shared)
        if not colony.higher_is_better:
            changed &= colony.slots_in_area()
        slots = np.flatnonzero(changed)
        return News(
            colony.index,
            slots.astype(np.uint32),
            colony.pheromone[slots],
            colony.offer(),
            colony.higher_is_better,
        )

    def merge(self, own: News, heard: Sequence[News]) -> Lesson:
        slots, values = [news.slots.astype(np.intp) for news in heard], [news.pheromone for news in heard]
        if own.higher_is_better:
            return Lesson.of_highest(slots, values)
        everyone = sorted([own, *heard], key=lambda news: news.sender)
        offers = [news.offer for news in everyone if news.offer is not None]
        if self.without == "pieces" and offers:
            offers = [min(offers, key=lambda offer: offer.cost)]
        return Lesson(np.concatenate(values), np.concatenate(slots), offers=offers)


def note_shared(colony: Colony, lesson: Lesson, all_listened: bool, unanimous: bool) -> Lesson:
    """Note what the colony need not say again, and add its expertise to the lesson's record.

    What it has just heard counts as old news only if every colony heard it too; otherwise it is
    passed on at the next sync.
    """
    assert lesson.slots is not None
    assert lesson.pheromone is not None
    if all_listened:
        colony.last_shared = colony.pheromone.copy()
        if unanimous:
            own = colony.pheromone[lesson.slots] if lesson.only_higher else 0
            colony.last_shared[lesson.slots] = np.maximum(lesson.pheromone, own)
    before = colony.slots_in_area()
    after = before.copy()
    after[lesson.slots] = True
    return dataclasses.replace(lesson, expert_before=before, expert_after=after)
