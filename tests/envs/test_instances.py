"""Given problems and starts."""

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env

from formicary import InputError

TSP = "formicary/TSP-v0"
POINTS = np.random.default_rng(0).random((6, 7, 2)) * 900 - 50


def play(env, observation):
    """Each takes its lowest city. Return the sums of the rewards, and the last info."""
    total = 0
    for _ in range(observation["action_mask"].shape[1]):
        observation, rewards, terminated, _, info = env.step(observation["action_mask"].argmax(axis=1))
        total += rewards
    assert terminated.all()
    return total, info


def lengths(points, tours):
    visited = np.take_along_axis(points, tours[..., None].astype(int), 1)
    return np.linalg.norm(visited - np.roll(visited, 1, 1), axis=2).sum(axis=1)


def test_a_reset_takes_unscaled_problems_and_starts_for_one_episode():
    env, starts = gymnasium.make_vec(TSP, 6, cities=7), np.array([3, 1, 4, 1, 5, 0])
    observation, _ = env.reset(options={"coordinates": POINTS, "start": starts})
    assert np.array_equal(observation["coordinates"], POINTS.astype(np.float32))
    assert np.array_equal(observation["first"], starts)
    total, info = play(env, observation)
    assert -total == pytest.approx(lengths(POINTS, info["tour"]))
    assert info["length"] == pytest.approx(-total)
    assert env.step(starts)[0] in env.observation_space


def test_one_problem_serves_every_start_and_a_mask_spares_the_others():
    env = gymnasium.make_vec(TSP, 7, cities=7)
    before = env.reset(options={"coordinates": POINTS[0], "start": range(7)})[0]
    assert (before["coordinates"] == POINTS[0].astype(np.float32)).all()
    mask = np.arange(7) == 2
    after = env.reset(options={"coordinates": POINTS[1], "start": [6] * 7, "reset_mask": mask})[0]
    assert after["first"].tolist() == [0, 1, 6, 3, 4, 5, 6]
    assert np.array_equal((after["coordinates"] != before["coordinates"]).any(axis=(1, 2)), mask)


def test_a_masked_action_costs_no_less_than_any_edge_and_stays_out_of_the_length():
    env = gymnasium.make_vec(TSP, 6, coordinates=POINTS, start=0)
    env.reset()
    observation, rewards, *_ = env.step(np.zeros(6, int))
    assert -rewards == pytest.approx(np.linalg.norm(np.ptp(POINTS, axis=1), axis=1))
    _, info = play(env, observation)
    assert info["length"] == pytest.approx(lengths(POINTS, info["tour"]))


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_test_set_is_taken_in_turn_and_a_seed_goes_back_to_its_beginning(mode):
    env = gymnasium.make_vec(TSP, 2, coordinates=POINTS, start=[2, 5], autoreset_mode=mode)
    for _ in range(2):
        observation, _ = env.reset(seed=1)
        for first in (0, 2, 4, 0):
            assert np.array_equal(observation["coordinates"], POINTS[first : first + 2].astype(np.float32))
            assert observation["first"].tolist() == [2, 5]
            assert observation in env.observation_space
            for _ in range(7 + (mode == "NextStep")):
                observation = env.step(observation["action_mask"].argmax(axis=1))[0]


def test_a_generator_makes_every_problem_from_the_seed():
    def spread(random, count):
        made.append(random.normal(size=(count, 7, 2)))
        return made[-1]

    made, env = [], gymnasium.make_vec(TSP, 3, cities=7, generator=spread)
    observation = env.reset(seed=4)[0]
    for episode in range(2):
        total, info = play(env, observation)
        assert -total == pytest.approx(lengths(made[episode], info["tour"]))
        observation = env.step(np.zeros(3, int))[0]
    env.reset(seed=4)
    assert len(made) == 4
    assert np.array_equal(made[0], made[3])
    assert not np.array_equal(made[0], made[1])


def test_the_other_faces_take_them_too():
    check_env(gymnasium.make(TSP, coordinates=POINTS))
    check_env(gymnasium.make(TSP, generator=lambda random, count: random.normal(size=(count, 20, 2))))
    single = gymnasium.make(TSP, cities=7)
    assert single.reset(options={"coordinates": POINTS[2], "start": 4})[1]["position"] == 4
    assert np.array_equal(single.problem.coordinates, POINTS[2].astype(np.float32))
    agents = pettingzoo.make("parallel", TSP, coordinates=POINTS)
    for points in POINTS[:2]:
        agents.reset()
        assert np.array_equal(agents.problem.coordinates, points.astype(np.float32))


def test_each_gridworld_takes_its_own_start():
    env = gymnasium.make_vec("formicary/Gridworld-v0", 2)
    cells = np.argwhere(env.problem.cells == 0)[[0, 9]]
    assert np.array_equal(env.reset(options={"start": cells})[1]["position"], cells)
    assert np.array_equal(env.reset(options={"start": cells[1]})[1]["position"], cells[[1, 1]])


@pytest.mark.parametrize(
    ("making", "options", "message"),
    [
        ({"cities": 8}, {"coordinates": POINTS}, r"\(6, 8, 2\), not \(6, 7, 2\)"),
        ({"cities": 7}, {"coordinates": POINTS[:2]}, r"\(6, 7, 2\)"),
        ({"cities": 7}, {"coordinates": POINTS * np.inf}, "city 1 of problem 1"),
        ({"problem": "garden"}, {"coordinates": POINTS}, "fixed problem"),
        ({}, {"start": [0, 1]}, "one position or 6"),
        ({}, {"start": [0, 1, 2, 3, 4, 20]}, "from 0 to 19"),
        ({}, {"start": np.zeros(6)}, "whole numbers"),
        ({"start": [0, 1]}, {}, "one city or 6"),
        ({"coordinates": POINTS, "layout": "clustered"}, {}, "layout cannot"),
        ({"generator": lambda random, count: POINTS}, {}, "what generator returns"),
    ],
)
def test_what_does_not_fit_is_refused(making, options, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make_vec(TSP, 6, **making).reset(options=options)


def test_large_observations_that_are_kept_never_change():
    env, kept = gymnasium.make_vec(TSP, 1000, cities=30), []
    observation, _ = env.reset(seed=0)
    for step in range(40):
        if step % 3 == 0:
            kept.append((observation["action_mask"][5:], observation["action_mask"][5:].copy()))
        observation = env.step(observation["action_mask"].argmax(axis=1))[0]
    assert all(np.array_equal(*pair) for pair in kept)
