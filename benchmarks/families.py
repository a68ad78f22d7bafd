"""Each family through Python, the command line and MPI, on random inputs of two sizes.

The larger has ten times the cities, customers, matrix entries, operations, cells or states.
"""

import contextlib
import functools
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from gymnasium.envs.toy_text.frozen_lake import generate_random_map

import formicary
from benchmarks.inputs import file_of, fresh, points
from benchmarks.measuring import command, flags, run_parts, table

ITERATIONS = 4


def tsp(scale):
    return file_of("tsp", 3000 * scale), {}


def cvrp(scale):
    demands = np.append(0, np.random.default_rng(1).integers(1, 30, 700 * scale))
    np.savetxt(
        path := fresh(".csv"),
        np.column_stack([points(len(demands)), demands]),
        "%d",
        ",",
        header="x,y,demand",
        comments="",
    )
    return path, {"capacity": 200}


def qap(scale):
    size = round(70 * scale**0.5)
    matrices = np.random.default_rng(1).integers(50, size=(2, size, size)) * (1 - np.eye(size, dtype=int))
    np.savetxt(
        path := fresh(".dat"),
        np.vstack(matrices + matrices.swapaxes(1, 2)),
        "%d",
        header=str(size),
        comments="",
    )
    return path, {}


def jobshop(scale):
    jobs, generator = 25 * scale, np.random.default_rng(1)
    pairs = np.stack([generator.random((jobs, 18)).argsort(), generator.integers(1, 99, (jobs, 18))], axis=2)
    np.savetxt(path := fresh(".txt"), pairs.reshape(jobs, -1), "%d", header=f"{jobs} 18", comments="")
    return path, {"kind": "jobshop"}


def grid(scale):
    return file_of("txt", 6000 * scale), {}


def foraging(scale):
    return "foraging", {"layout": "scatter", "size": round(70 * scale**0.5), "ants": 150 * scale}


def training(scale):
    lake = generate_random_map(round(20 * scale**0.5), 0.95, seed=1)
    return "FrozenLake-v1", {"env_options": {"desc": lake}}


FAMILIES = (tsp, cvrp, qap, jobshop, grid, foraging, training)
ANSWERS = {tsp: ".csv", cvrp: ".csv", qap: ".json", jobshop: ".csv"}


def seconds(work):
    """The better of two goes, of which the first may compile."""
    timings = []
    for _ in range(2):
        began = time.perf_counter()
        work()
        timings.append(time.perf_counter() - began)
    return min(timings)


def launch(*arguments, ranks=0):
    subprocess.run(command(*arguments, ranks=ranks), check=True, capture_output=True)


def ask(path, question):
    with formicary.Replay(path) as replay:
        question(replay)


def features(family, scale):
    """By name: the work in Python, and the arguments of the command that does the same."""
    source, shaping = family(scale)
    steps = ITERATIONS * (50 if family in (foraging, training) else 1)
    options = {**shaping, "colonies": 2, "iterations": steps}
    solve = functools.partial(formicary.train if family is training else formicary.solve, source, **options)
    result = solve(out=(run := fresh()), checkpoint_every=steps // 2)
    found = {
        "run": (
            lambda: solve(out=fresh()),
            ("train" if family is training else "run", source, *flags(options)),
        ),
        "resume": (lambda: formicary.resume(run), ("resume", run)),
        "branch": (lambda: formicary.branch(run, steps - 1), ("branch", run, f"--at={steps - 1}")),
        "show": (lambda: ask(run, lambda replay: replay.result), ("show", run)),
        "page": (lambda: formicary.report(run, "a.html"), ("report", run, "--out=a.html")),
        "picture": (lambda: formicary.report(run, "a.png"), ("report", run, "--out=a.png")),
        "measures": (
            lambda: ask(run, lambda replay: (replay.branching(), replay.distances(), replay.gains())),
            None,
        ),
    }
    if family in ANSWERS:
        result.write_tour(answer := fresh(ANSWERS[family]))
        found["length"] = (
            lambda: formicary.load(source, **shaping).measure_answer(answer),
            ("length", source, answer, *flags(shaping)),
        )
    return found


def timed(family, interfaces):
    timings = {}
    for scale in (1, 10):
        for name, (work, arguments) in features(family, scale).items():
            ways = {"Python": work}
            if arguments:
                ways["command"] = functools.partial(launch, *arguments)
            if name in ("run", "resume", "branch"):
                ways["MPI"] = functools.partial(launch, *arguments, ranks=2)
            for interface in interfaces:
                cell = f"{seconds(ways[interface]):.2f}" if interface in ways else ""
                timings.setdefault(name, {}).setdefault(interface, []).append(cell)
    return [
        (family.__name__, name, *("; ".join(filter(None, each)) for each in own.values()))
        for name, own in timings.items()
    ]


def through(*interfaces):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(Path(folder)):
        rows = (row for family in FAMILIES for row in timed(family, interfaces))
        table("Seconds on the smaller and the larger input", ["Family", "Feature", *interfaces], rows)


def python():
    through("Python")


def every_interface():
    through("Python", "command", "MPI")


if __name__ == "__main__":
    run_parts(python, every_interface)
