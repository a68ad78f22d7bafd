"""A run as a guest in somebody's MPI program."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import formicary
from benchmarks.measuring import MPIEXEC
from tests.support import cli

PRELUDE = """
import formicary, numpy, pytest
from mpi4py import MPI
world = MPI.COMM_WORLD
points = numpy.random.default_rng(world.rank).random((30, 2))
"""


def on_ranks(body, ranks=2, prelude=PRELUDE, launcher=()):
    Path("script.py").write_text(prelude + body)
    done = subprocess.run(
        [MPIEXEC, *launcher, "-n", str(ranks), sys.executable, "script.py"],
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(autouse=True)
def _compiled():
    formicary.solve("garden", colonies=2)


def test_ranks_that_ask_for_different_runs_are_refused():
    on_ranks("""
numpy.savetxt(f"{world.rank}.csv", points, delimiter=",")
for problem, options in [(points, {}), (f"{world.rank}.csv", {}), ("garden", {"seed": world.rank}),
                         ("garden", {"start": world.rank}), ("garden" if world.rank else points, {})]:
    with pytest.raises(formicary.InputError, match="ranks 0 and 1 differ.*comm=MPI.COMM_SELF"):
        formicary.solve(problem, **options)
assert formicary.solve(world.bcast(points)).settings["colonies"] == 2
""")


def test_each_communicator_makes_its_own_run_and_writes_its_own_files():
    on_ranks(
        """
group = world.Split(world.rank % 2)
result = formicary.solve(own := group.bcast(points), comm=group, out=f"{world.rank % 2}.h5")
assert result.settings["colonies"] == group.size
assert result.length == formicary.TSP(own).length(result.tour)
result.write_tour(f"{world.rank % 2}.csv")
assert formicary.resume(result.out, comm=group, iterations=20).iterations == 20
""",
        ranks=3,
    )
    assert Path("0.csv").read_text() != Path("1.csv").read_text()


def test_a_call_on_one_rank_alone_is_refused_and_works_with_its_own_communicator():
    on_ranks("""
import formicary.runners.transport
formicary.runners.transport._SECONDS_TO_JOIN = 0.5
if world.rank == 0:
    with pytest.raises(formicary.InputError, match="comm=MPI.COMM_SELF"):
        formicary.solve(points)
    assert len(formicary.solve(points, comm=MPI.COMM_SELF).tour) == 30
world.barrier()
""")


def test_the_hosts_own_messages_are_left_alone():
    on_ranks("""
request = world.isend("mine", 1 - world.rank)
formicary.solve("garden")
assert world.recv(source=1 - world.rank) == "mine"
request.wait()
""")


def test_no_large_message_goes_through_a_gather():
    """Gathers count their bytes in 32 bits, which a matrix of 16,384 cities exceeds."""
    on_ranks("""
import pickle
from formicary.runners.transport import Ranks

class Narrow(MPI.Intracomm):
    def allgather(self, message):
        assert len(pickle.dumps(message)) < 100_000
        return super().allgather(message)

gathered = Ranks(Narrow(world)).together(lambda: numpy.full(10**6 if world.rank else 3, world.rank))
assert [each.sum() for each in gathered] == [0, 10**6]
""")


def test_an_abort_that_returns_leaves_the_first_error():
    on_ranks(
        """
from formicary.runners.transport import Ranks

class Lenient(MPI.Intracomm):
    def Abort(self, code):
        pass

with pytest.raises(MPI.Exception):
    Ranks(Lenient(world)).exchange({5: "for a rank that there is not"}, [])
""",
        ranks=1,
    )


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_ranks_subprocesses_and_pools_run_on_threads(ranks):
    body = """
def length(seed):
    return formicary.solve("garden", seed=seed).length

if __name__ == "__main__":
    subprocess.run([sys.executable, "-m", "formicary", "run", "garden"], check=True)
    assert length(0) == 5801
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(length, [1]) == [5801]
"""
    printed = on_ranks(body, ranks, "import formicary, multiprocessing, subprocess, sys\n")
    assert printed.count("garden: length") == ranks


def test_hydra_with_a_port_starts_ranks():
    body = "assert formicary.solve('garden', out='a.h5').settings['colonies'] == 3"
    on_ranks(body, 3, "import formicary\n", ["-pmi-port", "-localhost", "127.0.0.1"])


@pytest.mark.parametrize(
    ("variables", "remedy"),
    [
        ({"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "2"}, "--mpi=pmi2"),
        ({"PALS_RANKID": "0", "PALS_LOCAL_SIZE": "2"}, "MPI4PY_LIBMPI"),
    ],
)
def test_tasks_that_cannot_find_each_other_are_told_what_to_pass(variables, remedy):
    done = cli("run", "garden", **variables)
    assert (done.returncode, remedy in done.stderr, os.listdir()) == (2, True, [])
    assert cli("run", "garden", FORMICARY_MPI="off", **variables).returncode == 0


def test_a_batch_script_is_no_rank():
    assert cli("run", "garden", SLURM_PROCID="0", SLURM_NTASKS="16").returncode == 0
