"""ACS, Ant System and MAX-MIN beside ACOTSP, and the cost of an AOE sync."""

import dataclasses
import runpy
import time
from pathlib import Path

import numpy as np

import formicary
from benchmarks import oracle, peers
from benchmarks.measuring import (
    SEEDS,
    course,
    first_reaching,
    gap,
    mean_gap,
    problem_called,
    remembered,
    run_parts,
    table,
)
from formicary.runners.config import configure
from formicary.runners.run import Run
from formicary.runners.transport import Threads

ANTS, CANDIDATES = 25, 20
RHO_AND_Q0 = {"acs": (0.1, 0.9), "as": (0.5, 0), "mmas": (0.02, 0)}
ITERATIONS = {"kroA100": 3000, "d198": 1500, "pcb442": 800, "rat783": 400, "pr2392": 100}


@remembered
def tours_side_by_side(name, algorithm, seed):
    (rho, q0), iterations = RHO_AND_Q0[algorithm], ITERATIONS[name]
    flags = f"-l 0 -m {ANTS} -g {CANDIDATES} -e {rho} -q {q0} -b 2 -s {ANTS * iterations} -t 0.001".split()
    rows, seconds = peers.acotsp(name, seed, f"--{algorithm}", *flags)
    settings = {"ants": ANTS, "candidates": CANDIDATES, "rho": rho, "q0": q0, "iterations": iterations}
    ours = formicary.solve(name, algorithm=algorithm, colonies=1, seed=seed, **settings)
    length = oracle.tour_length(ours.problem, ours.tour)
    return (
        ours.solutions / ours.seconds,
        ANTS * iterations / seconds,
        gap(name, length),
        gap(name, rows[-1][2]),
    )


def tours():
    def row(algorithm, name):
        ours, theirs, *gaps = np.mean([tours_side_by_side(name, algorithm, seed) for seed in SEEDS], axis=0)
        return algorithm, name, ours, theirs, f"{ours / theirs:.1f}", *gaps

    if peers.available("ACOTSP"):
        cases = [
            (algorithm, name)
            for algorithm in RHO_AND_Q0
            for name in ITERATIONS
            if algorithm == "acs" or name in ("pcb442", "pr2392")
        ]
        header = ["Algorithm", "Instance", "Tours/s", "ACOTSP", "Ratio", "Gap %", "ACOTSP"]
        table("Tours a second, without local search", header, (row(*case) for case in cases))


def own_algorithm():
    """The example's rank-based Ant System beside `as`, in turns."""
    compiled = runpy.run_path(str(Path(__file__).parents[1] / "examples/own_algorithm.py"))["RankBased"]

    @dataclasses.dataclass(frozen=True)
    class Plain(compiled):
        def update(self, trail, ants):
            compiled.update(self, trail, ants)

    def row(name):
        options = {"colonies": 1, "iterations": ITERATIONS[name]}
        runs = [
            [formicary.solve(name, algorithm=each, seed=seed, **options) for each in ("as", compiled, Plain)]
            for seed in range(8)
        ]
        rates = np.array([[run.solutions / run.seconds for run in turn] for turn in runs[1:]])
        return (
            name,
            np.median(rates[:, 0]),
            *(f"{each:.2f}" for each in np.median(rates.T[1:] / rates.T[0], 1)),
        )

    header = ["Instance", "Tours/s of as", "rank over as, compiled", "In NumPy"]
    table("An algorithm from outside the package", header, map(row, ITERATIONS))


def local_search():
    def row(name):
        theirs = mean_gap(name, [peers.acotsp_max_min(name, seed, 10) for seed in SEEDS], 10)
        ours = [
            course(name, algorithm="mmas", local_search="3opt", colonies=1, seconds=5, seed=seed)
            for seed in SEEDS
        ]
        return name, theirs, mean_gap(name, ours, 5), first_reaching(name, ours, theirs)

    if peers.available("ACOTSP"):
        header = ["Instance", "ACOTSP's gap at 10 s", "Gap at 5 s", "Seconds to ACOTSP's gap"]
        table("MAX-MIN with 3-opt", header, map(row, ("pr1002", "pr2392")))


@remembered
def sync_milliseconds(colonies):
    problem, timings = problem_called("pcb442"), []
    options = {"algorithm": "acs", "sync": "aoe", "colonies": colonies}
    run = Run(problem, configure(problem, options, 1), Threads(1))
    for _ in range(21):
        run.advance(50)
        began = time.perf_counter()
        run.synchronise()
        timings.append(1000 * (time.perf_counter() - began))
    return float(np.median(timings)), max(timings[1:])


def aoe():
    rows = ((count, *sync_milliseconds(count)) for count in (2, 5))
    table("One AOE sync on pcb442, all colonies on one core", ["Colonies", "Median ms", "Worst ms"], rows)
    options = {"algorithm": "acs", "colonies": 2, "sync": "aoe", "iterations": 1000}
    courses = [course("berlin52", ranks=2, seed=seed, **options) for seed in range(10)]
    print(f"\nberlin52 with ACS and AOE on 2 ranks, ten seeds: gap {mean_gap('berlin52', courses):.3f}%")


if __name__ == "__main__":
    run_parts(tours, own_algorithm, local_search, aoe)
