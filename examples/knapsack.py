"""A problem of your own: the multidimensional knapsack.

From these two classes it gets colonies, AOE, MPI, checkpoints and environments.
"""

import sys
from dataclasses import dataclass
from typing import NamedTuple

import gymnasium
import numpy as np

import formicary


@formicary.compiled_methods
class Packing(NamedTuple):
    """An action packs an item, and each item is a slot. `walk.memory` is the room left."""

    values: np.ndarray
    weights: np.ndarray  # (items, dimensions)
    capacities: np.ndarray

    def begin(self, walk, start):
        for dimension in range(len(self.capacities)):
            walk.memory[dimension] = self.capacities[dimension]
        for item in range(len(self.values)):
            walk.allowed[item] = 1
        self.rule_out(walk)

    def rule_out(self, walk):
        """Forbid the items that no longer fit, and return their value."""
        lost = 0.0
        for item in range(len(self.values)):
            for dimension in range(len(self.capacities)):
                if walk.allowed[item] and self.weights[item, dimension] > walk.memory[dimension]:
                    walk.allowed[item] = 0
                    lost += self.values[item]
        return lost

    def options(self, walk):
        return len(self.values)

    def action(self, walk, option):
        return option

    def slot(self, walk, option):
        return option

    def fallback(self, walk):
        return 0  # never needed: every action is an option

    def move(self, walk, action):
        walk.allowed[action] = 0
        for dimension in range(len(self.capacities)):
            walk.memory[dimension] -= self.weights[action, dimension]
        return self.rule_out(walk)  # colonies minimise, so the cost is the value left behind

    def finished(self, walk):
        return not walk.allowed.any()


@dataclass(frozen=True)
class Knapsack(formicary.Problem):
    values: np.ndarray
    weights: np.ndarray
    capacities: np.ndarray
    name: str = "knapsack"

    def terrain(self, candidates=None, spread=False):
        worth = self.values / (self.weights / self.capacities).sum(axis=1)
        rules, items = Packing(self.values, self.weights, self.capacities), len(self.values)
        return formicary.Terrain(
            rules, worth / worth.max(), actions=items, longest_walk=items, memory=len(self.capacities)
        )

    def score(self, solution, cost):
        items = sorted(super().score(solution, cost)["actions"])
        return {"value": float(self.values[items].sum()), "items": items}


def random_knapsack(items, seed=0):
    generator = np.random.default_rng(seed)
    weights = generator.integers(1, 100, (items, 5)).astype(float)
    return Knapsack(
        weights.mean(axis=1).round() + generator.integers(50, size=items), weights, weights.sum(axis=0) / 3
    )


if __name__ == "__main__":
    problem = random_knapsack(16)
    out = sys.argv[1] if len(sys.argv) > 1 else None
    print(formicary.solve(problem, colonies=3, sync="aoe", iterations=200, out=out))
    env = gymnasium.make("formicary/Problem-v0", problem=problem)
    observation, info = env.reset(seed=0)
    print("Room after packing item 0:", env.step(0)[0]["memory"])
