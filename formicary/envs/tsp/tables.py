"""CSV and TSV as spreadsheets save them: a list of places, or a square table of distances."""

import contextlib
import csv
import io
import itertools
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from formicary.envs.basics import Array, InputError, at_most
from formicary.envs.tsp.problem import MAX_CITIES, MAX_MATRIX_CITIES, TSP

_SEPARATORS = ("\t", ";", ",", "|", " ")
_ROWS_TO_JUDGE = 40
_END = "\N{SYMBOL FOR END OF TEXT}"
_COLUMNS = {
    "x": r"x|x ?coord\w*|coord\w* ?x|easting",
    "y": r"y|y ?coord\w*|coord\w* ?y|northing",
    "latitude": r"lat|latitude",
    "longitude": r"lon|lng|long|longitude",
    "name": r"(\w+ )?name|city|place|town|label|location|stop|site|address",
    "id": r"id|node|number|no|nr",
}
_SUMMARY = re.compile(r"(grand )?(totals?|sum|average|mean):?", re.I)
_NO_EDGE = ("inf", "+inf", "infinity", "∞")
# Decimal point, then decimal comma; either may group thousands with the other mark or a space.
_NUMBERS = {
    mark: re.compile(
        rf"[+-]?(?:(?:[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[+-]?\d+)?",
        re.A,
    )
    for mark, group in ((".", ","), (",", "."))
}


class _Row(NamedTuple):
    line: int
    cells: list[str]


def _cell(row: _Row, column: int) -> str:
    return row.cells[column] if column < len(row.cells) else ""


def _split(text: str, separator: str) -> Iterator[_Row]:
    """The rows that hold anything."""
    # An open quote would swallow every later row, and shows by swallowing the mark at the end too.
    reader = csv.reader(io.StringIO(f"{text}\n{_END}"), delimiter=separator, skipinitialspace=True)
    begun = 1
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            if raw and raw[-1].endswith(f"\n{_END}"):
                raise InputError(f"line {begun}: a quote is never closed")
            if any(cells) and raw != [_END]:
                yield _Row(begun, cells)
            begun = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None


def _plain(cell: str) -> str:
    return (
        unicodedata.normalize("NFKC", cell)
        .replace("\N{MINUS SIGN}", "-")
        .replace("’", "'")
        .lower()
        .rstrip("°")
    )


def _number(cell: str, mark: str) -> float | None:
    plain = _plain(cell)
    if plain in _NO_EDGE:
        return math.inf
    if not _NUMBERS[mark].fullmatch(plain):
        return None
    return float(re.sub(rf"[^\de+\-{mark}]", "", plain).replace(",", "."))


def _is_number(cell: str) -> bool:
    return _number(cell, ".") is not None or _number(cell, ",") is not None


def _named_columns(row: _Row) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for column, cell in enumerate(row.cells[:1000]):
        if cell[:1].isdecimal():
            continue
        words = re.sub(r"[\W_]+", " ", re.sub(r"[(\[].*", "", _plain(cell[:100]))).strip()
        for role, pattern in _COLUMNS.items():
            if re.fullmatch(pattern, words):
                found.setdefault(role, []).append(column)
    return found


def _axes(row: _Row) -> list[tuple[str, str]]:
    return [
        pair for pair in (("x", "y"), ("latitude", "longitude")) if set(pair) <= _named_columns(row).keys()
    ]


def _separator(text: str) -> str:
    """The one under which a header appears, or else the first that yields rows of numbers."""

    def merit(separator: str) -> tuple[bool, int]:
        rows: list[_Row] = []
        with contextlib.suppress(InputError):
            rows.extend(itertools.islice(_split(text[:1_000_000], separator), _ROWS_TO_JUDGE))
        numeric = sum(sum(map(_is_number, row.cells[:4])) >= 2 for row in rows)
        return any(map(_axes, rows)) and (numeric > 0 or separator != " "), numeric

    return max(_SEPARATORS, key=merit)


