"""Tables for spreadsheets."""

import csv
import io
from collections.abc import Mapping, Sequence
from typing import Any

from formicary.envs.formats.numbers import is_number, spreadsheet_text


def table_text(columns: Mapping[str, Sequence[Any]], separator: str = ",") -> str:
    def cell(value: Any) -> Any:
        negative_number = isinstance(value, str) and value[:1] == "-" and is_number(value)
        return spreadsheet_text(value) if isinstance(value, str) and not negative_number else value

    text = io.StringIO()
    rows = [map(cell, columns), *zip(*(map(cell, column) for column in columns.values()), strict=True)]
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return "\N{ZERO WIDTH NO-BREAK SPACE}" + text.getvalue()  # spreadsheets need this mark to read accents
