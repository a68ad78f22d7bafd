"""Squares of distances, and their triangles."""

import re
from collections.abc import Sequence

import numpy as np

from formicary.core.checks import Array, InputError
from formicary.envs.formats import headers
from formicary.envs.formats.tables import Table
from formicary.envs.tsp.checks import tidy_name
from formicary.envs.tsp.formats.reading import Reading
from formicary.envs.tsp.problem import TSP

Labels = Sequence[str] | None


def label_key(label: str) -> str:
    """Labels match in any case, and numbers however they are padded."""
    return re.sub(r"^0*(\d+)(\.0+)?$", r"\1", tidy_name(label).casefold())


def order_of(labels: Sequence[str], wanted: Sequence[str]) -> list[int] | None:
    """Where each wanted label stands, if both lists hold the same ones."""
    if list(labels) == list(wanted):
        return list(range(len(labels)))
    places = {label_key(label): place for place, label in enumerate(labels)}
    order = [places.get(label_key(label), -1) for label in wanted]
    return order if sorted(order) == list(range(len(labels))) else None


def _right_aligned(values: Array) -> Array:
    """Between spaces, an upper triangle's rows all begin at the left."""
    size, blank = len(values), np.isnan(values)
    if (
        size < 3
        or not blank[-1, -2]
        or not np.array_equal(blank[:, 1:], np.tri(size, k=-1, dtype=bool)[:, ::-1][:, 1:])
    ):
        return values
    return np.array([np.roll(row, shift) for shift, row in enumerate(values)])


def _with_diagonal(values: Array, lower: bool) -> Array:
    """A triangle that left out the diagonal, and with it one row and one column."""
    rows = (1, 0) if lower else (0, 1)
    return np.pad(values, (rows, rows[::-1]), constant_values=np.nan)


def _completed(values: Array, across: Labels, down: Labels) -> tuple[Array, Labels]:
    """Columns in the order of the rows, and both halves filled in."""
    if across and down and (order := order_of(across, down)) and order != sorted(order):
        values, across = values[:, order], down
    blank, below = np.isnan(values), np.tri(len(values), k=-1, dtype=bool)
    lower = bool(blank[below.T].all())
    if len(values) > 1 and (lower or blank[below].all()):
        diagonal = np.nan_to_num(values.diagonal())
        if across and down and not order_of(across, down):
            short, long = (across, down) if lower else (down, across)
            if order_of(short[1:], long[:-1]):
                values, across, down = _with_diagonal(values, lower), None, [short[0], *long]
        elif diagonal.min() < diagonal.max():
            if across or down:
                raise InputError("a triangle without its diagonal needs labels on both sides, or on neither")
            values = _with_diagonal(values, lower)
        values = np.where(np.isnan(values), values.T, values)
    if across and down and not order_of(across, down):
        known = set(map(label_key, across))
        odd = next(
            (f": no column is called {label!r}" for label in down if label_key(label) not in known), ""
        )
        raise InputError(f"the labels of the columns are not those of the rows{odd}")
    return values, down or across


def _refuse_zero_filled(values: Array) -> None:
    below = np.tri(len(values), k=-1, dtype=bool)
    for zeros, others in ((values[0, 1:], below), (values[1:, 0], below.T)):
        if len(values) > 2 and not zeros.any() and values[others].all() and not values[others.T].any():
            raise InputError(
                "one side of the diagonal holds only zeros. If this is a triangle, leave that side blank; "
                "if those edges are free, pass formicary.TSP(matrix=...)"
            )


def of_square(
    values: Array, reading: Reading, across: Labels = None, down: Labels = None, unit: str | None = None
) -> TSP:
    """NaN stands for a blank cell."""
    values, labels = _completed(_right_aligned(values), across, down)
    _refuse_zero_filled(values)
    blank = np.isnan(values)
    np.fill_diagonal(blank, False)
    if blank.any():
        row, column = np.unravel_index(blank.argmax(), blank.shape)
        raise InputError(
            f"the distance in row {row + 1}, column {column + 1} is blank; write inf for a missing edge"
        )
    return TSP(matrix=values, name=reading.name, city_names=labels, unit=unit)  # type: ignore[arg-type]


def of_table(table: Table, reading: Reading) -> TSP:
    """The last columns are the square, and any before them label its rows."""
    first = len(table.columns) - len(table)
    values = table.numbers(range(first, len(table.columns)), square=True)
    across = table.header[first:] if table.header else None
    sides = [
        table.text(column) for column in sorted(range(first), key=lambda each: not table.is_worded(each))
    ]
    matching = [side for side in sides if across and order_of(across, side)]
    if across == [str(column) for column in range(len(table))] and not matching:
        across = None  # pandas' default
    down = next(iter(matching + sides), None)
    unit = headers.unit_in(table.header[0]) if table.header and first else None
    problem = of_square(values, reading, across, down, unit)
    if (chosen := reading.take("names")) is not None:
        return problem.replace(city_names=table.text(table.column_called(chosen)))
    return problem
