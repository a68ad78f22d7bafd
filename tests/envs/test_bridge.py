import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from formicary.envs.bridge import short_branch_traffic, short_probability


def test_the_choice_follows_deneubourgs_formula():
    assert short_probability(10.0, 30.0) == pytest.approx(30**2 / (30**2 + 50**2))


def test_equal_branches_split_between_all_left_and_all_right():
    shares = short_branch_traffic(1, trials=500)
    assert 0.3 < np.mean(shares < 0.2) < 0.55
    assert 0.3 < np.mean(shares > 0.8) < 0.55


def test_a_branch_half_as_long_mostly_wins():
    assert np.mean(short_branch_traffic(2, trials=500) > 0.5) > 0.65


def test_the_env_asks_twice_for_every_ant():
    check_env(gymnasium.make("formicary/DoubleBridge-v0").unwrapped)
    env = gymnasium.make("formicary/DoubleBridge-v0", ants=5, ratio=1.5)
    env.reset()
    steps = [env.step(1) for _ in range(10)]
    assert [step[1:3] for step in steps] == [(-30, False)] * 9 + [(-30, True)]
    assert steps[-1][0].tolist() == [0, 0, 10]
