"""How routes look: each vehicle has a colour."""

import numpy as np

from formicary.envs import palette
from formicary.envs.cvrp.routes import Routes
from formicary.envs.problem import Terrain
from formicary.envs.scene import Scene, Table, with_unit
from formicary.envs.tsp.scenes import edges_of, named, scene_on

_MOST_IN_LEGEND = 30


def routes_scene(routes: Routes, terrain: Terrain) -> Scene:
    problem, tour, vehicles = routes.problem, routes.tour, routes.numbers
    stops, heads, leg = problem.stops, np.roll(tour, -1), with_unit("leg", problem.stops.unit)
    numbers = np.arange(len(tour)) - routes.starts[vehicles]
    legs = edges_of(stops, np.column_stack([tour, heads]), {"vehicle": vehicles + 1, leg: routes.legs})
    scene = scene_on(
        stops, terrain, legs._replace(kinds=vehicles), tour, numbers, {"demand": problem.demands}
    )
    tables: dict[str, Table] = {
        "Vehicles": {
            "vehicle": np.arange(len(routes)) + 1,
            "customers": routes.sizes - 1,
            "load": routes.loads,
            with_unit("length", stops.unit): routes.lengths,
        },
        "Routes": {
            "vehicle": vehicles + 1,
            "stop": numbers + 1,
            "place": named(stops, heads),
            "demand": problem.demands[heads],
            leg: routes.legs,
        },
    }
    listed = range(len(routes) * (len(routes) <= _MOST_IN_LEGEND))
    legend = {"★ depot": palette.GOAL_GREEN} | {
        f"vehicle {each + 1}": palette.colony_colour(each) for each in listed
    }
    return scene._replace(title="Best routes", legend=legend, tables=tables)
