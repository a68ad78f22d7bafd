"""Routes as linked rings, on which a change can be tried and then kept or undone.

A node is a customer or, from the number of stops on, a copy of the depot that heads a route.
"""

from typing import Any, NamedTuple

import numpy as np

from formicary.agents.cvrp.network import Network
from formicary.core.checks import Array
from formicary.core.compiled import helper, routine, signed, unsigned

_NODE = np.dtype(
    [(name, np.uint32) for name in ("next", "previous", "route", "spot")]
    + [(name, np.float64) for name in ("leg_out", "leg_in")],
    align=True,
)
#: A route may pass its limits, at a `price` for each unit of demand.
_ROUTE = np.dtype([("room", float), ("price", float), ("length", float), ("size", np.int64)], align=True)
NOWHERE = 0  #: the route of a customer that has been removed, or is outside the area. It has room for none.
_NODES_CHANGED, _ROUTES_CHANGED, ROUTES = range(3)
_CHANGES_OF_A_ROUND = 1000


class Linked(NamedTuple):
    nodes: Array
    routes: Array  #: from 1 to ``counts[ROUTES]``, some of them empty
    kept_nodes: Array  #: as they were before the change
    kept_routes: Array
    changed_nodes: Array
    changed_routes: Array
    counts: Array
    stops: int


def new_linked(network: Network) -> Linked:
    stops = len(network.spots)
    nodes, routes = np.zeros(2 * stops + 1, _NODE), np.zeros(stops + 1, _ROUTE)
    nodes["spot"] = np.append(network.spots, [network.spots[network.fleet.depot]] * (stops + 1))
    routes[NOWHERE] = (-np.inf, np.inf, 0, 0)
    changes = [np.zeros(2 * stops + _CHANGES_OF_A_ROUND, np.uint32) for _ in range(2)]
    return Linked(nodes, routes, nodes.copy(), routes.copy(), *changes, np.zeros(3, np.int64), stops)  # type: ignore[call-arg,arg-type]


@helper
def positive_part(value: float) -> float:
    return value if value > 0 else 0.0  # `max` would spend time on NaN


@helper
def overlength(network: Network, length: float) -> float:
    """By how much a route is too long, in units of demand."""
    return network.demand_per_length * positive_part(length - network.fleet.longest_route)


@helper
def excess(network: Network, route: Any) -> float:
    return positive_part(-route.room) + overlength(network, route.length)


@helper
def priced_length(network: Network, route: Any) -> float:
    return route.length + route.price * excess(network, route)


@helper
def note_node(linked: Linked, node: int) -> None:
    linked.changed_nodes[unsigned(linked.counts[_NODES_CHANGED])] = node
    linked.counts[_NODES_CHANGED] += 1


@helper
def note_route(linked: Linked, number: int) -> None:
    linked.changed_routes[unsigned(linked.counts[_ROUTES_CHANGED])] = number
    linked.counts[_ROUTES_CHANGED] += 1


@helper
def link(network: Network, linked: Linked, first: int, second: int) -> float:
    """Return the length of the new leg."""
    tail, head = linked.nodes[unsigned(first)], linked.nodes[unsigned(second)]
    tail.next, head.previous = second, first
    tail.leg_out = head.leg_in = leg = network.distances.between(tail.spot, head.spot)
    return leg


@helper
def settle(linked: Linked, keep: bool) -> None:
    """Keep the change, or undo it."""
    nodes, stale = (linked.nodes, linked.kept_nodes) if keep else (linked.kept_nodes, linked.nodes)
    for entry in range(linked.counts[_NODES_CHANGED]):
        stale[linked.changed_nodes[entry]] = nodes[linked.changed_nodes[entry]]
    routes, stale = (linked.routes, linked.kept_routes) if keep else (linked.kept_routes, linked.routes)
    for entry in range(linked.counts[_ROUTES_CHANGED]):
        stale[linked.changed_routes[entry]] = routes[linked.changed_routes[entry]]
    linked.counts[_NODES_CHANGED] = linked.counts[_ROUTES_CHANGED] = 0


@routine
def set_route(network: Network, linked: Linked, number: int, tour: Array, begin: int, end: int) -> None:
    """Let a route consist of some entries of a tour."""
    route, last = linked.routes[number], linked.stops + number
    route.room, route.length, route.size = network.fleet.capacity, 0.0, end - begin
    for entry in range(begin, end + 1):
        node = signed(tour[entry]) if entry < end else linked.stops + number
        route.length += link(network, linked, last, node)
        route.room -= network.demands[node] if entry < end else 0.0
        linked.nodes[node].route, last = number, node
        note_node(linked, node)
    note_route(linked, number)


@helper
def write_route(linked: Linked, number: int, depot: int, tour: Array, filled: int) -> int:
    """Add a route to a giant tour, and return how long that is then."""
    tour[filled], node = depot, linked.nodes[linked.stops + number].next
    while node < linked.stops:
        filled += 1
        tour[filled], node = node, linked.nodes[node].next
    return filled + 1


@routine
def load(network: Network, linked: Linked, tour: Array, entries: int, prices: Array) -> None:
    """From the first entries of a giant tour. `prices` has that of each customer's route."""
    for stop in range(linked.stops):
        linked.nodes[stop].route = linked.kept_nodes[stop].route = NOWHERE
    count, begin = 0, 1
    for end in range(1, entries + 1):
        if end == entries or tour[end] == network.fleet.depot:
            count += 1
            set_route(network, linked, count, tour, begin, end)
            linked.routes[count].price, begin = prices[tour[begin]], end + 1
    linked.counts[ROUTES] = count
    settle(linked, True)


@routine
def unload(network: Network, linked: Linked, tour: Array) -> int:
    """Write the giant tour, and return how many entries it has."""
    filled = 0
    for number in range(1, linked.counts[ROUTES] + 1):
        if linked.routes[number].size:
            filled = write_route(linked, number, network.fleet.depot, tour, filled)
    return filled
