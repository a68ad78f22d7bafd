"""Each colony of a run is a whole world of built-in foragers, and an iteration is one step of it."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Annotated, Any, Self

import numpy as np

from formicary.agents.learner import Algorithm, Context, Learner
from formicary.core.checks import Array
from formicary.core.compiled import kernel, specialised, unsigned
from formicary.core.options import Option
from formicary.core.registry import register
from formicary.envs.foraging.batch import Worlds, new_worlds
from formicary.envs.foraging.forager import Traits
from formicary.envs.foraging.problem import Foraging
from formicary.envs.foraging.senses import FOOD_TRAIL
from formicary.envs.foraging.world import World
from formicary.envs.problem import Problem


@register("foragers")
@dataclasses.dataclass(frozen=True)
class Foragers(Algorithm):
    ants: int | None = None
    alpha: Annotated[float, Option("The chance that a forager heeds a trail.", 0, 1)] = 1.0
    recovery: bool = True

    @classmethod
    def suits(cls, problem: Problem) -> bool:
        return isinstance(problem, Foraging)

    def completed(self, problem: Foraging) -> Self:
        return dataclasses.replace(self, ants=self.ants or problem.ants)

    def default_stop(self, problem: Foraging, colonies: Sequence[Any]) -> dict[str, int]:
        return {"iterations": problem.duration}

    def learner(self, context: Context) -> Learner:
        return Simulation(self, context)


@kernel
def _begin(worlds: Worlds, stream: Array) -> None:
    worlds.generate(0, stream)


@kernel
def _simulate(worlds: Worlds, visits: Array, history: Array) -> None:
    world = worlds.world_of(0)
    for step in range(len(history)):
        worlds.advance(0)
        for number in range(len(world.ants)):
            visits[unsigned(world.ants[number]["place"])] += 1
        for colony in range(len(world.delivered)):
            history[step] -= world.delivered[colony]


class Simulation(Learner):
    """Its table is the first nest's food trail, and the visits of all ants, by place."""

    saved = ("cost", "solutions", "visits", "pheromone")
    problem: Foraging

    def prepare(self) -> None:
        given = self.algorithm
        peopled = self.problem if given.ants == self.problem.ants else self.problem.replace(ants=given.ants)
        self._worlds = new_worlds(peopled, 1, Traits(given.alpha, given.recovery))
        self.world = World(*(array[0] for array in self._worlds.stacked))
        self.visits = np.zeros(self.terrain.slots, np.int64)
        trails = self.problem.by_kind(self.world.pheromone)
        self.pheromone = trails[0, FOOD_TRAIL] if len(trails) else np.zeros(self.terrain.slots, np.float32)
        self.cost = 0.0

    def begin(self) -> None:
        _begin(self._worlds, self.stream)

    @functools.cached_property
    def _run(self) -> Any:
        return specialised(_simulate, self._worlds, self.visits, np.zeros(1))

    def iterate(self, iterations: int = 1) -> Array:
        history = np.zeros(iterations)
        self._run(self._worlds, self.visits, history)
        self.solutions = int(self.world.delivered.sum())
        self.cost = 0.0 - self.solutions
        return history

    @property
    def best(self) -> Array:  # type: ignore[override]
        return np.concatenate(self.problem.snapshot(self.world), axis=None, dtype=np.int32)

    def _arrays(self) -> dict[str, Array]:
        return self.world._asdict() | {"minds": self._worlds.minds[0]}

    def state(self) -> dict[str, Any]:
        return super().state() | {"best": self.best, "world": self._arrays()}

    def restore(self, state: Any) -> None:
        super().restore(state)
        self.fill(self._arrays(), state["world"])
