"""The three parts of a synchronisation, and what passes between them."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from formicary.agents.colony import Colony, Offer
from formicary.core.checks import Array, InputError

IMPROVEMENT = 1e-12  #: a relative change in cost below this is rounding
_STEADY = 0.01


@dataclasses.dataclass
class Progress:
    """All that a schedule or a stop rule may look at. The arrays have one entry for each colony."""

    iteration: int
    seconds: float
    costs: Array  #: the lowest so far
    improved_at: Array  #: the last iteration in which the colony's cost fell
    synced_at: Array  #: the last iteration after which it merged; 0 for never
    steady_since: Array  #: when its reading last moved by over 1%
    steady_level: Array  #: the reading at that time
    best_at: int = 0  #: the last iteration in which the lowest cost of all fell
    cut_short: bool = False  #: whether a time limit ended this iteration early
    solutions: int = 0  #: made so far by all colonies
    readings: Sequence[Any] = ()  #: what the schedule's `sense` found in each colony just now

    @classmethod
    def at_start(cls, colonies: int) -> Progress:
        counters = (np.zeros(colonies, np.int64) for _ in range(3))
        return cls(0, 0.0, np.full(colonies, np.inf), *counters, np.zeros(colonies))  # type: ignore[call-arg,arg-type]

    def advance(self, costs: Array, readings: Sequence[Any]) -> None:
        """Take in the costs of some iterations, one row for each."""
        lowest = np.minimum.accumulate(np.vstack([self.costs, costs]))
        lowest = np.column_stack([lowest, lowest.min(axis=1)])
        numbers = self.iteration + 1 + np.arange(len(costs))
        fell_at = (
            numbers[:, None] * (lowest[1:] < lowest[:-1] * (1 - IMPROVEMENT * np.sign(lowest[:-1])))
        ).max(axis=0)
        self.improved_at = np.maximum(self.improved_at, fell_at[:-1])
        self.best_at = max(self.best_at, int(fell_at[-1]))
        self.cut_short = False
        self.costs, self.iteration, self.readings = lowest[-1, :-1], int(numbers[-1]), readings
        if isinstance(readings[0], float):
            moved = np.abs(readings - self.steady_level) > _STEADY * np.abs(self.steady_level)
            self.steady_since = np.where(moved, self.iteration, self.steady_since)
            self.steady_level = np.where(moved, readings, self.steady_level)


class Meeting(NamedTuple):
    everyone_came: bool  #: whether all colonies merge at this sync
    unanimous: bool  #: whether, besides, each hears all the others


class Migrant(NamedTuple):
    cost: float
    solution: Array
    adopt: bool = True


@dataclasses.dataclass(frozen=True)
class Lesson:
    """What a colony takes away from a sync. Every field may be left out."""

    pheromone: Array | None = None  #: new values, for `slots` or else for all
    slots: Array | None = None
    only_higher: bool = False  #: ignore the values that are below the colony's own
    migrants: Sequence[Migrant] = ()
    offers: Sequence[Offer] = ()  #: best solutions to combine, the colony's own among them
    expert_before: Array | None = None  #: masks over the slots, kept for the record
    expert_after: Array | None = None

    @classmethod
    def of_highest(cls, slots: Sequence[Array], values: Sequence[Array]) -> Lesson:
        """Raise each slot to the highest value that any message gives it."""
        all_slots = np.concatenate(slots)
        highest = np.full(int(all_slots.max(initial=0)) + 1, -np.inf)
        np.maximum.at(highest, all_slots, np.concatenate(values))
        return cls(highest[all_slots], all_slots, only_higher=True)

    def teach(self, colony: Colony, meeting: Meeting) -> None:
        if self.pheromone is not None:
            where = slice(None) if self.slots is None else self.slots
            values, own = np.asarray(self.pheromone), colony.pheromone[where]
            allowed = np.isfinite(values) & (colony.negative_values or values >= 0)
            if values.shape != own.shape or not allowed.all():
                signs = "" if colony.negative_values else ", none negative"
                raise InputError(f"a lesson's pheromone must be {len(own)} finite numbers{signs}")
            colony.pheromone[where] = np.maximum(values, own) if self.only_higher else values
        for migrant in self.migrants:
            colony.welcome(migrant.solution, migrant.cost, migrant.adopt)
        if self.offers:
            colony.combine(self.offers, meeting.unanimous)
        colony.reconsider()
        if self.expert_before is not None:
            colony.expert_before, colony.expert_after = self.expert_before, self.expert_after


class Strategy(Protocol):
    """Its attribute ``needs`` may list `ABILITIES` that learners must have; so may a schedule's. With a
    true attribute ``draws_areas``, each colony is given a new area at every sync.

    Where every colony hears all the others, a method ``merge_all(messages)`` is called once in place
    of `merge` for each, and all take its lesson.
    """

    def share(self, colony: Colony) -> Any:
        """The colony's message. It must be picklable, and hold copies of any of its arrays."""

    def merge(self, own: Any, heard: Sequence[Any]) -> Lesson:
        """A pure function of the colony's message and those that it hears, in order of sender."""


class Topology(Protocol):
    """With a true attribute ``central``, rank 0 does all the merging."""

    def sources(self, colonies: int, generator: np.random.Generator) -> Sequence[Sequence[int]]:
        """For each colony, those that it hears. Raise InputError for a count that cannot work."""


class Schedule(Protocol):
    """It may also have ``sense(colony)``, whose results appear as `Progress.readings`, and
    ``horizon(progress)``: in how many iterations it could next be due (otherwise, in one)."""

    def due(self, progress: Progress) -> Any:
        """Whether to merge now: one truth value for all, or one for each colony."""
