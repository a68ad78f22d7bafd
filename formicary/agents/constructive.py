"""Colonies whose ants build each solution from nothing, on any problem."""

from typing import Any

import numpy as np

from formicary.agents import ant_system
from formicary.agents.ant_system import ANT, BEST, Habits, Nest, NoPolish, Trail
from formicary.agents.parameters import Parameters
from formicary.agents.stepping import SteppingColony
from formicary.envs.basics import Array, InputError, one_of
from formicary.envs.problem import NONE, Walk

_KINDS = {"acs": ant_system.ACS, "as": ant_system.ANT_SYSTEM, "mmas": ant_system.MAX_MIN}
_DEPOSITS = ("iteration", "best", "alternate")
_P_BEST = 0.05


def trail_floor(moves: int, polished: bool) -> float:
    """MAX-MIN's tau_min over tau_max: the lecture's formula, or ACOTSP's with local search, which
    would otherwise undo the few changes that ants still make."""
    root = _P_BEST ** (1 / moves)
    return 1 / (2 * moves) if polished else min(1.0, (1 - root) / (max(moves / 2 - 1, 1) * root))


class ConstructiveColony(SteppingColony):
    """Ant Colony System, Ant System or MAX-MIN Ant System."""

    saved = (*SteppingColony.saved, "routes", "costs", "counts")

    @classmethod
    def defaults(cls, problem: Any, given: Parameters) -> Parameters:
        common = Parameters(given.algorithm, alpha=1, beta=2, tau0=given.tau0)
        if given.algorithm == "acs":
            return Parameters(ants=10, rho=0.1, q0=0.9, evaporate_all=False).over(common)
        if given.algorithm == "as":
            return Parameters(ants=25, rho=0.5, q0=0).over(common)
        one_of("deposit", given.deposit or "alternate", _DEPOSITS)
        rho, deposit = (0.02, "alternate") if given.local_search in (None, "none") else (0.3, "iteration")
        return Parameters(ants=25, rho=rho, q0=0, deposit=deposit, restart=250).over(common)

    def prepare(self) -> None:
        terrain, given = self.terrain, self.parameters
        self.walk = terrain.new_walk()
        self.best = self.walk.path.copy()
        self.routes = np.full((3, terrain.longest_walk), NONE, np.int32)
        self.costs, self.counts = np.full(4, np.inf), np.zeros(3, np.int64)
        self._nest = Nest(
            self.stream,
            self.routes,
            self.costs,
            self.counts,
            self.best,
            np.zeros(terrain.actions, np.float32),
            self.deadline.passed,
        )
        self._trail = Trail(
            self.pheromone,
            self.visits,
            np.arange(terrain.slots, dtype=np.uint32) if terrain.twins is None else terrain.twins,
            terrain.heuristic.astype(float) ** given.beta,
            np.zeros(terrain.slots, np.float32),
            np.zeros(1),
            np.zeros(terrain.slots if given.algorithm == "as" else 0),
        )
        self._search = self.local_search()
        reference = self._greedy_cost() or 1.0
        usual = {"acs": 1 / terrain.longest_walk, "as": given.ants, "mmas": 1 / given.rho}[given.algorithm]
        tau0 = {None: usual / reference, "1/L": 1 / reference}.get(given.tau0, given.tau0)
        self.pheromone[:] = tau0
        self._habits = Habits(
            algorithm=_KINDS[given.algorithm],
            ants=given.ants,
            alpha=given.alpha,
            rho=given.rho,
            q0=given.q0,
            tau0=tau0,
            unit=1 / reference,
            least_cost=1e-6 * reference,
            evaporate_all=bool(given.evaporate_all),
            deposit=_DEPOSITS.index(given.deposit or "best"),
            restart=given.restart or 0,
            floor=trail_floor(terrain.longest_walk, polished=not isinstance(self._search, NoPolish)),
            options_in_order=terrain.options_in_order,
        )

    def local_search(self) -> Any:
        return NoPolish()

    def _greedy_cost(self) -> float:
        """Send out one ant that heeds only the heuristic. Its walk only sets the scale of the pheromone."""
        habits = Habits(ant_system.ACS, 1, 0.0, 0.0, 1.0, 0.0, 1.0, 1.0, False, 0, 0, 0.0, False)
        trail = self._trail._replace(appeal=self.terrain.heuristic.astype(float))
        history = np.zeros(1)
        self._run(trail, habits, history)
        self.visits[:] = self.counts[:] = 0
        self.costs[:] = self.cost = np.inf
        return float(history[0])

    def _run(self, trail: Trail, habits: Habits, history: Array) -> int:
        terrain, name = self.terrain, self.problem.name
        walked = ant_system.run_iterations(
            terrain.rules, self.walk, trail, habits, self._nest, self._search, self.starts, history
        )
        if walked != NONE:
            return walked
        if not 0 <= (cost := self.costs[ANT]) < np.inf:
            raise InputError(f"{name}: a walk cost {cost:g}, but its total must be finite and not negative")
        raise InputError(f"{name}: a walk had not finished after longest_walk, {terrain.longest_walk} moves")

    def _parts(self) -> tuple[Any, Walk, Trail, Habits, Nest]:
        return self.terrain.rules, self.walk, self._trail, self._habits, self._nest

    def iterate(self, iterations: int = 1) -> Array:
        history = np.zeros(iterations)
        self.solutions += self._run(self._trail, self._habits, history)
        self.cost = float(self.costs[BEST])
        return history

    def _welcome(self, solution: Array, cost: float, adopt: bool) -> None:
        ant_system.welcome(*self._parts(), solution, adopt)
        self.cost = float(self.costs[BEST])

    def _set_out(self, position: Any) -> None:
        ant_system.set_out(*self._parts(), self._checked_place(position))

    def _decide(self) -> int:
        return ant_system.decide(*self._parts())

    def _advance(self, action: int, cut_short: bool) -> tuple[bool, float]:
        home, cost = ant_system.advance(*self._parts(), self._search, action)
        self.cost = float(self.costs[BEST])
        self.solutions += home
        return home, cost
