"""A foraging world from a bundled task, a drawing, any gridworld's map, or a random layout."""

import re
from typing import Any

import numpy as np

from formicary import data
from formicary.core.checks import Array, InputError
from formicary.core.options import options_of
from formicary.envs.foraging.options import ForagingOptions
from formicary.envs.foraging.problem import Foraging
from formicary.envs.foraging.world import NEST
from formicary.envs.formats.files import Source
from formicary.envs.grid import maps
from formicary.envs.grid.problem import Gridworld, checked_cell, checked_size
from formicary.envs.grid.reading import checked_goals, read_map
from formicary.envs.grid.rules import OPEN, WALL

TASKS: dict[str, dict[str, Any]] = {
    "pair": {"ants": 2, "duration": 50, "regrow": False},
    "heavy": {"ants": 8, "duration": 200},
    "field": {"ants": 80, "duration": 1000},
    "rivals": {"ants": 30, "duration": 1000, "regrow": False},
    "bridge": {"ants": 40, "duration": 1000},
    "door": {"ants": 20, "duration": 1500, "regrow": False},
}
_NESTS = {"N": NEST} | {letter: NEST + colony for colony, letter in enumerate("ABCDE")}
_LEGEND = {"#": WALL, **_NESTS, **dict.fromkeys(".+123456789", OPEN)}
_ROW_WITH_NEST = re.compile(r"^[ \t]*(?=\S*[#.1-9+])(?=\S*[NA-E])[#.NA-E1-9+]{3,}[ \t]*$", re.M | re.I)
# A row of a table, the header of a Moving AI map, or a row of a gridworld with its goal.
_FOREIGN = re.compile(r"\d[,;\t |] ?[-\d]|^ *type\s|^[ \t#.1-9]*G[ \t#.1-9G]*$", re.M | re.I)
_SIZE = 32


def shows_a_nest(source: Source) -> bool:
    return (
        source.suffix in ("", ".txt")
        and not _FOREIGN.search(source.head)
        and bool(_ROW_WITH_NEST.search(source.head))
    )


def _loads(letters: Array) -> Array | None:
    """A digit is a load's weight and its north-west corner. Plus signs are the rest of it."""
    rest, loads = np.pad(letters == ord("+"), ((0, 1), (0, 1))), []
    for row, column in np.argwhere((letters >= ord("1")) & (letters <= ord("9"))).tolist():
        height, width = 1 + rest[row + 1 :, column].argmin(), 1 + rest[row, column + 1 :].argmin()
        if rest[row : row + height, column : column + width].sum() != height * width - 1:
            raise InputError(f"the load at {row},{column} is no rectangle; leave a cell between large loads")
        rest[row : row + height, column : column + width] = False
        loads.append([row, column, height, width, letters[row, column] - ord("0")])
    for row, column in np.argwhere(rest)[:1].tolist():
        raise InputError(f"the + at {row},{column} belongs to no load")
    return np.array(loads) if loads else None


def _drawn(source: Source) -> dict[str, Any]:
    # In small letters, a first row with a wide nest would pass for a title.
    text = _ROW_WITH_NEST.sub(lambda row: row[0].upper(), source.text(maps.MAX_BYTES))
    cells, letters = maps.drawn_cells(maps.without_title(text).upper(), _LEGEND)
    return {"cells": cells, "loads": _loads(letters), "name": source.name}


def _of_source(source: Any, goals: list[Any]) -> dict[str, Any]:
    if isinstance(source, Foraging):
        return source.fields()
    if isinstance(source, Gridworld):
        if source.move_costs != Gridworld.move_costs:
            raise InputError("in foraging every move takes one step, so a map cannot have move_costs")
        return {"cells": source.cells, "name": source.name}
    if not isinstance(source, Source):
        return {"cells": source}
    if shows_a_nest(source) or re.fullmatch(r"(?=[^#.]*[#.])[#.+1-9\s]+", maps.without_title(source.head)):
        return _drawn(source)
    return _of_source(read_map(source, goals), goals)


def read_fields(source: Any, options: dict[str, Any]) -> dict[str, Any]:
    """Those of a `Foraging`, which checks them."""
    task, size = options.pop("task", None), options.pop("size", None)
    goals = checked_goals(options.pop("goals", None))
    if source is not None and task is not None:
        raise InputError("give a task or a map, not both")
    if size is not None and (source is not None or task is not None):
        raise InputError("size applies only to a random map")
    if source is not None:
        fields = _of_source(source, goals)
    elif task is None and (size is not None or "layout" in options):
        fields = {"cells": np.zeros(checked_size(size or _SIZE), np.int8), "layout": "open"}
    else:
        task = options_of(ForagingOptions)["task"].checked(task or "field")
        fields = _drawn(Source(data.FOLDER / "foraging" / f"{task}.txt")) | TASKS[task]
    if goals and np.ndim(fields["cells"]) == 2:
        cells = fields["cells"] = np.array(fields["cells"])
        for goal in goals:
            cells[checked_cell("goal", goal, cells)] = NEST
    return fields | options
