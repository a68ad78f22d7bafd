"""Files that hold only numbers, as the benchmark libraries' do."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from formicary.core.checks import Array, InputError
from formicary.envs.formats.numbers import UnclearNumber, is_number, read_numbers
from formicary.envs.formats.rows import Row, text_rows
from formicary.envs.formats.tables import TEXT


class Numbers(NamedTuple):
    values: Array
    lines: Array  #: on which each stands


def rows_of_numbers(text: str) -> tuple[Iterator[Row], str]:
    """Without comments, and from the first row that holds nothing else. Also returns their separator."""
    parted, separator = text_rows(text)
    rows = (Row(row.line, " ".join(row.cells).partition("#")[0].split()) for row in parted)
    filled = (row for row in rows if row.cells)
    return itertools.dropwhile(lambda row: not all(map(is_number, row.cells)), filled), separator


def numbers_in(rows: list[Row], separator: str) -> Numbers:
    cells = np.array([cell for row in rows for cell in row.cells], TEXT)
    lines = (
        np.repeat([row.line for row in rows], [len(row.cells) for row in rows]) if rows else np.zeros(0, int)
    )
    try:
        return Numbers(read_numbers(cells, separator), lines)
    except UnclearNumber as unclear:
        cell = cells[unclear.index][:40]
        raise InputError(f"line {lines[unclear.index]}: {cell!r} {unclear.cause}") from None
