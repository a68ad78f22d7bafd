"""A routing problem: stops, of which one is the depot; their demands; and the limits of the fleet."""

import dataclasses
import functools
import hashlib
import math
import re
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Unpack

import numpy as np

from formicary import data
from formicary.core.checks import Array, InputError, PathLike, at_most
from formicary.core.options import options_of
from formicary.core.registry import register
from formicary.envs.cvrp import checks
from formicary.envs.cvrp.options import RoutingOptions
from formicary.envs.cvrp.routes import Routes
from formicary.envs.cvrp.rules import WAITING, Fleet, RouteRules
from formicary.envs.formats.files import Source
from formicary.envs.formats.numbers import whole_if_so
from formicary.envs.problem import NONE, SURE, Problem, Terrain
from formicary.envs.regions import split_plane
from formicary.envs.scene import Scene
from formicary.envs.tsp.costs import RESOLUTION, edge_lengths
from formicary.envs.tsp.options import PlaceOptions
from formicary.envs.tsp.problem import TSP

ROUNDING = 1e-12  #: the share by which a sum of fractions may pass a limit
_ROUTES_IN_AN_AREA, _CUSTOMERS_IN_AN_AREA = 8, 100  #: at least, or they could exchange too little
_OWN_OPTIONS = options_of(RoutingOptions).keys() - options_of(PlaceOptions).keys() - {"initial"}


