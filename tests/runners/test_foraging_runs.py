import numpy as np
import own_learner
import pytest

import formicary
from benchmarks import foraging
from tests.support import answer, cli, final_state

ID = "formicary/Foraging-v0"


def test_pheromone_doubles_what_is_brought_home():
    shared, none, private = (foraging.delivered(range(5), **each).mean() for each in foraging.TRAILS.values())
    assert shared > 2 * max(none, private)


def test_heavy_loads_pass_the_door_only_with_a_way_out_of_deadlocks():
    assert (foraging.delivered(range(10), task="door") == 3).mean() >= 0.9
    assert (foraging.delivered(range(10), task="door", recovery=False) == 3).mean() <= 0.3


def test_most_traffic_takes_the_short_bridge():
    assert np.mean([foraging.short_share(seed) for seed in range(10)]) > 0.75


def test_a_run_is_the_same_on_threads_on_ranks_and_across_a_resume_and_any_moment_replays():
    result = formicary.solve("foraging", colonies=3, steps=400, out="threads.h5", checkpoint_every=150)
    assert (
        answer("run", "foraging", "--colonies=3", "--steps=400", "--out=ranks.h5", ranks=2)["delivered"]
        == result.delivered
        > 0
    )
    formicary.solve("foraging", colonies=3, steps=170, out="resumed.h5")
    formicary.resume("resumed.h5", steps=400)
    assert final_state("threads.h5") == final_state("ranks.h5") == final_state("resumed.h5")
    live = formicary.make_colony("foraging", "foragers", index=1, colonies=3)
    live.iterate(233)
    with formicary.Replay("threads.h5") as replay:
        assert all(map(np.array_equal, replay.best(233, 1), live.problem.snapshot(live.world), strict=True))
        assert np.array_equal(replay.pheromone(233, 1), live.pheromone)
    assert "delivered" in formicary.report("threads.h5", "a.html").read_text()


def test_the_command_line_shapes_a_world_and_refuses_an_impossible_one():
    shape = ("--layout=rooms", "--size=20,30", "--nests=2", "--ants=9", "--collisions", "--no-regrow")
    printed = answer("run", "foraging", *shape, "--alpha=0", "--steps=300")
    assert (len(printed["delivered_by_nest"]), printed["settings"]["ants"]) == (2, 9)
    refused = cli("run", "foraging", "--task=door", "--ants=3")
    assert (refused.returncode, "needs 4 ants" in refused.stderr) == (2, True)


@pytest.mark.parametrize("algorithm", ["q-learning", own_learner.ExpectedSarsa])
def test_colonies_of_tabular_ants_share_a_table_and_resume(algorithm):
    options = {"env_options": {"task": "pair"}, "algorithm": algorithm, "colonies": 3}
    assert formicary.train(ID, steps=700, out="a.h5", **options).settings["sync"] == "aoe-recent"
    formicary.train(ID, steps=300, out="b.h5", **options)
    formicary.resume("b.h5", steps=700)
    assert final_state("a.h5") == final_state("b.h5")
    with formicary.Replay("a.h5") as replay:
        assert replay.visits().sum() == 2 * 700
