"""A focused colony's trails: whole tours that pass good edges to each other until they agree."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from formicary.agents.tours.crossing import Party, lay_tour, send_parties
from formicary.agents.tours.links import links_of, path_of
from formicary.agents.tours.tour import Tour
from formicary.envs.basics import Array, InputError
from formicary.envs.problem import NONE
from formicary.envs.tsp.costs import path_length
from formicary.envs.tsp.rules import TourRules

_WELL_TRODDEN = 0.7  #: the share of trails that use such an edge
_FEWEST_TO_TRUST = 3
_CITIES_FOR_A_PARTY = 500  #: turning to another trail takes linear time, so it is done seldom
_FEWEST_VISITED = 8  #: so that no one trail decides whether all have settled


class Trails:
    """The pheromone on an edge is the number of trails that use it.

    Trails are held as links. Each round starts them again from their `founders`, which never change.
    """

    def __init__(self, rules: TourRules, tour: Tour, party: Party, heed: bool) -> None:
        """Without `heed`, pheromone is laid but decides nothing."""
        self._rules, self._tour, self._pheromone, self._heed = rules, tour, party.pheromone, heed
        self._cities = len(rules.candidates)
        self._party = party
        self.founders: list[Array] = []
        self._forget_round()

    def _forget_round(self) -> None:
        self.own = self.guests = np.zeros((0, self._cities, 2), np.int32)
        self.lengths = np.zeros(0)

    def go_back_to(self, founders: Sequence[Array]) -> None:
        self._forget_round()
        self._pheromone[:] = 0
        self.founders = []
        for path in founders:
            self.found(path)

    def found(self, path: Array) -> None:
        self.founders.append(path)
        lay_tour(self._rules, self._pheromone, path)

    def well_trodden(self) -> Array:
        """The edges that most founders share, as links with -1 where a city has fewer than two."""
        links = np.full((self._cities, 2), NONE, np.int32)
        if self._heed and len(self.founders) >= _FEWEST_TO_TRUST:
            slots = np.flatnonzero(self._pheromone >= _WELL_TRODDEN * len(self.founders))
            tails, heads = slots // self._rules.candidates.shape[1], self._rules.candidates.ravel()[slots]
            if self._rules.costs.symmetric:
                links[tails, (np.diff(tails, prepend=NONE) == 0).astype(np.intp)] = heads
            else:
                links[tails, 1], links[heads, 0] = heads, tails
        return links

    def open(self, champion: Array | None) -> None:
        """Make a trail of each founder, and of the best tour of earlier rounds if it is given."""
        paths = list(self.founders)
        if champion is not None:
            paths.append(champion)
            lay_tour(self._rules, self._pheromone, champion)
        self.own = np.array([links_of(path) for path in paths])
        self.lengths = np.array([path_length(self._rules.costs, path) for path in paths])

    def cross(self, parties: int, generator: np.random.Generator) -> float:
        """Send out parties, each with a random guide, and return the share that changed a trail."""
        count = len(self.own)
        in_a_row = min(self._cities // _CITIES_FOR_A_PARTY, parties // _FEWEST_VISITED)
        in_a_row = max(in_a_row, -(-parties // count))
        trails = generator.permutation(count)[np.arange(parties) // in_a_row]
        guides = generator.integers(count - 1 + len(self.guests), size=parties)
        guides += guides >= trails
        pairs = np.column_stack([trails, guides])
        changes = send_parties(
            self._rules, self._tour, self._party, self.own, self.lengths, self.guests, pairs, self._heed
        )
        return changes / parties

    def shortest(self, count: int) -> list[Array]:
        return [path_of(self.own[row]) for row in np.argsort(self.lengths, kind="stable")[:count]]

    def state(self) -> dict[str, Any]:
        founders = np.array(self.founders, np.int32).reshape(-1, self._cities + 1)
        return {"founders": founders, "trails": self.own, "guests": self.guests, "lengths": self.lengths}

    def restore(self, state: Mapping[str, Any], checked: Callable[[Array], Array]) -> None:
        """`checked` refuses a path that is not a tour."""
        self.founders = [checked(path) for path in state["founders"]]
        self.own, self.guests = state["trails"].astype(np.int32), state["guests"].astype(np.int32)
        self.lengths = state["lengths"].astype(float)
        if self.lengths.shape != self.own.shape[:1] or len(self.own) == 1:
            raise InputError("the saved trails and their lengths do not match")
        for links in (*self.own, *self.guests):
            if links.shape != (self._cities, 2) or not 0 <= links.min() <= links.max() < self._cities:
                raise InputError("the saved trails do not fit their problem")
            checked(path_of(links))
