"""A scene coloured as a solution, as values or as expertise. It must have been `tidied`."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from formicary.core.checks import Array
from formicary.envs import palette
from formicary.envs.problem import NONE
from formicary.envs.scene import DIRECTIONS, EMPTY, Bars, Cells, Edges, Marks, Names, Points, Scene, count_of

_MOST_ARROWS, _MOST_DOTS, _MOST_COLOURS, _MOST_IN_LEGEND = 2500, 1500, 120, 32
_MOST_VALUES = 300_000  #: of cells; more are shaded, but not shown on hover
_SHADES_OF_EDGES, _SHADES, _STEPS_OF_LEGEND = 6, 32, 6
_DIRECTION_COLOURS = ("#7fb3d5", "#f5b971", "#a9d8b8", "#d7a9d0")
_STEPS = np.array([(0, -1), (1, 0), (0, 1), (-1, 0)])
_GREY = "#9aa4b1"
AMBER, BLUE = palette.PHEROMONE_AMBER, palette.colony_colour(0)


class Paint(NamedTuple):
    """Marks, each in the colour of its kind, or blank for -1. Higher kinds lie on top."""

    marks: Marks
    kinds: Array
    colours: Sequence[str]
    size: Array | float = 1.0  #: in pixels, of lines and points
    marker: str = "circle"  #: or "star"


class Labels(NamedTuple):
    """They are shown where there is room, the numbers before the names."""

    xy: Array
    names: Names | None
    numbers: Array | None = None
    widths: Array | None = None  #: of the bars in whose middles they stand


class Picture(NamedTuple):
    title: str
    paints: Sequence[Paint]
    labels: Labels | None = None
    axes: tuple[str, str] | None = None  #: without them it is drawn to scale
    legend: Mapping[str, str] = EMPTY
    note: str = ""

    @property
    def rows(self) -> Sequence[str]:
        return getattr(self.paints[0].marks, "rows", ())

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """Left, right, bottom and top. The rows of cells run downwards."""
        first = self.paints[0].marks
        if isinstance(first, Cells):
            return -0.5, first.mask.shape[1] - 0.5, first.mask.shape[0] - 0.5, -0.5
        spots = (
            first.xy
            if not isinstance(first, Bars)
            else np.vstack([first.boxes[:, :2], first.boxes[:, :2] + first.boxes[:, 2:]])
        )
        finite = [each[np.isfinite(each)] for each in spots.T]
        low, high = np.array([(each.min(), each.max()) if len(each) else (0, 1) for each in finite], float).T
        spans = np.where(high > low, high - low, 0 if self.axes is None and (high > low).any() else 20)
        margins = 0.05 * (spans if self.axes else spans.max()) / (1 + 4 * isinstance(first, Bars))
        (left, bottom), (right, top) = (low - margins).tolist(), (high + margins).tolist()
        return left, right, bottom, top


def _thickness(points: int) -> float:
    return float(np.clip(70 / np.sqrt(max(points, 1)), 0.8, 2.4))


def taken(edges: Edges, rows: Array) -> Edges:
    facts = {
        title: column._replace(numbers=column.numbers[rows]) if isinstance(column, Names) else column[rows]
        for title, column in edges.facts.items()
    }
    return edges._replace(ends=edges.ends.T.take(rows, axis=1).T, facts=facts)


def _coloured(marks: Marks, size: Array | float = 1.0) -> Paint:
    """As the scene has it."""
    plain = NONE if isinstance(marks, Cells) else 0
    kinds = np.full(count_of(marks), plain) if marks.kinds is None else np.fmod(marks.kinds, _MOST_COLOURS)
    usual = palette.kind_colour if isinstance(marks, Bars) else palette.colony_colour
    return Paint(marks, kinds, marks.colours or list(map(usual, range(kinds.max(initial=0) + 1))), size)


def _arrows(cells: Cells) -> Paint:
    assert cells.directions is not None
    centres = np.argwhere(cells.mask)[cells.directions != NONE, ::-1]
    along = _STEPS[cells.directions[cells.directions != NONE]]
    corners = ((0.34, 0), (-0.34, 0), (0.1, 0.17), (0.1, -0.17))  # the tip, and the three that join it
    xy = np.stack([centres + ahead * along + aside * along[:, ::-1] for ahead, aside in corners], axis=1)
    ends = 4 * np.arange(len(centres))[:, None, None] + [(0, 1), (0, 2), (0, 3)]
    return _coloured(Edges(xy.reshape(-1, 2).astype(np.float32), ends.reshape(-1, 2)), 1.2)


def _around_the_globe(paint: Paint) -> list[Paint]:
    """An edge that is shorter the other way round leaves the map at one side, and enters it at the other."""
    edges = paint.marks
    if not isinstance(edges, Edges) or not edges.period:
        return [paint]
    tails, heads = edges.xy[edges.ends.T]
    turns = np.rint((heads - tails)[:, 0] / edges.period)
    rows = np.flatnonzero(turns)
    if not len(rows):
        return [paint]
    shift = np.outer(turns[rows], (edges.period, 0))
    xy = np.vstack([tails[rows], tails[rows] + shift, heads[rows] - shift, heads[rows]])
    halves = taken(edges, np.tile(rows, 2))._replace(xy=xy, ends=np.arange(len(xy)).reshape(2, -1).T)
    return [
        paint._replace(kinds=np.where(turns, NONE, paint.kinds)),
        paint._replace(marks=halves, kinds=np.tile(paint.kinds[rows], 2)),
    ]


def _composed(
    scene: Scene, title: str, paints: Sequence[Paint], legend: Mapping[str, str], note: str = ""
) -> Picture:
    """With the landmarks, unless the marks are a matrix of their own."""
    first, points = paints[0].marks, scene.landmarks
    paints = [each for paint in paints for each in _around_the_globe(paint)]
    if isinstance(first, Cells) and not isinstance(scene.solution, Cells):
        return Picture(title, paints, legend=legend, note=note)
    labels = None
    if isinstance(first, Bars) and first is scene.solution and first.labels and first.kinds is not None:
        middles = first.boxes[:, :2] + first.boxes[:, 2:] / 2
        labels = Labels(middles, Names(first.kinds, first.labels), widths=first.boxes[:, 2])
    if points is not None:
        goals, count = np.broadcast_to(points.goals, len(points.xy)), len(points.xy)
        if count <= _MOST_DOTS:
            paints.append(Paint(points, np.where(goals, NONE, 0), [palette.INK], 2.3 * _thickness(3 * count)))
        paints.append(
            Paint(Points(points.xy[goals]), np.zeros(goals.sum(), int), [palette.GOAL_GREEN], 18, "star")
        )
        if points.labels or points.numbers is not None:
            names = Names(np.arange(count), points.labels) if points.labels else None
            labels = Labels(points.xy, names, points.numbers if first is scene.solution else None)
    return Picture(title, paints, labels, scene.axes, legend, f"{note} {scene.note}".strip())


def solution(scene: Scene, under: Array | None = None) -> Picture:
    """What moves is drawn over the pheromone that is `under` it."""
    marks, legend = scene.solution, scene.legend
    if isinstance(marks, Cells) and marks.directions is not None:
        paints = [Paint(marks, marks.directions, _DIRECTION_COLOURS)]
        if marks.mask.size <= _MOST_ARROWS:
            paints = [_coloured(marks), _arrows(marks)]
        else:
            legend = {**legend, **dict(zip(DIRECTIONS, _DIRECTION_COLOURS, strict=True))}
    elif isinstance(marks, Edges) and marks.widths is not None:
        colours = [palette.mixed(palette.PAPER, BLUE, share) for share in np.linspace(0.35, 1, 5)]
        paints = [Paint(marks, np.rint(4 * marks.widths), colours, 0.6 + 4 * marks.widths)]
    else:
        paints = [_coloured(marks, _thickness(len(marks.xy)) if isinstance(marks, Edges) else 7)]
    if scene.movers and under is not None and isinstance(marks, Cells) and scene.slots is not None:
        ground, levels = paints[0], by_mark(under, scene)
        shades = np.rint((_SHADES - 1) * (levels / (levels.max() or 1)) ** 2) + len(ground.colours)
        colours = [
            *ground.colours,
            *(palette.mixed(palette.PAPER, AMBER, share) for share in np.linspace(0, 0.8, _SHADES)),
        ]
        paints = [
            ground._replace(kinds=np.where(ground.kinds == NONE, shades, ground.kinds), colours=colours)
        ]
    return _composed(scene, scene.title, [*paints, *(_coloured(each, 6) for each in scene.movers)], legend)


def by_mark(values: Array, scene: Any) -> Array:
    """The highest of the values that a learner has for one slot."""
    marked = values if scene.marked is None else values.take(scene.marked, axis=-1)
    if marked.shape[-1] == count_of(scene.slots):
        return marked
    return marked.reshape(*values.shape[:-1], count_of(scene.slots), -1).max(axis=-1)


def _of_slots(
    scene: Any, kinds: Array, colours: Sequence[str], facts: Mapping[str, Any], weight: float = 1
) -> Paint:
    slots = scene.slots
    size = weight * _thickness(len(slots.xy)) if isinstance(slots, Edges) else 7
    return Paint(
        slots._replace(facts={**slots.facts, **(facts if len(kinds) <= _MOST_VALUES else {})}),
        kinds,
        colours,
        size,
    )


def values(scene: Scene, name: str, table: Array, colour: str = AMBER) -> Picture:
    """The lowest value is blank. Edges are shaded in proportion, and the others by rank, since their values
    may fall away so quickly that nothing would show."""
    levels, note = by_mark(table, scene), ""
    if not len(levels) or levels.min() == levels.max():
        shades, count, note = (
            np.full(len(levels), NONE),
            1,
            f"It is {levels.max(initial=0):.4g} everywhere." * bool(len(levels)),
        )
    elif isinstance(scene.slots, Edges):
        count = _SHADES_OF_EDGES
        shades = np.rint(count * (levels - levels.min()) / np.ptp(levels)).astype(int) - 1
    else:
        count, above = _SHADES, np.sort(levels[levels > levels.min()])
        shades = -(-np.searchsorted(above, levels, "right") * count // len(above)) - 1
    deep = palette.mixed(colour, "#000000", 0.25)
    colours = [
        palette.mixed(palette.PAPER, colour, 0.15 + share)
        if share <= 0.85
        else palette.mixed(colour, deep, (share - 0.85) / 0.15)
        for share in np.arange(1, count + 1) / count
    ]
    used = np.flatnonzero(np.bincount(shades + 1)[1:])
    listed = used[:: -max(1, -(-len(used) // _STEPS_OF_LEGEND))][::-1]
    legend = {
        f"≤ {levels[shades == shade].max():,.{3 if levels.dtype.kind == 'f' else 15}g}": colours[shade]
        for shade in listed
    }
    return _composed(
        scene, name, [_of_slots(scene, shades, colours, {name.lower(): levels}, 1.2)], legend, note
    )


def expertise(scene: Scene, masks: Array, earlier: Array | None = None) -> Picture:
    """Solid for one expert, grey for several, and pale for one that was alone `earlier` and has shared."""
    colonies, masks = len(masks), by_mark(masks, scene)
    experts, shared = masks.sum(axis=0), np.zeros(masks.shape[1], int)
    if earlier is not None:
        earlier = by_mark(earlier, scene)
        shared = np.where(earlier.sum(axis=0) == 1, 1 + earlier.argmax(axis=0), 0)
    kinds = np.where(experts == 1, 1 + colonies + masks.argmax(axis=0), np.where(experts > 1, shared, NONE))
    solid = list(map(palette.colony_colour, range(colonies)))
    pale = [palette.mixed(colour, palette.PAPER, 0.55) for colour in solid]
    legend = {f"colony {colony}": solid[colony] for colony in range(min(colonies, _MOST_IN_LEGEND))} | {
        "several": _GREY
    }
    note = "Pale: that colony's alone before the sync, and shared since." * bool(
        ((kinds > 0) & (kinds <= colonies)).any()
    )
    paint = _of_slots(scene, kinds, [_GREY, *pale, *solid], {"experts": experts}, 0.6)
    return _composed(scene, "Expertise", [paint], legend, note)


def expertise_of(scene: Scene, colony: int, masks: Array, earlier: Array | None = None) -> Picture:
    """Solid where it is the only expert or, after a sync, where it was expert `earlier`."""
    masks, colour = by_mark(masks, scene), palette.colony_colour(colony)
    experts = masks.sum(axis=0)
    solid = experts == 1 if earlier is None else by_mark(earlier[colony], scene)
    meanings = ("with others", "alone") if earlier is None else ("gained in the sync", "its own")
    colours = [palette.mixed(colour, palette.PAPER, 0.55), colour]
    paint = _of_slots(scene, np.where(masks[colony], solid, NONE), colours, {"experts": experts}, 0.6)
    note = f"Expert in {masks[colony].sum():,} of {masks.shape[1]:,}."
    return _composed(
        scene, "Expertise", [paint], dict(zip(meanings, colours, strict=True)) if len(masks) > 1 else {}, note
    )


def changes(scene: Scene, tables: tuple[Array, Array] | None, later: Marks) -> Picture:
    """How a sync changed a table, and the edges that it added to the solution."""
    paints, legend, note, earlier = [], dict[str, str](), "", scene.solution
    if tables is not None:
        before, after = (by_mark(table, scene) for table in tables)
        legend = {"raised": AMBER, "lowered": palette.mixed(BLUE, palette.PAPER, 0.5)}
        kinds = np.where(after == before, NONE, after > before)
        note = f"It changed {np.count_nonzero(kinds != NONE):,} of {len(kinds):,} values."
        paints.append(
            _of_slots(scene, kinds, list(legend.values())[::-1], {"before": before, "after": after}, 0.6)
        )
    if isinstance(earlier, Edges) and isinstance(later, Edges) and isinstance(scene.slots, Edges):
        old, new = (np.sort(edges.ends).astype(np.int64) @ (len(edges.xy), 1) for edges in (earlier, later))
        added = taken(later, np.flatnonzero(~np.isin(new, old)))
        legend["new in its best solution"] = palette.INK
        paints.append(
            Paint(added, np.zeros(len(added.ends), int), [palette.INK], 1 + _thickness(len(later.xy)))
        )
    return _composed(scene, "What the sync brought", paints or [_coloured(later, 7)], legend, note)
