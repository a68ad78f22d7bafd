"""A TSP from any file or object, with the options that shape it."""

import csv
import os
import re
from collections.abc import Iterable
from typing import Any

from formicary import data
from formicary.core.checks import Array, InputError, PathLike, at_most, one_of
from formicary.envs.formats import headers
from formicary.envs.formats.files import Source, find, reading
from formicary.envs.formats.rows import WORKBOOKS
from formicary.envs.formats.tables import Table
from formicary.envs.tsp.checks import MAX_MATRIX_CITIES
from formicary.envs.tsp.formats import layouts, objects, stops, tours, tsplib
from formicary.envs.tsp.formats.reading import Reading
from formicary.envs.tsp.problem import METRICS, TSP

# What people mistake for a problem, by how such a file begins.
_OTHER_THINGS = {
    r"version [\d.]+\s+\d+\s+\S+\.map\s": "a Moving AI scenario; give its .map file and a --goal",
    r"\s*\S+\s+VEHICLE\s+NUMBER\s+CAPACITY": "a Solomon instance, whose time windows are not supported",
    r"HDF\n": "an HDF5 file; for a saved run, use formicary show or resume",
    r"PK\x03\x04": "a zip archive; unpack it or, if it is a workbook, end its name in .xlsx",
    r"\s*<(\?xml|gpx|kml|html|!DOCTYPE)": "XML or HTML; save the places as a table",
    r'\s*\{[^\[]*"(Feature|FeatureCollection)"': "GeoJSON; save the places as a table",
}


def is_tsplib(source: Source) -> bool:
    return source.suffix != ".csv" and tsplib.looks_like_tsplib(source.head)


def _contents(source: Source, how: Reading) -> Any:
    """A problem, a table, or the Python object that the file holds."""
    suffix, head, how.name = source.suffix, source.head, source.name
    if suffix in WORKBOOKS:
        return layouts.read_table(source, how)
    if suffix == ".npy":
        return source.array()
    for sign, thing in _OTHER_THINGS.items():
        if re.match(sign, head):
            raise InputError(f"this is {thing}")
    if not head.strip() and not source.is_large:
        raise InputError("the file is empty")
    if suffix == ".json" or re.match(r'\s*(\{\s*"|\[\s*[\[{])', head):
        if row := re.search(r"\[\s*\[([^\[\]]*)", head):
            at_most("cities in a matrix", row[1].count(",") + 1, MAX_MATRIX_CITIES)
        return source.json()
    if is_tsplib(source):
        tsplib.refuse_oversized(head)
        return tsplib.parse_instance(source.text(), how.name)
    return layouts.read_table(source, how)


def _read(source: Any, how: Reading, roads: TSP | None = None) -> TSP:
    contents = _contents(source, how) if isinstance(source, Source) else source
    if roads and not isinstance(contents, TSP):
        table = contents if isinstance(contents, Table) else objects.table_of(contents)
        if table and stops.lacks_positions(table):
            contents, roads = stops.without_positions(table, roads, how), None
    if not isinstance(contents, TSP):
        contents = (layouts if isinstance(contents, Table) else objects).problem_in(contents, how)
    how.refuse_unused()
    return stops.with_matrix(contents, roads) if roads else contents


