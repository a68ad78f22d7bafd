"""The annealing colony: the default for vehicle routing."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from formicary.agents.colony import Colony, once_for_all
from formicary.agents.cooling import Cooling
from formicary.agents.cvrp.annealing import Stage, new_search, run_stage
from formicary.agents.cvrp.merging import Part, merged
from formicary.agents.cvrp.network import network_of
from formicary.agents.cvrp.savings import savings_routes
from formicary.core.checks import Array
from formicary.core.compiled import kernel
from formicary.envs.cvrp.problem import CVRP
from formicary.envs.cvrp.routes import Routes

_HOTTEST, _COLDEST = 1.5, 0.045  #: in typical distances between neighbours
_ROUNDS_TO_MELT = 50  #: for each customer; an annealing with fewer begins cooler
_REVIEW_EVERY = 8  #: iterations, back from the end of an annealing: pheromone is laid and routes are repaired
_REPAIR_FROM = 0.95  #: of an annealing's way, they are repaired in every iteration
_REPAIR_ROUNDS = 3  #: for each customer of a route that passes a limit
_LONGEST_ANNEALING = 0.002  #: in rounds, times the fourth power of the customers
_EVAPORATION = 0.2


class RouteOffer(NamedTuple):
    cost: float
    solution: Array  #: the colony's best
    change: Part  #: the routes of its present state that are not as agreed


@kernel
def _lay_pheromone(candidates: Array, links: Array, area: Array, pheromone: Array, visits: Array) -> None:
    """It tends to the share of the time in which an edge has lately been in use."""
    for stop in area:
        for rank in range(candidates.shape[1]):
            slot, other = stop * candidates.shape[1] + rank, candidates[stop, rank]
            used = (other == links[0, stop]) | (other == links[1, stop])
            pheromone[slot] += _EVAPORATION * (used - pheromone[slot])
            visits[slot] += used


class RouteColony(Colony):
    problem: CVRP

    def _fits(self, path: Array) -> bool:
        depot, walk = self.problem.depot, path[: np.count_nonzero(path >= 0)]
        return (
            super()._fits(path)
            and len(walk) > 2
            and walk.min() >= 0
            and walk[0] == walk[-1] == depot
            and (walk[1:] != walk[:-1]).all()
            and (np.delete(np.bincount(walk, minlength=self.terrain.places), depot) == 1).all()
        )


class AnnealingColony(RouteColony):
    """It anneals those routes of its `present` solution whose middle customer is in its area. That
    solution may pass the limits; `best` is the shortest that keeps them."""

    saved = (*Colony.saved, "present", "prices", "agreed", "agreed_prices")

    def prepare(self) -> None:
        self._network = network_of(self.problem, self.terrain)
        self._search = new_search(self._network, self.stream, self.deadline.passed)
        self.best = self.terrain.new_walk().path
        self.present, self.prices = self.best.copy(), np.zeros(self.terrain.places)
        #: What every colony had after the last unanimous merge.
        self.agreed, self.agreed_prices = self.best.copy(), self.prices.copy()
        self.cooling = Cooling()

    def begin(self) -> None:
        problem = self.problem
        first = (
            savings_routes(problem, self._network)
            if problem.initial is None
            else Routes(problem, problem.initial)
        )
        self.present = self.agreed = first.as_walk()
        self._consider(first)

    def expect(self, iterations: int) -> None:
        if self.algorithm.follows_clock:
            self.cooling.expect(iterations)

    def iterate(self, iterations: int = 1) -> Array:
        history = np.zeros(iterations)
        for iteration in range(iterations):
            if not self.deadline.passed[0]:
                self._anneal()
            history[iteration] = self.cost
        return history

    def _consider(self, routes: Routes) -> None:
        if routes.cost < self.cost:
            self.best, self.cost = routes.as_walk(), routes.cost

    def _longest_annealing(self) -> int:
        """In iterations. On a small problem several annealings do better than one that is longer."""
        areas = round(self.terrain.places / len(self.area))  # alike in all colonies, so they keep in step
        rounds = _LONGEST_ANNEALING * self.problem.customers**3 * self.terrain.places / areas
        return self.algorithm.cooling or math.ceil(rounds / self.algorithm.ants)

    def _anneal(self) -> None:
        problem, rounds, cooling = self.problem, self.algorithm.ants, self.cooling
        begin, end = cooling.advance(self.algorithm.cooling or 1, self._longest_annealing())
        routes, inside = Routes.of_walk(problem, self.present), np.zeros(self.terrain.places, bool)
        inside[self.area] = True
        own = inside[routes.tour[routes.starts + (routes.sizes + 1) // 2]]
        if not own.any():
            return
        effort = cooling.length * rounds / len(self.area)
        hottest = max(_COLDEST, _HOTTEST * min(1, effort / _ROUNDS_TO_MELT) ** 0.5)
        # Vehicles to spare are shared out, in another way each time.
        spare, turn = problem.fleet.vehicles - len(routes), (self.index + cooling.left) % self.colonies
        vehicles = int(own.sum()) + (spare if own.all() else (spare + turn) // self.colonies)
        self._follow_pheromone(hottest ** (1 - begin) * _COLDEST**begin)
        others, tour = routes.part(~own), routes.part(own)
        stage = Stage(rounds, vehicles, hottest, _COLDEST, begin, end)
        routes = self._run(tour, others, self._customers_of(tour), self.prices, stage)
        self.present, self.solutions = routes.as_walk(), self.solutions + rounds
        if cooling.left % _REVIEW_EVERY == 0:
            _lay_pheromone(self._network.candidates, routes.links(), self.area, self.pheromone, self.visits)
        if cooling.left % _REVIEW_EVERY == 0 or end > _REPAIR_FROM:
            self._repair(routes)

    def _follow_pheromone(self, temperature: float) -> None:
        """An edge looks shorter to an insertion by its pheromone, times alpha and the temperature."""
        if self.algorithm.alpha:
            network, weight = self._network, self.algorithm.alpha * temperature
            pull = weight * network.scales[:, None] * self.pheromone.reshape(network.outward.shape)
            guided = network._replace(outward=network.outward - pull, inward=network.inward - pull)
            self._search = self._search._replace(network=guided)

    def _customers_of(self, tour: Array) -> Array:
        """In an order that keeps near ones together."""
        listed = np.zeros(self.terrain.places, bool)
        listed[tour], listed[self.problem.depot] = True, False
        return self.zone[listed[self.zone]]

    def _run(self, tour: Array, others: Array, seeds: Array, prices: Array, stage: Stage) -> Routes:
        """Work on the routes of a giant tour, and return them with the `others`."""
        search = self._search._replace(prices=prices)
        search.tour[: len(tour)] = tour
        entries, recorded = run_stage(search, len(tour), seeds, stage)
        if recorded:
            self._consider(Routes(self.problem, np.concatenate([search.record[:recorded], others])))
        return Routes(self.problem, np.concatenate([search.tour[:entries], others]))

    def _repair(self, routes: Routes) -> None:
        """Among many routes some always pass their limits, so a copy is made to keep them."""
        if routes.broken.any() and routes.lengths.sum() < self.cost:
            seeds = self._customers_of(routes.part(routes.broken))
            stage = Stage(_REPAIR_ROUNDS * len(seeds), self.problem.fleet.vehicles, 0.0, 0.0, 1.0, 1.0)
            self._run(routes.tour, routes.tour[:0], seeds, 1e6 * self.prices, stage)

    def _welcome(self, solution: Array, cost: float, adopt: bool) -> None:
        routes = Routes.of_walk(self.problem, solution)
        _lay_pheromone(self._network.candidates, routes.links(), self.zone, self.pheromone, 0 * self.visits)
        if adopt and routes.cost < self.cost and len(routes) <= self.problem.fleet.vehicles:
            self.best, self.present, self.cost = solution, solution, routes.cost

    def offer(self) -> Any:
        routes, agreed = (Routes.of_walk(self.problem, walk) for walk in (self.present, self.agreed))
        differs = (routes.links() != agreed.links()).any(axis=0) | (self.prices != self.agreed_prices)
        changed = routes.part(np.logical_or.reduceat(differs[routes.tour], routes.starts))
        return RouteOffer(self.cost, self.best, Part(changed, self.prices[changed]))

    def combine(self, offers: Sequence[Any], unanimous: bool) -> None:
        leader = self._cheapest(offers)
        if leader.cost < self.cost:
            self.best, self.cost = self.checked(leader.solution), leader.cost
        self.present, prices = once_for_all(offers, lambda: self._merge(offers))
        self.prices = prices.copy()
        if unanimous:
            self.agreed, self.agreed_prices = self.present, prices

    def _merge(self, offers: Sequence[Any]) -> tuple[Array, Array]:
        problem, prices = self.problem, self.agreed_prices.copy()
        tour = Routes.of_walk(problem, self.agreed).tour
        # Of two changes that overlap in part only the first is taken, so the largest lead.
        changes = [offer.change for offer in offers if isinstance(offer, RouteOffer)]
        changes.sort(key=lambda change: -np.count_nonzero(change.tour != problem.depot))
        whole = merged(problem, Part(tour, prices[tour]), changes)
        if len(Routes(problem, whole.tour)) > problem.fleet.vehicles:
            whole = merged(problem, Part(tour, prices[tour]), changes[:1])
        prices[whole.tour], prices[problem.depot] = whole.prices, 0
        return Routes(problem, whole.tour).as_walk(), prices

    def state(self) -> dict[str, Any]:
        return super().state() | dataclasses.asdict(self.cooling)

    def restore(self, state: Mapping[str, Any]) -> None:
        # Colonies share these arrays, so none may be filled in place.
        for name in ("best", "present", "agreed", "agreed_prices"):
            setattr(self, name, getattr(self, name).copy())
        super().restore(state)
        for walk in (self.present, self.agreed):
            self.checked(walk)
        self.cooling = Cooling.restored(state)
