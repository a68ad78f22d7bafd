"""Crossing by many AB-cycles at once.

A single AB-cycle that would shorten a tour often splits it, and another one far away would mend that. So all
that shorten it are exchanged, and then the cheapest are changed back or added until one tour is left.
"""

from typing import NamedTuple

import numpy as np

from formicary.agents.tsp.eax import Crossover, trace_ab_cycle, way_on
from formicary.agents.tsp.links import links_of, path_of, rewire
from formicary.agents.tsp.reconnecting import far_port
from formicary.agents.tsp.subtours import ADDED, REMOVED
from formicary.core.checks import Array
from formicary.core.compiled import helper, kernel, routine, signed, unsigned
from formicary.envs.problem import NONE
from formicary.envs.tsp.costs import Costs, edge_lengths
from formicary.envs.tsp.fixed_edges import FORTH


@kernel
def _decompose(
    links: Array, other: Array, symmetric: bool, crossover: Crossover, edges: Array, bounds: Array
) -> int:
    """Turn `links` into the `other` tour, and list and count the AB-cycles by which that is done."""
    cycles, drafted = 0, crossover.draft.edges
    for city in range(len(links)):
        while way_on(links, other, symmetric, city, FORTH, NONE) != NONE:
            count = trace_ab_cycle(links, other, symmetric, crossover, city)
            if not count:
                break
            rewire(links, symmetric, drafted[REMOVED, :count], drafted[ADDED, :count])
            for kind in range(2):
                for edge in range(count):
                    for end in range(2):
                        edges[kind, bounds[cycles] + edge, end] = drafted[kind, edge, end]
            bounds[cycles + 1] = bounds[cycles] + count
            cycles += 1
    return cycles


class _Choice(NamedTuple):
    """Ports are numbered as in `Cuts`."""

    ports: Array  #: of each AB-cycle in turn, from twice its bound on
    bounds: Array
    costs: Array  #: by AB-cycle, of changing whether it is exchanged
    mates: Array  #: rows by port: where the tour goes on now, and where it would after such a change
    subtour_at: Array  #: by port


@helper
def _change(choice: _Choice, cycle: int) -> None:
    choice.costs[cycle] = -choice.costs[cycle]
    for index in range(2 * choice.bounds[cycle], 2 * choice.bounds[cycle + 1]):
        port = unsigned(choice.ports[index])
        choice.mates[0, port], choice.mates[1, port] = choice.mates[1, port], choice.mates[0, port]


@routine
def _label_subtours(choice: _Choice) -> int:
    labels, subtours = choice.subtour_at, 0
    for port in range(len(labels)):
        labels[port] = NONE
    for port in range(len(labels)):
        subtours += labels[port] == NONE
        while labels[unsigned(port)] == NONE:
            mate = signed(choice.mates[0, unsigned(port)])
            labels[unsigned(port)] = labels[unsigned(mate)] = subtours
            port = far_port(mate, len(labels) >> 1)
    return subtours


@kernel
def _choose(choice: _Choice, order: Array) -> int:
    """Return how many subtours are left."""
    for cycle in range(len(order)):
        if choice.costs[cycle] < 0:
            _change(choice, cycle)
    subtours, index = _label_subtours(choice), 0
    while index < len(order):
        cycle, index = order[index], index + 1
        first, joins = 2 * choice.bounds[cycle], False
        for port in choice.ports[first : 2 * choice.bounds[cycle + 1]]:
            joins |= choice.subtour_at[port] != choice.subtour_at[choice.ports[first]]
        if joins or choice.costs[cycle] < 0:
            _change(choice, cycle)
            now = _label_subtours(choice)
            if now < subtours + (choice.costs[cycle] > 0):
                subtours, index = now, 0
            else:
                _change(choice, cycle)
                _label_subtours(choice)
    return subtours


def offspring_by_blocks(costs: Costs, crossover: Crossover, path: Array, other: Array) -> Array:
    """From a closed `path` and the links of an `other` tour. If none is found, it is that very `path`."""
    cities, links = len(other), links_of(path)
    edges, bounds = np.zeros((2, cities, 2), np.int32), np.zeros(cities + 1, np.int64)
    cycles = _decompose(links.copy(), other, costs.symmetric, crossover, edges, bounds)
    if not cycles:
        return path
    bounds = bounds[: cycles + 1]
    removed, added = edges[:, : bounds[-1]]
    lengths = edge_lengths(costs, *added.T) - edge_lengths(costs, *removed.T)
    changes = np.add.reduceat(lengths, bounds[:-1])
    # A removed edge has two ports, and each added edge joins two of its own AB-cycle.
    place = np.empty(cities, np.int64)
    place[path[:-1]] = np.arange(cities)
    backwards = links[removed[:, 0], FORTH] != removed[:, 1]
    cuts = place[np.where(backwards, removed[:, 1], removed[:, 0])].argsort().argsort()
    ports = np.column_stack([2 * cuts + backwards, 2 * cuts + ~backwards]).ravel()
    cycle_at = np.repeat(np.arange(cycles), 2 * np.diff(bounds))
    if costs.symmetric:
        own, new = (np.argsort(cycle_at * cities + ends.ravel(), kind="stable") for ends in (removed, added))
    else:
        sides = np.arange(len(ports)) & 1
        own, new = (np.argsort((cycle_at * cities + ends.ravel()) * 2 + sides) for ends in (removed, added))
    joined = np.empty_like(ports)
    joined[new] = ports[own]
    mates = np.array([np.arange(len(ports)) ^ 1] * 2)
    mates[1, joined] = joined[np.arange(len(ports)) ^ 1]
    choice = _Choice(ports, bounds, changes.copy(), mates, np.zeros(len(ports), np.int64))
    if _choose(choice, np.abs(changes).argsort(kind="stable")) > 1:
        return path
    taken = mates[0, ports[2 * bounds[:-1]]] != ports[2 * bounds[:-1]] ^ 1
    if not taken.any():
        return path
    rows = np.repeat(taken, np.diff(bounds))
    _rewire(links, costs.symmetric, removed[rows], added[rows])
    return path_of(links)


@kernel
def _rewire(links: Array, symmetric: bool, removed: Array, added: Array) -> None:
    rewire(links, symmetric, removed, added)
