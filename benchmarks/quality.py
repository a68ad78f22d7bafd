"""Tour quality against time: beside the peers, over all of TSPLIB, and at a million cities."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import formicary
from benchmarks import oracle, peers
from benchmarks.measuring import (
    SEEDS,
    command,
    course,
    first_reaching,
    mean_gap,
    problem_called,
    remembered,
    run_parts,
    table,
)
from formicary import data

HEADLINE = ("pr1002", "pr2392", "fnl4461", "d15112")
MAP_GOALS = {
    "Berlin_1_256": ((10, 10), (128, 128), (245, 200)),
    "maze-128-128-2": ((1, 1), (64, 64), (127, 100)),
}


def _one_colony(name):
    return [course(name, colonies=1, seconds=10, seed=seed) for seed in SEEDS]


def _lkh(name):
    return [peers.lkh(name, seed, 10) for seed in SEEDS[:2]]


def contenders(name):
    """The courses of each program on one core."""
    courses = {"Formicary": _one_colony(name)}
    if peers.available("FACO"):
        courses["FACO"] = peers.faco_courses(name, 30)
    if problem_called(name).cities < 6000 and peers.available("ACOTSP"):  # the most that it is built for
        courses["ACOTSP"] = [peers.acotsp_max_min(name, seed, 10) for seed in SEEDS]
    if peers.available("LKH"):
        courses["LKH"] = _lkh(name)
    return courses


def beside_peers():
    def rows(name):
        courses = contenders(name)
        for program, runs in courses.items():
            gaps = [mean_gap(name, runs, seconds) for seconds in (1, 3, 10, 30)[: 3 + (program == "FACO")]]
            needed = first_reaching(name, courses["Formicary"], gaps[-1])
            yield name, program, *gaps, *[""] * (4 - len(gaps)), "" if program == "Formicary" else needed

    header = ["Instance", "Program", "1 s", "3 s", "10 s", "30 s", "Seconds we need for its last gap"]
    table("Percent above the optimum, on one core", header, (row for name in HEADLINE for row in rows(name)))


def _gaps(suffix, fewest, most, seconds):
    """By instance and seed. A run that has the optimum could not change, so it is stopped there."""
    rows = [
        row for row in data.catalogue() if row["file"].endswith(suffix) and fewest <= int(row["size"]) <= most
    ]
    gaps = {Path(row["file"]).stem: [] for row in rows}
    for seed in SEEDS:
        for name, found in gaps.items():
            rows = course(name, colonies=2, seconds=seconds, seed=seed, target=problem_called(name).optimum)
            found.append(mean_gap(name, [rows], seconds))
    return gaps


def _summarise(title, gaps):
    means, runs = {name: np.mean(each) for name, each in gaps.items()}, np.ravel(list(gaps.values()))
    worst = sorted(means, key=means.get, reverse=True)[:5]
    print(
        f"\n{title}: {len(gaps)} instances, mean gap {runs.mean():.3f}%, worst run {runs.max():.3f}%, "
        f"{np.mean(runs == 0):.1%} of runs optimal. Worst means: "
        + ", ".join(f"{name} {means[name]:.3f}%" for name in worst)
    )


def small():
    _summarise("Up to 200 cities, 1 s", _gaps(".tsp", 0, 200, 1))


def asymmetric():
    _summarise("Asymmetric, 5 s", _gaps(".atsp", 0, 1000, 5))


def large():
    _summarise("1,000 to 20,000 cities, 3 s", _gaps(".tsp", 1000, 20_000, 3))


def _launch(problem, *flags):
    """The answer of two ranks, and the peak megabytes of the larger."""
    with tempfile.TemporaryDirectory() as folder:
        arguments = command("run", problem, "--json", "--out", Path(folder, "run.h5"), *flags, ranks=2)
        with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            answer = json.load(process.stdout)
            return answer, os.wait4(process.pid, 0)[2].ru_maxrss / 1024


@remembered
def pla85900(seed, seconds):
    answer, megabytes = _launch("pla85900", "--seconds", seconds, "--seed", seed)
    assert oracle.tour_length(problem_called("pla85900"), answer["tour"]) == answer["length"]
    return answer["gap"], answer["seconds"], megabytes


@remembered
def random_cities(count):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "random.csv")
        np.savetxt(path, np.random.default_rng(1).random((count, 2)), "%.9f", ",", header="x,y", comments="")
        answer, megabytes = _launch(path, "--iterations", 24, "--ants", count // 12)
        assert np.isclose(oracle.tour_length(formicary.load(path), answer["tour"]), answer["length"])
    seconds = answer["seconds"]
    return seconds, 1e6 * seconds / count, megabytes, 1024 * megabytes / count, answer["length"] / count**0.5


def huge():
    rows = [(5, *np.mean([pla85900(seed, 10) for seed in SEEDS], axis=0)), (1, *pla85900(1, 58))]
    table("pla85900 on 2 ranks", ["Seeds", "Gap", "Seconds", "MB a rank"], rows)
    header = ["Cities", "Seconds", "µs a city", "MB a rank", "kB a city", "Length / √n"]
    table(
        "Four ants for each random city, which is a round or more, on 2 ranks",
        header,
        ((n, *random_cities(n)) for n in (10**5, 10**6)),
    )


@remembered
def map_policy(name, seed):
    answer, _ = _launch(name, "--seed", seed, *(f"--goal={row},{column}" for row, column in MAP_GOALS[name]))
    return answer["reach"], answer["stretch"], answer["seconds"]


def maps():
    def row(name):
        reach, stretch, seconds = np.transpose([map_policy(name, seed) for seed in SEEDS])
        return name, reach.min(), f"{stretch.max():.4f}", seconds.max()

    table("Default runs on 2 ranks, worst of 5", ["Map", "Reach", "Stretch", "Seconds"], map(row, MAP_GOALS))


if __name__ == "__main__":
    run_parts(beside_peers, small, asymmetric, large, huge, maps)
