"""Working out what a table holds: places, a matrix or its triangle, or a list of edges."""

import re

import numpy as np

from formicary.envs.basics import Array, InputError, at_most
from formicary.envs.formats import headers
from formicary.envs.formats.files import Source
from formicary.envs.formats.framing import diagonal_stands_out, table_of_rows
from formicary.envs.formats.numbers import is_number
from formicary.envs.formats.rows import WORKBOOKS, find_separator, first_rows, text_rows, workbook_rows
from formicary.envs.formats.tables import Table
from formicary.envs.tsp.checks import MAX_CITIES, MAX_MATRIX_CITIES
from formicary.envs.tsp.formats import edges, matrices, places
from formicary.envs.tsp.formats.reading import Reading
from formicary.envs.tsp.problem import TSP

_NO_NAME = re.compile(r"(v|x|col(umn)?|dim|feature|pc)?[ _]?\d|[ab]?", re.I)  #: as programs head bare columns
_MOST_LABEL_COLUMNS = 5
_WIDEST_LIST = 200  #: a row with more numbers belongs to a matrix


def _refuse_oversized(source: Source) -> None:
    """From a glance and a count of lines, since holding such a table could take minutes."""
    rows = [row.cells for row in first_rows(source.head, find_separator(source.head))]
    numbers = [sum(cell[-1:].isdecimal() for cell in cells) for cells in rows]
    wide = [count for count in numbers[:-1] or numbers if count > _WIDEST_LIST]
    at_most("cities in a matrix", min(wide, default=0), MAX_MATRIX_CITIES)
    above = next((index for index, cells in enumerate(rows) if sum(map(is_number, cells[:9])) > 1), len(rows))
    what, limit = ("cities in a matrix", MAX_MATRIX_CITIES) if wide else ("rows", MAX_CITIES)
    if source.has_more_lines(limit + above + bool(wide)):  # a matrix's header may hold numbers
        raise InputError(f"there are more {what} than the limit of {limit:,}")


def read_table(source: Source, reading: Reading) -> Table:
    if source.suffix in WORKBOOKS:
        rows, separator = workbook_rows(source, reading.take("sheet")), ""
    else:
        if source.is_large:
            _refuse_oversized(source)
        rows, separator = text_rows(source.text())
    return table_of_rows(rows, separator, MAX_MATRIX_CITIES + 1000)


def without_ignored(table: Table, reading: Reading) -> tuple[Table, Table | None]:
    """The columns that count, and those that the user has set aside."""
    ignored = sorted({table.column_called(name) for name in reading.take_ignored()})
    kept = [column for column in range(len(table.columns)) if column not in ignored]
    return table.with_columns(kept), table.with_columns(ignored) if ignored else None


def _diagonal_stands_out(table: Table, first: int) -> bool:
    return diagonal_stands_out(table.text(first + row, slice(row, row + 1))[0] for row in range(len(table)))


def _labels_repeat_header(table: Table) -> bool:
    """A matrix may well have cities called X and Y."""
    across = (table.header or [])[1:]
    return len(across) == len(table) and sorted(across) == sorted(table.text(0))


def _counts_rows(values: Array, others: Array) -> bool:
    """Whether a column numbers the rows, and so is no coordinate."""
    steps = np.diff(values)
    rising = bool((steps > 0).all() and (values == np.floor(values)).all())
    return rising and (len(set(steps.tolist())) <= 1 or not (others == np.floor(others)).all())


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
    width, rows = len(table.columns), len(table)
    judged = width if width <= _WIDEST_LIST else _MOST_LABEL_COLUMNS
    worded = [column for column in range(judged) if table.is_worded(column)]
    numeric = [column for column in range(width) if column not in worded]
    bare = not table.header or all(_NO_NAME.fullmatch(table.header[column]) for column in numeric)
    if table.header and len(numeric) == 3 and not table.header[numeric[0]] and bare:  # pandas' index
        numeric = numeric[1:]
    first = width - rows
    if table.header and rows == 2 and bare and not _diagonal_stands_out(table, first):
        first = -1  # two points
    if 0 <= first <= _MOST_LABEL_COLUMNS and max(worded, default=-1) < first + (rows == 1) and numeric:
        sure, only_words_before = (
            _diagonal_stands_out(table, first) or _labels_repeat_header(table),
            first == len(worded),
        )
        if (
            rows == 3
            and not table.header
            and not sure
            and table.text(first) in (["0", "1", "2"], ["1", "2", "3"])
        ):
            raise InputError(
                "the rows could be numbered cities or a matrix; add a header id,x,y, or a 0 diagonal"
            )
        if rows == 2 and not table.header:
            sure = sure and not np.nan_to_num(table.numbers([first, first + 1], square=True)).diagonal().any()
        if (sure and (rows > 1 or only_words_before)) or (
            only_words_before and (rows != 2 or bool(table.header))
        ):
            return matrices.of_table(table, first, reading)
    if len(worded) == 2 and len(numeric) == 1:
        return edges.of_columns(table, worded + numeric, reading)
    if bare and len(numeric) == 2:
        return places.of_columns(table, numeric, aside, reading)
    if bare and len(numeric) == 3 and (problem := _three_numbers(table, numeric, aside, reading)):
        return problem
    found = f"{rows} rows of {len(numeric)} values"
    if table.header:
        found += f" under {', '.join(map(repr, table.header[:8]))}"
    third = "; a third coordinate is not supported" * (len(numeric) == 3)
    raise InputError(
        f"found {found}{third}. Name the columns x and y, latitude and longitude, or from, to and distance, "
        "or give a square table of distances"
    )


def problem_in(table: Table, reading: Reading) -> TSP:
    table, aside = without_ignored(table, reading)
    header = [] if _labels_repeat_header(table) else table.header or []
    ends = headers.has_pair(header, ("from", "to"))
    axes = headers.axes_in(header)
    if axes and not (ends and len(headers.columns_for(axes[0][0], header)) > 1):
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