def _read_numbers(rows: Sequence[_Row], columns: Sequence[int], separator: str) -> Array:
    """The numbers in some columns, all read with the one decimal mark that fits them."""
    cells = [[_cell(row, column) for column in columns] for row in rows]
    try:
        values = np.array(cells, np.float64)
        # Between semicolons, or beside a 950 between tabs, 1.250 may be more than a thousand.
        words = [cell for row in cells for cell in row] if separator in ";\t|" else []
        dotted = [word for word in words if "." in word]
        suspect = separator == ";" or any(len(word) in (2, 3) and word.isdecimal() for word in words)
        if not (dotted and suspect) or any(_number(word, ",") is None for word in dotted):
            return values
    except ValueError:
        pass
    readings = {
        mark: np.array([[_number(cell, mark) for cell in row] for row in cells], float) for mark in ".,"
    }
    point, comma = readings.values()
    fitting = [reading for reading in (point, comma) if not np.isnan(reading).any()]
    if len(fitting) == 1 or (fitting and np.array_equal(point, comma)):
        return fitting[0]
    if fitting:
        trouble, cause = (
            point != comma,
            "could have a decimal mark or a thousands separator; save numbers without grouping",
        )
    elif (np.isnan(point) & np.isnan(comma)).any():
        trouble, cause = np.isnan(point) & np.isnan(comma), "is not a number"
    else:
        trouble = np.isnan(min(point, comma, key=lambda reading: np.isnan(reading).sum()))
        cause = "has another decimal mark than the other numbers"
    row, column = np.argwhere(trouble)[0]
    cell = repr(cells[row][column][:40]) if cells[row][column] else "an empty cell"
    raise InputError(f"line {rows[row].line}, column {columns[column] + 1}: {cell} {cause}")


def _places(header: _Row, rows: list[_Row], separator: str, name: str) -> TSP:
    named, (axes, *others) = _named_columns(header), _axes(header)
    if others or any(len(named[axis]) > 1 for axis in axes):
        raise InputError(f"line {header.line} names more than one pair of coordinates; keep only one")
    columns = [named[axis][0] for axis in axes]
    telling = columns + (named.get("name") or list(range(len(header.cells))))
    rows = [row for row in rows if row.cells != header.cells and any(_cell(row, each) for each in telling)]
    if not rows:
        raise InputError(f"no cities follow the header on line {header.line}")
    for row in rows:
        if any(row.cells[len(header.cells) :]):
            raise InputError(
                f"line {row.line} has more cells than the header; quote any cell that holds {separator!r}"
            )
    points = _read_numbers(rows, columns, separator)
    worded = [
        column
        for column, cell in enumerate(rows[0].cells)
        if column not in columns and cell and not _is_number(cell)
    ]
    labels = named.get("name") or named.get("id") or worded
    names = tuple(_cell(row, labels[0]) for row in rows) if labels else None
    return TSP(points, metric="euclidean" if axes[0] == "x" else "great-circle", name=name, city_names=names)


