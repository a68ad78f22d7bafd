"""The compiled work of focused ants, after Skinderowicz's Focused ACO (2022).

An ant changes the colony's tour at one place, and local search repairs it there. Nothing is
copied: a failed ant's changes are taken back. Ants go out in *raids* on one patch of the colony's
area. A raid at first accepts slightly longer tours and then cools, so that it can leave a local
optimum.
"""

import math
from typing import NamedTuple

import numpy as np

from formicary.agents.tours.links import note_links
from formicary.agents.tours.local_search import Search, repair, wake
from formicary.agents.tours.reconnecting import CITY_BITS, sort
from formicary.agents.tours.tour import (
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
from formicary.envs.basics import Array
from formicary.envs.compiled import helper, kernel, routine, signed, unsigned
from formicary.envs.compiled.randomness import below, uniform
from formicary.envs.tsp.costs import distance
from formicary.envs.tsp.rules import TourRules, within

RAID_ANTS = 1000
_SHORTEST_WALK, _LONGEST_WALK = 6, 160
_LONG_EDGE_HUNTERS = 0.1


class Raiders(NamedTuple):
    stream: Array
    visits: Array
    source: Array  #: each city's neighbours in the tour before the present ant
    cuts: Array


def new_raiders(cities: int, stream: Array, visits: Array) -> Raiders:
    return Raiders(stream, visits, np.zeros((cities, 2), np.int32), np.zeros(8, np.int64))


@helper
def _wander(rules: TourRules, tour: Tour, ants: Raiders, city: int, steps: int, hunting: bool) -> int:
    """Walk along candidate edges, and return the city after which to cut the tour.

    That is where the walk ends or, when `hunting`, where it met the longest edge of the tour.
    """
    width = rules.candidates.shape[1]
    cut, longest = city, -1.0
    for _ in range(steps):
        draw = uniform(ants.stream) * width
        rank = int(draw)
        ants.visits[unsigned(city * width + rank)] += 1
        city = signed(rules.candidates[unsigned(city), rank])
        if hunting:
            length = distance(rules.costs, city, neighbour(tour, city, FORTH)) * (1 + draw - rank)
            if length > longest:
                cut, longest = city, length
    return cut if hunting else city


@helper
def _choose_cuts(rules: TourRules, tour: Tour, ants: Raiders, start: int) -> None:
    """Fill `ants.cuts` with four different cities near `start`, in tour order."""
    cuts = ants.cuts
    hunting = uniform(ants.stream) < _LONG_EDGE_HUNTERS
    for found in range(4):
        steps = int(_SHORTEST_WALK * (_LONGEST_WALK / _SHORTEST_WALK) ** uniform(ants.stream))
        city = _wander(rules, tour, ants, start, steps, hunting) if found or hunting else start
        earlier = 0
        while earlier < found:
            if cuts[earlier] & CITY_BITS == city:
                city, earlier = neighbour(tour, city, FORTH), -1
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
        wake(search, tails[index])
        wake(search, heads[index])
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
def send_raids(
    rules: TourRules,
    tour: Tour,
    search: Search,
    ants: Raiders,
    path: Array,
    area: Array,
    count: int,
    effort: float,
    length: float,
) -> int:
    """Send `count` ants into `area`, which has so far had `effort` ants for each city, and count them.

    Fresh ground repays a thin spread of greedy ants, and worked ground dense, hot raids.
    """
    note_links(ants.source, path)
    rules, mean_edge = within(rules, length), length / len(tour.cells)
    raids, sent = -(-count // RAID_ANTS), 0
    for raid in range(raids):
        size = (count + raid) // raids
        density = min(0.1 + effort / 4, 4.0) * (0.5 + uniform(ants.stream))
        patch = min(len(area), int(size / density) + 1)
        corner = below(ants.stream, len(area))
        heat = mean_edge * min(effort / 5, 1.0) * 0.3 * 8.0 ** uniform(ants.stream)
        for ant in range(size):
            if search.time_is_up[0]:
                return sent
            sent += 1
            _choose_cuts(rules, tour, ants, area[(corner + below(ants.stream, patch)) % len(area)])
            debt = _double_bridge(rules, tour, search, ants.cuts)
            longer = debt - repair(rules, tour, search, ants.source, debt)
            temperature = heat * max(0.0, 1 - 1.1 * ant / size)
            if longer <= rules.costs.tolerance - temperature * math.log(1 - uniform(ants.stream)):
                _accept(tour, ants.source)
            else:
                take_back(tour, 0)
    return sent
