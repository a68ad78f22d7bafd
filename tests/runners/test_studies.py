import csv
import math
import time
from pathlib import Path

import numpy as np
import pytest

import formicary
from formicary.agents.grid.colony import GridColony
from formicary.runners.studies import statistics, thesis, thesis_tables
from tests.support import cli, third_party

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
