"""When a run ends."""

import dataclasses
import math
from typing import Any, Protocol

from formicary.core import registry
from formicary.sync.protocols import IMPROVEMENT, Progress
from formicary.sync.schedules import NEVER

OVERTIME = 10
# An iteration may outlast a time limit by this share of it and these seconds, so that most end whole.
_GRACE_SHARE, _GRACE_SECONDS = 0.02, 0.15


class StopRule(Protocol):
    def reached(self, progress: Progress) -> bool:
        """Asked after every iteration."""


@dataclasses.dataclass(frozen=True)
class Stop:
    """The first of these to be reached ends the run."""

    iterations: int | None = None
    seconds: float | None = None
    target: float | None = None  #: a cost at or below this
    patience: int | None = None  #: iterations without a better solution
    solutions: int | None = None  #: of all colonies together
    rule: Any = None
    overtime: int = 1  #: times as many iterations are allowed while no solution is an answer

    def __post_init__(self) -> None:
        if self.rule is not None:
            object.__setattr__(self, "rule", registry.make("stop rule", self.rule))

    @property
    def cut_off(self) -> float:
        """The seconds after which an iteration is cut short."""
        return math.inf if self.seconds is None else self.seconds * (1 + _GRACE_SHARE) + _GRACE_SECONDS

    def reason(self, progress: Progress, infeasible_cost: float) -> str | None:
        if not progress.iteration:
            return None
        cost = progress.costs.min()
        answered = cost < infeasible_cost
        reached = {
            "target": self.target is not None
            and answered
            and cost <= self.target + abs(self.target) * IMPROVEMENT,
            "iterations": progress.iteration
            >= (self.iterations or NEVER) * (1 if answered else self.overtime),
            "patience": progress.iteration - progress.best_at >= (self.patience or NEVER),
            "solutions": progress.solutions >= (self.solutions or math.inf),
            "rule": self.rule is not None and self.rule.reached(progress),
            "seconds": self.seconds is not None and progress.seconds >= self.seconds,
        }
        return next((name for name, met in reached.items() if met), None)

    def horizon(self, progress: Progress) -> int:
        """How many iterations may pass before a stop other than the clock could be reached."""
        in_overtime = progress.iteration >= (self.iterations or NEVER)
        if self.target is not None or self.rule is not None or self.solutions or in_overtime:
            return 1
        ends = (self.iterations or NEVER, progress.best_at + (self.patience or NEVER))
        return min(ends) - progress.iteration

    def share_done(self, progress: Progress) -> float:
        by_clock = progress.seconds / self.seconds if self.seconds else 0
        return min(
            1.0,
            max(
                progress.iteration / (self.iterations or NEVER),
                by_clock,
                progress.solutions / (self.solutions or math.inf),
            ),
        )

    def __str__(self) -> str:
        phrases = [
            self.iterations and f"{self.iterations:,} iterations",
            self.seconds is not None and f"{self.seconds:g} s",
            self.target is not None and f"a cost of {self.target:,.12g}",
            self.patience and f"{self.patience:,} iterations without improvement",
            self.solutions and f"{self.solutions:,} solutions",
            self.rule and registry.label(self.rule),
        ]
        return " or ".join(phrase for phrase in phrases if phrase)
