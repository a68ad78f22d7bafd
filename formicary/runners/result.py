"""What a run found."""

import dataclasses
import os
from pathlib import Path
from typing import Any

from formicary.core.checks import Array, InputError, PathLike
from formicary.envs.families import Scores
from formicary.envs.problem import Problem
from formicary.runners.history import History


def refuse_existing(path: PathLike) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} exists already, and is not overwritten")
    if not Path(path).parent.is_dir():
        raise InputError(f"{path}: there is no folder {Path(path).parent}")


@dataclasses.dataclass(frozen=True, repr=False)
class Result(Scores):
    """What a run found. Every entry of `score` is an attribute too.

    problem: as it was solved.
    solution: as the colonies hold it; for a gridworld, the policy.
    cost: of that solution.
    score: what the problem says about it.
    iterations, solutions: those made, and the walks finished by all ants.
    seconds: of set-up and search, without imports and compiling.
    stopped: which stop was reached, or "interrupted" or "unfinished".
    settings: every option as it was used.
    out: the run file, if there is one.
    """

    problem: Problem
    solution: Array
    cost: float
    score: dict[str, Any]
    iterations: int
    solutions: int
    seconds: float
    stopped: str
    settings: dict[str, Any]
    out: str | None
    _history: History
    _rank: int  #: of this process in the run; only rank 0 writes files

    @classmethod
    def of(
        cls,
        problem: Problem,
        best: dict[str, Any],
        stopped: str,
        settings: dict[str, Any],
        history: History,
        out: str | None,
        rank: int,
    ) -> Result:
        """From what a run file keeps under ``best``."""
        solution, cost = best["solution"], float(best["cost"])
        score, counts = (
            problem.score(solution, cost),
            (int(best["iterations"]), int(best["solutions"]), float(best["seconds"])),
        )
        return cls(
            problem,
            solution,
            problem.exact_cost(solution, cost),
            score,
            *counts,
            stopped,
            settings,
            out,
            history,
            rank,
        )

    @property
    def history(self) -> Array:
        """A table with the columns iteration, colony, seconds, cost and synced. pandas takes it as it is."""
        return self._history.table()

    @property
    def steps(self) -> int | None:
        """In training and foraging, those of each learner."""
        return self.problem.steps_per_iteration and self.iterations * self.problem.steps_per_iteration

    def __dir__(self) -> list[str]:
        return [
            name
            for name in {*super().__dir__(), *self.score}
            if name in self.score or not hasattr(Scores, name) or name[0] == "_"
        ]

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["score"][name]
        except KeyError:
            raise AttributeError(f"a result has no {name}") from None

    def summary(self) -> dict[str, Any]:
        """What ``--json`` prints."""
        facts = (
            *["steps"] * bool(self.steps),
            "iterations",
            "solutions",
            "seconds",
            "stopped",
            "settings",
            "out",
        )
        return {"problem": self.problem.name, **self.score, **{name: getattr(self, name) for name in facts}}

    def write_tour(self, path: PathLike) -> None:
        """Write the answer to a new file, in the format of its ending. Only a run's first rank writes."""
        text = self.problem.answer_writer(path)(self.score)
        if self._rank == 0:
            refuse_existing(path)
            Path(path).write_text(text, "utf-8")

    def headline(self) -> str:
        figures = []
        for name, value in self.score.items():
            if name == "gap" and value is not None:
                figures.append(f"{value:.3f}% above the {self.problem.optimum_label}")
            elif isinstance(value, int | float):
                figures.append(f"{name.replace('_', ' ')} {value:,.{15 if isinstance(value, int) else 7}g}")
            elif name == "unit" and value and figures:
                figures[-1] += f" {value}"
        return f"{self.problem.name}: {', '.join(figures)}"

    def listing(self, most: int) -> dict[str, list[Any]]:
        """The answer's sequences by title, unless they have more than so many entries."""
        listed = self.problem.listing(self.score)
        return listed if sum(map(len, listed.values())) <= most else {}

    def effort(self) -> str:
        solutions = f"{self.solutions:,} {self.problem.solutions_label}"
        work = f"{self.iterations:,} iteration{'s' * (self.iterations != 1)} and {solutions}"
        if self.steps:
            work = f"{self.steps:,} steps each and {solutions} in all"
        ending = (
            self.stopped if self.stopped in ("interrupted", "unfinished") else f"stopped by {self.stopped}"
        )
        return f"{work} in {self.seconds:.2f} s ({ending})"

    def __repr__(self) -> str:
        return f"<Result {self.headline()}>"

    def _repr_html_(self) -> str:
        from formicary.runners.views.notebook import result_html

        return result_html(self)


class Interrupted(KeyboardInterrupt):
    """A signal ended the run. If it had a file, the run was saved and can be resumed."""

    def __init__(self, result: Result | None, signal: int, out: str | None) -> None:
        super().__init__(f"interrupted; continue with: formicary resume {out}" if out else "interrupted")
        self.result, self.signal, self.out = result, int(signal), out

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.result, self.signal, self.out)
