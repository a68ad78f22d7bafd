import functools
import pickle

import numpy as np
import pettingzoo
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence
from pettingzoo import test as conformance

import formicary
from formicary import InputError

TSP, GRID = "formicary/TSP-v0", "formicary/Gridworld-v0"
SETUPS = [
    ("formicary/CVRP-v0", {"customers": 5, "trail": True}),
    ("formicary/QAP-v0", {"facilities": 5}),
    ("formicary/JobShop-v0", {"jobs": 3, "operations": 2}),
    (TSP, {"cities": 6}),
    (TSP, {"problem": "garden", "trail": True}),
    (GRID, {"trail": True}),
    (GRID, {"layout": "maze", "size": 5, "view": "map", "trail": True, "lockstep": True}),
    (GRID, {"layout": "rooms", "size": 6, "view": "local", "trail": True}),
]


@pytest.mark.parametrize("observation", ["dict", "flat", "rllib"])
@pytest.mark.parametrize(("name", "options"), SETUPS)
def test_conformance(name, options, observation, monkeypatch):
    monkeypatch.setattr("formicary.envs.faces.arena.FRAMES_PER_SECOND", 1000)
    turns, parallel = (
        functools.partial(pettingzoo.make, kind, name, colonies=3, observation=observation, **options)
        for kind in ("aec", "parallel")
    )
    conformance.api_test(turns(), num_cycles=150)
    conformance.parallel_api_test(parallel(), num_cycles=150)
    conformance.seed_test(turns, num_cycles=50)
    conformance.parallel_seed_test(parallel, num_cycles=50)
    conformance.state_test(turns(), parallel(), num_cycles=20)
    conformance.render_test(turns)


def test_each_colony_starts_in_its_zone():
    env, zones = pettingzoo.make("parallel", GRID, colonies=3), formicary.load("rooms").zones
    for seed in range(20):
        assert [zones[tuple(info["position"])] for info in env.reset(seed=seed)[1].values()] == [1, 2, 3]


def test_the_trail_is_laid_evaporates_and_is_seen_by_others():
    env = pettingzoo.make("parallel", TSP, problem="garden", trail=True, evaporation=0.1)
    env.reset(seed=0, options={"starts": {"colony_0": 0, "colony_1": 5}})
    env.step({"colony_0": 1, "colony_1": 6})
    seen = env.step({"colony_0": 2, "colony_1": 1})[0]["colony_1"]["trail"]
    assert {city: seen[city] for city in np.flatnonzero(seen)} == pytest.approx({0: 0.45, 2: 0.5, 6: 0.5})
    assert env.reset(options={"starts": {"colony_0": 1}})[0]["colony_0"]["trail"].any()
    assert not env.reset(seed=0, options={"starts": {"colony_0": 1}})[0]["colony_0"]["trail"].any()


@pytest.mark.parametrize("lockstep", [False, True])
def test_in_lockstep_an_agent_that_is_done_waits_at_no_cost(lockstep):
    env = pettingzoo.make(
        "parallel", GRID, problem=formicary.Gridworld(np.array([[0, 0, 2]])), lockstep=lockstep
    )
    env.reset(options={"starts": {"colony_0": (0, 0), "colony_1": (0, 1)}})
    assert env.step(dict.fromkeys(env.agents, 1))[2] == {"colony_0": False, "colony_1": not lockstep}
    _, rewards, terminated, _, infos = env.step(dict.fromkeys(env.agents, 1))
    assert rewards == ({"colony_0": -1, "colony_1": 0} if lockstep else {"colony_0": -1})
    assert all(terminated.values())
    assert all(info["gap"] == 0 for info in infos.values())


def test_a_pickled_env_goes_on_alike():
    env = pettingzoo.make("aec", GRID, trail=True)
    env.reset(seed=0)
    for action in (0, 1, 2):
        env.step(action)
    twin = pickle.loads(pickle.dumps(env))
    for action in (1, 2, 2, 3, 0):
        env.step(action)
        twin.step(action)
        assert data_equivalence(env.last(), twin.last(), exact=True)


def test_bad_actions_are_refused():
    parallel, turns = (pettingzoo.make(kind, GRID) for kind in ("parallel", "aec"))
    parallel.reset()
    turns.reset()
    with pytest.raises(InputError, match="no action for colony_1"):
        parallel.step({"colony_0": 0})
    with pytest.raises(InputError, match="from 0 to 3"):
        parallel.step({"colony_0": 0, "colony_1": 4})
    with pytest.raises(InputError, match="from 0 to 3"):
        turns.step(-1)


def test_an_aec_env_asks_for_a_reset_and_has_the_problem_and_the_mask():
    env = pettingzoo.make("aec", TSP, problem=formicary.TSP(np.eye(3)[:, :2]))
    for _ in range(2):
        for call in (env.last, lambda: env.step(0)):
            with pytest.raises(ResetNeeded):
                call()
        env.reset(seed=0)
        for _ in env.agent_iter():
            observation, _, terminated, _, info = env.last()
            assert (
                env.action_masks().tolist()
                == observation["action_mask"].tolist()
                == info["action_mask"].tolist()
            )
            env.step(None if terminated else env.action_masks().argmax())
    assert env.problem.cities == 3


def test_copies_of_a_new_env_differ_and_a_misspelt_option_is_refused():
    first, second = (pickle.loads(each) for each in [pickle.dumps(pettingzoo.make("parallel", TSP))] * 2)
    assert not data_equivalence(first.reset()[0], second.reset()[0])
    with pytest.raises(InputError, match="'stars'"):
        first.reset(options={"stars": {}})
