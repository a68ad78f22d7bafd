"""Working out what a table holds: places, a matrix or its triangle, or a list of edges."""

import itertools
import re

import numpy as np

from formicary.core.checks import Array, InputError, at_most
from formicary.envs.formats import headers
from formicary.envs.formats.files import Source
from formicary.envs.formats.framing import diagonal_stands_out, table_of_rows
from formicary.envs.formats.numbers import BLANKS, is_number
from formicary.envs.formats.rows import (
    ROWS_TO_JUDGE,
    WORKBOOKS,
    Row,
    find_separator,
    first_rows,
    split_rows,
    text_rows,
    workbook_rows,
)
from formicary.envs.formats.tables import Table, table_of_columns
from formicary.envs.tsp.checks import MAX_CITIES, MAX_MATRIX_CITIES
from formicary.envs.tsp.formats import edges, matrices, places
from formicary.envs.tsp.formats.reading import Reading
from formicary.envs.tsp.problem import TSP

_NO_NAME = re.compile(r"(v|x|col(umn)?|dim|feature|pc)?[ _]?\d|[ab]?", re.I)  #: as programs head bare columns
_MOST_LABEL_COLUMNS = 5
_WIDEST_LIST = 200  #: a row with more numbers belongs to a matrix


def _refuse_oversized(source: Source) -> None:
    """From a glance and a count of lines, since holding such a table could take minutes."""
    separator = find_separator(source.head)
    rows = [row.cells for row in first_rows(source.head, separator)]
    latest = [row.cells for row in first_rows("\n".join(source.head.split("\n")[-3:-1]), separator)]
    numbers = [sum(cell[-1:].isdecimal() for cell in cells) for cells in rows[:-1] + latest]
    wide = [count for count in numbers if count > _WIDEST_LIST]
    at_most("cities in a matrix", min(wide, default=0), MAX_MATRIX_CITIES)
    # A triangle begins with its diagonal's 0, and another matrix perhaps with a count or a numeric header.
    begun = (cells[-1:] == ["0"] or sum(map(is_number, cells[:9])) > 1 for cells in rows)
    above = next(itertools.compress(itertools.count(), begun), len(rows))
    above += bool(wide) and rows[above:][:1] != [["0"]]
    what, limit = ("cities in a matrix", MAX_MATRIX_CITIES) if wide else ("rows", MAX_CITIES)
    if source.has_more_lines(limit + above):
        raise InputError(f"there are more {what} than the limit of {limit:,}")


def _places_a_stop(cells: list[str]) -> bool:
    return bool(headers.axes_in(cells)) or sum(map(is_number, cells[-2:])) == 2


def _stops_without_positions(rows: list[Row], count: int) -> Table:
    """With no numbers to go by, the count of stops tells whether there is a header."""
    columns = list(itertools.zip_longest(*(row.cells for row in rows), fillvalue=""))
    words = [cell for cell in rows[0].cells if " " not in cell]
    headed = len(rows) > count or any(headers.columns_for(role, words) for role in ("name", "place", "id"))
    header = [column[0] if headed else "" for column in columns]
    return table_of_columns(header, (column[headed:] for column in columns))


def read_table(source: Source, reading: Reading) -> Table:
    if source.suffix in WORKBOOKS:
        rows, separator = workbook_rows(source, reading.take("sheet")), ""
    else:
        if source.is_large:
            _refuse_oversized(source)
        rows, separator = text_rows(text := source.text())
        if reading.stops and not any(_places_a_stop(row.cells) for row in first_rows(text, separator)[:3]):
            return _stops_without_positions(
                list(split_rows(text, separator.replace(" ", "\t"))), reading.stops
            )
    return table_of_rows(rows, separator, MAX_MATRIX_CITIES + 1000)


def without_ignored(table: Table, reading: Reading) -> tuple[Table, Table | None]:
    """The columns that count, and those that the user has set aside."""
    ignored = sorted({table.column_called(name) for name in reading.take_ignored()})
    kept = [column for column in range(len(table.columns)) if column not in ignored]
    return table.with_columns(kept), table.with_columns(ignored) if ignored else None


def _matrix_by_labels(table: Table) -> Table | None:
    """If the header repeats some column's cells, those are cities, whatever they are called."""
    header, width = table.header or [], len(table.columns)
    if not 1 < len(table) < len(header):
        return None
    places = {matrices.label_key(name): column for column, name in enumerate(header)}
    for side in {*range(min(width, _MOST_LABEL_COLUMNS)), width - 1}:
        square = {places.get(matrices.label_key(label), side) for label in table.text(side)}
        if len(square - {side}) == len(table):
            others = [column for column in range(width) if column not in square and column != side]
            for column in others:
                if column > min(square) and not table.is_worded(column):
                    raise InputError(
                        f"the column {table.name_of(column)} has no row; add one, or --ignore it"
                    )
            return table.with_columns([side, *others, *sorted(square)])
    return None


