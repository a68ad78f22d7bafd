"""A TSP instance: its cities, how distance is measured, and where the route starts and ends."""

import dataclasses
import functools
import hashlib
import math
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Unpack

import numpy as np

from formicary import data
from formicary.core.checks import Array, InputError, PathLike, at_most, one_of, whole_number
from formicary.core.compiled.clock import Deadline
from formicary.core.registry import register
from formicary.envs.formats.files import Source
from formicary.envs.formats.numbers import whole_if_so
from formicary.envs.problem import CLEAR, NONE, POSSIBLE, Problem, QuickStart, Terrain, share_out
from formicary.envs.regions import split_plane
from formicary.envs.scene import Scene
from formicary.envs.tsp import fixed_edges, heat
from formicary.envs.tsp.checks import checked_coordinates, checked_matrix, tidy_name
from formicary.envs.tsp.costs import (
    METRICS,
    RESOLUTION,
    Costs,
    decimal_degrees,
    edge_lengths,
    in_space,
    norm_of,
)
from formicary.envs.tsp.initial import checked_initial
from formicary.envs.tsp.kd_tree import FEWEST_CITIES, KDTree
from formicary.envs.tsp.neighbours import CandidateEdges, Neighbourhood, spread_from
from formicary.envs.tsp.options import TourOptions
from formicary.envs.tsp.rules import TourRules

MAX_SLOTS = 400_000_000
_LIBRARIES = ("tsplib", "tsp-extra")


