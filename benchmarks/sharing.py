"""What sharing earns, and what each part of it does."""

import math
import pickle
import time

import numpy as np
from scipy import stats

import formicary
from benchmarks.measuring import (
    SEEDS,
    course,
    first_reaching,
    length_at,
    mean_gap,
    problem_called,
    remembered,
    run_parts,
    table,
)
from formicary.runners.config import configure
from formicary.runners.run import Run
from formicary.runners.transport import Threads

INSTANCES = ("fnl4461", "d15112")
RIVALS = ("none", "migrants")


def _courses(name, **options):
    return [course(name, seed=seed, **options) for seed in SEEDS]


def _goal(name):
    """One colony's gap after 10 s, and the mean number of iterations that it made."""
    alone = _courses(name, colonies=1, seconds=10)
    return mean_gap(name, alone, 10), np.mean([rows[-1][0] for rows in alone]), alone


def _p_value(ours, theirs, moment, column):
    lengths = ([length_at(rows, moment, column) for rows in courses] for courses in (ours, theirs))
    return f"{stats.mannwhitneyu(*lengths, alternative='less').pvalue:.3f}"


def _compare(name, ours, rivals, moment, column):
    cells = [mean_gap(name, ours, moment, column)]
    for theirs in rivals:
        cells += [mean_gap(name, theirs, moment, column), _p_value(ours, theirs, moment, column)]
    return cells


_COMPARISON = ["Gap then", "Independent", "p", "Migrants", "p"]


def by_clock():
    def row(name):
        wanted, _, alone = _goal(name)
        ours = _courses(name, ranks=2, seconds=7)
        rivals = [_courses(name, ranks=2, seconds=5, sync=sync, schedule="every:1") for sync in RIVALS]
        lone, needed = first_reaching(name, alone, wanted), first_reaching(name, ours, wanted)
        return (
            name,
            wanted,
            lone,
            needed,
            f"{lone / needed:.2f}",
            *_compare(name, ours, rivals, 1, 1),
            *_compare(name, ours, rivals, 5, 1),
        )

    header = ["Instance", "One colony's gap at 10 s", "Its seconds", "Two ranks'", "Sooner", *_COMPARISON * 2]
    table("Two ranks by the clock; the gaps on the right are at 1 s and at 5 s", header, map(row, INSTANCES))


def by_iterations():
    def row(name, colonies):
        wanted, iterations, alone = _goal(name)
        ours = _courses(
            name, colonies=colonies, iterations=math.ceil(iterations * (1.4 + colonies / 32) / colonies)
        )
        needed, lone = first_reaching(name, ours, wanted, 0), first_reaching(name, alone, wanted, 0)
        cells = [name, colonies, f"{lone:.0f}", f"{needed:.0f}", f"{lone / needed:.1f}"]
        if colonies != 8:
            return cells + [""] * len(_COMPARISON)
        moment = math.ceil(iterations / 8)
        rivals = [_courses(name, colonies=8, iterations=moment, sync=sync) for sync in RIVALS]
        return cells + _compare(name, ours, rivals, moment, 0)

    header = ["Instance", "Colonies", "One colony's iterations", "Theirs", "Sooner", *_COMPARISON]
    rows = (row(name, count) for name in INSTANCES for count in (8, 16, 32))
    table(
        "Iterations to one colony's 10-second gap; the gaps on the right are at an eighth of them",
        header,
        rows,
    )


def parts():
    switches = {
        "nothing": {},
        "pheromone": {"alpha": 0},
        "areas": {"sync": "aoe-areas:areas"},
        "piecewise merging": {"sync": "aoe-areas:pieces"},
    }
    names = (*INSTANCES, "rl11849")
    rows = (
        (part, *(mean_gap(name, _courses(name, colonies=8, seconds=3, **options), 3) for name in names))
        for part, options in switches.items()
    )
    table("The gap of 8 colonies after 3 s on two cores, with one part off", ["Off", *names], rows)


@remembered
def round_costs(name, colonies):
    """For one colony: milliseconds of ants and of merging in a round, and kilobytes sent."""
    problem, samples = problem_called(name), []
    run = Run(problem, configure(problem, {"colonies": colonies, "schedule": "every:1"}, 1), Threads(1))
    strategy, colony = run.config.sharing_at(0).strategy, run.colonies[0]
    for _ in range(12):
        began = time.perf_counter()
        run.advance(1)
        worked = time.perf_counter()
        size = len(pickle.dumps(strategy.share(colony)))
        merging = time.perf_counter()
        run.synchronise()
        samples.append([worked - began, time.perf_counter() - merging, size * colonies / 1e6])
    return (1000 * np.median(samples[2:], axis=0) / colonies).tolist()


def costs():
    rows = ((name, count, *round_costs(name, count)) for name in INSTANCES for count in (8, 32))
    table("One colony's round", ["Instance", "Colonies", "Ants, ms", "Sync, ms", "Message, kB"], rows)


@remembered
def rooms_policy(**options):
    results = [formicary.solve("rooms", seed=seed, schedule="every:1", **options) for seed in range(100)]
    return np.mean([[result.reach, result.stretch] for result in results], axis=0).tolist()


def rooms():
    setups = [{"colonies": 1, "ants": 12}]
    setups += [{"colonies": 3, "ants": 4, "sync": sync} for sync in ("aoe-areas", "aoe", "none")]
    rows = (
        (
            f"{setup['colonies']} x {setup['ants']} ants, {setup.get('sync', 'alone')}",
            *(
                "{:.3f}, {:.4f}".format(*rooms_policy(iterations=count, **setup))
                for count in (10, 25, 100, 400)
            ),
        )
        for setup in setups
    )
    table(
        "Reach and stretch on rooms, mean of 100 seeds",
        ["Colonies", "10 iterations", "25", "100", "400"],
        rows,
    )


if __name__ == "__main__":
    run_parts(by_clock, by_iterations, parts, costs, rooms)
