"""The files in tests/data are as commit a394455 wrote them."""

import shutil

import h5py
import numpy as np
import pytest

import formicary
from benchmarks import oracle
from formicary import Replay
from tests.support import ROOT, final_state

WRITTEN_BY = {
    "garden": ("garden", {"algorithm": "acs", "candidates": 6, "sync": "aoe", "schedule": "every:2"}),
    "rooms": ("rooms", {}),
    "focused": ("garden", {"ants": 20}),
}


def copy_of(name):
    for path in ROOT.glob(f"tests/data/version-1-{name}.h5*"):
        (shutil.copytree if path.is_dir() else shutil.copy)(path, path.name)
    return f"version-1-{name}.h5"


@pytest.mark.parametrize("name", WRITTEN_BY)
def test_a_finished_run_opens_whole_and_goes_on_as_an_unbroken_one(name):
    path, (problem, options) = copy_of(name), WRITTEN_BY[name]
    with Replay(path) as replay:
        assert (replay.checkpoints, replay.colonies, len(replay.history)) == ([3, 6], 2, 12)
        assert replay.result.cost == replay.history["cost"][-2:].min()
        earlier = replay.pheromone(3, 1)
        # Recomputing from the first checkpoint must lead to the second.
        run = replay.rebuild(3)
        run.advance_to(6)
        assert np.array_equal(run.colonies[1].visits, replay.visits(6, 1))
    formicary.resume(path, iterations=9)
    formicary.solve(problem, colonies=2, iterations=9, out="unbroken.h5", **options)
    assert final_state(path) == final_state("unbroken.h5")
    with Replay(path) as replay:
        assert (replay.checkpoints, replay.file.attrs["version"]) == ([3, 6, 9], 6)
        assert np.array_equal(replay.pheromone(3, 1), earlier)


def test_a_killed_run_opens_and_resumes():
    path = copy_of("killed")
    with Replay(path) as replay:
        assert (replay.checkpoints, replay.result.stopped) == ([2, 4], "unfinished")
    formicary.resume(path, checkpoint_every=1)
    formicary.solve("garden", ants=20, colonies=2, iterations=9, out="unbroken.h5")
    assert final_state(path) == final_state("unbroken.h5")


def test_the_costs_of_an_open_path_with_penalties_become_its_lengths():
    path = copy_of("path")
    with h5py.File(path) as file:
        tolled = file["checkpoints/000000000003/colonies/1"].attrs["cost"]
    with Replay(path) as replay:
        assert replay.result.names[0] == "c"
        assert replay.state("cost", 3, 1) == oracle.tour_length(replay.problem, replay.best(3, 1)) < tolled
    result = formicary.resume(path, iterations=60)
    assert result.cost == result.length == oracle.shortest_length(result.problem)
    with Replay(path) as replay:
        assert replay.state("cost", 3, 1) < tolled
