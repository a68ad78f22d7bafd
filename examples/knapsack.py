"""A problem of your own: the multidimensional knapsack.

From these two classes it gets colonies, AOE, MPI, checkpoints, studies, reports and environments. Try it:
formicary run --plugin examples/knapsack.py knapsack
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

    # The rest is optional.

    def option_heuristic(self, walk, option):
        """Favour what takes little of the room that is left."""
        share = 1e-9
        for dimension in range(len(self.capacities)):
            share += self.weights[option, dimension] / (walk.memory[dimension] + 1e-9)
        return 1 / share

    def fits(self, walk, item, instead_of):
        for dimension in range(len(self.capacities)):
            if self.weights[item, dimension] > walk.memory[dimension] + self.weights[instead_of, dimension]:
                return False
        return True

    def exchange(self, walk, packed):
        """Make the best exchange of a packed item for another, and say whether there was one."""
        gain, best_step, best_item = 0.0, 0, 0
        for step in range(1, packed + 1):
            for item in range(len(self.values)):
                more = self.values[item] - self.values[walk.path[step]]
                if walk.allowed[item] and more > gain and self.fits(walk, item, walk.path[step]):
                    gain, best_step, best_item = more, step, item
        if gain > 0:
            old, walk.path[best_step] = walk.path[best_step], best_item
            walk.allowed[old], walk.allowed[best_item] = 1, 0
            for dimension in range(len(self.capacities)):
                walk.memory[dimension] += self.weights[old, dimension] - self.weights[best_item, dimension]
        return gain > 0

    def local_search(self, walk):
        """Exchange items while that pays, then fill any room that it has freed."""
        packed = walk.at[1]
        for item in range(len(self.values)):
            walk.allowed[item] = 1
        for step in range(1, packed + 1):
            walk.allowed[walk.path[step]] = 0
        while self.exchange(walk, packed):
            pass
        self.rule_out(walk)
        for item in range(len(self.values)):
            if walk.allowed[item]:
                packed += 1
                walk.path[packed] = item
                self.move(walk, item)


@formicary.register("knapsack")
@dataclass(frozen=True)
class Knapsack(formicary.Problem):
    values: np.ndarray
    weights: np.ndarray
    capacities: np.ndarray
    name: str = "knapsack"

    file_endings = (".mkp",)

    @classmethod
    def read(cls, source):
        """A row of values, then a row of weights for each dimension. The last column has the capacities."""
        if source is None:
            return random_knapsack(100)
        table = np.loadtxt(source)
        return cls(table[0, :-1].copy(), table[1:, :-1].T.copy(), table[1:, -1].copy())

    def terrain(self, candidates=None, spread=False):
        rules, items = Packing(self.values, self.weights, self.capacities), len(self.values)
        worth = self.values / self.values.max()
        return formicary.Terrain(rules, worth, actions=items, longest_walk=items, memory=len(self.capacities))

    def areas(self, terrain, count, generator):
        """Items that compete for the same room, by their shape along a random direction."""
        shapes = self.weights / self.weights.sum(axis=1, keepdims=True)
        return np.array_split(np.argsort(shapes @ generator.normal(size=len(self.capacities))), count)

    def scene(self, terrain, solution):
        items = np.column_stack([(self.weights / self.capacities).mean(axis=1), self.values])
        packed = items[self.score(solution, 0)["items"]]
        return formicary.Scene(
            formicary.Points(packed), formicary.Points(items), title="Packed items", axes=("weight", "value")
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
