"""Independent answers, and ways to start the product as a user would."""

import json
import os
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

import formicary
from benchmarks.measuring import command
from benchmarks.measuring import flags as flags
from formicary import TSP, InputError, Replay
from formicary.envs.formats.files import find

ROOT = Path(__file__).parents[1]
CASES = ROOT / "tests/data/cases"
TOPOLOGIES = ["full", "master", "ring", "biring", "hypercube", "random"]
SCHEDULES = [
    *("every:2", "growing:1", "once:3", "each:1,2,3"),
    *("improvement", "stagnation:1", "plateau:1", "ratio:0.1", "touch"),
]


def third_party(name):
    try:
        return find(name)
    except InputError:
        pytest.skip(f"{name} is third-party data; name its folder in FORMICARY_DATA")


def read(text, suffix=".csv", **options):
    Path(f"a{suffix}").write_text(text, "utf-8")
    return formicary.load(f"a{suffix}", **options)


def random_tsp(kind, cities, seed):
    generator = np.random.default_rng(seed)
    if kind == "points":
        return TSP(generator.random((cities, 2)))
    if kind == "lattice":
        return TSP(generator.integers(4, size=(cities, 2)), metric="rounded")
    matrix = generator.integers(0, 100, (cities, cities))
    return TSP(matrix=matrix if kind == "asymmetric" else matrix + matrix.T)


def random_cvrp(kind, customers, seed, **limits):
    """Its depot is any stop, and a few demands are 0."""
    generator = np.random.default_rng(seed)
    demands, depot = generator.integers(0, 10, customers), int(generator.integers(customers + 1))
    return formicary.CVRP(random_tsp(kind, customers + 1, seed), demands, 15, depot, **limits)


def random_qap(kind, size, seed):
    generator = np.random.default_rng(seed)
    flows, distances = generator.integers(0, 10, (2, size, size)) * (generator.random((2, size, size)) < 0.7)
    if kind in ("symmetric", "symmetric flows"):
        flows = flows + flows.T
    if kind in ("symmetric", "symmetric distances"):
        distances = distances + distances.T
    if kind == "fractions":
        flows, distances = flows / 7, distances * 1e-3
    if kind == "huge":
        flows, distances = flows * 10**11 + 1, distances * 10**9 + 1
    if kind == "penalties":
        flows = np.where(generator.random(flows.shape) < 0.1, 10**12, flows)
    if kind == "idle":
        flows[: size // 2] = flows[:, : size // 2] = 0
    return formicary.QAP(flows, distances)


def random_shop(jobs, machines, seed, scale=1):
    """Its jobs differ in length and may return to a machine, and a few durations are 0."""
    generator = np.random.default_rng(seed)
    lengths = generator.integers(1, machines + 2, jobs)
    return formicary.JobShop(
        [generator.integers(machines, size=length) for length in lengths],
        [generator.integers(0, 20, length) * scale for length in lengths],
    )


def step_through(env, colony, episodes):
    for _ in range(episodes):
        (observation, info), over = env.reset(options={"start": colony.start()}), False
        while not over:
            observation, reward, over, truncated, info = env.step(colony.act(observation, info))
            colony.learn(reward, over, truncated)


def cli(*arguments, ranks=0, **environment):
    return subprocess.run(
        command(*arguments, ranks=ranks),
        capture_output=True,
        text=True,
        timeout=300,
        env=os.environ | environment,
    )


def answer(*arguments, ranks=0):
    done = cli(*arguments, "--json", ranks=ranks)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def final_state(path):
    """Every bit of the last checkpoint and of the history, but for the clock."""
    state = {}

    def note(name, item):
        values = (
            {name: item[()]}
            if isinstance(item, h5py.Dataset)
            else {f"{name}@{key}": value for key, value in item.attrs.items()}
        )
        state.update({key: np.asarray(value).tobytes() for key, value in values.items()})

    with h5py.File(path) as file:
        file["checkpoints"][max(file["checkpoints"])].visititems(note)
        state.update({name: file["history"][name][()].tobytes() for name in ("iteration", "cost", "synced")})
    return state


def saved_iterations(path):
    try:
        with Replay(path) as replay:
            return replay.iterations
    except InputError as error:
        assert "no such run" in str(error)  # noqa: PT017
        return 0


def wait_until(condition):
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def report_of(*paths):
    """What a page holds for its script."""
    text = formicary.report(paths, "report.html").read_text()
    return json.loads(text.partition('type="application/json">')[2].partition("</script>")[0])
