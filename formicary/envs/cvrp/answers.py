"""Writing and reading routes: CVRPLIB's .sol, JSON, tables and maps."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from formicary.core.checks import InputError, PathLike
from formicary.envs.cvrp.checks import routes_in
from formicary.envs.cvrp.problem import CVRP
from formicary.envs.cvrp.routes import Routes
from formicary.envs.formats import headers
from formicary.envs.formats.files import Source, find, reading
from formicary.envs.formats.numbers import whole_if_so
from formicary.envs.formats.rows import WORKBOOKS, text_rows, workbook_rows
from formicary.envs.tsp.formats import answers

_ROUTE = re.compile(r"^[^\S\n]*route[^\S\n]*#?[^\S\n]*\d+[^\S\n]*:(.*)", re.I | re.M)


def _sol(problem: CVRP, score: dict[str, Any]) -> str:
    """Its customers count from 1, without the depot."""
    lines = [
        f"Route #{number}: {' '.join(str(stop + (stop < problem.depot)) for stop in route)}"
        for number, route in enumerate(score["routes"], 1)
    ]
    loads, lengths = (" ".join(map(str, score[name])) for name in ("loads", "route_lengths"))
    return "\n".join([*lines, f"Cost {score['length']}", f"Loads {loads}", f"Lengths {lengths}", ""])


def _itinerary(problem: CVRP, score: dict[str, Any]) -> answers.Itinerary:
    routes, stops = Routes.of_lists(problem, score["routes"]), problem.stops
    numbers = routes.numbers.tolist()
    first = {
        "route": (routes.numbers + 1).tolist(),
        "stop": (np.arange(len(numbers)) - routes.starts[numbers]).tolist(),
    }
    last = {
        "demand": list(map(whole_if_so, problem.demands[routes.tour].tolist())),
        "route_load": [score["loads"][number] for number in numbers],
        "route_length": [score["route_lengths"][number] for number in numbers],
    }
    facts = zip(
        routes.starts.tolist(), routes.sizes.tolist(), score["loads"], score["route_lengths"], strict=True
    )
    trips = [
        answers.Trip(
            range(start, start + size),
            True,
            {"name": f"Route {number}", "route": number, "load": load, "length": length, "unit": stops.unit},
        )
        for number, (start, size, load, length) in enumerate(facts, 1)
    ]
    return answers.Itinerary(answers.columns_of(stops, routes.tour.tolist(), routes.legs, first, last), trips)


def writer_for(problem: CVRP, path: PathLike) -> Callable[[dict[str, Any]], str]:
    ending = Path(path).suffix.lower()
    if ending == ".sol":
        return lambda score: _sol(problem, score)
    if ending == ".json":
        return lambda score: json.dumps(score, ensure_ascii=False)
    write = answers.itinerary_writer(problem.stops, path, "routes are", "CVRPLIB's .sol")
    return lambda score: write(_itinerary(problem, score))


def _stop(problem: CVRP, word: str, numbered: bool) -> int:
    return int(word) if numbered and word.isdecimal() else problem.stops.city_number("a route's stop", word)


def _from_rows(rows: list[list[str]], problem: CVRP) -> list[list[int]]:
    """Each names a route and a stop. A column stop that counts puts a route's rows in order."""
    for top, header in enumerate(rows[:10]):
        named = {cell.lower(): column for column, cell in enumerate(header)}
        vehicles = [named[name] for name in ("route", "vehicle", "truck", "tour") if name in named]
        body = [row + [""] * (len(header) - len(row)) for row in rows[top + 1 :]]
        orders = [
            named[name]
            for name in ("stop", "order", "sequence", "position")
            if name in named and all(row[named[name]].isdecimal() for row in body)
        ]
        numbered = "city" in named and all(row[named["city"]].isdecimal() for row in body)
        others = [each for role in ("name", "place", "id") for each in headers.columns_for(role, header)]
        places = [named["city"]] if numbered else [each for each in others if each not in vehicles + orders]
        if vehicles and (places or orders):
            routes: dict[str, list[int]] = {row[vehicles[0]]: [] for row in body}
            for row in sorted(body, key=lambda row: int(row[orders[0]])) if places and orders else body:
                routes[row[vehicles[0]]].append(_stop(problem, row[(places or orders)[0]], numbered))
            return list(routes.values())
    raise InputError("expected lines such as Route #1: 3 1 2, or a table with the columns route and name")


def _listed(source: Source, problem: CVRP) -> Any:
    if source.suffix in WORKBOOKS:
        return _from_rows([row.cells for row in workbook_rows(source, None)], problem)
    text = source.text()
    if text.lstrip().startswith(("{", "[")):
        content = source.json()
        return content.get("routes") if isinstance(content, dict) else content
    lines = [line.replace(",", " ").split() for line in _ROUTE.findall(text)]
    if not lines:
        return _from_rows([row.cells for row in text_rows(text)[0]], problem)
    for word in (word for words in lines for word in words):
        if not (word.isdecimal() and len(word) < 10 and int(word) <= problem.customers):
            raise InputError(f"{word[:40]!r} is no customer; they count from 1 to {problem.customers}")
    stops = [problem.depot, *range(problem.depot), *range(problem.depot + 1, problem.customers + 1)]
    return [[stops[int(word)] for word in words] for words in lines]


def load_routes(path: PathLike, problem: CVRP) -> Routes:
    """They must be feasible."""
    with reading(find(path)) as source:
        return routes_in(problem, _listed(source, problem))
