import csv
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import formicary
from benchmarks import oracle
from formicary.runners.studies.plan import plan_called, read_plan
from formicary.runners.studies.trials import set_up
from tests.support import answer, cli, final_state, flags, random_qap, random_shop, step_through

SMALL = {"QAP": random_qap("asymmetric", 6, 1), "JobShop": random_shop(4, 3, 3)}


@pytest.mark.parametrize("problem", [random_qap("asymmetric", 9, 0), random_shop(6, 4, 0)])
def test_the_family_keeps_the_contract(problem):
    assert len(formicary.check(problem)) == 5


@pytest.mark.parametrize("family", ["qap", "jobshop"])
def test_a_run_is_the_same_on_threads_on_ranks_and_across_a_resume(family):
    options = {"colonies": 3, "moves": 100}
    result = formicary.solve(family, iterations=30, out="threads.h5", **options)
    printed = answer(
        "run", family, *flags(options), "--iterations=30", "--out=ranks.h5", "--tour=a.csv", ranks=2
    )
    formicary.solve(family, iterations=17, out="resumed.h5", **options)
    formicary.resume("resumed.h5", iterations=30)
    assert final_state("threads.h5") == final_state("ranks.h5") == final_state("resumed.h5")
    assert result.score.items() <= printed.items()
    assert result.problem.measure_answer("a.csv") == result.score
    assert formicary.report("threads.h5", "a.png").stat().st_size > 20_000


def test_a_run_that_followed_the_clock_replays():
    formicary.solve("jobshop", colonies=2, moves=200, seconds=0.2, out="a.h5")
    with formicary.Replay("a.h5") as replay:
        run = replay.rebuild(0)
        run.advance_to(replay.iterations)
        assert np.array_equal(run.colonies[0].members, replay.state("members"))


@pytest.mark.parametrize("family", SMALL)
def test_a_colony_steps_through_the_environment_as_it_iterates_and_agrees_with_exact_search(family):
    problem = SMALL[family]
    env = gymnasium.make(f"formicary/{family}-v0", problem=problem)
    stepped, compiled = (formicary.make_colony(problem.replace(), "mmas", ants=3) for _ in range(2))
    step_through(env, stepped, 12)
    compiled.iterate(4)
    assert np.array_equal(stepped.pheromone, compiled.pheromone)
    assert stepped.cost == (oracle.least_assignment_cost if family == "QAP" else oracle.least_makespan)(
        problem
    )


def test_from_a_spreadsheet_to_a_checked_schedule_on_the_command_line():
    Path("a.csv").write_text("Job;Machine;Duration (min)\nA;Saw;3\nA;Drill;2\nB;Drill;4\nB;Saw;1,5\n")
    done = cli("run", "a.csv", "--tour=b.csv", "--colonies=1")
    assert "makespan 6 min" in done.stdout
    assert "Drill: B > A" in done.stdout
    assert cli("length", "a.csv", "b.csv").stdout == "6\n"


def test_the_study_of_sharing_covers_five_problems():
    problems = {trial.problem for trial in read_plan(plan_called("sharing")).trials}
    assert problems == {"tsp", "cvrp", "qap", "jobshop", "knapsack"}
    for trial in {
        (each.problem, each.configuration): each for each in read_plan(plan_called("sharing"))[0]
    }.values():
        assert len(set_up(trial)[1].colonies) == 4


def test_a_study_tests_only_the_pairs_that_its_plan_lists():
    plan = 'problems = ["qap"]\nseeds = 2\npairs = [["a", "%s"]]\n'
    plan += "[defaults]\niterations = 1\n[configurations]\na = {}\nb = {}\nc = {}"
    Path("a.toml").write_text(plan % "c")
    formicary.study("a.toml", "out")
    assert [row["second"] for row in csv.DictReader(Path("out/tests.csv").read_text().splitlines())] == ["c"]
    Path("a.toml").write_text(plan % "d")
    with pytest.raises(formicary.InputError, match="pairs must"):
        formicary.study("a.toml", "out")
