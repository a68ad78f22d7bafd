"""What neural combinatorial optimisation needs: labels, and environments on given instances. One core."""

import os
import time

import numpy as np

import formicary
from benchmarks import oracle, peers, stepping
from benchmarks.measuring import remembered, run_parts, table

TURN = 50  # instances


@remembered
def side_by_side(count, cities):
    """For each instance, our seconds and length, and LKH's. No instance played a part in tuning."""
    rows = []
    for points in np.random.default_rng(2027).random((count // TURN, TURN, cities, 2)):
        began = time.perf_counter()
        tours = formicary.solve_many(points).tours
        ours = (time.perf_counter() - began) / TURN
        for own, tour in zip(points, tours, strict=True):
            (theirs, seconds), problem = peers.lkh_once(own), formicary.TSP(own)
            rows.append(
                [ours, oracle.tour_length(problem, tour), seconds, oracle.tour_length(problem, theirs)]
            )
    return rows


def row(count, cities):
    ours, length, theirs, rival = np.array(side_by_side(count, cities)).T
    excess = 100 * (length - rival) / rival.mean()
    return (
        *(count, cities, 1000 * ours.mean(), 1000 * theirs.mean(), f"{theirs.sum() / ours.sum():.1f}"),
        f"{excess.mean():+.4f} ± {excess.std() / np.sqrt(count):.4f}",
        *(int((sign * excess > 1e-4).sum()) for sign in (-1, 1)),
    )


def labels():
    """Beside one run of LKH for each instance."""
    if peers.available("LKH"):
        formicary.solve_many(np.random.default_rng(0).random((1, 20, 2)))
        header = ["Instances", "Cities", "ms each", "LKH", "Ratio", "Longer by, %", "Shorter", "Longer"]
        sizes = [(1000, 100), (1000, 20), (1000, 50), (200, 200), (50, 500)]
        table("Uniform cities", header, (row(*each) for each in sizes))


def given():
    def ratio(way):
        rates = [
            [stepping.CASES[case]() for case in ("batch TSP", f"batch TSP, given by {way}")]
            for _ in range(15)
        ]
        return way, float(np.median(np.divide(*np.transpose(rates))))

    ways = ("construction", "reset", "generator")
    table("Time of an episode over that on random instances", ["Given by", "Ratio"], map(ratio, ways))


if __name__ == "__main__":
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    run_parts(labels, given)
