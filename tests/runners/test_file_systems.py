"""Damaged files, links, and systems that lack what Linux has."""

import errno
import os
import random
import stat
import subprocess
import sys
from pathlib import Path

import h5py
import pytest

import formicary
from formicary import InputError, Replay
from tests.support import ROOT, saved_iterations


def everything(path):
    with Replay(path) as replay:
        states = [replay.file.checkpoint(each) for each in replay.checkpoints]
        arrays = [replay.history, replay.file.candidates, replay.problem.coordinates, replay.visits(3)]
        arrays += [value for state in states for colony in state.colonies for value in colony.values()]
        facts = [replay.result.summary(), replay.config, replay.parent, replay.file.attrs, replay.checkpoints]
        return repr([*facts, *(state.progress for state in states)]), [each.tobytes() for each in arrays]


@pytest.mark.parametrize("where", ["anywhere", "text"])
def test_a_flipped_bit_is_refused_or_changes_nothing(where):
    formicary.solve("garden", colonies=2, ants=20, iterations=6, checkpoint_every=3, out="a.h5")
    content, expected, generator = Path("a.h5").read_bytes(), everything("a.h5"), random.Random(0)
    heap = content.index(b"GCOL")  # where HDF5 keeps text attributes
    places, flips = (range(len(content)), 1000) if where == "anywhere" else (range(heap, heap + 1200), 150)
    refused = 0
    for place in generator.sample(places, flips):
        damaged = bytearray(content)
        damaged[place] ^= 1 << generator.randrange(8)
        Path("a.h5").write_bytes(damaged)
        try:
            assert everything("a.h5") == expected, place
        except InputError:
            refused += 1
    assert refused > flips / 2 or where == "text"


def test_a_resume_mends_the_text_attributes_that_h5py_users_read():
    formicary.solve("garden", iterations=2, out="a.h5")
    Path("a.h5").write_bytes(Path("a.h5").read_bytes().replace(b"TSP\0", b"TSQ\0"))
    formicary.resume("a.h5", iterations=3)
    with h5py.File("a.h5") as file:
        assert (file["problem"].attrs["kind"], file.attrs["stopped"]) == ("TSP", "iterations")


def test_a_resume_through_a_link_goes_on_in_the_real_file():
    formicary.solve("garden", iterations=2, out="runs/real.h5")
    Path("latest.h5").symlink_to("runs/real.h5")
    formicary.resume("latest.h5", iterations=5)
    assert (Path("latest.h5").is_symlink(), saved_iterations("runs/real.h5")) == (True, 5)


@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_without_flock_or_a_sync_of_folders(number, monkeypatch):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    def second_writer(*_):
        with pytest.raises(InputError, match="another process is writing"):
            formicary.solve("garden", out="a.h5")

    monkeypatch.setattr("fcntl.flock", refuse)
    monkeypatch.setattr("os.fsync", lambda handle: stat.S_ISDIR(os.fstat(handle).st_mode) and refuse())
    formicary.solve("garden", iterations=2, out="a.h5", observer=second_writer)
    assert formicary.resume("a.h5", iterations=4).iterations == 4
    assert os.listdir() == ["a.h5"]


def test_what_windows_lacks_is_not_needed_and_spawned_workers_get_the_plugin():
    Path("plan.toml").write_text(
        'problems = ["garden"]\nseeds = 2\n[defaults]\n'
        'algorithm = "acs"\ncolonies = 2\niterations = 2\nsync = "strongest"'
    )
    script = f"""
import multiprocessing, os, signal, sys
del signal.SIGUSR1, os.sched_getaffinity
opened, context, os.cpu_count = os.open, multiprocessing.get_context, lambda: 2
multiprocessing.get_context = lambda _=None: context("spawn")
def no_folders(path, *more, **named):
    if os.path.isdir(path):
        raise PermissionError(13, "Permission denied")
    return opened(path, *more, **named)
import formicary, filelock
os.open = no_folders
formicary.solve("garden", iterations=2, out="a.h5")
from formicary.runners.cli.commands import main
sys.argv = ["formicary", "study", "plan.toml", "--out=out", "--plugin={ROOT}/examples/own_strategy.py"]
main()
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=200)
    assert (saved_iterations("a.h5"), Path("out/study.md").exists()) == (2, True)
