"""Judged by the work done, and not by the clock: without the limit, each of these would do far more."""

import numpy as np
import pytest

import formicary
from benchmarks import inputs, oracle
from formicary.runners.store.writer import MAX_CHECKPOINTS


@pytest.mark.parametrize(
    ("problem", "algorithm"), [("garden", "focused"), ("garden", "as"), ("rooms", "acs")]
)
def test_a_long_iteration_is_cut_short_and_its_checkpoint_is_kept(problem, algorithm):
    ants = 3_000_000
    result = formicary.solve(problem, algorithm=algorithm, ants=ants, colonies=1, seconds=0.01, out="a.h5")
    assert (result.stopped, result.iterations) == ("seconds", 1)
    assert result.solutions < ants
    with formicary.Replay("a.h5") as replay:
        assert replay.file.checkpoint(1).progress.cut_short
        assert replay.result.cost == result.cost


def test_a_run_goes_on_from_an_iteration_that_was_cut_short_and_can_be_replayed(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("formicary.runners.stopping._GRACE_SECONDS", 0)
        assert formicary.solve("garden", algorithm="as", colonies=2, seconds=0, out="a.h5").solutions == 2
    formicary.resume("a.h5", iterations=3 * MAX_CHECKPOINTS, checkpoint_every=1)
    with formicary.Replay("a.h5") as replay:
        assert replay.checkpoints[0] == 1
        assert 2 not in replay.checkpoints
        assert replay.problem.length(replay.best(2)) == replay.file.history.cost[1].min()


@pytest.mark.parametrize("route", [{}, {"start": 5, "end": 9}])
def test_with_no_time_for_set_up_the_answer_is_a_quick_tour(route):
    result = formicary.solve(inputs.points(60_000), seconds=0, out="a.h5", **route)
    assert result.length == pytest.approx(oracle.tour_length(result.problem, result.tour))
    assert result.length < 1.5 * 0.7124e6 * 60_000**0.5
    assert [result.tour[0], result.tour[-1]] == list(route.values()) or not route
    with formicary.Replay("a.h5") as replay:
        assert (replay.checkpoints, replay.file.candidates, replay.result.tour) == ([], None, result.tour)
    assert "length" in formicary.report("a.h5", "a.html").read_text()


@pytest.mark.parametrize("matrix", [False, True])
def test_a_run_that_had_no_time_for_set_up_resumes_as_if_it_began_anew(matrix, monkeypatch):
    points = inputs.points(400)
    problem = np.linalg.norm(points[:, None] - points, axis=2) if matrix else points
    with monkeypatch.context() as patch:
        patch.setattr("formicary.envs.tsp.hurry._FOR_A_CITY", 1)
        patch.setattr("formicary.envs.tsp.hurry._SET_UP_OVER_FIRST_TOUR", 0)
        quick = formicary.solve(problem, colonies=2, seconds=100, iterations=1, out="a.h5")
    assert (quick.settings["colonies"], quick.iterations) == (1, 1)
    assert formicary.resume("a.h5", iterations=1).length <= quick.length
    fresh = formicary.solve(problem, colonies=2, iterations=30, out="b.h5")
    assert formicary.resume("a.h5", iterations=30).length == fresh.length < quick.length
    with formicary.Replay("a.h5") as resumed, formicary.Replay("b.h5") as unbroken:
        assert np.array_equal(resumed.file.candidates, unbroken.file.candidates)
        assert np.array_equal(resumed.visits(), unbroken.visits())
