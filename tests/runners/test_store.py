from pathlib import Path

import h5py
import numpy as np
import pytest

import formicary
from formicary import InputError, Replay
from formicary.runners.history import FULL_ROWS, History
from formicary.runners.store.writer import MAX_CHECKPOINTS, checkpoints_to_keep
from tests.support import final_state, report_of

RUNS = [
    ("meadow", {"colonies": 3, "ants": 60}),
    ("garden", {"colonies": 3, "algorithm": "acs", "sync": "aoe", "schedule": "every:4"}),
    ("rooms", {"colonies": 3, "sync": "aoe", "schedule": "plateau:2"}),
]


def test_a_run_opens_in_plain_h5py(tmp_path):
    result = formicary.solve("garden", out="a.h5", iterations=10, **RUNS[1][1])
    assert [path.name for path in tmp_path.iterdir()] == ["a.h5"]
    with h5py.File("a.h5") as file:
        assert file.attrs["version"] == 6
        assert file["history/cost"].shape == (10, 3)
        assert file["history/cost"][-1].min() == file["best"].attrs["cost"] == result.length
        assert np.flatnonzero(file["history/synced"][:, 0]).tolist() == [3, 7]
        colony = file["checkpoints/000000000010/colonies/2"]
        assert {colony[name].shape for name in ("pheromone", "visits", "expert_before", "expert_after")} == {
            (1000,)
        }


@pytest.mark.parametrize(("name", "options"), RUNS)
def test_a_recomputed_iteration_equals_a_run_stopped_there(name, options):
    formicary.solve(name, iterations=20, checkpoint_every=8, out="long.h5", **options)
    with Replay("long.h5") as long:
        assert long.checkpoints == [8, 16, 20]
        for iteration in (13, 4, 5, 17, 8):
            result = formicary.solve(name, iterations=iteration, out=f"{iteration}.h5", **options)
            with Replay(result.out) as short:
                for colony in range(3):
                    for array in ("pheromone", "visits", "best"):
                        assert np.array_equal(
                            long.state(array, iteration, colony), short.state(array, colony=colony)
                        )
                    assert np.array_equal(
                        long.expertise(iteration, colony, True), short.expertise(None, colony, True)
                    )
                assert len(long.slots) == len(short.pheromone())


@pytest.mark.parametrize("options", [RUNS[0][1], {"algorithm": "acs", "open_path": True}])
def test_a_saved_run_keeps_its_slots_when_a_later_release_would_choose_others(options, monkeypatch):
    formicary.solve("meadow", iterations=8, out="whole.h5", **options)
    formicary.solve("meadow", iterations=4, out="a.h5", **options)
    with h5py.File("a.h5") as file:
        heads = file["candidates"][:].ravel()
    monkeypatch.delattr("formicary.envs.tsp.neighbours.Neighbourhood.candidates")
    formicary.resume("a.h5", iterations=8)
    formicary.branch("a.h5", 2, "b.h5")
    assert final_state("a.h5") == final_state("b.h5") == final_state("whole.h5")
    with Replay("b.h5") as replay:
        assert np.array_equal(replay.slots[:, 1], heads)


@pytest.mark.parametrize("city", [0, 50])
def test_saved_candidates_that_are_no_edges_are_refused(city):
    formicary.solve("garden", iterations=2, out="a.h5")
    with h5py.File("a.h5", "r+") as file:
        file["candidates"][0, 0] = city
    with pytest.raises(InputError, match="saved candidates"):
        formicary.resume("a.h5", iterations=4)


def test_a_sync_changes_pheromone_and_widens_expertise():
    formicary.solve("rooms", colonies=3, sync="aoe-visits", schedule="once:5", iterations=9, out="a.h5")
    with Replay("a.h5") as replay:
        assert not np.array_equal(replay.pheromone(5), replay.pheromone(5, synced=True))
        assert np.array_equal(replay.pheromone(6), replay.pheromone(6, synced=True))
        assert replay.expertise(5).sum() < replay.expertise(5, synced=True).sum()
        assert np.array_equal(replay.expertise(5), replay.state("expert_before"))
        assert replay.policy().shape == (20, 29)
        with pytest.raises(InputError, match="from 0 to 9"):
            replay.pheromone(10)


@pytest.mark.parametrize(("name", "options"), RUNS)
@pytest.mark.parametrize("at", [0, 8, 11, 20])
def test_a_branch_with_nothing_changed_equals_its_parent(name, options, at):
    formicary.solve(name, iterations=20, checkpoint_every=8, out="a.h5", **options)
    formicary.branch("a.h5", at, "b.h5")
    assert final_state("b.h5") == final_state("a.h5")


