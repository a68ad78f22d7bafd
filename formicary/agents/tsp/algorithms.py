"""What the TSP adds: its own algorithm, its colony for ant algorithms, and the thesis's settings."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, ClassVar, Literal, Self

from formicary.agents.aco.colony import AntColony, colony_class
from formicary.agents.learner import Algorithm, Context, Learner
from formicary.agents.presets import thesis_settings
from formicary.agents.tsp.colony import TourAntColony
from formicary.agents.tsp.focused import FocusedColony
from formicary.agents.tsp.kicks import SERIES_KICKS
from formicary.core.checks import one_of
from formicary.core.registry import register
from formicary.envs.problem import Problem
from formicary.envs.tsp.problem import TSP

_CITIES_FOR_A_SERIES = 12_000  #: more cities make a sync dearer, and so ask for longer iterations


@register("focused")
@dataclasses.dataclass(frozen=True)
class Focused(Algorithm):
    """A hybrid of edge assembly crossover (EAX) and iterated Lin-Kernighan."""

    default_sync: ClassVar[str] = "aoe-areas"
    sync_period: ClassVar[int] = 1
    default_candidates: ClassVar[int] = 10

    ants: int | None = None
    alpha: float = 1.0
    local_search: Literal["2opt", "oropt", "3opt", "lk"] = "lk"

    @classmethod
    def suits(cls, problem: Problem) -> bool:
        return isinstance(problem, TSP)

    def completed(self, problem: TSP) -> Self:
        one_of("alpha of a focused colony", self.alpha, (0.0, 1.0))
        series = max(1, round(problem.cities / _CITIES_FOR_A_SERIES))
        return dataclasses.replace(self, ants=self.ants or min(20 * problem.cities, SERIES_KICKS * series))

    def default_stop(self, problem: TSP, colonies: Sequence[Any]) -> dict[str, int]:
        # In ants: some seconds of work, and enough for a first round whatever the size and the colonies.
        budget = min(100 * problem.cities, 600_000)
        first_round = max(5, 2 * len(colonies)) * problem.cities
        return {
            "iterations": max(15, math.ceil(max(budget, first_round) / sum(each.ants for each in colonies)))
        }

    def learner(self, context: Context) -> Learner:
        return FocusedColony(self, context)


@colony_class.register
def _colony_class(problem: TSP) -> type[AntColony]:
    return TourAntColony


@thesis_settings.register
def _thesis_settings(problem: TSP) -> dict[str, Any]:
    return {
        "ants": problem.cities,
        "tau0": "1/L",
        "evaporate_all": True,
        "candidates": max(1, problem.cities // 3),
    }
