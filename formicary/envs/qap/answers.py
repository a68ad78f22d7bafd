"""Writing and reading assignments: JSON, tables and QAPLIB's .sln."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from formicary.core.checks import InputError, PathLike, whole_number
from formicary.envs.formats.files import Source, find, reading
from formicary.envs.formats.headed import headed_table, numbers_by_name, role_columns
from formicary.envs.formats.lines import numbers_in, rows_of_numbers
from formicary.envs.formats.numbers import whole_if_so
from formicary.envs.formats.writing import table_text
from formicary.envs.qap.problem import QAP

_ROLES = {"facility": ("facility", "facility"), "location": ("location", "location")}
_MOST_BYTES = 10_000_000


def writer_for(problem: QAP, path: PathLike) -> Callable[[dict[str, Any]], str]:
    def table(score: dict[str, Any]) -> str:
        facilities, locations = problem.labels()
        return table_text(
            {"facility": facilities, "location": [locations[each] for each in score["assignment"]]}
        )

    def sln(score: dict[str, Any]) -> str:
        return f"{problem.size} {score['cost']}\n{' '.join(str(each + 1) for each in score['assignment'])}\n"

    writers: dict[str, Any] = {
        ".csv": table,
        ".json": lambda score: json.dumps(score, ensure_ascii=False),
        ".sln": sln,
    }
    if (ending := Path(path).suffix.lower()) not in writers:
        raise InputError(f"{path}: an assignment is written as .csv, .json or QAPLIB's .sln")
    return writers[ending]


def _checked(locations: Any, size: int, first: int = 0) -> list[int]:
    if not isinstance(locations, list) or len(locations) != size:
        raise InputError(f"an assignment must list {size} locations, one for each facility")
    assignment = [whole_number("a location", each, first, size - 1 + first) - first for each in locations]
    for location in np.flatnonzero(np.bincount(assignment) > 1):
        raise InputError(f"location {location + first} has more than one facility")
    return assignment


def _from_numbers(source: Source, problem: QAP) -> list[int]:
    """They count from 1, unless one is 0. Some of QAPLIB's files list each location's facility instead,
    which shows in the cost that they state."""
    rows, separator = rows_of_numbers(source.text(_MOST_BYTES))
    values = list(map(whole_if_so, numbers_in(list(rows), separator).values.tolist()))
    stated, listed = (
        (values[1], values[2:]) if values[:1] == [len(values) - 2] == [problem.size] else (None, values)
    )
    assignment = _checked(listed, problem.size, int(0 not in listed))
    inverse = np.argsort(assignment).tolist()
    return inverse if problem.cost_of(assignment) != stated == problem.cost_of(inverse) else assignment


def load_assignment(path: PathLike, problem: QAP) -> list[int]:
    with reading(find(path)) as source:
        if source.head.lstrip().startswith(("{", "[")):
            content = source.json()
            return _checked(content.get("assignment") if isinstance(content, dict) else content, problem.size)
        if (table := headed_table(source, _ROLES, _MOST_BYTES)) is None:
            return _from_numbers(source, problem)
        facilities, locations = (
            numbers_by_name(table, column, names, role)
            for column, names, role in zip(role_columns(table, _ROLES), problem.labels(), _ROLES, strict=True)
        )
        for (what, listed), names in zip(
            zip(_ROLES, (facilities, locations), strict=True), problem.labels(), strict=True
        ):
            for number, count in enumerate(np.bincount(listed, minlength=problem.size).tolist()):
                if count != 1:
                    raise InputError(f"{what} {names[number]} is in {count} rows, and must be in one")
        return [location for _, location in sorted(zip(facilities, locations, strict=True))]
