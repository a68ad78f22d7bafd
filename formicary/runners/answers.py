"""Writing a result's tour for other programs."""

import os
from pathlib import Path

from formicary.envs.basics import InputError
from formicary.envs.tsp import tables, tsplib
from formicary.envs.tsp.problem import TSP
from formicary.runners.result import Result


def refuse_existing(path: str | os.PathLike[str]) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} exists already, and is not overwritten")
    if not Path(path).parent.is_dir():
        raise InputError(f"{path}: there is no folder {Path(path).parent}")


def write_tour(result: Result, path: str | os.PathLike[str]) -> None:
    """Write a new file: CSV if its name ends in ``.csv``, and otherwise a TSPLIB tour."""
    if not isinstance(result.problem, TSP):
        raise InputError(f"{result.problem.name} is not a TSP, so there is no tour to write")
    refuse_existing(path)
    if Path(path).suffix.lower() == ".csv":
        # Spreadsheets need the byte order mark to read accents.
        Path(path).write_text(tables.format_tour(result.problem, result.tour), "utf-8-sig")
    else:
        Path(path).write_text(tsplib.format_tour(result.problem.name, result.tour), "utf-8")
