"""A QAP from a QAPLIB file, or from its two matrices."""

import contextlib
import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from formicary.core.checks import InputError, amounts, at_most, known_names
from formicary.envs.formats.files import Source
from formicary.envs.formats.lines import numbers_in, rows_of_numbers
from formicary.envs.problem import LIKELY, SURE
from formicary.envs.qap.problem import IF_NEGATIVE, MAX_FACILITIES, QAP

_MOST_BYTES = 64_000_000
_MOST_COLUMNS_OF_PLACES = 8
_EXAMPLE_ROWS, _EXAMPLE_COLUMNS = 8, 10


def _size_in(cells: list[str]) -> int:
    return int(cells[0]) if cells[0].isdecimal() and len(cells[0]) < 10 else 0


def _holds_two_matrices(source: Source) -> bool:
    """Or, in a .dat file, at least more numbers than the matrix or the places of a TSP would be."""
    rows = rows_of_numbers(source.head[:100_000])[0]
    size = _size_in(first.cells) if (first := next(rows, None)) and len(first.cells) == 1 else 0
    if not 1 < size <= MAX_FACILITIES:
        return False
    count = sum(len(row.cells) for row in rows_of_numbers(source.text(_MOST_BYTES))[0]) - 1
    many = count > size * max(size + 3, _MOST_COLUMNS_OF_PLACES)
    return count == 2 * size**2 > 8 or (many and source.suffix == ".dat")


def _is_pair(source: Any) -> bool:
    return (
        source.shape[:1] == (2,)
        if isinstance(source, np.ndarray)
        else isinstance(source, tuple | list) and len(source) == 2
    )


def claim(source: Any) -> int:
    if isinstance(source, Source):
        with contextlib.suppress(InputError):
            return SURE if source.suffix == ".qap" else LIKELY * _holds_two_matrices(source)
        return 0
    if isinstance(source, Mapping):
        return SURE * ("flows" in source and "distances" in source)
    with contextlib.suppress(ValueError):
        return LIKELY * (_is_pair(source) and np.ndim(source[0]) == 2)
    return 0


def _parse(source: Source) -> QAP:
    """The size, then the flows, then the distances. Lines may break anywhere."""
    rows, separator = rows_of_numbers(source.text(_MOST_BYTES))
    if not (first := next(rows, None)):
        raise InputError("the file holds no numbers")
    if not (size := _size_in(first.cells)):
        raise InputError(f"line {first.line}: the file must begin with the number of facilities")
    at_most("facilities", size, MAX_FACILITIES)
    values, lines = numbers_in([first, *rows], separator)
    if len(values) != (wanted := 1 + 2 * size**2):
        raise InputError(
            f"line {lines[min(wanted, len(values) - 1)]}: two matrices of {size} x {size} have "
            f"{wanted - 1:,} numbers, but {len(values) - 1:,} follow the size"
        )
    amounts(values, lambda index: f"line {lines[index]}: a number", IF_NEGATIVE)
    flows, distances = values[1:].reshape(2, size, size)
    return QAP(flows, distances, name=source.name)


def _example() -> QAP:
    """Rooms on a grid, and departments of which each deals with a few others."""
    generator, spots = np.random.default_rng(0), np.argwhere(np.ones((_EXAMPLE_ROWS, _EXAMPLE_COLUMNS)))
    shape = (len(spots), len(spots))
    flows = np.triu(generator.integers(1, 10, shape) * (generator.random(shape) < 0.08), 1)
    return QAP(flows + flows.T, abs(spots[:, None] - spots).sum(axis=2), name="qap")


def read_problem(source: Any) -> QAP:
    if source is None:
        return _example()
    if isinstance(source, Source):
        if source.suffix not in (".npy", ".json"):
            return _parse(source)
        contents = source.array() if source.suffix == ".npy" else source.json()
        return read_problem([] if contents is None else contents).replace(name=source.name)
    if isinstance(source, Mapping):
        known_names(source, [field.name for field in dataclasses.fields(QAP)])
        return QAP(**dict[str, Any](flows=None, distances=None) | dict(source))
    if not _is_pair(source):
        raise InputError("a QAP is two matrices: the flows and the distances")
    return QAP(*source)
