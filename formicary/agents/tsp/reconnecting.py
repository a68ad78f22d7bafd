"""Changing any number of a tour's edges at once."""

from typing import NamedTuple

import numpy as np

from formicary.agents.tsp.tour import FORTH, Tour, commit, key_of, neighbour, reverse
from formicary.core.checks import Array
from formicary.core.compiled import helper, routine, signed
from formicary.envs.problem import NONE

CITY_BITS = 0xFFFFFFFF  #: a city is sorted along the tour with its key in the bits above these


class Cuts(NamedTuple):
    """Work space. The i-th cut along the tour has the ports 2i (its tail) and 2i + 1 (its head)."""

    order: Array  #: the tails of the cuts, under their keys
    city_at: Array  #: by port
    mate: Array  #: by port: the port that an added edge joins it to
    port_of: Array  #: by city: its free tail port and head port


def new_cuts(cities: int) -> Cuts:
    city_at, mate = np.zeros((2, 2 * cities), np.int32)
    return Cuts(np.zeros(cities, np.int64), city_at, mate, np.full((cities, 2), NONE, np.int32))


@helper
def root(parent: Array, member: int) -> int:
    """Union-find: the member that stands for a set."""
    while parent[member] != member:
        parent[member] = parent[parent[member]]
        member = signed(parent[member])
    return member


@helper
def sort(values: Array, count: int) -> None:
    """Shell sort, in place: numba's own sort allocates, and takes seconds to compile."""
    gap = count
    while gap > 1:
        gap = gap // 3 + 1 if gap > 12 else 1
        for filled in range(gap, count):
            value, hole = values[filled], filled
            while hole >= gap and values[hole - gap] > value:
                values[hole] = values[hole - gap]
                hole -= gap
            values[hole] = value


@helper
def far_port(port: int, count: int) -> int:
    """The other end of the path that begins at a port."""
    far = port + (1 if port & 1 else -1)
    return 2 * count - 1 if far < 0 else 0 if far == 2 * count else far


@routine
def leaves_one_cycle(tour: Tour, symmetric: bool, removed: Array, added: Array, cuts: Cuts) -> bool:
    """Fill in `cuts` for a change, and say whether its result is a tour."""
    count = len(removed)
    for edge in range(count):
        a, b = removed[edge, 0], removed[edge, 1]
        tail = a if neighbour(tour, a, FORTH) == b else b
        cuts.order[edge] = (key_of(tour, tail) << 32) | tail
    sort(cuts.order, count)
    for cut in range(count):
        tail = cuts.order[cut] & CITY_BITS
        head = neighbour(tour, tail, FORTH)
        cuts.city_at[2 * cut], cuts.city_at[2 * cut + 1] = tail, head
        cuts.port_of[tail, 0], cuts.port_of[head, 1] = 2 * cut, 2 * cut + 1
    for edge in range(count):
        a, b = added[edge, 0], added[edge, 1]
        side_a = int(symmetric and cuts.port_of[a, 0] == NONE)
        side_b = int(not (symmetric and cuts.port_of[b, 1] == NONE))
        port_a, port_b = cuts.port_of[a, side_a], cuts.port_of[b, side_b]
        cuts.port_of[a, side_a] = cuts.port_of[b, side_b] = NONE
        cuts.mate[port_a], cuts.mate[port_b] = port_b, port_a
    port, paths = far_port(cuts.mate[0], count), 1
    while port != 0:
        port, paths = far_port(cuts.mate[port], count), paths + 1
    return paths == count


@routine
def reconnect(tour: Tour, count: int, cuts: Cuts) -> None:
    """Bring the paths between the cuts into their new order, one after another."""
    port = 0
    for _ in range(count - 1):
        end, entry = cuts.city_at[port], cuts.city_at[cuts.mate[port]]
        port = far_port(cuts.mate[port], count)
        if key_of(tour, entry) < key_of(tour, cuts.city_at[port]):
            if neighbour(tour, end, FORTH) == entry:
                continue
            reverse(tour, entry, cuts.city_at[port])
        reverse(tour, neighbour(tour, end, FORTH), entry)
        commit(tour)
