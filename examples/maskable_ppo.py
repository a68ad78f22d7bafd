"""MaskablePPO on fresh sets of 20 cities. It needs `pip install sb3-contrib`, and half a minute."""

import gymnasium
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableMultiInputActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

from formicary.envs.faces.sb3 import SB3Env

CITIES = 20


class DistancesFromHere(BaseFeaturesExtractor):
    """How far each open city is. A small network cannot work that out from coordinates."""

    def __init__(self, observation_space):
        super().__init__(observation_space, features_dim=2 * CITIES)

    def forward(self, observation):
        cities, mask = observation["coordinates"], observation["action_mask"]
        here = observation["position"].reshape(-1, 1, CITIES) @ cities  # SB3 makes it one-hot
        return torch.cat([4 * ((cities - here).norm(dim=2) - 0.5) * mask, mask], dim=1)


def mean_length(choose):
    env = gymnasium.make_vec("formicary/TSP-v0", num_envs=1000, cities=CITIES)
    observation, info = env.reset(seed=1_000_000)
    for _ in range(CITIES):
        observation, _, _, _, info = env.step(choose(observation, env.action_masks()))
    return info["length"].mean()


env = SB3Env(gymnasium.make_vec("formicary/TSP-v0", num_envs=256, cities=CITIES))
model = MaskablePPO(
    MaskableMultiInputActorCriticPolicy,
    env,
    n_steps=2 * CITIES,
    batch_size=1024,
    n_epochs=4,
    learning_rate=2e-3,
    gamma=0.8,
    policy_kwargs={"features_extractor_class": DistancesFromHere},
    seed=0,
)
model.learn(1_000_000)

generator = np.random.default_rng(0)
learned = mean_length(lambda seen, masks: model.predict(seen, action_masks=masks, deterministic=True)[0])
random = mean_length(lambda seen, masks: (generator.random(masks.shape) + masks).argmax(axis=1))
print(f"Mean tour on 1,000 unseen problems: MaskablePPO {learned:.2f}, random {random:.2f}")
