"""The smallest agent: it visits the cities in a random order."""

import gymnasium

import formicary  # noqa: F401  (registers the environments)

env = gymnasium.make("formicary/TSP-v0", cities=20)
env.action_space.seed(0)
observation, info = env.reset(seed=0)
terminated = False
while not terminated:
    observation, reward, terminated, truncated, info = env.step(env.action_space.sample(info["action_mask"]))
print(f"A random tour of 20 cities has length {info['length']:.2f}")
