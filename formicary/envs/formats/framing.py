"""Finding the table in a file's rows, below titles and counts, and with or without a header."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from formicary.core.checks import Array, InputError, at_most
from formicary.envs.formats.headers import axes_in, names_columns
from formicary.envs.formats.numbers import BLANKS, is_number
from formicary.envs.formats.rows import MAX_CELLS, ROWS_TO_JUDGE, Row
from formicary.envs.formats.tables import TEXT, Table

_SUMMARY = re.compile(r"(grand )?(totals?|sum|average|mean):?", re.I)
_ERROR_CELL = re.compile(r"#(N/[AV]|[A-Z/0]+[!?])")
_CELLS_AT_ONCE = 1 << 18
_WIDEST_LIST = 1000


class _Beginning(NamedTuple):
    """Where a table begins below its titles."""

    row: int
    is_header: bool
    promised: int | None = None


def diagonal_stands_out(cells: Iterable[str]) -> bool:
    """Whether it holds one value throughout, or none but zeros, as a distance matrix's usually does."""
    kinds = {cell if is_number(cell) and cell.strip("0.,") else "" for cell in cells}
    return len(kinds) == 1


def _filled(cells: Iterable[str]) -> list[str]:
    return [cell for cell in cells if cell not in BLANKS]


def _is_comment(row: Row, separator: str) -> bool:
    """Not so a header that begins with #, a name such as #4, or a spreadsheet's #N/A."""
    first = row.cells[0]
    if not first.startswith("#"):
        return False
    if separator == " " or first[1:2] in ("#", " ") or len(_filled(row.cells)) == 1:
        return True
    if first == "#" or _ERROR_CELL.fullmatch(first) or names_columns(row.cells):
        return False
    return len(row.cells) == 2 or not any(map(is_number, row.cells))


def _without_comments(rows: Iterator[Row], separator: str) -> Iterator[Row]:
    """One just above the table that names its columns is its header, as NumPy writes it."""
    above = None
    for row in rows:
        if _is_comment(row, separator):
            above = row
            continue
        if above and any(map(is_number, row.cells)):
            words = _filled([above.cells[0].lstrip("# "), *above.cells[1:]])
            width = len(_filled(row.cells))
            header = ([""] * width + words)[-width:]
            fits = bool(axes_in(header)) or (names_columns(header) and len(words) == width)
            if fits or ("latitude", "longitude") in axes_in(words):
                yield Row(above.line, header if fits else words)
        yield row
        if any(map(is_number, row.cells)) or names_columns(row.cells):
            break
        above = None
    yield from (row for row in rows if not _is_comment(row, separator))


