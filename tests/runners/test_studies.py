import csv
import itertools
import math
import time
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import formicary
from formicary.agents.grid.colony import GridColony
from formicary.runners.studies import curves, statistics, tables, thesis, thesis_tables
from formicary.sync.schedules import Every
from tests.support import answer, cli, flags, third_party

PLAN = """
problems = ["garden"]
seeds = 6
[defaults]
iterations = 5
[configurations]
"=1+1" = { algorithm = "as" }
"<script>" = { colonies = 2, local-search = "3opt" }
"""
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def rows(path):
    with open(path) as file:
        return list(csv.DictReader(file))


def test_a_study_reports_what_its_trials_found():
    Path("plan.toml").write_text(PLAN)
    text = formicary.study("plan.toml", "out").read_text()
    lengths = [
        formicary.solve("garden", algorithm="as", colonies=1, iterations=5, seed=seed).length
        for seed in range(6)
    ]
    first = rows("out/summary.csv")[0]
    expected = [min(lengths), max(lengths), np.mean(lengths), np.std(lengths, ddof=1), 1]
    assert [
        float(first[name]) for name in ("best", "worst", "mean", "deviation", "speed-up")
    ] == pytest.approx(expected)
    assert first["configuration"] == "'=1+1"
    assert rows("out/tests.csv")[0]["better"] == "<script>"
    assert "<script>" not in text
    assert Path("out/costs-1.png").exists()


def test_a_study_resumes_after_a_kill_and_ranks_agree_with_cores():
    Path("plan.toml").write_text(PLAN)
    formicary.study("plan.toml", "out")
    before, log = rows("out/trials.csv"), next(Path("out/trials").iterdir())
    log.write_text("".join(log.read_text().splitlines(keepends=True)[:8])[:-9])
    assert cli("study", "plan.toml", "--out=out", ranks=2).returncode == 0
    after = rows("out/trials.csv")
    assert [row["cost"] for row in after] == [row["cost"] for row in before]
    assert sum(new["seconds"] == old["seconds"] for new, old in zip(after, before, strict=True)) == 7


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds = 6", "seeds = ", "line 3"),
        ("seeds", "sedes", "sedes"),
        ('"as"', '"sa"', "=1\\+1 on garden: there is no algorithm 'sa'"),
    ],
)
def test_a_bad_plan_is_refused_before_any_trial(old, new, message):
    Path("plan.toml").write_text(PLAN.replace(old, new))
    with pytest.raises(formicary.InputError, match=message):
        formicary.study("plan.toml", "out")
    assert not Path("out").exists()


def test_holms_correction():
    assert statistics.holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_the_thesis_study_names_all_missing_files_at_once(monkeypatch):
    monkeypatch.delenv("FORMICARY_DATA", raising=False)
    with pytest.raises(formicary.InputError, match=r"formicary download ulysses22 att48 .* pcb442"):
        formicary.study("thesis", "out")


def test_the_thesis_study_sets_published_figures_beside_ours(monkeypatch):
    third_party("ulysses22")
    for name, kept in (("SMALL", ("ulysses22",)), ("SCHEDULED", ("ulysses22",)), ("LARGE", ())):
        monkeypatch.setattr(thesis, name, kept)
        monkeypatch.setattr(thesis_tables, name, kept)
    text = formicary.study("thesis", "out", quick=True).read_text()
    assert "| ulysses22 | 1 colony | 78.333 |" in text
    assert "| rooms | 5 | 6.794 |" in text
    assert Path("out/gridworld.png").exists()


def test_three_trials_against_three_cannot_differ_significantly():
    groups = {("a", name): {"cost": np.full(3, cost)} for name, cost in (("low", 1.0), ("high", 2.0))}
    (row,) = statistics.comparisons(groups)
    assert (row["p"], row["better"]) == (pytest.approx(2 / math.comb(6, 3)), "neither")


def test_no_trial_is_timed_on_the_first_use_of_its_code(monkeypatch):
    iterate, uses = GridColony.iterate, []

    def slow_at_first(colony, iterations):
        uses.append(None if uses else time.sleep(2))
        return iterate(colony, iterations)

    monkeypatch.setattr(GridColony, "iterate", slow_at_first)
    monkeypatch.setattr("formicary.runners.transport.available_cores", lambda: 1)
    monkeypatch.setattr("formicary.runners.studies.trials._warmed_up", set(), raising=False)
    Path("plan.toml").write_text(
        'problems = ["rooms"]\nseeds = 1\n[configurations]\na = {iterations = 1}\nb = {iterations = 1}'
    )
    formicary.study("plan.toml", "out")
    assert max(float(row["seconds"]) for row in rows("out/trials.csv")) < 2


