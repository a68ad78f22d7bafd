"""A scene's marks, drawn with Matplotlib as a solution, as pheromone, or as areas of expertise."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, to_rgb

from formicary.core.checks import Array
from formicary.envs import palette
from formicary.envs.problem import NONE
from formicary.envs.scene import Bars, Cells, Edges, Marks, Points, Scene, count_of

_MOST_ARROWS, _MOST_DOTS, _MOST_LABELS = 2500, 1500, 60
_MOST_ROWS, _LETTER_WIDTH = 25, 0.016  # the latter as a share of a chart's width
_MOST_EDGES = 60_000  # in a panel of 600 pixels, more would not show
_SHADES_OF_EDGES, _SHADES = 5, 32
_AMBER = LinearSegmentedColormap.from_list(
    "amber", [palette.PAPER, "#fbd38d", palette.PHEROMONE_AMBER, "#7a3e00"]
)
_DIRECTION_COLOURS = ("#7fb3d5", "#f5b971", "#a9d8b8", "#d7a9d0")


def aspect(marks: Marks) -> float:
    """Height over width."""
    if isinstance(marks, Cells):
        return marks.mask.shape[0] / marks.mask.shape[1]
    if isinstance(marks, Bars):
        return 0.5
    width, height = np.nanmax(marks.xy, axis=0) - np.nanmin(marks.xy, axis=0)
    return height / width if width else 1


def _thickness(points: int) -> float:
    return float(np.clip(55 / np.sqrt(max(points, 1)), 0.25, 1.8))


def _paint(
    axes: Axes, marks: Marks, kinds: Array, colours: Sequence[Any], weight: float = 1, thin: bool = False
) -> None:
    """Each mark in the colour of its kind, or blank for -1. With `thin`, some of many edges are left out."""
    shades = np.array([*map(to_rgb, colours), to_rgb(palette.PAPER)])
    if isinstance(marks, Cells):
        picture = np.full((*marks.mask.shape, 3), to_rgb(palette.WALL_GREY), np.float32)
        picture[marks.mask] = shades[kinds]
        axes.imshow(picture, interpolation="nearest")
    elif isinstance(marks, Bars):
        left, bottom, width, height = np.asarray(marks.boxes).T
        edge = palette.WALL_GREY if len(left) <= _MOST_DOTS else "none"
        corners: Any = np.array(
            [(left, bottom), (left + width, bottom), (left + width, bottom + height), (left, bottom + height)]
        )
        axes.add_collection(PolyCollection(corners.transpose(2, 0, 1), fc=shades[kinds], ec=edge, lw=0.3))
        axes.autoscale_view()
    elif isinstance(marks, Points):
        x, y = np.asarray(marks.xy).T
        axes.scatter(x, y, c=shades[kinds], edgecolors=palette.WALL_GREY, lw=0.3)
    else:
        spots, thickness = np.vstack([marks.xy, [np.nan, np.nan]]), _thickness(len(marks.xy))
        step = max(1, -(-int((kinds != NONE).sum()) // _MOST_EDGES)) if thin else 1
        for kind, colour in enumerate(colours):
            # One line with gaps draws far faster than a collection of many.
            ends = marks.ends[np.flatnonzero(kinds == kind)[::step]]
            path = spots[np.column_stack([ends, np.full(len(ends), -1)]).ravel()]
            cap = "butt" if thin else "round"
            axes.plot(*path.T, color=colour, lw=max(0.3, thickness * weight), solid_capstyle=cap, snap=False)
        axes.update_datalim([np.nanmin(spots, axis=0), np.nanmax(spots, axis=0)])
        axes.margins(0.03)
        axes.set_aspect("equal", "datalim")


def _landmarks(axes: Axes, scene: Scene, labelled: bool = False) -> None:
    """Slots in cells are a matrix of their own, unless the solution is in cells too."""
    marks = scene.landmarks
    if marks is None or (
        not labelled and isinstance(scene.slots, Cells) and not isinstance(scene.solution, Cells)
    ):
        return
    if marks.goals:
        axes.plot(*marks.xy.T, "*", color=palette.GOAL_GREEN, mec=palette.PAPER, ms=15)
    elif len(marks.xy) <= _MOST_DOTS:
        axes.plot(*marks.xy.T, "o", color=palette.INK, ms=2 * _thickness(len(marks.xy)), mew=0)
    for label, spot in zip(
        marks.labels if labelled and len(marks.xy) <= _MOST_LABELS else (), marks.xy, strict=False
    ):
        axes.annotate(label[:30], spot, (3, 3), textcoords="offset points", size=8, parse_math=False)


def _chart(axes: Axes, bars: Bars) -> None:
    """A bar has its label if that fits into it."""
    assert bars.kinds is not None
    _paint(axes, bars, bars.kinds, [palette.kind_colour(kind) for kind in range(len(bars.labels))])
    span, rows = (bars.boxes[:, 0] + bars.boxes[:, 2]).max() or 1, len(bars.rows)
    for (left, bottom, width, height), kind in zip(bars.boxes, bars.kinds, strict=True):
        if rows <= _MOST_ROWS and width / span > _LETTER_WIDTH * len(label := bars.labels[kind]):
            middle = (left + width / 2, bottom + height / 2)
            axes.text(*middle, label, ha="center", va="center", size=7, parse_math=False)
    named = range(0, rows, -(-rows // _MOST_ROWS))
    names = [bars.rows[row][:14] for row in named]
    axes.set_yticks([rows - 0.5 - row for row in named], names, parse_math=False)
    axes.set(xlim=(0, span), ylim=(0, rows))
    axes.set_xlabel(bars.axis, size=8, labelpad=1, parse_math=False)
    axes.tick_params(labelsize=7)
    axes.spines[["top", "right"]].set_visible(False)


def solution(axes: Axes, scene: Scene) -> str:
    """Return what a title should add about the colours."""
    marks, legend = scene.solution, ""
    if isinstance(marks, Cells) and marks.kinds is not None:
        _paint(axes, marks, marks.kinds, marks.colours)
    elif isinstance(marks, Bars) and marks.kinds is not None:
        _chart(axes, marks)
    elif isinstance(marks, Edges) and marks.widths is not None:
        grades = np.ceil(_SHADES_OF_EDGES * marks.widths)
        for grade in range(1, _SHADES_OF_EDGES + 1):
            colour = 1 - (1 - np.array(to_rgb(palette.colony_colour(0)))) * (grade + 1) / (
                _SHADES_OF_EDGES + 1
            )
            _paint(axes, marks, np.where(grades == grade, 0, NONE), [colour], 0.35 * grade)
    elif isinstance(marks, Edges) and marks.kinds is not None:
        _paint(axes, marks, marks.kinds % len(palette.COLONY_COLOURS), palette.COLONY_COLOURS)
    elif not isinstance(marks, Cells) or marks.directions is None:
        _paint(axes, marks, np.zeros(count_of(marks), int), [palette.colony_colour(0)])
    elif marks.mask.size > _MOST_ARROWS:
        _paint(axes, marks, marks.directions, _DIRECTION_COLOURS)
        legend = " (north blue, east orange, south green, west pink)"
    else:
        _paint(axes, marks, np.full(count_of(marks), NONE), [])
        rows, columns = np.argwhere(marks.mask)[marks.directions != NONE].T
        steps = np.array([(0, -1), (1, 0), (0, 1), (-1, 0)])[marks.directions[marks.directions != NONE]]
        style: dict[str, Any] = dict.fromkeys(("angles", "scale_units", "units"), "xy")
        axes.quiver(
            columns,
            rows,
            *steps.T,
            color=palette.colony_colour(0),
            scale=1.5,
            width=0.09,
            pivot="mid",
            **style,
        )
    _landmarks(axes, scene, labelled=True)
    return legend


def _by_mark(values: Array, scene: Any) -> Array:
    """The highest of the values that a learner has for one slot."""
    marked = values if scene.marked is None else values[..., scene.marked]
    return marked.reshape(*values.shape[:-1], count_of(scene.slots), -1).max(axis=-1)


def pheromone(axes: Axes, scene: Scene, values: Array) -> None:
    assert scene.slots is not None
    levels = _by_mark(values, scene)
    if isinstance(scene.slots, Edges):
        shades = np.rint(_SHADES_OF_EDGES * (levels - levels.min()) / (np.ptp(levels) or 1)).astype(int) - 1
        colours = _AMBER(0.15 + 0.6 * np.arange(1, _SHADES_OF_EDGES + 1) / _SHADES_OF_EDGES)
    else:  # by rank, since values may fall away so quickly that a linear scale shows nothing
        shades = np.searchsorted(np.sort(levels), levels) * _SHADES // len(levels)
        colours = _AMBER(0.85 * np.arange(_SHADES) / _SHADES)
    _paint(axes, scene.slots, shades, list(colours), 1.2, thin=True)
    _landmarks(axes, scene)


def expertise(axes: Axes, scene: Scene, masks: Array, earlier: Array | None = None) -> None:
    """Solid for one expert, grey for several, and pale for one that was alone `earlier` and has shared."""
    assert scene.slots is not None
    colonies, masks = len(masks), _by_mark(masks, scene)
    experts, shared = masks.sum(axis=0), np.zeros(masks.shape[1], int)
    if earlier is not None:
        earlier = _by_mark(earlier, scene)
        shared = np.where(earlier.sum(axis=0) == 1, 1 + earlier.argmax(axis=0), 0)
    kinds = np.where(experts == 1, 1 + colonies + masks.argmax(axis=0), np.where(experts > 1, shared, NONE))
    solid = [to_rgb(palette.colony_colour(colony)) for colony in range(colonies)]
    pale = [tuple(0.55 + 0.45 * np.array(colour)) for colour in solid]
    _paint(axes, scene.slots, kinds, ["#9aa4b1", *pale, *solid], 0.4, thin=True)
    _landmarks(axes, scene)
