"""What the QAP adds: its population colony, and its tabu search for ant algorithms."""

import dataclasses
from typing import Any, Self

import numpy as np

from formicary.agents.aco.colony import AntColony, colony_class
from formicary.agents.learner import Context, Learner
from formicary.agents.qap.search import new_search
from formicary.agents.tabu.ants import TabuAntColony
from formicary.agents.tabu.colony import PopulationColony, Tabu, WithTabuSearch
from formicary.core.checks import Array
from formicary.core.compiled import kernel
from formicary.core.registry import register
from formicary.envs.problem import Problem
from formicary.envs.qap.problem import QAP

_SHARES_OF_THE_WAY = 0.05, 0.6  #: to the guide
_FEWEST_CHANGES = 0.2  #: times the size


@kernel
def _adopt(location: Array, facility_at: Array, wanted: Array, facilities: Array, changes: int) -> None:
    """Swap facilities in turn to the locations wanted for them, until so many have arrived."""
    for facility in facilities:
        here, there = location[facility], wanted[facility]
        if here != there and changes > 0:
            other = facility_at[there]
            location[facility], location[other], facility_at[there], facility_at[here] = (
                there,
                here,
                facility,
                other,
            )
            changes -= 1 + (wanted[other] == here)


class _OnAssignments(WithTabuSearch):
    problem: QAP

    def new_search(self) -> Any:
        return new_search(self.problem, self.stream, self.deadline.passed)

    def moves_after_a_walk(self) -> int:
        return 4 * self.problem.size

    def _fits(self, path: Array) -> bool:
        return super()._fits(path) and (np.sort(path[1:]) == np.arange(self.problem.size)).all()


class AssignmentAntColony(_OnAssignments, TabuAntColony):
    pass


class AssignmentColony(_OnAssignments, PopulationColony):
    def fresh(self, generator: np.random.Generator) -> Array:
        return np.append(0, generator.permutation(self.problem.size)).astype(np.int32)

    def towards(self, base: Array, guide: Array, generator: np.random.Generator) -> Array:
        """The facilities that the guide has nearest to one of the colony's area go there. If that
        changes so little that the search would only undo it, some others move at random."""
        location, wanted, size = (
            self.problem.as_answer(base),
            self.problem.as_answer(guide),
            self.problem.size,
        )
        centre = self.area[generator.integers(len(self.area))]
        nearest = np.argsort(self._search.round_trips[wanted[centre], wanted], kind="stable")
        changes = int(generator.uniform(*_SHARES_OF_THE_WAY) * np.count_nonzero(location != wanted))
        _adopt(location, np.argsort(location), wanted, nearest, changes)
        if (shaken := int(_FEWEST_CHANGES * size) + 2 - changes) > 1:
            facilities = generator.permutation(size)[:shaken]
            location[facilities] = np.roll(location[facilities], 1)
        return np.append(np.int32(0), location)

    def assess(self, solution: Array) -> tuple[float, Array]:
        problem, location = self.problem, self.problem.as_answer(solution)
        cost = (problem.flows * problem.distances[location][:, location]).sum()
        return float(cost), np.arange(0, self.terrain.slots, problem.size, dtype=np.int32) + location

    def spacing(self) -> tuple[int, float]:
        return 1, 0.8 * self.problem.size

    def longest_cooling(self) -> float:
        return self.problem.size**3 / 30


@register("tabu")
@dataclasses.dataclass(frozen=True)
class AssignmentTabu(Tabu):
    @classmethod
    def suits(cls, problem: Problem) -> bool:
        return isinstance(problem, QAP)

    def completed(self, problem: QAP) -> Self:
        return dataclasses.replace(self, moves=self.moves or min(20 + problem.size**2 // 4, 2000))

    def usual_work(self, problem: QAP) -> int:
        return min(30 * problem.size**3, 2_000_000, 3 * 10**10 // problem.size**2)

    def learner(self, context: Context) -> Learner:
        return AssignmentColony(self, context)


@colony_class.register
def _colony_class(problem: QAP) -> type[AntColony]:
    return AssignmentAntColony
