"""Any ant algorithm on a routing problem."""

from typing import Any, NamedTuple

from formicary.agents.aco.colony import AntColony
from formicary.agents.aco.construction import NoSearch, retrace
from formicary.agents.aco.trail import Ants
from formicary.agents.cvrp.annealing import Search, Stage, anneal, new_search
from formicary.agents.cvrp.colony import RouteColony
from formicary.agents.cvrp.network import network_of
from formicary.core.checks import Array
from formicary.core.compiled import compiled_methods
from formicary.envs.cvrp.routes import Routes
from formicary.envs.cvrp.rules import RouteRules
from formicary.envs.problem import NONE, STEPS, Walk

_ROUNDS_A_CUSTOMER = 5


@compiled_methods
class _Descent(NamedTuple):
    """Rounds of ruin and recreate, of which only those stand that cost no more."""

    search: Search
    customers: Array

    def improve(self, rules: RouteRules, walk: Walk, ants: Ants) -> bool:
        search, fleet, entries, routes = self.search, rules.fleet, 0, 0
        for step in range(walk.at[STEPS]):
            routes += walk.path[step] == fleet.depot
            # The last vehicle takes the customers of any beyond the fleet.
            if walk.path[step] != fleet.depot or routes <= fleet.vehicles:
                search.tour[entries], search.prices[walk.path[step]] = walk.path[step], 0
                entries += 1
        stage = Stage(_ROUNDS_A_CUSTOMER * len(self.customers), fleet.vehicles, 0.0, 0.0, 1.0, 1.0)
        recorded = anneal(search, entries, self.customers, stage)[1]
        if not recorded:
            return True
        for step in range(recorded, len(search.record)):
            search.record[step] = fleet.depot if step == recorded else NONE
        return retrace(rules, walk, ants, search.record, False)


class RouteAntColony(RouteColony, AntColony):
    @classmethod
    def local_searches(cls, problem: Any) -> tuple[str, ...]:
        return ("ruin", "none")

    def local_search(self) -> Any:
        if not self.algorithm.searches_locally:
            return NoSearch()
        search = new_search(network_of(self.problem, self.terrain), self.stream, self.deadline.passed)
        return _Descent(search, self.zone[self.zone != self.problem.depot])

    def _greedy_cost(self) -> float:
        """Without the penalty for too many vehicles, which would put the pheromone far off its scale."""
        return super()._greedy_cost() % self.problem.fleet.penalty

    def _welcome(self, solution: Array, cost: float, adopt: bool) -> None:
        """A walk's cost takes for granted that it keeps the limits of a route, as an annealing's may not."""
        if not Routes.of_walk(self.problem, solution).broken.any():
            super()._welcome(solution, cost, adopt)

    def begin(self) -> None:
        if self.problem.initial is not None:
            first = Routes(self.problem, self.problem.initial)
            self.welcome(first.as_walk(), first.cost, adopt=True)
