"""A tour as each city's two neighbours, in which edges can be changed without minding their order.

With asymmetric costs the columns are BACK and FORTH. Otherwise their order means nothing.
"""

import numpy as np

from formicary.agents.tsp.tour import BACK, FORTH
from formicary.core.checks import Array
from formicary.core.compiled import helper, kernel, routine, signed, unsigned
from formicary.envs.problem import NONE


@helper
def has_link(links: Array, symmetric: bool, city: int, other: int, side: int) -> bool:
    row = unsigned(city)
    return (links[row, side] == other) | (symmetric & (links[row, 1 - side] == other))


@kernel
def note_links(links: Array, path: Array) -> None:
    for step in range(len(links)):
        links[path[step], FORTH], links[path[step + 1], BACK] = path[step + 1], path[step]


@kernel
def follow(links: Array, city: int, path: Array) -> None:
    """Write the closed path that begins at a city."""
    previous = NONE
    path[len(links)] = city
    for position in range(len(links)):
        path[position] = city
        row = unsigned(city)
        previous, city = city, signed(links[row, int(links[row, FORTH] != previous)])


def links_of(path: Array) -> Array:
    links = np.empty((len(path) - 1, 2), np.int32)
    note_links(links, path)
    return links


def path_of(links: Array, first: int = 0) -> Array:
    path = np.empty(len(links) + 1, np.int32)
    follow(links, first, path)
    return path


@helper
def cut(links: Array, symmetric: bool, tail: int, head: int) -> None:
    """Free the tail's FORTH and the head's BACK, or with symmetric costs whichever holds the edge."""
    links[tail, int(not symmetric or links[tail, FORTH] == head)] = NONE
    links[head, int(symmetric and links[head, BACK] != tail)] = NONE


@helper
def tie(links: Array, symmetric: bool, tail: int, head: int) -> None:
    """Use the tail's FORTH and the head's BACK, or with symmetric costs whichever is free."""
    links[tail, int(not symmetric or links[tail, FORTH] == NONE)] = head
    links[head, int(symmetric and links[head, BACK] != NONE)] = tail


@routine
def rewire(links: Array, symmetric: bool, removed: Array, added: Array) -> None:
    for edge in range(len(removed)):
        cut(links, symmetric, removed[edge, 0], removed[edge, 1])
    for edge in range(len(added)):
        tie(links, symmetric, added[edge, 0], added[edge, 1])
