"""A study's plots. A configuration has the same colour in all."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from formicary.core.checks import Array
from formicary.envs.palette import INK, colony_colour
from formicary.runners.studies.curves import Histories
from formicary.runners.studies.statistics import MeanRanks
from formicary.runners.studies.tables import markdown_text
from formicary.runners.views.figures import image

_TIMES = 200


def saved(figure: Figure, stem: Path, title: str) -> str:
    """As PNG and PDF. Returns the Markdown that shows it."""
    image(figure).save(stem.with_suffix(".png"))
    figure.set_layout_engine("none")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(stem.with_suffix(".pdf"))
    return f"![{markdown_text(title)}]({stem.name}.png)\n"


def _rows(names: Sequence[str], title: str) -> tuple[Figure, Axes]:
    figure = Figure((8, 1.2 + 0.3 * len(names)), layout="constrained")
    axes = figure.subplots()
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.set_title(title, parse_math=False)
    return figure, axes


def costs(problem: str, by_configuration: Mapping[str, Array]) -> Figure:
    figure, axes = _rows(list(by_configuration), problem)
    rows = list(range(len(by_configuration)))
    axes.boxplot(
        list(by_configuration.values()),
        positions=rows,
        orientation="horizontal",
        widths=0.6,
        manage_ticks=False,
    )
    axes.set_xlabel("cost")
    return figure


def ranks(found: MeanRanks) -> Figure:
    figure, axes = _rows(list(found.means), f"{found.problems} problems; Friedman's test: p = {found.p:.2g}")
    axes.errorbar(
        list(found.means.values()),
        range(len(found.means)),
        xerr=found.critical / 2,
        fmt="o",
        color=INK,
        capsize=3,
    )
    axes.set_xlabel("mean rank; two differ where their bars do not overlap (Nemenyi, 5%)")
    return figure


def _against_time(histories: Histories, panels: int) -> tuple[Figure, Sequence[Axes], Array]:
    """With times from the first answer of any trial to the last end."""
    figure, names = Figure((5 + 3 * panels, 3.4), layout="constrained"), list(histories.trials)
    seconds = np.concatenate(
        [own[[0, -1], 1] for trials in histories.trials.values() for own in trials]
    ).clip(1e-5)
    times = np.geomspace(seconds.min() / 1.2, seconds.max() * 1.2, _TIMES)
    every = figure.subplots(1, panels, squeeze=False, sharey=True)[0]
    for axes in every:
        axes.set(xscale="log", xlabel="seconds", xlim=times[[0, -1]])
        decades = np.log10(times[-1] / times[0])
        axes.xaxis.set_major_locator(
            LogLocator(subs=(1,) if decades > 3 else (1, 3) if decades > 1 else (1, 1.5, 2, 3, 5, 7))
        )
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.grid(alpha=0.3)
    lines = [Line2D([], [], color=colony_colour(index)) for index in range(len(names))]
    legend = figure.legend(lines, [f" {name}" for name in names], loc="outside right center", frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure, list(every), times


def quality(histories: Histories) -> Figure:
    figure, (axes,), times = _against_time(histories, 1)
    for index, name in enumerate(histories.trials):
        values, optimum = histories.costs_at(name, times), histories.optima[name]
        if histories.has_optimum and optimum:
            values = 100 * (values / optimum - 1)
        low, high = np.quantile(values, (0.25, 0.75), axis=0, method="nearest")
        axes.step(times, np.median(values, axis=0), where="post", color=colony_colour(index))
        axes.fill_between(times, low, high, step="post", color=colony_colour(index), alpha=0.2, lw=0)
    if histories.has_optimum:
        axes.set_yscale("symlog", linthresh=0.1, linscale=0.5, subs=(2, 5))
        axes.set_ylim(bottom=min(-0.01, axes.dataLim.y0))
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.set_ylabel("gap, %" if histories.has_optimum else "cost")
    axes.set_title(f"{histories.problem}: median and quartiles", parse_math=False)
    return figure


def targets(histories: Histories, gaps: Sequence[float]) -> Figure:
    figure, panels, times = _against_time(histories, len(gaps))
    reference = "optimum" if histories.has_optimum else "best found"
    for axes, gap in zip(panels, gaps, strict=True):
        for index, seconds in enumerate(histories.seconds_to(gap).values()):
            axes.step(
                times, (seconds[:, None] <= times).mean(axis=0), where="post", color=colony_colour(index)
            )
        axes.set_title(f"{histories.problem}: within {gap:g}% of the {reference}", size=10, parse_math=False)
    panels[0].set(ylabel="share of the trials", ylim=(-0.03, 1.03))
    return figure
