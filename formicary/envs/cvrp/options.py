"""What a routing problem takes, and what its result says."""

from typing import Annotated, Any

from formicary.core.options import Entry, Option
from formicary.envs.tsp.options import InitialOption, PlaceOptions


class RoutingOptions(PlaceOptions, InitialOption, total=False):
    capacity: Annotated[float, Option("Routing: what each vehicle can carry.", 1e-100, 1e15)]
    demands: Annotated[
        str | Any, Option("Routing: the column of demands, or in Python the numbers.", metavar="COLUMN")
    ]
    depot: Annotated[str | Any, Option("Routing: by name or zero-based number.", metavar="STOP")]
    vehicles: Annotated[int, Option("Routing: the most routes. Default: any number.", 1)]
    longest_route: Annotated[float, Option("Routing: the greatest length of a route.", 0)]


class RoutingScore:
    vehicles = Entry[int]("Routing: how many routes there are.")
    routes = Entry[list[list[int]]]("Routing: each one's customers, zero-based in the order of the input.")
    loads = Entry[list[float]]("Routing: of each route.")
    route_lengths = Entry[list[float]]("Routing: from the depot and back to it.")
    route_names = Entry[list[list[str]]]("Routing: the routes by name, if the stops have names.")
