"""Every feature through every interface, on a usual input and on one ten times its size.

The inputs are random, and no default was tuned on them. A growth near 10 is linear.
"""

import contextlib
import functools
import os
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo

import formicary
from benchmarks.measuring import command, run_parts, table
from formicary.envs.compiled.cache import working_clock
from formicary.runners.config import configure
from formicary.runners.driver import Driver
from formicary.runners.run import Run
from formicary.runners.store.writer import Writer
from formicary.runners.transport import Threads
from formicary.sync import parts

USUAL = 10_000  # cities, cells or entries of a matrix


def fresh(suffix=".h5"):
    return uuid.uuid4().hex + suffix


@functools.cache
def points(size):
    return np.random.default_rng(size).random((size, 2)) * 1e6


@functools.cache
def cities(size):
    return formicary.TSP(points(size), metric="rounded")


@functools.cache
def grid(size):
    env = gymnasium.make("formicary/Gridworld-v0", layout="scatter", size=int(size**0.5), goal_count=3)
    env.reset(seed=size)
    return env.problem


@functools.cache
def file_of(kind, size):
    path, side = fresh(f".{kind.split()[0]}"), int((10 * size) ** 0.5)
    if kind == "tsp":
        header = f"DIMENSION: {size}\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION"
        np.savetxt(
            path, np.column_stack([np.arange(size) + 1, points(size)]), "%d", header=header, comments=""
        )
    elif kind == "txt":
        np.savetxt(path, np.array(list(".#G"))[grid(size).cells], "%s", "")
    elif kind == "csv matrix":
        np.savetxt(path, np.random.default_rng(0).integers(1, 999, (side, side)), "%d", ",")
    else:
        np.savetxt(
            path,
            points(size),
            "%.2f",
            ";" if "comma" in kind else ",",
            header="x;y" if "comma" in kind else "x,y",
            comments="",
        )
        Path(path).write_text(Path(path).read_text().replace(".", "," if "comma" in kind else "."))
    return path


@functools.cache
def saved(problem, size):
    return formicary.solve(problem(size), colonies=2, iterations=6, checkpoint_every=3, out=fresh()).out


def run_of(problem, **options):
    run = Run(problem, configure(problem, {"colonies": 4, "schedule": "every:1", **options}, 1), Threads(1))
    run.advance_to(3)
    return run


def stepping(env, actions, steps=100):
    def work():
        env.reset(seed=0)
        for _ in range(steps):
            env.step(actions)

    return work


def launch(*arguments, ranks=0):
    return subprocess.run(command(*arguments, ranks=ranks), check=True, capture_output=True)


def replayed(path, iteration):
    with formicary.Replay(path) as replay:
        replay.pheromone(iteration, 1)


def cases():
    """Each is a name, and a function that makes an input of some size ready and returns the work."""
    later = functools.partial
    for kind in ("tsp", "csv", "csv with decimal commas", "csv matrix", "txt"):
        yield f"load {kind}", lambda size, kind=kind: later(formicary.load, file_of(kind, size))
    for algorithm in ("focused", "acs"):
        yield (
            f"set up {algorithm}",
            lambda size, name=algorithm: later(formicary.make_colony, points(size), name),
        )
    for algorithm in ("focused", "acs", "as", "mmas"):
        yield (
            f"iterate {algorithm}",
            lambda size, name=algorithm: formicary.make_colony(cities(size), name).iterate,
        )
    for search in ("2opt", "oropt", "3opt", "lk"):
        yield (
            f"iterate acs with {search}",
            lambda size, name=search: formicary.make_colony(cities(size // 10), local_search=name).iterate,
        )
    for algorithm in ("acs", "q-learning"):
        yield (
            f"solve a grid with {algorithm}",
            lambda size, name=algorithm: later(formicary.solve, grid(size // 4), algorithm=name),
        )
    for strategy in parts.names("strategy"):
        yield (
            f"sync by {strategy}",
            lambda size, strategy=strategy: Syncing(run_of(cities(size), sync=strategy)),
        )
    for name, problem in (("tour", cities), ("grid", grid)):
        yield (
            f"solve and save a {name}",
            lambda size, p=problem: lambda: formicary.solve(p(size), iterations=3, out=fresh()),
        )
        yield f"resume a {name}", lambda size, p=problem: later(formicary.resume, saved(p, size))
        yield f"branch a {name}", lambda size, p=problem: lambda: formicary.branch(saved(p, size), 4, fresh())
        yield f"replay a stored {name}", lambda size, p=problem: later(replayed, saved(p, size), 3)
        yield f"recompute a {name}", lambda size, p=problem: later(replayed, saved(p, size), 4)
        yield f"report a {name}", lambda size, p=problem: later(formicary.report, saved(p, size), "page.html")
    for name, ranks in (("command line", 0), ("mpiexec", 2)):
        yield (
            f"run by {name}",
            lambda size, r=ranks: later(launch, "run", file_of("tsp", size), "--iterations=3", ranks=r),
        )
        yield f"resume by {name}", lambda size, r=ranks: later(launch, "resume", saved(cities, size), ranks=r)
    yield "show by command line", lambda size: later(launch, "show", saved(cities, size))
    yield (
        "report by command line",
        lambda size: later(launch, "report", saved(cities, size), "--out=page.html"),
    )
    yield from environment_cases()


class Syncing:
    """A sync, with an untimed iteration before it so that there is something to tell."""

    def __init__(self, run):
        self.prepare = lambda: run.advance(1)
        self.run = run

    def __call__(self):
        self.run.synchronise()


def environment_cases():
    worlds = {"TSP": lambda size: ("formicary/TSP-v0", {"cities": size // 100})}
    for view in ("position", "local", "map"):
        worlds[f"grid {view}"] = lambda size, view=view: (
            "formicary/Gridworld-v0",
            {"layout": "maze", "size": int(size**0.5) // 4, "view": view},
        )

    def single(name, options):
        return stepping(gymnasium.make(name, **options), 0)

    def batch(name, options):
        return stepping(gymnasium.make_vec(name, 256, **options), np.zeros(256, int))

    def agents(name, options):
        env = pettingzoo.make("parallel", name, colonies=8, trail=True, **options)
        return stepping(env, dict.fromkeys(env.possible_agents, 0))

    def prepared(face, world, form, size):
        name, options = world(size)
        return face(name, {**options, "observation": form})

    for label, world in worlds.items():
        for face in (single, batch, agents):
            for form in ("dict", "flat", "rllib"):
                yield f"{label}, {face.__name__}, {form}", functools.partial(prepared, face, world, form)


def milliseconds(work):
    """The best of up to three goes, compiling left out."""
    timings = []
    while len(timings) < 3 and sum(timings) < 1:
        getattr(work, "prepare", lambda: None)()
        began = working_clock()
        work()
        timings.append(working_clock() - began)
    return 1000 * min(timings)


def features():
    def row(name, prepare):
        usual, large = (milliseconds(prepare(size)) for size in (USUAL, 10 * USUAL))
        return name, f"{usual:,.1f}", f"{large:,.1f}", f"{large / usual:.1f}"

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        table("Milliseconds", ["Path", "Usual", "Ten times", "Growth"], (row(*case) for case in cases()))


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


if __name__ == "__main__":
    run_parts(features, starting, saving)
