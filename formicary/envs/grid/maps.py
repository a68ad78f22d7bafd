"""Text maps, and the maps of the Moving AI benchmarks (Sturtevant, 2012)."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from formicary.core.checks import Array, InputError, at_most
from formicary.envs.grid.problem import MAX_CELLS, Gridworld
from formicary.envs.grid.rules import GOAL, OPEN, WALL

_TEXT_LEGEND = {"#": WALL, "G": GOAL, "g": GOAL, **dict.fromkeys(".123456789", OPEN)}
_MOVING_AI_LEGEND = {**dict.fromkeys(".GSE", OPEN), **dict.fromkeys("@OTW", WALL)}
_LAKE_LEGEND = {"S": OPEN, "F": OPEN, "H": WALL, "G": GOAL}
_OCCUPANCY_LEGEND = {"0": OPEN, "1": WALL}
_LAKE = re.compile(r"(?=[^F]*F)[SFHG\s]+")
_OCCUPANCY = re.compile(r"(?=[^0]*0)[01,;\s]+")
_MOVING_AI_HEADER = re.compile(
    r"^[ \t]*type\s+\w+\s+(height|width)\s+(\d{1,9})\s+(?!\1)(?:height|width)\s+(\d{1,9})\s+map\b",
    re.I | re.M,
)
_MAP_ROW = re.compile(r"^[ \t]*(?=\S*(?:[#Gg]|\.\.))[#.Gg1-9]+[ \t]*$", re.M)
_TABLE_ROW = re.compile(r"^.*\d[,;\t |] ?[-\d]", re.M)
_HEAD = 100_000
MAX_BYTES = 5 * MAX_CELLS


def without_title(text: str) -> str:
    return re.sub(r"\A(?:[^\n]*[a-z]{3}[^\n]*\n|\s)+", lambda title: "\n" * title[0].count("\n"), text)


def is_occupancy_table(text: str) -> bool:
    """With a goal given, a table of 0 and 1 is a map."""
    return _OCCUPANCY.fullmatch(without_title(text[:_HEAD])) is not None


def looks_like_map(text: str) -> bool:
    head = text[:_HEAD]
    if _LAKE.fullmatch(without_title(head)):
        return True
    return bool(_MOVING_AI_HEADER.search(head)) or len(_MAP_ROW.findall(head)) > len(_TABLE_ROW.findall(head))


def _rows(text: str, first_line: int) -> dict[int, str]:
    """The lines that are not blank, by line number."""
    return {number: row for number, line in enumerate(text.split("\n"), first_line) if (row := line.strip())}


def _cells(rows: dict[int, str], legend: dict[str, int], width: int | None = None) -> tuple[Array, Array]:
    width = len(next(iter(rows.values()))) if width is None else width
    at_most("cells", len(rows) * width, MAX_CELLS)
    unknown = re.compile(f"[^{re.escape(''.join(legend))}]")
    for number, row in rows.items():
        if found := unknown.search(row):
            raise InputError(
                f"line {number}, column {found.start() + 1}: {found[0]!r} is none of {' '.join(legend)}"
            )
        if len(row) != width:
            raise InputError(f"line {number} has {len(row)} cells, but the map is {width} wide")
    letters = np.frombuffer("".join(rows.values()).encode(), np.uint8).reshape(len(rows), width)
    meaning = np.zeros(128, np.int8)
    meaning[[ord(letter) for letter in legend]] = list(legend.values())
    return meaning[letters], letters


def drawn_cells(text: str, legend: dict[str, int]) -> tuple[Array, Array]:
    """What the letters of a drawing mean, and the letters themselves."""
    return _cells(_rows(text, 1), legend)


def parse_map(text: str, name: str, goals: Iterable[Any] = ()) -> Gridworld:
    if header := _MOVING_AI_HEADER.search(text, 0, _HEAD):
        height, width = (
            int(size) for size in header.group(2, 3)[:: 1 if header[1].lower() == "height" else -1]
        )
        at_most("cells", height * width, MAX_CELLS)
        rows = _rows(text[header.end() :].upper(), text.count("\n", 0, header.end()) + 1)
        if len(rows) != height:
            raise InputError(f"the header promises {height} rows, but {len(rows)} follow")
        if not goals:
            raise InputError("a Moving AI map marks no goal: give one with --goal ROW,COL")
        return Gridworld.with_goals(_cells(rows, _MOVING_AI_LEGEND, width)[0], goals, name=name)

    bare = without_title(text)
    if is_occupancy_table(text):
        rows = _rows(re.sub(r"[,; \t]", "", bare), 1)
        return Gridworld.with_goals(_cells(rows, _OCCUPANCY_LEGEND)[0], goals, name=name)
    if _LAKE.fullmatch(bare[:_HEAD]):
        cells, letters = drawn_cells(bare, _LAKE_LEGEND)
        return Gridworld.with_goals(cells, goals, zones=(letters == ord("S")).astype(int), name=name)

    rows = _rows(text, 1)
    width = len(next(reversed(rows.values()), ""))
    for number, row in list(rows.items()):
        # A title is mostly words, which tells it from a row with a typing error or other symbols.
        if len(re.findall(r"[^\W\dGg]", row)) * 2 <= len(row) or (len(row) == width and " " not in row):
            break
        del rows[number]
    if not rows:
        raise InputError("there is no map: draw one with # for walls, . for open cells and G for goals")
    cells, letters = _cells(rows, _TEXT_LEGEND)
    zones = np.where((letters >= ord("1")) & (letters <= ord("9")), letters - ord("0"), 0)
    return Gridworld.with_goals(cells, goals, zones=zones, name=name)
