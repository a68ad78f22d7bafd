"""A run saves, and then its host gets the signal as if the run had not been there."""

import concurrent.futures
import os
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import formicary
from benchmarks.measuring import command
from tests.support import final_state, saved_iterations

OPTIONS = {"algorithm": "acs", "colonies": 2, "iterations": 6, "checkpoint_every": 3}


def sending(number, iteration):
    def observer(config, progress):
        if progress.iteration == iteration:
            signal.raise_signal(number)

    return observer


@pytest.fixture
def handle():
    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGUSR1)}
    yield signal.signal
    for number, handler in before.items():
        signal.signal(number, handler)


@pytest.mark.parametrize(("iteration", "stopped"), [(1, "interrupted"), (6, "iterations")])
def test_ctrl_c_is_not_swallowed_even_in_the_last_stride(iteration, stopped, handle):
    handle(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(formicary.Interrupted) as caught:
        formicary.solve("garden", out="a.h5", observer=sending(signal.SIGINT, iteration), **OPTIONS)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.result.stopped, copy.signal, copy.out) == (stopped, signal.SIGINT, "a.h5")
    assert copy.result.iterations == saved_iterations("a.h5")


def test_ctrl_c_in_set_up_acts_at_once_and_leaves_no_file(monkeypatch, handle, tmp_path):
    handle(signal.SIGINT, signal.default_int_handler)
    monkeypatch.setattr(
        formicary.TSP, "zone", lambda *_: signal.raise_signal(signal.SIGINT) or pytest.fail("went on")
    )
    with pytest.raises(formicary.Interrupted):
        formicary.solve("garden", out="a.h5")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("iteration", [1, 6])
@pytest.mark.parametrize("name", ["SIGTERM", "SIGUSR1"])
def test_a_signal_that_the_host_leaves_to_the_system_ends_it_once_the_run_is_saved(name, iteration):
    script = (
        f"import formicary, signal; formicary.solve('garden', out='a.h5', **{OPTIONS}, "
        f"observer=lambda _, now: now.iteration == {iteration} and signal.raise_signal(signal.{name}))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == -getattr(signal, name)
    assert saved_iterations("a.h5") >= iteration
    assert not Path("a.h5.parts").exists()


def test_an_ignored_signal_and_a_handler_that_returns_let_the_run_go_on(handle):
    saved = []
    handle(signal.SIGINT, signal.SIG_IGN)
    handle(signal.SIGUSR1, own := lambda *_: saved.append(saved_iterations("SIGUSR1.h5")))
    formicary.solve("garden", out="quiet.h5", **OPTIONS)
    for number in (signal.SIGINT, signal.SIGUSR1):
        try:
            formicary.solve("garden", out=f"{number.name}.h5", observer=sending(number, 1), **OPTIONS)
        except KeyboardInterrupt:
            pytest.fail(f"{number.name} ended the run")
        assert final_state(f"{number.name}.h5") == final_state("quiet.h5")
    assert len(saved) == 1
    assert 1 < saved[0] < 6
    assert (signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGUSR1)) == (signal.SIG_IGN, own)


def test_a_handler_that_exits_finds_the_run_saved(handle):
    handle(signal.SIGUSR1, lambda *_: sys.exit(7))
    with pytest.raises((SystemExit, KeyboardInterrupt), match="7"):
        formicary.solve("garden", out="a.h5", observer=sending(signal.SIGUSR1, 1), **OPTIONS)
    with formicary.Replay("a.h5") as replay:
        assert replay.result.stopped == "interrupted"


def test_a_run_off_the_main_thread_leaves_signals_alone():
    with concurrent.futures.ThreadPoolExecutor() as pool:
        assert pool.submit(formicary.solve, "garden", **OPTIONS).result().iterations == 6


def test_ctrl_c_gives_up_compiling():
    with subprocess.Popen(
        command("run", "garden"),
        stderr=subprocess.PIPE,
        env=os.environ | {"NUMBA_CACHE_DIR": "kernels"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert b"Compiling" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=200)[1].strip(), process.returncode) == (b"", 130)
    assert not list(Path("kernels").rglob("*descend*"))
