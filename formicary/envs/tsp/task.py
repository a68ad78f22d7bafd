"""The TSP as an environment."""

import math
from typing import Any, ClassVar, NamedTuple

import numpy as np
from gymnasium import spaces

from formicary.core.checks import Array, InputError, at_most, one_of, whole_number
from formicary.core.compiled import compiled_methods, kernel, routine
from formicary.core.compiled.randomness import below, uniform
from formicary.envs.lanes import Lanes
from formicary.envs.loading import load
from formicary.envs.problem import HERE, NONE, STEPS, Walk, share_out, take_step
from formicary.envs.task import MAX_NUMBERS, Task
from formicary.envs.tsp.checks import MAX_CITIES, checked_instances
from formicary.envs.tsp.costs import Costs, edge_lengths
from formicary.envs.tsp.fixed_edges import NO_LINKS
from formicary.envs.tsp.kd_tree import KDTree
from formicary.envs.tsp.problem import TSP
from formicary.envs.tsp.rules import TourRules

_LAYOUTS = ("uniform", "clustered")
_UNIFORM, _CLUSTERED, FIXED, GIVEN = range(4)
_FARTHEST = 1e38  #: of a generator's coordinates


@routine
def _scatter(spots: Array, clustered: bool, stream: Array) -> None:
    """Cities in the unit square; in clusters, the first few are centres with the rest around them."""
    centres = int(math.sqrt(len(spots)) / 2) + 1 if clustered else len(spots)
    for city in range(centres):
        spots[city, 0], spots[city, 1] = uniform(stream), uniform(stream)
    for city in range(centres, len(spots)):
        centre = below(stream, centres)
        radius = 0.1 / math.sqrt(centres) * math.sqrt(-2 * math.log(1 - uniform(stream)))
        angle = 2 * math.pi * uniform(stream)
        for axis in range(2):
            offset = radius * math.sin(angle + axis * math.pi / 2)
            spots[city, axis] = 1 - abs(1 - abs(spots[centre, axis] + offset))  # mirrored at the border


@compiled_methods
class _TourWorld(NamedTuple):
    template: TourRules
    points: Array  #: by problem, as in `Costs`
    spots: Array  #: the cities as the agent sees them; but for a fixed problem, the same array
    penalties: Array  #: by problem, the cost of a masked action
    layout: int
    given: Array  #: the coordinates of problems that the lanes take in turn
    turns: Array  #: by lane, the number of its next one
    starts: Array  #: by lane, or -1 for any city
    firsts: Array  #: by lane, the first city of the present episode

    def rules_of(self, lane: int) -> TourRules:
        rules, costs = self.template, self.template.costs
        points = self.points[min(lane, len(self.points) - 1)]
        own = Costs(
            costs.metric,
            points,
            costs.matrix,
            costs.fixed,
            NONE,
            costs.symmetric,
            0.0,
            np.inf,
            costs.penalties,
        )
        return TourRules(own, rules.candidates, rules.lengths, rules.ending, rules.forced, rules.tree)

    def take(self, lane: int, points: Array) -> None:
        left, right, low, high = points[0, 0], points[0, 0], points[0, 1], points[0, 1]
        for city in range(len(points)):
            self.spots[lane, city, 0], self.spots[lane, city, 1] = x, y = points[city, 0], points[city, 1]
            left, right, low, high = min(left, x), max(right, x), min(low, y), max(high, y)
        self.penalties[lane] = math.hypot(np.float64(right) - left, np.float64(high) - low) or 1.0

    def generate(self, lane: int, stream: Array) -> None:
        if self.layout == FIXED or lane >= len(self.points):
            return
        if self.layout == GIVEN:
            self.take(lane, self.given[self.turns[lane] % len(self.given)])
            self.turns[lane] += len(self.points)
        else:
            _scatter(self.spots[lane], self.layout == _CLUSTERED, stream)
            self.penalties[lane] = math.sqrt(2)

    def draw_start(self, lane: int, stream: Array) -> int:
        return below(stream, self.spots.shape[1]) if self.starts[lane] == NONE else self.starts[lane]

    def price(self, lane: int, walk: Walk, action: int) -> float:
        if walk.allowed[action]:
            return take_step(self.rules_of(lane), walk, action)
        return self.penalties[min(lane, len(self.penalties) - 1)]

    def look(self, lane: int, walk: Walk) -> None:
        if walk.at[STEPS] == 0:
            self.firsts[lane] = walk.at[HERE]


@kernel
def _give(world: _TourWorld, chosen: Array, points: Array) -> None:
    for lane in range(len(chosen)):
        if chosen[lane]:
            world.take(lane, points[min(lane, len(points) - 1)])


def _instances(coordinates: Any) -> Array:
    """Of several problems, or of one. In double precision they would not fit the processor's cache."""
    return checked_instances(coordinates, np.float32, single=True)