def _roads(matrix: Any, how: Reading) -> TSP:
    """It takes the options that only a matrix can mean."""
    ignored = how.take_ignored()
    own = [name for name in ignored if name in ("durations", "distances")]
    if others := [name for name in ignored if name not in own]:
        how.options["ignore"] = others
    options = {"ignore": own or None, "directed": how.take("directed")}
    own_way = Reading("the matrix", how.open_path, _given(options))
    if isinstance(matrix, str | os.PathLike):
        with reading(find(matrix)) as source:
            roads = _read(source, own_way)
    else:
        roads = _read(matrix, own_way)
    if roads.matrix is None:
        raise InputError(f"matrix must hold distances, but is {roads!r}")
    return roads


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _measured(problem: TSP, distance: str) -> dict[str, Any]:
    """What changes when distances are taken from the coordinates in another way."""
    if problem.coordinates is None:
        raise InputError(f"{problem.name} has no coordinates to measure a distance on")
    one_of("distance", distance, [each for each in METRICS if each != "matrix"])
    if distance in ("geo", "great-circle") and problem.coordinates.shape[1] > 2:
        raise InputError(f"{problem.name} has three coordinates, and so does not lie on the globe")
    own_unit = problem.matrix is None and not problem.geographic and distance != "att"
    changes = {"metric": distance, "matrix": None, "unit": problem.unit if own_unit else None}
    first_axis = [name for name, values in problem.columns if values == 0]
    if distance == "great-circle" and not problem.geographic and headers.columns_for("x", first_axis):
        # On the globe, x is the longitude.
        columns = [(name, 1 - own if isinstance(own, int) else own) for name, own in problem.columns]
        return changes | {"coordinates": problem.coordinates[:, ::-1], "columns": columns}
    return changes | ({"coordinates": problem.positions} if distance == "great-circle" else {})


def _is_listed(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _pairs(edges: Any, labelled: bool) -> list[Any]:
    """The command line gives each as text, with a comma between the cities."""
    listed = edges if _is_listed(edges) else [edges]
    pairs = [
        next(csv.reader([each], skipinitialspace=True)) if isinstance(each, str) else each for each in listed
    ]
    return [list(map(str, pair)) if labelled and _is_listed(pair) else pair for pair in pairs]


def _first_tour(initial: Any, problem: TSP, labelled: bool) -> Any:
    """Labels count only if all are labels, so that a result's zero-based tour can be given back."""
    if isinstance(initial, str | os.PathLike):
        return load_tour(initial, problem)
    if not (labelled and problem.city_names and _is_listed(initial)):
        return initial
    labels = list(map(str, initial := list(initial)))
    return labels if set(labels) <= set(problem.city_names) else initial


def read_problem(source: Any, options: dict[str, Any], take_columns: Any = None) -> TSP:
    route = {name: options.pop(name) for name in ("start", "end", "open_path") if name in options}
    heat = {name: options.pop(name) for name in ("heuristic", "pheromone") if name in options}
    initial, fixed = options.pop("initial", None), options.pop("fixed_edges", None)
    distance, matrix = options.pop("distance", None), options.pop("matrix", None)
    if distance is not None and matrix is not None:
        raise InputError("give distance or matrix, not both")
    if labelled := not isinstance(source, TSP | Source | None):
        # The labels of a graph or a frame may be numbers or tuples, and names come before positions.
        route = {name: value if isinstance(value, bool) else str(value) for name, value in route.items()}
    how = Reading(
        "cities", bool(route.get("open_path")) or route.get("end") not in (None, route.get("start")), options
    )
    roads = None if matrix is None else _roads(matrix, how)
    how.stops, how.take_columns = roads.cities if roads else 0, take_columns or how.take_columns
    problem = _read(Source(find(data.DEFAULT_PROBLEM)) if source is None else source, how, roads)
    changes = route | heat | ({} if distance is None else _measured(problem, distance))
    if fixed is not None:
        own = [] if problem.fixed_edges is None else problem.fixed_edges.tolist()
        changes["fixed_edges"] = own + _pairs(fixed, labelled)
    if initial is not None:
        changes["initial"] = _first_tour(initial, problem, labelled)
    return problem.replace(**changes) if changes else problem


def load_tour(path: PathLike, problem: TSP | None = None) -> Array:
    """Zero-based cities from a tour file, or from a list of numbers or names.

    Give the `problem` for names, and if its file may number the cities otherwise than 1, 2, 3, ...
    """
    with reading(find(path)) as source:
        return tours.parse_tour(source.text(), problem)
