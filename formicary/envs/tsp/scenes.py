"""How stops and the routes through them look."""

import numpy as np

from formicary.core.checks import Array
from formicary.envs import embedding, palette
from formicary.envs.problem import Terrain
from formicary.envs.scene import EMPTY, Edges, Names, Points, Scene, Table, with_unit
from formicary.envs.tsp.costs import edge_lengths
from formicary.envs.tsp.problem import TSP


def chart_of(problem: TSP) -> tuple[Array, float | None]:
    """Where to draw the cities, and on a globe the width of a full circle."""
    if problem.positions is None:
        return embedding.on_plane(problem.matrix), None  # type: ignore[arg-type]
    if not problem.geographic:
        return problem.positions[:, :2], None
    latitudes, longitudes = problem.positions.T
    around = np.sort(longitudes % 360)
    west = around[np.diff(around, prepend=around[-1] - 360).argmax()]  # the map is cut at the widest gap
    narrowing = np.cos(np.radians(np.clip((latitudes.min() + latitudes.max()) / 2, -85, 85)))
    return np.column_stack([(longitudes % 360 - west) % 360 * narrowing, latitudes]), 360 * narrowing


def named(problem: TSP, cities: Array) -> Names:
    return Names(cities, problem.city_names or ())


def edges_of(problem: TSP, ends: Array, facts: Table = EMPTY) -> Edges:
    spots, period = problem.chart
    facts = {"from": named(problem, ends[:, 0]), "to": named(problem, ends[:, 1]), **facts}
    return Edges(spots, ends, facts=facts, period=period)


def scene_on(
    problem: TSP, terrain: Terrain, legs: Edges, visited: Array, stops: Array, facts: Table = EMPTY
) -> Scene:
    """`stops` has the number along its route of each city that is `visited`. The first of those is a star."""
    cities, numbers = np.arange(problem.cities, dtype=np.int32), np.zeros(problem.cities, np.int32)
    numbers[visited] = stops
    axes = () if problem.positions is None else problem.positions.T
    place = dict(zip(("latitude", "longitude") if problem.geographic else "xyz", axes, strict=False))
    facts = {"stop": numbers, "place": named(problem, cities), **facts, **place}
    landmarks = Points(legs.xy, problem.city_names or (), cities == visited[0], numbers, facts=facts)
    slots, marked = problem.describe_slots(terrain), None
    if problem.open_path:  # the dummy node is nowhere
        slots = slots[marked := slots.max(axis=1) < problem.cities]
    note = {0: embedding.NOTE, 2: "", 3: "Seen from above."}[len(place)]
    return Scene(legs, edges_of(problem, slots), landmarks, marked=marked, note=note)


def tour_scene(problem: TSP, terrain: Terrain, solution: Array) -> Scene:
    route, closed = problem.route(solution), not problem.open_path and problem.cities > 1
    visited, stops = np.append(route, route[: int(closed)]), np.arange(len(route) + closed, dtype=np.int32)
    tails, heads = visited[:-1], visited[1:]
    lengths = (
        edge_lengths(problem.costs, tails, heads) if problem.matrix is None else problem.matrix[tails, heads]
    )
    leg = with_unit("leg", problem.unit)
    legs = edges_of(problem, np.column_stack([tails, heads]), {leg: lengths})
    table: Table = {
        "stop": stops,
        "place": named(problem, visited),
        leg: np.append(np.nan, lengths),
        with_unit("so far", problem.unit): np.append(0, np.cumsum(lengths)),
    }
    scene = scene_on(problem, terrain, legs._replace(kinds=heads == route[0]), route, stops[: len(route)])
    legend = {"★ start": palette.GOAL_GREEN} | ({"return leg": palette.colony_colour(1)} if closed else {})
    return scene._replace(title="Best tour", legend=legend, tables={"Route": table})
