"""Distances between cities.

Every coordinate metric is a rising function of a norm of the gap between points in space (places on the
globe are unit vectors), so one neighbour search serves them all.
"""

import math
from typing import NamedTuple

import numpy as np

from formicary.core.checks import Array
from formicary.core.compiled import helper, kernel, routine, unsigned

METRICS = (
    *("rounded", "euclidean", "matrix", "ceiling", "att", "geo", "great-circle"),
    *("manhattan", "rounded-manhattan", "chebyshev", "rounded-chebyshev"),
)
ROUNDED, EUCLIDEAN, MATRIX, CEILING, ATT, GEO, GREAT_CIRCLE, MANHATTAN, _, CHEBYSHEV, _ = range(len(METRICS))
TSPLIB_PI = 3.141592
TSPLIB_EARTH_RADIUS = 6378.388
MEAN_EARTH_RADIUS = 6371.0088
RESOLUTION = 1e-13  #: of a sum of lengths, as a share of its largest term
NO_PENALTIES = np.zeros(0)


class Costs(NamedTuple):
    """An open path is a tour through one extra city, the dummy node, whose edges cost nothing. Fixed edges
    keep the path's start and end beside it."""

    metric: int
    points: Array  #: (cities, 2), or (cities, 3) in space and on the globe
    matrix: Array
    fixed: Array  #: each city's fixed neighbours, behind and ahead, or -1; it has no rows if there are none
    dummy: int  #: -1 for a closed tour
    symmetric: bool
    tolerance: float  #: a gain no larger than this may be a rounding error
    ceiling: float  #: no entry of the matrix counts for more
    penalties: Array = NO_PENALTIES  #: by city, added to each of its edges


def norm_of(metric: int) -> float:
    return 2 if metric < MANHATTAN else 1 if metric < CHEBYSHEV else math.inf


def decimal_degrees(degrees_and_minutes: Array) -> Array:
    degrees = np.trunc(degrees_and_minutes)
    return degrees + 5 * (degrees_and_minutes - degrees) / 3


def in_space(coordinates: Array, metric: int) -> Array:
    if metric not in (GEO, GREAT_CIRCLE):
        return coordinates
    if metric == GEO:
        latitude, longitude = (TSPLIB_PI * decimal_degrees(coordinates) / 180).T
    else:
        latitude, longitude = np.radians(coordinates).T
    ring = np.cos(latitude)
    return np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])


@helper
def gaps(points: Array, a: int, b: int) -> tuple[float, float, float]:
    i, j = unsigned(a), unsigned(b)
    x, y = np.float64(points[i, 0]) - points[j, 0], np.float64(points[i, 1]) - points[j, 1]
    return x, y, 0.0 if points.shape[1] == 2 else np.float64(points[i, 2]) - points[j, 2]


@helper
def separation(metric: int, x: float, y: float, z: float) -> float:
    """It rises with the distance."""
    if metric < MANHATTAN:
        return x * x + y * y + z * z
    return abs(x) + abs(y) + abs(z) if metric < CHEBYSHEV else max(abs(x), max(abs(y), abs(z)))


@routine
def _rare_distance(metric: int, x: float, y: float, z: float) -> float:
    apart = separation(metric, x, y, z)
    if metric >= MANHATTAN:
        return apart if metric == MANHATTAN or metric == CHEBYSHEV else np.floor(apart + 0.5)
    if metric == ATT:
        return np.ceil(math.sqrt(apart / 10))
    angle = 2 * math.asin(min(1.0, math.sqrt(apart) / 2))
    if metric == GEO:
        return np.floor(TSPLIB_EARTH_RADIUS * angle + 1)
    return MEAN_EARTH_RADIUS * angle


@helper
def _plain_distance(costs: Costs, a: int, b: int) -> float:
    if a == costs.dummy or b == costs.dummy:
        return 0.0
    if costs.metric == MATRIX:
        return min(costs.matrix[unsigned(a), unsigned(b)], costs.ceiling)
    x, y, z = gaps(costs.points, a, b)
    if costs.metric > CEILING:
        return _rare_distance(costs.metric, x, y, z)
    straight = math.sqrt(x * x + y * y + z * z)
    if costs.metric == ROUNDED:
        return np.floor(straight + 0.5)
    return straight if costs.metric == EUCLIDEAN else np.ceil(straight)


@helper
def distance(costs: Costs, a: int, b: int) -> float:
    plain, penalties = _plain_distance(costs, a, b), costs.penalties
    return plain + (penalties[unsigned(a)] + penalties[unsigned(b)]) if len(penalties) else plain


@helper
def is_fixed(costs: Costs, a: int, b: int) -> bool:
    """For an edge of a tour."""
    fixed, row = costs.fixed, unsigned(a)
    return len(fixed) > 0 and (fixed[row, 0] == b) | (fixed[row, 1] == b)


@kernel
def _measure(costs: Costs, tails: Array, heads: Array, lengths: Array) -> None:
    for edge in range(len(tails)):
        lengths[edge] = distance(costs, tails[edge], heads[edge])


def edge_lengths(costs: Costs, tails: Array, heads: Array) -> Array:
    """The lengths of many edges, in the shape that `tails` and `heads` broadcast to."""
    shape = np.broadcast_shapes(tails.shape, heads.shape)
    flat = [np.broadcast_to(ends, shape).astype(np.int32, order="C").ravel() for ends in (tails, heads)]
    lengths = np.empty(len(flat[0]))
    _measure(costs, flat[0], flat[1], lengths)
    return lengths.reshape(shape)


def path_length(costs: Costs, path: Array) -> float:
    return float(edge_lengths(costs, path[:-1], path[1:]).sum())


def rising_order(lengths: Array) -> Array:
    """Ten times as quick as a stable argsort: each length carries its index in its lowest bits."""
    mask = (1 << len(lengths).bit_length()) - 1
    return np.sort(lengths.view(np.int64) & ~mask | np.arange(len(lengths))) & mask
