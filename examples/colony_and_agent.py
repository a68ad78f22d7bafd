"""A colony and an agent of your own in the same episodes. Yours follows the trail that both lay."""

import numpy as np
import pettingzoo

import formicary

env = pettingzoo.make(
    "parallel", "formicary/TSP-v0", problem="garden", colonies=2, trail=True, evaporation=0.002
)
colony = formicary.make_colony("garden", "acs", seed=1)


def follow_the_trail(observation):
    cities = observation["coordinates"]
    distances = np.linalg.norm(cities - cities[observation["position"]], axis=1)
    return np.argmax(observation["action_mask"] * (0.1 + observation["trail"]) / (distances + 1e-9))


best = dict.fromkeys(env.possible_agents, np.inf)
for _ in range(300):
    observations, infos = env.reset(options={"starts": {"colony_0": colony.start()}})
    while env.agents:
        actions = {
            "colony_0": colony.act(observations["colony_0"], infos["colony_0"]),
            "colony_1": follow_the_trail(observations["colony_1"]),
        }
        observations, rewards, terminated, truncated, infos = env.step(actions)
        colony.learn(rewards["colony_0"], terminated["colony_0"], truncated["colony_0"])
    best = {agent: min(length, infos[agent]["length"]) for agent, length in best.items()}
print(f"Best tours: the colony {best['colony_0']:.0f}, the follower {best['colony_1']:.0f}")
