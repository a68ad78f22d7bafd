"""Rounds of ruin and recreate under simulated annealing, in which routes may pass their limits at a price."""

from typing import NamedTuple

import numpy as np

from formicary.agents.cvrp.linked import (
    NOWHERE,
    ROUTES,
    Linked,
    excess,
    load,
    new_linked,
    set_route,
    settle,
    unload,
)
from formicary.agents.cvrp.network import Network
from formicary.agents.cvrp.recreate import recreate
from formicary.agents.cvrp.ruin import Ruin, new_ruin, ruin_around
from formicary.core.checks import Array
from formicary.core.compiled import helper, kernel, routine, signed, unsigned
from formicary.core.compiled.randomness import below, uniform

_OTHER_ROUTES = 3  #: chosen at random in each round, to take a customer on their way out or home
_SHORTEST_SWEEP = 20  #: rounds
_SEEDS_AHEAD = 64  #: a sweep moves through the area, so that what it reads stays in the cache
_EXCEEDING = 0.15  #: the share of the time in which a route may pass its limits, at first
_PRICE_STEP = 0.08  #: in each sweep
#: In lengths of the route for a whole load. At the very end it rises by a further factor.
_LEAST_PRICE, _LATE_PRICE = 3.0, 5.0
_SHORT_ROUTE = 0.3  #: of the longest
_HIGHEST_PRICE = 1e12  #: times the least


class Search(NamedTuple):
    network: Network
    linked: Linked
    ruin: Ruin
    tour: Array  #: the giant tour that is worked on
    record: Array  #: the shortest feasible one that was met
    prices: Array  #: by customer, of its route
    stream: Array
    time_is_up: Array


class Stage(NamedTuple):
    """A part of an annealing, from one share of its way to another."""

    rounds: int
    vehicles: int  #: the most routes
    hottest: float  #: temperatures of the whole annealing, in units of `Network.scales`
    coldest: float
    begin: float
    end: float


def new_search(network: Network, stream: Array, time_is_up: Array) -> Search:
    stops = len(network.demands)
    linked, tour = new_linked(network), np.zeros(2 * stops, np.int32)
    return Search(network, linked, new_ruin(stops), tour, tour.copy(), np.zeros(stops), stream, time_is_up)


@routine
def _adapt_prices(network: Network, linked: Linked, progress: float) -> None:
    """Each route's price rises while it passes a limit and otherwise falls, so that it does so for a
    share of the time, which dwindles to none. Capacity is worth more in a longer route."""
    exceeding, floor = _EXCEEDING * (1 - progress), _LEAST_PRICE * (1 + _LATE_PRICE * progress**16)
    longest = network.scales[network.fleet.depot]
    for number in range(1, linked.counts[ROUTES] + 1):
        longest = max(longest, linked.routes[number].length)
    for number in range(1, linked.counts[ROUTES] + 1):
        route = linked.routes[number]
        # A short route must not be a bargain, since it can grow long within a sweep.
        least = (
            floor
            * max(route.length if route.size else longest, _SHORT_ROUTE * longest)
            / network.fleet.capacity
        )
        price = route.price * (1 + _PRICE_STEP * ((excess(network, route) > 0) - exceeding))
        route.price = linked.kept_routes[number].price = min(max(price, least), _HIGHEST_PRICE * least)


@routine
def _empty_route(network: Network, linked: Linked, vehicles: int, tour: Array) -> int:
    """`NOWHERE` if all vehicles are in use."""
    count, dearest = linked.counts[ROUTES], 0.0
    for number in range(1, count + 1):
        dearest = max(dearest, linked.routes[number].price)
        if not linked.routes[number].size:
            return number
    if count >= vehicles:
        return NOWHERE
    linked.counts[ROUTES] += 1
    set_route(network, linked, count + 1, tour, 0, 0)
    linked.routes[count + 1].price = dearest
    settle(linked, True)
    return count + 1


@routine
def _sweep(search: Search, seeds: Array, rounds: int, temperature: float, vehicles: int, size: float) -> None:
    """`size` is the mean number of customers in a route."""
    network, linked, ruin, stream = search.network, search.linked, search.ruin, search.stream
    empty, first = _empty_route(network, linked, vehicles, search.tour), below(stream, len(seeds))
    for round_ in range(rounds):
        seed = signed(seeds[(first + round_ + below(stream, _SEEDS_AHEAD)) % len(seeds)])
        removed, routes, change = ruin_around(network, linked, ruin, seed, size, stream)
        ruin.routes[routes] = empty
        routes += uniform(stream) < 0.5
        for _ in range(_OTHER_ROUTES):
            ruin.routes[routes] = number = 1 + below(stream, linked.counts[ROUTES])
            routes += linked.routes[unsigned(number)].room > 0
        # Drawn first, so that a round that cannot be accepted ends early.
        threshold = -temperature * network.scales[seed] * np.log(1 - uniform(stream))
        settle(linked, recreate(network, linked, ruin, removed, routes, threshold - change, stream))
        if linked.routes[empty].size:
            empty = _empty_route(network, linked, vehicles, search.tour)


@helper
def _feasible_length(network: Network, linked: Linked) -> float:
    total = 0.0
    for number in range(1, linked.counts[ROUTES] + 1):
        total += np.inf if excess(network, linked.routes[number]) else linked.routes[number].length
    return total


@routine
def anneal(search: Search, entries: int, seeds: Array, stage: Stage) -> tuple[int, int]:
    """Work on the first `entries` of the search's tour, with ruins around the `seeds`.

    Return how many entries the tour has then, and how many the record has, if there is one.
    """
    network, linked = search.network, search.linked
    load(network, linked, search.tour, entries, search.prices)
    size = entries / linked.counts[ROUTES] - 1
    sweeps, shortest, recorded = max(1, stage.rounds // max(len(seeds) // 2, _SHORTEST_SWEEP)), np.inf, 0
    for sweep in range(sweeps):
        progress = stage.begin + (stage.end - stage.begin) * (sweep + 1) / sweeps
        _adapt_prices(network, linked, progress)
        temperature = stage.hottest ** (1 - progress) * stage.coldest**progress
        _sweep(search, seeds, (stage.rounds + sweep) // sweeps, temperature, stage.vehicles, size)
        length = _feasible_length(network, linked)
        if length < shortest:
            shortest, recorded = length, unload(network, linked, search.record)
        if search.time_is_up[0]:
            break
    for stop in range(linked.stops):
        if linked.nodes[stop].route != NOWHERE:
            search.prices[stop] = linked.routes[linked.nodes[stop].route].price
    return unload(network, linked, search.tour), recorded


@kernel
def run_stage(search: Search, entries: int, seeds: Array, stage: Stage) -> tuple[int, int]:
    return anneal(search, entries, seeds, stage)
