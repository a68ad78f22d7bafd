"""Matplotlib figures of a run. They need no pyplot and no screen."""

import math
import textwrap
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter
from PIL import Image

from formicary.envs import palette
from formicary.runners.replay import Replay
from formicary.runners.views import painters
from formicary.runners.views.layers import Moment, answer
from formicary.runners.views.pictures import Picture

_MOST_POINTS, _DOTS_PER_INCH = 2000, 110


def convergence(replays: Replay | Mapping[str, Replay], by: str = "iteration") -> Figure:
    """Each colony's cost with its syncs marked, or the best cost of each of several named runs."""
    figure = Figure((11, 3.2), layout="constrained")
    axes = figure.subplots()
    runs = {"": replays} if isinstance(replays, Replay) else replays
    for index, (name, replay) in enumerate(runs.items()):
        history = replay.file.history
        rows = history.sample(_MOST_POINTS)
        along = getattr(history, by)
        lines = {f"colony {colony}": costs for colony, costs in enumerate(history.cost.T)}
        if len(runs) > 1:
            lines = {name: history.cost.min(axis=1)}
        for offset, (label, costs) in enumerate(lines.items()):
            colour = palette.colony_colour(index + offset)
            axes.plot(
                along[rows], costs[rows], color=colour, drawstyle="steps-post", lw=1.3, label=f" {label}"
            )
        if len(runs) == 1 and len(syncs := along[np.isin(history.iteration, replay.syncs)]):
            marks = syncs[:: -(-len(syncs) // _MOST_POINTS)]
            height = np.full(len(marks), 0.02)
            axes.plot(
                marks,
                height,
                "|",
                color="grey",
                ms=6,
                mew=0.6,
                transform=axes.get_xaxis_transform(),
                label=" sync",
            )
    problem = next(iter(runs.values())).problem
    if problem.optimum and all(replay.problem.optimum == problem.optimum for replay in runs.values()):
        axes.axhline(problem.optimum, color=palette.INK, ls=":", lw=1, label=f" {problem.optimum_label}")
    axes.set(xlabel=by, yscale=problem.cost_scale)
    axes.set_ylabel(problem.cost_label, parse_math=False)
    if problem.cost_scale == "linear":
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    axes.xaxis.set_major_locator(MaxNLocator(integer=by == "iteration"))
    axes.spines[["top", "right"]].set_visible(False)
    handles, labels = axes.get_legend_handles_labels()
    shown = slice(None) if len(labels) <= 12 else slice(-2, None)
    legend = figure.legend(handles[shown], labels[shown], loc="outside right upper", frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def state(replay: Replay, iteration: int | None = None) -> Figure:
    """The best solution, the leader's pheromone, and expertise, before and after any sync that follows."""
    if not replay.checkpoints:
        return panels([answer(replay.result)])
    moment = Moment(replay, replay.iterations if iteration is None else iteration)
    layers = (
        "solution",
        "pheromone",
        *(("expertise", "shared") if moment.synced else ("visits", "expertise")),
    )
    return panels([moment.picture(layer) for layer in layers if layer in moment.layers])


def panels(shown: Sequence[Picture]) -> Figure:
    """One picture, or four."""
    side, (left, right, bottom, top) = math.isqrt(len(shown)), shown[0].bounds
    aspect = 0.6 if shown[0].axes else float(np.clip(abs(top - bottom) / (right - left), 0.45, 0.9))
    width = 11 if side > 1 else 8
    height = width / side * aspect + 0.9
    figure = Figure((width, side * height))
    for index, picture in enumerate(shown):
        row, column = divmod(index, side)
        inset, below = (0.14, 1.0) if picture.axes else (0.02, 0.55)
        place = (column + inset, side - 1 - row + below / height, 0.98 - inset, 1 - (below + 0.35) / height)
        axes = figure.add_axes(tuple(np.array(place) / side))
        painters.draw(axes, picture._replace(labels=None) if index else picture)
        note = picture.note if not index or picture.note != shown[0].note else ""
        figure.text(
            (column + 0.5) / side,
            (side - 1 - row + 0.05 / height) / side,
            textwrap.fill(note, 110),
            ha="center",
            size=6.5,
            parse_math=False,
        )
        figure.text(
            (column + 0.5) / side,
            (side - row - 0.25 / height) / side,
            picture.title,
            ha="center",
            size=10.5,
            parse_math=False,
        )
    return figure


def image(figure: Figure) -> Image.Image:
    figure.set_dpi(_DOTS_PER_INCH)
    canvas = FigureCanvasAgg(figure)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        canvas.draw()
    return Image.frombytes("RGBA", canvas.get_width_height(), bytes(canvas.buffer_rgba())).convert("RGB")
