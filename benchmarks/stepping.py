"""Steps a second of one environment: ``python benchmarks/stepping.py CASE``.

It imports only what its case needs, so that a peer can live in a Python environment of its own.
"""

import json
import os
import sys
import time

import numpy as np

BATCH, CITIES, AGENTS = 1024, 50, 64
generator = np.random.default_rng(0)


def rate(work, steps):
    work()
    timings = []
    for _ in range(7):
        began = time.perf_counter()
        work()
        timings.append(time.perf_counter() - began)
    return steps / float(np.median(timings))


def single(name, **options):
    import gymnasium

    env = gymnasium.make(name, **options)
    if "TSP" in name:
        actions, start = [*range(1, CITIES), 0] * 600, {"start": 0}
    else:
        actions, start = generator.integers(4, size=30_000).tolist(), None

    def work():
        env.reset(seed=0, options=start)
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset(options=start)

    return rate(work, len(actions))


def batch(name, given=None, **options):
    """Instances may be `given` at "construction", at every "reset", or by a "generator"."""
    import gymnasium

    points, starts = generator.random((BATCH, CITIES, 2)), generator.integers(CITIES, size=BATCH)
    instances = {"coordinates": points, "start": starts}
    if given == "construction":
        options = instances
    elif given == "generator":
        options["generator"] = lambda random, count: random.random((count, CITIES, 2))
    env = gymnasium.make_vec(name, num_envs=BATCH, **options)
    moves = generator.integers(4, size=(1000, BATCH))
    tours = (np.arange(1, CITIES + 1)[:, None] + np.arange(CITIES)) % CITIES

    def work():
        observation, _ = env.reset(options=instances if given == "reset" else None)
        if "TSP" not in name:
            for actions in moves:
                env.step(actions)
            return
        for _ in range(20):
            for actions in tours.take(observation["first"], axis=1):
                env.step(actions)
            # A step that resets is not counted.
            observation = (env.reset(options=instances) if given == "reset" else env.step(actions))[0]

    return rate(work, 1000 * BATCH)


def _routes():
    """Legal whatever the demands, since any four of them fit."""
    return [stop for first in range(1, CITIES + 1, 4) for stop in (*range(first, CITIES + 1)[:4], 0)]


def batch_of_routes():
    import gymnasium

    env = gymnasium.make_vec("formicary:formicary/CVRP-v0", num_envs=BATCH, customers=CITIES, capacity=40)
    moves = np.tile(np.array(_routes())[:, None], BATCH)

    def work():
        for _ in range(16):
            env.reset()
            for actions in moves:
                terminated = env.step(actions)[2]
            assert terminated.all()

    return rate(work, 16 * moves.size)


def batch_of_schedules():
    """Finished schedules a second, on problems like those of Jumanji's default."""
    import gymnasium

    machines, durations = (
        generator.integers(10, size=(BATCH, 20, 8)),
        generator.integers(1, 7, (BATCH, 20, 8)),
    )
    machines[np.arange(8) > generator.integers(8, size=(BATCH, 20, 1))] = -1
    env = gymnasium.make_vec(
        "formicary:formicary/JobShop-v0", num_envs=BATCH, machines=machines, durations=durations
    )

    def work():
        info, finished = env.reset()[1], np.zeros(BATCH, bool)
        while not finished.all():
            _, _, terminated, _, info = env.step(info["action_mask"].argmax(axis=1))
            finished |= terminated

    return rate(work, BATCH)


def jumanji_schedules():
    """Each free machine takes the first job that it can. The policy is compiled into the step."""
    import jax
    import jumanji as library

    env = library.make("JobShop-v0")
    reset, keys = jax.jit(jax.vmap(env.reset)), jax.random.split(jax.random.key(0), BATCH)
    step = jax.jit(jax.vmap(lambda state: env.step(state, state.action_mask.argmax(axis=1))))

    def work():
        state, finished = reset(keys)[0], np.zeros(BATCH, bool)
        while not finished.all():
            state, outcome = step(state)
            finished |= np.asarray(outcome.last())
        assert not state.ops_mask.any()

    return rate(work, BATCH)


