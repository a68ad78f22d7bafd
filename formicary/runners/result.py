"""What a run found."""

import dataclasses
import os
from pathlib import Path
from typing import Any

from formicary.envs.basics import Array, InputError, PathLike
from formicary.envs.problem import Problem
from formicary.envs.tsp.formats import answers
from formicary.envs.tsp.problem import TSP


def refuse_existing(path: PathLike) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} exists already, and is not overwritten")
    if not Path(path).parent.is_dir():
        raise InputError(f"{path}: there is no folder {Path(path).parent}")


@dataclasses.dataclass(frozen=True, repr=False)
class Result:
    """The entries of `score` are attributes too: `length`, `tour` and `gap` for a TSP; `reach`,
    `stretch`, `open_cells`, `reachable_cells` and `mean_optimal_steps` for a gridworld."""

    problem: Problem
    solution: Array  #: as the colonies hold it; for a gridworld, the policy
    cost: float
    score: dict[str, Any]
    iterations: int
    solutions: int  #: walks finished by all ants
    seconds: float  #: set-up and search, without imports and compiling
    stopped: str  #: which stop was reached, or "interrupted" or "unfinished"
    settings: dict[str, Any]  #: every option as it was used
    out: str | None
    rank: int = 0  #: of this process in the run; only rank 0 writes files

    @classmethod
    def of(
        cls,
        problem: Problem,
        best: dict[str, Any],
        stopped: str,
        settings: dict[str, Any],
        out: str | None,
        rank: int,
    ) -> "Result":
        """From what a run file keeps under ``best``."""
        solution, cost = best["solution"], float(best["cost"])
        counts = int(best["iterations"]), int(best["solutions"]), float(best["seconds"])
        return cls(
            problem, solution, cost, problem.score(solution, cost), *counts, stopped, settings, out, rank
        )

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["score"][name]
        except KeyError:
            raise AttributeError(f"a result has no {name}") from None

    def summary(self) -> dict[str, Any]:
        """What ``--json`` prints."""
        facts = ("iterations", "solutions", "seconds", "stopped", "settings", "out")
        return {"problem": self.problem.name, **self.score, **{name: getattr(self, name) for name in facts}}

    def write_tour(self, path: PathLike) -> None:
        """Write a new ``.csv``, ``.tsv``, ``.json``, ``.geojson``, ``.gpx`` or TSPLIB ``.tour`` file.

        Of the ranks of a run, only the first writes.
        """
        if not isinstance(self.problem, TSP):
            raise InputError(f"{self.problem.name} is not a TSP, so there is no tour to write")
        text = answers.format_route(self.problem, self.tour, path)
        if self.rank == 0:
            refuse_existing(path)
            Path(path).write_text(text, "utf-8")

    def headline(self) -> str:
        figures = []
        for name, value in self.score.items():
            if name == "gap" and value is not None:
                figures.append(f"{value:.3f}% above the optimum")
            elif isinstance(value, int | float):
                figures.append(f"{name.replace('_', ' ')} {value:,.{15 if isinstance(value, int) else 7}g}")
            elif name == "unit" and value and figures:
                figures[-1] += f" {value}"
        return f"{self.problem.name}: {', '.join(figures)}"

    def effort(self) -> str:
        work = f"{self.iterations:,} iterations and {self.solutions:,} walks in {self.seconds:.2f} s"
        ending = (
            self.stopped if self.stopped in ("interrupted", "unfinished") else f"stopped by {self.stopped}"
        )
        return f"{work} ({ending})"

    def __repr__(self) -> str:
        return f"<Result {self.headline()}>"


class Interrupted(KeyboardInterrupt):
    """A signal ended the run. If it had a file, the run was saved and can be resumed."""

    def __init__(self, result: Result | None, signal: int, out: str | None) -> None:
        super().__init__(f"interrupted; continue with: formicary resume {out}" if out else "interrupted")
        self.result, self.signal, self.out = result, int(signal), out

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.result, self.signal, self.out)
