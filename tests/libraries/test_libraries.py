"""Other RL libraries step the environments, masks included. `make libraries` installs them and runs this."""

import gymnasium
import minari
import numpy as np
import pettingzoo
import pytest
import supersuit
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.vec_env import VecMonitor
from tianshou.algorithm import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from torchrl.envs import ActionMask, GymEnv, PettingZooWrapper, TransformedEnv, check_env_specs

import formicary
from benchmarks import oracle
from formicary.envs.faces.sb3 import SB3Env

TSP, GRID = "formicary/TSP-v0", "formicary/Gridworld-v0"
CITIES = 7  # a tour takes this many steps only if no masked action is taken
SETUPS = [(TSP, {"cities": CITIES}), (GRID, {"layout": "maze", "size": 5})]


@pytest.mark.parametrize(("name", "options"), SETUPS)
def test_torchrl_gym_env(name, options):
    env = GymEnv(name, categorical_action_encoding=True, **options)
    check_env_specs(env)
    masked = TransformedEnv(env, ActionMask()).rollout(100)
    assert masked["action_mask"].gather(1, masked["action"][:, None]).all()
    assert name == GRID or len(masked) == CITIES


@pytest.mark.parametrize("observation", ["dict", "flat"])
@pytest.mark.parametrize("kind", ["parallel", "aec"])
@pytest.mark.parametrize(("name", "options"), SETUPS)
def test_torchrl_pettingzoo_wrapper(name, options, kind, observation):
    own = pettingzoo.make(kind, name, observation=observation, **options)
    env = PettingZooWrapper(own, use_mask=True, done_on_any=False, seed=0)
    torch.manual_seed(0)
    steps = env.rollout(500)
    assert steps["next", "done"][-1]
    for group in env.group_map:
        taken = steps[group, "action_mask"].gather(-1, steps[group, "action"][..., None])[..., 0]
        assert taken[steps[group, "mask"] & ~steps[group, "done"][..., 0]].all()
    assert name == GRID or len(steps) == CITIES * (1 if kind == "parallel" else 2)


@pytest.mark.parametrize("observation", ["dict", "tianshou"])
def test_tianshou(observation):
    def make():
        return PettingZooEnv(pettingzoo.make("aec", TSP, cities=CITIES, observation=observation))

    env = make()
    assert sum(env.reset(seed=0)[0]["mask"]) == CITIES - 1
    agents = [MARLRandomDiscreteMaskedOffPolicyAlgorithm(env.action_space) for _ in env.agents]
    algorithm = MultiAgentOffPolicyAlgorithm(algorithms=agents, env=env)
    collector = Collector(algorithm, DummyVectorEnv([make] * 2), VectorReplayBuffer(200, 2))
    assert collector.collect(n_episode=4, reset_before_collect=True).lens.tolist() == [2 * CITIES] * 4


def test_supersuit():
    env = pettingzoo.make("parallel", TSP, cities=CITIES, lockstep=True)
    envs = supersuit.concat_vec_envs_v1(
        supersuit.pettingzoo_env_to_vec_env_v1(env), 8, base_class="gymnasium"
    )
    observations, _ = envs.reset()
    assert len(np.unique(observations["coordinates"], axis=0)) == 8
    for _ in range(CITIES):
        observations, _, terminated, _, _ = envs.step(observations["action_mask"].argmax(axis=1))
    assert terminated.all()


def test_supersuits_wrappers_leave_the_mask_in_info():
    env = supersuit.frame_stack_v1(pettingzoo.make("parallel", TSP, cities=CITIES, observation="flat"), 2)
    _, infos = env.reset(seed=0)
    for _ in range(CITIES):
        _, _, terminated, _, infos = env.step(
            {agent: infos[agent]["action_mask"].argmax() for agent in env.agents}
        )
    assert all(terminated.values())


@pytest.mark.parametrize(("name", "options"), [*SETUPS, (TSP, {"problem": "garden"}), (GRID, {})])
def test_minari(name, options, monkeypatch, tmp_path):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env = minari.DataCollector(gymnasium.make(name, **options), record_infos=True)
    for _ in range(3):
        _, info = env.reset()
        terminated = truncated = False
        while not (terminated or truncated):
            _, _, terminated, truncated, info = env.step(env.action_space.sample(info["action_mask"]))
    episode = env.create_dataset("formicary/test-v0")[2]
    assert episode.infos["action_mask"][np.arange(len(episode)), episode.actions].all()
    assert all(np.array_equal(episode.infos[key][-1], value) for key, value in info.items())


def test_stable_baselines_accepts_the_single_env():
    check_env(gymnasium.make(TSP, cities=CITIES, observation="flat"))
    model = MaskablePPO(
        "MlpPolicy", gymnasium.make(TSP, cities=CITIES, observation="flat"), n_steps=64
    ).learn(128)
    assert {episode["l"] for episode in model.ep_info_buffer} == {CITIES}


@pytest.mark.parametrize("agents", [False, True])
def test_maskable_ppo_trains_through_the_adapter(agents):
    torch.set_num_threads(1)
    own = (
        pettingzoo.make("parallel", TSP, cities=CITIES, colonies=4)
        if agents
        else gymnasium.make_vec(TSP, 4, cities=CITIES)
    )
    model = MaskablePPO("MultiInputPolicy", VecMonitor(SB3Env(own)), n_steps=32, seed=0).learn(256)
    assert {episode["l"] for episode in model.ep_info_buffer} == {CITIES}


def test_the_adapter_heeds_options_and_indices_and_reports_each_ending():
    env = SB3Env(gymnasium.make_vec(TSP, 3, cities=CITIES))
    env.set_options([{"start": 4}, {"start": 2}, {"start": 4}])
    assert env.reset()["position"].tolist() == [4, 2, 4]
    assert env.env_method("action_masks", indices=[1])[0].argmin() == 2
    problems = env.get_attr("problem")
    for _ in range(CITIES):
        _, _, done, infos = env.step(np.argmax(env.env_method("action_masks"), axis=1))
    assert done.all()
    for problem, info in zip(problems, infos, strict=True):
        assert info["length"] == pytest.approx(oracle.tour_length(problem, info["tour"]))
    with pytest.raises(formicary.InputError, match="indices cannot choose"):
        env.set_attr("render_mode", None, indices=[0])


def test_the_adapter_refuses_to_drop_a_wrapper():
    with pytest.raises(formicary.InputError, match="NormalizeReward"):
        SB3Env(gymnasium.wrappers.vector.NormalizeReward(gymnasium.make_vec(TSP, 2)))
