"""A colony that learns a policy for a whole map."""

from typing import Any

import numpy as np

from formicary.agents.grid import walks
from formicary.agents.grid.walks import ANTS_HOME, Parameters, State
from formicary.agents.stepping import SteppingColony
from formicary.core.checks import Array
from formicary.envs.grid.problem import Gridworld
from formicary.envs.grid.rules import GridRules
from formicary.envs.problem import NONE, Walk

DISCOUNT = 0.99


class GridColony(SteppingColony):
    """ACS-GRIDWORLD. `best` is its present policy, and `cost` the mean cost of following it,
    where a cell from which it reaches no goal counts as a walk through every open cell."""

    problem: Gridworld

    def _rule(self) -> int:
        return walks.BY_PATH if self.algorithm.deposit == "path" else walks.BY_DISTANCE

    def prepare(self) -> None:
        given, cells = self.algorithm, self.terrain.slots
        self.higher_is_better = self._rule() != walks.BY_PATH
        self.walk = self.terrain.new_walk()
        used = {name: value for name, value in vars(given).items() if value is not None}
        self._parameters = Parameters(
            self._rule(), **{name: used[name] for name in used if name != "deposit"}
        )
        self.pheromone[:] = self._parameters.tau0
        costs = self.problem.rules.move_costs
        self._ant = State(
            self.stream,
            self.pheromone,
            self.visits,
            weights=np.zeros(cells, np.float32),
            sums=np.zeros(4, np.float32),
            discounts=DISCOUNT ** (costs / costs.max()),
            path=np.zeros(cells + 1, np.int32),
            path_index=np.zeros(cells, np.int32),
            counts=np.zeros(2, np.int64),
            time_is_up=self.deadline.passed,
        )
        self.best = np.full(cells, NONE, np.int32)
        self.reconsider()

    def _fits(self, path: Array) -> bool:
        return bool(NONE <= path.min() <= path.max() < 4)

    def reconsider(self) -> None:
        problem = self.problem
        walks.read_policy(problem.rules, self._ant, self._parameters, problem.starts, self.best)
        lost = len(self.best) * max(problem.move_costs)
        self.cost = float(
            np.minimum(problem.unchecked_policy_costs(self.best), lost).sum() / len(problem.starts)
        )

    def _parts(self) -> tuple[GridRules, Walk, State, Parameters]:
        return self.problem.rules, self.walk, self._ant, self._parameters

    def iterate(self, iterations: int = 1) -> Array:
        history = np.zeros(iterations)
        for iteration in range(iterations):
            self.solutions += walks.run_ants(*self._parts(), self.area, self.problem.starts)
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
        return problem.cell_of(
            walks.choose_start(problem.rules, self._ant, self._parameters, self.area, problem.starts)
        )

    def _set_out(self, position: Any) -> None:
        walks.set_out(*self._parts(), self.problem.place_of(position))

    def _decide(self) -> int:
        return walks.decide(*self._parts())

    def _advance(self, action: int, cut_short: bool) -> tuple[bool, float]:
        home = walks.advance(*self._parts(), action, cut_short)
        self.solutions += home
        if home and self._ant.counts[ANTS_HOME] == 0:
            self.reconsider()
        return home, self.problem.move_costs[action]
