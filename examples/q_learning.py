"""Tabular Q-learning on the bundled map, judged against the shortest paths."""

import gymnasium
import numpy as np

import formicary

rooms = formicary.load("rooms").replace(zones=None)  # without zones, episodes start anywhere
env = gymnasium.make("formicary/Gridworld-v0", problem=rooms)
# Every reward is negative, so a table of zeros is optimistic, and being greedy explores.
q = np.zeros((env.observation_space["position"].n, env.action_space.n))

for episode in range(8000):
    observation, _ = env.reset(seed=episode)
    ended = False
    while not ended:
        state = observation["position"]
        action = q[state].argmax()
        observation, reward, terminated, truncated, _ = env.step(action)
        q[state, action] = reward + (0 if terminated else q[observation["position"]].max())
        ended = terminated or truncated

policy = q.argmax(axis=1)[rooms.cells.ravel() != 1].astype(np.int32)
score = rooms.score(policy, cost=0)
print(f"reach {score['reach']:.3f}, stretch {score['stretch']:.3f}")
