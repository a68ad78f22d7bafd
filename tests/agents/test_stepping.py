import gymnasium
import numpy as np
import pettingzoo
import pytest

import formicary

SETUPS = [
    ("formicary/TSP-v0", "garden", {"algorithm": "acs", "candidates": 5}),
    ("formicary/TSP-v0", "garden", {"algorithm": "as"}),
    ("formicary/TSP-v0", "garden", {"algorithm": "mmas", "local_search": "2opt"}),
    ("formicary/Gridworld-v0", "rooms", {"algorithm": "acs"}),
    ("formicary/Gridworld-v0", "rooms", {"algorithm": "acs", "deposit": "path", "max_steps": 196}),
    ("formicary/Gridworld-v0", "rooms", {"algorithm": "q-learning"}),
]
ANTS, ITERATIONS = 3, 4


def assert_like_its_compiled_loop(stepped, problem, **options):
    compiled = formicary.make_colony(problem, ants=ANTS, **options)
    compiled.iterate(ITERATIONS)
    assert np.ptp(compiled.pheromone) > 0
    for name in ("pheromone", "visits", "best", "cost", "solutions"):
        assert np.array_equal(getattr(stepped, name), getattr(compiled, name)), name


@pytest.mark.parametrize(("name", "problem", "options"), SETUPS)
def test_through_gymnasium(name, problem, options):
    env, colony = gymnasium.make(name, problem=problem), formicary.make_colony(problem, ants=ANTS, **options)
    for _ in range(ANTS * ITERATIONS):
        observation, info = env.reset(options={"start": colony.start()})
        terminated = truncated = False
        while not (terminated or truncated):
            observation, reward, terminated, truncated, info = env.step(colony.act(observation, info))
            colony.learn(reward, terminated, truncated)
    assert_like_its_compiled_loop(colony, problem, **options)


@pytest.mark.parametrize("lockstep", [False, True])
@pytest.mark.parametrize(("name", "problem", "options"), SETUPS)
def test_through_pettingzoo(name, problem, options, lockstep):
    env = pettingzoo.make("parallel", name, problem=problem, colonies=3, lockstep=lockstep)
    colonies = {
        agent: formicary.make_colony(problem, ants=ANTS, index=index, colonies=3, **options)
        for index, agent in enumerate(env.possible_agents)
    }
    for _ in range(ANTS * ITERATIONS):
        seen, infos = env.reset(
            options={"starts": {agent: colony.start() for agent, colony in colonies.items()}}
        )
        while env.agents:
            seen, rewards, terminated, truncated, infos = env.step(
                {a: colonies[a].act(seen[a], infos[a]) for a in env.agents}
            )
            for agent in rewards:
                colonies[agent].learn(rewards[agent], terminated[agent], truncated[agent])
    for index, colony in enumerate(colonies.values()):
        assert_like_its_compiled_loop(colony, problem, index=index, colonies=3, **options)


def test_a_colony_refuses_an_env_with_another_problem():
    observation, info = gymnasium.make("formicary/TSP-v0", cities=5).reset(seed=0)
    with pytest.raises(formicary.InputError, match="same fixed problem"):
        formicary.make_colony("garden").act(observation, info)


@pytest.mark.parametrize(
    ("name", "options", "problem", "algorithm", "reshape"),
    [
        ("formicary/TSP-v0", {"cities": 50}, "garden", "acs", float),
        ("formicary/TSP-v0", {"cities": 50, "observation": "flat", "reward": "final"}, "garden", "as", float),
        ("formicary/Gridworld-v0", {"move_costs": (1, 5, 2, 3)}, "rooms", "acs", float),
        ("formicary/Gridworld-v0", {}, "rooms", "q-learning", abs),
    ],
)
def test_a_colony_refuses_rewards_that_are_not_its_problems(name, options, problem, algorithm, reshape):
    env, colony = gymnasium.make(name, **options), formicary.make_colony(problem, algorithm)

    def episode(seed):
        observation, info = env.reset(seed=seed, options={"start": colony.start()})
        terminated = truncated = False
        while not (terminated or truncated):
            observation, reward, terminated, truncated, info = env.step(colony.act(observation, info))
            colony.learn(reshape(reward), terminated, truncated)

    with pytest.raises(formicary.InputError, match="rewards do not follow"):
        list(map(episode, range(2)))
