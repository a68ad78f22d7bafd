"""From whatever names a problem to the problem itself."""

import io
import json
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from formicary import data
from formicary.envs.basics import Array, InputError, PathLike, at_most, one_of
from formicary.envs.formats import headers
from formicary.envs.formats.files import Source, reading
from formicary.envs.formats.rows import WORKBOOKS
from formicary.envs.formats.tables import Table
from formicary.envs.grid import maps
from formicary.envs.grid.problem import Gridworld
from formicary.envs.problem import Problem
from formicary.envs.tsp.checks import MAX_MATRIX_CITIES, as_numbers
from formicary.envs.tsp.formats import layouts, objects, stops, tours, tsplib
from formicary.envs.tsp.formats.reading import Reading
from formicary.envs.tsp.problem import METRICS, TSP

_SUFFIXES = ("", ".tsp", ".atsp", ".csv", ".tsv", ".txt", ".map")
# What people mistake for a problem, by how such a file begins.
_OTHER_THINGS = {
    r"version [\d.]+\s+\d+\s+\S+\.map\s": "a Moving AI scenario; give its .map file and a --goal",
    r"HDF\n": "an HDF5 file; for a saved run, use formicary show or resume",
    r"PK\x03\x04": "a zip archive; unpack it or, if it is a workbook, end its name in .xlsx",
    r"\s*<(\?xml|gpx|kml|html|!DOCTYPE)": "XML or HTML; save the places as a table",
    r'\s*\{[^\[]*"(Feature|FeatureCollection)"': "GeoJSON; save the places as a table",
}


def download_folder() -> Path:
    return platformdirs.user_cache_path("formicary") / "tsplib"


def find(name: PathLike) -> Path:
    """A file, a bundled name, a name under ``FORMICARY_DATA``, or one that was downloaded."""
    if os.path.exists(name) and not os.path.isdir(name):
        return Path(name)
    listed = [Path(each) for each in os.environ.get("FORMICARY_DATA", "").split(os.pathsep) if each]
    for folder in (data.FOLDER, *listed, download_folder()):
        for suffix in _SUFFIXES:
            for packing in ("", ".gz"):
                if os.path.isfile(path := folder / f"{name}{suffix}{packing}"):
                    return path
    if any(Path(str(name)).stem == Path(row["file"]).stem for row in data.catalogue()):
        raise InputError(f"{name}: no such file; get it with: formicary download {Path(str(name)).stem}")
    raise InputError(f"{name}: no such file, bundled problem or name under FORMICARY_DATA")


def _json(source: Source) -> Any:
    if row := re.search(r"\[\s*\[([^\[\]]*)", source.head):
        at_most("cities in a matrix", row[1].count(",") + 1, MAX_MATRIX_CITIES)
    try:
        return json.loads(source.text())
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"not valid JSON: {error}") from None


def _npy(source: Source) -> Array:
    try:
        mapped = source.path.suffix.lower() == ".npy"  # so that its shape is known before it is read
        return np.load(source.path, "r") if mapped else np.load(io.BytesIO(source.content()))
    except ValueError as error:
        raise InputError(f"this is no array of numbers: {error}") from None


def _contents(source: Source, how: Reading, goals: Sequence[Any]) -> Any:
    """A problem, a table, or the Python object that the file holds."""
    suffix, head, how.name = source.suffix, source.head, source.name
    if suffix in WORKBOOKS:
        return layouts.read_table(source, how)
    if suffix == ".npy":
        return _npy(source)
    for sign, thing in _OTHER_THINGS.items():
        if re.match(sign, head):
            raise InputError(f"this is {thing}")
    if not head.strip() and not source.is_large:
        raise InputError("the file is empty")
    if suffix == ".json" or re.match(r'\s*(\{\s*"|\[\s*[\[{])', head):
        return _json(source)
    if suffix != ".csv" and tsplib.looks_like_tsplib(head):
        tsplib.refuse_oversized(head)
        return tsplib.parse_instance(source.text(), how.name)
    drawn = suffix == ".map" or (suffix not in (".csv", ".tsv") and maps.looks_like_map(head))
    if drawn or (goals and maps.is_occupancy_table(head)):
        return maps.parse_map(source.text(maps.MAX_BYTES), how.name, goals)
    return layouts.read_table(source, how)


def _interpret(contents: Any, how: Reading, goals: Sequence[Any], roads: TSP | None) -> Problem:
    if goals and not isinstance(contents, Problem):
        cells = (
            contents.numbers(range(len(contents.columns)))
            if isinstance(contents, Table)
            else as_numbers(contents, "a map")
        )
        if cells.ndim == 2 and np.isin(cells, (0, 1, 2)).all():
            contents = Gridworld.with_goals(cells, goals, name=how.name)
    if roads and not isinstance(contents, Problem):
        table = contents if isinstance(contents, Table) else objects.table_of(contents)
        if table and stops.lacks_positions(table):
            contents, roads = stops.without_positions(table, roads, how), None
    if not isinstance(contents, Problem):
        contents = (layouts if isinstance(contents, Table) else objects).problem_in(contents, how)
    how.refuse_unused()
    return stops.with_matrix(contents, roads) if roads and isinstance(contents, TSP) else contents


