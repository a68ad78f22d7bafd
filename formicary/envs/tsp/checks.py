"""Limits on a TSP, and its input made fit for kernels, which check nothing."""

import math
import re
import unicodedata
from collections.abc import Sized
from typing import Any

import numpy as np

from formicary.core.checks import Array, InputError, at_most

MAX_CITIES = 10_000_000
MAX_MATRIX_CITIES = 20_000
MAX_MAGNITUDE = 1e100
_SPACE_OR_CONTROL = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


def tidy_name(name: object) -> str:
    """Names that look alike compare alike, and none can send commands to a terminal."""
    return unicodedata.normalize("NFC", _SPACE_OR_CONTROL.sub(" ", str(name))).strip()


def refuse_oversized(values: Any, what: str, labels: int = 0) -> None:
    """By its shape alone, before any copy is made. So many columns may be `labels`."""
    shape = getattr(values, "shape", None)
    if shape is None and isinstance(values, list | tuple) and values:
        shape = (len(values), len(values[0]) if isinstance(values[0], Sized) else 1)
    if shape:
        at_most("rows", shape[0], MAX_CITIES)
        at_most("cities in a matrix", math.prod(shape[1:]) - labels, MAX_MATRIX_CITIES)
        at_most(f"numbers in {what}", math.prod(shape), MAX_MATRIX_CITIES * (MAX_MATRIX_CITIES + labels))


def as_numbers(values: Any, what: str) -> Array:
    refuse_oversized(values, what)
    if np.ma.is_masked(values) or getattr(values, "dtype", None) in (np.complex64, np.complex128):
        raise InputError(f"{what} must hold real numbers, and none masked")
    try:
        return np.array(values, np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must hold rows of numbers: {error}") from None


def checked_coordinates(values: Any, geographic: bool, degrees: bool) -> Array:
    points = as_numbers(values, "coordinates")
    if points.ndim != 2 or points.shape[1] not in (2, 3 - geographic) or not len(points):
        shapes = "(cities, 2)" + " or (cities, 3)" * (not geographic)
        raise InputError(f"coordinates must have the shape {shapes}, not {points.shape}")
    limits = (90, 360) if geographic and degrees else (MAX_MAGNITUDE,) * points.shape[1]
    for city in np.flatnonzero(~(np.abs(points) <= limits).all(axis=1))[:1]:
        raise InputError(
            f"city {city + 1} is at {tuple(points[city].tolist())}, "
            f"but coordinates must lie within ±{limits[0]:g} and ±{limits[1]:g}"
        )
    return points + 0.0  # turns -0.0 into 0.0, for the fingerprint


def checked_instances(values: Any, kind: Any = np.float64, single: bool = False) -> Array:
    """The coordinates of several problems of one size, of which there may be a `single` one."""
    try:
        points = np.asarray(values)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"coordinates must be an array of the shape (count, cities, 2): {error}") from None
    if points.ndim not in (3, 3 - single) or points.shape[-1] != 2 or not points.size:
        raise InputError(f"coordinates must have the shape (count, cities, 2), not {points.shape}")
    if points.dtype.kind not in "iuf" or np.ma.is_masked(values):
        raise InputError("coordinates must hold real numbers, and none masked")
    points, limit = points.reshape(-1, *points.shape[-2:]), min(MAX_MAGNITUDE, float(np.finfo(kind).max))
    if not -limit <= float(points.min()) <= float(points.max()) <= limit:
        problem, city, _ = np.argwhere(~(np.abs(points.astype(float)) <= limit))[0]
        raise InputError(
            f"city {city + 1} of problem {problem + 1} is at {tuple(points[problem, city].tolist())}, "
            f"but coordinates must lie within ±{limit:g}"
        )
    return np.require(points, kind, ["C", "W"])


def checked_matrix(values: Any) -> Array:
    matrix = as_numbers(
        values.astype(float).filled(math.inf) if np.ma.is_masked(values) else values, "a distance matrix"
    )
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not len(matrix):
        raise InputError(f"expected points of shape (cities, 2) or a square matrix, not {matrix.shape}")
    np.fill_diagonal(matrix, 0)
    usable = (matrix >= 0) & ((matrix <= MAX_MAGNITUDE) | (matrix == math.inf))
    if not usable.all():
        row, column = np.argwhere(~usable)[0]
        raise InputError(
            f"the distance in row {row + 1}, column {column + 1} is {matrix[row, column]:g}, "
            f"but must be from 0 to {MAX_MAGNITUDE:g}, or inf for no edge"
        )
    return matrix
