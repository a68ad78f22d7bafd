"""What the TSP adds: its own algorithm, its colony for ant algorithms, and the thesis's settings."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, ClassVar, Literal, Self

from formicary.agents.aco.colony import AntColony, colony_class
from formicary.agents.learner import Algorithm, Context, Learner
from formicary.agents.presets import thesis_settings
from formicary.agents.tsp import focused
from formicary.agents.tsp.colony import TourAntColony
from formicary.agents.tsp.kicks import SERIES_KICKS
from formicary.agents.tsp.sweeping import FEWEST_CITIES, SweepingColony
from formicary.agents.tsp.whole_round import USUAL_EFFORT
from formicary.core.checks import InputError, one_of
from formicary.core.registry import register
from formicary.envs.problem import Problem
from formicary.envs.tsp.problem import TSP

_MOST_CITIES_AT_ONCE, _AREA_SIZE = 12_000, 8000
_SMALLEST_AREA = 2500  #: a smaller one is mostly border, and the colonies do better with one population
# More cities make a sync dearer, and so ask for longer iterations.
_CITIES_FOR_A_SERIES, _CITIES_FOR_AN_AREA = 12_000, 1_000_000


@register("focused")
@dataclasses.dataclass(frozen=True)
class Focused(Algorithm):
    """A hybrid of edge assembly crossover (EAX) and iterated Lin-Kernighan."""

    default_sync: ClassVar[str] = "aoe-areas"
    sync_period: ClassVar[int] = 1

    ants: int | None = None
    alpha: float = 1.0
    local_search: Literal["2opt", "oropt", "3opt", "lk"] = "lk"
    area_size: int | None = None

    @property
    def default_candidates(self) -> int:  # type: ignore[override]
        return 8 if self.area_size else 10

    @property
    def follows_clock(self) -> bool:
        return bool(self.area_size)

    @classmethod
    def suits(cls, problem: Problem) -> bool:
        return isinstance(problem, TSP)

    def among(self, problem: TSP, colonies: int) -> Self:
        large = problem.cities > max(_MOST_CITIES_AT_ONCE, _SMALLEST_AREA * colonies)
        if large and self.area_size is None and problem.matrix is None and not problem.heat_maps:
            return dataclasses.replace(self, area_size=_AREA_SIZE)
        return self

    def completed(self, problem: TSP) -> Self:
        one_of("alpha of a focused colony", self.alpha, (0.0, 1.0))
        size = self.area_size
        if size and problem.heat_maps:
            raise InputError("area_size cannot be given with a heat map, which subproblems would not heed")
        if size and size < FEWEST_CITIES:
            raise InputError(f"area_size must be 0 or at least {FEWEST_CITIES}, not {size}")
        if size:
            ants = round(
                USUAL_EFFORT * min(size, problem.cities) * max(1, problem.cities / _CITIES_FOR_AN_AREA)
            )
        else:
            ants = min(
                max(problem.cities, problem.cities**2 // 100),
                SERIES_KICKS * max(1, round(problem.cities / _CITIES_FOR_A_SERIES)),
            )
        return dataclasses.replace(self, ants=self.ants or ants)

    def default_stop(self, problem: TSP, colonies: Sequence[Any]) -> dict[str, int]:
        cities = problem.cities
        if cities <= focused.MOST_CITIES:
            return {"iterations": 1}
        # In ants: some seconds of work at most, but a first round whatever the size and the colonies.
        easy = problem.symmetric and problem.infeasible_cost == math.inf
        budget = min(min(cities // 10 - 3 if easy else 100, 100) * cities, 600_000)
        first_round = max(5, 2 * len(colonies)) * cities
        return {
            "iterations": max(7, math.ceil(max(budget, first_round) / sum(each.ants for each in colonies)))
        }

    def learner(self, context: Context) -> Learner:
        return (SweepingColony if self.area_size else focused.FocusedColony)(self, context)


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
