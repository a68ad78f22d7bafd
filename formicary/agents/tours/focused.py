"""The focused colony: the default on the TSP."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from formicary.agents.colony import Offer, once_for_all
from formicary.agents.parameters import Parameters
from formicary.agents.tours import loans
from formicary.agents.tours.colonies import SMALLEST_SEARCH, TourColony
from formicary.agents.tours.covers import route_along_edges
from formicary.agents.tours.crossing import new_party
from formicary.agents.tours.exact import MOST_CITIES, shortest_route
from formicary.agents.tours.greedy import greedy_tour
from formicary.agents.tours.links import links_of, path_of
from formicary.agents.tours.local_search import LOCAL_SEARCHES, descend, new_search
from formicary.agents.tours.raids import RAID_ANTS, new_raiders, send_raids
from formicary.agents.tours.rounds import Rounds
from formicary.agents.tours.tour import load, new_tour, unload
from formicary.agents.tours.trails import Trails
from formicary.envs.basics import Array, one_of
from formicary.envs.tsp.problem import TSP

_SMALLEST_RAID = 4
_SETTLED = 0.2  #: trails have settled when no more than this share of parties changes one
_MERGED = 8  #: the best tour then takes the good pieces of so many trails, and of as many guests


class FocusedColony(TourColony):
    """Works in rounds: it lays trails, crosses them until they agree, and raids the best tour.

    Each round has more trails than the one before, and so ends closer to the optimum.
    """

    lends_trails = True
    saved = (*TourColony.saved, "effort", "round", "raiding_for", "cities_laid", "led")
    problem: TSP

    @classmethod
    def defaults(cls, problem: Any, given: Parameters) -> Parameters:
        one_of("local_search of a focused colony", given.local_search or "lk", LOCAL_SEARCHES)
        one_of("alpha of a focused colony", 1.0 if given.alpha is None else given.alpha, (0.0, 1.0))
        ants = min(20 * problem.cities, RAID_ANTS * max(1, round(problem.cities / 12_000)))
        return Parameters("focused", ants, alpha=1, local_search="lk")

    def prepare(self) -> None:
        rules, cities, given = self.terrain.rules, self.terrain.places, self.parameters
        self._rounds = Rounds(cities, self.colonies, given.ants)
        self._tour = new_tour(cities)
        self._search = new_search(given.local_search, cities, rules.costs.symmetric, self.deadline.passed)
        self._raiders = new_raiders(cities, self.stream, self.visits)
        party = new_party(cities, self.stream, self.pheromone, self.visits, self.deadline.passed)
        self.trails = Trails(rules, self._tour, party, bool(given.alpha))
        self.best, self.cost = np.zeros(cities + 1, np.int32), np.inf
        self.effort = 0.0  #: ants so far, for each city of the area
        self.round = 0
        self.raiding_for = self._rounds.raid_iterations(0)  #: iterations until the next round
        self.cities_laid = 0  #: towards the next founder
        self.led = False  #: whether a colony of a lower number has been heard since trails were last opened

    def begin(self) -> None:
        self.take(self._found())
        if self.problem.cities <= MOST_CITIES:
            self.take(min(self.best, shortest_route(self.problem), key=self.merger.length))

    @property
    def phase(self) -> str:
        if self.raiding_for:
            return "raiding"
        return "crossing" if len(self.trails.own) else "laying"

    def iterate(self, iterations: int = 1) -> Array:
        history = np.zeros(iterations)
        for iteration in range(iterations):
            if self.deadline.passed[0]:
                history[iteration:] = self.cost
                break
            self.solutions += self.parameters.ants
            if self.terrain.places >= _SMALLEST_RAID:
                {"laying": self._lay, "crossing": self._cross, "raiding": self._raid}[self.phase]()
            self.effort += self.parameters.ants / len(self.area)
            history[iteration] = self.cost
        return history

    def _generator(self) -> np.random.Generator:
        """It leaves the stream as it was, so looking at a colony does not change what follows."""
        return np.random.default_rng([*self.stream.tolist(), len(self.trails.founders)])

    def _found(self) -> Array:
        """Lay one more founder: a random greedy tour, after local search."""
        problem, generator = self.problem, self._generator()
        path = self._improved(greedy_tour(problem, self.terrain.rules, generator), generator)
        # Where the first attempt found no route, later ones would fail as slowly.
        promising = not problem.infeasible_cost <= self.cost < np.inf
        if promising and not problem.costs.symmetric and self._misses_edges(path):
            route = route_along_edges(problem, generator, self.deadline)
            path = path if route is None else self._improved(route, generator)
        self.trails.found(path)
        return path

    def _misses_edges(self, path: Array) -> bool:
        return (
            self.problem.infeasible_cost < np.inf and self.merger.length(path) >= self.problem.infeasible_cost
        )

    def _improved(self, path: Array, generator: np.random.Generator) -> Array:
        if self.terrain.places >= SMALLEST_SEARCH:
            order = np.roll(self.zone, generator.integers(len(self.zone)))
            load(self._tour, path)
            # A search that starts at an edge which most founders use almost always fails.
            descend(self.terrain.rules, self._tour, self._search, self.trails.well_trodden(), order)
            unload(self._tour, path)
        return path

    def _lay(self) -> None:
        """A founder is laid whole, in the iteration by which the ants have earned it."""
        wanted = self._rounds.founders(self.round)
        self.cities_laid += self._rounds.cities_laid
        while self.cities_laid >= self.terrain.places and len(self.trails.founders) < wanted:
            if self.deadline.passed[0]:
                return
            self.cities_laid -= self.terrain.places
            self._found()
        if len(self.trails.founders) >= wanted:
            # One colony brings the best tour in for all; more copies would crowd out the rest.
            self.trails.open(None if self.led else self.best)
            self.cities_laid, self.led = 0, False

    def _cross(self) -> None:
        trails = self.trails
        if trails.cross(self._rounds.parties, self._generator()) <= _SETTLED:
            found = [*trails.shortest(_MERGED), *map(path_of, trails.guests[:_MERGED])]
            self.take(self.merger.merge_tours([self.best, *found]))
            trails.guests = trails.guests[:0].copy()
            self.raiding_for = self._rounds.raid_iterations(self.round)
        elif trails.lengths.min() < self.cost:
            self.take(min(self.best, *trails.shortest(1), key=self.merger.length))

    def _raid(self) -> None:
        rules, ants = self.terrain.rules, self.parameters.ants
        load(self._tour, self.best)
        sent = send_raids(
            rules, self._tour, self._search, self._raiders, self.best, self.area, ants, self.effort, self.cost
        )
        self.solutions -= ants - sent
        raided = np.empty_like(self.best)
        unload(self._tour, raided)
        # A hot raid leaves some places better and some worse; keep the better ones.
        self.take(self.merger.merge_tours([raided, self.best]))
        if self._rounds.has_trails:
            self.raiding_for -= 1
            if not self.raiding_for:
                self._next_round()

    def _next_round(self) -> None:
        # With no room for more founders, the same ones would lead to the same tour again.
        self.trails.go_back_to([] if self._rounds.is_full(self.round) else self.trails.founders)
        self.round += 1

    def take(self, tour: Array) -> None:
        self.best = tour.copy()
        self.cost = self.merger.length(tour)

    def _welcome(self, solution: Array, cost: float, adopt: bool) -> None:
        if self.phase == "crossing":
            earlier = self.trails.guests[: self.colonies - 2][: self._rounds.guests - 1]
            self.trails.guests = np.concatenate([links_of(solution)[None], earlier])
        if adopt and cost < self.cost:
            self.take(solution)

    def combine(self, offers: Sequence[Offer], unanimous: bool) -> None:
        own = self.best
        super().combine(offers, unanimous)
        taken = self.merger.difference(own, self.best).added.ravel()
        self.expert_before = self.slots_in_area()
        self.expert_after = self.expert_before | self.problem.slots_at(self.terrain, taken)

    def lend(self) -> loans.Loan:
        own = self.trails.own
        chosen = own[self._generator().permutation(len(own))[: self._rounds.lent]]
        packed = loans.pack(chosen, self.agreed, self.terrain.rules.costs.symmetric) if len(own) else []
        staying = self.raiding_for or 1 + self._rounds.raid_iterations(self.round)
        return loans.Loan(self.index, self.round, staying, packed)

    def borrow(self, offered: Sequence[loans.Loan]) -> None:
        """Take some of the lent trails as guides, and begin no round before their owners do."""
        pooled = once_for_all(offered, lambda: loans.pool(offered))
        self.led |= next(iter(pooled.rows), self.index) < self.index
        own = pooled.rows.get(self.index, range(0))
        if self.phase == "crossing" and len(pooled.trails) > len(own):
            rows = self._generator().permutation(len(pooled.trails) - len(own))[: self._rounds.guests]
            chosen = [pooled.trails[row + len(own) * (row >= own.start)] for row in rows]
            self.trails.guests = loans.unpack(chosen, self.agreed, self.terrain.places)
        elif self.phase == "raiding":
            for number, staying in pooled.staying.items():
                if number <= self.round:
                    behind = self._rounds.raid_iterations(self.round) * (number < self.round)
                    self.raiding_for = max(self.raiding_for, staying + behind)

    def holdings(self) -> dict[str, Any]:
        return {**super().holdings(), **self.trails.state()}

    def restore(self, state: Mapping[str, Any]) -> None:
        super().restore(state)
        self.trails.restore(state, self.checked)
