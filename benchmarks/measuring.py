"""What the benchmarks share. Measurements are kept in results/, so an interrupted one goes on."""

import concurrent.futures
import functools
import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import numpy as np

import formicary
from benchmarks import oracle

SEEDS = range(1, 6)
RESULTS = Path("results")
MPIEXEC = shutil.which("mpiexec", path=sysconfig.get_path("scripts")) or "mpiexec"


def take(measure, *arguments, **options):
    return measure(*arguments, **options)


def remembered(measure):
    """Measure once for each set of arguments. Delete results/ to measure afresh."""

    @functools.wraps(measure)
    def recall(*arguments, **options):
        path, key = RESULTS / f"{measure.__name__}.jsonl", json.dumps([arguments, options], sort_keys=True)
        # Another worker may be in the middle of the last line.
        known = dict(map(json.loads, path.read_text().split("\n")[:-1])) if path.exists() else {}
        if key not in known:
            known[key] = take(measure, *arguments, **options)
            RESULTS.mkdir(exist_ok=True)
            with path.open("a") as file:
                print(json.dumps([key, known[key]]), file=file)
        return known[key]

    return recall


problem_called = functools.cache(formicary.load)


def gap(name, length):
    return 100 * (length / problem_called(name).optimum - 1)


def command(*arguments, ranks=0):
    launcher = [MPIEXEC, "-n", str(ranks)] if ranks else []
    return [*launcher, sys.executable, "-m", "formicary", *map(str, arguments)]


def flags(options):
    def word(value):
        return (
            ",".join(map(str, value))
            if isinstance(value, list)
            else json.dumps(value)
            if isinstance(value, dict)
            else value
        )

    return [f"--{name.replace('_', '-')}={word(value)}" for name, value in options.items()]


@remembered
def course(name, ranks=0, **options):
    """One saved run, as rows of iteration, seconds and best length wherever that fell."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "run.h5")
        if ranks:
            subprocess.run(
                command("run", name, "--out", out, *flags(options), ranks=ranks),
                check=True,
                capture_output=True,
            )
        else:
            formicary.solve(name, out=out, **options)
        with formicary.Replay(out) as replay:
            result, history = replay.result, replay.file.history
            best = np.minimum.accumulate(history.cost.min(axis=1))
            assert oracle.tour_length(replay.problem, result.tour) == result.length == best[-1]
            rows = np.column_stack([history.iteration, history.seconds, best])
            return rows[np.append(np.diff(best, prepend=np.inf)[:-1] < 0, True)].tolist()


def length_at(rows, moment, column=1):
    """The best length by a time, or by an iteration for column 0."""
    return min((row[2] for row in rows if row[column] <= moment), default=np.inf)


def mean_gap(name, courses, moment=np.inf, column=1):
    return float(np.mean([gap(name, length_at(rows, moment, column)) for rows in courses]))


def first_reaching(name, courses, wanted, column=1):
    """When the mean gap over some runs first falls to `wanted`."""
    moments = sorted({row[column] for rows in courses for row in rows})
    return next((moment for moment in moments if mean_gap(name, courses, moment, column) <= wanted), np.inf)


def table(title, header, rows):
    """Print Markdown, each row as soon as it is measured."""
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}", flush=True)
    for row in rows:
        cells = [
            f"{cell:,.{0 if abs(cell) >= 1000 else 3}f}" if isinstance(cell, float) else str(cell)
            for cell in row
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


def seeds_for(seconds):
    return range(1, 4 if seconds < 60 else 2)


def _keep_to_a_core(cores):
    os.sched_setaffinity(0, {cores.get()})


def on_each_core(run, cases):
    """A case is an instance, seeds and options, and gives an array with a row for each seed."""
    cores = multiprocessing.Queue()
    for core in (free := sorted(os.sched_getaffinity(0))):
        cores.put(core)
    with concurrent.futures.ProcessPoolExecutor(
        len(free), initializer=_keep_to_a_core, initargs=[cores]
    ) as pool:
        begun = [[pool.submit(run, name, seed, options) for seed in seeds] for name, seeds, options in cases]
        return [np.array([each.result() for each in runs]) for runs in begun]


def mean_gaps(run, title, names, setups):
    """All setups take their turn on one instance before the next. A run's first figure is its gap."""
    cases = [(name, seeds_for(each["seconds"]), each) for name in names for each in setups.values()]
    gaps = np.reshape([runs[:, 0].mean() for runs in on_each_core(run, cases)], (len(names), -1))
    rows = [[name, *row] for name, row in zip([*names, "Mean"], [*gaps, gaps.mean(axis=0)], strict=True)]
    table(title, ["", *setups], rows)


def share_solved(run, names):
    cases = [
        (name, range(101, 121), {"seconds": 2, "target": problem_called(name).optimum}) for name in names
    ]
    solved = np.array([runs[:, 0] == 0 for runs in on_each_core(run, cases)])
    rows = [[name, share] for name, share in zip(names, solved.mean(axis=1), strict=True) if share < 1]
    title = f"Share of 20 runs that reach the best known value in 2 s on {len(names)} instances, if not all"
    table(title, ["", "share"], [*rows, ["All", solved.mean()]])


def run_parts(*parts):
    """Run the parts named on the command line, or all."""
    by_name = {part.__name__: part for part in parts}
    if unknown := set(sys.argv[1:]) - by_name.keys():
        sys.exit(f"there is no part {', '.join(unknown)}; choose from {', '.join(by_name)}")
    for name in sys.argv[1:] or by_name:
        by_name[name]()
