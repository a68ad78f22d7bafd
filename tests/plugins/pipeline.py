"""A family from outside the package: jobs in a line, with a cost of changing over between each two."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

import formicary


@formicary.compiled_methods
class Sequencing(NamedTuple):
    changeovers: np.ndarray

    def begin(self, walk, start):
        for job in range(len(self.changeovers)):
            walk.allowed[job] = job != start

    def options(self, walk):
        return len(self.changeovers)

    def action(self, walk, option):
        return option

    def slot(self, walk, option):
        return walk.at[0] * len(self.changeovers) + option

    def fallback(self, walk):
        return 0

    def move(self, walk, action):
        cost = self.changeovers[walk.at[0], action]
        walk.allowed[action], walk.at[0] = 0, action
        return cost

    def finished(self, walk):
        return walk.at[1] == len(self.changeovers) - 1

    def total(self, path):
        cost = 0.0
        for step in range(len(path) - 1):
            cost += self.changeovers[path[step], path[step + 1]]
        return cost

    def local_search(self, walk):
        path = walk.path
        for first in range(len(path)):
            for second in range(first):
                before = self.total(path)
                path[first], path[second] = path[second], path[first]
                if self.total(path) >= before:
                    path[first], path[second] = path[second], path[first]


@formicary.register("pipeline")
@dataclass(frozen=True)
class Pipeline(formicary.Problem):
    changeovers: np.ndarray
    name: str = "pipeline"

    file_endings = (".line",)
    cost_label = "hours of changing over"

    @classmethod
    def read(cls, source, cleaning: Annotated[float, formicary.Option("Added to each change.", 0)] = 0.0):
        table = np.random.default_rng(0).integers(1, 99, (8, 8)) if source is None else np.loadtxt(source)
        return cls(table + float(cleaning))

    def terrain(self, candidates=None, spread=False):
        jobs = len(self.changeovers)
        rules, heuristic = Sequencing(self.changeovers), 1 / (1 + self.changeovers.ravel())
        return formicary.Terrain(rules, heuristic, actions=jobs, longest_walk=jobs - 1, places=jobs)

    def areas(self, terrain, count, generator):
        return np.array_split(np.argsort(self.changeovers[generator.integers(terrain.places)]), count)

    def score(self, solution, cost):
        return {"hours": cost, "order": solution.tolist()}

    def scene(self, terrain, solution):
        angles = np.linspace(0, 2 * np.pi, terrain.places, endpoint=False)
        xy = np.column_stack([np.cos(angles), np.sin(angles)])
        pairs = np.column_stack(np.divmod(np.arange(terrain.slots), terrain.places))
        line = np.column_stack([solution[:-1], solution[1:]])
        return formicary.Scene(formicary.Edges(xy, line), formicary.Edges(xy, pairs), formicary.Points(xy))
