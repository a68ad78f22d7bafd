"""What a TSP takes, and what its result says."""

from collections.abc import Sequence
from typing import Annotated, Any, TypedDict

from formicary.core.options import Entry, Option


class PlaceOptions(TypedDict, total=False):
    distance: Annotated[
        str,
        Option(
            "euclidean, manhattan, chebyshev (all unrounded) or great-circle, whatever the file says.",
            metavar="METRIC",
        ),
    ]
    matrix: Annotated[
        str | Any, Option("The distances between the stops, such as OSRM's reply.", metavar="FILE")
    ]
    names: Annotated[str, Option("The column that names the cities.", metavar="COLUMN")]
    ignore: Annotated[
        str | Sequence[str], Option("Columns that shall not count.", metavar="COLUMN", repeatable=True)
    ]
    sheet: Annotated[str, Option("The sheet of a workbook.", metavar="NAME")]
    directed: Annotated[bool, Option("Whether listed edges are one-way.", flag="--directed/--undirected")]


class InitialOption(TypedDict, total=False):
    initial: Annotated[str | Any, Option("A first tour, or first routes, to improve.", metavar="FILE")]


class TourOptions(PlaceOptions, InitialOption, total=False):
    start: Annotated[str | Any, Option("The first city, by name or zero-based number.", metavar="CITY")]
    end: Annotated[str | Any, Option("The last city; makes the route an open path.", metavar="CITY")]
    open_path: Annotated[bool, Option("Do not return to the first city.", flag="--open")]
    fixed_edges: Annotated[
        str | Sequence[str] | Any,
        Option(
            "Two cities that must follow each other.",
            flag="--fixed-edge",
            metavar="CITY,CITY",
            repeatable=True,
        ),
    ]
    heuristic: Annotated[
        str | Any, Option("A heat map (cities, cities) to use in place of 1 / distance.", metavar="FILE.npy")
    ]
    pheromone: Annotated[
        str | Any, Option("A heat map by which the first pheromone is laid.", metavar="FILE.npy")
    ]


class TourScore:
    length = Entry[float]("TSP and routing: the length of all that is travelled.")
    unit = Entry[str | None]("The unit of the length or the makespan, if it is known.")
    gap = Entry[float | None]("Percent above the best published value, if there is one.")
    tour = Entry[list[int]]("TSP: the route, zero-based in the order of the input.")
    names = Entry[list[str]]("TSP: the route by name, if the cities have names.")
