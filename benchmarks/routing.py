"""Vehicle routing: ``python -m benchmarks.routing [PART...]``. FORMICARY_DATA must reach CVRPLIB."""

import json
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
from scipy import stats

import formicary
from benchmarks import oracle, peers
from benchmarks.measuring import (
    command,
    gap,
    mean_gaps,
    on_each_core,
    problem_called,
    remembered,
    run_parts,
    seeds_for,
    share_solved,
    table,
)
from benchmarks.routing_peers import PEERS
from formicary import data

UNTUNED = [
    *("X-n139-k10", "X-n223-k34", "X-n294-k50", "X-n384-k52"),
    *("X-n480-k70", "X-n613-k62", "X-n783-k48", "X-n916-k207"),
]
LARGE = ["Leuven1", "Ghent1"]


@remembered
def routing_run(name, seed, ranks=0, **options):
    """A run's gap, iterations, solutions and seconds, once the oracle has checked its routes."""
    if ranks:
        flags = [f"--{option}={value}" for option, value in options.items()]
        out = Path("results", f"routing-{seed}.h5")
        program = command("run", name, "--json", f"--seed={seed}", f"--out={out}", *flags, ranks=ranks)
        found = json.loads(subprocess.run(program, check=True, capture_output=True).stdout)
        out.unlink()
    else:
        found = formicary.solve(problem_called(name), seed=seed, **{"colonies": 1} | options).summary()
    assert oracle.routes_length(problem_called(name), found["routes"]) == found["length"]
    return [found[key] for key in ("gap", "iterations", "solutions", "seconds")]


@remembered
def routing_peer(name, seed, peer, seconds):
    return [gap(name, PEERS[peer](name, seed, seconds))]


def _run(name, seed, options):
    return (routing_peer if "peer" in options else routing_run)(name, seed, **options)


def against_peers():
    setups = {f"Formicary {seconds} s": {"seconds": seconds} for seconds in (10, 40)}
    for peer in filter(peers.available, PEERS):
        for seconds in (30, 120) if peer == "AILS" else (100,):
            setups[f"{peer} {seconds} s"] = {"peer": peer, "seconds": seconds}
    mean_gaps(_run, "Mean gap", [*UNTUNED, "Leuven1"], setups)


def small():
    names = [Path(row["file"]).stem for row in data.catalogue("cvrplib") if row["file"].startswith("A-")]
    share_solved(_run, names)


def memory():
    """In a process of its own."""
    script = (
        "import formicary, numpy; random = numpy.random.default_rng(0); print(formicary.solve("
        "random.random((100_001, 2)), demands=random.integers(1, 10, 100_000), capacity=100, seconds=20))"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024:.0f} MB")


def _alone():
    runs = on_each_core(_run, [(name, seeds_for(30), {"seconds": 30}) for name in LARGE])
    return dict(zip(LARGE, (each.mean(axis=0) for each in runs), strict=True))


def _eight(iterations, **options):
    return {"colonies": 8, "iterations": int(iterations), "cooling": int(iterations), **options}


def by_iterations():
    alone = _alone()
    eight = on_each_core(_run, [(name, seeds_for(30), _eight(alone[name][1] / 5)) for name in LARGE])
    rows = [[name, *alone[name][:2], *runs.mean(axis=0)[:2]] for name, runs in zip(LARGE, eight, strict=True)]
    table("One colony for 30 s, and eight", ["", "gap", "iterations", "gap of eight", "iterations"], rows)


def by_clock():
    rows = []
    for name, (own_gap, _, solutions, seconds) in _alone().items():
        two = np.mean([routing_run(name, seed, ranks=2, seconds=17.6) for seed in seeds_for(30)], axis=0)
        rows.append([name, own_gap, two[0], (two[2] / two[3]) / (solutions / seconds)])
    table("One colony for 30 s, and two ranks for 17.6 s", ["", "gap", "two ranks", "times the rounds"], rows)


def sharing():
    syncs, rows = ("aoe-areas", "none", "migrants", "aoe-areas:areas"), []
    for name, iterations in zip(LARGE, (40, 15), strict=True):
        cases = [(name, range(1, 6), _eight(iterations, sync=sync)) for sync in syncs]
        ours, *others = (runs[:, 0] for runs in on_each_core(_run, cases))
        rivals = [f"{each.mean():.3f} (p = {stats.mannwhitneyu(ours, each).pvalue:.3f})" for each in others]
        rows.append([name, iterations, ours.mean(), *rivals])
    table("Gap of eight colonies", ["", "iterations", *syncs], rows)


def pheromone():
    mean_gaps(
        _run, "Gap at 2 s", UNTUNED, {f"alpha {alpha}": {"seconds": 2, "alpha": alpha} for alpha in (0, 1, 4)}
    )


def ants():
    setups = {name: {"seconds": 2, "algorithm": name} for name in ("annealing", "acs", "as", "mmas")}
    mean_gaps(_run, "Gap at 2 s", UNTUNED[:3], setups | {"mmas, alpha 0": setups["mmas"] | {"alpha": 0}})


if __name__ == "__main__":
    run_parts(against_peers, small, memory, by_iterations, by_clock, sharing, pheromone, ants)
