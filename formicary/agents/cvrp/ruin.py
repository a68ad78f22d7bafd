"""Taking strings of customers out of neighbouring routes (Christiaens and Vanden Berghe, 2020)."""

from typing import NamedTuple

import numpy as np

from formicary.agents.cvrp.linked import (
    NOWHERE,
    Linked,
    link,
    note_node,
    note_route,
    priced_length,
    set_route,
    write_route,
)
from formicary.agents.cvrp.network import Network
from formicary.core.checks import Array
from formicary.core.compiled import helper, routine, signed, unsigned
from formicary.core.compiled.randomness import below, uniform

_MEAN_REMOVED, _LONGEST_STRING = 12, 10
_SPLIT, _LONGER_SPLIT, _LONGEST_SPLIT = 0.6, 0.7, 30  #: a split string leaves some of its middle in place
_RECONNECTED = 0.3  #: the share of rounds in which two gaps are joined in another way
_WITHIN_A_ROUTE = 0.5  #: the share of those in which both gaps may be in one route
_LONG_ROUTE = 30  #: with more customers it is rarer, since reconnecting reads whole routes
_TRIED_OVERLOAD = 0.1  #: of the capacity
_MOST_REMOVED = 256


class Ruin(NamedTuple):
    removed: Array  #: customers
    ordered: Array  #: the same, in order of insertion
    routes: Array  #: those that were ruined, then others that may take a customer beside the depot
    gaps: Array  #: for each that was ruined, a node before the string
    tour: Array  #: work space


def new_ruin(stops: int) -> Ruin:
    return Ruin(*(np.zeros(_MOST_REMOVED, np.uint32) for _ in range(4)), np.zeros(stops + 2, np.int32))  # type: ignore[call-arg]


@helper
def _string(size: int, longest: float, stream: Array) -> tuple[int, int, int]:
    """How many customers it spans, and from which to which of those stay."""
    taken, left = 1 + int(uniform(stream) * min(size, longest)), 0
    if 1 < taken < size and uniform(stream) < _SPLIT:
        left = 1 + int(np.log(1 - uniform(stream)) / np.log(_LONGER_SPLIT))
        left = min(left, size - taken, _LONGEST_SPLIT)
    before = 1 + below(stream, taken - 1)
    return taken + left, before, before + left


@helper
def _remove_string(
    network: Network, linked: Linked, ruin: Ruin, customer: int, longest: float, removed: int, stream: Array
) -> tuple[int, int]:
    """Return how many customers are out then, and the node before the gap.

    A removed customer's `previous` is the node before its gap.
    """
    nodes, number = linked.nodes, linked.nodes[unsigned(customer)].route
    route, node = linked.routes[number], signed(customer)
    span, first_left, last_left = _string(route.size, longest, stream)
    for _ in range(below(stream, span)):
        if nodes[unsigned(node)].previous < linked.stops:
            node = signed(nodes[unsigned(node)].previous)
    last = signed(nodes[unsigned(node)].previous)
    note_node(linked, last)
    for step in range(span + 1):
        own, ending = nodes[unsigned(node)], step == span or node >= linked.stops
        note_node(linked, node)
        if ending or first_left <= step < last_left:
            if own.previous != last:
                route.length -= own.leg_in
                route.length += link(network, linked, last, node)
            if ending:
                break
            last = node
        else:
            route.length -= own.leg_in
            route.room += network.demands[unsigned(node)]
            route.size -= 1
            own.route, own.previous, ruin.removed[unsigned(removed)] = NOWHERE, last, node
            removed += 1
        node = signed(own.next)
    note_route(linked, number)
    return removed, last


@helper
def _reverse(tour: Array, first: int, last: int) -> None:
    while first < last:
        tour[first], tour[last] = tour[last], tour[first]
        first, last = first + 1, last - 1


@helper
def _position(network: Network, linked: Linked, tour: Array, depot: int, gap: int) -> tuple[int, float]:
    """Of a gap in the route that begins at an entry of the tour, and the load before it."""
    while linked.nodes[gap].route == NOWHERE:
        gap = signed(linked.nodes[gap].previous)
    entry, load = depot, 0.0
    while gap < linked.stops and tour[entry] != gap:
        entry += 1
        load += network.demands[unsigned(tour[entry])]
    return entry, load


@routine
def _reconnect(network: Network, linked: Linked, ruin: Ruin, crosswise: bool) -> float:
    """2-opt at the first two gaps or, unless `crosswise`, an exchange of the tails. Return what it costs."""
    tour, depot, capacity = ruin.tour, network.fleet.depot, network.fleet.capacity
    one, other = signed(ruin.routes[0]), signed(ruin.routes[1])
    first, second = linked.routes[one], linked.routes[other]
    border = write_route(linked, one, depot, tour, 0)
    cut, head = _position(network, linked, tour, 0, ruin.gaps[0])
    if one == other:
        before, other_cut = (
            priced_length(network, first),
            _position(network, linked, tour, 0, ruin.gaps[1])[0],
        )
        _reverse(tour, min(cut, other_cut) + 1, max(cut, other_cut))
        set_route(network, linked, one, tour, 1, border)
        return priced_length(network, first) - before
    end = write_route(linked, other, depot, tour, border)
    other_cut, other_head = _position(network, linked, tour, border, ruin.gaps[1])
    load = head + (other_head if crosswise else capacity - second.room - other_head)
    if max(load, 2 * capacity - first.room - second.room - load) > capacity * (1 + _TRIED_OVERLOAD):
        return 0.0
    if not crosswise:
        _reverse(tour, border + 1, end - 1)
        other_cut = border + end - 1 - other_cut
    _reverse(tour, cut + 1, other_cut)
    border = cut + 1 + other_cut - border
    if not crosswise:
        _reverse(tour, border + 1, end - 1)
    before = priced_length(network, first) + priced_length(network, second)
    set_route(network, linked, one, tour, 1, border)
    set_route(network, linked, other, tour, border + 1, end)
    return priced_length(network, first) + priced_length(network, second) - before


@helper
def ruin_around(
    network: Network, linked: Linked, ruin: Ruin, seed: int, mean_size: float, stream: Array
) -> tuple[int, int, float]:
    """Return how many customers and how many strings were removed, and the change in cost."""
    longest, width = min(mean_size, _LONGEST_STRING), network.candidates.shape[1]
    wanted = 1 + int(uniform(stream) * (4 * _MEAN_REMOVED / (1 + longest) - 1))
    reconnecting = uniform(stream) < _RECONNECTED * min(1, _LONG_ROUTE / mean_size)
    anywhere = reconnecting and uniform(stream) < _WITHIN_A_ROUTE
    strings, removed, change = 0, 0, 0.0
    for rank in range(-1, width):
        if anywhere and strings == 1:  # so that the second string may lie in the same route
            rank = below(stream, width)
        customer = signed(network.candidates[unsigned(seed), unsigned(rank)]) if rank >= 0 else signed(seed)
        number = linked.nodes[unsigned(customer)].route
        fresh = number != NOWHERE
        for string in range(0 if anywhere and strings == 1 else strings):
            fresh &= ruin.routes[string] != number
        if fresh:
            change -= priced_length(network, linked.routes[number])
            removed, ruin.gaps[strings] = _remove_string(
                network, linked, ruin, customer, longest, removed, stream
            )
            change += priced_length(network, linked.routes[number])
            ruin.routes[strings] = number
            strings += 1
            if strings >= wanted:
                break
    if reconnecting and strings > 1:
        change += _reconnect(network, linked, ruin, uniform(stream) < 0.5)
    return removed, strings, change
