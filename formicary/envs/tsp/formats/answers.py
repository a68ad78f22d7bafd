"""Writing a route, in the format that a file's ending asks for."""

import functools
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from formicary.core.checks import Array, InputError, PathLike
from formicary.envs.formats.numbers import whole_if_so
from formicary.envs.formats.writing import table_text
from formicary.envs.tsp.formats import tsplib
from formicary.envs.tsp.problem import TSP

_MAPS = (".geojson", ".gpx")


class Trip(NamedTuple):
    rows: range
    closed: bool
    facts: dict[str, Any]  #: with its name


class Itinerary(NamedTuple):
    columns: dict[str, list[Any]]  #: with a row for each stop
    trips: list[Trip]


def columns_of(
    problem: TSP, tour: Sequence[int], legs: Array, first: dict[str, Any], others: dict[str, Any]
) -> dict[str, list[Any]]:
    """A leg leads from a stop to the next, and from the last of a closed trip back to its first."""
    columns: dict[str, list[Any]] = first | {"city": list(tour)}
    if problem.city_names:
        columns["name"] = [problem.city_names[city] for city in tour]
    axes = [] if problem.positions is None else problem.positions[list(tour)].T.tolist()
    columns |= zip(("latitude", "longitude") if problem.geographic else "xyz", axes, strict=False)
    last = others | {"leg_distance": [*map(whole_if_so, legs.tolist()), *[None] * (len(tour) - len(legs))]}
    if problem.unit:
        last["unit"] = [problem.unit] * len(tour)
    for name, values in problem.columns:
        own = axes[values] if isinstance(values, int) else [values[city] for city in tour]
        if columns.get(name.lower()) != own:
            while name.casefold() in map(str.casefold, columns | last):
                name += " (input)"
            columns[name] = own
    return columns | last


def _table(itinerary: Itinerary, separator: str = ",") -> str:
    return table_text(itinerary.columns, separator)


def _stops_on_map(itinerary: Itinerary, trip: Trip) -> list[dict[str, Any]]:
    """In the order of travel, and so with the first again at the end of a closed trip."""
    stops = [{name: column[row] for name, column in itinerary.columns.items()} for row in trip.rows]
    for stop in stops:
        if not -180 <= stop["longitude"] < 180:
            stop["longitude"] = (stop["longitude"] + 180) % 360 - 180
    return stops + stops[:1] * trip.closed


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


def _geojson(itinerary: Itinerary) -> str:
    def feature(kind: str, coordinates: Any, properties: Any) -> dict[str, Any]:
        return {
            "type": "Feature",
            "geometry": {"type": kind, "coordinates": coordinates},
            "properties": properties,
        }

    routes, places = [], []
    for trip in itinerary.trips:
        stops = _stops_on_map(itinerary, trip)
        points = [[stop["longitude"], stop["latitude"]] for stop in stops]
        lines = _lines(points)
        kind, shape = ("MultiLineString", lines) if lines[1:] else ("LineString", lines[0])
        routes.append(feature(kind, shape, trip.facts))
        places += [feature("Point", points[stop], stops[stop]) for stop in range(len(trip.rows))]
    return json.dumps({"type": "FeatureCollection", "features": routes + places}, ensure_ascii=False)


def _gpx(itinerary: Itinerary) -> str:
    root = ElementTree.Element(
        "gpx", xmlns="http://www.topografix.com/GPX/1/1", version="1.1", creator="formicary"
    )
    for trip in itinerary.trips:
        route, facts = ElementTree.SubElement(root, "rte"), trip.facts
        ElementTree.SubElement(route, "name").text = facts["name"]
        told = [f"{name} {facts[name]:.10g}" for name in ("load", "length") if name in facts]
        ElementTree.SubElement(route, "desc").text = f"{', '.join(told)} {facts['unit'] or ''}".strip()
        for stop in _stops_on_map(itinerary, trip):
            latitude, longitude = (
                np.format_float_positional(stop[axis], trim="0") for axis in ("latitude", "longitude")
            )
            point = ElementTree.SubElement(route, "rtept", lat=latitude, lon=longitude)
            ElementTree.SubElement(point, "name").text = stop.get("name", str(stop["city"]))
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True).decode() + "\n"


_WRITERS: dict[str, Callable[[Itinerary], str]] = {
    ".csv": _table,
    ".tsv": functools.partial(_table, separator="\t"),
    ".geojson": _geojson,
    ".gpx": _gpx,
}


def itinerary_writer(problem: TSP, path: PathLike, subject: str, own: str) -> Callable[[Itinerary], str]:
    """An error speaks of the `subject`, and of the family's `own` format."""
    if (ending := Path(path).suffix.lower()) not in _WRITERS:
        raise InputError(f"{path}: {subject} written as .csv, .tsv, .json, .geojson, .gpx or {own}")
    if ending in _MAPS and not problem.geographic:
        raise InputError(f"{path}: this format needs latitudes and longitudes, and {problem.name} has none")
    return _WRITERS[ending]


def _itinerary(problem: TSP, tour: Sequence[int]) -> Itinerary:
    rows, facts = (
        range(len(tour)),
        {"name": problem.name, "length": problem.length(tour), "unit": problem.unit},
    )
    columns = columns_of(problem, tour, problem.legs(tour), {"stop": list(rows)}, {})
    return Itinerary(columns, [Trip(rows, not problem.open_path, facts)])


def writer_for(problem: TSP, path: PathLike) -> Callable[[dict[str, Any]], str]:
    ending = Path(path).suffix.lower()
    if ending in (".tour", ".tsp", ".txt", ".opt", ".out", ".sol", ""):
        return lambda score: tsplib.format_tour(problem, score["tour"])
    if ending == ".json":
        return lambda score: json.dumps(problem.describe_route(score["tour"]), ensure_ascii=False)
    write = itinerary_writer(problem, path, "a tour is", "TSPLIB's .tour")
    return lambda score: write(_itinerary(problem, score["tour"]))
