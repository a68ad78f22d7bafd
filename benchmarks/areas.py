"""Large tours, long runs, plateaus and start-up, beside LKH and commit a394455."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import formicary
from benchmarks import oracle, peers
from benchmarks.measuring import (
    command,
    course,
    first_reaching,
    gap,
    length_at,
    mean_gap,
    on_each_core,
    problem_called,
    remembered,
    run_parts,
    table,
)

LARGE = ("sw24978", "E31k.0", "C31k.0", "ics39603", "mona-lisa100K")
UNTUNED = ("vm22775", "usa13509", "d18512", "pla33810")
MIDDLING = (
    *("bgb4355", "ca4663", "tz6117", "xsc6880", "ym7663", "ar9152"),
    *("ja9847", "C10k.0", "E10k.0", "xmc10150", "fi10639"),
)
SEEDS = (1, 2, 3)
_BARE = """import h5py, numba, numpy

@numba.njit(cache=True)
def total(values):
    return values.sum()

total(numpy.zeros(3))
"""


def _final_gap(name, seed, options):
    own = {name: value for name, value in options.items() if name != "released"}
    return gap(name, (peers.released if "released" in options else course)(name, seed=seed, **own)[-1][2])


def _gaps(title, names, seeds, setups):
    cases = [(name, seeds, each) for name in names for each in setups.values()]
    gaps = np.reshape([runs.mean() for runs in on_each_core(_final_gap, cases)], (len(names), -1))
    table(
        title,
        ["", *setups],
        [[name, *row] for name, row in zip([*names, "Mean"], [*gaps, gaps.mean(axis=0)], strict=True)],
    )


def large():
    ours, theirs = {"colonies": 1, "seconds": 8}, {"colonies": 1, "seconds": 30, "released": True}
    _gaps("One colony", LARGE, SEEDS, {"8 s": ours, "a394455, 30 s": theirs})


def untuned():
    ours = {"colonies": 1, "seconds": 8}
    _gaps(
        "One colony",
        UNTUNED,
        [1],
        {
            "8 s": ours,
            "30 s": ours | {"seconds": 30},
            "a394455, 30 s": ours | {"seconds": 30, "released": True},
        },
    )


@remembered
def present(name, **options):
    return peers.own_process(Path(formicary.__file__).parents[1], name, options)


def million():
    runs = {"Formicary": (present, 50), "a394455": (peers.released, 200)}
    courses = {
        label: run("1000000", colonies=1, seconds=limit, seed=1) for label, (run, limit) in runs.items()
    }
    rows = [
        (label, rows[0][1], rows[0][2], next(row[1] for row in rows if row[2] < 730), *rows[-1][1:])
        for label, rows in courses.items()
    ]
    table(
        "A million uniform cities",
        ["", "First iteration", "Its length", "Below 730", "Seconds", "Length"],
        rows,
    )


def _iterations(name, seed, options):
    """Eight colonies need some iterations to reach one's gap after `iterations`."""
    goal = gap(name, course(name, colonies=1, seed=seed, **options)[-1][2])
    rows = course(name, colonies=8, seed=seed, iterations=options["iterations"] // 6 + 1)
    return (
        goal,
        gap(name, length_at(rows, options["iterations"] // 6, 0)),
        first_reaching(name, [rows], goal, 0),
    )


def sharing():
    two = {"colonies": 2, "seconds": 4, "ranks": 2}
    setups = {
        "One colony, 7.2 s": {"colonies": 1, "seconds": 7.2},
        "Two ranks, 4 s": two,
        "No division": two | {"sync": "aoe-areas:areas"},
        "No subproblems": two | {"area_size": 0},
    }
    gaps = np.array(
        [
            [np.mean([_final_gap(name, seed, each) for seed in SEEDS[:1]]) for each in setups.values()]
            for name in LARGE
        ]
    )
    table(
        "Gaps",
        ["", *setups],
        [[name, *row] for name, row in zip([*LARGE, "Mean"], [*gaps, gaps.mean(axis=0)], strict=True)],
    )


def eight():
    found = on_each_core(_iterations, [(name, [1], {"iterations": 24}) for name in LARGE])
    header = ["", "One colony, 24 iterations", "Eight, 4", "Iterations that eight need"]
    table("Gaps", header, [[name, *runs[0]] for name, runs in zip(LARGE, found, strict=True)])


def _long_run(name, seed, _):
    ours = course(name, colonies=1, seconds=100, seed=seed, target=problem_called(name).optimum)
    theirs = peers.lkh(name, seed, 100, "POPMUSIC")
    return *(mean_gap(name, [rows], seconds) for rows in (ours, theirs) for seconds in (30, 101)), ours[-1][1]


def long_runs():
    found = on_each_core(_long_run, [(name, [1], {}) for name in MIDDLING])
    rows = [[name, *(f"{each:.4f}" for each in runs[0])] for name, runs in zip(MIDDLING, found, strict=True)]
    table("Gaps", ["", "30 s", "100 s", "LKH 30 s", "100 s", "Our seconds"], rows)


def plateaus():
    def row(name):
        ours = [
            course(name, colonies=1, seconds=10, seed=seed, target=problem_called(name).optimum)
            for seed in SEEDS
        ]
        theirs = [peers.lkh(name, seed, 10, "ALPHA") for seed in SEEDS]
        return name, *(first_reaching(name, runs, 0) for runs in (ours, theirs)), mean_gap(name, theirs)

    header = ["", "Formicary", "LKH", "Its gap at 10 s"]
    names = ("u2319", "rbg323", "rbg358", "rbg403", "rbg443")
    table("Seconds until all three seeds have the optimum", header, map(row, names))


def _seconds(program, folder, **environment):
    began, own = time.perf_counter(), {"NUMBA_CACHE_DIR": str(Path(folder, "cache")), **environment}
    own = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"} | own
    subprocess.run(program, cwd=folder, check=True, capture_output=True, env=own)
    return time.perf_counter() - began


def start_up():
    run, ours = command("run", "garden"), {"PYTHONPATH": str(Path(formicary.__file__).parents[1])}
    for label, start in (("two cores", []), ("one core", ["taskset", "-c", "0"])):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "bare.py").write_text(_BARE)
            cold = _seconds([*start, *run], folder, **ours)
            released = _seconds([*start, *run], folder, PYTHONPATH=os.environ["RELEASED"])
            bare = [*start, sys.executable, "bare.py"]
            warm = np.median(
                [[_seconds([*start, *run], folder, **ours), _seconds(bare, folder)] for _ in range(9)], axis=0
            )
        print(
            f"On {label}: first run {cold:.1f} s, a394455 {released:.1f} s; "
            f"warm {warm[0]:.2f} s, bare {warm[1]:.2f} s"
        )


def small():
    formicary.solve("garden")
    rows = []
    for points in np.random.default_rng(1).random((200, 100, 2)):
        (tour, seconds), began = peers.lkh_once(points), time.perf_counter()
        result = formicary.solve(points, colonies=1)
        rows.append(
            [
                time.perf_counter() - began,
                seconds,
                result.length / oracle.tour_length(result.problem, tour) - 1,
            ]
        )
    (ours, theirs, longer), error = np.mean(rows, axis=0), np.std(rows, axis=0)[2] / len(rows) ** 0.5
    print(
        f"100 cities: {1e3 * ours:.1f} ms, LKH {1e3 * theirs:.1f} ms; "
        f"tours longer by {longer:.4%} ± {error:.4%}"
    )


if __name__ == "__main__":
    run_parts(large, untuned, million, sharing, eight, long_runs, plateaus, start_up, small)
