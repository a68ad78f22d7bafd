"""A picture, drawn with Matplotlib."""

from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D

from formicary.envs import palette
from formicary.envs.problem import NONE
from formicary.envs.scene import Bars, Cells, Edges
from formicary.runners.views.pictures import Labels, Paint, Picture

_POINTS_IN_A_PIXEL, _TEXT_SIZE, _LETTER_WIDTH = 0.75, 7.5, 0.62
_MOST_LABELS, _MOST_OUTLINES, _MOST_ROWS, _MOST_IN_LEGEND = 120, 1500, 25, 14


def _paint(axes: Axes, paint: Paint) -> None:
    marks, kinds, size = paint.marks, paint.kinds.astype(int), _POINTS_IN_A_PIXEL * paint.size
    shades = to_rgba_array([*paint.colours, palette.PAPER]).astype(np.float32)
    if isinstance(marks, Cells):
        image = np.full((*marks.mask.shape, 4), to_rgba_array(palette.WALL_GREY)[0], np.float32)
        image[marks.mask] = shades[kinds]
        axes.imshow(image, interpolation="nearest")
    elif isinstance(marks, Bars):
        corners: Any = marks.boxes[:, None, :2] + marks.boxes[:, None, 2:] * np.array(
            [(0, 0), (1, 0), (1, 1), (0, 1)]
        )
        outline = palette.WALL_GREY if len(corners) <= _MOST_OUTLINES else "none"
        axes.add_collection(PolyCollection(corners, fc=shades[kinds], ec=outline, lw=0.3, zorder=2))
    elif not isinstance(marks, Edges):
        x, y = np.asarray(marks.xy).T
        star = paint.marker == "star"
        outline = palette.PAPER if star else palette.WALL_GREY
        axes.scatter(
            x,
            y,
            s=size**2,
            c=shades[kinds],
            marker="*" if star else "o",
            ec=outline,
            lw=0.3,
            zorder=3,
        )
    elif isinstance(size, np.ndarray):
        axes.add_collection(LineCollection(list(marks.xy[marks.ends]), colors=shades[kinds], lw=size))
    else:
        spots = np.vstack([marks.xy, [np.nan, np.nan]])
        for kind in np.unique(kinds[kinds != NONE]):
            # One line with gaps draws far faster than a collection of many.
            ends = marks.ends[kinds == kind]
            path = spots[np.column_stack([ends, np.full(len(ends), -1)]).ravel()]
            axes.plot(*path.T, color=shades[kind], lw=size, solid_capstyle="butt", snap=False)


def _legible(text: str) -> bool:
    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    return all(font.get_char_index(ord(letter)) for letter in text)


def _label(axes: Axes, labels: Labels) -> None:
    """But for those that would run into another or out of their bar, or whose letters the font lacks."""
    count, style = len(labels.xy), dict[str, Any](size=_TEXT_SIZE, parse_math=False)
    if count > (_MOST_LABELS if labels.widths is None else _MOST_OUTLINES):
        return
    names = (
        [""] * count if labels.names is None else [labels.names.names[each] for each in labels.names.numbers]
    )
    names = [name * _legible(name) for name in names]
    axes.apply_aspect()
    spots = axes.transData.transform(labels.xy) * 72 / axes.figure.dpi / _TEXT_SIZE
    if labels.widths is not None:
        rooms = labels.widths * axes.bbox.width / np.ptp(axes.get_xlim()) * 72 / axes.figure.dpi / _TEXT_SIZE
        for (x, y), name, room in zip(labels.xy, names, rooms, strict=True):
            if len(name) * _LETTER_WIDTH < room and np.ptp(axes.get_ylim()) <= _MOST_ROWS + 1:
                axes.text(x, y, name, ha="center", va="center", **style)
        return
    numbers = [""] * count if labels.numbers is None else list(map(str, labels.numbers))
    edge = axes.get_position(original=True).x1 * axes.figure.get_figwidth() * 72 / _TEXT_SIZE  # type: ignore[union-attr]
    texts, widths = [""] * count, np.zeros(count)
    for wishes in (
        numbers,
        [f"{number} {name}".strip() for number, name in zip(numbers, names, strict=True)],
    ):
        for row, wish in enumerate(wishes):
            (across, up), width = (spots - spots[row]).T, _LETTER_WIDTH * len(wish) + 0.3
            crossed = (widths > 0) & (abs(up) < 1) & (across < width) & (-across < widths)
            if wish and spots[row, 0] + width < edge and crossed.sum() == crossed[row]:
                texts[row], widths[row] = wish, width
    for text, spot in zip(texts, labels.xy, strict=True):
        axes.annotate(text, spot, (3, 3), textcoords="offset points", **style)


def draw(axes: Axes, picture: Picture, legend: bool = True) -> None:
    for paint in picture.paints:
        _paint(axes, paint)
    left, right, bottom, top = picture.bounds
    axes.set(xlim=(left, right), ylim=(bottom, top))
    if picture.axes is None:
        axes.set_aspect("equal")
        axes.set_axis_off()
    else:
        axes.set_xlabel(picture.axes[0], size=8, labelpad=1, parse_math=False)
        axes.set_ylabel(picture.axes[1], size=8, labelpad=1, parse_math=False)
        axes.tick_params(labelsize=7)
        axes.spines[["top", "right"]].set_visible(False)
    if rows := picture.rows:
        named = range(0, len(rows), -(-len(rows) // _MOST_ROWS))
        axes.set_yticks(
            [len(rows) - 0.5 - row for row in named], [rows[row] for row in named], parse_math=False
        )
    if picture.labels:
        _label(axes, picture.labels)
    if legend and 0 < len(picture.legend) <= _MOST_IN_LEGEND:
        handles = [
            Line2D(
                [],
                [],
                color=colour,
                ls="",
                marker="*" if text[:1] == "★" else "s",
                label=f" {text.lstrip('★ ')}",
            )
            for text, colour in picture.legend.items()
        ]
        style: dict[str, Any] = {
            "frameon": False,
            "fontsize": 7.5,
            "handletextpad": 0,
            "columnspacing": 0.6,
            "borderpad": 0,
        }
        drawn = axes.legend(
            handles=handles,
            loc="upper center",
            bbox_to_anchor=(0.5, -0.13 * bool(picture.axes)),
            ncols=7,
            **style,
        )
        for text in drawn.get_texts():
            text.set_parse_math(False)
