"""The TSP as an environment."""

import math
from typing import Any, ClassVar, NamedTuple

import numpy as np
from gymnasium import spaces

from formicary.core.checks import Array, InputError, at_most, one_of, whole_number
from formicary.core.compiled import compiled_methods, routine
from formicary.core.compiled.randomness import below, uniform
from formicary.envs.lanes import Lanes
from formicary.envs.loading import load
from formicary.envs.problem import HERE, NONE, STEPS, Walk, share_out, take_step
from formicary.envs.task import MAX_NUMBERS, Task
from formicary.envs.tsp.checks import MAX_CITIES
from formicary.envs.tsp.costs import Costs, edge_lengths
from formicary.envs.tsp.kd_tree import KDTree
from formicary.envs.tsp.problem import TSP
from formicary.envs.tsp.rules import TourRules

_LAYOUTS = ("uniform", "clustered")
_FIXED, _UNIFORM, _CLUSTERED = range(-1, 2)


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
    spots: Array  #: the cities as the agent sees them; for random ones, the same array
    firsts: Array  #: each lane's first city
    layout: int
    first_city: int
    penalty: float

    def rules_of(self, lane: int) -> TourRules:
        rules, costs = self.template, self.template.costs
        points = self.points[min(lane, len(self.points) - 1)]
        own = Costs(costs.metric, points, costs.matrix, costs.tolls, NONE, costs.symmetric, 0.0, np.inf)
        return TourRules(own, rules.candidates, rules.lengths, rules.ending, rules.tree)

    def generate(self, lane: int, stream: Array) -> None:
        if self.layout != _FIXED and lane < len(self.points):
            _scatter(self.spots[lane], self.layout == _CLUSTERED, stream)

    def draw_start(self, lane: int, stream: Array) -> int:
        return below(stream, self.spots.shape[1]) if self.first_city == NONE else self.first_city

    def price(self, rules: TourRules, walk: Walk, action: int) -> float:
        return take_step(rules, walk, action) if walk.allowed[action] else self.penalty

    def look(self, lane: int, walk: Walk) -> None:
        if walk.at[STEPS] == 0:
            self.firsts[lane] = walk.at[HERE]