class TourTask(Task):
    """Visit every city once, and return to the first.

    Observation: `coordinates`, as they are given or, for a `problem`, scaled into the unit square (for a
    matrix, `distances` scaled to at most 1); the `position` and the `first` city. Action: the next city; the
    last is the first again. Reward: minus the distance, on the scale of the observation. A masked action
    leaves the agent where it is and costs as much as the longest edge could. The episode terminates with the
    tour, and is truncated after twice as many steps as there are cities.
    """

    render_modes: ClassVar[list[str]] = ["rgb_array", "human"]
    options = ("problem", "distance", "cities", "layout", "coordinates", "generator", "start")
    instance_options = ("coordinates",)
    problem: TSP | None = None

    def __init__(self, lanes: int, shared: bool, start: Any = None, **source: Any) -> None:
        if "distance" in source and "problem" not in source:
            raise InputError("distance applies to a fixed problem; other cities are Euclidean")
        for name, fitting in (("problem", {"distance"}), ("coordinates", set()), ("generator", {"cities"})):
            if name in source and (others := [each for each in source if each not in {name, *fitting}]):
                rival = "a fixed problem" if name == "problem" else name
                raise InputError(f"{' and '.join(others)} cannot be given with {rival}")
        self._bounds = (0.0, 1.0)
        model, points, spots, penalties, layout, given = (
            self._fixed(lanes, **source) if "problem" in source else self._changing(lanes, shared, **source)
        )
        cities = spots.shape[1]
        self.actions, self.path_length, self.memory = cities, cities + 1, 1
        self.max_steps, self.trail_size = 2 * cities, cities**2
        if start is not None and shared:
            raise InputError("the agents have their own zones; give start or starts to reset instead")
        starts, start = np.full(lanes, NONE), model.start if start is None else start
        if start is not None:
            starts[:] = self.places(start, np.ones(lanes, bool), np.ndim(start) > 0)
        template = TourRules(
            model.costs,
            np.zeros((0, 0), np.uint32),
            np.zeros((0, 0)),
            np.zeros(0, np.int32),
            NO_LINKS,
            KDTree.blank(),
        )
        self.world = _TourWorld(
            template, points, spots, penalties, layout, given, np.arange(lanes), starts, starts.copy().clip(0)
        )

    def _fixed(self, lanes: int, problem: Any, distance: Any = None) -> tuple[Any, ...]:
        model = load(problem, distance=distance)
        if not isinstance(model, TSP) or model.open_path:
            raise InputError(f"this environment needs a TSP whose tours are closed, not {model!r}")
        if model.fixed_edges is not None or (
            model.matrix is None and model.costs.points.shape[1] > 2 + model.geographic
        ):
            raise InputError(
                f"this environment takes neither fixed edges nor a third coordinate, as in {model!r}"
            )
        self.problem, cities = model, model.cities
        at_most(
            "numbers in an observation", lanes * cities * (2 if model.matrix is None else cities), MAX_NUMBERS
        )
        spots = np.zeros((1, cities, 2), np.float32)
        if model.plane is not None:
            spots[0] = (model.plane - model.plane.min(axis=0)) / (np.ptp(model.plane, axis=0).max() or 1)
        self.reward_scale, penalty = _scale_and_penalty(model)
        return model, model.costs.points[None], spots, np.array([penalty]), FIXED, spots[:0]

    def _changing(
        self,
        lanes: int,
        shared: bool,
        cities: int = 20,
        layout: str = "uniform",
        coordinates: Any = None,
        generator: Any = None,
    ) -> tuple[Any, ...]:
        given, kind = np.zeros((0, 0, 2), np.float32), _LAYOUTS.index(one_of("layout", layout, _LAYOUTS))
        if coordinates is not None:
            given, kind = _instances(coordinates).copy(), GIVEN
            cities, self._bounds = given.shape[1], (float(given.min(initial=0)), float(given.max(initial=1)))
        at_most("cities in all", lanes * whole_number("cities", cities, 2, MAX_CITIES), MAX_NUMBERS // 10)
        points = np.zeros((1 if shared else lanes, cities, 2), np.float32)
        if generator is not None:
            if not callable(generator):
                raise InputError(f"generator must be a function of (random, count), not {generator!r}")
            given, kind, self.generator, self._bounds = (
                points.copy(),
                GIVEN,
                generator,
                (-_FARTHEST, _FARTHEST),
            )
        return TSP(np.eye(2)), points, points, np.ones(len(points)), kind, given

    def fitting(self, coordinates: Any, counts: set[int], origin: str) -> Array:
        points = _instances(coordinates)
        if len(points) not in counts or points.shape[1] != self.actions:
            wanted = (max(counts), self.actions, 2)
            raise InputError(f"{origin} must have the shape {wanted}, not {np.shape(coordinates)}")
        return points

    def give(self, chosen: Array, **instances: Any) -> None:
        if self.problem:
            raise InputError("coordinates cannot be given with a fixed problem")
        _give(self.world, chosen, self.fitting(instances["coordinates"], {1, len(chosen)}, "coordinates"))

    def supply(self, chosen: Array, random: np.random.Generator) -> None:
        if count := len(lanes := np.flatnonzero(chosen[: len(self.world.given)])):
            self.world.given[lanes] = self.fitting(
                self.generator(random, count), {count}, "what generator returns"
            )

    def rewind(self, lanes: list[int]) -> None:
        self.world.turns[lanes] = lanes

    def problem_of(self, lane: int) -> TSP:
        return self.problem or TSP(self.world.points[min(lane, len(self.world.points) - 1)], name="random")

    def sights(self, lanes: Lanes) -> dict[str, tuple[spaces.Space[Any], Array]]:
        name, seen = "coordinates", self.world.spots
        if self.problem and self.problem.matrix is not None:
            scaled = np.minimum(self.problem.matrix * self.reward_scale, 1)
            name, seen = "distances", scaled.astype(np.float32)[None]
        low, high = map(np.float32, self._bounds)
        by_lane = np.broadcast_to(seen, (len(lanes.at), *seen.shape[1:]))
        return {
            name: (spaces.Box(low, high, seen.shape[1:], np.float32), by_lane),
            "position": (spaces.Discrete(self.actions), lanes.at[:, HERE]),
            "first": (spaces.Discrete(self.actions), self.world.firsts),
        }

    def place(self, start: Any, lane: int = 0) -> int:
        return whole_number("start", start, 0, self.actions - 1)

    def places(self, start: Any, chosen: Array, each: bool) -> Any:
        if not each:
            return self.place(start)
        cities = np.asarray(start)
        if cities.shape != chosen.shape or cities.dtype.kind not in "iu":
            raise InputError(f"start must be one city or {len(chosen)}, as whole numbers, not {start!r}")
        for extreme in (cities[chosen].min(initial=0), cities[chosen].max(initial=0)):
            self.place(extreme.item())
        return cities

    def zones(self, count: int) -> list[Array]:
        return share_out(np.argsort(self.world.spots[0, :, 0], kind="stable"), count)

    def outcome(self, lanes: Lanes, finished: Array) -> dict[str, Array]:
        wasted = lanes.steps[finished] - self.actions
        lengths = lanes.spent[finished] - wasted * self.world.penalties.take(finished, mode="clip")
        tours = lanes.paths[finished, :-1]
        if self.problem and self.problem.matrix is not None:  # where a missing edge is infinite
            lengths = self.problem.matrix[tours, lanes.paths[finished, 1:]].sum(axis=1)
        elif self.problem and wasted.any():  # measured again, free of the penalties' rounding
            lengths = edge_lengths(self.problem.costs, tours, lanes.paths[finished, 1:]).sum(axis=1)
        outcome = {"length": lengths, "tour": tours}
        if self.problem and self.problem.optimum:
            outcome["gap"] = self.problem.gap_of(lengths)
        return outcome

    def trail_marks(self, before: Array, after: Array) -> Array:
        marks = before * self.actions + after
        return (
            np.append(marks, after * self.actions + before) if self.world.template.costs.symmetric else marks
        )

    def trail_in_sight(self, lanes: Lanes) -> Array:
        return lanes.at[:, HERE, None] * self.actions + np.arange(self.actions)

    def draw(self, lanes: Lanes, shown: range, mode: str, trail: Array | None, colony: Any) -> Array:
        paths = [lanes.paths[lane, : lanes.at[lane, STEPS] + 1] for lane in shown]
        return self.draw_paths(shown[0], paths, trail, colony)

    def draw_paths(self, lane: int, paths: list[Array], trail: Array | None, colony: Any) -> Array:
        from formicary.envs.tsp.drawing import draw_tours

        edges, levels = np.zeros((2, 0), int), np.zeros(0)
        if colony is not None:
            heads = colony.terrain.rules.candidates
            edges = np.array([np.repeat(np.arange(len(heads)), heads.shape[1]), heads.ravel()])
            levels = (colony.pheromone - colony.pheromone.min()) / (np.ptp(colony.pheromone) or 1)
        elif trail is not None:
            edges, levels = np.array(np.divmod(np.flatnonzero(trail), self.actions)), trail[trail != 0]
        return draw_tours(self.problem_of(lane), paths, edges, levels)


def _scale_and_penalty(problem: TSP) -> tuple[float, float]:
    """What turns a distance into the observation's units, and a cost that no edge exceeds."""
    if problem.matrix is not None:
        longest = float(problem.matrix.max(where=np.isfinite(problem.matrix), initial=0)) or 1.0
        return 1 / longest, float(problem.costs.matrix.max()) or 1.0
    extent = np.ptp(problem.costs.points, axis=0)
    box = problem.costs._replace(
        points=np.array([0 * extent, extent * (np.arange(len(extent)) == extent.argmax()), extent])
    )
    side, diagonal = edge_lengths(box, np.array([0]), np.array([1, 2]))
    return 1 / float(side or 1), float(diagonal or 1)
