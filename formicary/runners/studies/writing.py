"""A study's tables, as CSV and as Markdown, and its plots."""

import csv
import html
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from formicary.envs.formats.numbers import spreadsheet_text
from formicary.runners.studies.statistics import Groups
from formicary.runners.views.report import picture

Rows = Sequence[Mapping[str, Any]]


def _columns(rows: Rows) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def write_csv(path: Path, rows: Rows) -> None:
    def cell(value: Any) -> Any:
        return spreadsheet_text(value) if isinstance(value, str) else None if value != value else value

    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, _columns(rows))
        writer.writeheader()
        writer.writerows({name: cell(value) for name, value in row.items()} for row in rows)


def _markdown_cell(value: Any) -> str:
    if isinstance(value, str):
        return re.sub(r"([\\`*_\[\]|])", r"\\\1", html.escape(" ".join(value.split()), quote=False))
    if value is None or math.isnan(value):
        return ""
    return f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:,.{5 if abs(value) >= 1 else 3}g}"


def markdown_table(rows: Rows) -> str:
    columns = _columns(rows)
    lines = [
        columns,
        ["---"] * len(columns),
        *([_markdown_cell(row.get(name)) for name in columns] for row in rows),
    ]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) if rows else "Nothing to compare.\n"


def plot_costs(folder: Path, groups: Groups) -> str:
    """A box plot for each problem, and the Markdown that shows them."""
    links = []
    for number, problem in enumerate(dict.fromkeys(problem for problem, _ in groups), 1):
        costs = {name: figures["cost"] for (own, name), figures in groups.items() if own == problem}
        figure = Figure((8, 1.1 + 0.3 * len(costs)), layout="constrained")
        axes = figure.subplots()
        axes.boxplot(list(costs.values()), orientation="horizontal", widths=0.6)
        axes.set_yticks(range(1, len(costs) + 1), list(costs), parse_math=False)
        axes.invert_yaxis()
        axes.set_title(problem, parse_math=False)
        axes.set_xlabel("cost")
        picture(figure).save(folder / f"costs-{number}.png")
        links.append(f"![Costs on {_markdown_cell(problem)}](costs-{number}.png)\n")
    return "\n".join(links)
