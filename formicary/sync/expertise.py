"""Area of Expertise learning (Ahmadabadi et al., 2006; thesis, sections 2.6 and 3.4)."""

import dataclasses
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from formicary.agents.colony import Colony
from formicary.core.checks import Array, whole_number
from formicary.core.compiled import kernel
from formicary.core.registry import register
from formicary.sync.protocols import Lesson


def threshold(visits: Array) -> float:
    mostly_zero = 2 * np.count_nonzero(visits) < len(visits)  # which spares the search for the median
    return 1.0 if mostly_zero else max(float(np.median(visits)), 1.0)


def recent_visits(colony: Colony) -> Array:
    """Since the last sync that reset the count, or else all."""
    return colony.visits - (0 if colony.visits_at_sync is None else colony.visits_at_sync)


def expert_slots(visits: Array) -> Array:
    """Those visited at least the median number of times, and at least once."""
    return visits >= threshold(visits)


@kernel
def _margins(
    levels: Array, experts: Array, novices: Array, window: float, queries: Array, margins: Array
) -> None:
    """Algorithm 2 for sorted queries: P_e - P_n without their common factor; -1 for an empty window."""
    expert_share, novice_share = 1 / max(experts[-1], 1), 1 / max(novices[-1], 1)
    low = high = 0
    for index in range(len(queries)):
        while low < len(levels) and levels[low] < queries[index] - window / 2:
            low += 1
        while high < len(levels) and levels[high] <= queries[index] + window / 2:
            high += 1
        k_expert, k_novice = experts[high] - experts[low], novices[high] - novices[low]
        tied = k_expert * novices[-1] == k_novice * experts[-1] and k_expert > 0 and k_novice > 0
        margin = 0.0 if tied else k_expert * expert_share - k_novice * novice_share
        margins[index] = margin if high > low else -1.0


class Parzen(NamedTuple):
    """Tells from a pheromone value alone whether it looks like expert knowledge."""

    levels: Array  #: the distinct training values, ascending
    experts: Array  #: how many expert slots lie below each level, and in all
    novices: Array
    window: float

    @classmethod
    def train(cls, pheromone: Array, expert: Array, windows: int = 100) -> Parzen:
        """Algorithm 6: try windows from the range of the values downwards, and keep the best."""
        levels, counts = np.unique(pheromone, return_counts=True)
        experts = np.append(0, np.searchsorted(np.sort(pheromone[expert]), levels, "right"))
        novices = np.append(0, np.cumsum(counts)) - experts
        worth_of_yes = np.diff(experts) - np.diff(novices)
        margins = np.empty(len(levels))
        best, most_right = 0.0, -np.inf
        for window in np.ptp(levels) * np.arange(windows, 0, -1) / windows:
            _margins(levels, experts, novices, window, levels, margins)
            right = worth_of_yes @ (margins >= 0)
            if right >= most_right:
                best, most_right = float(window), right
        return cls(levels, experts, novices, best)

    def expertness(self, values: Array) -> Array:
        """At least 0 for the values that count as expert, and the higher the surer."""
        queries, inverse = np.unique(values, return_inverse=True)
        margins = np.empty(len(queries))
        _margins(*self, queries, margins)
        return margins[inverse]


class Knowledge(NamedTuple):
    pheromone: Array
    visits: Array
    higher_is_better: bool


def expertness_by_visits(colonies: Sequence[Knowledge]) -> Array:
    return np.array([each.visits / threshold(each.visits) - 1 for each in colonies])


def advise(tables: Array, expertness: Array, mean: Array, higher_is_better: bool) -> Lesson:
    """Figure 2.12 for one who is no expert: take the value of the most expert colony, or the `mean` if none
    is expert. Where higher values are known to be better, the highest of any expert wins.

    `tables` and `expertness` have a row for each colony.
    """
    advice, advised = mean.copy(), np.zeros(len(mean), bool)
    _take_from_experts(tables, expertness, higher_is_better, advice, advised)
    return Lesson(advice, only_higher=higher_is_better, expert_after=advised)


@kernel
def _take_from_experts(
    tables: Array, expertness: Array, highest: bool, advice: Array, advised: Array
) -> None:
    for slot in range(len(advice)):
        most = -np.inf
        for colony in range(len(tables)):
            merit = tables[colony, slot] if highest else expertness[colony, slot]
            if expertness[colony, slot] >= 0 and merit > most:
                most, advice[slot], advised[slot] = merit, tables[colony, slot], True


def keep_own(advice: Any, own: Array, expert: Array) -> Lesson:
    """The rest of figure 2.12: an expert keeps its value, unless another expert's is known to be better."""
    kept = expert & ~(advice.expert_after & (advice.pheromone > own)) if advice.only_higher else expert
    return Lesson(
        np.where(kept, own, advice.pheromone),
        only_higher=advice.only_higher,
        expert_before=expert,
        expert_after=expert | advice.expert_after,
    )


@register("aoe-visits")
@dataclasses.dataclass(frozen=True)
class AoeByVisits:
    """Judges the others by their own visit tables, as section 5.2 of the thesis proposes."""

    needs: ClassVar[tuple[str, ...]] = ("a table",)

    def share(self, colony: Colony) -> Knowledge:
        return Knowledge(colony.pheromone.copy(), colony.visits.copy(), colony.higher_is_better)

    def merge(self, own: Knowledge, heard: Sequence[Knowledge]) -> Lesson:
        others = np.array([other.pheromone for other in heard])
        mean = (own.pheromone + others.sum(axis=0)) / (1 + len(others))
        advice = advise(others, self.judge(own, heard), mean, own.higher_is_better)
        return keep_own(advice, own.pheromone, expert_slots(own.visits))

    def judge(self, own: Knowledge, heard: Sequence[Knowledge]) -> Array:
        return expertness_by_visits(heard)


@register("aoe")
@dataclasses.dataclass(frozen=True)
class Aoe(AoeByVisits):
    """Judges the others' pheromone with a Parzen classifier trained on the colony's own."""

    windows: int = 100

    def __post_init__(self) -> None:
        whole_number("the number of Parzen windows", self.windows, 1, 100_000)

    def judge(self, own: Knowledge, heard: Sequence[Knowledge]) -> Array:
        classifier = Parzen.train(own.pheromone, expert_slots(own.visits), self.windows)
        return np.array([classifier.expertness(other.pheromone) for other in heard])