def test_a_dict_with_arrays_objects_a_budget_in_solutions_and_histories():
    points = np.random.default_rng(0).random((30, 2))
    configurations = {"few": {"ants": np.int64(5)}, "many": {"ants": 25, "colonies": 2, "schedule": Every(2)}}
    plan = {
        "problems": {"mine": points, "a garden": "garden"},
        "seeds": range(2),
        "configurations": configurations,
    }
    plan["defaults"] = {"algorithm": "acs", "solutions": 120}
    assert "Friedman" in formicary.study(plan, "out").read_text()
    trials = rows("out/trials.csv")
    assert {(row["iterations"], row["solutions"]) for row in trials} == {("24", "120"), ("3", "150")}
    costs = formicary.solve(points, colonies=1, algorithm="acs", ants=5, seed=1, iterations=24).history[
        "cost"
    ]
    kept = [row for row in rows("out/history.csv") if list(row.values())[:3] == ["mine", "few", "1"]]
    assert [int(row["iteration"]) for row in kept] == sorted({1, 24, *(2 + np.flatnonzero(np.diff(costs)))})
    assert [float(row["cost"]) for row in kept] == pytest.approx(
        [costs[int(row["iteration"]) - 1] for row in kept]
    )
    for name in ("quality-2.pdf", "targets-1.png", "ranks.pdf", "summary.tex", "ranks.tex"):
        assert Path("out", name).stat().st_size > 100
    plan["problems"]["mine"] = points[::-1]  # another problem under the same label is run anew
    formicary.study(plan, "out")
    assert [new == old for new, old in zip(rows("out/trials.csv"), trials, strict=True)] == [False] * 4 + [
        True
    ] * 4


def test_a_target_as_a_gap_stops_the_trials():
    third_party("berlin52")
    plan = {"problems": ["berlin52"], "seeds": 3, "defaults": {"algorithm": "acs", "target": "8%"}}
    formicary.study(plan, "out")
    for row in rows("out/trials.csv"):
        own = [float(each["cost"]) for each in rows("out/history.csv") if each["seed"] == row["seed"]]
        assert own[-1] <= 7542 * 1.08 < own[-2]
    assert [(row["gap"], row["from"], row["reached"]) for row in rows("out/targets.csv")] == [
        ("8.0", "optimum", "3")
    ]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"defaults": {"target": "1%"}}, "optimum is not known"),
        ({"targets": [1]}, 'written as "0.5%"'),
        ({"defaults": {"sync": lambda: 0}}, "strategy is a name"),
        ({"problems": [np.zeros((3, 2))]}, "by label"),
        ({"problems": ["foraging"], "defaults": {"solutions": 5}}, "give steps"),
    ],
)
def test_a_bad_dict_is_refused(changes, message):
    with pytest.raises(formicary.InputError, match=message):
        formicary.study({"problems": ["garden"]} | changes, "out")
    assert not Path("out").exists()


def test_a_budget_in_solutions_holds_on_ranks_and_across_a_resume():
    options = {"algorithm": "acs", "colonies": 2, "ants": 7}
    formicary.solve("garden", solutions=30, out="a.h5", **options)
    assert formicary.resume("a.h5").iterations == 3
    result = formicary.resume("a.h5", solutions=100)
    assert (result.iterations, result.solutions, result.stopped) == (8, 112, "solutions")
    assert answer("run", "garden", *flags(options), "--solutions=100", ranks=2)["tour"] == result.tour


def test_time_to_target_counts_the_trials_that_never_got_there():
    trials = [[[1, 1, 130], [2, 2, 110], [3, 9, 110]], [[1, 4, 105], [2, 5, 100]], [[1, 3, 120], [2, 6, 120]]]
    histories = curves.Histories("a", {"b": [np.array(each, float) for each in trials]}, {"b": None})
    (row,) = curves.times_to_targets({"a": histories}, [10])
    assert (row["reached"], row["median seconds"], row["expected seconds"]) == (2, 4, (2 + 4 + 6) / 2)


@pytest.mark.parametrize("seed", range(4))
def test_the_rank_test_agrees_with_trying_every_permutation(seed):
    a, b = np.split(np.random.default_rng(seed).integers(4, size=11) + np.arange(11) // 5, [4])
    (row,) = statistics.comparisons({("x", "a"): {"cost": a}, ("x", "b"): {"cost": b}})
    assert row["p"] == pytest.approx(stats.mannwhitneyu(a, b, method=stats.PermutationMethod()).pvalue)


def test_ranks_across_problems():
    def ranks_of(costs):
        cells = itertools.product(*map(range, costs.shape))
        return statistics.ranks_across_problems({(str(i), str(j)): {"cost": costs[i, [j]]} for i, j in cells})

    assert ranks_of(np.tile([3.0, 1, 2], (4, 1)))[:3] == (
        {"1": 1, "2": 2, "0": 3},
        4,
        pytest.approx(6 / 6**4),
    )
    costs = np.random.default_rng(1).random((30, 4)) + (0, 0, 0, 0.1)
    found = ranks_of(costs)
    assert found.p == pytest.approx(stats.friedmanchisquare(*costs.T).pvalue, abs=0.03)
    assert found.critical == pytest.approx(2.569 * math.sqrt(4 * 5 / (6 * 30)), rel=1e-3)  # Nemenyi's table


def test_names_stay_text_in_latex():
    text = tables.latex([{"name": r"[a] \input{b} 5% & ~_", "mean": 0.25}])
    assert r"{}[a] \textbackslash{}input\{b\} 5\% \& \textasciitilde{}\_ & 0.25 \\" in text.splitlines()


def test_an_object_is_read_with_the_options_of_each_configuration():
    stops = {"x": [0, 1, 2, 3], "y": [0, 0, 0, 0], "demand": [0, 1, 1, 1]}
    fleets = {str(capacity): {"capacity": capacity, "iterations": 2} for capacity in (1, 3)}
    formicary.study({"problems": {"line": stops}, "seeds": 1, "configurations": fleets}, "out")
    assert [float(row["cost"]) for row in rows("out/trials.csv")] == [12, 6]
