"""Matplotlib figures of a run. They need no pyplot and no screen."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from formicary.envs import palette
from formicary.runners.replay import Replay
from formicary.runners.views import painters
from formicary.runners.views.moments import Moment, moment_of

_MOST_POINTS = 2000


def convergence(replays: Replay | Mapping[str, Replay], by: str = "iteration") -> Figure:
    """Each colony's cost with its syncs marked, or the best cost of each of several named runs."""
    figure = Figure((11, 3.2), layout="constrained")
    axes = figure.subplots()
    runs = {"": replays} if isinstance(replays, Replay) else replays
    for index, (name, replay) in enumerate(runs.items()):
        history = replay.file.history
        spread = np.geomspace(1, max(1, len(history.cost)), _MOST_POINTS).round().astype(int)
        rows = np.unique(spread - 1)[: len(history.cost)]
        along = getattr(history, by)
        lines = {f"colony {colony}": costs for colony, costs in enumerate(history.cost.T)}
        if len(runs) > 1:
            lines = {name: history.cost.min(axis=1)}
        for offset, (label, costs) in enumerate(lines.items()):
            colour = palette.colony_colour(index + offset)
            axes.plot(
                along[rows], costs[rows], color=colour, drawstyle="steps-post", lw=1.3, label=f" {label}"
            )
        if len(runs) == 1 and len(syncs := along[history.synced.any(axis=1)]):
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
    axes.set(xlabel=by, ylabel=problem.cost_label, yscale=problem.cost_scale)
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
    """The best solution, the leading colony's pheromone, and expertise before and after the sync."""
    return draw_moment(replay, moment_of(replay, replay.iterations if iteration is None else iteration))


def draw_moment(replay: Replay, moment: Moment) -> Figure:
    scene = replay.scene(moment.solution)
    height, rows = (
        5.5 * float(np.clip(painters.aspect(scene.slots or scene.solution), 0.45, 1)) + 0.35,
        1 + (moment.pheromone is not None),
    )
    figure = Figure((11, rows * height))
    figure.subplots_adjust(0.01, 0.01, 0.99, 1 - 0.34 / (rows * height), 0.03, 0.4 / height)
    panels = figure.subplots(rows, rows, squeeze=False).ravel()
    titles = [f"{scene.title}{painters.solution(panels[0], scene)} at iteration {moment.iteration:,}"]
    if moment.pheromone is not None:
        painters.pheromone(panels[1], scene, moment.pheromone)
        painters.expertise(panels[2], scene, moment.before)
        painters.expertise(panels[3], scene, moment.after, moment.before)
        titles += [
            f"{replay.problem.table_label} of colony {moment.leader}",
            f"Expertise by colony{' before the sync' * moment.synced} (grey: several)",
            "After the sync (pale: now shared with others)"
            if moment.synced
            else "No sync follows this iteration",
        ]
    for axes, title in zip(panels, titles, strict=True):
        axes.set_title(title, fontsize=11, y=1, parse_math=False)
        if axes.get_xlabel():  # a chart, which needs room for its axes
            left, bottom, width, height = axes.get_position().bounds
            axes.set_position((left + 0.15 * width, bottom + 0.1 * height, 0.83 * width, 0.9 * height))
        else:
            axes.set_axis_off()
    return figure
