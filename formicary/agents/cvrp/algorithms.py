"""What vehicle routing adds: its own algorithm, and its colony for ant algorithms."""

import dataclasses
from collections.abc import Sequence
from typing import Any, ClassVar, Self

from formicary.agents.aco.colony import AntColony, colony_class
from formicary.agents.cooling import ending_within
from formicary.agents.cvrp.ants import RouteAntColony
from formicary.agents.cvrp.colony import AnnealingColony
from formicary.agents.learner import Algorithm, Context, Learner
from formicary.core.registry import register
from formicary.envs.cvrp.problem import CVRP
from formicary.envs.problem import Problem


@register("annealing")
@dataclasses.dataclass(frozen=True)
class Annealing(Algorithm):
    """String removal and greedy insertion under simulated annealing. Each ant makes one such round."""

    default_sync: ClassVar[str] = "aoe-areas"
    sync_period: ClassVar[int] = 1

    ants: int | None = None
    alpha: float = 0.0
    cooling: int | None = None

    @classmethod
    def suits(cls, problem: Problem) -> bool:
        return isinstance(problem, CVRP)

    def completed(self, problem: CVRP) -> Self:
        # Enough that an iteration outweighs its sync, whose cost grows with the customers.
        usual = max(min(50 * problem.customers, 15_000), 3 * problem.customers)
        return dataclasses.replace(self, ants=self.ants or usual)

    @property
    def follows_clock(self) -> bool:
        return self.cooling is None

    def default_stop(self, problem: CVRP, colonies: Sequence[Any]) -> dict[str, int]:
        """Some seconds of work, which end with an annealing."""
        budget = min(25_000 * problem.customers, 8_000_000) / sum(each.ants for each in colonies)
        return {"iterations": self.cooling or ending_within(budget, 13)}

    def learner(self, context: Context) -> Learner:
        return AnnealingColony(self, context)


@colony_class.register
def _colony_class(problem: CVRP) -> type[AntColony]:
    return RouteAntColony
