"""All ants share one policy, trained by PPO, on loads that none can move alone.

It needs `pip install sb3-contrib`: python examples/foraging_ppo.py [TASK [TRAILS [SEED]]]
"""

import sys

import gymnasium
import numpy as np
import torch
from sb3_contrib import MaskablePPO

from formicary.envs.faces.sb3 import SB3Env

task, trails, seed = sys.argv[1:] + ["heavy", "shared", "0"][len(sys.argv[1:]) :]
world = {"task": task, "trails": trails, "observation": "flat"}


def mean_deliveries(choose):
    env = gymnasium.make_vec("formicary/Foraging-v0", 500, **world)
    observation, info = env.reset(seed=1_000_000)
    counts, going = np.zeros(env.num_envs), np.ones(env.num_envs, bool)
    while going.any():
        masks = env.action_masks()
        actions = choose(np.concatenate(observation), np.concatenate(masks)).reshape(masks.shape[:2])
        observation, _, terminated, truncated, info = env.step(actions)
        counts[going] = info["delivered"][going, 0]
        going &= ~(terminated | truncated)
    return counts.mean()


torch.set_num_threads(1)
env = SB3Env(gymnasium.make_vec("formicary/Foraging-v0", 128, shaping=0.5, **world))
model = MaskablePPO(
    "MlpPolicy",
    env,
    n_steps=32,
    batch_size=4096,
    n_epochs=3,
    learning_rate=2e-3,
    gamma=0.95,
    ent_coef=0.003,
    seed=int(seed),
)
model.learn(6_000_000)

generator = np.random.default_rng(0)
learned = mean_deliveries(lambda seen, masks: model.predict(seen, action_masks=masks)[0])
random = mean_deliveries(lambda seen, masks: (generator.random(masks.shape) + masks).argmax(axis=1))
print(f"Loads delivered in an episode of {task}: PPO {learned:.3f}, random {random:.3f}")
