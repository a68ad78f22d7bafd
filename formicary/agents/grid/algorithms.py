"""ACS-GRIDWORLD, Q-learning by ants, and the thesis's settings."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, ClassVar, Literal, Self

from formicary.agents.grid.colony import GridColony
from formicary.agents.grid.q_learning import QColony
from formicary.agents.learner import Algorithm, Context, Learner
from formicary.agents.presets import thesis_settings
from formicary.core.registry import register
from formicary.envs.grid.problem import Gridworld
from formicary.envs.problem import Problem


@dataclasses.dataclass(frozen=True)
class GridAlgorithm(Algorithm):
    """One whose ants walk a map until they reach a goal."""

    default_sync: ClassVar[str] = "aoe-areas"
    sync_period: ClassVar[int] = 1

    ants: int | None = None
    beta: float = 2.0
    q0: float = 0.9
    scouts: float = 0.25
    max_steps: int | None = None

    @classmethod
    def suits(cls, problem: Problem) -> bool:
        return isinstance(problem, Gridworld)

    def completed(self, problem: Gridworld) -> Self:
        ants = self.ants or max(4, len(problem.places) // 32)
        return dataclasses.replace(self, ants=ants, max_steps=self.max_steps or problem.step_limit)

    def default_stop(self, problem: Gridworld, colonies: Sequence[Any]) -> dict[str, int]:
        idle_ants = max(5000, 2 * len(problem.places))
        patience = max(20, math.ceil(idle_ants / sum(each.ants for each in colonies)))
        return {"iterations": 500 * patience, "patience": patience}


@register("acs")
@dataclasses.dataclass(frozen=True)
class GridAcs(GridAlgorithm):
    """Only the printed algorithm, whose deposit is ``path``, has the last four parameters."""

    deposit: Literal["distance", "path"] = "distance"
    alpha: float | None = None
    rho: float | None = None
    tau0: float | None = None
    evaporate_all: bool | None = None

    def completed(self, problem: Gridworld) -> Self:
        printed: dict[str, Any] = {"alpha": 1.0, "rho": 0.1, "tau0": 0.1, "evaporate_all": True}
        if self.deposit == "distance":
            return dataclasses.replace(super().completed(problem), **dict.fromkeys(printed))  # type: ignore[arg-type]
        printed["max_steps"] = 10 * len(problem.places)
        left_open = {name: value for name, value in printed.items() if getattr(self, name) is None}
        return dataclasses.replace(super().completed(problem), **left_open)

    def learner(self, context: Context) -> Learner:
        return GridColony(self, context)


@register("q-learning")
@dataclasses.dataclass(frozen=True)
class GridQLearning(GridAlgorithm):
    values_per_slot: ClassVar[int] = 4

    q0: float = 0.7
    rho: float = 1.0

    def learner(self, context: Context) -> Learner:
        return QColony(self, context)


@thesis_settings.register
def _thesis_settings(problem: Gridworld) -> dict[str, Any]:
    return {"ants": int(problem.goals.sum()), "beta": 0, "deposit": "path", "scouts": 0}
