"""A focused colony's population: whole tours that pass good edges to each other until they agree."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from formicary.agents.tsp.blocks import offspring_by_blocks
from formicary.agents.tsp.eax import Crossover, Parents, cross_pairs, lay_tour
from formicary.agents.tsp.greedy import greedy_tour
from formicary.agents.tsp.links import links_of, path_of
from formicary.agents.tsp.local_search import SMALLEST_SEARCH, Search, descend
from formicary.agents.tsp.partition_crossover import Merger
from formicary.agents.tsp.penalties import penalised
from formicary.agents.tsp.tour import load, new_tour, unload
from formicary.core.checks import Array, InputError
from formicary.envs.problem import NONE
from formicary.envs.tsp.costs import MATRIX, path_length
from formicary.envs.tsp.neighbours import Neighbourhood
from formicary.envs.tsp.rules import TourRules

_COMMON = 0.7  #: the share of initial members that use such an edge
_FEWEST_TO_TRUST = 3
_CITIES_FOR_A_CROSSOVER = 500  #: turning to another parent A takes linear time, so it is done seldom
_FEWEST_VISITED = 8  #: so that no one member decides whether all have settled


class Population:
    """The pheromone on an edge is the number of members that use it.

    Members are held as links. Each round starts them again from the `initial` ones, which never change.
    """

    def __init__(
        self, neighbourhood: Neighbourhood, rules: TourRules, search: Search, crossover: Crossover, heed: bool
    ) -> None:
        """Without `heed`, pheromone is laid but decides nothing."""
        self._neighbourhood, self._rules, self._search, self._crossover = (
            neighbourhood,
            rules,
            search,
            crossover,
        )
        self._cities, self._pheromone, self._heed = len(rules.candidates), crossover.pheromone, heed
        self._tour = new_tour(self._cities)
        self.initial: list[Array] = []
        self._forget_round()

    def _forget_round(self) -> None:
        self.members = self.migrants = np.zeros((0, self._cities, 2), np.int32)
        self.lengths = np.zeros(0)

    def go_back_to(self, initial: Sequence[Array]) -> None:
        self._forget_round()
        self._pheromone[:] = 0
        self.initial = []
        for path in initial:
            self.add_initial(path)

    @functools.cached_property
    def _penalised(self) -> TourRules:
        return self._rules if self._rules.costs.metric == MATRIX else penalised(self._rules)

    def new_tour(self, generator: np.random.Generator, with_penalties: bool = False) -> Array:
        """A random greedy tour, after local search."""
        return self.improved(
            greedy_tour(self._neighbourhood, self._rules, generator), generator, with_penalties
        )

    def improved(self, path: Array, generator: np.random.Generator, with_penalties: bool = False) -> Array:
        if self._cities >= SMALLEST_SEARCH:
            sweep = self._neighbourhood.sweep
            load(self._tour, path)
            # A search that starts at an edge which most members use almost always fails.
            order = np.roll(sweep, generator.integers(len(sweep)))
            descend(
                self._penalised if with_penalties else self._rules,
                self._tour,
                self._search,
                self.common_edges(),
                order,
            )
            unload(self._tour, path)
        return path

    def add_initial(self, path: Array) -> None:
        self.initial.append(path)
        lay_tour(self._rules, self._pheromone, path)

    def common_edges(self) -> Array:
        """The edges that most initial members share, as links with -1 where a city has fewer than two."""
        links = np.full((self._cities, 2), NONE, np.int32)
        if self._heed and len(self.initial) >= _FEWEST_TO_TRUST:
            slots = np.flatnonzero(self._pheromone >= _COMMON * len(self.initial))
            tails, heads = slots // self._rules.candidates.shape[1], self._rules.candidates.ravel()[slots]
            if self._rules.costs.symmetric:
                links[tails, (np.diff(tails, prepend=NONE) == 0).astype(np.intp)] = heads
            else:
                links[tails, 1], links[heads, 0] = heads, tails
        return links

    def open(self, champion: Array | None) -> None:
        """Begin a round with the initial members, and with the best tour of earlier rounds if it is given."""
        paths = list(self.initial)
        if champion is not None:
            paths.append(champion)
            lay_tour(self._rules, self._pheromone, champion)
        self.members = np.array([links_of(path) for path in paths])
        self.lengths = np.array([path_length(self._rules.costs, path) for path in paths])

    def cross(self, crossovers: int, generator: np.random.Generator) -> float:
        """Cross random pairs, and return the share whose offspring replaced a member."""
        count = len(self.members)
        in_a_row = min(self._cities // _CITIES_FOR_A_CROSSOVER, crossovers // _FEWEST_VISITED)
        in_a_row = max(in_a_row, -(-crossovers // count))
        parents_a = generator.permutation(count)[np.arange(crossovers) // in_a_row]
        parents_b = generator.integers(count - 1 + len(self.migrants), size=crossovers)
        parents_b += parents_b >= parents_a
        parents = Parents(self.members, self.lengths, self.migrants, np.column_stack([parents_a, parents_b]))
        changes = cross_pairs(self._rules, self._tour, self._crossover, parents, self._heed)
        return changes / crossovers

    def cross_by_blocks(self, path: Array, merger: Merger, passes: int) -> Array:
        """A tour after crossing it with each member in turn, for as long as that shortens it."""
        for _ in range(passes):
            before = merger.length(path)
            for row in np.argsort(self.lengths, kind="stable"):
                if self._crossover.time_is_up[0]:
                    return path
                offspring = offspring_by_blocks(self._rules.costs, self._crossover, path, self.members[row])
                # It may be shorter in one place and longer in another.
                path = path if offspring is path else merger.merge_tours([offspring, path])
            if merger.length(path) >= before:
                break
        return path

    def shortest(self, count: int) -> list[Array]:
        return [path_of(self.members[row]) for row in np.argsort(self.lengths, kind="stable")[:count]]

    def state(self) -> dict[str, Any]:
        """Under the names that run files have for them."""
        initial = np.array(self.initial, np.int32).reshape(-1, self._cities + 1)
        return {"founders": initial, "trails": self.members, "guests": self.migrants, "lengths": self.lengths}

    def restore(self, state: Mapping[str, Any], checked: Callable[[Array], Array]) -> None:
        """`checked` refuses a path that is not a tour."""
        self.initial = [checked(path) for path in state["founders"]]
        self.members, self.migrants = state["trails"].astype(np.int32), state["guests"].astype(np.int32)
        self.lengths = state["lengths"].astype(float)
        if self.lengths.shape != self.members.shape[:1] or len(self.members) == 1:
            raise InputError("the saved trails and their lengths do not match")
        for links in (*self.members, *self.migrants):
            if links.shape != (self._cities, 2) or not 0 <= links.min() <= links.max() < self._cities:
                raise InputError("the saved trails do not fit their problem")
            checked(path_of(links))
