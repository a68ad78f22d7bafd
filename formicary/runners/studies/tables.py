"""A study's tables, as CSV, Markdown and LaTeX."""

import csv
import html
import math
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from formicary.envs.formats.numbers import spreadsheet_text

Rows = Sequence[Mapping[str, Any]]
_SYMBOLS = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater", "|": "bar"}
_LATEX = str.maketrans(
    {sign: rf"\text{name}{{}}" for sign, name in _SYMBOLS.items()} | {sign: rf"\{sign}" for sign in "&%$#_{}"}
)


def _columns(rows: Rows) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def write_csv(path: Path, rows: Rows) -> None:
    def cell(value: Any) -> Any:
        return spreadsheet_text(value) if isinstance(value, str) else None if value != value else value

    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, _columns(rows))
        writer.writeheader()
        writer.writerows({name: cell(value) for name, value in row.items()} for row in rows)


def _cells(rows: Rows, escaped: Callable[[str], str]) -> list[list[str]]:
    """With the titles first."""

    def cell(value: Any) -> str:
        if isinstance(value, str):
            return escaped(" ".join(value.split()))
        if value is None or math.isnan(value):
            return ""
        return f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:,.{5 if abs(value) >= 1 else 3}g}"

    columns = _columns(rows)
    return [list(map(cell, columns)), *([cell(row.get(name)) for name in columns] for row in rows)]


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]|])", r"\\\1", html.escape(" ".join(text.split()), quote=False))


def markdown(rows: Rows) -> str:
    titles, *lines = _cells(rows, markdown_text)
    table = "".join(f"| {' | '.join(line)} |\n" for line in (titles, ["---"] * len(titles), *lines))
    return table if rows else "Nothing to compare.\n"


def latex(rows: Rows) -> str:
    """A tabular with the rules of the package booktabs."""
    if not rows:
        return "% Nothing to compare.\n"
    # The braces keep a row's first letter from being read as an argument of the line break before it.
    titles, *lines = (
        f"{{}}{' & '.join(line)} \\\\" for line in _cells(rows, lambda text: text.translate(_LATEX))
    )
    sides = "".join(
        "l" if any(isinstance(row.get(name), str) for row in rows) else "r" for name in _columns(rows)
    )
    return "\n".join(
        [
            rf"\begin{{tabular}}{{{sides}}}",
            r"\toprule",
            titles,
            r"\midrule",
            *lines,
            r"\bottomrule",
            r"\end{tabular}",
            "",
        ]
    )
