"""A colony that learns a policy for a whole map."""

from typing import Any

import numpy as np

from formicary.agents.grid import walks
from formicary.agents.grid.pheromone import Pheromone
from formicary.agents.stepping import SteppingColony
from formicary.core.checks import Array
from formicary.envs.grid.problem import Gridworld
from formicary.envs.grid.rules import GridRules
from formicary.envs.problem import NONE, Walk


class GridColony(SteppingColony):
    """ACS-GRIDWORLD. `best` is its present policy, and `cost` the mean cost of following it,
    where a cell from which it reaches no goal counts as a walk through every open cell."""

    problem: Gridworld

    def prepare(self) -> None:
        given = self.algorithm
        self.walk, self._learner = self.terrain.new_walk(), self._new_learner()
        self._ants = walks.Ants(
            given.ants,
            given.scouts,
            given.max_steps,
            self.problem.starts,
            self.stream,
            np.zeros(1, np.int64),
            self.deadline.passed,
        )
        self.best = np.full(self.terrain.slots, NONE, np.int32)
        self.reconsider()

    def _new_learner(self) -> Any:
        given, cells = self.algorithm, self.terrain.slots
        self.higher_is_better = given.deposit == "distance"
        self.pheromone[:] = given.tau0 or 0
        return Pheromone(
            self.pheromone,
            self.visits,
            self.stream,
            weights=np.zeros(4, np.float32),
            sums=np.zeros(4, np.float32),
            path=np.zeros(cells + 1, np.int32),
            path_index=np.zeros(cells, np.int32),
            path_length=np.zeros(1, np.int64),
            printed=not self.higher_is_better,
            **{
                name: value
                for name, value in vars(given).items()
                if name in Pheromone._fields and value is not None
            },
        )

    def _fits(self, path: Array) -> bool:
        return bool(NONE <= path.min() <= path.max() < 4)

    def reconsider(self) -> None:
        problem = self.problem
        walks.read_policy(problem.rules, self._learner, problem.starts, self.best)
        lost = len(self.best) * max(problem.move_costs)
        self.cost = float(
            np.minimum(problem.unchecked_policy_costs(self.best), lost).sum() / len(problem.starts)
        )

    def _parts(self) -> tuple[GridRules, Walk, Any]:
        return self.problem.rules, self.walk, self._learner

    def iterate(self, iterations: int = 1) -> Array:
        history = np.zeros(iterations)
        for iteration in range(iterations):
            self.solutions += walks.run_ants(*self._parts(), self._ants, self.area)
            self.reconsider()
            history[iteration] = self.cost
        return history

    def _welcome(self, solution: Array, cost: float, adopt: bool) -> None:
        """A migrant is a policy: each cell from which it reaches a goal learns how far that is."""
        to_go = self.problem.policy_costs(solution)
        if self.higher_is_better:
            np.maximum(self.pheromone, 1 / (1 + to_go), out=self.pheromone)
        else:
            self.pheromone += self.algorithm.rho * (1 / (1 + to_go) - self.pheromone) * np.isfinite(to_go)

    def offer(self) -> None:  # type: ignore[override]
        """Nothing: the pheromone says all that the policy could."""

    def start(self) -> tuple[int, int]:
        self._walking = self._waiting = False
        problem = self.problem
        return problem.cell_of(walks.choose_start(problem.rules, self._learner, self._ants, self.area))

    def _set_out(self, position: Any) -> None:
        walks.set_out(*self._parts(), self.problem.place_of(position))

    def _decide(self) -> int:
        return walks.decide(*self._parts())

    def _advance(self, action: int, cut_short: bool) -> tuple[bool, float]:
        home = walks.advance(*self._parts(), self._ants, action, cut_short)
        self.solutions += home
        if home and self._ants.home[0] == 0:
            self.reconsider()
        return home, self.problem.move_costs[action]
