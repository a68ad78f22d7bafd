"""Distances between cities.

Every coordinate metric is a rising function of the straight distance between points in space
(places on the globe are unit vectors), so one neighbour search serves them all.
"""

import math
from typing import NamedTuple

import numpy as np

from formicary.core.checks import Array
from formicary.core.compiled import helper, kernel, routine, unsigned

METRICS = ("rounded", "euclidean", "matrix", "ceiling", "att", "geo", "great-circle")
ROUNDED, EUCLIDEAN, MATRIX, CEILING, ATT, GEO, GREAT_CIRCLE = range(len(METRICS))
TSPLIB_PI = 3.141592
TSPLIB_EARTH_RADIUS = 6378.388
MEAN_EARTH_RADIUS = 6371.0088
RESOLUTION = 1e-13  #: of a sum of lengths, as a share of its largest term


class Costs(NamedTuple):
    """An open path is a tour through one extra city, the dummy node. To keep the path's fixed ends beside
    it, the dummy node charges every other city a toll greater than any route."""

    metric: int
    points: Array  #: (cities, 2), or (cities, 3) on the globe
    matrix: Array
    tolls: Array  #: (2, cities): from the dummy node, and to it
    dummy: int  #: -1 for a closed tour
    symmetric: bool
    tolerance: float  #: a gain no larger than this may be a rounding error
    ceiling: float  #: no toll or entry of the matrix counts for more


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
def squared_gap(points: Array, a: int, b: int) -> float:
    i, j = unsigned(a), unsigned(b)
    x, y = np.float64(points[i, 0]) - points[j, 0], np.float64(points[i, 1]) - points[j, 1]
    if points.shape[1] == 2:
        return x * x + y * y
    return x * x + y * y + (points[i, 2] - points[j, 2]) ** 2


@routine
def _rare_distance(metric: int, squared: float) -> float:
    if metric == ATT:
        return np.ceil(math.sqrt(squared / 10))
    angle = 2 * math.asin(min(1.0, math.sqrt(squared) / 2))
    if metric == GEO:
        return np.floor(TSPLIB_EARTH_RADIUS * angle + 1)
    return MEAN_EARTH_RADIUS * angle


@helper
def distance(costs: Costs, a: int, b: int) -> float:
    if a == costs.dummy:
        return min(costs.tolls[0, b], costs.ceiling)
    if b == costs.dummy:
        return min(costs.tolls[1, a], costs.ceiling)
    if costs.metric == MATRIX:
        return min(costs.matrix[unsigned(a), unsigned(b)], costs.ceiling)
    squared = squared_gap(costs.points, a, b)
    if costs.metric == ROUNDED:
        return np.floor(math.sqrt(squared) + 0.5)
    if costs.metric == EUCLIDEAN:
        return math.sqrt(squared)
    if costs.metric == CEILING:
        return np.ceil(math.sqrt(squared))
    return _rare_distance(costs.metric, squared)


@helper
def touches_dummy(costs: Costs, a: int, b: int) -> bool:
    return (a == costs.dummy) | (b == costs.dummy)


@helper
def without_toll(costs: Costs, a: int, b: int) -> float:
    return 0.0 if touches_dummy(costs, a, b) else distance(costs, a, b)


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
    """The length of a closed path, plus a toll for each fixed end that is out of place."""
    lengths = edge_lengths(costs, path[:-1], path[1:])
    if costs.dummy >= 0:
        tolled = (path[:-1] == costs.dummy) | (path[1:] == costs.dummy)
        fixed_ends = np.count_nonzero((costs.tolls[:, :-1] == 0).any(axis=0))
        # A free end always pays, which says nothing about the route.
        lengths[tolled] = np.sort(lengths[tolled]) * (np.arange(2) < fixed_ends)
    return float(lengths.sum())
