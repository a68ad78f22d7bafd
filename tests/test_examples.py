"""The examples, and the Python in the manual, do what they say."""

import itertools
import re
import runpy
import subprocess
import sys
from pathlib import Path

import gymnasium
import knapsack
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import formicary
from benchmarks import oracle
from benchmarks.measuring import MPIEXEC
from tests.support import ROOT, final_state

GARDEN = 5801  # the shortest tour known
PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if "```python" in page.read_text()
]


def example(name, monkeypatch):
    monkeypatch.setattr(sys, "argv", [name])
    return runpy.run_path(str(ROOT / f"examples/{name}.py"), run_name="__main__")


def test_the_random_agent_makes_a_tour(monkeypatch):
    names = example("random_agent", monkeypatch)
    info = names["info"]
    assert info["length"] == pytest.approx(oracle.tour_length(names["env"].problem, info["tour"]))


def test_q_learning_finds_the_optimal_policy(monkeypatch):
    score = example("q_learning", monkeypatch)["score"]
    assert (score["reach"], score["stretch"]) == (1, 1)


def test_the_colony_and_the_follower_come_near_the_shortest_tour(monkeypatch):
    best = example("colony_and_agent", monkeypatch)["best"]
    assert 1 <= best["colony_0"] / GARDEN < 1.1
    assert 1 <= best["colony_1"] / GARDEN < 1.3


def test_the_own_strategy_gives_every_colony_the_strongest_trails(monkeypatch):
    strategy = example("own_strategy", monkeypatch)["Strongest"]()
    formicary.solve("garden", algorithm="acs", colonies=3, sync=strategy, iterations=50, out="a.h5")
    with formicary.Replay("a.h5") as replay:
        strongest = np.max([replay.pheromone(50, colony) for colony in range(3)], axis=0)
        assert not np.array_equal(replay.pheromone(50), strongest)
        assert np.array_equal(replay.pheromone(50, synced=True), strongest)


def test_the_ants_favour_the_shorter_bridge(monkeypatch):
    shares = example("double_bridge", monkeypatch)["shares"]
    assert (shares > 80).sum() > 2 * (shares < 20).sum()
    assert Path("double-bridge.png").stat().st_size > 5000


def test_the_knapsack_is_solved_exactly_on_ranks_and_across_a_resume():
    problem = knapsack.random_knapsack(16)
    packings = np.array(list(itertools.product([0, 1], repeat=16)))
    optimum = (packings @ problem.values)[
        (packings @ problem.weights <= problem.capacities).all(axis=1)
    ].max()
    formicary.solve(problem, colonies=3, sync="aoe", iterations=70, out="a.h5")
    assert formicary.resume("a.h5", iterations=200).value == optimum
    subprocess.run(
        [MPIEXEC, "-n", "2", sys.executable, ROOT / "examples/knapsack.py", "b.h5"], check=True, timeout=300
    )
    assert final_state("a.h5") == final_state("b.h5")
    assert formicary.report("a.h5", "a.png").exists()
    check_env(gymnasium.make("formicary/Problem-v0", problem=problem))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_python_in_the_manual_runs(page):
    """A page's examples run in order, and at least one checks what it claims with `assert`."""
    names, blocks = {"__name__": __name__}, re.findall(r"```python\n(.*?)```", page.read_text(), re.S)
    assert any(re.search(r"^ *assert ", block, re.M) for block in blocks)
    for block in blocks:
        exec(compile(block, page.name, "exec"), names)
