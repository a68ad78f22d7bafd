"""The gridworld's agents: ant colonies, and the Q-learner that the thesis compares them with."""

from typing import Any, cast

import numpy as np

from formicary.agents.grid import foraging
from formicary.agents.grid.foraging import ANTS_HOME, Forager, Manner
from formicary.agents.parameters import Parameters
from formicary.agents.stepping import SteppingColony
from formicary.envs.basics import Array, number, one_of
from formicary.envs.grid.problem import Gridworld
from formicary.envs.grid.rules import GridRules
from formicary.envs.problem import NONE, Walk

_DISCOUNT = 0.99


class GridColony(SteppingColony):
    """ACS-GRIDWORLD. `best` is its present policy, and `cost` the mean cost of following it,
    where a cell from which it reaches no goal counts as a walk through every open cell."""

    problem: Gridworld

    @classmethod
    def defaults(cls, problem: Any, given: Parameters) -> Parameters:
        common = Parameters("acs", max(4, len(problem.places) // 32), beta=2, q0=0.9, scouts=0.25)
        if one_of("deposit on a grid", given.deposit or "distance", ("distance", "path")) == "distance":
            return Parameters(deposit="distance", max_steps=problem.step_limit).over(common)
        number("tau0 on a grid", given.tau0 or 0.1, 0)
        printed = Parameters(alpha=1, rho=0.1, tau0=0.1, deposit="path", evaporate_all=True)
        return Parameters(max_steps=10 * len(problem.places)).over(printed).over(common)

    def _rule(self) -> int:
        return foraging.BY_PATH if self.parameters.deposit == "path" else foraging.BY_DISTANCE

    def prepare(self) -> None:
        given, cells = self.parameters, self.terrain.slots
        self.higher_is_better = self._rule() != foraging.BY_PATH
        self.walk = self.terrain.new_walk()
        self.pheromone[:] = given.tau0 or 0
        self._manner = Manner(
            rule=self._rule(),
            evaporate_all=bool(given.evaporate_all),
            **{name: getattr(given, name) for name in ("ants", "beta", "q0", "scouts", "max_steps")},
            **{name: cast(Any, getattr(given, name) or 0.0) for name in ("alpha", "rho", "tau0")},
        )
        costs = self.problem.rules.move_costs
        self._ant = Forager(
            self.stream,
            self.pheromone,
            self.visits,
            weights=np.zeros(cells, np.float32),
            sums=np.zeros(4, np.float32),
            discounts=_DISCOUNT ** (costs / costs.max()),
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
        foraging.read_policy(problem.rules, self._ant, self._manner, problem.starts, self.best)
        lost = len(self.best) * max(problem.move_costs)
        self.cost = float(np.minimum(problem.policy_costs(self.best), lost).sum() / len(problem.starts))

    def _parts(self) -> tuple[GridRules, Walk, Forager, Manner]:
        return self.problem.rules, self.walk, self._ant, self._manner

    def iterate(self, iterations: int = 1) -> Array:
        history = np.zeros(iterations)
        for iteration in range(iterations):
            self.solutions += foraging.run_ants(*self._parts(), self.area, self.problem.starts)
            self.reconsider()
            history[iteration] = self.cost
        return history

    def _welcome(self, solution: Array, cost: float, adopt: bool) -> None:
        """A migrant is a policy: each cell from which it reaches a goal learns how far that is."""
        to_go = self.problem.policy_costs(solution)
        if self.higher_is_better:
            np.maximum(self.pheromone, 1 / (1 + to_go), out=self.pheromone)
        else:
            self.pheromone += self.parameters.rho * (1 / (1 + to_go) - self.pheromone) * np.isfinite(to_go)

    def offer(self) -> None:  # type: ignore[override]
        """Nothing: the pheromone says all that the policy could."""

    def start(self) -> tuple[int, int]:
        self._walking = self._waiting = False
        problem = self.problem
        return problem.cell_of(
            foraging.choose_start(problem.rules, self._ant, self._manner, self.area, problem.starts)
        )

    def _set_out(self, position: Any) -> None:
        foraging.set_out(*self._parts(), self.problem.place_of(position))

    def _decide(self) -> int:
        return foraging.decide(*self._parts())

    def _advance(self, action: int, cut_short: bool) -> tuple[bool, float]:
        home = foraging.advance(*self._parts(), action, cut_short)
        self.solutions += home
        if home and self._ant.counts[ANTS_HOME] == 0:
            self.reconsider()
        return home, self.problem.move_costs[action]


class QLearner(GridColony):
    """Tabular Q-learning with a reward of 1 at a goal. Its table stands where pheromone would,
    with four slots for each open cell, so every strategy shares it as it shares pheromone."""

    @classmethod
    def defaults(cls, problem: Any, given: Parameters) -> Parameters:
        ants = super().defaults(problem, Parameters())
        return Parameters(
            "q-learning", ants.ants, beta=2, rho=1, q0=0.7, scouts=0.25, max_steps=ants.max_steps
        )

    def _rule(self) -> int:
        return foraging.Q_LEARNING

    def prepare(self) -> None:
        self.pheromone, self.visits = np.repeat(self.pheromone, 4), np.repeat(self.visits, 4)
        super().prepare()

    def slots_in_area(self) -> Array:
        return np.repeat(super().slots_in_area(), 4)

    def _welcome(self, solution: Array, cost: float, adopt: bool) -> None:
        cells = np.flatnonzero(solution != NONE)
        values = _DISCOUNT ** (self.problem.policy_costs(solution)[cells] / max(self.problem.move_costs))
        np.maximum.at(self.pheromone, 4 * cells + solution[cells], values)