def _as_array(rows: Iterator[Row], widest: int) -> tuple[Array, Array]:
    """The cells and the line numbers. An array of text takes a fifth of the memory of lists."""
    blocks, lines, size = [], [], _CELLS_AT_ONCE // 1000
    while block := list(itertools.islice(rows, size)):
        numbers, cells = zip(*block, strict=True)
        width = max(map(len, cells))
        at_most("columns", width, widest)
        if min(map(len, cells)) < width:
            cells = tuple(each + [""] * (width - len(each)) for each in cells)
        blocks.append(np.array(cells, TEXT))
        lines.append(np.array(numbers))
        size = min(max(1, _CELLS_AT_ONCE // width), 500)
    if not blocks:
        raise InputError("the file holds no table")
    line_numbers, width = np.concatenate(lines), max(block.shape[1] for block in blocks)
    at_most("cells", len(line_numbers) * width, MAX_CELLS)
    whole, filled = np.zeros((len(line_numbers), width), TEXT), 0
    while blocks:
        part = blocks.pop(0)
        whole[filled : filled + len(part), : part.shape[1]] = part
        filled += len(part)
    if any(_SUMMARY.fullmatch(cell) for cell in _filled(whole[-1].tolist())[:2]):
        raise InputError(f"line {line_numbers[-1]} looks like a total; remove or rename it")
    return whole, line_numbers


def _named_header(head: list[list[str]]) -> int | None:
    """The row that names the columns of places or edges. No data follows a title that uses such words."""
    found = [index for index, cells in enumerate(head) if names_columns(cells)]
    followed = [
        index for index in found if any(map(is_number, itertools.chain(*head[index + 1 : index + 2])))
    ]
    return next(iter(followed + found), None)


def _count_above(cells: Array, line: int) -> int | None:
    """A first row may count the rows below it, give their shape, or count cities and edges."""
    words, below = _filled(cells[0].tolist()), cells[1:]
    if len(words) > 2 or not all(map(str.isdecimal, words)) or not cells[0, 0] or not words or len(below) < 2:
        return None
    counts, widths = [int(word) for word in words], [len(_filled(row)) for row in below[:2].tolist()]
    rows = len(below) - (not any(map(is_number, below[0].tolist())))
    if len(counts) == 1:
        return counts[0] if counts[0] and widths != [2, 3] and (widths[0] > 1 or counts[0] == rows) else None
    if widths[1] > 2:
        return counts[0] if rows in counts else None
    if counts == [rows, 2]:
        raise InputError(
            f"line {line} could be a city or the shape of the table; add a header x,y or remove it"
        )
    return None


def _top_is_numbered_header(cells: Array, line: int) -> bool:
    """Whether a first row of numbers labels the columns."""
    top, side = cells[0].tolist(), cells[:, 0].tolist()
    rows, width = cells.shape
    if top == ["0", "1"] and rows > 2:  # as pandas heads two columns
        whole = np.strings.isdecimal(np.strings.lstrip(cells[1:], "-"))
        if whole.any() and not whole.all():
            raise InputError(f"line {line} could be a city or the numbers of the columns; add a header x,y")
        return not whole.any()
    if rows == width + 1 > 3:
        return diagonal_stands_out(cells[1:].diagonal().tolist()) and len(set(top)) == width
    if is_number(top[0]) or rows != width:
        return top == ["", "0", "1"]
    # Or is it the first row of a table whose diagonal holds no numbers?
    if any(cell != top[0] for cell in cells.diagonal().tolist()):
        return sorted(top[1:]) == sorted(side[1:]) or diagonal_stands_out(cells.diagonal()[1:].tolist())
    if top[1:] != side[1:] or not all(map(is_number, top[1:])):
        return top[1:] == side[1:]
    if not top[0] and all(map(str.isdecimal, top[1:])) and sorted(set(top[1:]), key=int) == top[1:]:
        raise InputError(f"line {line} could hold labels or distances; put 0 on the diagonal")
    return False


def _without_empty_columns(cells: Array) -> tuple[Array, list[int]]:
    used = np.flatnonzero((cells != "").any(axis=0))
    return cells if len(used) == cells.shape[1] else cells[:, used], (used + 1).tolist()


def _header_between_spaces(cells: Array, top: int) -> bool:
    """There a title falls into words too, and a header has no empty corner. One that fits is aligned."""
    words = _filled(cells[top].tolist())
    width = max((len(_filled(row)) for row in cells[top + 1 : ROWS_TO_JUDGE].tolist()), default=0)
    fits = len(words) == width or len(words) == width - 1 == len(cells) - top - 1
    if fits:
        cells[top, :width] = [""] * (width - len(words)) + words
    return fits


def _beginning_by_names(cells: Array, lines: Array, top: int, separator: str) -> _Beginning:
    header = cells[top].tolist()
    for row, line in zip(cells[:top].tolist(), lines, strict=False):
        if separator != " " and sum(map(is_number, row)) >= 2 and len(_filled(row)) >= len(_filled(header)):
            raise InputError(f"line {line} holds data, but stands above the header on line {lines[top]}")
    if separator == " " and len(_filled(header)) == cells.shape[1] - 1 and not header[-1]:
        cells[top] = ["", *header[:-1]]  # the first column has no name, as when R or pandas print it
    return _Beginning(top, True)


def _beginning_by_numbers(cells: Array, lines: Array, separator: str) -> _Beginning:
    head = cells[:ROWS_TO_JUDGE].tolist()
    numbered = [any(map(is_number, row)) or not _filled(row) for row in head]
    if not any(numbered):
        return _Beginning(0, True)
    first = numbered.index(True)
    for index, row in enumerate(head[: first + 3]):  # a title such as "Week, 12" is narrower than the header
        if (
            index > first
            and not numbered[index]
            and len(_filled(row)) > max(2, *map(len, map(_filled, head[:index])))
        ):
            return _Beginning(index, True)
    if separator == " " and head[first][:-1] == cells[first + 1 :, 0].tolist() and not head[first][-1]:
        cells[first] = ["", *head[first][:-1]]
    if (promised := _count_above(_without_empty_columns(cells[first:])[0], lines[first])) is not None:
        first += 1
        worded = [first] if numbered[first : first + 1] == [False] else []
    else:
        worded = [index for index in range(first) if len(_filled(head[index])) > 1]
    if worded and (separator != " " or _header_between_spaces(cells, worded[-1])):
        return _Beginning(worded[-1], True, promised)
    headed = _top_is_numbered_header(_without_empty_columns(cells[first:])[0], lines[first])
    return _Beginning(first, headed, promised)


def table_of_rows(rows: Iterator[Row], separator: str, widest: int) -> Table:
    cells, lines = _as_array(_without_comments(rows, separator), widest)
    if (top := _named_header(cells[:ROWS_TO_JUDGE].tolist())) is None:
        return _table(cells, lines, _beginning_by_numbers(cells, lines, separator), separator)
    return _table(cells, lines, _beginning_by_names(cells, lines, top, separator), separator)


def table_under(header: Row, rows: Iterator[Row], separator: str) -> Table:
    cells, lines = _as_array(itertools.chain([header], rows), _WIDEST_LIST)
    return _table(cells, lines, _Beginning(0, True), separator)


def _table(cells: Array, lines: Array, beginning: _Beginning, separator: str) -> Table:
    first, headed, promised = beginning
    (cells, places), lines = _without_empty_columns(cells[first:]), lines[first:]
    if not headed:
        return Table(None, list(cells.T), lines, places, separator, promised)
    header = cells[0].tolist()
    table = Table(header, list(cells[1:].T), lines[1:], places, separator, promised)
    repeats = np.flatnonzero(cells[1:, -1] == header[-1])
    kept = np.ones(len(table), bool)
    kept[repeats[(cells[1:][repeats] == cells[0]).all(axis=1)]] = False
    if not kept.any():
        raise InputError(f"no rows follow the header on line {lines[0]}")
    return table.with_rows(kept)
