"""A gridworld: its map, and how a policy on it is judged."""

import dataclasses
import functools
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Self, Unpack

import numpy as np

from formicary.core.checks import Array, InputError, at_most, number, whole_number
from formicary.core.compiled import kernel, signed
from formicary.core.registry import register
from formicary.envs import palette
from formicary.envs.formats.files import Source
from formicary.envs.grid.options import GridOptions
from formicary.envs.grid.rules import GOAL, OPEN, WALL, GridRules
from formicary.envs.problem import LIKELY, NONE, Problem, Terrain
from formicary.envs.regions import split_plane
from formicary.envs.scene import DIRECTIONS, Cells, Names, Points, Scene

MAX_CELLS = 25_000_000


def checked_move_costs(costs: Any) -> tuple[float, ...]:
    if np.shape(costs) != (4,):
        raise InputError(f"move_costs must be four numbers, for north, east, south and west, not {costs!r}")
    return tuple(number("a move cost", cost, 1e-3, 1e6) for cost in costs)


def checked_size(size: Any) -> tuple[int, int]:
    if np.shape(size) not in ((), (2,)):
        raise InputError(f"size is a number, or rows and columns, not {size!r}")
    rows, columns = (whole_number("size", each, 3) for each in (size if np.shape(size) else (size, size)))
    at_most("cells", rows * columns, MAX_CELLS)
    return rows, columns


@kernel
def follow_policy(
    neighbours: Array, goals: Array, move_costs: Array, policy: Array, stack: Array, to_go: Array
) -> None:
    """What following a policy costs from each open cell; infinite where it reaches no goal."""
    for slot in range(len(policy)):
        to_go[slot] = 0 if goals[slot] else NONE
    for first in range(len(policy)):
        slot, depth = first, 0
        while slot != NONE and to_go[slot] == NONE:
            to_go[slot] = np.inf  # so that a loop ends here
            stack[depth] = slot
            depth += 1
            slot = signed(neighbours[slot, policy[slot]]) if policy[slot] != NONE else NONE
        cost = np.inf if slot == NONE else to_go[slot]
        for index in range(depth - 1, -1, -1):
            cost += move_costs[policy[stack[index]]]
            to_go[stack[index]] = cost