class TourTask(Task):
    """Visit every city once, and return to the first.

    Observation: `coordinates` scaled into the unit square (for a matrix, `distances` scaled to at
    most 1), the `position` and the `first` city. Action: the next city; the last is the first
    again. Reward: minus the distance, on the scale of the observation. A masked action leaves the
    agent where it is and costs as much as the longest edge could. The episode terminates with the
    tour, and is truncated after twice as many steps as there are cities.
    """

    render_modes: ClassVar[list[str]] = ["rgb_array", "human"]
    options = ("problem", "distance", "cities", "layout")

    def __init__(
        self, lanes: int, shared: bool, problem: Any = None, distance: Any = None, **random: Any
    ) -> None:
        if problem is None:
            if distance is not None:
                raise InputError("distance applies to a fixed problem; random cities are Euclidean")
            cities = whole_number("cities", random.get("cities", 20), 2, MAX_CITIES)
            layout = _LAYOUTS.index(one_of("layout", random.get("layout", "uniform"), _LAYOUTS))
            model, problems, self.problem = TSP(np.eye(2)), 1 if shared else lanes, None
            at_most("cities in all", lanes * cities, MAX_NUMBERS // 10)
            points = spots = np.zeros((problems, cities, 2), np.float32)
            penalty = math.sqrt(2)
        else:
            loaded = load(problem, distance=distance)
            if random:
                raise InputError(f"{' and '.join(random)} cannot be given with a fixed problem")
            if not isinstance(loaded, TSP) or loaded.open_path:
                raise InputError(f"this environment needs a TSP whose tours are closed, not {loaded!r}")
            model = self.problem = loaded
            cities, layout = model.cities, _FIXED
            at_most(
                "numbers in an observation",
                lanes * cities * (2 if model.matrix is None else cities),
                MAX_NUMBERS,
            )
            points, spots = model.costs.points[None], np.zeros((1, cities, 2), np.float32)
            if model.plane is not None:
                spots[0] = (model.plane - model.plane.min(axis=0)) / (np.ptp(model.plane, axis=0).max() or 1)
            self.reward_scale, penalty = _scale_and_penalty(model)
        template = TourRules(
            model.costs, np.zeros((0, 0), np.uint32), np.zeros((0, 0)), np.zeros(0, np.int32), KDTree.blank()
        )
        first_city = NONE if model.start is None else model.start
        self.world = _TourWorld(
            template, points, spots, np.zeros(lanes, np.int64), layout, first_city, penalty
        )
        self.actions, self.path_length, self.memory = cities, cities + 1, 1
        self.max_steps, self.trail_size = 2 * cities, cities**2

    def problem_of(self, lane: int) -> TSP:
        return self.problem or TSP(self.world.spots[min(lane, len(self.world.spots) - 1)], name="random")

    def sights(self, lanes: Lanes) -> dict[str, tuple[spaces.Space[Any], Array]]:
        name, seen = "coordinates", self.world.spots
        if self.problem and self.problem.matrix is not None:
            scaled = np.minimum(self.problem.matrix * self.reward_scale, 1)
            name, seen = "distances", scaled.astype(np.float32)[None]
        by_lane = np.broadcast_to(seen, (len(lanes.at), *seen.shape[1:]))
        return {
            name: (spaces.Box(0, 1, seen.shape[1:], np.float32), by_lane),
            "position": (spaces.Discrete(self.actions), lanes.at[:, HERE]),
            "first": (spaces.Discrete(self.actions), self.world.firsts),
        }

    def place(self, start: Any, lane: int = 0) -> int:
        return whole_number("start", start, 0, self.actions - 1)

    def zones(self, count: int) -> list[Array]:
        return share_out(np.argsort(self.world.spots[0, :, 0], kind="stable"), count)

    def outcome(self, lanes: Lanes, finished: Array) -> dict[str, Array]:
        wasted = lanes.steps[finished] - self.actions
        lengths = lanes.spent[finished] - wasted * self.world.penalty
        tours = lanes.paths[finished, :-1]
        if self.problem and self.problem.matrix is not None:  # where a missing edge is infinite
            lengths = self.problem.matrix[tours, lanes.paths[finished, 1:]].sum(axis=1)
        elif self.problem and wasted.any():  # measured again, free of the penalties' rounding
            lengths = edge_lengths(self.problem.costs, tours, lanes.paths[finished, 1:]).sum(axis=1)
        outcome = {"length": lengths, "tour": tours}
        if self.problem and self.problem.optimum:
            outcome["gap"] = 100 * (lengths / self.problem.optimum - 1)
        return outcome

    def trail_marks(self, before: Array, after: Array) -> Array:
        marks = before * self.actions + after
        return (
            np.append(marks, after * self.actions + before) if self.world.template.costs.symmetric else marks
        )

    def trail_in_sight(self, lanes: Lanes) -> Array:
        return lanes.at[:, HERE, None] * self.actions + np.arange(self.actions)

    def draw(self, lanes: Lanes, shown: range, mode: str, trail: Array | None, colony: Any) -> Array:
        from formicary.envs.tsp.drawing import draw_tours

        edges, levels = np.zeros((2, 0), int), np.zeros(0)
        if colony is not None:
            heads = colony.terrain.rules.candidates
            edges = np.array([np.repeat(np.arange(len(heads)), heads.shape[1]), heads.ravel()])
            levels = (colony.pheromone - colony.pheromone.min()) / (np.ptp(colony.pheromone) or 1)
        elif trail is not None:
            edges, levels = np.array(np.divmod(np.flatnonzero(trail), self.actions)), trail[trail != 0]
        paths = [lanes.paths[lane, : lanes.at[lane, STEPS] + 1] for lane in shown]
        return draw_tours(self.problem_of(shown[0]), paths, edges, levels)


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
