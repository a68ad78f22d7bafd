"""Tables for spreadsheets."""

import csv
import io
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from formicary.envs.formats.numbers import is_number, spreadsheet_text


def table_text(columns: Mapping[str, Sequence[Any]], separator: str = ",") -> str:
    def cell(value: Any) -> Any:
        negative_number = isinstance(value, str) and value[:1] == "-" and is_number(value)
        return spreadsheet_text(value) if isinstance(value, str) and not negative_number else value

    text = io.StringIO()
    cells = [
        column if {int, float}.issuperset(map(type, column)) else map(cell, column)
        for column in columns.values()
    ]
    rows = itertools.chain([map(cell, columns)], zip(*cells, strict=True))
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return "\N{ZERO WIDTH NO-BREAK SPACE}" + text.getvalue()  # spreadsheets need this mark to read accents
