"""Answers against exact search, routes in sparse graphs, and limits on time, at sizes beyond the tests'."""

import math
import time

import numpy as np

import formicary
from benchmarks import oracle
from benchmarks.inputs import awkward, grid, planted_cycle, points
from benchmarks.measuring import run_parts, table


def verdict(problem, **options):
    exact = oracle.shortest_length(problem)
    try:
        result = formicary.solve(problem, **options)
    except formicary.InputError:
        return "rightly refused" if exact == math.inf else "wrongly refused"
    length, ends = (
        oracle.tour_length(problem, result.tour) * (problem.cities > 1),
        result.tour[:: len(result.tour) - 1 or 1],
    )
    valid = problem.start in (None, ends[0]) and problem.end in (None, ends[-1])
    if not (valid and math.isclose(result.cost, length) and math.isclose(result.length, length)):
        return "wrong"
    return "optimal" if length <= exact * (1 + 1e-12) else "longer"


def exact():
    kinds = ["optimal", "rightly refused", "longer", "wrongly refused", "wrong"]

    def row(cases, fewest, most):
        found = [verdict(awkward(seed, fewest, most)) for seed in range(10**6, 10**6 + cases)]
        return [f"{cases:,} of {fewest} to {most} cities", *map(found.count, kinds)]

    table(
        "Default runs against exact search",
        ["Cases", *kinds],
        (row(*each) for each in [(20_000, 1, 10), (1000, 11, 13)]),
    )


def sparse():
    def row(one_way):
        seconds, found = [], 0
        for seed, size in enumerate(np.linspace(300, 2000, 30).astype(int), 1000):
            problem, began = formicary.TSP(matrix=planted_cycle(size, seed, one_way)), time.perf_counter()
            try:
                found += oracle.tour_length(problem, formicary.solve(problem).tour) < math.inf
            except formicary.InputError as error:
                print(size, error)
            seconds.append(time.perf_counter() - began)
        return "one-way" if one_way else "two-way", f"{found} of 30", float(np.median(seconds)), max(seconds)

    table("Planted cycles", ["Edges", "Routes found", "Median seconds", "Most"], map(row, (True, False)))


def time_limits():
    def row(name, problem, seconds, **options):
        began = time.perf_counter()
        result = formicary.solve(problem, seconds=seconds, **options)
        elapsed = time.perf_counter() - began
        # Beardwood, Halton and Hammersley's constant gives the optimum of many uniform cities.
        above = (
            f"{100 * (result.length / 0.7124e6 / len(problem) ** 0.5 - 1):.1f}%" if "cities" in name else ""
        )
        return name, seconds, elapsed, above

    for problem, options in ((points(5000), {}), (points(5000), {"algorithm": "acs"}), (grid(100), {})):
        formicary.solve(problem, seconds=1, **options)  # compiles
    cases = [
        *(
            (f"{size:,} cities", points(size), seconds, {})
            for size in (100_000, 300_000)
            for seconds in (0.3, 2, 5, 10)
        ),
        ("300,000 cities, Ant System", points(300_000), 2, {"algorithm": "as"}),
        ("5,000 cities, a million ants", points(5000), 1, {"ants": 10**6}),
        ("1024 x 1024 map", grid(1024**2), 1, {}),
    ]
    table(
        "Time limits",
        ["Problem", "Limit", "Seconds", "Above the expected optimum"],
        (row(*case, **options) for *case, options in cases),
    )


def colonies():
    def row(count):
        began = time.perf_counter()
        formicary.solve("garden", colonies=count)
        return count, time.perf_counter() - began

    row(2)
    table("Default runs on garden", ["Colonies", "Seconds"], map(row, (250, 1000, 4096)))


if __name__ == "__main__":
    run_parts(exact, sparse, time_limits, colonies)