def _unnamed_table(rows: list[_Row], separator: str, name: str) -> TSP:
    """A distance matrix with labels on either, both or neither side, or two bare columns."""
    used = [column for row in rows[:_ROWS_TO_JUDGE] for column, cell in enumerate(row.cells) if cell]
    margin = min(used)
    while len(rows) > 1 and sum(map(bool, rows[0].cells)) == 1 and not any(map(_is_number, rows[0].cells)):
        rows = rows[1:]  # a title
    width = max(max(column for column, cell in enumerate(row.cells) if cell) for row in rows) + 1 - margin
    at_most("cities in a matrix", width - 1, MAX_MATRIX_CITIES)
    table = [(row.cells + [""] * (margin + width - len(row.cells)))[margin : margin + width] for row in rows]
    top, side = table[0], [cells[0] for cells in table]
    worded_top = not any(map(_is_number, top[1:] or top))
    worded_side = not any(map(_is_number, side[1:] or side))
    if not _is_number(top[0]) and top[1:] == side[1:] and not worded_top:
        # Numbered labels, or the first row of a symmetric table whose diagonal holds no numbers.
        worded_top = worded_side = any(cells[index] != top[0] for index, cells in enumerate(table))
        rising = all(map(str.isdecimal, top[1:])) and sorted(set(top[1:]), key=float) == top[1:]
        if not worded_top and not top[0] and rising:
            raise InputError(f"line {rows[0].line} could hold labels or distances; put 0 on the diagonal")
    body = rows[worded_top:]
    columns = range(margin + worded_side, margin + width)
    if len(columns) == 2 and len(body) > 2 and not worded_top:
        names = tuple(side) if worded_side else None
        return TSP(_read_numbers(body, columns, separator), name=name, city_names=names)
    if len(columns) != len(body) or not body:
        raise InputError(
            f"found {len(body)} rows of {len(columns)} values; expected a header that names the columns "
            "x and y, or latitude and longitude, or else a square table of distances"
        )
    for row, column in zip(body, columns, strict=True):
        row.cells.extend([""] * (column + 1 - len(row.cells)))
        if not _is_number(row.cells[column]):
            row.cells[column] = "0"  # the diagonal may be blank or a dash
    matrix = _read_numbers(body, columns, separator)
    if len(body) == 2 and not worded_top and matrix.diagonal().any():
        return TSP(matrix, name=name, city_names=tuple(side) if worded_side else None)
    across, down = top[worded_side:], side[worded_top:]
    if worded_top and worded_side and across != down:
        folded = [label.casefold() for label in across]
        if sorted(folded) != sorted(label.casefold() for label in down) or len(set(folded)) < len(folded):
            raise InputError(f"line {rows[0].line}: the labels of the columns are not those of the rows")
        matrix = matrix[:, [folded.index(label.casefold()) for label in down]]
    labels = down if worded_side else across if worded_top else None
    return TSP(matrix=matrix, name=name, city_names=tuple(labels) if labels else None)


def parse_table(text: str, name: str) -> TSP:
    at_most("lines", text.count("\n"), 2 * MAX_CITIES)
    text = re.sub(r"\Asep=.\n", "\n", text)
    separator = _separator(text)
    rows = []
    for row in _split(text, separator):
        at_most("cities in a matrix", len(row.cells) - 1, MAX_MATRIX_CITIES)
        if not row.cells[0].startswith("#") or sum(map(_is_number, row.cells)) >= 2 or _axes(row):
            rows.append(row)
    if not rows:
        raise InputError("the file holds no cities")
    if any(_SUMMARY.fullmatch(cell) for cell in rows[-1].cells):
        raise InputError(f"line {rows[-1].line} looks like a total and not a city; remove or rename it")
    for index, row in enumerate(rows[:_ROWS_TO_JUDGE]):
        # A matrix may well have cities called X and Y; its row labels then repeat them.
        if (
            _axes(row)
            and [each.cells[0] for each in rows[index + 1 : index + len(row.cells)]] != row.cells[1:]
        ):
            return _places(row, rows[index + 1 :], separator, name)
    return _unnamed_table(rows, separator, name)


def spreadsheet_text(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    return (
        f"'{text}"
        if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
        else text
    )


def format_tour(problem: TSP, tour: Sequence[int]) -> str:
    columns: dict[str, Sequence[object]] = {"stop": range(len(tour)), "city": tour}
    if problem.city_names:
        columns["name"] = [spreadsheet_text(problem.city_names[city]) for city in tour]
    if problem.coordinates is not None:
        axes = ("latitude", "longitude") if problem.metric == "great-circle" else ("x", "y")
        columns |= dict(zip(axes, problem.coordinates[list(tour)].T.tolist(), strict=True))
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([columns, *zip(*columns.values(), strict=True)])
    return text.getvalue()


def parse_tour(text: str) -> Array:
    separator = _separator(text)
    header, *rows = list(_split(text, separator)) or [_Row(1, [])]
    labels = [cell.lower() for cell in header.cells]
    if "city" not in labels or not rows:
        raise InputError("expected a TSPLIB tour, or a table with a column named city")
    cities = _read_numbers(rows, [labels.index("city")], separator).ravel()
    if not ((np.abs(cities) <= MAX_CITIES) & (cities == np.floor(cities))).all():
        raise InputError("the column city must hold whole numbers")
    return cities.astype(np.int64)
