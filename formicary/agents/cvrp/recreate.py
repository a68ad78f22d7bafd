"""Putting removed customers back, one after another, each at its cheapest place."""

from typing import Any

import numpy as np

from formicary.agents.cvrp.linked import (
    NOWHERE,
    Linked,
    link,
    note_node,
    note_route,
    overlength,
    positive_part,
)
from formicary.agents.cvrp.network import Network
from formicary.agents.cvrp.ruin import Ruin
from formicary.core.checks import Array
from formicary.core.compiled import helper, signed, unsigned
from formicary.core.compiled.indices import trailing_zeros
from formicary.core.compiled.randomness import below, uniform

#: Up to these chances the order is a row of `Network.ranks`: by demand times distance from the depot, the
#: farthest first, or the nearest first. Otherwise it is random.
_HEAVY_FIRST, _FAR_FIRST, _NEAR_FIRST = 0.47, 0.8, 0.87
_TWO_SWAPPED = 0.6
_BLINK = 20  #: one insertion in so many overlooks half of the places
_NODE_BITS = 2**24 - 1
_NO_PLACE = 0x7FF << 52  #: the bits of infinity


@helper
def _put_in_order(network: Network, ruin: Ruin, removed: int, stream: Array) -> None:
    chance, ordered = uniform(stream), ruin.ordered
    if chance > _NEAR_FIRST:
        for entry in range(removed):
            place = unsigned(below(stream, entry + 1))
            ordered[entry] = ordered[place]
            ordered[place] = ruin.removed[entry]
        return
    ranks = network.ranks[signed(chance > _HEAVY_FIRST) + signed(chance > _FAR_FIRST)]
    for entry in range(removed):  # counting has no branches to mispredict
        earlier, own = 0, ranks[ruin.removed[entry]]
        for other in range(removed):
            earlier += ranks[ruin.removed[other]] < own
        ordered[unsigned(earlier)] = ruin.removed[entry]
    if uniform(stream) < _TWO_SWAPPED:
        first, second = below(stream, removed), below(stream, removed)
        ordered[first], ordered[second] = ordered[second], ordered[first]


@helper
def _overload_price(route: Any, demand: float) -> float:
    """Of adding a demand; at most 0 where it fits. Even none costs something in no route."""
    over, most = demand - route.room, demand + 1e-200
    return route.price * (over if over < most else most)


@helper
def _with_overlength(network: Network, route: Any, detour: float) -> float:
    if network.fleet.longest_route == np.inf:
        return detour
    return detour + route.price * (
        overlength(network, route.length + detour) - overlength(network, route.length)
    )


@helper
def _packed(cost: float, node: int) -> int:
    """Positive floats order as their bits do, so one integer minimum also carries the node."""
    return signed(np.float64(cost).view(np.int64)) & ~_NODE_BITS | signed(node)


@helper
def _cost_of(packed: int) -> float:
    return np.int64(packed).view(np.float64)


@helper
def _beside(network: Network, linked: Linked, customer: int, node: int, outward: float, inward: float) -> int:
    """The cheaper place of the two beside a node, given the lengths to it and from it."""
    nodes, row = linked.nodes, unsigned(customer)
    own, spot = nodes[unsigned(node)], nodes[row].spot
    route, previous = linked.routes[own.route], nodes[own.previous].spot
    fixed = network.scales[row] + positive_part(_overload_price(route, network.demands[row]))
    after = inward + network.distances.between(spot, nodes[own.next].spot) - own.leg_out
    tail, head = (spot, previous) if network.symmetric else (previous, spot)  # a row is cached, a column not
    before = outward + network.distances.between(tail, head) - own.leg_in
    return min(
        _packed(fixed + _with_overlength(network, route, after), node),
        _packed(fixed + _with_overlength(network, route, before), own.previous),
    )


