"""What a run spends beside its search: imports, compiling and saving."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import formicary
from benchmarks.inputs import USUAL, cities, fresh, grid
from benchmarks.measuring import command, table
from formicary.core.compiled.clock import working_clock
from formicary.runners.driver import Driver
from formicary.runners.store.writer import Writer


def starting():
    def row(name, arguments):
        with tempfile.TemporaryDirectory() as folder:
            timings = []
            for _ in range(4):
                began = time.perf_counter()
                subprocess.run(
                    arguments,
                    cwd=folder,
                    env=os.environ | {"NUMBA_CACHE_DIR": folder},
                    check=True,
                    capture_output=True,
                )
                timings.append(time.perf_counter() - began)
        return name, f"{timings[0]:.1f}", f"{np.median(timings[1:]):.2f}"

    making = "import formicary, gymnasium; env = gymnasium.make('formicary/{}-v0'); env.reset(); env.step(0)"
    commands = {
        "import formicary": [sys.executable, "-c", "import formicary"],
        "first step of the TSP env": [sys.executable, "-c", making.format("TSP")],
        "first step of the grid env": [sys.executable, "-c", making.format("Gridworld")],
        "run garden": command("run", "garden"),
        "run garden on 2 ranks": command("run", "garden", ranks=2),
        "run garden with ACS and AOE": command("run", "garden", "--algorithm=acs", "--sync=aoe"),
        "run garden with MAX-MIN and 3-opt": command(
            "run", "garden", "--algorithm=mmas", "--local-search=3opt", "--iterations=100"
        ),
        "run rooms": command("run", "rooms"),
        "run foraging": command("run", "foraging"),
    }
    table(
        "Seconds from command to answer",
        ["Command", "First, compiling", "Later"],
        (row(*each) for each in commands.items()),
    )


def saving():
    spent = []

    def timed(method):
        def call(*arguments):
            began = time.perf_counter()
            method(*arguments)
            spent.append(time.perf_counter() - began)

        return call

    def row(name, problem):
        spent.clear()
        began = working_clock()
        result = formicary.solve(problem, out=fresh())
        seconds = working_clock() - began
        return (
            name,
            seconds,
            f"{100 * sum(spent) / seconds:.1f}%",
            f"{Path(result.out).stat().st_size / 1e6:.1f}",
        )

    Driver._save, Writer.begin = timed(Driver._save), timed(Writer.begin)
    problems = {
        "garden": "garden",
        "meadow": "meadow",
        "10,000 cities": cities(USUAL),
        "100,000 cities": cities(10 * USUAL),
        "316 x 316 map": grid(10 * USUAL),
    }
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        table(
            "Saving in default runs",
            ["Problem", "Seconds", "Spent saving", "File, MB"],
            (row(*each) for each in problems.items()),
        )
