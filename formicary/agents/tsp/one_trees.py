"""Held and Karp's penalties, and Helsgaun's alpha-nearness (2000), for a small symmetric matrix.

A penalty on a city adds the same to every tour. Chosen so that the shortest 1-tree is nearly a tour,
penalties make the edges of good tours look short to a local search.
"""

from typing import NamedTuple

import numpy as np

from formicary.core.checks import Array
from formicary.core.compiled import helper, routine, signed, unsigned

MOST_CITIES = 512
_CITY = MOST_CITIES - 1  #: the bits of a key that hold a city
_TAKEN = 2**31 - 1
_STEPS = 100
_FIRST_STEP, _DECAY = 0.4, 0.96  #: in mean distances to the nearest city
_MOMENTUM = 0.3  #: the weight of the previous direction, which damps zigzags
_LENGTH_SHARE = 1e-3  #: breaks ties of alpha


class Ascent(NamedTuple):
    """Positive floats order as their bits do. So a key, which is a length with a city in its last bits, lets
    Prim's method run on vector instructions."""

    lengths: Array  #: in single precision, the longest being 1; rows are padded to whole vectors
    penalties: Array
    keys: Array  #: of each city's shortest edge into the tree
    taken: Array  #: `_TAKEN` for a city in the tree, else 0
    parents: Array
    order: Array  #: in which cities joined the tree
    excess: Array  #: rows: degree less two, now and before
    alpha: Array


def new_ascent(cities: int) -> Ascent:
    padded = -(-cities // 32) * 32
    keys, taken, parents, order = np.zeros((4, padded), np.int32)
    lengths, penalties = np.zeros((cities, padded), np.float32), np.zeros(padded, np.float32)
    return Ascent(
        lengths, penalties, keys, taken, parents, order, np.zeros((2, cities)), np.zeros((cities,) * 2)
    )


@helper
def _key(length: np.float32, city: int) -> np.int32:
    return np.int32(np.float32(length).view(np.int32) & ~_CITY | city)


@routine
def _span(ascent: Ascent, first: int) -> None:
    """The minimum spanning tree of the cities from `first` on."""
    lengths, penalties, keys, taken = ascent.lengths, ascent.penalties, ascent.keys, ascent.taken
    for city in range(len(keys)):
        keys[city], taken[city] = _TAKEN, _TAKEN * (city < first or city >= len(lengths))
    city = first
    for step in range(first, len(lengths)):
        ascent.order[step], ascent.parents[city], taken[city] = city, keys[city] & _CITY, _TAKEN
        row, own, least = lengths[unsigned(city)], penalties[unsigned(city)], np.int32(_TAKEN)
        for other in range(len(keys)):
            key = min(keys[other], _key(row[other] + penalties[other] + own, city))
            keys[other] = key
            least = min(least, np.int32(key & ~_CITY | other | taken[other]))
        city = signed(least & _CITY)


@helper
def _one_tree(ascent: Ascent) -> float:
    """Note the degrees of the shortest 1-tree, in which city 0 has its two shortest edges, and return the
    bound that it gives."""
    lengths, penalties, excess = ascent.lengths, ascent.penalties, ascent.excess[0]
    _span(ascent, 1)
    nearest = second = np.int32(_TAKEN)
    for city in range(1, len(lengths)):
        key = _key(lengths[0, city] + penalties[city], city)
        nearest, second, excess[city] = min(nearest, key), min(second, max(nearest, key)), -2
    ascent.parents[0], ascent.parents[1], excess[0], bound = nearest & _CITY, 0, -2, 0.0
    for city in range(len(lengths)):
        tail, head = (0, signed(second & _CITY)) if city == 1 else (city, signed(ascent.parents[city]))
        excess[tail] += 1
        excess[head] += 1
        bound += lengths[tail, head]
    for city in range(len(lengths)):
        bound += excess[city] * penalties[city]
    return bound


@routine
def penalise(ascent: Ascent, matrix: Array) -> tuple[float, float]:
    """Add penalties to a matrix. Return what they add to a tour, and about the least length without them."""
    cities, penalties, excess = len(matrix), ascent.penalties, ascent.excess
    longest, step, bound = 1e-300, 0.0, 0.0
    for city in range(cities):
        nearest = np.inf
        for other in range(cities):
            longest = max(longest, matrix[city, other])
            nearest = min(nearest, matrix[city, other] if other != city else np.inf)
        step += _FIRST_STEP * nearest / cities
        penalties[city] = excess[1, city] = 0
    for city in range(cities):
        for other in range(cities):
            ascent.lengths[city, other] = matrix[city, other] * (1 / longest)
    step /= longest
    for _ in range(_STEPS):
        bound, least = max(bound, _one_tree(ascent)), np.float32(np.inf)
        for city in range(cities):
            penalties[city] += step * ((1 - _MOMENTUM) * excess[0, city] + _MOMENTUM * excess[1, city])
            excess[1, city], least = excess[0, city], min(least, penalties[city])
        for city in range(cities):
            penalties[city] -= least
        step *= _DECAY
    added = 0.0
    for city in range(cities):
        added += 2 * longest * penalties[city]
        for other in range(cities):
            matrix[city, other] += longest * (np.float64(penalties[city]) + penalties[other])
    return added, bound * longest


@routine
def weigh_edges(ascent: Ascent, matrix: Array) -> None:
    """Each edge's alpha: by how much it would lengthen the spanning tree."""
    alpha, order = ascent.alpha, ascent.order
    _span(ascent, 0)
    alpha[0, 0] = 0
    for step in range(1, len(matrix)):  # first, the longest edge of the tree between any two cities
        city = unsigned(order[step])
        parent = unsigned(ascent.parents[city])
        alpha[city, city] = 0
        for earlier in range(step):
            other = unsigned(order[earlier])
            alpha[city, other] = alpha[other, city] = max(alpha[parent, other], matrix[city, parent])
    for city in range(len(matrix)):
        for other in range(len(matrix)):
            alpha[city, other] = (1 + _LENGTH_SHARE) * matrix[city, other] - alpha[city, other]
        alpha[city, city] = np.inf
