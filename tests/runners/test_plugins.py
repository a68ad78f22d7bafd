"""Algorithms, learners and families from outside the package."""

import ast
import csv
import dataclasses
import inspect
import itertools
import pydoc
from pathlib import Path

import gymnasium
import numpy as np
import own_algorithm
import pettingzoo
import pipeline
import pytest
from gymnasium.utils.env_checker import check_env

import formicary
from tests.support import ROOT, answer, cli, final_state, flags

RANK, PIPELINE = (f"--plugin={module.__file__}" for module in (own_algorithm, pipeline))


def test_the_own_algorithm_is_short_and_uses_only_public_names():
    text = Path(own_algorithm.__file__).read_text()
    assert len(text.splitlines()) <= 30
    nodes = list(ast.walk(ast.parse(text)))
    assert not [node for node in nodes if isinstance(node, ast.ImportFrom) and "formicary" in node.module]
    used = {
        node.attr
        for node in nodes
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "formicary"
    }
    assert {"AntAlgorithm"} < used < set(formicary.__all__)


def test_the_own_algorithm_gives_one_result_on_threads_on_ranks_and_after_a_resume():
    options = {"algorithm": "rank", "ranks": 4, "colonies": 3, "schedule": "every:10"}
    threads = formicary.solve("garden", iterations=45, out="threads.h5", **options)
    answer("run", "garden", RANK, *flags(options), "--iterations=45", "--out=ranks.h5", ranks=2)
    formicary.solve("garden", iterations=20, out="resumed.h5", **options)
    assert "--plugin" in cli("resume", "resumed.h5", "--iterations=45").stderr
    assert answer("resume", "resumed.h5", RANK, "--iterations=45")["length"] == threads.length
    assert final_state("threads.h5") == final_state("ranks.h5") == final_state("resumed.h5")
    with formicary.Replay("ranks.h5") as replay:
        assert replay.settings["ranks"] == 4
        assert replay.state("cost", 17, 1) == threads.history["cost"][16 * 3 + 1]
    assert "the weight of the best walk" in " ".join(cli("run", RANK, "--help").stdout.split())


@dataclasses.dataclass(frozen=True)
class PlainRank(own_algorithm.RankBased):
    def update(self, trail, ants):
        super().update(trail, ants)


def test_an_update_in_plain_numpy_equals_the_compiled_one():
    plain, fast = (formicary.make_colony("garden", kind) for kind in (PlainRank, "rank"))
    assert np.array_equal(plain.iterate(15), fast.iterate(15))
    assert np.array_equal(plain.pheromone, fast.pheromone)


@dataclasses.dataclass(frozen=True)
class PlainBlending(formicary.AntAlgorithm):
    def update(self, trail, ants):
        trail.blend(3, 0.5, 1.0)


def test_a_plain_update_may_use_every_method_of_the_trail():
    colony = formicary.make_colony("garden", PlainBlending, tau0=3)
    colony.iterate(2)
    assert colony.pheromone[3] == 1.5
    with pytest.raises(IndexError, match="does not have"):
        colony.trail.deposit(np.array([10**6]), 1.0)


@dataclasses.dataclass(frozen=True)
class Nearest(PlainRank):
    def choice_weights(self, trail):
        trail.weights[:] = trail.heuristic


def test_own_choice_weights_replace_the_usual_ones():
    own, blind = formicary.make_colony("garden", Nearest), formicary.make_colony("garden", "rank", alpha=0)
    assert np.array_equal(own.iterate(10), blind.iterate(10))
    assert not np.array_equal(own.visits, 0 * own.visits)
    assert np.array_equal(own.visits, blind.visits)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": "rank", "ranks": 0}, "ranks must"),
        ({"algorithm": "as", "ranks": 3}, "ranks has no meaning for as"),
        ({"algorithm": "rank", "problem": "rooms"}, "algorithm for a Gridworld"),
        ({"problem": "garden", "cleaning": 1}, "takes no cleaning"),
        ({"problem": "pipeline", "cleaning": -1}, "cleaning must"),
    ],
)
def test_own_options_are_checked(options, message):
    with pytest.raises(formicary.InputError, match=message):
        formicary.solve(**options)


