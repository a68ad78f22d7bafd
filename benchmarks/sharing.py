"""What sharing earns, and what each part of it does."""

import itertools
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
MORE_SEEDS = range(1, 11)
ITERATION, SECONDS = 0, 1


def _courses(name, seeds=SEEDS, **options):
    return [course(name, seed=seed, area_size=0, **options) for seed in seeds]


def _in_turns(name, seeds, setups):
    """The courses of each setup, run seed by seed so that a slow spell of the machine falls on all."""
    return zip(
        *([course(name, seed=seed, area_size=0, **setup) for setup in setups] for seed in seeds), strict=True
    )


def _gaps_over(name, courses, end, column):
    """For each run, its mean gap over the last three quarters of the time until `end`.

    The gap falls in steps, so its value at any one moment is partly chance.
    """
    moments = np.geomspace(end / 4, end, 20)
    return [np.mean([mean_gap(name, [rows], moment, column) for moment in moments]) for rows in courses]


def _compare(name, ours, others, end, column):
    own = _gaps_over(name, ours, end, column)
    cells = [f"{np.mean(own):.4f}"]
    for theirs in (_gaps_over(name, courses, end, column) for courses in others):
        cells.append(
            f"{np.mean(theirs):.4f} (p {stats.mannwhitneyu(own, theirs, alternative='less').pvalue:.2g})"
        )
    return cells


def _lead(name, alone, ours, column):
    """The goal, which is one colony's gap at 10 s; when it and they first had that; and their lead."""
    goal = mean_gap(name, alone, 10)
    lone, needed = (first_reaching(name, courses, goal, column) for courses in (alone, ours))
    whole = 10 if column == SECONDS else np.mean([rows[-1][ITERATION] for rows in alone])
    levels = [mean_gap(name, alone, seconds) for seconds in np.geomspace(2.5, 10, 20)]
    leads = [
        first_reaching(name, alone, each, column) / first_reaching(name, ours, each, column)
        for each in levels
    ]
    return (
        f"{goal:.4f}",
        lone,
        needed,
        *(f"{lead:.2f}" for lead in (whole / needed, lone / needed, np.median(leads))),
    )


_LEAD = [
    "Goal",
    "One colony first has it",
    "They do",
    "Sooner than 10 s",
    "Than it first",
    "Median, goals of 2.5 to 10 s",
]
_COMPARISON = ["Gap", "Independent", "Migrants"]


def _iterations_a_second(courses):
    return np.mean([rows[-1][ITERATION] / rows[-1][SECONDS] for rows in courses])


def by_clock():
    def row(name):
        setups = [{"ranks": 1, "seconds": 10}, {"ranks": 2, "seconds": 8}]
        setups += [{"ranks": 2, "seconds": 5, "sync": sync} for sync in RIVALS]
        alone, ours, *rivals = _in_turns(name, MORE_SEEDS, setups)
        pace = _iterations_a_second(ours) / _iterations_a_second(alone)
        return name, pace, *_lead(name, alone, ours, SECONDS), *_compare(name, ours, rivals, 5, SECONDS)

    title = "Two ranks, in seconds; the gaps on the right are from 1.25 to 5 s"
    table(title, ["Instance", "Pace beside one rank's", *_LEAD, *_COMPARISON], map(row, INSTANCES))


def by_iterations():
    def row(name, colonies):
        alone = _courses(name, MORE_SEEDS, ranks=1, seconds=10)
        iterations = np.mean([rows[-1][ITERATION] for rows in alone])
        ours = _courses(
            name, colonies=colonies, iterations=math.ceil(iterations * (1.5 + colonies / 32) / colonies)
        )
        cells = [name, colonies, *_lead(name, alone, ours, ITERATION)]
        if colonies > 8:
            return cells + [""] * len(_COMPARISON)
        end = math.ceil(iterations / colonies)
        rivals = [_courses(name, colonies=colonies, iterations=end, sync=sync) for sync in RIVALS]
        return cells + _compare(name, ours, rivals, end, ITERATION)

    rows = (row(name, count) for count in (2, 8, 16, 32) for name in INSTANCES)
    title = "In iterations; the gaps on the right are until the colonies have together made as many as one"
    table(title, ["Instance", "Colonies", *_LEAD, *_COMPARISON], rows)


def parts():
    switches = {"Pheromone": {"alpha": 0}} | {
        part.title(): {"sync": f"aoe-areas:{part}"} for part in ("loans", "areas", "pieces")
    }

    def rows(name, iterations, **size):
        # Gaps are compared by iteration, since the machine's speed moves more than some parts earn.
        setups = [
            {"colonies": 4, "iterations": iterations, **size, **off} for off in ({}, *switches.values())
        ]
        ours, *others = _in_turns(name, SEEDS, setups)
        yield name, iterations, *_compare(name, ours, others, iterations, ITERATION)
        yield "", "seconds", *(np.mean([run[-1][SECONDS] for run in each]) for each in (ours, *others))

    # The last is all raids: the opening of a large problem, before any round.
    cases = [rows("d15112", 56), rows("pla7397", 40), rows("pla33810", 12, ants=200)]
    title = "The gap of 4 colonies on two cores, with one part switched off"
    table(title, ["Instance", "Iterations", "Nothing", *switches], itertools.chain(*cases))


@remembered
def round_costs(name, colonies):
    """For one colony, means over the first round: milliseconds of ants and of a sync, and kilobytes sent."""
    problem, samples = problem_called(name), []
    run = Run(problem, configure(problem, {"colonies": colonies}, 1), Threads(1))
    strategy, colony = run.config.sharing_at(0).strategy, run.colonies[0]
    run.advance_to(2)
    run.synchronise()
    while colony.round < 2:
        began = time.perf_counter()
        run.advance(1)
        worked = time.perf_counter()
        size = len(pickle.dumps(strategy.share(colony)))
        merging = time.perf_counter()
        run.synchronise()
        samples.append([worked - began, time.perf_counter() - merging, size * colonies / 1e6])
    return (1000 * np.mean(samples, axis=0) / colonies).tolist()


def costs():
    rows = ((name, count, *round_costs(name, count)) for name in INSTANCES[1:] for count in (8, 32))
    table("One colony's iteration", ["Instance", "Colonies", "Ants, ms", "Sync, ms", "Message, kB"], rows)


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
