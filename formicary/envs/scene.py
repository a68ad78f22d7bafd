"""How a problem looks, as plain data that figures and pages draw."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from formicary.core.checks import Array


class Points(NamedTuple):
    xy: Array  #: (points, 2)
    labels: Sequence[str] = ()
    goals: bool = False  #: whether they stand out


class Edges(NamedTuple):
    xy: Array  #: (points, 2); an edge to a NaN is not drawn
    ends: Array  #: (edges, 2): rows of `xy`
    kinds: Array | None = None  #: for each, a number; the edges of one number have one colour
    widths: Array | None = None  #: for each, from 0 to 1


class Cells(NamedTuple):
    """The cells of a grid that a mask picks, in reading order. The others are walls."""

    mask: Array
    directions: Array | None = None  #: 0 to 3 from north, or -1 for none
    kinds: Array | None = None  #: for each, the index of one of the `colours`, or -1 for blank
    colours: Sequence[str] = ()


class Bars(NamedTuple):
    boxes: Array  #: (bars, 4): left, bottom, width and height
    kinds: Array | None = None  #: for each, a number; the bars of one number have one colour
    labels: Sequence[str] = ()  #: of the kinds
    rows: Sequence[str] = ()  #: names of the rows of height 1 from the top, which make it a chart with axes
    axis: str = ""  #: what the horizontal one measures


Marks = Points | Edges | Cells | Bars


class Scene(NamedTuple):
    solution: Marks
    #: On which pheromone and expertise are shown: one for each slot, or for each few. None puts them in rows.
    slots: Marks | None
    landmarks: Points | None = None  #: drawn on every picture
    title: str = "Best solution"
    marked: Array | None = None  #: a mask of the slots that have marks, if not all do


def count_of(marks: Marks) -> int:
    if isinstance(marks, Cells):
        return int(marks.mask.sum())
    return len(marks.ends if isinstance(marks, Edges) else marks[0])


def in_rows(count: int) -> Cells:
    """So many cells, in a rectangle twice as wide as high."""
    rows = max(1, math.isqrt(count // 2))
    return Cells(np.arange(rows * -(-count // rows)).reshape(rows, -1) < count)
