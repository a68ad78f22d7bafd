import cProfile
import pstats
from dataclasses import dataclass

import numpy as np
import pytest
from scipy import sparse, stats

import formicary
from benchmarks import oracle
from formicary.runners.config import configure
from formicary.runners.run import Run
from formicary.runners.transport import Threads
from tests.support import SCHEDULES, TOPOLOGIES, answer, final_state, flags, random_tsp

STRATEGIES = [
    *("aoe-areas", "aoe", "aoe-visits", "migrants", "migrants:colony,all"),
    *("vector", "weighted", "weighted:quality", "matrix", "none"),
    *("aoe-recent", "mean", "mean-visits"),
]
PROBLEMS = {
    "tsp": (random_tsp("points", 15, 0), {"algorithm": ["focused", "acs", "mmas", "as"], "ants": 3}),
    "grid": (formicary.Gridworld(np.pad([[2]], 3)), {"ants": 2}),
}


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_with_every_topology_and_schedule(problem, strategy):
    problem, options = PROBLEMS[problem]
    for schedule in SCHEDULES:
        solutions = {}
        for topology in TOPOLOGIES:
            seen = []
            result = formicary.solve(
                problem,
                **options,
                sync=strategy,
                topology=topology,
                schedule=schedule,
                colonies=4,
                iterations=8,
                transport=Threads(1),
                observer=lambda config, progress, seen=seen: seen.append(progress),
            )
            assert seen[-1].synced_at.any() == (strategy != "none"), (schedule, topology)
            if isinstance(problem, formicary.TSP):
                assert result.cost == pytest.approx(oracle.tour_length(problem, result.tour))
                assert result.cost == pytest.approx(seen[-1].costs.min())
            else:
                assert result.reach > 0.5
            solutions[topology] = (result.solution.tolist(), seen[-1].costs.tolist())
        assert solutions["master"] == solutions["full"]


SAMPLE = [
    ("meadow", {"ants": 200}),
    ("garden", {"algorithm": "acs", "sync": "aoe", "topology": "master", "schedule": "every:3"}),
    ("meadow", {"algorithm": ["focused", "mmas"], "ants": 5, "topology": "random:2", "schedule": "each:2,3"}),
    ("garden", {"algorithm": "as", "sync": "migrants", "topology": "biring", "schedule": "plateau:1"}),
    ("rooms", {"topology": "ring", "schedule": "stagnation:1"}),
    ("rooms", {"algorithm": "q-learning", "sync": "aoe-visits", "schedule": "touch"}),
]


@pytest.mark.parametrize("number", range(len(SAMPLE)))
def test_five_colonies_match_bit_for_bit_on_threads_on_ranks_and_across_a_resume(number):
    name, options = SAMPLE[number]
    options = {**options, "colonies": 5, "seed": 7}
    formicary.solve(name, iterations=12, out="threads.h5", **options)
    for ranks in (1, 2, 3) if number < 2 else (2,):
        answer("run", name, *flags(options), "--iterations=12", f"--out={ranks}.h5", ranks=ranks)
        assert final_state(f"{ranks}.h5") == final_state("threads.h5")
    formicary.solve(name, iterations=3, out="resumed.h5", **options)
    formicary.resume("resumed.h5", iterations=7)
    answer("resume", "resumed.h5", "--iterations=12", ranks=2)
    assert final_state("resumed.h5") == final_state("threads.h5")


def test_a_sparse_topology_sends_only_to_neighbours():
    class Listening(Threads):
        def exchange(self, outgoing, senders):
            sent.update({rank: sorted(parcel) for rank, parcel in outgoing.items()})
            raise EOFError

    sent, problem, transport = {}, formicary.load("garden"), Listening(1)
    transport.rank, transport.size = 2, 8
    run = Run(problem, configure(problem, {"topology": "ring", "colonies": 8}, 1), transport)
    run.progress.iteration = 1
    with pytest.raises(EOFError):
        run.synchronise()
    assert sent == {2: [2], 3: [2]}


def test_a_topology_a_schedule_and_a_stop_rule_of_the_users_own():
    @dataclass(frozen=True)
    class Star:
        def sources(self, colonies, generator):
            return [[0]] * colonies

    @dataclass(frozen=True)
    class Squares:
        def due(self, progress):
            return progress.iteration**0.5 % 1 == 0

    @dataclass(frozen=True)
    class SyncedAt:
        iteration: int

        def reached(self, progress):
            return progress.synced_at.max() >= self.iteration

    formicary.solve("garden", colonies=3, topology=Star(), schedule=Squares(), stop=SyncedAt(4), out="a.h5")
    assert formicary.resume("a.h5", stop=SyncedAt(9)).iterations == 10
    with formicary.Replay("a.h5") as replay:
        assert replay.state("expert_after", colony=0) is None
        assert replay.state("expert_after", colony=1) is not None
        assert sorted(set(replay.history["iteration"][replay.history["synced"]])) == [1, 4, 9]


@pytest.mark.parametrize(
    ("problem", "algorithm"), [("garden", "focused"), ("garden", "acs"), ("rooms", "acs")]
)
def test_the_work_of_a_run_grows_with_its_colonies_and_not_with_their_square(problem, algorithm):
    def calls(colonies):
        with cProfile.Profile() as profile:
            options = {"algorithm": algorithm, "ants": 2, "iterations": 4, "schedule": "every:1"}
            formicary.solve(problem, colonies=colonies, transport=Threads(1), **options)
        return pstats.Stats(profile).total_calls

    calls(2)
    assert calls(400) < 4.5 * calls(100)


def test_dense_sparse_and_saved_heat_maps_agree_on_ranks_and_across_a_resume():
    heat = np.random.default_rng(2).random((50, 50)) ** 8
    np.save("heat.npy", heat)
    options, listed = {"algorithm": "as", "colonies": 2}, sparse.coo_matrix(heat)
    formicary.solve("garden", heuristic=heat, pheromone=heat, iterations=60, out="a.h5", **options)
    formicary.solve("garden", heuristic=listed, pheromone=listed, iterations=20, out="b.h5", **options)
    formicary.resume("b.h5", iterations=60)
    maps = ("--heuristic=heat.npy", "--pheromone=heat.npy")
    answer("run", "garden", *maps, "--algorithm=as", "--iterations=60", "--out=c.h5", ranks=2)
    assert final_state("a.h5") == final_state("b.h5") == final_state("c.h5")


def test_sharing_beats_independent_colonies_and_migrants():
    problem = random_tsp("points", 2500, 0)
    shared, *rivals = (
        [formicary.solve(problem, colonies=8, iterations=7, sync=sync, seed=seed).length for seed in range(5)]
        for sync in ("aoe-areas", "aoe-areas:loans", "none", "migrants")
    )
    assert max(stats.mannwhitneyu(shared, rival, alternative="less").pvalue for rival in rivals) < 0.01