def _read(problem: Any, how: Reading, goals: Sequence[Any] = (), roads: TSP | None = None) -> Problem:
    if not isinstance(problem, str | os.PathLike):
        return _interpret(problem, how, goals, roads)
    with reading(find(problem)) as source:
        return _interpret(_contents(source, how, goals), how, goals, roads)


def _roads(matrix: Any, how: Reading) -> TSP:
    """It takes the options that only a matrix can mean."""
    ignored = how.take_ignored()
    own = [name for name in ignored if name in ("durations", "distances")]
    if others := [name for name in ignored if name not in own]:
        how.options["ignore"] = others
    options = {"ignore": own or None, "directed": how.take("directed")}
    roads = _read(matrix, Reading("the matrix", how.open_path, _given(options)))
    if not isinstance(roads, TSP) or roads.matrix is None:
        raise InputError(f"matrix must hold distances, but is {roads!r}")
    return roads


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _measured(problem: TSP, distance: str) -> dict[str, Any]:
    """What changes when distances are taken from the coordinates in another way."""
    if problem.coordinates is None:
        raise InputError(f"{problem.name} has no coordinates to measure a distance on")
    one_of("distance", distance, [each for each in METRICS if each != "matrix"])
    own_unit = problem.matrix is None and not problem.geographic and distance != "att"
    changes = {"metric": distance, "matrix": None, "unit": problem.unit if own_unit else None}
    first_axis = [name for name, values in problem.columns if values == 0]
    if distance == "great-circle" and not problem.geographic and headers.columns_for("x", first_axis):
        # On the globe, x is the longitude.
        columns = [(name, 1 - own if isinstance(own, int) else own) for name, own in problem.columns]
        return changes | {"coordinates": problem.coordinates[:, ::-1], "columns": columns}
    return changes | ({"coordinates": problem.positions} if distance == "great-circle" else {})


def load(
    problem: Any = None,
    *,
    distance: str | None = None,
    start: Any = None,
    end: Any = None,
    open_path: bool | None = None,
    matrix: Any = None,
    names: str | None = None,
    ignore: str | Sequence[str] | None = None,
    sheet: str | None = None,
    directed: bool | None = None,
    goals: Iterable[tuple[int, int]] | None = None,
    move_costs: Any = None,
) -> Problem:
    """A problem from a path, a name, an array, a data frame, a graph, a list of edges or another problem.

    For a TSP: `distance`, `start`, `end` and `open_path` shape the route, and `matrix` gives the
    distances between a list of stops. In a table, `names` is the column that names the cities and
    `ignore` lists columns that shall not count; `sheet` chooses within a workbook, and `directed`
    says whether listed edges are one-way. For a gridworld: `goals`, which are added to those on the
    map, and `move_costs`. docs/problems.md has the formats.
    """
    if not isinstance(goals, Iterable | None):
        raise InputError(f"goals must be a list of rows and columns, not {goals!r}")
    goals = [] if goals is None else list(goals)
    if distance is not None and matrix is not None:
        raise InputError("give distance or matrix, not both")
    if not isinstance(problem, Problem | str | os.PathLike | None):
        # The labels of a graph or a frame may be numbers or tuples, and names come before positions.
        start, end = (city if isinstance(city, bool | None) else str(city) for city in (start, end))
    options = _given({"names": names, "ignore": ignore or None, "sheet": sheet, "directed": directed})
    how = Reading("cities", bool(open_path) or end not in (None, start), options)
    if isinstance(problem, Gridworld) and goals:
        others = problem.fields()
        problem = Gridworld.with_goals(others.pop("cells"), goals, **others)
    roads = None if matrix is None else _roads(matrix, how)
    how.stops = roads.cities if roads else 0
    problem = _read(data.DEFAULT_PROBLEM if problem is None else problem, how, goals, roads)

    route = {"distance": distance, "start": start, "end": end, "open_path": open_path, "matrix": roads}
    grid = {"goals": goals or None, "move_costs": move_costs}
    for kind, given in ((TSP, _given(route)), (Gridworld, _given(grid))):
        if given and not isinstance(problem, kind):
            raise InputError(f"{problem.name} is not a {kind.__name__}, so it takes no {' or '.join(given)}")
    changes = _given({"start": start, "end": end, "open_path": open_path, "move_costs": move_costs})
    if distance is not None:
        changes |= _measured(problem, distance)
    return problem.replace(**changes) if changes else problem


def load_tour(path: PathLike, problem: TSP | None = None) -> Array:
    """Zero-based cities from a tour file, or from a list of numbers or names.

    Give the `problem` for names, and if its file may number the cities otherwise than 1, 2, 3, ...
    """
    with reading(find(path)) as source:
        return tours.parse_tour(source.text(), problem)
