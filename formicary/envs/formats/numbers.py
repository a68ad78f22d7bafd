"""Numbers as spreadsheets save them: with a decimal point or comma, and perhaps in groups."""

import contextlib
import math
import re
import unicodedata

import numpy as np

from formicary.core.checks import Array

BLANKS = ("", "-", "\N{EN DASH}", "\N{EM DASH}")
_NO_EDGE = ("inf", "+inf", "infinity", "∞")
# Decimal point, then decimal comma; either may group thousands with the other mark or a space.
_NUMBERS = {
    mark: re.compile(
        rf"[+-]?(?:(?:[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[+-]?\d+)?",
        re.A,
    )
    for mark, group in ((".", ","), (",", "."))
}


class UnclearNumber(ValueError):
    def __init__(self, index: int, cause: str) -> None:
        self.index, self.cause = index, cause


def _number(cell: str, mark: str) -> float | None:
    plain = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-").replace("’", "'")
    plain = plain.lower().rstrip("°")
    if plain in _NO_EDGE:
        return math.inf
    if not _NUMBERS[mark].fullmatch(plain):
        return None
    return float(re.sub(rf"[^\de+\-{mark}]", "", plain).replace(",", "."))


def is_number(cell: str) -> bool:
    return _number(cell, ".") is not None or _number(cell, ",") is not None


def _holding(cells: Array, mark: str) -> Array:
    return np.strings.find(cells, mark) >= 0


def _read_with(cells: Array, mark: str) -> Array:
    """The values of as many cells as can be read with this decimal mark."""
    with contextlib.suppress(ValueError):
        if mark == ".":
            return cells.astype(np.float64)
        if not _holding(cells, ".").any():
            return np.strings.replace(cells, ",", ".").astype(np.float64)
    values = []
    for cell in cells:
        if (value := math.nan if cell == "nan" else _number(cell, mark)) is None:
            break
        values.append(value)
    return np.array(values)


def _may_be_grouped(cells: Array, separator: str) -> bool:
    """Between semicolons, or beside a 950 between tabs, 1.250 may be more than a thousand."""
    if _holding(cells, ",").any():
        return True
    if separator not in (";", "\t", "|") or not _holding(cells, ".").any():
        return False
    lengths = np.strings.str_len(cells)
    return separator == ";" or bool(np.strings.isdecimal(cells[(lengths == 2) | (lengths == 3)]).any())


def read_numbers(cells: Array, separator: str) -> Array:
    """A row of cells, all read with the one decimal mark that fits them."""
    point = _read_with(cells, ".")
    if len(point) == len(cells) and not _may_be_grouped(cells, separator):
        return point
    comma = _read_with(cells, ",")
    longer = max(point, comma, key=len)
    if len(longer) < len(cells):
        known = is_number(cells[len(longer)])
        cause = "has another decimal mark than the other numbers" if known else "is not a number"
        raise UnclearNumber(len(longer), cause)
    if len(point) == len(comma) and not np.array_equal(point, comma, equal_nan=True):
        raise UnclearNumber(
            int(np.argmax((point != comma) & ~np.isnan(point))),
            "could have a decimal mark or a thousands separator; save numbers without grouping",
        )
    return longer


def spreadsheet_text(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    risky = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
    return f"'{text}" if risky else text


def whole_if_so(value: float) -> int | float:
    """So that it is written without a point."""
    return int(value) if value.is_integer() and abs(value) < 2**53 else value
