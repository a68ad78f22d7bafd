"""MAX-MIN Ant System (Stützle and Hoos, 2000), as in the lecture notes."""

import dataclasses
from typing import Any, ClassVar, Literal, Self

from formicary.agents.aco.algorithm import AntAlgorithm, compiled
from formicary.agents.aco.trail import AGE, BEST, IDLE, Ants, Trail
from formicary.core.compiled import helper
from formicary.core.registry import register

_P_BEST = 0.05  #: the chance that an ant of a converged colony builds the best solution
_FIRST_PERIOD = 25  #: when alternating, the best so far deposits this seldom at first, then ever more often


@helper
def _floor(moves: int, searched: bool) -> float:
    """tau_min over tau_max: the lecture's formula, or ACOTSP's with local search, which would otherwise
    undo the few changes that ants still make."""
    root = _P_BEST ** (1 / moves)
    return 1 / (2 * moves) if searched else min(1.0, (1 - root) / (max(moves / 2 - 1, 1) * root))


@register("mmas")
@dataclasses.dataclass(frozen=True)
class MaxMin(AntAlgorithm):
    keeps_walks: ClassVar[bool] = False

    rho: float = None  # type: ignore[assignment]
    deposit: Literal["iteration", "best", "alternate"] | None = None
    restart: int = 250

    def completed(self, problem: Any) -> Self:
        own = super().completed(problem)
        rho, deposit = (0.3, "iteration") if own.searches_locally else (0.02, "alternate")
        return dataclasses.replace(own, rho=own.rho or rho, deposit=own.deposit or deposit)  # type: ignore[arg-type]

    def initial_pheromone(self, cost: float, moves: int) -> float:
        return 1 / self.rho / cost

    @property
    def first_period(self) -> int:
        """Of deposits by the best so far; 0 for never."""
        return {"iteration": 0, "best": 1}.get(self.deposit or "", _FIRST_PERIOD)

    @compiled
    def update(self, trail: Trail, ants: Ants) -> None:
        age = ants.counts[AGE]
        by_best = self.first_period > 0 and age % max(1, self.first_period - age // _FIRST_PERIOD) == 0
        slots, cost = ants.best_so_far() if by_best else ants.iteration_best()
        trail.evaporate(self.rho)
        self.reinforce(trail, slots, cost)
        most = 1 / (self.rho * max(ants.record_costs[BEST], trail.least_cost))
        least = most * _floor(len(slots), ants.searched)
        if 0 < self.restart <= ants.counts[IDLE]:
            least = most
            ants.restart()
        for slot in range(len(trail.pheromone)):
            trail.pheromone[slot] = min(max(trail.pheromone[slot], least), most)
