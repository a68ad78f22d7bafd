"""The gridworld as an environment."""

from typing import Any, ClassVar, NamedTuple

import numpy as np
from gymnasium import spaces

from formicary.core.checks import Array, InputError, at_most, number, one_of, whole_number
from formicary.core.compiled import compiled_methods, signed, unsigned, unsigned32
from formicary.core.compiled.randomness import below
from formicary.envs.grid.generators import LAYOUTS, generate_map, random_place
from formicary.envs.grid.problem import Gridworld, checked_move_costs, checked_size
from formicary.envs.grid.rules import GOAL, OPEN, WALL, GridRules
from formicary.envs.lanes import Lanes
from formicary.envs.loading import load
from formicary.envs.problem import HERE, NONE, Walk, share_out, take_step
from formicary.envs.scene import Scene
from formicary.envs.task import MAX_NUMBERS, Task

_FIXED = -1


@compiled_methods
class _GridWorld(NamedTuple):
    template: GridRules
    maps: Array  #: (problems, places)
    starts: Array
    layout: int
    density: float
    goal_count: int
    stack: Array
    spots: Array  #: each lane's row and column
    states: Array
    plans: Array  #: (problems, 2, rows, columns): walls and goals; empty unless they are observed
    windows: Array  #: (lanes, 2, side, side): the same around each agent

    def rules_of(self, lane: int) -> GridRules:
        rules = self.template
        return GridRules(self.maps[min(lane, len(self.maps) - 1)], rules.width, rules.move_costs, rules.slots)

    def generate(self, lane: int, stream: Array) -> None:
        if lane >= len(self.maps):
            return
        cells, width = self.maps[lane], self.template.width
        if self.layout != _FIXED:
            generate_map(cells, width, self.layout, self.density, self.goal_count, self.stack, stream)
            for row in range(self.plans.shape[2]):
                for column in range(self.plans.shape[3]):
                    kind = cells[unsigned((row + 1) * width + column + 1)]
                    self.plans[lane, 0, row, column], self.plans[lane, 1, row, column] = (
                        kind == WALL,
                        kind == GOAL,
                    )

    def draw_start(self, lane: int, stream: Array) -> int:
        if self.layout == _FIXED:
            return signed(self.starts[below(stream, len(self.starts))])
        return random_place(self.maps[min(lane, len(self.maps) - 1)], OPEN, stream)

    def price(self, lane: int, walk: Walk, action: int) -> float:
        return take_step(self.rules_of(lane), walk, action)

    def look(self, lane: int, walk: Walk) -> None:
        cells, width = self.maps[min(lane, len(self.maps) - 1)], self.template.width
        row = signed(unsigned32(walk.at[HERE]) // unsigned32(width))
        column = walk.at[HERE] - row * width
        self.spots[lane, 0], self.spots[lane, 1] = row - 1, column - 1
        self.states[lane] = (row - 1) * (width - 2) + column - 1
        side = self.windows.shape[2]
        for down in range(side):
            # Beyond the map, the nearest cell of the surrounding wall stands in.
            first = min(max(row + down - side // 2, 0) * width, len(cells) - width)
            for across in range(side):
                kind = cells[unsigned(first + min(max(column + across - side // 2, 0), width - 1))]
                self.windows[lane, 0, down, across], self.windows[lane, 1, down, across] = (
                    kind == WALL,
                    kind == GOAL,
                )


class GridTask(Task):
    """Reach a goal.

    Observation, by `view`: the `position` (row times columns, plus column); a `local` window with a
    plane of walls and one of goals; or the position and the whole `map` in the same two planes.
    Action: north, east, south or west. Reward: minus the cost of the move. A masked action walks
    into a wall: it costs the same and leads nowhere. The episode terminates at a goal, and is
    truncated after four times (rows + columns) steps.
    """

    render_modes: ClassVar[list[str]] = ["rgb_array", "human", "ansi"]
    options = ("problem", "goals", "move_costs", "view", "radius", "layout", "size", "goal_count", "density")

    def __init__(
        self,
        lanes: int,
        shared: bool,
        problem: Any = None,
        goals: Any = None,
        move_costs: Any = None,
        view: str | None = None,
        radius: int = 3,
        **random: Any,
    ) -> None:
        self.view = one_of("view", view or ("map" if random else "position"), ("position", "local", "map"))
        side = (2 * whole_number("radius", radius, 1, 1000) + 1) * (self.view == "local")
        self.problem: Gridworld | None = None
        if random:
            if problem is not None or goals is not None:
                raise InputError(f"{' and '.join(random)} cannot be given with a fixed problem or goals")
            model, drawing = _random_model(move_costs, **random)
        else:
            loaded = load("rooms" if problem is None else problem, goals=goals, move_costs=move_costs)
            if not isinstance(loaded, Gridworld):
                raise InputError(f"this environment needs a gridworld, not {loaded!r}")
            model, drawing = loaded, (_FIXED, 0.0, 0)
            self.problem = model
        problems = lanes if random and not shared else 1
        at_most("cells in all", problems * model.cells.size, MAX_NUMBERS)
        at_most(
            "cells in an observation",
            lanes * (model.cells.size if self.view == "map" else side**2),
            MAX_NUMBERS,
        )
        plan = np.array([model.cells == WALL, model.cells == GOAL], np.int8)
        self.world = _GridWorld(
            model.rules,
            np.tile(model.rules.cells, (problems, 1)),
            model.zone(None, 0, 1),
            *drawing,
            np.zeros(len(model.rules.cells), np.int32),
            np.zeros((lanes, 2), np.int64),
            np.zeros(lanes, np.int64),
            np.tile(plan if self.view == "map" else plan[:, :0], (problems, 1, 1, 1)),
            np.zeros((lanes, 2, side, side), np.int8),
        )
        self.shape, self._move_costs = model.cells.shape, model.move_costs
        self.actions, self.path_length = 4, 1
        self.max_steps, self.trail_size = model.step_limit, len(model.rules.cells)

    def _inside(self, by_place: Array) -> Array:
        return by_place.reshape(-1, self.shape[1] + 2)[1:-1, 1:-1]

    def problem_of(self, lane: int) -> Gridworld:
        cells = self._inside(self.world.maps[min(lane, len(self.world.maps) - 1)])
        return self.problem or Gridworld(cells, move_costs=self._move_costs, name="random")

    def sights(self, lanes: Lanes) -> dict[str, tuple[spaces.Space[Any], Array]]:
        world = self.world
        if self.view == "local":
            return {"local": (spaces.Box(0, 1, world.windows.shape[1:], np.int8), world.windows)}
        seen: dict[str, Any] = {"position": (spaces.Discrete(self.shape[0] * self.shape[1]), world.states)}
        if self.view == "map":
            shape = world.plans.shape[1:]
            seen["map"] = (
                spaces.Box(0, 1, shape, np.int8),
                np.broadcast_to(world.plans, (len(lanes.at), *shape)),
            )
        return seen

    def positions(self, lanes: Lanes) -> Array:
        return self.world.spots

    def place(self, start: Any, lane: int = 0) -> int:
        return self.problem_of(lane).place_of(start)

    def position(self, place: int) -> Any:
        return self.problem_of(0).cell_of(place)

    def scene_of_policy(self, policy: Array) -> Scene | None:
        if self.problem is None:
            return None
        ground = (self.problem.cells != WALL).ravel()
        scene = self.problem.scene(self.problem.terrain(), np.where(self.problem.goals, NONE, policy[ground]))
        return scene._replace(marked=np.repeat(ground, self.actions))

    def zones(self, count: int) -> list[Array]:
        if self.problem and self.problem.zoned:
            return [self.problem.zone(None, colony, count) for colony in range(count)]
        return share_out(np.flatnonzero(self.world.maps[0] == OPEN), count)

    def outcome(self, lanes: Lanes, finished: Array) -> dict[str, Array]:
        outcome = super().outcome(lanes, finished)
        if self.problem and not len(finished):  # spares the search for shortest paths
            outcome["gap"] = np.zeros(0)
        elif self.problem:
            optimal = self.problem.optimal_costs[self.problem.rules.slots[lanes.paths[finished, 0]]]
            outcome["gap"] = 100 * (outcome["cost"] / optimal - 1)
        return outcome

    def transitions(self) -> dict[int, dict[int, list[tuple[float, int, float, bool]]]]:
        """The first lane's dynamics, as ``P[state][action] = [(1.0, next state, reward, terminated)]``."""
        problem = self.problem_of(0)
        states, goals = np.flatnonzero(problem.cells != WALL).tolist(), problem.goals.tolist()
        table = {}
        for slot, around in enumerate(problem.neighbours.tolist()):
            targets = [slot if goals[slot] or target == NONE else target for target in around]
            table[states[slot]] = {
                action: [
                    (1.0, states[target], 0.0 if goals[slot] else -problem.move_costs[action], goals[target])
                ]
                for action, target in enumerate(targets)
            }
        return table

    def trail_marks(self, before: Array, after: Array) -> Array:
        return after

    def trail_in_sight(self, lanes: Lanes) -> Array:
        width, here = self.shape[1] + 2, lanes.at[:, HERE]
        if self.view == "position":
            return here[:, None] + np.array([-width, 1, width, -1])
        if self.view == "map":
            return np.broadcast_to(self._inside(np.arange(self.trail_size)), (len(here), *self.shape))
        reach = np.arange(self.world.windows.shape[2]) - self.world.windows.shape[2] // 2
        rows = np.clip(here[:, None] // width + reach, 0, self.shape[0] + 1)
        return rows[:, :, None] * width + np.clip(here[:, None] % width + reach, 0, width - 1)[:, None, :]

    def draw(self, lanes: Lanes, shown: range, mode: str, trail: Array | None, colony: Any) -> Any:
        from formicary.envs.grid.drawing import draw_map, write_map

        problem = self.problem_of(shown[0])
        levels = np.zeros(self.shape) if trail is None else self._inside(trail)
        if colony is not None:
            by_cell = colony.pheromone.reshape(len(problem.places), -1).max(axis=1)
            levels = problem.on_map(np.sqrt(by_cell / (by_cell.max() or 1)), 0)
        return (write_map if mode == "ansi" else draw_map)(
            problem.cells, self.positions(lanes)[shown], levels
        )


def _random_model(
    move_costs: Any, layout: str = "rooms", size: Any = 15, goal_count: int = 1, density: float = 0.25
) -> tuple[Gridworld, tuple[int, float, int]]:
    """A blank map of the right shape, and what `generate_map` needs to fill it."""
    rows, columns = checked_size(size)
    cells = np.zeros((rows, columns), np.int8)
    cells[0, 0] = GOAL
    costs = checked_move_costs((1, 1, 1, 1) if move_costs is None else move_costs)
    kind = LAYOUTS.index(one_of("layout", layout, LAYOUTS))
    goals = whole_number("goal_count", goal_count, 1, rows * columns // 8)
    return Gridworld(cells, move_costs=costs), (kind, number("density", density, 0, 0.4), goals)
