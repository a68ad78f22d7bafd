"""Readers, algorithms, syncs and environments, on a usual input and on one ten times its size.

A growth near 10 is linear.
"""

import contextlib
import functools
import hashlib
import tempfile
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest import mock

import gymnasium
import numpy as np
import pettingzoo
import pooch

import formicary
from benchmarks.inputs import USUAL, cities, file_of, fresh, grid, points, saved
from benchmarks.measuring import run_parts, table
from benchmarks.overheads import saving, starting
from formicary.core import registry
from formicary.core.compiled.clock import working_clock
from formicary.runners.config import configure
from formicary.runners.run import Run
from formicary.runners.transport import Threads


def run_of(problem, **options):
    run = Run(
        problem,
        configure(
            problem,
            {"colonies": 4, "schedule": "every:1", "local_search": "3opt", "area_size": 0, **options},
            1,
        ),
        Threads(1),
    )
    while run.colonies[0].phase != "crossing":
        run.advance_to(run.progress.iteration + 1)
    return run


def first_round(problem):
    colony = formicary.make_colony(problem, "focused", area_size=0)
    while colony.round < 2:
        colony.iterate()


def stepping(env, actions, steps=100):
    def work():
        env.reset(seed=0)
        for _ in range(steps):
            env.step(actions)

    return work


def write_tour(result):
    result.write_tour(path := fresh(".csv"))
    return path


def watched(path):
    with formicary.watch(path) as server:
        status = server.follower.status()
        server.follower.picture("solution", status["run"]["moments"]["solution"][-1])


class OneFile(SimpleHTTPRequestHandler):
    def translate_path(self, path):
        return Path(path).name

    def log_message(self, *_):
        pass


def downloaded(name):
    row = {"file": name, "sha256": hashlib.sha256(Path(name).read_bytes()).hexdigest()}
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), OneFile) as server,
        mock.patch("formicary.data.catalogue", return_value=[row]),
        mock.patch("formicary.runners.downloads.download_folder", return_value=Path(fresh(""))),
    ):
        pooch.get_logger().setLevel("WARNING")
        threading.Thread(target=server.handle_request).start()
        formicary.download(name, source=f"http://127.0.0.1:{server.server_port}")


def studied(seeds):
    plan = f"problems = ['garden']\nseeds = {seeds}\n[defaults]\nalgorithm = 'acs'\niterations = 200"
    Path("plan.toml").write_text(plan)
    formicary.study("plan.toml", fresh(""))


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
    yield "a first round of focused ants", lambda size: later(first_round, cities(size))
    for algorithm in ("acs", "as", "mmas"):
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
    for strategy in registry.names("strategy"):
        yield (
            f"sync by {strategy}",
            lambda size, strategy=strategy: Syncing(run_of(cities(size), sync=strategy)),
        )
    yield "write a tour", lambda size: later(write_tour, formicary.Replay(saved(cities, size)).result)
    yield "watch's first page", lambda size: later(watched, saved(cities, size))
    yield "download from loopback", lambda size: later(downloaded, file_of("tsp", size))
    yield "study", lambda size: later(studied, seeds=size // 500)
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

    def drawing(world, size):
        name, options = world(size)
        env = gymnasium.make(name, render_mode="rgb_array", **options)
        env.reset(seed=0)
        return env.render

    def prepared(face, world, form, size):
        name, options = world(size)
        return face(name, {**options, "observation": form})

    for label, world in worlds.items():
        for face in (single, batch, agents):
            for form in ("dict", "flat", "rllib"):
                yield f"{label}, {face.__name__}, {form}", functools.partial(prepared, face, world, form)
        yield f"{label}, picture", functools.partial(drawing, world)


def milliseconds(work):
    """The best of two or three goes, compiling left out."""
    timings = []
    while len(timings) < 3 and (sum(timings) < 1 or len(timings) < 2):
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


def walking():
    """A third size tells a problem that has outgrown the processor's cache from work that is not linear."""
    sizes = (USUAL, 10 * USUAL, 100 * USUAL)

    def step(algorithm, size):
        colony = formicary.make_colony(cities(size), algorithm, ants=10)
        return f"{1e6 * milliseconds(colony.iterate) / (10 * size):.0f}"

    rows = ((name, *(step(name, size) for size in sizes)) for name in ("acs", "as", "mmas"))
    table("Nanoseconds for an ant's step", ["Cities", *(f"{size:,}" for size in sizes)], rows)


if __name__ == "__main__":
    run_parts(features, walking, starting, saving)
