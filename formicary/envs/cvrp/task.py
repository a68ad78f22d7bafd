"""Vehicle routing as an environment."""

from typing import Any, ClassVar, NamedTuple

import numpy as np
from gymnasium import spaces

from formicary.core.checks import Array, InputError, number, whole_number
from formicary.core.compiled import compiled_methods
from formicary.core.compiled.randomness import below
from formicary.envs.cvrp.checks import MAX_CUSTOMERS
from formicary.envs.cvrp.problem import CVRP, ROUNDING
from formicary.envs.cvrp.rules import DRIVEN, ROOM, TOTAL, VEHICLES, WAITING, Fleet, RouteRules
from formicary.envs.lanes import Lanes
from formicary.envs.loading import load
from formicary.envs.problem import HERE, NONE, STEPS, Walk, take_step
from formicary.envs.task import Task
from formicary.envs.tsp.task import FIXED, GIVEN, TourTask

_GREATEST_DEMAND = 9
_USUAL_CAPACITY = ((10, 20, 50, 100), (20, 30, 40, 50))  #: by customers, as in Nazari et al. (2018)
_LIMITS = ("room", "range", "vehicles")


@compiled_methods
class _RouteWorld(NamedTuple):
    stops: Any  #: the world of a TSP
    fleet: Fleet
    demands: Array  #: by problem
    given: Array  #: the demands of problems that the lanes take in turn
    waiting: Array  #: by lane, the demands as the agent sees them
    left: Array  #: by lane, the share that is left of each of the `_LIMITS`

    def rules_of(self, lane: int) -> RouteRules:
        tour = self.stops.rules_of(lane)
        return RouteRules(
            tour.costs, self.fleet, self.demands[min(lane, len(self.demands) - 1)], tour.candidates
        )

    def generate(self, lane: int, stream: Array) -> None:
        if self.stops.layout == FIXED or lane >= len(self.demands):
            return
        turn = self.stops.turns[lane] % max(1, len(self.given))
        for stop in range(1, self.demands.shape[1]):
            given = self.stops.layout == GIVEN
            self.demands[lane, stop] = (
                self.given[turn, stop] if given else 1 + below(stream, _GREATEST_DEMAND)
            )
        self.stops.generate(lane, stream)

    def draw_start(self, lane: int, stream: Array) -> int:
        return self.fleet.depot

    def price(self, lane: int, walk: Walk, action: int) -> float:
        if walk.allowed[action]:
            return take_step(self.rules_of(lane), walk, action)
        return self.stops.penalties[min(lane, len(self.demands) - 1)]

    def look(self, lane: int, walk: Walk) -> None:
        fleet, demands = self.fleet, self.rules_of(lane).demands
        if walk.at[STEPS] == 0:
            for stop in range(len(demands)):
                self.waiting[lane, stop] = demands[stop] / fleet.capacity
        self.waiting[lane, walk.at[HERE]] = 0
        self.left[lane, 0] = walk.memory[ROOM] / fleet.capacity
        self.left[lane, 1] = 1 - walk.memory[DRIVEN] / max(fleet.longest_route, 1e-300)
        self.left[lane, 2] = max(0.0, 1 - walk.memory[VEHICLES] / fleet.vehicles)


