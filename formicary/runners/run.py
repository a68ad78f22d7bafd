"""Colonies at work: iterate, synchronise, snapshot and restore. No files and no clock."""

import copy
import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from formicary.agents.catalogue import terrain_for
from formicary.agents.learner import Context, Learner, can, flat_copy, nested
from formicary.core.checks import Array
from formicary.core.compiled.ahead import compile_ahead
from formicary.core.compiled.cache import is_cold
from formicary.core.compiled.clock import Deadline
from formicary.envs.problem import Problem
from formicary.runners.config import Config
from formicary.runners.transport import Threads
from formicary.sync.protocols import Lesson, Meeting, Progress
from formicary.sync.scales import OnCommonScale
from formicary.sync.schedules import NEVER

_AREAS, _TOPOLOGY = 1, 2  # random streams, beside the colonies' own


@dataclasses.dataclass
class Checkpoint:
    """The whole state after an iteration, before its sync."""

    progress: Progress
    colonies: list[dict[str, Any]]

    @property
    def size(self) -> int:
        """In bytes."""
        return sum(value.nbytes for state in self.colonies for value in state.values())


class Stride(NamedTuple):
    costs: Array  #: a row for each iteration and a column for each colony
    reports: list[Any]  #: one from each rank


class Run:
    """Every rank holds one, with its own share of the colonies, and calls the same methods."""

    def __init__(
        self,
        problem: Problem,
        config: Config,
        transport: Threads,
        fresh: bool = True,
        candidates: Array | None = None,
        deadline: Deadline | None = None,
    ) -> None:
        """A run that is not `fresh` must be restored before anything else. A saved one has `candidates`."""
        self.problem, self.config, self.transport = problem, config, transport
        self.count, self.deadline = len(config.colonies), deadline or Deadline()
        self.progress = Progress.at_start(self.count)
        self.set_up_cut_short = any(transport.together(lambda: self._set_up(candidates, fresh)))

    def _set_up(self, saved: Array | None, fresh: bool) -> bool:
        """Return whether the deadline passed meanwhile."""
        problem, config = self.problem, self.config
        candidates = config.candidates if saved is None else saved
        self.terrain = terrain_for(problem, config.colonies, candidates)
        self.colonies: dict[int, Any] = {
            index: own.learner(Context(problem, self.terrain, config.seed, index, self.count, self.deadline))
            for index, own in enumerate(config.colonies)
            if self._rank_of(index) == self.transport.rank
        }
        for (_, sharing), learner in itertools.product(
            config.eras * (self.count > 1), self.colonies.values()
        ):
            sharing.insist_on_abilities(learner)
        if is_cold() and self.transport.size == 1:
            compile_ahead(self.colonies[0].later_kernels, self.transport.workers - 1)
        if fresh:
            self._each(lambda index: self.colonies[index].begin(), self.colonies)
        return bool(self.deadline.passed[0])

    def _rank_of(self, colony: int) -> int:
        return colony % self.transport.size

    def _each(self, work: Callable[[int], Any], colonies: Iterable[int]) -> dict[int, Any]:
        listed = list(colonies)
        return dict(zip(listed, self.transport.map(work, listed), strict=True))

    def _in_order(self, by_rank: Iterable[Mapping[int, Any]]) -> list[Any]:
        merged = {colony: value for share in by_rank for colony, value in share.items()}
        return [merged[colony] for colony in range(self.count)]

    def _generator(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.config.seed, purpose, self.progress.iteration])

    def ask(self, question: Callable[[Learner], Any]) -> list[Any]:
        """Each colony's answer, on every rank."""
        return self._in_order(
            self.transport.together(
                lambda: {index: question(colony) for index, colony in self.colonies.items()}
            )
        )

    def horizon(self) -> int:
        """How many iterations may run in one stride without passing a sync."""
        now = self.progress.iteration
        changes = (start - now for start, _ in (*self.config.eras, *self.config.forecasts) if start > now)
        return max(1, min(min(changes, default=NEVER), self.config.sharing_at(now).horizon(self.progress)))

    def advance(self, iterations: int, report: Callable[[], Any] = lambda: None) -> Stride:
        sharing = self.config.sharing_at(self.progress.iteration)
        expected = dict(self.config.forecasts).get(self.progress.iteration)

        def work(index: int) -> tuple[Array, Any, int]:
            colony = self.colonies[index]
            if expected:
                colony.expect(expected)
            return colony.iterate(iterations), sharing.sense(colony), colony.solutions

        by_rank = self.transport.together(lambda: (self._each(work, self.colonies), report()))
        histories, readings, solutions = zip(*self._in_order(share for share, _ in by_rank), strict=True)
        costs = np.column_stack(histories)
        self.progress.advance(costs, readings)
        self.progress.solutions = int(sum(solutions))
        self.enter_era()
        return Stride(costs, [each for _, each in by_rank])

    def enter_era(self) -> None:
        """Where a branch changes how colonies share, the new schedule starts with no memory."""
        progress = self.progress
        if any(start == progress.iteration for start, _ in self.config.eras):
            progress.readings = self.ask(self.config.sharing_at(progress.iteration).sense)
            progress.synced_at = np.zeros(self.count, np.int64)
            progress.steady_since = np.full(self.count, progress.iteration)
            progress.steady_level = np.zeros(self.count)
            for colony in self.colonies.values():
                vars(colony).update(expert_before=None, expert_after=None, visits_at_sync=None)

    def advance_to(self, iteration: int) -> None:
        while self.progress.iteration < iteration:
            self.synchronise()
            self.advance(min(self.horizon(), iteration - self.progress.iteration, 10_000))

    def due(self) -> Array:
        return self.config.sharing_at(self.progress.iteration).due(self.progress)

    def synchronise(self) -> None:
        """The sync that follows the present iteration, for those colonies that are due."""
        now, due = self.progress.iteration, self.due()
        sharing = self.config.sharing_at(now)
        if due.any():
            self._meet(due)
            self.progress.synced_at = np.where(due, now, self.progress.synced_at)
        had_areas = now > 0 and self.config.sharing_at(now - 1).draws_areas
        beginning = not had_areas and (now > 0 or not self.problem.zoned)
        if sharing.draws_areas and self.count > 1 and (beginning or due.any()):
            areas = self.problem.areas(self.terrain, self.count, self._generator(_AREAS))
            for index, colony in self.colonies.items():
                colony.area = areas[index]
        elif had_areas and not sharing.draws_areas:
            for colony in self.colonies.values():
                colony.area = colony.zone

    def _meet(self, due: Array) -> None:
        sharing, transport = self.config.sharing_at(self.progress.iteration), self.transport
        strategy = sharing.strategy
        sources = sharing.sources(self.count, self._generator(_TOPOLOGY))
        listeners = [
            colony for colony in range(self.count) if due[colony] and (not sources or sources[colony])
        ]
        meeting = Meeting(everyone_came=bool(due.all()), unanimous=bool(due.all()) and not sources)
        central = getattr(sharing.topology, "central", False)
        merger_of = {colony: 0 if central else self._rank_of(colony) for colony in listeners}
        wanted = (
            ((sender, merger_of[colony]) for colony in listeners for sender in (colony, *sources[colony]))
            if sources
            else itertools.product(range(self.count), set(merger_of.values()))
        )
        routes = {(sender, self._rank_of(sender), merger) for sender, merger in wanted}

        speakers = sorted({sender for sender, origin, _ in routes if origin == transport.rank})
        mixed = len(set(map(type, self.config.colonies))) > 1
        scaled = {
            index: OnCommonScale(each)
            for index, each in self.colonies.items()
            if mixed and each.own_scale and can(each, "values")
        }
        seen = self.colonies | scaled
        said = transport.locally(lambda: {index: strategy.share(seen[index]) for index in speakers})
        heard = self._deliver(said, routes)
        everyone = [] if sources else [heard[sender] for sender in sorted(heard)]
        merge_all = functools.cache(lambda: strategy.merge_all(everyone))

        def merge(colony: int) -> Lesson:
            if sources:
                return strategy.merge(heard[colony], [heard[sender] for sender in sources[colony]])
            if hasattr(strategy, "merge_all"):
                return merge_all()
            return strategy.merge(heard[colony], everyone[:colony] + everyone[colony + 1 :])

        if central:
            lessons = transport.locally(lambda: self._each(merge, listeners if transport.rank == 0 else ()))
            lessons = self._deliver(lessons, {(colony, 0, self._rank_of(colony)) for colony in listeners})

        def learn(index: int) -> None:
            lesson = lessons[index] if central else merge(index)
            (scaled[index].on_own_scale(lesson) if index in scaled else lesson).teach(
                self.colonies[index], meeting
            )

        transport.locally(lambda: self._each(learn, [index for index in listeners if index in self.colonies]))

    def _deliver(self, items: Mapping[int, Any], routes: set[tuple[int, int, int]]) -> dict[int, Any]:
        """Carry each item along its routes: (colony, from rank, to rank)."""
        outgoing: dict[int, dict[int, Any]] = {}
        for colony, origin, destination in sorted(routes):
            if origin == self.transport.rank:
                outgoing.setdefault(destination, {})[colony] = items[colony]
        senders = {origin for _, origin, destination in routes if destination == self.transport.rank}
        parcels = self.transport.exchange(outgoing, senders).values()
        return {colony: item for parcel in parcels for colony, item in parcel.items()}

    def snapshot(self) -> Checkpoint | None:
        """The whole state on rank 0, and None on the others."""
        states = self.transport.locally(
            lambda: {index: flat_copy(colony.state()) for index, colony in self.colonies.items()}
        )
        gathered = self._deliver(states, {(colony, self._rank_of(colony), 0) for colony in range(self.count)})
        return (
            None if self.transport.rank else Checkpoint(copy.copy(self.progress), self._in_order([gathered]))
        )

    def restore(self, checkpoint: Checkpoint | None) -> None:
        """Go back to a checkpoint, which only rank 0 need have."""
        self.progress = copy.copy(self.transport.from_root(lambda: checkpoint.progress))  # type: ignore[union-attr]
        states = dict(enumerate(checkpoint.colonies)) if checkpoint else {}
        own = self._deliver(states, {(colony, 0, self._rank_of(colony)) for colony in range(self.count)})
        self.transport.locally(
            lambda: self._each(lambda index: self.colonies[index].restore(nested(own[index])), own)
        )
        self.progress.readings = self.ask(self.config.sharing_at(self.progress.iteration).sense)
        self.progress.solutions = int(sum(self.ask(lambda colony: colony.solutions)))
