"""Other RL libraries step the environments, masks included. `make libraries` installs them and runs this."""

import dataclasses
import runpy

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
from tests.support import ROOT, final_state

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


@pytest.mark.parametrize(("name", "options"), [*SETUPS, (TSP, {"problem": "garden"}), (GRID, {})])
def test_colonies_episodes_are_collected(name, options, monkeypatch, tmp_path):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env = gymnasium.make(name, **options)
    episodes = formicary.collect(env, "formicary/ants-v0", 12, iterations=100)
    assert episodes.total_episodes == 12
    assert episodes.recover_environment().observation_space == env.observation_space
    for episode in minari.load_dataset("formicary/ants-v0"):
        assert episode.infos["action_mask"][np.arange(len(episode)), episode.actions].all()
        assert episode.terminations[-1]
        if options == {"cities": CITIES}:
            shortest = oracle.shortest_length(formicary.TSP(episode.observations["coordinates"][0]))
            assert 0.9999 < -episode.rewards.sum() / shortest < 1.5
    with pytest.raises(formicary.InputError, match="exists already"):
        formicary.collect(env, "formicary/ants-v0", 1)


@dataclasses.dataclass
class Reinforce(formicary.Agent):
    def prepare(self, env):
        torch.manual_seed(self.seed)
        self.weights = torch.nn.Linear(4, 2)
        self.optimiser, self.steps = torch.optim.Adam(self.weights.parameters(), 0.05), []

    def act(self, observation, info):
        return int(self.random.random() < self.weights(torch.from_numpy(observation)).softmax(0)[1])

    def learn(self, observation, action, reward, following, terminated, truncated):
        self.steps.append([*observation.tolist(), action])
        if terminated or truncated:
            steps, self.steps = torch.tensor(self.steps), []
            logs = self.weights(steps[:, :4]).log_softmax(1).gather(1, steps[:, 4:].long())[:, 0]
            self.optimiser.zero_grad()
            (-logs * torch.linspace(1, -1, len(steps))).mean().backward()
            self.optimiser.step()


def test_a_pytorch_learner_is_averaged_and_resumes_with_its_optimiser():
    options = {"algorithm": Reinforce, "colonies": 2}
    assert formicary.train("CartPole-v1", steps=8000, out="a.h5", **options).training_return > 40
    formicary.train("CartPole-v1", steps=3000, out="b.h5", **options)
    formicary.resume("b.h5", steps=8000)
    assert final_state("a.h5") == final_state("b.h5")


def test_the_learned_heat_map_shortens_ant_systems_tours():
    gaps = runpy.run_path(str(ROOT / "examples/heat_map.py"), run_name="__main__")["gaps"]
    learned, usual = (min(gaps[name, beta] for beta in (1, 2, 5)) for name in ("heat map", "1 / distance"))
    assert learned < 0.85 * usual