def test_an_outside_family_goes_through_run_mpi_study_and_report():
    table = np.random.default_rng(1).integers(1, 99, (8, 8))
    np.savetxt("shop.line", table)
    orders = np.array(list(itertools.permutations(range(8))))
    least = table[orders[:, :-1], orders[:, 1:]].sum(axis=1).min()

    options = {"cleaning": 2, "colonies": 3, "iterations": 60, "schedule": "every:5"}
    found = answer("run", "shop.line", PIPELINE, *flags(options), "--out=ranks.h5", ranks=2)
    assert found["hours"] == least + 7 * 2 == table[found["order"][:-1], found["order"][1:]].sum() + 14
    formicary.solve("shop.line", out="threads.h5", **options)
    assert final_state("ranks.h5") == final_state("threads.h5")
    with formicary.Replay("ranks.h5") as replay:
        assert (sum(replay.expertise(12, colony) for colony in range(3)) == 1).all()

    assert cli("report", "ranks.h5", PIPELINE, "--out=a.html").returncode == 0
    assert f"hours {least + 14}" in Path("a.html").read_text()

    Path("plan.toml").write_text(
        """problems = ["shop.line"]
        seeds = 4
        defaults = {iterations = 1, ants = 3, beta = 0}
        configurations = {searching = {}, plain = {local-search = "none"}}"""
    )
    done = cli("study", "plan.toml", PIPELINE, "--out=study")
    assert done.returncode == 0, done.stderr
    trials = list(csv.DictReader(Path("study/trials.csv").read_text("utf-8-sig").splitlines()))
    searching, plain = (
        np.mean([float(row["hours"]) for row in trials if row["configuration"] == name])
        for name in ("searching", "plain")
    )
    assert least <= searching < plain


def test_an_outside_family_has_environments():
    env = gymnasium.make("formicary/Pipeline-v0")
    check_env(env)
    env.reset(options={"start": 2})
    assert env.step(5)[1] == -env.problem.changeovers[2, 5]
    assert pettingzoo.make("parallel", "formicary/Pipeline-v0").reset(seed=0)[0].keys() == {
        "colony_0",
        "colony_1",
    }


class Guesser(formicary.Learner):
    def prepare(self):
        self.best = np.zeros(self.problem.cities + 1, int)

    def iterate(self, iterations=1):
        costs = []
        for _ in range(iterations):
            tour = self.generator().permutation(self.problem.cities)
            if (length := self.problem.length(tour)) < self.cost:
                self.best[:], self.cost = [*tour, tour[0]], length
            costs.append(self.cost)
        return np.array(costs)


@dataclasses.dataclass(frozen=True)
class Guessing(formicary.Algorithm):
    def learner(self, context):
        return Guesser(self, context)


def test_a_learner_without_a_table_runs_resumes_and_is_drawn_but_cannot_share_one():
    whole = formicary.solve("garden", algorithm=Guessing, colonies=2, iterations=30)
    formicary.solve("garden", algorithm=Guessing, colonies=2, iterations=10, out="a.h5")
    assert np.array_equal(formicary.resume("a.h5", iterations=30).history["cost"], whole.history["cost"])
    assert formicary.report("a.h5", "a.png").exists()
    with pytest.raises(formicary.InputError, match="aoe needs learners with a table"):
        formicary.solve("garden", algorithm=Guessing, colonies=2, sync="aoe")


def test_pheromone_of_different_algorithms_is_merged_on_one_scale():
    options = {"algorithm": ["as", "acs"], "sync": "weighted", "schedule": "once:5"}
    formicary.solve("garden", iterations=6, out="a.h5", **options)
    with formicary.Replay("a.h5") as replay:
        before = [replay.pheromone(5, colony) for colony in range(2)]
        assert before[0].mean() > 10 * before[1].mean()
        shape = sum(each / each.mean() for each in before) / 2
        for colony, own in enumerate(before):
            assert replay.pheromone(5, colony, synced=True) == pytest.approx(shape * own.mean())


def test_help_shows_every_option_and_the_package_is_typed():
    text = pydoc.render_doc(formicary.solve, renderer=pydoc.plaintext)
    for name in ("ants", "rho", "sync", "iterations", "distance", "comm"):
        assert name in inspect.signature(formicary.solve).parameters
        assert f"  {name}: " in text
    assert "length" in pydoc.render_doc(formicary.Result, renderer=pydoc.plaintext)
    assert (ROOT / "formicary/py.typed").exists()


@dataclasses.dataclass(frozen=True)
class Evaporating(formicary.AntAlgorithm):
    evaporation: float = 0.5

    def update(self, trail, ants):
        trail.evaporate(self.evaporation)


def test_an_option_that_a_family_has_too_goes_to_the_chosen_algorithm():
    assert formicary.make_colony("garden", Evaporating, evaporation=0.25).algorithm.evaporation == 0.25
    assert (
        formicary.solve("garden", algorithm=Evaporating, evaporation=0.25, iterations=1).settings[
            "evaporation"
        ]
        == 0.25
    )
    assert formicary.solve("foraging", evaporation=0.25, steps=1).problem.evaporation == 0.25
