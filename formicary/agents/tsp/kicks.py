"""Iterated local search with double-bridge kicks and annealing, after Skinderowicz's Focused ACO (2022).

Each ant kicks the colony's tour at one place, and local search repairs it there. Nothing is copied:
a failed ant's changes are taken back. Kicks come in series on one patch of the colony's area. A
series at first accepts slightly longer tours and then cools, so that it can leave a local optimum.
"""

import math
from typing import NamedTuple

import numpy as np

from formicary.agents.tsp.links import note_links
from formicary.agents.tsp.local_search import Search, look_at, repair
from formicary.agents.tsp.reconnecting import CITY_BITS, sort
from formicary.agents.tsp.tour import (
    BACK,
    FORTH,
    Tour,
    commit,
    journal_length,
    key_of,
    neighbour,
    reverse,
    reversed_end,
    settle,
    take_back,
)
from formicary.core.checks import Array
from formicary.core.compiled import helper, kernel, routine, signed, unsigned
from formicary.core.compiled.randomness import below, uniform
from formicary.envs.tsp.costs import distance, is_fixed
from formicary.envs.tsp.rules import TourRules, within

SERIES_KICKS = 1000
FEWEST_FREE_EDGES = 4  #: a kick cuts so many
_SHORTEST_WALK, _LONGEST_WALK = 6, 160  # in candidate edges, from a kick's first cut to each other one
_LONG_EDGE_HUNTERS = 0.1  #: the share of kicks that cut long edges, such as those between clusters
# Kicks for each city of a patch: at first, their growth with the effort so far, and at most.
_FIRST_DENSITY, _DENSITY_GROWTH, _MOST_DENSITY = 0.1, 0.25, 4.0
# A series' first temperature in mean edges: the lowest, and how many times that it may be.
_LOWEST_HEAT, _HEAT_RANGE = 0.3, 8.0
_EFFORT_FOR_FULL_HEAT = 5  #: kicks for each city; before that, greedy ones still pay
_COOLING = 1.1  #: above 1, so that a series ends with some greedy kicks


class Solution(NamedTuple):
    path: Array
    cost: float


class Work(NamedTuple):
    area: Array
    kicks: int
    effort: float  #: kicks so far for each city of the area


class Kicker(NamedTuple):
    stream: Array
    visits: Array
    source: Array  #: each city's neighbours in the tour before the present ant
    cuts: Array


def new_kicker(cities: int, stream: Array, visits: Array) -> Kicker:
    return Kicker(stream, visits, np.zeros((cities, 2), np.int32), np.zeros(8, np.int64))


@helper
def _wander(rules: TourRules, tour: Tour, kicker: Kicker, city: int, steps: int, hunting: bool) -> int:
    """Walk along candidate edges, and return the city after which to cut the tour.

    That is where the walk ends or, when `hunting`, where it met the longest edge of the tour.
    """
    width = rules.candidates.shape[1]
    cut, longest = city, -1.0
    for _ in range(steps):
        draw = uniform(kicker.stream) * width
        rank = int(draw)
        kicker.visits[unsigned(city * width + rank)] += 1
        city = signed(rules.candidates[unsigned(city), rank])
        if hunting:
            length = distance(rules.costs, city, neighbour(tour, city, FORTH)) * (1 + draw - rank)
            if length > longest:
                cut, longest = city, length
    return cut if hunting else city


@helper
def _choose_cuts(rules: TourRules, tour: Tour, kicker: Kicker, start: int) -> None:
    """Fill `kicker.cuts` with the tails of four edges near `start` that are not fixed, in tour order."""
    cuts = kicker.cuts
    hunting = uniform(kicker.stream) < _LONG_EDGE_HUNTERS
    for found in range(4):
        steps = int(_SHORTEST_WALK * (_LONGEST_WALK / _SHORTEST_WALK) ** uniform(kicker.stream))
        city = _wander(rules, tour, kicker, start, steps, hunting) if found or hunting else start
        earlier = 0
        while earlier <= found:
            following = neighbour(tour, city, FORTH)
            if (
                cuts[earlier] & CITY_BITS == city
                if earlier < found
                else is_fixed(rules.costs, city, following)
            ):
                city, earlier = following, -1
            earlier += 1
        cuts[found] = (key_of(tour, city) << 32) | city
    sort(cuts, 4)
    for index in range(4):
        cuts[index] &= CITY_BITS


@routine
def _double_bridge(rules: TourRules, tour: Tour, search: Search, cuts: Array) -> float:
    """Put the three paths between the cuts in the opposite order; return the added length."""
    added = 0.0
    for index in range(4):
        cuts[4 + index] = neighbour(tour, cuts[index], FORTH)
    tails, heads = cuts[:4], cuts[4:]
    for index in range(4):
        added += distance(rules.costs, tails[index], heads[index ^ 2])
        added -= distance(rules.costs, tails[index], heads[index])
        look_at(search, tails[index])
        look_at(search, heads[index])
    reverse(tour, heads[0], tails[3])
    for index in range(3):
        reverse(tour, tails[index + 1], heads[index])
    settle(tour)
    return added


@routine
def _accept(tour: Tour, source: Array) -> None:
    for index in range(2 * journal_length(tour)):
        city = reversed_end(tour, index)
        for changed in (city, neighbour(tour, city, BACK), neighbour(tour, city, FORTH)):
            for side in range(2):
                source[changed, side] = neighbour(tour, changed, side)
    commit(tour)


@kernel
def kick_and_anneal(
    rules: TourRules, tour: Tour, search: Search, kicker: Kicker, best: Solution, work: Work
) -> int:
    """Kick `tour`, which begins as `best`, and return how often.

    Fresh ground repays a thin spread of greedy kicks, and worked ground dense, hot series.
    """
    note_links(kicker.source, best.path)
    area, count, effort = work
    rules, mean_edge = within(rules, best.cost), best.cost / len(tour.cells)
    series, sent = -(-count // SERIES_KICKS), 0
    for number in range(series):
        size = (count + number) // series
        density = min(_FIRST_DENSITY + effort * _DENSITY_GROWTH, _MOST_DENSITY) * (
            0.5 + uniform(kicker.stream)
        )
        patch = min(len(area), int(size / density) + 1)
        corner = below(kicker.stream, len(area))
        heat = (
            mean_edge
            * min(effort / _EFFORT_FOR_FULL_HEAT, 1.0)
            * _LOWEST_HEAT
            * _HEAT_RANGE ** uniform(kicker.stream)
        )
        for ant in range(size):
            if search.time_is_up[0]:
                return sent
            sent += 1
            _choose_cuts(rules, tour, kicker, area[(corner + below(kicker.stream, patch)) % len(area)])
            debt = _double_bridge(rules, tour, search, kicker.cuts)
            longer = debt - repair(rules, tour, search, kicker.source, debt)
            temperature = heat * max(0.0, 1 - _COOLING * ant / size)
            if longer <= rules.costs.tolerance - temperature * math.log(1 - uniform(kicker.stream)):
                _accept(tour, kicker.source)
            else:
                take_back(tour, 0)
    return sent
