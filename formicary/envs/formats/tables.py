"""A table: what is left of a file's rows without titles and comments, or the columns of a data frame."""

import dataclasses
import itertools
import re
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np

from formicary.core.checks import Array, InputError
from formicary.envs.formats.numbers import BLANKS, UnclearNumber, is_number, read_numbers
from formicary.envs.formats.rows import ROWS_TO_JUDGE, cell_text

TEXT = np.dtypes.StringDType()


@dataclasses.dataclass(frozen=True)
class Table:
    """Each column is an array of text or of numbers. A header has a name, perhaps empty, for each."""

    header: list[str] | None
    columns: list[Array]
    lines: Array | None = None  #: of the file, by row
    places: Sequence[int] = ()  #: of the columns in the file, from 1
    separator: str = ""
    promised: int | None = None  #: the count that stood above the table

    def __len__(self) -> int:
        return len(self.columns[0])

    def where(self, row: int, column: int | None = None) -> str:
        place = f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"
        if column is None:
            return place
        return f"{place}, column {self.places[column] if self.places else self.name_of(column)}"

    def name_of(self, column: int) -> str:
        return repr(self.header[column]) if self.header and self.header[column] else str(column + 1)

    def text(self, column: int, rows: slice = slice(None)) -> list[str]:
        values = self.columns[column][rows]
        return values.tolist() if values.dtype == TEXT else list(map(cell_text, values.tolist()))

    def is_worded(self, column: int) -> bool:
        if self.columns[column].dtype != TEXT:
            return False
        cells = [cell for cell in self.text(column, slice(ROWS_TO_JUDGE)) if cell not in BLANKS]
        return 2 * sum(map(is_number, cells)) < len(cells)

    def numbers(self, columns: Sequence[int], square: bool = False) -> Array:
        """In a `square`, a blank cell is NaN, and so is any text on the diagonal."""
        values = np.empty((len(self), len(columns)))
        worded = [index for index, column in enumerate(columns) if self.columns[column].dtype == TEXT]
        for index in set(range(len(columns))).difference(worded):
            values[:, index] = self.columns[columns[index]]
        if worded:
            cells = np.stack([self.columns[columns[index]] for index in worded], axis=1)
            if square:
                for place, index in enumerate(worded):
                    cells[index, place] = cells[index, place] if is_number(cells[index, place]) else "nan"
                short = np.nonzero(np.strings.str_len(cells) < 2)
                cells[short] = np.where(np.isin(cells[short], BLANKS), "nan", cells[short])
            try:
                values[:, worded] = read_numbers(cells.ravel(), self.separator).reshape(cells.shape)
            except UnclearNumber as unclear:
                row, place = divmod(unclear.index, len(worded))
                raise self._bad_cell(row, columns[worded[place]], unclear.cause) from None
        for row, index in np.argwhere(np.isnan(values) & (not square))[:1]:
            raise self._bad_cell(row, columns[index], "is not a number")
        return values

    def _bad_cell(self, row: int, column: int, cause: str) -> InputError:
        cell = self.text(column, slice(row, row + 1))[0]
        return InputError(
            f"{self.where(row, column)}: {repr(cell[:40]) if cell else 'an empty cell'} {cause}"
        )

    def is_blank(self, column: int) -> Array:
        values = self.columns[column]
        return values == "" if values.dtype == TEXT else np.isnan(values)

    def with_rows(self, kept: Array) -> Self:
        if kept.all():
            return self
        lines = None if self.lines is None else self.lines[kept]
        return dataclasses.replace(self, columns=[column[kept] for column in self.columns], lines=lines)

    def with_columns(self, kept: Sequence[int]) -> Self:
        if not kept:
            raise InputError("the table has no columns")
        header, columns, places = (
            [part[each] for each in kept] if part else None
            for part in (self.header, self.columns, self.places)
        )
        return dataclasses.replace(self, header=header, columns=columns, places=places or ())  # type: ignore[arg-type]

    def column_called(self, name: str) -> int:
        """By its name in any case or, in a table without a header, by its number from 1."""
        names = self.header or [str(column + 1) for column in range(len(self.columns))]
        for fold in (str, str.casefold):
            if found := [
                column for column, each in enumerate(names) if fold(each) == fold(str(name).strip())
            ]:
                return found[0]
        raise InputError(f"there is no column {name!r}, only {', '.join(map(repr, names[:20]))}")


def _column(values: Any) -> Array:
    array = np.asarray(values)
    if array.ndim == 1 and array.dtype.kind in "iuf":
        return array
    missing = values.isna().tolist() if hasattr(values, "isna") else itertools.repeat(False)
    return np.array(
        [cell_text(None if gone else cell) for cell, gone in zip(values, missing, strict=False)], TEXT
    )


def table_of_columns(header: Sequence[Any] | None, columns: Iterable[Any]) -> Table:
    arrays = [_column(column) for column in columns]
    if not arrays or len({len(column) for column in arrays}) != 1 or not len(arrays[0]):
        raise InputError("a table needs columns of one length, with at least one row")
    names = None if header is None else [re.sub(r"^Unnamed: \d+$", "", cell_text(name)) for name in header]
    return Table(names, arrays)