def _is_matrix(table: Table, named: bool) -> bool:
    """Whether the last columns make a square. In a small or `named` table, that may be chance."""
    rows, first = len(table), len(table.columns) - len(table)
    if not 0 <= first <= _MOST_LABEL_COLUMNS or (
        rows > 2 and any(map(table.is_worded, range(first + 1, first + min(rows, 9))))
    ):
        return False
    only_labels_before = all(map(table.is_worded, range(first)))
    diagonal = [table.text(first + row, slice(row, row + 1))[0] for row in range(rows)]
    if diagonal_stands_out(diagonal):
        no_coordinate = not is_number(diagonal[0]) or diagonal[0].strip("0.,").lower() in ("", "inf")
        return rows > 3 if named else rows > 2 or (only_labels_before and (no_coordinate or rows == 1))
    corners = (table.text(first + rows - 1, slice(1))[0], table.text(first, slice(rows - 1, rows))[0])
    triangle = any(cell in BLANKS for cell in (*corners, diagonal[-1]))
    return only_labels_before and not named and rows > 3 - triangle and not table.is_worded(first)


def _counts_rows(values: Array, others: Array) -> bool:
    """Whether a column numbers the rows, and so is no coordinate."""
    steps = np.diff(values)
    rising = bool((steps > 0).all() and (values == np.floor(values)).all())
    return rising and (len(set(steps.tolist())) <= 1 or not (others == np.floor(others)).all())


def _repeats_a_city(table: Table) -> bool:
    """Whether the first column lists cities more than once, and some of them are in the second."""
    tails = table.text(0)
    return len(set(tails)) < len(tails) and not set(tails).isdisjoint(table.text(1))


def _three_numbers(table: Table, numeric: list[int], aside: Table | None, reading: Reading) -> TSP | None:
    values = table.numbers(numeric)
    numbered, linked = _counts_rows(values[:, 0], values[:, 1:]), edges.could_be_edges(values)
    if numbered and linked:
        raise InputError(
            "the rows could be numbered cities or edges; add a header id,x,y or from,to,distance"
        )
    if numbered:
        return places.of_columns(table, numeric[1:], aside, reading)
    return edges.of_columns(table, numeric, reading) if linked else None


def _unnamed(table: Table, aside: Table | None, reading: Reading) -> TSP:
    """Points or edges whose header, if there is one, does not say so."""
    width, rows, header = len(table.columns), len(table), table.header
    worded = [column for column in range(min(width, _WIDEST_LIST)) if table.is_worded(column)]
    if width == 3 and not worded and not all(map(is_number, table.text(0, slice(ROWS_TO_JUDGE)))):
        worded = [0]  # a depot among numbered cities
    numeric = [column for column in range(width) if column not in worded]
    if (
        header
        and len(numeric) == 3
        and (not header[numeric[0]] or headers.columns_for("id", header) == numeric[:1])
    ):
        numeric = numeric[1:]  # pandas' index
    bare = not header or all(_NO_NAME.fullmatch(header[column]) for column in numeric)
    linking = width == 3 and (
        headers.columns_for("cost", header) == [2] if header else len(worded) == 1 and _repeats_a_city(table)
    )
    if (len(worded) == 2 and len(numeric) == 1) or linking:
        return edges.of_columns(table, range(3) if linking else worded + numeric, reading)
    if bare and len(numeric) == 2:
        return places.of_columns(table, numeric, aside, reading)
    if bare and len(numeric) == 3 and (problem := _three_numbers(table, numeric, aside, reading)):
        return problem
    if len(numeric) == 3 and reading.is_array:
        return places.of_columns(table, numeric, aside, reading)
    found = f"{rows} rows of {len(numeric)} values"
    if table.header:
        found += f" under {', '.join(map(repr, table.header[:8]))}"
    third = "; a third coordinate needs the header x, y, z" * (len(numeric) == 3)
    raise InputError(
        f"found {found}{third}. Name the columns x and y, latitude and longitude, or from, to and distance, "
        "or give a square table of distances"
    )


def problem_in(table: Table, reading: Reading) -> TSP:
    table, aside = without_ignored(table, reading)
    header = table.header or []
    ends, axes = headers.has_pair(header, ("from", "to")), headers.axes_in(header)
    if (labelled := _matrix_by_labels(table)) or _is_matrix(table, named=bool(axes or ends)):
        problem = matrices.of_table(labelled or table, reading)
    elif axes and not (ends and len(headers.columns_for(axes[0][0], header)) > 1):
        problem = places.of_named_columns(table, aside, reading)
    elif ends:
        problem = edges.of_named_columns(table, reading)
    else:
        problem = _unnamed(table, aside, reading)
    if table.promised not in (None, problem.cities):
        raise InputError(
            f"the count above the table promises {table.promised} cities, but there are {problem.cities}"
        )
    return problem
