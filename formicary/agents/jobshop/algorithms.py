"""What the job shop adds: its population colony, and its tabu search for ant algorithms."""

import dataclasses
from typing import Any, Self

import numpy as np

from formicary.agents.aco.colony import AntColony, colony_class
from formicary.agents.jobshop.graph import AFTER, BEFORE, Graph, build
from formicary.agents.jobshop.search import new_search
from formicary.agents.learner import Context, Learner
from formicary.agents.tabu.ants import TabuAntColony
from formicary.agents.tabu.colony import PopulationColony, Tabu, WithTabuSearch
from formicary.core.checks import Array
from formicary.core.compiled import kernel
from formicary.core.registry import register
from formicary.envs.jobshop.problem import JobShop
from formicary.envs.jobshop.rules import MAKESPAN, ScheduleRules
from formicary.envs.problem import Problem, Walk, start_walk, take_step

_WEIGHT_OUTSIDE = 0.6  #: of the guide outside a colony's area, against inside


@kernel
def _dispatch(rules: ScheduleRules, walk: Walk, delays: Array) -> None:
    """Always the job that can go on first, as if its operation had to wait some time longer."""
    start_walk(rules, walk, 0)
    while not rules.finished(walk):
        chosen, soonest = 0, np.inf
        for job in range(len(walk.allowed)):
            start = (
                rules.start_of(walk, job) + delays[rules.next_of(walk, job)] if walk.allowed[job] else np.inf
            )
            chosen, soonest = (job, start) if start < soonest else (chosen, soonest)
        take_step(rules, walk, chosen)


@kernel
def _follow(rules: ScheduleRules, walk: Walk, solution: Array, slots: Array) -> float:
    """Note each operation's slot, and return the makespan."""
    start_walk(rules, walk, 0)
    for job in solution[1:]:
        slots[rules.next_of(walk, job)] = rules.slot(walk, job)
        take_step(rules, walk, job)
    return walk.memory[MAKESPAN]


@kernel
def _middles(graph: Graph, solution: Array, times: Array) -> None:
    """Of the span in which each operation can lie without delaying the end, but for a constant."""
    build(graph, solution)
    for each in range(len(times)):
        times[each] = graph.reach[BEFORE, each] - graph.reach[AFTER, each]


class _OnSchedules(WithTabuSearch):
    problem: JobShop

    def new_search(self) -> Any:
        return new_search(self.problem, self.stream, self.deadline.passed)

    def moves_after_a_walk(self) -> int:
        return 2000

    def _fits(self, path: Array) -> bool:
        return super()._fits(path) and (np.sort(path[1:]) == self.problem.jobs).all()


class ScheduleAntColony(_OnSchedules, TabuAntColony):
    pass


class ScheduleColony(_OnSchedules, PopulationColony):
    def prepare(self) -> None:
        super().prepare()
        self._rules, self._walk = self.terrain.rules._replace(patience=0.0), self.terrain.new_walk()

    def fresh(self, generator: np.random.Generator) -> Array:
        durations = self.problem.durations
        _dispatch(self._rules, self._walk, durations.mean() * generator.random(len(durations)))
        return self._walk.path.copy()

    def towards(self, base: Array, guide: Array, generator: np.random.Generator) -> Array:
        """The operations are sorted by a mean of their times in the two, in which the guide counts less
        outside the colony's window of time. With one weight for all, what both agree on would be kept."""
        own, theirs = times = np.empty((2, len(base) - 1))
        for solution, row in zip((guide, base), times[::-1], strict=True):
            _middles(self._search.graph, solution, row)
        weights = np.full(len(self.zone), _WEIGHT_OUTSIDE)
        weights[self.area] = 1
        ranks = self._search.graph.position * np.int64(len(weights)) // len(own)
        mean = own + generator.uniform(0.3, 0.7) * weights[ranks] * (theirs - own)
        return np.append(np.int32(0), self.problem.jobs[np.argsort(mean, kind="stable")])

    def assess(self, solution: Array) -> tuple[float, Array]:
        slots = np.empty(len(solution) - 1, np.int32)
        return _follow(self._rules, self._walk, solution, slots), slots

    def spacing(self) -> tuple[int, float]:
        return self._rules.ranks, 0.09 * self.terrain.slots

    def longest_cooling(self) -> float:
        return len(self.problem.jobs) ** 3 / 12_000


@register("tabu")
@dataclasses.dataclass(frozen=True)
class ScheduleTabu(Tabu):
    @classmethod
    def suits(cls, problem: Problem) -> bool:
        return isinstance(problem, JobShop)

    def completed(self, problem: JobShop) -> Self:
        operations = len(problem.jobs)
        return dataclasses.replace(
            self, moves=self.moves or min(50 * operations, 25_000, 2 * 10**8 // operations)
        )

    def usual_work(self, problem: JobShop) -> int:
        return min(100 * len(problem.jobs) ** 2, 2_000_000, 10**9 // len(problem.jobs))

    def learner(self, context: Context) -> Learner:
        return ScheduleColony(self, context)


@colony_class.register
def _colony_class(problem: JobShop) -> type[AntColony]:
    return ScheduleAntColony
