"""The focused colony: the default on the TSP."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from formicary.agents.colony import once_for_all
from formicary.agents.tsp import migration
from formicary.agents.tsp.colony import SearchingColony
from formicary.agents.tsp.eax import Parents, cross_pairs, new_crossover
from formicary.agents.tsp.exact import MOST_CITIES, shortest_route
from formicary.agents.tsp.kicks import FEWEST_FREE_EDGES, Solution, Work, kick_and_anneal, new_kicker
from formicary.agents.tsp.links import links_of, path_of
from formicary.agents.tsp.local_search import new_search
from formicary.agents.tsp.patching import patched_tour
from formicary.agents.tsp.population import Population
from formicary.agents.tsp.rounds import Rounds
from formicary.agents.tsp.tour import load, new_tour, unload
from formicary.core.checks import Array
from formicary.core.compiled.ahead import Batch
from formicary.envs.tsp.problem import TSP

_SETTLED = 0.2  #: a population has settled when no more than this share of crossovers changes it
_MERGED = 8  #: the best tour then takes the good components of so many members, and of as many migrants
_MOST_EASY_CITIES = 1000  #: with more, later rounds also use penalties and blocks
_FIRST_WITH_PENALTIES, _FIRST_WITH_BLOCKS = 2, 3  # rounds
_BLOCK_PASSES = 4
_MEMBERS_FOR_A_PATCHED = 8
_PATCHED_SIZES = range(50, 2000)  #: fewer cities do not repay importing SciPy, and the time grows as the cube
_STORED_NAMES = {"kicking_for": "raiding_for", "cities_built": "cities_laid"}


class FocusedColony(SearchingColony):
    """A hybrid of edge assembly crossover and iterated Lin-Kernighan. It works in rounds: it builds a
    population, crosses the members until they agree, and kicks the best tour.

    Each round has more members than the one before, and so ends closer to the optimum.
    """

    saved = (*SearchingColony.saved, "effort", "round", "kicking_for", "cities_built", "led")
    problem: TSP

    def prepare(self) -> None:
        rules, cities, given = self.terrain.rules, self.terrain.places, self.algorithm
        self._rounds = Rounds(cities, self.colonies, given.ants)
        self._tour = new_tour(cities)
        self._free_edges = cities - sum(len(path) - 1 for path in self.problem.fixed_paths)
        self._search = new_search(given.local_search, cities, rules.costs.symmetric, self.deadline.passed)
        self._kicker = new_kicker(cities, self.stream, self.visits)
        self._crossover = new_crossover(
            cities, self.stream, self.pheromone, self.visits, self.deadline.passed
        )
        self.population = Population(
            self.problem.neighbourhood, rules, self._search, self._crossover, bool(given.alpha)
        )
        self.best = np.zeros(cities + 1, np.int32)
        self.effort = 0.0  #: ants so far, for each city of the area
        self.round = 0
        self.kicking_for = self._rounds.kick_iterations(0)  #: iterations until the next round
        self.cities_built = 0  #: towards the next initial member
        self.led = False  #: whether a colony of a lower number has been heard since crossing last began

    @property
    def _exact(self) -> bool:
        return self.problem.cities <= MOST_CITIES

    def begin(self) -> None:
        if self._exact:
            self.take(shortest_route(self.problem))
            return
        self.take(self._new_member())
        if self.problem.initial is not None:
            given = self.population.improved(
                self.problem.solution_of(self.problem.initial), self._generator()
            )
            self.take(self.merger.merge_tours([given, self.best]))

    def later_kernels(self) -> Sequence[Batch]:
        rules, tour, links = self.terrain.rules, self._tour, self.population.members
        parents = Parents(links, np.zeros(0), links, np.zeros((0, 2), np.int64))
        best, work = Solution(self.best, 0.0), Work(self.area, 0, 0.0)
        crossing: Batch = [(cross_pairs, (rules, tour, self._crossover, parents, True))]
        kicking: Batch = [(kick_and_anneal, (rules, tour, self._search, self._kicker, best, work))]
        return [] if self._exact else [crossing, kicking]

    @property
    def phase(self) -> str:
        if self.kicking_for:
            return "kicking"
        return "crossing" if len(self.population.members) else "building"

    def _iterate(self) -> None:
        self.solutions += self.algorithm.ants
        if self._free_edges >= FEWEST_FREE_EDGES and not self._exact:
            {"building": self._build, "crossing": self._cross, "kicking": self._kick}[self.phase]()
        self.effort += self.algorithm.ants / len(self.area)

    def _generator(self) -> np.random.Generator:
        """It leaves the stream as it was, so looking at a colony does not change what follows."""
        return np.random.default_rng([*self.stream.tolist(), len(self.population.initial)])

    def _reached(self, round_: int) -> bool:
        return self.round >= round_ and self.problem.cities > _MOST_EASY_CITIES

    def _new_member(self) -> Array:
        """One more initial member: a random greedy tour, after local search."""
        problem, generator = self.problem, self._generator()
        number = len(self.population.initial)
        if self._may_patch and number % _MEMBERS_FOR_A_PATCHED == 1:
            path = self.population.improved(patched_tour(problem, generator), generator)
        else:
            # Penalties help on lattices and harm among clusters, so the population has both kinds.
            path = self.population.new_tour(
                generator, self._reached(_FIRST_WITH_PENALTIES) and not number % 2
            )
        # Where the first attempt found no route, later ones would fail as slowly.
        promising = not problem.infeasible_cost <= self.cost < np.inf
        if promising and not problem.costs.symmetric and self._misses_edges(path):
            from formicary.agents.tsp.covers import route_along_edges

            route = route_along_edges(problem, generator, self.deadline)
            path = path if route is None else self.population.improved(route, generator)
        self.population.add_initial(path)
        return path

    @property
    def _may_patch(self) -> bool:
        problem = self.problem
        return (
            not problem.symmetric and problem.infeasible_cost == np.inf and problem.cities in _PATCHED_SIZES
        )

    def _misses_edges(self, path: Array) -> bool:
        limit = self.problem.infeasible_cost
        return limit < np.inf and self.merger.length(path) >= limit

    def _build(self) -> None:
        """A member is built whole, in the iteration by which the ants have earned it."""
        wanted, population = self._rounds.members(self.round), self.population
        self.cities_built += self._rounds.cities_built
        while self.cities_built >= self.terrain.places and len(population.initial) < wanted:
            if self.deadline.passed[0]:
                return
            self.cities_built -= self.terrain.places
            self._new_member()
        if len(population.initial) >= wanted:
            # One colony brings the best tour in for all; more copies would crowd out the rest.
            population.open(None if self.led else self.best)
            self.cities_built, self.led = 0, False

    def _cross(self) -> None:
        population = self.population
        if population.cross(self._rounds.crossovers, self._generator()) <= _SETTLED:
            found = [*population.shortest(_MERGED), *map(path_of, population.migrants[:_MERGED])]
            self.take(self.merger.merge_tours([self.best, *found]))
            population.migrants = population.migrants[:0].copy()
            if self._reached(_FIRST_WITH_BLOCKS):
                self.take(population.cross_by_blocks(self.best, self.merger, _BLOCK_PASSES))
            self.kicking_for = self._rounds.kick_iterations(self.round)
        elif population.lengths.min() < self.cost:
            self.take(min(self.best, *population.shortest(1), key=self.merger.length))

    def _kick(self) -> None:
        best, work = Solution(self.best, self.cost), Work(self.area, self.algorithm.ants, self.effort)
        load(self._tour, self.best)
        made = kick_and_anneal(self.terrain.rules, self._tour, self._search, self._kicker, best, work)
        self.solutions -= work.kicks - made
        kicked = np.empty_like(self.best)
        unload(self._tour, kicked)
        # Annealing leaves some places better and some worse; keep the better ones.
        self.take(self.merger.merge_tours([kicked, self.best]))
        if self._rounds.has_population:
            self.kicking_for -= 1
            if not self.kicking_for:
                self._next_round()

    def _next_round(self) -> None:
        # With no room for more members, the same ones would lead to the same tour again.
        self.population.go_back_to([] if self._rounds.is_full(self.round) else self.population.initial)
        self.round += 1

    def _welcome(self, solution: Array, cost: float, adopt: bool) -> None:
        if self.phase == "crossing":
            earlier = self.population.migrants[: self.colonies - 2][: self._rounds.migrants - 1]
            self.population.migrants = np.concatenate([links_of(solution)[None], earlier])
        super()._welcome(solution, cost, adopt)

    def emigrants(self) -> migration.Emigration:
        members = self.population.members
        chosen = members[self._generator().permutation(len(members))[: self._rounds.sent]]
        packed = migration.pack(chosen, self.agreed, self.problem.costs.symmetric) if len(members) else []
        staying = self.kicking_for or 1 + self._rounds.kick_iterations(self.round)
        return migration.Emigration(self.index, self.round, staying, packed)

    def immigrate(self, offered: Sequence[Any]) -> None:
        """Take some of the others' emigrants as parents B, and begin no round before their senders do."""
        pooled = once_for_all(
            offered,
            lambda: migration.pool([each for each in offered if isinstance(each, migration.Emigration)]),
        )
        self.led |= next(iter(pooled.rows), self.index) < self.index
        own = pooled.rows.get(self.index, range(0))
        if self.phase == "crossing" and len(pooled.tours) > len(own):
            rows = self._generator().permutation(len(pooled.tours) - len(own))[: self._rounds.migrants]
            chosen = [pooled.tours[row + len(own) * (row >= own.start)] for row in rows]
            self.population.migrants = migration.unpack(chosen, self.agreed, self.terrain.places)
        elif self.phase == "kicking":
            for number, staying in pooled.staying.items():
                if number <= self.round:
                    behind = self._rounds.kick_iterations(self.round) * (number < self.round)
                    self.kicking_for = max(self.kicking_for, staying + behind)

    def state(self) -> dict[str, Any]:
        own = {_STORED_NAMES.get(name, name): value for name, value in super().state().items()}
        return own | self.population.state()

    def restore(self, state: Mapping[str, Any]) -> None:
        super().restore({**state, **{name: state[stored] for name, stored in _STORED_NAMES.items()}})
        self.population.restore(state, self.checked)
