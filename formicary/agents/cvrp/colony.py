"""The annealing colony: the default for vehicle routing."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from formicary.agents.colony import Colony, once_for_all
from formicary.agents.cooling import Cooling
from formicary.agents.cvrp.annealing import Stage, new_search, run_stage
from formicary.agents.cvrp.crossing import Population, best_of_both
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
_LONGEST_COOLING = 2  #: in rounds, times the cube of the customers
#: A cooling of so many rounds, times the square of the customers, is better spent on a population.
_POPULATION_FROM, _MOST_MEMBERS = 15, 12
_FOUNDING = 0.35  #: the share of such a cooling in which the members are annealed, one after another
_HOTTEST_CROSSING = 0.25
_EVAPORATION = 0.2


class RouteOffer(NamedTuple):
    cost: float
    solution: Array  #: the colony's best
    change: Part  #: the routes of its present state that are not as agreed
    child: Array | None  #: of its latest crossing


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
    solution may pass the limits; `best` is the shortest that keeps them. With time to spare it anneals
    several times, and then crosses the results."""

    saved = (*Colony.saved, "present", "prices", "agreed", "agreed_prices")
    replaced = (*Colony.replaced, "child")
    child: Array | None = None

    def prepare(self) -> None:
        self._network = network_of(self.problem, self.terrain)
        self._search = new_search(self._network, self.stream, self.deadline.passed)
        self.best = self.terrain.new_walk().path
        self.present, self.prices = self.best.copy(), np.zeros(self.terrain.places)
        #: What every colony had after the last unanimous merge.
        self.agreed, self.agreed_prices = self.best.copy(), self.prices.copy()
        self.cooling, self.population = Cooling(), Population(self.problem)

    def begin(self) -> None:
        problem = self.problem
        first = (
            savings_routes(problem, self._network)
            if problem.initial is None
            else Routes(problem, problem.initial)
        )
        self.present = self.agreed = first.as_walk()
        self._consider(first)

    def expect(self, iterations: float) -> None:
        if self.algorithm.follows_clock:
            self.cooling.expect(iterations)

    def _consider(self, routes: Routes) -> None:
        if routes.cost < self.cost:
            self.best, self.cost = routes.as_walk(), routes.cost

    def _iterate(self) -> None:
        cooling, rounds, customers = self.cooling, self.algorithm.ants, self.problem.customers
        areas = round(self.terrain.places / len(self.area))  # alike in all colonies, so they keep in step
        # On a small problem several coolings do better than one that is longer.
        longest = self.algorithm.cooling or math.ceil(_LONGEST_COOLING * customers**3 / (rounds * areas))
        begin, end = cooling.advance(self.algorithm.cooling or 1, longest)
        effort, self.child = cooling.length * rounds * areas / customers**2, None
        size = min(int(1 + 0.8 * effort**0.5), _MOST_MEMBERS, cooling.length // 6)
        if begin == 0:
            self.population = Population(self.problem)
        if effort < _POPULATION_FROM or size < 3:
            return self._anneal(begin, end, cooling.length)
        finished, begin = divmod(begin * size / _FOUNDING, 1)
        if len(self.population) < min(finished, size):
            self.population.admit(self._repaired(Routes.of_walk(self.problem, self.present), self.prices))
        if finished < size or len(self.population) < 2:
            self._anneal(begin, min(1, end * size / _FOUNDING - finished), cooling.length * _FOUNDING / size)
        else:
            self._cross(size)

    def _cross(self, size: int) -> None:
        """A child is annealed where it was put together, from a low temperature."""
        self.population.select(size)
        parent, tour, torn = self.population.cross(self.area, self.generator())
        prices, rounds = np.zeros(len(self.prices)), self.algorithm.ants
        stage = Stage(rounds, self.problem.fleet.vehicles, _HOTTEST_CROSSING, _COLDEST, 0.0, 1.0)
        self._follow_pheromone(_COLDEST)
        last, record = self._run(tour, tour[:0], self._customers_of(torn), prices, stage)
        child = min(record or last, self._repaired(last, prices), key=lambda routes: routes.cost)
        self.population.admit(child := best_of_both(child, parent))
        self._consider(child)
        self.child, self.solutions = child.as_walk(), self.solutions + rounds
        _lay_pheromone(self._network.candidates, child.links(), self.area, self.pheromone, self.visits)

    def _anneal(self, begin: float, end: float, iterations: float) -> None:
        """From one share to another of an annealing that takes so many iterations."""
        problem, rounds, cooling = self.problem, self.algorithm.ants, self.cooling
        routes, inside = Routes.of_walk(problem, self.present), np.zeros(self.terrain.places, bool)
        inside[self.area] = True
        own = inside[routes.tour[routes.starts + (routes.sizes + 1) // 2]]
        if not own.any():
            return
        effort = iterations * rounds / len(self.area)
        hottest = max(_COLDEST, _HOTTEST * min(1, effort / _ROUNDS_TO_MELT) ** 0.5)
        # Vehicles to spare are shared out, in another way each time.
        spare, turn = problem.fleet.vehicles - len(routes), (self.index + cooling.left) % self.colonies
        vehicles = int(own.sum()) + (spare if own.all() else (spare + turn) // self.colonies)
        self._follow_pheromone(hottest ** (1 - begin) * _COLDEST**begin)
        others, tour = routes.part(~own), routes.part(own)
        stage = Stage(rounds, vehicles, hottest, _COLDEST, begin, end)
        routes = self._run(tour, others, self._customers_of(tour), self.prices, stage)[0]
        self.present, self.solutions = routes.as_walk(), self.solutions + rounds
        if cooling.left % _REVIEW_EVERY == 0:
            _lay_pheromone(self._network.candidates, routes.links(), self.area, self.pheromone, self.visits)
        if (cooling.left % _REVIEW_EVERY == 0 or end > _REPAIR_FROM) and routes.lengths.sum() < self.cost:
            self._repaired(routes, self.prices)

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

    def _run(
        self, tour: Array, others: Array, seeds: Array, prices: Array, stage: Stage
    ) -> tuple[Routes, Routes | None]:
        """Work on the routes of a giant tour. Return them with the `others`, as they are at the end and as
        they were at their shortest within the limits."""
        search, record = self._search._replace(prices=prices), None
        search.tour[: len(tour)] = tour
        entries, recorded = run_stage(search, len(tour), seeds, stage)
        if recorded:
            self._consider(record := Routes(self.problem, np.concatenate([search.record[:recorded], others])))
        return Routes(self.problem, np.concatenate([search.tour[:entries], others])), record

    def _repaired(self, routes: Routes, prices: Array) -> Routes:
        """Among many routes some always pass their limits, so a copy is made to keep them."""
        if not routes.broken.any():
            return routes
        seeds = self._customers_of(routes.part(routes.broken))
        stage = Stage(_REPAIR_ROUNDS * len(seeds), self.problem.fleet.vehicles, 0.0, 0.0, 1.0, 1.0)
        return self._run(routes.tour, routes.tour[:0], seeds, 1e6 * prices, stage)[1] or routes

    def _welcome(self, solution: Array, cost: float, adopt: bool) -> None:
        routes = Routes.of_walk(self.problem, solution)
        _lay_pheromone(self._network.candidates, routes.links(), self.zone, self.pheromone, 0 * self.visits)
        if adopt and routes.cost < self.cost and len(routes) <= self.problem.fleet.vehicles:
            self.best, self.present, self.cost = solution, solution, routes.cost
            if self.child is not None:
                self.population.admit(routes)

    def offer(self) -> Any:
        routes, agreed = (Routes.of_walk(self.problem, walk) for walk in (self.present, self.agreed))
        differs = (routes.links() != agreed.links()).any(axis=0) | (self.prices != self.agreed_prices)
        changed = routes.part(np.logical_or.reduceat(differs[routes.tour], routes.starts))
        return RouteOffer(self.cost, self.best, Part(changed, self.prices[changed]), self.child)

    def combine(self, offers: Sequence[Any], unanimous: bool) -> None:
        leader = self._cheapest(offers)
        if leader.cost < self.cost:
            self.best, self.cost = self.checked(leader.solution), leader.cost
        for offer in offers if self.child is not None else ():
            if (child := getattr(offer, "child", None)) is not None and (child != self.child).any():
                self.population.admit(Routes.of_walk(self.problem, child))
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
        members = np.array([each.as_walk() for each in self.population.members], np.int32)
        return super().state() | dataclasses.asdict(self.cooling) | {"members": members}

    def restore(self, state: Mapping[str, Any]) -> None:
        # Colonies share these arrays, so none may be filled in place.
        for name in ("best", "present", "agreed", "agreed_prices"):
            setattr(self, name, getattr(self, name).copy())
        super().restore(state)
        for walk in (self.present, self.agreed):
            self.checked(walk)
        self.population = Population(self.problem, map(self.checked, state.get("members", ())))
        self.cooling = Cooling.restored(state)
