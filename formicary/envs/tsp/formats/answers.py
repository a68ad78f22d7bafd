"""Writing a route, in the format that a file's ending asks for."""

import csv
import functools
import io
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from formicary.core.checks import InputError, PathLike
from formicary.envs.formats.numbers import is_number, spreadsheet_text
from formicary.envs.tsp.formats import tsplib
from formicary.envs.tsp.problem import TSP

_MAPS = (".geojson", ".gpx")


def _columns(problem: TSP, tour: Sequence[int]) -> dict[str, list[Any]]:
    """A row for each stop. A leg leads from it to the next, and from the last back to the first."""
    columns: dict[str, list[Any]] = {"stop": list(range(len(tour))), "city": list(tour)}
    if problem.city_names:
        columns["name"] = [problem.city_names[city] for city in tour]
    axes = [] if problem.positions is None else problem.positions[list(tour)].T.tolist()
    columns |= zip(("latitude", "longitude") if problem.geographic else ("x", "y"), axes, strict=False)
    legs = [int(leg) if leg.is_integer() and leg < 2**53 else leg for leg in problem.legs(tour).tolist()]
    last: dict[str, list[Any]] = {"leg_distance": legs + [None] * (len(tour) - len(legs))}
    if problem.unit:
        last["unit"] = [problem.unit] * len(tour)
    for name, values in problem.columns:
        own = axes[values] if isinstance(values, int) else [values[city] for city in tour]
        if columns.get(name.lower()) != own:
            while name.casefold() in map(str.casefold, columns | last):
                name += " (input)"
            columns[name] = own
    return columns | last


def _table(problem: TSP, tour: Sequence[int], separator: str = ",") -> str:
    def cell(value: Any) -> Any:
        negative_number = isinstance(value, str) and value[:1] == "-" and is_number(value)
        return spreadsheet_text(value) if isinstance(value, str) and not negative_number else value

    columns, text = _columns(problem, tour), io.StringIO()
    rows = [map(cell, columns), *zip(*(map(cell, column) for column in columns.values()), strict=True)]
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return "\N{ZERO WIDTH NO-BREAK SPACE}" + text.getvalue()  # spreadsheets need this mark to read accents


def _stops_on_map(problem: TSP, tour: Sequence[int]) -> list[dict[str, Any]]:
    """In the order of travel, and so with the first again at the end of a closed tour."""
    columns = _columns(problem, tour)
    columns["longitude"] = [
        each if -180 <= each < 180 else (each + 180) % 360 - 180 for each in columns["longitude"]
    ]
    stops = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return stops if problem.open_path else [*stops, stops[0]]


def _lines(points: list[list[float]]) -> list[list[list[float]]]:
    """Cut where a leg crosses the date line, as RFC 7946 asks."""
    lines = [points[:1]]
    for (x, y), (next_x, next_y) in zip(points, points[1:] or points, strict=False):
        if abs(next_x - x) > 180:
            border = float(np.copysign(180, x))
            latitude = y + (next_y - y) * (border - x) / (next_x + 2 * border - x)
            lines[-1].append([border, latitude])
            lines.append([[-border, latitude]])
        lines[-1].append([next_x, next_y])
    return lines


def _geojson(problem: TSP, tour: Sequence[int]) -> str:
    def feature(kind: str, coordinates: Any, properties: Any) -> dict[str, Any]:
        return {
            "type": "Feature",
            "geometry": {"type": kind, "coordinates": coordinates},
            "properties": properties,
        }

    stops = _stops_on_map(problem, tour)
    points = [[stop["longitude"], stop["latitude"]] for stop in stops]
    lines, facts = (
        _lines(points),
        {"name": problem.name, "length": problem.length(tour), "unit": problem.unit},
    )
    route = feature("MultiLineString", lines, facts) if lines[1:] else feature("LineString", lines[0], facts)
    places = [feature("Point", point, stop) for point, stop in zip(points[: len(tour)], stops, strict=False)]
    return json.dumps({"type": "FeatureCollection", "features": [route, *places]}, ensure_ascii=False)


def _gpx(problem: TSP, tour: Sequence[int]) -> str:
    root = ElementTree.Element(
        "gpx", xmlns="http://www.topografix.com/GPX/1/1", version="1.1", creator="formicary"
    )
    route = ElementTree.SubElement(root, "rte")
    ElementTree.SubElement(route, "name").text = problem.name
    for stop in _stops_on_map(problem, tour):
        latitude, longitude = (
            np.format_float_positional(stop[axis], trim="0") for axis in ("latitude", "longitude")
        )
        point = ElementTree.SubElement(route, "rtept", lat=latitude, lon=longitude)
        ElementTree.SubElement(point, "name").text = stop.get("name", str(stop["city"]))
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True).decode() + "\n"


_WRITERS: dict[str, Callable[[TSP, Sequence[int]], str]] = {
    ".csv": _table,
    ".tsv": functools.partial(_table, separator="\t"),
    ".json": lambda problem, tour: json.dumps(problem.describe_route(tour), ensure_ascii=False),
    ".geojson": _geojson,
    ".gpx": _gpx,
    **dict.fromkeys((".tour", ".tsp", ".txt", ".opt", ".out", ".sol", ""), tsplib.format_tour),
}


def writer_for(problem: TSP, path: PathLike) -> Callable[[TSP, Sequence[int]], str]:
    if (ending := Path(path).suffix.lower()) not in _WRITERS:
        raise InputError(f"{path}: a tour is written as .csv, .tsv, .json, .geojson, .gpx or TSPLIB's .tour")
    if ending in _MAPS and not problem.geographic:
        raise InputError(f"{path}: this format needs latitudes and longitudes, and {problem.name} has none")
    return _WRITERS[ending]