@register("grid")
@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Gridworld(Problem):
    """`cells` holds 0 for open, 1 for wall and 2 for goal; `zones` numbers start zones from 1.

    A solution is a policy: for each open cell in reading order a direction, or -1.
    """

    walks_are_solutions: ClassVar[bool] = False
    cost_label: ClassVar[str] = "mean cost of the policy"
    cost_scale: ClassVar[str] = "log"
    not_compared: ClassVar[tuple[str, ...]] = ("open_cells", "reachable_cells", "mean_optimal_steps")

    cells: Array
    zones: Array | None = None
    move_costs: tuple[float, ...] = (1.0, 1.0, 1.0, 1.0)
    name: str = "grid"

    def __post_init__(self) -> None:
        settle = functools.partial(object.__setattr__, self)
        cells = np.asarray(self.cells)
        at_most("cells", cells.size, MAX_CELLS)
        if cells.ndim != 2 or not np.isin(cells, (OPEN, WALL, GOAL)).all():
            raise InputError("a map must be a two-dimensional array of 0 (open), 1 (wall) and 2 (goal)")
        zones = np.zeros(cells.shape, int) if self.zones is None else np.asarray(self.zones)
        if zones.shape != cells.shape or zones.dtype.kind not in "iu":
            raise InputError("zones must be whole numbers, in the shape of the map")
        settle("cells", cells.astype(np.int8, order="C"))
        settle("zones", np.where(cells == OPEN, zones, 0).astype(np.int32))
        settle("move_costs", checked_move_costs(self.move_costs))
        if not (cells == GOAL).any():
            raise InputError("the map has no goal: mark one with G, or give --goal ROW,COL")
        if not (cells == OPEN).any():
            raise InputError("the map has no open cell to start from")

    def __repr__(self) -> str:
        return f"<Gridworld {self.name}: {self.cells.shape[0]} x {self.cells.shape[1]}>"

    @classmethod
    def with_goals(cls, cells: Array, goals: Iterable[Any], **others: Any) -> Self:
        at_most("cells", cells.size, MAX_CELLS)
        marked = np.array(cells, np.result_type(cells, np.int8)) if cells.ndim == 2 else cls(cells).cells
        for goal in goals:
            row, column = checked_cell("goal", goal, cells)
            marked[row, column] = GOAL
        return cls(marked, **others)

    @classmethod
    def claim(cls, source: Any, options: Mapping[str, Any]) -> int:
        from formicary.envs.grid.reading import is_drawn

        if isinstance(source, Source) and is_drawn(source):
            return LIKELY
        return LIKELY * ("goals" in options)  # a table of walls

    @classmethod
    def read(cls, source: Any, **options: Unpack[GridOptions]) -> Gridworld:
        from formicary.envs.grid.reading import checked_goals, read_map

        grid = read_map(source, checked_goals(options.pop("goals", None)))
        return grid.replace(**options) if options else grid

    def adjusted(self, **options: Any) -> Gridworld:
        from formicary.envs.grid.reading import checked_goals

        goals, fields = checked_goals(options.pop("goals", None)), self.fields() | options
        return self.with_goals(fields.pop("cells"), goals, **fields)

    @classmethod
    def environment_task(cls) -> Any:
        from formicary.envs.grid.task import GridTask

        return GridTask

    @property
    def step_limit(self) -> int:
        """Where a walk or an episode is cut short by default."""
        return 4 * sum(self.cells.shape)

    @functools.cached_property
    def rules(self) -> GridRules:
        cells = np.pad(self.cells, 1, constant_values=WALL).ravel()
        slots = np.where(cells != WALL, np.cumsum(cells != WALL) - 1, 0).astype(np.int32)
        return GridRules(cells, self.cells.shape[1] + 2, np.array(self.move_costs), slots)

    @functools.cached_property
    def places(self) -> Array:
        """The place of each slot."""
        return np.flatnonzero(self.rules.cells != WALL).astype(np.int32)

    @functools.cached_property
    def goals(self) -> Array:
        """For each slot, whether it is a goal."""
        return self.rules.cells[self.places] == GOAL

    @functools.cached_property
    def starts(self) -> Array:
        return self.places[~self.goals]

    @functools.cached_property
    def neighbours(self) -> Array:
        """For each slot and direction, the slot there, or -1 for a wall."""
        rules = self.rules
        around = self.places[:, None] + np.array([-rules.width, 1, rules.width, -1])
        return np.where(rules.cells[around] != WALL, rules.slots[around], NONE).astype(np.int32)

    def place_of(self, cell: Any) -> int:
        row, column = checked_cell("start", cell, self.cells)
        if self.cells[row, column] == GOAL:
            raise InputError(f"the start {row},{column} is a goal")
        return (row + 1) * self.rules.width + column + 1

    def cell_of(self, place: Any) -> tuple[Any, Any]:
        return place // self.rules.width - 1, place % self.rules.width - 1

    def on_map(self, by_slot: Array, wall: Any = np.nan) -> Array:
        """One value for each slot, laid out in the shape of the map."""
        laid = np.full(self.cells.shape, wall, np.result_type(by_slot, wall))
        laid[self.cells != WALL] = by_slot
        return laid

    def terrain(self, candidates: int | None = None, spread: bool = False) -> Terrain:
        if candidates is not None:
            raise InputError("candidates has no meaning on a grid")
        return Terrain(self.rules, np.ones(len(self.places)), 4, 0, places=len(self.rules.cells))

    @property
    def zoned(self) -> bool:
        return bool(np.any(self.zones))

    def zone(self, terrain: Terrain | None, colony: int, colonies: int) -> Array:
        """Zones are dealt out in turn, so that every colony has one and every zone a colony."""
        if not self.zoned:
            return self.starts
        labels = np.pad(np.asarray(self.zones), 1).ravel()[self.starts]
        numbers = np.unique(labels[labels != 0])
        return self.starts[np.isin(labels, numbers[colony % len(numbers) :: colonies])]

    def areas(self, terrain: Terrain, count: int, generator: np.random.Generator) -> list[Array]:
        spots = np.column_stack(self.cell_of(self.starts))
        return [self.starts[rows] for rows in split_plane(spots, count, generator)]

    def slots_at(self, terrain: Terrain, area: Array) -> Array:
        chosen = np.zeros(terrain.slots, bool)
        chosen[self.rules.slots[area]] = True
        return chosen

    def policy_costs(self, policy: Array) -> Array:
        policy, cells = np.asarray(policy), len(self.places)
        if (
            policy.shape != (cells,)
            or policy.dtype.kind != "i"
            or not NONE <= policy.min() <= policy.max() < 4
        ):
            raise InputError(f"a policy is a direction from 0 to 3, or -1, for each of {cells} open cells")
        return self.unchecked_policy_costs(policy.astype(np.int32))

    def unchecked_policy_costs(self, policy: Array) -> Array:
        to_go = np.empty(len(policy))
        follow_policy(
            self.neighbours, self.goals, self.rules.move_costs, policy, np.empty_like(policy), to_go
        )
        return to_go

    @functools.cached_property
    def optimal_costs(self) -> Array:
        """The cheapest way to a goal from each slot. It judges policies; no colony reads it."""
        from scipy import sparse

        slots, directions = np.nonzero(self.neighbours != NONE)
        backwards = (self.rules.move_costs[directions], (self.neighbours[slots, directions], slots))
        graph = sparse.csr_matrix(backwards, shape=(len(self.places),) * 2)
        return sparse.csgraph.dijkstra(graph, indices=np.flatnonzero(self.goals), min_only=True)

    def score(self, solution: Array, cost: float) -> dict[str, Any]:
        optimal, learned = self.optimal_costs, self.policy_costs(solution)
        reachable = np.isfinite(optimal) & ~self.goals
        reached = reachable & np.isfinite(learned)
        return {
            "open_cells": len(self.places),
            "reachable_cells": int(reachable.sum()),
            "mean_optimal_steps": float(optimal[reachable].mean()) if reachable.any() else None,
            "reach": float(reached.sum() / reachable.sum()) if reachable.any() else None,
            "stretch": float(learned[reached].sum() / optimal[reached].sum()) if reached.any() else None,
        }

    def as_policy(self, solution: Array) -> Array:
        return self.on_map(solution, NONE)

    def describe_slots(self, terrain: Terrain) -> Array:
        return np.column_stack(self.cell_of(self.places))

    def scene(self, terrain: Terrain, solution: Array) -> Scene:
        ground, goals = self.cells != WALL, Points(np.argwhere(self.cells == GOAL)[:, ::-1], goals=True)
        policy = Cells(ground, solution, facts={"direction": Names(solution + 1, ("none", *DIRECTIONS))})
        return Scene(policy, Cells(ground), goals, "Policy", legend={"★ goal": palette.GOAL_GREEN})


def checked_cell(what: str, cell: Any, cells: Array) -> tuple[int, int]:
    if np.shape(cell) != (2,):
        raise InputError(f"a {what} is a row and a column, not {cell!r}")
    row, column = (
        whole_number(f"the {what}'s {axis}", index, 0, size - 1)
        for axis, index, size in zip(("row", "column"), cell, cells.shape, strict=True)
    )
    if cells[row, column] == WALL:
        raise InputError(f"the {what} {row},{column} is a wall")
    return row, column
