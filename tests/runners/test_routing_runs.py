import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import formicary
from benchmarks import oracle
from tests.support import answer, cli, final_state, flags, random_cvrp, report_of, step_through


def test_the_family_keeps_the_contract():
    assert len(formicary.check(random_cvrp("points", 30, 0))) == 5


def test_a_run_is_the_same_on_threads_on_ranks_and_across_a_resume():
    options = {"colonies": 3, "ants": 2000}
    result = formicary.solve("cvrp", iterations=20, out="threads.h5", **options)
    printed = answer(
        "run", "cvrp", "--colonies=3", "--ants=2000", "--iterations=20", "--out=ranks.h5", ranks=2
    )
    formicary.solve("cvrp", iterations=7, out="resumed.h5", **options)
    formicary.resume("resumed.h5", iterations=20)
    assert final_state("threads.h5") == final_state("ranks.h5") == final_state("resumed.h5")
    assert printed["routes"] == result.routes
    assert [title for title, _ in report_of("threads.h5")["runs"][0]["tables"]] == ["Vehicles", "Routes"]


def test_a_run_that_crosses_routes_is_the_same_on_ranks_and_across_a_resume():
    random = np.random.default_rng(0)
    np.savetxt(
        "a.csv",
        random.integers(1, 99, (41, 3)) * (np.arange(41) > 0)[:, None],
        "%d",
        ",",
        header="x,y,demand",
        comments="",
    )
    options = {"capacity": 400, "depot": 0, "colonies": 2, "cooling": 30}
    formicary.solve("a.csv", iterations=20, out="resumed.h5", **options)
    formicary.resume("resumed.h5", iterations=30)
    answer("run", "a.csv", *flags(options), "--iterations=30", "--out=ranks.h5", ranks=2)
    assert final_state("ranks.h5") == final_state("resumed.h5")
    assert "colonies/0/child" in final_state("ranks.h5")


def test_a_run_that_followed_the_clock_replays_branches_and_resumes():
    formicary.solve("cvrp", colonies=2, ants=500, seconds=0.5, out="a.h5")
    with formicary.Replay("a.h5") as replay:
        last, saved = replay.iterations, replay.state("present")
        assert replay.config.forecasts
        run = replay.rebuild(0)
        run.advance_to(last)
        assert np.array_equal(run.colonies[0].present, saved)
    formicary.branch("a.h5", last // 2, "b.h5", iterations=last)
    assert formicary.resume("a.h5", iterations=last + 3).iterations == last + 3
    with formicary.Replay("a.h5") as first, formicary.Replay("b.h5") as second:
        assert np.array_equal(first.state("present", last // 3), second.state("present", last // 3))


def test_areas_beat_the_same_sync_without_them_on_more_customers_than_a_table_holds():
    problem = random_cvrp("points", 1600, 0).replace(capacity=50)
    options = {"colonies": 8, "ants": 2000, "iterations": 30, "cooling": 30}
    ours, other = (
        formicary.solve(problem, sync=sync, **options) for sync in ("aoe-areas", "aoe-areas:areas")
    )
    assert ours.length == pytest.approx(oracle.routes_length(problem, ours.routes))
    assert ours.length < 0.997 * other.length


@pytest.mark.parametrize("algorithm", ["as", "mmas"])
def test_ants_with_local_search_agree_with_exact_search(algorithm):
    problem = random_cvrp("asymmetric", 7, 2, vehicles=3)
    result = formicary.solve(problem, algorithm=algorithm, colonies=1, iterations=10)
    assert oracle.routes_length(problem, result.routes) == oracle.shortest_routes_length(problem)


def test_a_colony_steps_through_the_environment_as_it_iterates():
    problem = random_cvrp("points", 12, 0)
    env = gymnasium.make("formicary/CVRP-v0", problem=problem, render_mode="rgb_array")
    stepped, compiled = (formicary.make_colony(problem.replace(), "acs", ants=3) for _ in range(2))
    step_through(env, stepped, 6)
    compiled.iterate(2)
    assert np.array_equal(stepped.pheromone, compiled.pheromone)
    plain = env.render()
    env.show_pheromone(stepped)
    assert not np.array_equal(plain, env.render())


def test_from_a_spreadsheet_to_checked_routes_on_the_command_line():
    Path("a.csv").write_text("name;x;y;demand\nDepot;0;0;0\nA;3;4;4\nB;6;8;5\nC;0;-7;6\n")
    done = cli("run", "a.csv", "--capacity=10", "--tour=b.csv", "--colonies=1")
    assert "(load 6, length 14): C" in done.stdout
    assert json.loads(cli("length", "a.csv", "b.csv", "--capacity=10", "--json").stdout)["length"] == 34
    refused = cli("length", "a.csv", "b.csv", "--capacity=8")
    assert (refused.returncode, "carries 9" in refused.stderr) == (2, True)