@pytest.mark.parametrize(("name", "options"), RUNS)
@pytest.mark.parametrize("sync", ["weighted", "aoe-areas:areas"])
def test_a_changed_branch_shares_its_past_and_replays_its_future(name, options, sync):
    formicary.solve(name, iterations=20, out="a.h5", **options)
    formicary.branch("a.h5", 9, "b.h5", sync=sync, schedule="every:3", iterations=25)
    formicary.branch("b.h5", 5, "c.h5")
    assert final_state("c.h5") == final_state("b.h5")
    with Replay("a.h5") as parent, Replay("b.h5") as child:
        assert child.parent["iteration"] == 9
        assert np.array_equal(parent.pheromone(7), child.pheromone(7))
        assert not np.array_equal(parent.visits(15), child.visits(15))


def test_a_long_run_stays_bounded():
    formicary.solve("garden", algorithm="acs", colonies=1, iterations=100, checkpoint_every=1, out="a.h5")
    with Replay("a.h5") as replay:
        assert len(replay.checkpoints) == MAX_CHECKPOINTS
        assert np.diff([0, *replay.checkpoints]).max() <= 8
        assert len(replay.history) == 100
    assert checkpoints_to_keep([1, 2, 3], 2**30) == [3]
    iterations = np.arange(1, 2**20)
    history = History.joined([History(iterations, iterations, iterations[:, None], iterations[:, None])])
    assert len(history.iteration) == 8 * FULL_ROWS


def test_stops():
    options = {"algorithm": "acs", "colonies": 2}
    formicary.solve("garden", iterations=400, out="a.h5", **options)
    with Replay("a.h5") as replay:
        best = replay.file.history.cost.min(axis=1)
    assert formicary.solve("garden", target=best[-1], **options).iterations == best.argmin() + 1
    idle = next(row for row in range(30, 400) if best[row] == best[row - 30])
    assert formicary.solve("garden", patience=30, **options).iterations == idle + 1
    assert formicary.solve("garden", seconds=0.05, **options).stopped == "seconds"


def test_a_run_is_never_overwritten():
    Path("a.h5").write_text("mine")
    with pytest.raises(InputError, match="never overwritten"):
        formicary.solve("garden", out="a.h5")
    assert Path("a.h5").read_text() == "mine"
    assert len({formicary.solve("garden", iterations=1, out=True).out for _ in range(3)}) == 3


@pytest.mark.parametrize("harm", ["text", "cut", "flipped", "foreign", "newer"])
def test_a_bad_file_gets_a_message_and_is_left_as_it_was(harm, tmp_path):
    path = Path(formicary.solve("garden", iterations=2, out="a.h5").out)
    content = bytearray(path.read_bytes())
    with h5py.File(path, "r+") as file:
        content[
            file["checkpoints/000000000002/colonies/0/pheromone"].id.get_chunk_info(0).byte_offset + 9
        ] ^= 1
        file.attrs.update({"version": 7} if harm == "newer" else {})
        if harm == "foreign":
            file.attrs.clear()
    path.write_bytes(
        {"text": b"hello", "cut": content[:9000], "flipped": content}.get(harm) or path.read_bytes()
    )
    before = path.read_bytes()
    with pytest.raises(
        InputError,
        match="a.h5: .*" + {"foreign": "not a formicary run", "newer": "upgrade"}.get(harm, "damaged"),
    ):
        formicary.resume(path, iterations=5)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [tmp_path / "a.h5"]


def test_an_iteration_that_recomputes_differently_is_refused_and_left_out_of_the_report(monkeypatch):
    formicary.solve("meadow", algorithm="acs", colonies=1, iterations=8, checkpoint_every=4, out="a.h5")
    monkeypatch.setattr("formicary.agents.learner.new_stream", lambda *_: np.arange(4, dtype=np.uint64))
    with Replay("a.h5") as replay, pytest.raises(formicary.InputError, match=r"checkpoints at \[4, 8\]"):
        replay.best(2)
    assert list(report_of("a.h5")["runs"][0]["pictures"]["solution"]) == ["4", "8"]


@pytest.mark.parametrize("schedule", ["touch", "ratio:0.1", "plateau:2"])
def test_a_branchs_schedule_starts_afresh_and_is_recomputed_alike(schedule):
    formicary.solve("rooms", colonies=3, iterations=12, out="a.h5")
    formicary.branch("a.h5", np.int64(6), "b.h5", sync="matrix", schedule=schedule)
    formicary.branch("b.h5", 3, "c.h5")
    assert final_state("c.h5") == final_state("b.h5")
    with Replay("b.h5") as replay:
        assert replay.file.history.synced[5:].any()
        assert replay.state("expert_after") is None


def test_a_run_refused_in_set_up_leaves_no_file(monkeypatch, tmp_path):
    monkeypatch.setattr("formicary.envs.tsp.problem.MAX_SLOTS", 10)
    for out, message in (("a.h5", "candidate edges"), (".", "is a folder")):
        with pytest.raises(InputError, match=message):
            formicary.solve("garden", out=out)
    assert not list(tmp_path.iterdir())
