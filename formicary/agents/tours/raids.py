"""The compiled work of focused ants, after Skinderowicz's Focused ACO (2022).

An ant changes the colony's tour at one place, and local search repairs it there. Nothing is
copied: a failed ant's changes are taken back. Ants go out in *raids* on one patch of the colony's
area. A raid at first accepts slightly longer tours and then cools, so that it can leave a local
optimum.
"""

import math
from typing import NamedTuple

from formicary.agents.tours.local_search import FAINT, Search, in_source, note_source, repair, wake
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
from formicary.envs.tsp.rules import TourRules

RAID_ANTS = 1000
_SHORTEST_WALK, _LONGEST_WALK = 6, 160
_LONG_EDGE_HUNTERS = 0.1
_GOOD_ENOUGH = 10.0  #: a result within this many mean edges of the tour still earns pheromone
_CITY_BITS = 0xFFFFFFFF


class Raiders(NamedTuple):
    stream: Array
    pheromone: Array
    visits: Array
    source: Array  #: each city's neighbours in the tour before the present ant
    cuts: Array
    rho: float
    q0: float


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
        slot = unsigned(city * width + rank)
        # With probability q0 the ant will not step off the trails.
        taken = (ants.pheromone[slot] >= FAINT) | (draw - rank >= ants.q0)
        ants.visits[slot] += taken
        city = signed(rules.candidates[unsigned(city), rank]) if taken else city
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
            if cuts[earlier] & _CITY_BITS == city:
                city, earlier = neighbour(tour, city, FORTH), -1
            earlier += 1
        cuts[found] = (key_of(tour, city) << 32) | city
        for index in range(found, 0, -1):
            if cuts[index] < cuts[index - 1]:
                cuts[index], cuts[index - 1] = cuts[index - 1], cuts[index]
    for index in range(4):
        cuts[index] &= _CITY_BITS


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
def lay(rules: TourRules, pheromone: Array, a: int, b: int, target: float, rho: float) -> None:
    """Move an edge's pheromone a share `rho` of the way to `target`."""
    width = rules.candidates.shape[1]
    for _ in range(1 + rules.costs.symmetric):
        for rank in range(width):
            if rules.candidates[a, rank] == b:
                pheromone[a * width + rank] += rho * (target - pheromone[a * width + rank])
        a, b = b, a


@routine
def _learn(rules: TourRules, tour: Tour, ants: Raiders, good: bool, accepted: bool) -> None:
    """Strengthen the new edges of a good result and weaken those of a poor one."""
    for index in range(2 * journal_length(tour)):
        city = reversed_end(tour, index)
        for side in range(2):
            other = neighbour(tour, city, side)
            if not in_source(ants.source, rules.costs.symmetric, city, other, side):
                tail, head = (city, other) if side == FORTH else (other, city)
                lay(rules, ants.pheromone, tail, head, 1.0 * good, ants.rho)
    for index in range(2 * journal_length(tour) * accepted):
        city = reversed_end(tour, index)
        for changed in (city, neighbour(tour, city, BACK), neighbour(tour, city, FORTH)):
            for side in range(2):
                ants.source[changed, side] = neighbour(tour, changed, side)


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
    mean_edge: float,
) -> None:
    """Send `count` ants into `area`, which has so far had `effort` ants for each city.

    Fresh ground repays a thin spread of greedy ants, and worked ground dense, hot raids.
    """
    note_source(ants.source, path)
    raids = -(-count // RAID_ANTS)
    for raid in range(raids):
        size = (count + raid) // raids
        density = min(0.1 + effort / 4, 4.0) * (0.5 + uniform(ants.stream))
        patch = min(len(area), int(size / density) + 1)
        corner = below(ants.stream, len(area))
        heat = mean_edge * min(effort / 5, 1.0) * 0.3 * 8.0 ** uniform(ants.stream)
        for ant in range(size):
            _choose_cuts(rules, tour, ants, area[(corner + below(ants.stream, patch)) % len(area)])
            debt = _double_bridge(rules, tour, search, ants.cuts)
            longer = debt - repair(rules, tour, search, ants.source, debt)
            temperature = heat * max(0.0, 1 - 1.1 * ant / size)
            accepted = longer <= rules.costs.tolerance - temperature * math.log(1 - uniform(ants.stream))
            _learn(rules, tour, ants, longer < _GOOD_ENOUGH * mean_edge, accepted)
            if accepted:
                commit(tour)
            else:
                take_back(tour, 0)


@kernel
def lay_tour(rules: TourRules, pheromone: Array, path: Array, rho: float) -> None:
    for step in range(len(path) - 1):
        lay(rules, pheromone, path[step], path[step + 1], 1.0, rho)