@helper
def _beside_any(network: Network, linked: Linked, customer: int, node: int) -> int:
    spot, other = linked.nodes[unsigned(customer)].spot, linked.nodes[unsigned(node)].spot
    outward = network.distances.between(spot, other)
    inward = outward if network.symmetric else network.distances.between(other, spot)
    return _beside(network, linked, customer, node, outward, inward)


@helper
def _may_pay(linked: Linked, node: int, demand: float, round_trip: float, bound: float) -> bool:
    """Whether a place beside a node can cost less than the bound, if the node is its nearer end."""
    own = linked.nodes[unsigned(node)]
    longer_leg = own.leg_in if own.leg_in > own.leg_out else own.leg_out
    overload = positive_part(_overload_price(linked.routes[own.route], demand))
    return overload + positive_part(round_trip - longer_leg) < bound


@helper
def _cheapest_place(
    network: Network, linked: Linked, ruin: Ruin, customer: int, routes: int, budget: float, seen: int
) -> int:
    """Where it was, beside the candidates that are `seen`, or beside the depot of some `routes`.

    Each kind of place is first sifted into the bits of an integer, which needs no branch and no store.
    """
    row, demand = unsigned(customer), network.demands[unsigned(customer)]
    least, open_, gap = _NO_PLACE, 0, linked.nodes[row].previous
    if seen < 0 and linked.nodes[gap].route != NOWHERE:
        least = _beside_any(network, linked, customer, gap)
    bound = min(budget, _cost_of(least) - network.scales[row])
    for rank in range(network.candidates.shape[1] - 1, -1, -1):
        node, round_trip = network.candidates[row, unsigned(rank)], 2 * network.outward[row, unsigned(rank)]
        open_ = 2 * open_ + _may_pay(linked, node, demand, round_trip, bound)
    open_ &= seen
    while open_:
        rank, open_ = unsigned(trailing_zeros(open_)), open_ & (open_ - 1)
        node, outward, inward = (
            network.candidates[row, rank],
            network.outward[row, rank],
            network.inward[row, rank],
        )
        least = min(least, _beside(network, linked, customer, node, outward, inward))
    home = network.distances.between(linked.nodes[row].spot, linked.nodes[unsigned(linked.stops)].spot)
    for entry in range(routes - 1, -1, -1):
        node = linked.stops + ruin.routes[unsigned(entry)]
        open_ = 2 * open_ + _may_pay(linked, node, demand, home, bound)
    open_ &= seen
    while open_:
        node, open_ = linked.stops + ruin.routes[unsigned(trailing_zeros(open_))], open_ & (open_ - 1)
        least = min(least, _beside_any(network, linked, customer, node))
    return least


@helper
def _insert(network: Network, linked: Linked, customer: int, node: int) -> float:
    """After a node. Return what it costs."""
    own, demand = linked.nodes[unsigned(node)], network.demands[unsigned(customer)]
    route, following, old_leg = linked.routes[own.route], signed(own.next), own.leg_out
    detour = link(network, linked, node, customer) + link(network, linked, customer, following) - old_leg
    cost = _with_overlength(network, route, detour) + positive_part(_overload_price(route, demand))
    route.length += detour
    route.room -= demand
    route.size += 1
    linked.nodes[unsigned(customer)].route = own.route
    note_node(linked, node)
    note_node(linked, following)
    note_route(linked, own.route)
    return cost


@helper
def recreate(
    network: Network, linked: Linked, ruin: Ruin, removed: int, routes: int, budget: float, stream: Array
) -> bool:
    """Return whether that cost no more than the `budget`. It gives up as soon as it cannot."""
    _put_in_order(network, ruin, removed, stream)
    blinking = below(stream, _BLINK)
    for entry in range(removed):
        customer = signed(ruin.ordered[entry])
        seen = below(stream, 2**52) if entry == blinking else -1
        place = _cheapest_place(network, linked, ruin, customer, routes, budget + network.shortcut, seen)
        if place >= _NO_PLACE:
            return False
        budget -= _insert(network, linked, customer, place & _NODE_BITS)
        if budget + network.shortcut < 0:
            return False
    return budget >= 0
