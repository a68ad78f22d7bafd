"""Summaries of trials, and tests of the differences between configurations."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from formicary.core.checks import Array
from formicary.runners.studies.plan import Trial

SIGNIFICANCE = 0.05
_MOST_FOR_EXACT = 100  #: trials of two configurations
_PERMUTATIONS = 9999
Groups = dict[tuple[str, str], dict[str, Array]]


def grouped(trials: Sequence[Trial], figures: Sequence[dict[str, Any]]) -> Groups:
    """By problem and configuration, an array for each figure; one that is missing is NaN."""
    rows: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for trial, measured in zip(trials, figures, strict=True):
        rows.setdefault((trial.problem, trial.configuration), []).append(measured)
    return {
        key: {name: np.array([row.get(name) for row in own], float) for name in own[0]}
        for key, own in rows.items()
    }


def deviation(values: Array) -> float:
    return float(values.std(ddof=1)) if len(values) > 1 else 0.0


def summary(groups: Groups) -> list[dict[str, Any]]:
    """The speed-up is against the first configuration of the same problem."""
    rows: list[dict[str, Any]] = []
    first_seconds: dict[str, float] = {}
    for (problem, configuration), figures in groups.items():
        costs, seconds = figures["cost"], figures["seconds"].mean()
        first_seconds.setdefault(problem, seconds)
        spread: dict[str, Any] = {
            "best": costs.min(),
            "worst": costs.max(),
            "mean": costs.mean(),
            "deviation": deviation(costs),
        }
        scores: dict[str, Any] = {
            name: figures[name].mean() for name in figures if name not in ("cost", "iterations", "seconds")
        }
        timing = {"seconds": seconds, "speed-up": first_seconds[problem] / seconds}
        rows.append(
            {
                "problem": problem,
                "configuration": configuration,
                "trials": len(costs),
                **spread,
                **scores,
                **timing,
            }
        )
    return rows


def holm(p_values: Sequence[float]) -> Array:
    """Holm's correction, which bounds the chance of any false finding."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)


def comparisons(groups: Groups, pairs: Sequence[tuple[str, str, str]] | None = None) -> list[dict[str, Any]]:
    """Two-sided Mann-Whitney tests on cost, corrected together. By default, all pairs on each problem."""
    if pairs is None:
        pairs = [(a[0], a[1], b[1]) for a, b in itertools.combinations(groups, 2) if a[0] == b[0]]
    rows = []
    for problem, first, second in pairs:
        a, b = groups[problem, first]["cost"], groups[problem, second]["cost"]
        alike = np.allclose(np.append(a, b), a[0], rtol=1e-12, atol=0)
        lower, p_value = (first, 1.0) if alike else _rank_test(a, b, first, second)
        rows.append(
            {
                "problem": problem,
                "first": first,
                "second": second,
                "p": p_value,
                "corrected p": 1.0,
                "better": lower,
            }
        )
    for row, corrected in zip(rows, holm([row["p"] for row in rows]), strict=True):  # type: ignore[misc]
        row["corrected p"] = corrected
        row["better"] = row["better"] if corrected < SIGNIFICANCE else "neither"
    return rows


def _rank_test(a: Array, b: Array, first: str, second: str) -> tuple[str, float]:
    test = stats.mannwhitneyu(a, b)
    lower = first if test.statistic < len(a) * len(b) / 2 else second
    return lower, _exact_p(a, b) if len(a) + len(b) <= _MOST_FOR_EXACT else float(test.pvalue)


def _exact_p(a: Array, b: Array) -> float:
    """Under ties SciPy approximates, which for a few trials finds differences that are not there, or tries
    every choice of ranks, which takes long. This counts the choices by their sum."""
    ranks = np.rint(2 * stats.rankdata(np.append(a, b))).astype(int)
    ways = np.zeros((len(a) + 1, ranks.sum() + 1))  # by how many are chosen, and their sum
    ways[0, 0] = 1
    for rank in ranks:
        ways[1:, rank:] += ways[:-1, :-rank].copy()
    seen = ranks[: len(a)].sum()
    return min(1.0, 2 * min(ways[-1, : seen + 1].sum(), ways[-1, seen:].sum()) / ways[-1].sum())


class MeanRanks(NamedTuple):
    means: dict[str, float]  #: by configuration, the best first
    problems: int
    p: float  #: of Friedman's test
    critical: float  #: Nemenyi's difference, beyond which two mean ranks differ

    def rows(self) -> list[dict[str, Any]]:
        shared = {"problems": self.problems, "Friedman p": self.p, "critical difference": self.critical}
        return [{"configuration": name, "mean rank": mean, **shared} for name, mean in self.means.items()]

    def verdict(self) -> str:
        found = "The configurations differ" if self.p < SIGNIFICANCE else "No difference is shown"
        return f"{found} (Friedman's test by permutation, p = {self.p:.2g})."


def ranks_across_problems(groups: Groups) -> MeanRanks | None:
    """Of the mean costs on each problem, if there are two problems and two configurations."""
    problems, names = (list(dict.fromkeys(each)) for each in zip(*groups, strict=True))
    if min(len(problems), len(names)) < 2:
        return None
    # Means that differ by rounding alone are tied.
    costs = [
        [float(f"{groups[problem, name]['cost'].mean():.12g}") for name in names] for problem in problems
    ]
    ranks = stats.rankdata(costs, axis=1)
    test = stats.permutation_test(
        ranks.T,
        lambda *columns, axis: sum(column.sum(axis=axis) ** 2 for column in columns),
        permutation_type="samples",
        alternative="greater",
        n_resamples=_PERMUTATIONS,
        batch=1000,
        rng=0,
    )
    spread = math.sqrt(len(names) * (len(names) + 1) / (12 * len(problems)))
    critical = stats.studentized_range.ppf(1 - SIGNIFICANCE, len(names), np.inf) * spread
    means = sorted(zip(names, ranks.mean(axis=0).tolist(), strict=True), key=lambda pair: pair[1])
    return MeanRanks(dict(means), len(problems), float(test.pvalue), float(critical))