def jumanji(problem, scan=False):
    """Call by call, every episode ends in one batched reset; so it does in a "whole" `scan`, which also
    hands back every observation. A "bare" one does neither."""
    import jax
    import jumanji as library
    from jumanji.environments.routing.tsp.generator import UniformGenerator

    if problem == "tsp":
        env = library.environments.TSP(UniformGenerator(CITIES))
        moves = np.tile(np.arange(CITIES)[:, None], BATCH)
    elif problem == "cvrp":
        from jumanji.environments.routing.cvrp.generator import UniformGenerator as Customers

        env = library.environments.CVRP(Customers(CITIES, max_capacity=40, max_demand=9))
        moves = np.tile(np.array(_routes())[:, None], BATCH)
    else:
        env, moves = library.make("Maze-v0"), generator.integers(4, size=(100, BATCH))
    reset, step = jax.jit(jax.vmap(env.reset)), jax.jit(jax.vmap(env.step))
    keys, stacked = jax.random.split(jax.random.key(0), BATCH), jax.numpy.asarray(moves, "int32")
    rows, first = list(stacked), reset(keys)[0]

    @jax.jit
    def roll(state, keys):
        def advance(state, actions):
            state, outcome = step(state, actions)
            return state, outcome if scan == "whole" else outcome.reward

        return jax.lax.scan(advance, reset(keys)[0] if scan == "whole" else state, stacked)

    def work():
        for _ in range(4):
            if scan == "no resets":
                state = first
            elif scan:
                jax.block_until_ready(roll(first, keys))
                continue
            else:
                state = reset(keys)[0]
            for actions in rows:
                state, outcome = step(state, actions)
            jax.block_until_ready(outcome)

    return rate(work, 4 * moves.size)


def agents(peer):
    if peer:
        import pogema

        env = pogema.pogema_v0(
            pogema.GridConfig(num_agents=AGENTS, size=32, density=0.3, obs_radius=5, max_episode_steps=256)
        )
        moves = generator.integers(5, size=(512, AGENTS)).tolist()
    else:
        import pettingzoo

        settings = {
            "layout": "scatter",
            "size": 32,
            "density": 0.3,
            "view": "local",
            "radius": 5,
            "max_cycles": 256,
        }
        env = pettingzoo.make(
            "parallel", "formicary/Gridworld-v0", colonies=AGENTS, lockstep=True, **settings
        )
        moves = [
            dict(zip(env.possible_agents, row, strict=True))
            for row in generator.integers(4, size=(512, AGENTS)).tolist()
        ]

    def work():
        env.reset(seed=0)
        for actions in moves:
            _, _, terminated, truncated, _ = env.step(actions)
            flags = zip(terminated, truncated, strict=True) if peer else [(not env.agents, False)]
            if all(any(pair) for pair in flags):
                env.reset()

    return rate(work, len(moves) * AGENTS)


CASES = {
    "FrozenLake": lambda: single("FrozenLake8x8-v1"),
    "single grid": lambda: single("formicary:formicary/Gridworld-v0"),
    "single TSP": lambda: single("formicary:formicary/TSP-v0", cities=CITIES),
    "batch TSP": lambda: batch("formicary:formicary/TSP-v0", cities=CITIES),
    **{
        f"batch TSP, given by {way}": lambda way=way: batch("formicary:formicary/TSP-v0", way, cities=CITIES)
        for way in ("construction", "reset", "generator")
    },
    "batch maze": lambda: batch("formicary:formicary/Gridworld-v0", layout="maze", size=10, max_steps=100),
    "Jumanji TSP": lambda: jumanji("tsp"),
    "Jumanji TSP in scan": lambda: jumanji("tsp", scan="whole"),
    "Jumanji TSP in a bare scan": lambda: jumanji("tsp", scan="bare"),
    "batch CVRP": batch_of_routes,
    "Jumanji CVRP": lambda: jumanji("cvrp"),
    "Jumanji CVRP in scan": lambda: jumanji("cvrp", scan="whole"),
    "batch job shop": batch_of_schedules,
    "Jumanji job shop": jumanji_schedules,
    "Jumanji maze": lambda: jumanji("maze"),
    "Jumanji maze without resets": lambda: jumanji("maze", scan="no resets"),
    "Jumanji maze in scan": lambda: jumanji("maze", scan="whole"),
    "Jumanji maze in a bare scan": lambda: jumanji("maze", scan="bare"),
    "64 agents": lambda: __import__("formicary") and agents(peer=False),
    "POGEMA": lambda: agents(peer=True),
}

if __name__ == "__main__":
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    print(json.dumps(CASES[sys.argv[1]]()))
