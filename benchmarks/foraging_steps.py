"""Agent-steps a second, ours or a peer's: ``python -m benchmarks.foraging_steps CASE AGENTS SIDE``.

Each has episodes of 100 steps with their resets, two loads, a 5 x 5 view, and actions drawn beforehand.
"""

import os
import sys

import numpy as np

from benchmarks.stepping import BATCH, rate

STEPS, LOADS, RADIUS = 100, 2, 2
generator = np.random.default_rng(0)


def world(agents, side):
    return {"size": side, "ants": agents, "patches": LOADS, "patch_loads": 1, "weight": 2, "max_steps": STEPS}


def rate_of_episodes(env, moves, episodes, agents):
    def work():
        for _ in range(episodes):
            env.reset()
            for actions in moves:
                env.step(actions)

    return rate(work, episodes * STEPS * agents)


def parallel(agents, side):
    import pettingzoo

    import formicary  # noqa: F401

    env = pettingzoo.make("parallel", "formicary/Foraging-v0", **world(agents, side))
    rows = generator.integers(21, size=(STEPS, agents)).tolist()
    moves = [dict(zip(env.possible_agents, row, strict=True)) for row in rows]
    return rate_of_episodes(env, moves, 20, agents)


def batch(agents, side):
    import gymnasium

    env = gymnasium.make_vec("formicary:formicary/Foraging-v0", BATCH, **world(agents, side))
    moves = generator.integers(21, size=(STEPS, BATCH, agents))
    return rate_of_episodes(env, moves, 1, agents * BATCH)


def lbforaging(agents, side):
    """With its lists of positions, since its planes do not fit their own space in version 2.0."""
    from lbforaging.foraging import ForagingEnv

    levels = {"min_player_level": 1, "max_player_level": 2, "min_food_level": 1, "max_food_level": None}
    env = ForagingEnv(
        players=agents,
        field_size=(side, side),
        max_num_food=LOADS,
        sight=RADIUS,
        max_episode_steps=STEPS,
        force_coop=True,
        **levels,
    )
    moves = generator.integers(6, size=(STEPS, agents)).tolist()
    return rate_of_episodes(env, moves, 3, agents)


def jumanji(agents, side, planes, scan):
    import jax
    from jumanji.environments.routing.lbf.env import LevelBasedForaging
    from jumanji.environments.routing.lbf.generator import RandomGenerator

    maker = RandomGenerator(grid_size=side, num_agents=agents, num_food=LOADS, fov=RADIUS, force_coop=True)
    env = LevelBasedForaging(maker, STEPS, grid_observation=planes)
    reset, step = jax.jit(jax.vmap(env.reset)), jax.jit(jax.vmap(env.step))
    keys = jax.random.split(jax.random.key(0), BATCH)
    moves = jax.numpy.asarray(generator.integers(6, size=(STEPS, BATCH, agents)), "int32")
    rows, roll = list(moves), jax.jit(lambda keys: jax.lax.scan(step, reset(keys)[0], moves))

    def work():
        if scan:
            return jax.block_until_ready(roll(keys))
        state = reset(keys)[0]
        for actions in rows:
            state, outcome = step(state, actions)
        return jax.block_until_ready(outcome)

    return rate(work, moves.size)


def vmas(agents, side):
    import torch
    from vmas import make_env

    torch.set_num_threads(1)
    env = make_env("transport", BATCH, continuous_actions=False, n_agents=agents, seed=0)
    moves = [list(each) for each in torch.randint(9, (STEPS, agents, BATCH))]
    return rate_of_episodes(env, moves, 1, agents * BATCH)


CASES = {
    "parallel": parallel,
    "batch": batch,
    "lbforaging": lbforaging,
    "Jumanji": lambda *size: max(jumanji(*size, True, scan) for scan in (False, True)),
    "Jumanji, as lists": lambda *size: max(jumanji(*size, False, scan) for scan in (False, True)),
    "VMAS": vmas,
}

if __name__ == "__main__":
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    print(CASES[sys.argv[1]](*map(int, sys.argv[2:])))