@register("cvrp")
@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class CVRP(Problem):
    """Vehicles of one `capacity` leave the `depot`, meet each customer's demand in one visit, and return.

    `stops` is a `TSP`, points or a matrix. `initial` is a list of routes, each a list of zero-based stops.
    """

    file_endings: ClassVar[tuple[str, ...]] = (".vrp",)
    default_algorithm: ClassVar[str] = "annealing"
    default_candidates: ClassVar[int] = 24
    cost_label: ClassVar[str] = "length of the routes"
    optimum_label: ClassVar[str] = "best known"
    solutions_label: ClassVar[str] = "solutions"
    not_compared: ClassVar[tuple[str, ...]] = ("length", "unit")

    stops: TSP
    demands: Array
    capacity: float
    depot: int = 0
    vehicles: int | None = None
    longest_route: float | None = None
    initial: Any = None  #: it is kept as a giant tour
    name: str = "stops"

    def __post_init__(self) -> None:
        settle = functools.partial(object.__setattr__, self)
        if not isinstance(self.stops, TSP):
            settle("stops", TSP.read(self.stops))
        stops = self.stops
        if stops.open_path or stops.start is not None or stops.heat_maps:
            raise InputError("the stops of a routing problem take no start, end or heat map")
        if stops.fixed_edges is not None or stops.initial is not None:
            raise InputError("the stops of a routing problem take no fixed edges and no initial tour")
        if not self.customers:
            raise InputError("a routing problem needs a depot and at least one customer")
        at_most("customers", self.customers, checks.MAX_CUSTOMERS)
        for name in ("capacity", "vehicles", "longest_route"):
            if name == "capacity" or getattr(self, name) is not None:
                settle(name, options_of(RoutingOptions)[name].checked(getattr(self, name)))
        settle("depot", stops.city_number("depot", self.depot))
        settle("demands", checks.checked_demands(self.demands, stops, self.depot))
        checks.refuse_impossible(self)
        if self.initial is not None:
            giant = isinstance(self.initial, np.ndarray) and self.initial.ndim == 1
            try:
                listed = np.split(self.initial, np.flatnonzero(self.initial == self.depot)) if giant else None
                settle("initial", checks.routes_in(self, listed or self.initial).tour)
            except InputError as error:
                raise InputError(f"initial: {error}") from None

    def __repr__(self) -> str:
        return f"<CVRP {self.name}: {self.customers:,} customers, capacity {self.capacity:g}>"

    @classmethod
    def claim(cls, source: Any, options: Mapping[str, Any]) -> int:
        typed = isinstance(source, Source) and re.search(r"(?im)^[ \t]*TYPE[ \t:]*\w*VRP", source.head)
        return SURE * bool(typed or _OWN_OPTIONS & options.keys()) or super().claim(source, options)

    @classmethod
    def read(cls, source: Any, **options: Unpack[RoutingOptions]) -> CVRP:
        from formicary.envs.cvrp.reading import read_problem

        return read_problem(source, dict(options))

    def adjusted(self, **options: Any) -> CVRP:
        return self.read(self, **options)

    @classmethod
    def environment_task(cls) -> Any:
        from formicary.envs.cvrp.task import RouteTask

        return RouteTask

    @property
    def customers(self) -> int:
        return self.stops.cities - 1

    @functools.cached_property
    def fleet(self) -> Fleet:
        stops, whole = self.stops, bool((self.demands == np.floor(self.demands)).all())
        longest_edge = math.ceil(stops.costs.tolerance / RESOLUTION) + 1
        return Fleet(
            self.depot,
            self.capacity * (1 if whole else 1 + ROUNDING),
            min(self.vehicles or self.customers, self.customers),
            math.inf if self.longest_route is None else self.longest_route * (1 + ROUNDING),
            float(min(stops.infeasible_cost, 2.0 * stops.cities * longest_edge)),
        )

    @property
    def infeasible_cost(self) -> float:
        return self.fleet.penalty

    def depot_legs(self) -> tuple[Array, Array]:
        """The length from the depot to each stop, and back."""
        costs, everyone, depot = self.stops.costs, np.arange(self.stops.cities), np.array(self.depot)
        return edge_lengths(costs, depot, everyone), edge_lengths(costs, everyone, depot)

    def fingerprint(self) -> str:
        numbers = np.array([self.depot, self.capacity, *self.demands], "<f8")
        return hashlib.sha256(self.stops.fingerprint().encode() + numbers.tobytes()).hexdigest()[:16]

    @functools.cached_property
    def optimum(self) -> float | None:
        """The best published length, which is for a free number of routes of any length."""
        limited = self.vehicles is not None or self.longest_route is not None
        return None if limited else data.published_optimum(self.stops.cities, self.fingerprint, "cvrplib")

    def terrain(self, candidates: int | Array | None = None, spread: bool = False) -> Terrain:
        edges = self.stops.candidate_edges(self.default_candidates if candidates is None else candidates)
        return Terrain(
            RouteRules(self.stops.costs, self.fleet, self.demands, edges.heads),
            edges.heuristic.ravel(),
            self.stops.cities,
            2 * self.customers,
            memory=WAITING + self.stops.cities,
            places=self.stops.cities,
            twins=edges.reverse,
            row_length=edges.heads.shape[1],
            candidates=edges.heads,
        )

    def starts_in(self, terrain: Terrain, area: Array) -> Array:
        return np.array([self.depot], np.int32)

    def zone(self, terrain: Terrain, colony: int, colonies: int) -> Array:
        return self.stops.neighbourhood.sweep

    def areas(self, terrain: Terrain, count: int, generator: np.random.Generator) -> list[Array]:
        """Where the routes are few, several colonies have the same stops, each from another one on."""
        stops, sweep = self.stops, self.stops.neighbourhood.sweep
        routes = checks.fewest_vehicles(self.demands, self.capacity)
        distinct = max(1, min(count, routes // _ROUTES_IN_AN_AREA, self.customers // _CUSTOMERS_IN_AN_AREA))
        # The distances from two stops stand in for a map.
        plane = stops.costs.matrix[generator.choice(sweep, 2)].T if stops.plane is None else stops.plane
        areas = [sweep[rows] for rows in split_plane(plane[sweep], distinct, generator)]
        return [np.roll(areas[colony % distinct], colony // distinct) for colony in range(count)]

    def describe(self, routes: Routes) -> dict[str, Any]:
        length, listed, names = math.fsum(routes.legs.tolist()), routes.as_lists(), self.stops.city_names
        return {
            "length": whole_if_so(length),
            "unit": self.stops.unit,
            "gap": self.gap_of(length),
            "vehicles": len(routes),
            "routes": listed,
            "loads": [whole_if_so(float(f"{load:.15g}")) for load in routes.loads.tolist()],
            "route_lengths": list(map(whole_if_so, routes.lengths.tolist())),
        } | ({"route_names": [[names[stop] for stop in route] for route in listed]} if names else {})

    def score(self, solution: Array, cost: float) -> dict[str, Any]:
        routes = Routes.of_walk(self, solution)
        try:
            checks.refuse_infeasible(routes)
        except InputError as error:
            raise InputError(
                f"{self.name}: found no routes within the limits, and there may be none. In the best, {error}"
            ) from None
        return self.describe(routes)

    def exact_cost(self, solution: Array, cost: float) -> float:
        return math.fsum(Routes.of_walk(self, solution).legs.tolist())

    def as_answer(self, solution: Array) -> Array:
        return solution[solution != NONE]

    def listing(self, score: Mapping[str, Any]) -> dict[str, list[Any]]:
        facts = zip(
            score.get("route_names", score["routes"]), score["loads"], score["route_lengths"], strict=True
        )
        return {
            f"Route {number} (load {load:,.10g}, length {length:,.7g})": stops
            for number, (stops, load, length) in enumerate(facts, 1)
        }

    def describe_slots(self, terrain: Terrain) -> Array:
        return self.stops.describe_slots(terrain)

    def components(self, solution: Array) -> Array:
        return self.stops.components(self.as_answer(solution))

    def scene(self, terrain: Terrain, solution: Array) -> Scene:
        from formicary.envs.cvrp.scenes import routes_scene

        return routes_scene(Routes.of_walk(self, solution), terrain)

    def answer_writer(self, path: PathLike) -> Callable[[dict[str, Any]], str]:
        from formicary.envs.cvrp.answers import writer_for

        return writer_for(self, path)

    def measure_answer(self, path: PathLike) -> dict[str, Any]:
        from formicary.envs.cvrp.answers import load_routes

        return self.describe(load_routes(path, self))