class RouteTask(Task):
    """Serve every customer from the depot, which is stop 0 unless a `problem` says otherwise.

    Observation: `coordinates` or `distances`, as for the TSP; the `demands` that are still to be met, and
    the `room` in the vehicle, as shares of the capacity; the `position`; and, where a problem limits them,
    the shares left of the route's `range` and of the `vehicles`. Action: the next stop; the depot gives an
    empty vehicle. Reward: minus the distance, on the scale of the observation; a vehicle beyond the fleet
    costs more than any solution. A masked action leaves the agent where it is and costs as much as the
    longest edge could. The episode terminates at the depot when all are served, and is truncated after four
    times as many steps as there are customers.
    """

    render_modes: ClassVar[list[str]] = ["rgb_array", "human"]
    options = ("problem", "customers", "layout", "capacity", "coordinates", "demands", "generator")
    instance_options = ("coordinates", "demands")
    problem: CVRP | None = None

    def __init__(
        self, lanes: int, shared: bool, problem: Any = None, capacity: Any = None, **source: Any
    ) -> None:
        if problem is None:
            fleet, demands, given = self._changing(lanes, shared, capacity, source)
        else:
            if source:
                raise InputError(f"{' and '.join(source)} cannot be given with a fixed problem")
            self.problem = model = load(problem, capacity=capacity)  # type: ignore[assignment]
            if not isinstance(model, CVRP):
                raise InputError(f"this environment needs a CVRP, not {model!r}")
            self._stops = TourTask(lanes, shared, problem=model.stops)
            fleet, demands, given = model.fleet, model.demands[None], model.demands[None]
        stops = self.actions = self._stops.actions
        self.path_length, self.memory, self.max_steps = 2 * stops - 1, WAITING + stops, 4 * (stops - 1)
        self.reward_scale, self.trail_size = self._stops.reward_scale, self._stops.trail_size
        self.trail_marks, self.trail_in_sight = self._stops.trail_marks, self._stops.trail_in_sight  # type: ignore[method-assign]
        waiting, left = np.zeros((lanes, stops), np.float32), np.zeros((lanes, len(_LIMITS)), np.float32)
        self.world = _RouteWorld(self._stops.world, fleet, demands, given, waiting, left)

    def _changing(self, lanes: int, shared: bool, capacity: Any, source: dict[str, Any]) -> tuple[Any, ...]:
        demands, self.generator = source.pop("demands", None), source.get("generator")
        if (demands is None) != ("coordinates" not in source):
            raise InputError("coordinates and demands must be given together")
        if demands is None:
            source["cities"] = 1 + whole_number("customers", source.pop("customers", 20), 1, MAX_CUSTOMERS)
        self._stops = TourTask(lanes, shared, **source)
        world, customers = self._stops.world, self._stops.actions - 1
        if capacity is None and world.layout == GIVEN:
            raise InputError("give the capacity that goes with these demands")
        usual = round(np.interp(customers, *_USUAL_CAPACITY))
        least = 1e-100 if world.layout == GIVEN else _GREATEST_DEMAND
        self._capacity = number("capacity", usual if capacity is None else capacity, least, 1e15)
        given = np.zeros(world.given.shape[:2])
        if demands is not None:
            given[:] = self._checked(demands, {len(given)}, "demands")
        fleet = Fleet(0, self._capacity * (1 + ROUNDING), customers, np.inf, 0.0)
        return fleet, np.zeros(world.points.shape[:2]), given

    def _checked(self, values: Any, counts: set[int], origin: str) -> Array:
        """Rows with the depot's 0 first, which the user may leave out."""
        try:
            demands, stops = np.array(values, float, ndmin=2), self._stops.actions
        except TypeError, ValueError:
            raise InputError(f"{origin} must be an array of numbers") from None
        if demands.ndim != 2 or len(demands) not in counts or stops - demands.shape[1] not in (0, 1):
            raise InputError(f"{origin} must have the shape {(max(counts), stops)}, not {np.shape(values)}")
        demands = np.pad(demands, ((0, 0), (stops - demands.shape[1], 0)))
        if demands[:, 0].any() or not 0 <= demands.min() <= demands.max() <= self._capacity:
            raise InputError(
                f"{origin} must be 0 at the depot, and from 0 to the capacity, {self._capacity:g}"
            )
        return demands

    def give(self, chosen: Array, **instances: Any) -> None:
        if self.problem:
            raise InputError(f"{' and '.join(instances)} cannot be given with a fixed problem")
        if len(instances) < 2:
            raise InputError("coordinates and demands must be given together")
        demands = self._checked(instances["demands"], {1, len(chosen)}, "demands")
        self._stops.give(chosen, coordinates=instances["coordinates"])
        self.world.demands[chosen] = np.broadcast_to(demands, self.world.demands.shape)[chosen]

    def supply(self, chosen: Array, random: np.random.Generator) -> None:
        if count := len(lanes := np.flatnonzero(chosen[: len(self.world.given)])):
            made = self.generator(random, count)
            if not isinstance(made, tuple) or len(made) != 2:
                raise InputError("generator must return a pair: coordinates and demands")
            self.world.given[lanes] = self._checked(made[1], {count}, "the demands that generator returns")
            self.world.stops.given[lanes] = self._stops.fitting(made[0], {count}, "what generator returns")

    def rewind(self, lanes: list[int]) -> None:
        self._stops.rewind(lanes)

    def problem_of(self, lane: int) -> CVRP:
        demands = self.world.demands[min(lane, len(self.world.demands) - 1)]
        return self.problem or CVRP(self._stops.problem_of(lane), demands, self._capacity, name="random")

    def sights(self, lanes: Lanes) -> dict[str, tuple[spaces.Space[Any], Array]]:
        sights, problem = self._stops.sights(lanes), self.problem
        del sights["first"]
        limited = (True, problem and problem.longest_route is not None, problem and problem.vehicles)
        for column, name in enumerate(_LIMITS):
            if limited[column]:
                sights[name] = (spaces.Box(0, 1, (1,), np.float32), self.world.left[:, column : column + 1])
        return sights | {"demands": (spaces.Box(0, 1, (self.actions,), np.float32), self.world.waiting)}

    def place(self, start: Any, lane: int = 0) -> int:
        return whole_number(
            "start, which is the depot,", start, self.world.fleet.depot, self.world.fleet.depot
        )

    def zones(self, count: int) -> list[Array]:
        return [np.array([self.world.fleet.depot])] * count

    def outcome(self, lanes: Lanes, finished: Array) -> dict[str, Array]:
        lengths, paths = lanes.memory[finished, TOTAL], lanes.paths[finished]
        paths[np.arange(self.path_length) > lanes.at[finished, STEPS, None]] = NONE
        if self.problem and self.problem.stops.infeasible_cost < np.inf:  # a missing edge is infinite
            lengths[lengths >= self.problem.infeasible_cost] = np.inf
        outcome = {"length": lengths, "tour": paths, "vehicles": lanes.memory[finished, VEHICLES].astype(int)}
        if self.problem and self.problem.optimum:
            outcome["gap"] = self.problem.gap_of(lengths)
        return outcome

    def draw(self, lanes: Lanes, shown: range, mode: str, trail: Array | None, colony: Any) -> Array:
        """One agent's routes each have a colour; of several agents, each has one."""
        paths = [lanes.paths[lane, : lanes.at[lane, STEPS] + 1] for lane in shown]
        if len(paths) == 1:
            path, depot = paths[0], self.world.fleet.depot
            starts = np.flatnonzero(path == depot).tolist()
            paths = [
                path[start : end + 1] for start, end in zip(starts, [*starts[1:], len(path)], strict=True)
            ]
        return self._stops.draw_paths(shown[0], paths, trail, colony)