@register("tsp")
@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class TSP(Problem):
    """Cities given by `coordinates`, or by a `matrix` in which ``inf`` means no edge.

    Coordinates are x, y and perhaps z, or latitude and longitude for the metrics ``geo`` and
    ``great-circle``; with the latter and a matrix, they only place the cities on a map. `start` and
    `end` are city numbers; an `end` makes the route an open path. Every route uses the `fixed_edges`, which
    are pairs of cities; `initial` is a route to improve.
    """

    default_algorithm: ClassVar[str] = "focused"
    default_candidates: ClassVar[int] = 20
    cost_label: ClassVar[str] = "tour length"
    not_compared: ClassVar[tuple[str, ...]] = ("length", "unit")

    coordinates: Array | None = None
    matrix: Array | None = None
    metric: str = "euclidean"
    name: str = "cities"
    city_names: tuple[str, ...] | None = None
    start: int | None = None
    end: int | None = None
    open_path: bool = False
    node_numbers: Array | None = None  #: what a TSPLIB file calls the cities, if not 1, 2, 3, ...
    geographic: bool = False  #: whether the coordinates are latitudes and longitudes; the metric decides
    unit: str | None = None  #: of distances
    #: The user's table, by name of column: its cells, or the number of the axis that it holds.
    columns: tuple[tuple[str, tuple[str, ...] | int], ...] = ()
    heuristic: Array | None = None  #: a heat map in place of 1 / distance; it is kept as a list of edges
    pheromone: Array | None = None  #: one in proportion to which the first pheromone is laid
    fixed_edges: Any = None
    initial: Any = None

    def __post_init__(self) -> None:
        settle = functools.partial(object.__setattr__, self)
        if self.metric != "matrix":
            settle(
                "geographic", self.metric == "great-circle" or (self.metric == "geo" and self.matrix is None)
            )
        if self.coordinates is None:
            settle("geographic", False)
        else:
            settle(
                "coordinates", checked_coordinates(self.coordinates, self.geographic, self.metric != "geo")
            )
        if self.geographic and self.matrix is None:
            settle("unit", "km")
        settle(
            "columns",
            tuple((name, own if isinstance(own, int) else tuple(own)) for name, own in self.columns),
        )
        if self.matrix is not None:
            settle("matrix", checked_matrix(self.matrix))
            settle("metric", "matrix")
        elif self.coordinates is None or self.metric == "matrix":
            raise InputError("a TSP needs coordinates or a distance matrix")
        one_of("distance", self.metric, METRICS)
        if self.city_names is not None:
            settle("city_names", tuple(map(tidy_name, self.city_names)))
        for what, column in (("coordinates", self.coordinates), ("names", self.city_names)):
            if column is not None and len(column) != self.cities:
                raise InputError(f"there are {self.cities} cities but {len(column)} {what}")
        for label, values in self.heat_maps.items():
            settle(label, heat.checked_heat(values, self.cities, label))
        for label in ("start", "end"):
            if getattr(self, label) is not None:
                settle(label, self.city_number(label, getattr(self, label)))
        if self.end is not None:
            settle("open_path", self.end != self.start)
            settle("end", self.end if self.open_path else None)
        if self.fixed_edges is not None:
            settle("fixed_edges", fixed_edges.checked_edges(self, self.fixed_edges))
            _ = self.fixed_paths  # refuses those that no route can keep
        if self.initial is not None:
            settle("initial", checked_initial(self, self.initial))

    @property
    def heat_maps(self) -> dict[str, Array]:
        maps = {"heuristic": self.heuristic, "pheromone": self.pheromone}
        return {name: values for name, values in maps.items() if values is not None}

    @functools.cached_property
    def _numbers_by_name(self) -> dict[str, list[int]]:
        numbers: dict[str, list[int]] = {}
        for number, name in enumerate(self.city_names or ()):
            numbers.setdefault(name, []).append(number)
        return numbers

    def city_number(self, label: str, city: int | str) -> int:
        if isinstance(city, str):
            named = self._numbers_by_name.get(city := tidy_name(city), [])
            if len(named) == 1:
                return named[0]
            if named or not city.isdecimal():
                raise InputError(f"{label}: {len(named) or 'no'} cities are named {city!r}")
            city = int(city)
        return whole_number(label, city, 0, self.cities - 1)

    def __repr__(self) -> str:
        return f"<TSP {self.name}: {self.cities:,} cities, {self.metric}>"

    @classmethod
    def claim(cls, source: Any, options: Mapping[str, Any]) -> int:
        from formicary.envs.tsp.formats.sources import is_tsplib

        return CLEAR if isinstance(source, Source) and is_tsplib(source) else POSSIBLE

    @classmethod
    def read(cls, source: Any, **options: Unpack[TourOptions]) -> TSP:
        from formicary.envs.tsp.formats.sources import read_problem

        return read_problem(source, dict(options))

    def adjusted(self, **options: Any) -> TSP:
        return self.read(self, **options)

    @classmethod
    def environment_task(cls) -> Any:
        from formicary.envs.tsp.task import TourTask

        return TourTask

    @property
    def cities(self) -> int:
        return len(self.matrix if self.matrix is not None else self.coordinates)  # type: ignore[arg-type]

    def label(self, city: Any) -> str:
        """How a message refers to a city."""
        return repr(self.city_names[city]) if self.city_names else f"city {city}"

    @functools.cached_property
    def optimum(self) -> float | None:
        """The published optimal length, looked up by content, since names are not reliable."""
        found = (data.published_optimum(self.cities, self.fingerprint, each) for each in _LIBRARIES)
        return None if self.open_path else next(filter(None, found), None)

    def fingerprint(self) -> str:
        numbers = self.matrix if self.matrix is not None else self.coordinates
        fixed = b"" if self.fixed_edges is None else np.sort(self.fixed_edges).astype("<i4").tobytes()
        return hashlib.sha256(
            self.metric.encode() + np.asarray(numbers, "<f8").tobytes() + fixed
        ).hexdigest()[:16]

    @property
    def positions(self) -> Array | None:
        """The coordinates, with TSPLIB's degrees and minutes as decimal degrees."""
        return decimal_degrees(self.coordinates) if self.metric == "geo" else self.coordinates  # type: ignore[arg-type]

    @functools.cached_property
    def plane(self) -> Array | None:
        """The first two coordinates, east before north."""
        if self.coordinates is None:
            return None
        return self.coordinates[:, ::-1] if self.geographic else self.coordinates[:, :2]

    @functools.cached_property
    def infeasible_cost(self) -> float:
        """What search charges for a missing edge: more than any route without one."""
        if self.matrix is None or self.matrix.max() < math.inf:
            return math.inf
        return 2 * self.cities * (float(self.matrix.max(where=self.matrix < math.inf, initial=0)) or 1)

    @functools.cached_property
    def symmetric(self) -> bool:
        return self.matrix is None or bool(np.array_equal(self.matrix, self.matrix.T))

    @functools.cached_property
    def fixed_paths(self) -> list[list[int]]:
        return fixed_edges.fixed_paths(self, self.symmetric)

    @functools.cached_property
    def costs(self) -> Costs:
        metric = METRICS.index(self.metric)
        points, matrix = np.zeros((0, 3)), np.zeros((0, 0))
        if self.matrix is not None:
            matrix = (
                self.matrix
                if self.infeasible_cost == math.inf
                else np.minimum(self.matrix, self.infeasible_cost)
            )
            longest = float(matrix.max())
        else:
            points = in_space(self.coordinates, metric)  # type: ignore[arg-type]
            longest = (
                20_040.0
                if self.geographic
                else float(np.linalg.norm(np.ptp(points, axis=0), norm_of(metric)))
            )
        fixed = fixed_edges.links_along(self.fixed_paths, self.cities + self.open_path)
        dummy, tolerance = self.cities if self.open_path else NONE, (longest or 1) * RESOLUTION
        return Costs(metric, points, matrix, fixed, dummy, self.symmetric, tolerance, math.inf)

    @functools.cached_property
    def neighbourhood(self) -> Neighbourhood:
        return Neighbourhood(self.costs, self.plane if self.geographic else self.coordinates)

    def candidate_edges(self, candidates: int | Array, spread: bool = False) -> CandidateEdges:
        """So many for each city, or those of some saved lists."""
        if not isinstance(candidates, np.ndarray):
            count = min(candidates, self.cities)
            at_most("candidate edges", self.cities * count, MAX_SLOTS)
            maps = [heat.as_graph(edges, self.cities) for edges in self.heat_maps.values()]
            candidates = self.neighbourhood.candidates(
                count, spread, sum(maps[1:], *maps[:1]) if maps else None
            )
        return self.neighbourhood.edges(candidates)

    def terrain(self, candidates: int | Array | None = None, spread: bool = False) -> Terrain:
        if self.infeasible_cost < math.inf:
            from formicary.envs.tsp.connectivity import refuse_impossible

            refuse_impossible(self)
        chosen, lengths, reverse, heuristic = self.candidate_edges(
            self.default_candidates if candidates is None else candidates, spread
        )
        pheromone = None
        if self.heuristic is not None:
            heuristic = heat.heuristic_of(self.heuristic, chosen, heuristic, self.cities)
        if self.pheromone is not None and self.cities > 1:
            pheromone = heat.pheromone_of(self.pheromone, chosen, reverse, self.cities)
        size = len(chosen)
        behind = next((path for path in self.fixed_paths if self.cities in path), [self.cities])
        ending = np.array(
            behind[: behind.index(self.cities) + (self.open_path and self.start is not None)], np.int32
        )
        forced = fixed_edges.NO_LINKS if self.fixed_edges is None else self.costs.fixed
        mapped = self.matrix is None and self.cities >= FEWEST_CITIES
        tree = KDTree.of(self.costs.points) if mapped else KDTree.blank()
        rules = TourRules(self.costs, chosen, lengths, ending, forced, tree)
        return Terrain(
            rules,
            heuristic.ravel(),
            size,
            size,
            memory=tree.memory_needed(size),
            places=size,
            twins=reverse,
            row_length=chosen.shape[1],
            candidates=chosen,
            pheromone=pheromone,
            forces_moves=len(forced) > 0,
        )

    def quick_start(self, deadline: Deadline, colonies_in_turn: int, searching: bool) -> QuickStart | None:
        from formicary.envs.tsp import hurry

        needed = hurry.is_needed(self, deadline.left(), colonies_in_turn, searching)
        return hurry.quick_start(self, deadline) if needed else None

    def starts_in(self, terrain: Terrain, area: Array) -> Array:
        """An open path begins at its start, or else at the dummy node. No ant starts within a fixed path."""
        if self.open_path:
            return np.array([self.cities if self.start is None else self.start], np.int32)
        if not self.fixed_paths:
            return area
        entries = self.costs.fixed[:, fixed_edges.BACK] == NONE
        return area[entries[area]] if entries[area].any() else np.flatnonzero(entries)

    def zone(self, terrain: Terrain, colony: int, colonies: int) -> Array:
        return self.neighbourhood.sweep

    @functools.cached_property
    def _swept_plane(self) -> Array:
        assert self.plane is not None
        return self.plane[self.neighbourhood.sweep]

    def areas(self, terrain: Terrain, count: int, generator: np.random.Generator) -> list[Array]:
        if self.matrix is None:
            sweep = self.neighbourhood.sweep
            return [sweep[rows] for rows in split_plane(self._swept_plane, count, generator)]
        return share_out(spread_from(terrain.rules.candidates, int(generator.integers(self.cities))), count)

    def spots(self, cities: Array, generator: np.random.Generator) -> Array:
        """Where some cities lie. For a matrix, the distances from two of them stand in for that."""
        if self.matrix is None:
            return self.costs.points.take(cities, axis=0)
        return self.costs.matrix[np.ix_(generator.choice(cities, 2), cities)].T

    def solution_of(self, route: Array) -> Array:
        """A route as the colonies hold it: closed, and through the dummy node if it is an open path."""
        return np.concatenate([route, [self.cities] * self.open_path, route[:1]]).astype(np.int32)

    def route(self, solution: Array) -> Array:
        """A colony's solution as the user asked for it: from the start, and without the dummy node."""
        cycle = solution[:-1]
        first = self.cities if self.open_path else self.start or 0
        cycle = np.roll(cycle, -int(np.argmax(cycle == first)))
        if not self.open_path:
            return cycle
        path = cycle[1:]
        return path[::-1] if self.symmetric and (path[-1] == self.start or path[0] == self.end) else path

    def lacks_fixed_edge(self, solution: Array) -> bool:
        kept = fixed_edges.fixed_along(self.costs.fixed, solution, self.symmetric)
        return int(kept.sum()) < sum(len(path) - 1 for path in self.fixed_paths)

    def solution_near(self, route: Array) -> Array:
        """From any order of the cities, with its fixed edges and ends put in place."""
        if not self.lacks_fixed_edge(solution := self.solution_of(route)):
            return solution
        order = fixed_edges.keeping_paths(solution[:-1], self.fixed_paths)
        return np.append(order, order[0]).astype(np.int32)

    def legs(self, tour: Any) -> Array:
        """The lengths of the edges of a route through every city once, given as zero-based numbers."""
        order = np.asarray(tour)
        if order.dtype.kind not in "iu" or not np.array_equal(np.sort(order), np.arange(self.cities)):
            raise InputError(f"a tour must hold each of the {self.cities} cities exactly once")
        closed = not self.open_path and self.cities > 1
        tails, heads = (order, np.roll(order, -1)) if closed else (order[:-1], order[1:])
        if self.fixed_edges is not None:
            following, (first, second) = np.full(self.cities, NONE), self.fixed_edges.T
            following[tails] = heads
            kept = (following[first] == second) | (self.symmetric & (following[second] == first))
            for tail, head in self.fixed_edges[~kept][:1].tolist():
                raise InputError(
                    f"the tour lacks the fixed edge from {self.label(tail)} to {self.label(head)}"
                )
        return edge_lengths(self.costs, tails, heads) if self.matrix is None else self.matrix[tails, heads]

    def length(self, tour: Any) -> float:
        return math.fsum(self.legs(tour).tolist())

    def describe(self, tour: Any) -> dict[str, Any]:
        """A route's length, and its gap in percent where the optimum is known."""
        length = self.length(tour)
        return {"length": whole_if_so(length), "unit": self.unit, "gap": self.gap_of(length)}

    def describe_route(self, tour: Any) -> dict[str, Any]:
        described = {**self.describe(tour), "tour": np.asarray(tour).tolist()}
        return described | ({"names": [self.city_names[city] for city in tour]} if self.city_names else {})

    def score(self, solution: Array, cost: float) -> dict[str, Any]:
        score = self.describe_route(self.route(solution))
        if score["length"] == math.inf:
            raise InputError(f"{self.name}: found no route that avoids the missing edges; there may be none")
        return score

    def exact_cost(self, solution: Array, cost: float) -> float:
        return self.length(self.route(solution))

    as_answer = route

    def listing(self, score: Mapping[str, Any]) -> dict[str, list[Any]]:
        return {"Route": score.get("names", score["tour"])}

    def describe_slots(self, terrain: Terrain) -> Array:
        heads = terrain.rules.candidates
        slots = np.empty((2, *heads.shape), np.int64)
        slots[0], slots[1] = np.arange(len(heads))[:, None], heads
        return slots.reshape(2, -1).T

    def components(self, solution: Array) -> Array:
        edges = np.column_stack([solution[:-1], solution[1:]])
        return np.sort(edges) if self.symmetric else edges

    @functools.cached_property
    def chart(self) -> tuple[Array, float | None]:
        from formicary.envs.tsp.scenes import chart_of

        return chart_of(self)

    def scene(self, terrain: Terrain, solution: Array) -> Scene:
        from formicary.envs.tsp.scenes import tour_scene

        return tour_scene(self, terrain, solution)

    def answer_writer(self, path: PathLike) -> Callable[[dict[str, Any]], str]:
        from formicary.envs.tsp.formats.answers import writer_for

        return writer_for(self, path)

    def measure_answer(self, path: PathLike) -> dict[str, Any]:
        from formicary.envs.tsp.formats.sources import load_tour

        tour = load_tour(path, self)
        try:
            measured = self.describe(tour)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        if measured["length"] == math.inf:
            raise InputError(f"{path}: the tour uses a missing edge")
        return measured | {"tour": tour.tolist()}
