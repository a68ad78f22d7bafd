import contextlib
import multiprocessing
import os
import random
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

import formicary
from benchmarks.measuring import command
from formicary.runners.transport import Threads
from tests.support import answer, cli, final_state, flags, saved_iterations, wait_until

OPTIONS = {"colonies": 2, "ants": 20, "iterations": 11}
PLUGIN = """
import dataclasses, os, pathlib, sys, formicary
pathlib.Path(f"rank-{os.environ.get('PMI_RANK', 0)}").write_text(str(os.getpid()))

@formicary.register("failing")
@dataclasses.dataclass(frozen=True)
class Failing:
    how: str
    def share(self, colony):
        return colony.index
    def merge(self, own, heard):
        if own == 1:
            raise {"raise": ZeroDivisionError, "exit": SystemExit}[self.how]("the nest is flooded")
        return formicary.Lesson()
"""


def _run_or_resume(path):
    try:
        formicary.resume(path, checkpoint_every=1, transport=Threads(1))
    except formicary.InputError as error:
        assert "no such run" in str(error)  # noqa: PT017
        formicary.solve("garden", out=path, checkpoint_every=1, transport=Threads(1), **OPTIONS)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_fifty_kills_at_random_moments_each_resume_to_the_unbroken_result(monkeypatch):
    monkeypatch.setattr(
        "formicary.runners.store.writer.MAX_CHECKPOINTS", 7
    )  # so that it packs on the way too
    _run_or_resume("warm.h5")  # compiling must not count as the length of a run
    began = time.perf_counter()
    _run_or_resume("unbroken.h5")
    duration, expected, generator = time.perf_counter() - began, final_state("unbroken.h5"), random.Random(0)
    kills = 0
    for attempt in range(500):
        path = f"{attempt}.h5"
        process = multiprocessing.get_context("fork").Process(target=_run_or_resume, args=(path,))
        process.start()
        process.join(generator.uniform(0, duration))
        process.kill()
        process.join()
        assert process.exitcode in (0, -signal.SIGKILL)
        if saved_iterations(path):
            formicary.resume(path, transport=Threads(1))
        else:
            _run_or_resume(path)
        assert final_state(path) == expected
        assert not Path(f"{path}.parts").exists()
        kills += process.exitcode == -signal.SIGKILL
        if kills == 50:
            break
    assert kills == 50


@contextlib.contextmanager
def running(ranks=0):
    Path("plugin.py").write_text(PLUGIN)
    arguments = [
        "run",
        "garden",
        "--plugin=plugin.py",
        "--out=a.h5",
        "--seconds=200",
        "--checkpoint-every=20",
        "--colonies=2",
    ]
    with subprocess.Popen(
        command(*arguments, ranks=ranks), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        try:
            wait_until(lambda: saved_iterations("a.h5"))
            yield process, [int(path.read_text()) for path in sorted(Path().glob("rank-*"))]
        finally:
            process.terminate()


def assert_gone_and_resumable(process_ids):
    def alive(process_id):
        state = subprocess.run(
            ["ps", "-o", "stat=", "-p", str(process_id)], capture_output=True, text=True
        ).stdout
        return state.strip()[:1] not in ("", "Z")

    wait_until(lambda: not any(map(alive, process_ids)))
    total = saved_iterations("a.h5") + 2
    formicary.resume("a.h5", iterations=total)
    formicary.solve("garden", colonies=2, iterations=total, out="unbroken.h5")
    assert final_state("a.h5") == final_state("unbroken.h5")


@pytest.mark.parametrize(("number", "ranks"), [(signal.SIGINT, 0), (signal.SIGTERM, 0), (signal.SIGTERM, 2)])
def test_a_signal_saves_and_says_how_to_resume(number, ranks):
    with running(ranks) as (process, process_ids):
        process.send_signal(number)
        assert "formicary resume a.h5" in process.communicate(timeout=100)[0]
        assert process.returncode != 0
    assert not Path("a.h5.parts").exists()
    assert_gone_and_resumable(process_ids)


def test_a_killed_rank_ends_the_others():
    with running(ranks=2) as (process, process_ids):
        os.kill(process_ids[1], signal.SIGKILL)
        assert "signal 9" in process.communicate(timeout=100)[0]
    assert_gone_and_resumable(process_ids)


def test_a_second_writer_is_turned_away_and_a_reader_is_not():
    with running() as (process, _):
        for second in (lambda: formicary.resume("a.h5"), lambda: formicary.solve("garden", out="a.h5")):
            with pytest.raises(formicary.InputError, match="another process is writing"):
                second()
        assert answer("show", "a.h5")["stopped"] == "unfinished"
        assert process.poll() is None


def test_a_write_that_fails_loses_no_checkpoint():
    """A limit on file size stands in for a full disk: parts fit, and the packed file does not."""
    arguments = command(
        "run", "garden", "--out=a.h5", "--colonies=2", "--iterations=9", "--checkpoint-every=1"
    )
    formicary.solve("garden", iterations=2)
    done = subprocess.run(
        arguments,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000,) * 2),
    )
    assert done.returncode == 1
    assert "could not save a.h5: File too large; earlier checkpoints are safe" in done.stderr
    assert saved_iterations("a.h5") == 8
    assert_gone_and_resumable([])


@pytest.mark.parametrize("how", ["raise", "exit"])
def test_an_error_on_one_rank_ends_all_with_its_message(how):
    Path("plugin.py").write_text(PLUGIN)
    done = cli("run", "garden", "--plugin=plugin.py", f"--sync=failing:{how}", ranks=2)
    assert done.returncode != 0
    assert "rank 1 failed" in done.stderr
    assert "the nest is flooded" in done.stderr


def test_bad_input_under_mpi_is_reported_once():
    done = cli("run", "nowhere.tsp", ranks=2)
    assert (done.returncode, done.stderr.count("nowhere.tsp: no such file")) == (2, 1)


def test_a_mismatched_launcher_is_refused():
    done = cli("run", "garden", OMPI_COMM_WORLD_SIZE="2", OMPI_COMM_WORLD_RANK="0")
    assert done.returncode == 2
    assert "belongs to another MPI" in done.stderr
    assert not Path("runs").exists()


def test_threads_need_no_mpi():
    assert cli("run", "garden", *flags(OPTIONS), MPI4PY_LIBMPI="/nowhere/libmpi.so").returncode == 0
    done = cli("run", "garden", MPI4PY_LIBMPI="/nowhere/libmpi.so", PMI_RANK="0", PMI_SIZE="2")
    assert (done.returncode, "install the extra mpi" in done.stderr) == (2, True)


@pytest.mark.skipif(not shutil.which("mpiexec.openmpi"), reason="Debian's Open MPI is not installed")
def test_open_mpi_gives_the_same_result_and_is_refused_with_mpichs_library():
    def launch(**environment):
        as_root = ["--allow-run-as-root"] * (os.geteuid() == 0)
        loopback = ["--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"]
        launcher = ["mpiexec.openmpi", *as_root, *loopback, "--oversubscribe", "-n", "2"]
        arguments = launcher + command("run", "garden", "--out=a.h5", *flags(OPTIONS))
        return subprocess.run(
            arguments, env=os.environ | environment, capture_output=True, text=True, timeout=200
        )

    mismatched = launch()
    assert mismatched.returncode != 0
    assert "belongs to another MPI" in mismatched.stderr
    assert launch(MPI4PY_LIBMPI="libmpi.so.40").returncode == 0
    formicary.solve("garden", out="b.h5", **OPTIONS)
    assert final_state("a.h5") == final_state("b.h5")
