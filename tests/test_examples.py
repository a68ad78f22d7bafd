"""The examples, and the Python in the manual, do what they say."""

import itertools
import re
import runpy
import subprocess
import sys

import gymnasium
import knapsack
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import formicary
from benchmarks.measuring import MPIEXEC
from tests.support import ROOT, final_state

PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if "```python" in page.read_text()
]


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("random_agent", "A random tour"),
        ("q_learning", "reach 1.000, stretch 1.000"),
        ("colony_and_agent", "Best tours"),
        ("own_strategy", "garden: length"),
        ("double_bridge", "r = 2"),
    ],
)
def test_example(name, printed, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", [name])
    runpy.run_path(str(ROOT / f"examples/{name}.py"), run_name="__main__")
    assert printed in capsys.readouterr().out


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
    """A page's examples run in order, and check themselves with `assert` where they claim something."""
    names = {"__name__": __name__}
    for block in re.findall(r"```python\n(.*?)```", page.read_text(), re.S):
        exec(compile(block, page.name, "exec"), names)
    assert "formicary" in names
