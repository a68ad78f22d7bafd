"""The rows of cells in a text file or a workbook."""

import contextlib
import csv
import functools
import io
import itertools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from formicary.core.checks import InputError, at_most, one_of
from formicary.envs.formats.files import Source
from formicary.envs.formats.headers import names_columns
from formicary.envs.formats.numbers import is_number

ROWS_TO_JUDGE = 40
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_CELLS = 401_000_000
_SEPARATORS = ("\t", ";", ",", "|", " ")
_END = "\N{SYMBOL FOR END OF TEXT}"


class Row(NamedTuple):
    line: int
    cells: list[str]


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in re.finditer(r".*\n|.+", text))


def split_rows(text: str, separator: str) -> Iterator[Row]:
    """The rows that hold anything."""
    # An open quote would swallow every later row, and shows by swallowing the mark at the end too.
    reader = csv.reader(itertools.chain(_lines(text), [_END]), delimiter=separator, skipinitialspace=True)
    begun = 1
    try:
        for raw in reader:
            if raw and raw[-1].endswith(_END):
                if raw != [_END]:
                    raise InputError(f"line {begun}: a quote is never closed")
            elif any(cells := list(map(str.strip, raw))):
                yield Row(begun, cells)
            begun = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None


def first_rows(text: str, separator: str) -> list[Row]:
    rows: list[Row] = []
    with contextlib.suppress(InputError):
        rows.extend(itertools.islice(split_rows(text[:1_000_000], separator), ROWS_TO_JUDGE))
    return rows


def find_separator(text: str) -> str:
    """The one under which a header appears, or else the first that yields rows of numbers."""

    def merit(separator: str) -> tuple[int, ...]:
        rows = [row.cells for row in first_rows(text, separator)]
        parted = [cells[:6] + cells[6:][-2:] for cells in rows if len(cells) > 1]
        numbers = [sum(map(is_number, cells)) for cells in parted]
        headed = any(map(names_columns, rows)) and (sum(numbers) > len(rows) / 3 or separator != " ")
        # A comma between digits may be a decimal mark, but a semicolon or a space is none.
        whole = not any(re.search(r"\d[;\t|]-?\d|^\d+ +\d+$", cell) for cells in parted for cell in cells)
        ending_in_number = sum(is_number(cells[-1]) for cells in parted)
        pairs = sum(count >= 2 for count in numbers)
        return headed, pairs * whole, pairs, ending_in_number, len(parted) * (separator != " ")

    return max([each for each in _SEPARATORS if each in text] or _SEPARATORS[:1], key=merit)


def text_rows(text: str) -> tuple[Iterator[Row], str]:
    """With their separator."""
    text = re.sub(r"\Asep=.\n", "\n", text)
    separator = find_separator(text)
    return split_rows(text, separator), separator


def cell_text(value: Any) -> str:
    if isinstance(value, float):
        return (
            "" if value != value else str(int(value) if value.is_integer() and abs(value) < 1e16 else value)
        )
    return "" if value is None else str(value).strip()


def workbook_rows(source: Source, sheet: str | None) -> Iterator[Row]:
    """Those of the named sheet, or of the only one that shows anything."""
    import python_calamine as calamine

    try:
        book = calamine.load_workbook(io.BytesIO(source.content()))
        read = functools.partial(book.get_sheet_by_name, load_merged_cells=False)
        if sheet is not None:
            chosen = [read(one_of("sheet", sheet, book.sheet_names))]
        else:
            shown = (
                each for each in book.sheets_metadata if each.visible == calamine.SheetVisibleEnum.Visible
            )
            chosen = [found for each in shown if (found := read(each.name)).height]
    except calamine.CalamineError as error:
        raise InputError(f"this workbook cannot be read: {error}") from None
    if len(chosen) > 1:
        raise InputError(
            f"choose one of the sheets {', '.join(repr(each.name) for each in chosen)} with --sheet"
        )
    for each in chosen:
        at_most("cells", each.total_height * each.total_width, MAX_CELLS)
        rows: Any = each.to_python(skip_empty_area=False, preserve_errors=True)
        for line, values in enumerate(rows, 1):
            if any(
                cells := [
                    cell_text(each.value if isinstance(each, calamine.CellError) else each) for each in values
                ]
            ):
                yield Row(line, cells)
