"""How a problem looks, as plain data that figures and pages draw."""

import math
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from formicary.core.checks import Array

EMPTY: Mapping[str, Any] = MappingProxyType({})
_ROWS = {"xy": 2, "ends": 2, "boxes": 4}
DIRECTIONS = ("north", "east", "south", "west")


class Names(NamedTuple):
    """A column of text."""

    numbers: Array
    names: Sequence[str]  #: by number; without any, the numbers are shown


#: Columns by title. The `facts` of marks have a row for each, which a page shows on hover.
Table = Mapping[str, Array | Names]


class Points(NamedTuple):
    xy: Array  #: (points, 2)
    labels: Sequence[str] = ()
    goals: Array | bool = False  #: which stand out, or whether all do
    numbers: Array | None = None  #: shown before the labels, such as the order of a route
    kinds: Array | None = None  #: for each, a number; the marks of one number have one colour
    colours: Sequence[str] = ()  #: of the kinds, if not the usual ones
    facts: Table = EMPTY


class Edges(NamedTuple):
    xy: Array  #: (points, 2); an edge to a NaN is not drawn
    ends: Array  #: (edges, 2): rows of `xy`
    kinds: Array | None = None
    widths: Array | None = None  #: for each, from 0 to 1
    colours: Sequence[str] = ()
    facts: Table = EMPTY
    period: float | None = None  #: of x, on a globe, around which an edge takes the shorter way


class Cells(NamedTuple):
    """The cells of a grid that a mask picks, in reading order. The others are walls.

    Other marks lie on them with the column as x and the row as y.
    """

    mask: Array
    directions: Array | None = None  #: 0 to 3 from north, or -1 for none
    kinds: Array | None = None  #: -1 leaves a cell blank
    colours: Sequence[str] = ()
    facts: Table = EMPTY


class Bars(NamedTuple):
    boxes: Array  #: (bars, 4): left, bottom, width and height
    kinds: Array | None = None
    labels: Sequence[str] = ()  #: of the kinds
    rows: Sequence[str] = ()  #: names of the rows of height 1 from the top, if it is a chart
    colours: Sequence[str] = ()
    facts: Table = EMPTY


Marks = Points | Edges | Cells | Bars


class Scene(NamedTuple):
    solution: Marks
    #: On which pheromone and expertise are shown: one for each slot, or for each few. None puts them in rows.
    slots: Marks | None
    landmarks: Points | None = None  #: drawn on every picture
    title: str = "Best solution"
    marked: Array | None = None  #: a mask of the slots that have marks, if not all do
    axes: tuple[str, str] | None = None  #: what x and y measure; without it the scene is a map, to scale
    legend: Mapping[str, str] = EMPTY  #: the solution's colours, by what they mean
    note: str = ""  #: what else a reader must know
    tables: Mapping[str, Table] = EMPTY  #: the solution for people to read, by title
    movers: Sequence[Marks] = ()  #: what moves over the pheromone from one iteration to the next


def with_unit(title: str, unit: str | None) -> str:
    return f"{title} ({unit})" if unit else title


def count_of(marks: Marks) -> int:
    if isinstance(marks, Cells):
        return int(marks.mask.sum())
    return len(marks.ends if isinstance(marks, Edges) else marks[0])


def in_rows(count: int, together: int = 1) -> Cells:
    """So many cells, twice as wide as high, with no row ending amid those that are `together`."""
    width = together * max(1, math.isqrt(2 * count) // together)
    return Cells(np.arange(width * -(-count // width)).reshape(-1, width) < count)


def _tidy_table(table: Table) -> Table:
    def tidy(column: Any) -> Array | Names:
        if isinstance(column, Names):
            return Names(np.asarray(column.numbers), _tidy_texts(column.names))
        values = np.asarray(column)
        return values if values.dtype.kind in "biuf" else Names(np.arange(len(values)), _tidy_texts(values))

    return {title: tidy(column) for title, column in table.items()}


def _tidy_texts(texts: Any) -> Sequence[str]:
    return (
        texts
        if isinstance(texts, tuple) and isinstance(next(iter(texts), ""), str)
        else tuple(map(str, texts))
    )


def _tidy_marks(marks: Any) -> Any:
    if marks is None:
        return None
    fields = {name: value for name, value in marks._asdict().items() if value is not None}
    for name, value in fields.items():
        if name in _ROWS:
            fields[name] = np.asarray(value, int if name == "ends" and not len(value) else None).reshape(
                -1, _ROWS[name]
            )
        elif name in ("labels", "rows", "colours"):
            fields[name] = _tidy_texts(value)
        elif name != "period":
            fields[name] = _tidy_table(value) if name == "facts" else np.asarray(value)
    return marks._replace(**fields)


def tidied(scene: Scene) -> Scene:
    """With arrays in place of lists, `Names` for columns of text, and the numbers of the `marked` slots."""
    return scene._replace(
        solution=_tidy_marks(scene.solution),
        slots=_tidy_marks(scene.slots),
        marked=None if scene.marked is None else np.flatnonzero(scene.marked),
        landmarks=_tidy_marks(scene.landmarks),
        tables={title: _tidy_table(table) for title, table in scene.tables.items() if table},
        movers=list(map(_tidy_marks, scene.movers)),
    )
