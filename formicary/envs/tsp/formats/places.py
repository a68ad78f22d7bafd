"""A table with a row for each place."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from formicary.core.checks import InputError
from formicary.envs.formats import headers
from formicary.envs.formats.tables import Table
from formicary.envs.tsp.formats.reading import Reading
from formicary.envs.tsp.problem import TSP

_REGIONS = re.compile(r"state|country|region|county|province|district", re.I)


def _varies(table: Table, column: int) -> bool:
    return len({cell.strip("0.,") and cell for cell in set(table.text(column))}) > 1


def refuse_constraints(table: Table, others: Sequence[int] = ()) -> None:
    """Columns that would make it another problem."""
    for column in (*headers.columns_for("constraint", table.header or []), *others):
        if not table.is_blank(column).all():
            raise InputError(
                f"the column {table.name_of(column)} looks like a constraint, which would not be kept; "
                f"to do without it, pass --ignore {table.name_of(column)}"
                + ", or --capacity for routes"
                * (column in headers.columns_for("demand", table.header or []))
            )


def names_in(table: Table, taken: Sequence[int], reading: Reading) -> list[str] | None:
    """From the column that the user chose, or the most fitting one that tells most rows apart."""
    if (chosen := reading.take("names")) is not None:
        return table.text(table.column_called(chosen))
    header = table.header or [""] * len(table.columns)
    worded = [column for column in range(len(header)) if table.is_worded(column)]
    called, *others = (headers.columns_for(role, header) for role in ("name", "place", "id"))
    regions = [column for column in called if _REGIONS.search(header[column])]
    ranked = []
    for rank, columns in enumerate([sorted({*called} - {*regions}), *others, worded]):
        for column in set(columns).difference(taken):
            distinct = len(set(table.text(column)) - {""})
            if distinct > 1 or distinct == len(table):
                ranked.append((4 * distinct <= 3 * len(table), rank, -distinct, column))
    return table.text(min(ranked)[-1]) if ranked else None


def users_columns(table: Table, axes: Sequence[int], aside: Table | None) -> list[tuple[str, Any]]:
    """For the answer's file. A column of coordinates is given by the number of its axis."""
    return [
        (name, axes.index(column) if part is table and column in axes else part.text(column))
        for part in (table, aside)
        if part is not None
        for column, name in enumerate(part.header or ())
        if name and not name.isdecimal()
    ]


def of_columns(
    table: Table, axes: Sequence[int], aside: Table | None, reading: Reading, **others: Any
) -> TSP:
    return TSP(
        table.numbers(axes),
        name=reading.name,
        city_names=names_in(table, axes, reading),  # type: ignore[arg-type]
        columns=users_columns(table, axes, aside),  # type: ignore[arg-type]
        **others,
    )


def _axes(table: Table) -> tuple[tuple[str, str], list[int]]:
    header = table.header or []
    pair, *others = headers.axes_in(header)
    found = [headers.columns_for(axis, header) for axis in pair]
    found = [[column for column in columns if not table.is_worded(column)] or columns for columns in found]
    found = [
        [each for each in own if each == own[0] or table.text(each) != table.text(own[0])] if own[1:] else own
        for own in found
    ]
    if others or any(len(columns) > 1 for columns in found):
        listed = sorted({*found[0], *found[1], *(headers.columns_for(each[0], header)[0] for each in others)})
        raise InputError(
            f"the columns {', '.join(map(table.name_of, listed))} hold more than one pair of coordinates; "
            "leave the others out with --ignore"
        )
    return pair, [columns[0] for columns in found]


def of_named_columns(table: Table, aside: Table | None, reading: Reading) -> TSP:
    header, (pair, axes) = table.header or [], _axes(table)
    unnamed = [column for column, name in enumerate(header) if not name and any(header[:column])]
    for column in unnamed if table.separator else ():
        if not any(header[column:]):
            raise InputError(
                f"{table.where(int(np.argmin(table.is_blank(column))))} has more cells than the header; "
                f"name every column, and quote any cell that holds {table.separator!r}"
            )
    # A row with neither a position nor a name is a note.
    named = [column for role in ("name", "place") for column in headers.columns_for(role, header)]
    telling = [*axes, *(named or range(len(header)))]
    kept = ~np.logical_and.reduce([table.is_blank(column) for column in telling])
    if not kept.any():
        raise InputError("no cities follow the header")
    table, aside = table.with_rows(kept), aside and aside.with_rows(kept)
    table = reading.take_columns(table)
    header, (pair, axes) = table.header or [], _axes(table)

    for column in headers.columns_for("height", header):
        if column in axes or not _varies(table, column):
            continue
        if pair[0] != "x" or len(axes) > 2 or column not in headers.columns_for("z", header):
            raise InputError(
                f"the column {table.name_of(column)} is a third coordinate, which counts only as z "
                f"beside x and y; to measure without it, pass --ignore {table.name_of(column)}"
            )
        axes.append(column)
    ends = [headers.columns_for(role, header) for role in ("from", "to")]
    refuse_constraints(table, ends[0] if all(ends) else ())
    units = {headers.unit_in(header[column]) for column in axes} - {None}
    reversed_axis = any(re.search(r"\W(s|w|south|west)\W*$", header[column], re.I) for column in axes)
    if len(units) > 1 or (pair[0] == "latitude" and (units or reversed_axis)):
        raise InputError(
            f"the columns {' and '.join(map(table.name_of, axes))} must be in "
            + ("degrees north and east" if pair[0] == "latitude" else "the same unit")
        )
    metric = "euclidean" if pair[0] == "x" else "great-circle"
    return of_columns(table, axes, aside, reading, metric=metric, unit=next(iter(units), None))
