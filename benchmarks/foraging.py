"""What pheromone and recovery earn in foraging, baselines for its tasks, and its speed beside its peers."""

import os
import subprocess
import sys
import time

import gymnasium
import numpy as np

import formicary
from benchmarks import peers
from benchmarks.measuring import remembered, run_parts, table
from formicary.envs.foraging.reading import TASKS
from formicary.runners.transport import Threads

ID, SEEDS = "formicary/Foraging-v0", range(1000, 1030)  # none played a part in tuning
TRAILS = {"Foragers": {}, "No pheromone": {"alpha": 0}, "Private trails": {"trails": "private"}}
SHORT_BRIDGE, LONG_BRIDGE = np.s_[:3, 24], np.s_[30:, 24]  # a cut across each, half way
MATCHES = [
    ("parallel", "lbforaging", "LBFORAGING"),
    ("batch", "Jumanji", "JUMANJI"),
    ("batch", "Jumanji, as lists", "JUMANJI"),
    ("batch", "VMAS", "VMAS"),
]


def delivered(seeds, **options):
    return np.array(
        [formicary.solve("foraging", colonies=1, seed=seed, **options).delivered for seed in seeds]
    )


def at_random(task):
    """Among the actions that the mask allows."""
    env, generator = (
        gymnasium.make_vec(ID, len(SEEDS), task=task),
        np.random.default_rng(0),
    )
    _, info = env.reset(seed=SEEDS[0])
    counts, going = np.zeros(len(SEEDS)), np.ones(len(SEEDS), bool)
    while going.any():
        masks = info["action_mask"]
        _, _, terminated, truncated, info = env.step((generator.random(masks.shape) + masks).argmax(axis=2))
        counts[going] = info["delivered"][going, :: env.problem.ants].sum(axis=1)
        going &= ~(terminated | truncated)
    return counts


def with_error(values):
    return f"{np.mean(values):.3g} ± {np.std(values, ddof=1) / np.sqrt(len(values)):.1g}"


def baselines():
    rivals = TRAILS | {"No recovery": {"recovery": False}}

    def row(task):
        return (
            task,
            *(with_error(delivered(SEEDS, task=task, **each)) for each in rivals.values()),
            with_error(at_random(task)),
        )

    table("Loads delivered in an episode", ["Task", *rivals, "At random"], map(row, TASKS))
    rows = [
        (each, float((delivered(range(1000, 1200), task="door", recovery=each) == 3).mean()))
        for each in (True, False)
    ]
    table("Episodes in which all three loads pass the door", ["Recovery", "Share of 200"], rows)
    shares = {alpha: np.array([short_share(seed, alpha=alpha) for seed in SEEDS]) for alpha in (1, 0)}
    rows = [(alpha, with_error(each), int((each > 0.5).sum())) for alpha, each in shares.items()]
    table("Traffic on the short bridge", ["alpha", "Share", "Episodes with most"], rows)


def short_share(seed, **options):
    colony = formicary.make_colony("foraging", "foragers", task="bridge", seed=seed, **options)
    colony.iterate(colony.problem.duration)
    visits = colony.problem.on_map(colony.visits)
    return visits[SHORT_BRIDGE].sum() / (visits[SHORT_BRIDGE].sum() + visits[LONG_BRIDGE].sum())


def tables():
    """Colonies of tabular ants, with and without their pheromone."""

    def row(task, steps, trails):
        def mean(sync):
            options = {
                "env_options": {"task": task, "trails": trails},
                "colonies": 8,
                "transport": Threads(1),
            }
            runs = [formicary.train(ID, steps=steps, sync=sync, seed=seed, **options) for seed in SEEDS[:20]]
            weight = runs[0].problem.task.model.load_table[0, 4]
            return with_error([run.mean_return / weight for run in runs])

        return task, steps, trails, *map(mean, strategies)

    strategies = ("none", "mean", "aoe-recent")
    cases = [("pair", 3000, "shared"), ("pair", 30_000, "shared")]
    cases += [("heavy", 30_000, trails) for trails in ("shared", "none")]
    header = ["Task", "Steps", "Trails", *strategies]
    table("Loads that the greedy policy of 8 colonies delivers", header, (row(*each) for each in cases))


@remembered
def steps_side_by_side(ours, theirs, variable, agents, side):
    def rate(python, case):
        arguments = [python, "-m", "benchmarks.foraging_steps", case, str(agents), str(side)]
        return float(subprocess.run(arguments, check=True, capture_output=True).stdout.split()[-1])

    return rate(sys.executable, ours), rate(os.environ[variable], theirs)


def speed():
    def rows():
        for ours, theirs, variable in MATCHES:
            for agents, side in ((2, 8), (4, 8), (8, 16)) if peers.available(variable) else ():
                fast, slow = steps_side_by_side(ours, theirs, variable, agents, side)
                yield ours, agents, side, fast, theirs, slow, f"{fast / slow:.1f}"

    header = ["Formicary", "Agents", "Side", "Agent-steps/s", "Peer", "Its rate", "Ratio"]
    table("Agent-steps a second on one core", header, rows())


def scaling():
    """After the ants have had time to spread out."""
    worlds = [
        formicary.make_colony(
            "foraging", "foragers", layout="scatter", density=0.1, size=side, ants=ants, patches=ants // 100
        )
        for ants, side in ((1000, 162), (10_000, 512))
    ]
    timings = [[], []]
    for colony in worlds:
        colony.iterate(2000)
    for _ in range(10):
        for colony, own in zip(worlds, timings, strict=True):
            began = time.perf_counter()
            colony.iterate(100)
            own.append(1e7 * (time.perf_counter() - began) / colony.algorithm.ants)
    rows = [
        (each.algorithm.ants, len(each.problem.cells), float(np.median(own)), each.solutions)
        for each, own in zip(worlds, timings, strict=True)
    ]
    table("Foragers", ["Ants", "Side", "Nanoseconds for an ant's step", "Delivered"], rows)


if __name__ == "__main__":
    run_parts(baselines, tables, speed, scaling)
