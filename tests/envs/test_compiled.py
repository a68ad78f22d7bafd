import dataclasses
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import NamedTuple

import gymnasium
import numba
import numpy as np
import pytest
from packaging.requirements import Requirement

import formicary
from formicary.agents.options import AlgorithmOptions
from formicary.core import registry
from formicary.core.options import options_of
from tests.support import ROOT, cli


@formicary.compiled_methods
class Countdown(NamedTuple):
    """Three moves. Its names `look` and `price` are also those of methods in the environments."""

    look: np.ndarray

    def price(self, action, discount=0.0):
        return self.look[action] - discount

    def begin(self, walk, start):
        walk.allowed[0] = 1

    def options(self, walk):
        return 1

    def action(self, walk, option):
        return 0

    def slot(self, walk, option):
        return 0

    def fallback(self, walk):
        return 0

    def move(self, walk, action):
        return self.price(action)

    def finished(self, walk):
        return walk.at[1] == 3


@dataclasses.dataclass(frozen=True)
class ThreeMoves(formicary.Problem):
    cost: float = 2.0
    heuristic: float = 1.0
    longest_walk: int = 3

    def terrain(self, candidates=None, spread=False):
        return formicary.Terrain(
            Countdown(np.array([self.cost])), np.array([self.heuristic]), 1, self.longest_walk
        )


def test_rules_may_use_any_names_for_their_methods_and_fields():
    env = gymnasium.make("formicary/Problem-v0", problem=ThreeMoves())
    env.reset()
    assert (env.step(0)[1], formicary.solve(ThreeMoves(), iterations=1).cost) == (-2, 6)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"longest_walk": 2}, "not finished after longest_walk"),
        ({"heuristic": np.nan}, "heuristic of slot 0 is nan"),
        ({"cost": -1.0}, "a walk cost -3"),
        ({"cost": np.nan}, "a walk cost nan"),
    ],
)
def test_a_problem_that_breaks_its_contract_is_told_so(fault, message):
    with pytest.raises(formicary.InputError, match=message):
        formicary.solve(ThreeMoves(**fault), iterations=1)


def measure(**environment):
    script = (
        "import formicary, logging; logging.basicConfig(level='INFO');"
        "assert formicary.TSP([[0, 0], [3, 4]]).length([0, 1]) == 10"
    )
    cache = {"NUMBA_CACHE_DIR": str(Path("kernels").resolve())}
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | cache | environment, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    return b"Compiling" in done.stderr


def test_a_damaged_cache_is_compiled_again():
    assert [measure(), measure()] == [True, False]
    for path in Path("kernels").rglob("*.nb?"):
        path.write_bytes(b"")
    assert [measure(), measure()] == [True, False]


def test_a_change_to_any_compiled_helper_renews_the_cache():
    shutil.copytree(ROOT / "formicary", "site/formicary", ignore=shutil.ignore_patterns("__pycache__"))
    assert [measure(PYTHONPATH="site"), measure(PYTHONPATH="site")] == [True, False]
    with Path("site/formicary/core/compiled/indices.py").open("a") as file:
        file.write("signed = np.int32\n")
    assert measure(PYTHONPATH="site")


def test_only_a_tested_numba_is_allowed():
    listed = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    allowed = next(each.specifier for each in listed if each.name == "numba")
    assert numba.__version__ in allowed
    assert f"{numba.version_info.major}.{numba.version_info.minor + 1}" not in allowed


def test_a_small_run_imports_neither_scipy_nor_numbas_compiler_nor_other_families():
    program = "import sys, formicary; formicary.solve('garden'); print(*sys.modules)"
    formicary.solve("garden")
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "formicary.agents.tsp.focused" in loaded
    assert not loaded & {"scipy.sparse", "scipy.spatial", "numba.np.arraymath", "formicary.agents.cvrp"}


def test_built_in_algorithms_have_only_options_that_are_known_without_importing_them():
    for _, kind in registry.classes("algorithm"):
        if registry.built_in(kind):
            assert options_of(kind).keys() <= options_of(AlgorithmOptions).keys()


def test_compile_fills_an_empty_cache(monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(Path("cache").resolve()))
    cli("compile", "grid", "--algorithm", "q-learning")
    assert "Compiling" not in cli("run", "grid", "--algorithm", "q-learning", "--iterations", 2).stderr
    assert list(Path("cache").rglob("*.nbc"))
