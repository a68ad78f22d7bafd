"""A gridworld from a drawing, or from a table or an array of 0 and 1 with its goals."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from formicary.core.checks import InputError
from formicary.envs.formats.files import Source, find
from formicary.envs.formats.framing import table_of_rows
from formicary.envs.formats.rows import WORKBOOKS, text_rows, workbook_rows
from formicary.envs.grid import maps
from formicary.envs.grid.problem import MAX_CELLS, Gridworld


def is_drawn(source: Source) -> bool:
    return source.suffix == ".map" or (
        source.suffix not in (".csv", ".tsv") and maps.looks_like_map(source.head)
    )


def checked_goals(goals: Any) -> list[Any]:
    if not isinstance(goals, Iterable | None):
        raise InputError(f"goals must be a list of rows and columns, not {goals!r}")
    return [] if goals is None else list(goals)


def read_map(source: Any, goals: list[Any]) -> Gridworld:
    source, name = Source(find("rooms")) if source is None else source, "grid"
    if isinstance(source, Source):
        name = source.name
        if source.suffix in (".npy", ".json"):
            source = source.array() if source.suffix == ".npy" else source.json()
        elif source.suffix not in WORKBOOKS and (is_drawn(source) or maps.is_occupancy_table(source.head)):
            return maps.parse_map(source.text(maps.MAX_BYTES), name, goals)
        else:
            in_book = source.suffix in WORKBOOKS
            rows, separator = (
                (workbook_rows(source, None), "") if in_book else text_rows(source.text(maps.MAX_BYTES))
            )
            table = table_of_rows(rows, separator, MAX_CELLS)
            source = table.numbers(range(len(table.columns)))
    try:
        cells = np.asarray(source)
    except ValueError:
        raise InputError("the rows of a map must be equally long") from None
    return Gridworld.with_goals(cells, goals, name=name)
