"""Tables that are known by the names of their columns."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from formicary.core.checks import InputError
from formicary.envs.formats.files import Source
from formicary.envs.formats.framing import table_under
from formicary.envs.formats.headers import columns_for
from formicary.envs.formats.numbers import spreadsheet_text
from formicary.envs.formats.rows import ROWS_TO_JUDGE, WORKBOOKS, Row, text_rows, workbook_rows
from formicary.envs.formats.tables import Table

type Roles = Mapping[str, tuple[str, str]]


def has_roles(header: Sequence[str], roles: Roles) -> bool:
    found = [columns_for(role, header) for role in roles.values()]
    return all(found) and len({column for columns in found for column in columns}) >= len(roles)


def header_among(rows: Iterable[Row], roles: Roles) -> Row | None:
    return next((row for row in itertools.islice(rows, ROWS_TO_JUDGE) if has_roles(row.cells, roles)), None)


def headed_table(source: Source, roles: Roles, most_bytes: int, sheet: str | None = None) -> Table | None:
    """From the first row that has a column for each role, if there is one."""
    workbook = source.suffix in WORKBOOKS
    rows, separator = (workbook_rows(source, sheet), "") if workbook else text_rows(source.text(most_bytes))
    header = header_among(rows, roles)
    return table_under(header, rows, separator) if header else None


def role_columns(table: Table, roles: Roles) -> list[int]:
    found = [columns_for(role, table.header or []) for role in roles.values()]
    sure = {columns[0] for columns in found if len(columns) == 1}
    for name, columns in zip(roles, found, strict=True):
        if len(columns) > 1:
            columns[:] = [column for column in columns if column not in sure]
        if not columns:
            raise InputError(f"the table has no column for the {name}")
        if len(columns) > 1:
            listed = " and ".join(map(table.name_of, columns))
            raise InputError(f"the columns {listed} could each hold the {name}; leave one out with --ignore")
    return [columns[0] for columns in found]


def numbers_by_name(table: Table, column: int, names: Sequence[Any], what: str) -> list[int]:
    """A name may be as it is, or as it was written for a spreadsheet."""
    numbers = {
        form(str(name)): number for form in (spreadsheet_text, str) for number, name in enumerate(names)
    }
    cells = table.text(column)
    for row, cell in enumerate(cells):
        if cell not in numbers:
            raise InputError(f"{table.where(row, column)}: there is no {what} {cell[:40]!r}")
    return [numbers[cell] for cell in cells]
