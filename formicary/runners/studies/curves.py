"""The cost of trials against time, and how long they took to reach a target."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from formicary.core.checks import Array
from formicary.runners.studies.plan import Trial
from formicary.runners.studies.trials import Figures

_ROUNDING = 1e-9


def history_of(figures: Figures) -> Array:
    """Rows of iteration, seconds and cost, of which the last is the end of the trial."""
    end = [figures[name] for name in ("iterations", "seconds", "cost")]
    return np.array([*(row for row in figures.get("history", ()) if row[0] < end[0]), end], float)


class Histories(NamedTuple):
    """Those of one problem."""

    problem: str
    trials: dict[str, list[Array]]  #: by configuration
    optima: dict[str, float | None]

    @property
    def has_optimum(self) -> bool:
        return None not in self.optima.values()

    def references(self) -> dict[str, Any]:
        """From which gaps are measured: the optimum, or else the least cost that any trial had."""
        least = min(history[:, 2].min() for own in self.trials.values() for history in own)
        return self.optima if self.has_optimum else dict.fromkeys(self.trials, least)

    def costs_at(self, configuration: str, seconds: Array) -> Array:
        """A row for each trial, which is infinite before its first answer."""
        trials = self.trials[configuration]
        return np.array(
            [np.append(np.inf, own[:, 2])[np.searchsorted(own[:, 1], seconds, "right")] for own in trials]
        )

    def seconds_to(self, gap: float) -> dict[str, Array]:
        """For each trial; infinite if it never got there."""
        targets = {
            name: cost + abs(cost) * (gap / 100 + _ROUNDING) for name, cost in self.references().items()
        }
        return {
            name: np.array(
                [
                    own[np.isfinite(own[:, 2]) & (own[:, 2] <= targets[name]), 1].min(initial=np.inf)
                    for own in trials
                ]
            )
            for name, trials in self.trials.items()
        }


def by_problem(
    trials: Sequence[Trial], figures: Sequence[Figures], optima: Mapping[tuple[str, str], float | None]
) -> dict[str, Histories]:
    found: dict[str, Histories] = {}
    for trial, own in zip(trials, figures, strict=True):
        if "cost" in own:
            histories = found.setdefault(trial.problem, Histories(trial.problem, {}, {}))
            histories.trials.setdefault(trial.configuration, []).append(history_of(own))
            histories.optima[trial.configuration] = optima[trial.problem, trial.configuration]
    return found


def times_to_targets(problems: Mapping[str, Histories], gaps: Sequence[float]) -> list[dict[str, Any]]:
    """Expected seconds: all that the trials spent until they got there or ended, over those that did."""
    rows = []
    for histories in problems.values():
        for gap in gaps:
            for name, seconds in histories.seconds_to(gap).items():
                spent = np.minimum(seconds, [own[-1, 1] for own in histories.trials[name]]).sum()
                reached, median = int(np.isfinite(seconds).sum()), np.median(seconds)
                rows.append(
                    {
                        "problem": histories.problem,
                        "configuration": name,
                        "gap": gap,
                        "from": "optimum" if histories.has_optimum else "best found",
                        "trials": len(seconds),
                        "reached": reached,
                        "median seconds": median if np.isfinite(median) else None,
                        "expected seconds": spent / reached if reached else None,
                    }
                )
    return rows
