"""A foraging world: its map, its food, its ants and its laws."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Unpack

import numpy as np

from formicary.core.checks import Array, InputError, at_most, whole_number
from formicary.core.options import options_of
from formicary.core.registry import register
from formicary.envs.foraging.options import ForagingOptions, WorldOptions
from formicary.envs.foraging.pheromone import SPARE_LEVELS
from formicary.envs.foraging.world import KINDS, NEST
from formicary.envs.formats.files import Source
from formicary.envs.grid.problem import MAX_CELLS
from formicary.envs.grid.rules import OPEN, WALL
from formicary.envs.problem import CLEAR, NONE, Problem, Terrain
from formicary.envs.scene import Scene

MAX_ANTS, MAX_NESTS = 10_000_000, 16
_TRAIL_LIFE = 8  #: by default a fresh trail lasts so many times (rows + columns) steps
_CELLS_FOR_A_LOAD, _CELLS_FOR_A_NEST = 6, 20  # a random map may be a third open, and a nest has five cells


class Snapshot(NamedTuple):
    """A world at one moment. End to end, its parts are the solution of a run."""

    delivered: Array  #: by colony
    cells: Array
    ants: Array  #: rows of row, column and the load that is held, or -1
    loads: Array  #: rows of row and column of the north-west corner, or -1 once delivered


@register("foraging")
@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Foraging(Problem):
    """`cells` holds 0 for open, 1 for wall, and 2, 3, ... for the nests of competing colonies. A row of
    `loads` is the row and column of a load's north-west corner, its height, its width and its weight.

    Without `loads`, each episode has new patches of food. With a `layout` it has a new map and new nests too,
    and `cells` gives only the size. Each colony has so many `ants`, and an episode `duration` steps.
    """

    default_algorithm: ClassVar[str] = "foragers"
    walks_are_solutions: ClassVar[bool] = False
    cost_label: ClassVar[str] = "minus the loads delivered"
    not_compared: ClassVar[tuple[str, ...]] = ()
    least_cost: ClassVar[float] = -np.inf
    steps_per_iteration: ClassVar[int] = 1
    table_label: ClassVar[str] = "Food trail"
    solutions_label: ClassVar[str] = "loads"

    cells: Array
    loads: Array | None = None
    ants: int = 50
    duration: int = 1000
    layout: str | None = None
    density: float = 0.25
    nests: int = 1
    patches: int = 3
    patch_loads: int = 8
    weight: int = 1
    regrow: bool = True
    collisions: bool = False
    trails: str = "shared"
    evaporation: float | None = None
    spread: float = 4.0
    radius: int = 2
    name: str = "foraging"

    def __post_init__(self) -> None:
        settle, cells = functools.partial(object.__setattr__, self), np.asarray(self.cells)
        at_most("cells", cells.size, MAX_CELLS)
        if cells.ndim != 2 or not np.isin(cells, range(NEST + MAX_NESTS)).all():
            raise InputError(
                "a map must be a two-dimensional array of 0 (open), 1 (wall) and 2, 3, ... (nests)"
            )
        settle("cells", cells.astype(np.int8, order="C"))
        for name, declared in options_of(WorldOptions).items():
            if getattr(self, name) is not None or getattr(Foraging, name) is not None:
                settle(name, declared.checked(getattr(self, name)))
        settle("ants", whole_number("ants", self.ants, 1))
        settle("duration", whole_number("duration", self.duration, 1))
        at_most("ants", self.ants * self.colonies, MAX_ANTS)
        self._refuse_unused()
        if self.loads is not None:
            loads = np.asarray(self.loads)
            if loads.shape[1:] != (5,) or not len(loads) or loads.dtype.kind not in "iu":
                raise InputError(
                    "loads must be rows of five whole numbers: row, column, height, width, weight"
                )
            settle("loads", loads.astype(np.int64))
        self._refuse_impossible()

    def _refuse_unused(self) -> None:
        needs = {
            "a random map; give a layout": (self.layout is not None, ["nests"]),
            "the layout scatter": (self.layout == "scatter", ["density"]),
            "a map that shows no food": (self.loads is None, ["patches", "patch_loads", "weight"]),
        }
        for what, (met, names) in needs.items():
            for name in () if met else names:
                if getattr(self, name) != getattr(Foraging, name):
                    raise InputError(f"{name} applies only to {what}")
        if self.layout and (self.loads is not None or self.cells.any()):
            raise InputError("a layout makes its own map, so it cannot be given with a task or a map")

    def _refuse_impossible(self) -> None:
        from formicary.envs.foraging.checks import refuse_misplaced

        if self.layout:
            whole_number("a side of a random map", min(self.cells.shape), 5)
            room = (self.cells.size - _CELLS_FOR_A_NEST * self.nests) // _CELLS_FOR_A_LOAD
        else:
            if missing := set(range(NEST, NEST + max(self.colonies, 1))) - set(
                np.unique(self.cells).tolist()
            ):
                whose = f" for colony {min(missing) - NEST}" * (self.colonies > 1)
                raise InputError(f"the map has no nest{whose}: mark one with N, or give --goal ROW,COL")
            room = int(np.count_nonzero((self.cells == OPEN) & ~self.barren)) // 2
        if self.loads is None and (wanted := self.patches * self.patch_loads) > room:
            raise InputError(f"the map has room for {max(room, 0):,} loads in patches, not for {wanted:,}")
        if self.loads is not None:
            refuse_misplaced(self.cells, self.loads)

    def __repr__(self) -> str:
        return f"<Foraging {self.name}: {self.cells.shape[0]} x {self.cells.shape[1]}>"

    @classmethod
    def claim(cls, source: Any, options: Mapping[str, Any]) -> int:
        from formicary.envs.foraging.reading import shows_a_nest

        return CLEAR * (isinstance(source, Source) and shows_a_nest(source))

    @classmethod
    def read(cls, source: Any, **options: Unpack[ForagingOptions]) -> Foraging:
        from formicary.envs.foraging.reading import read_fields

        return cls(**read_fields(source, dict(options)))

    def adjusted(self, **options: Any) -> Foraging:
        return self.read(self, **options)

    @classmethod
    def environment_task(cls) -> Any:
        from formicary.envs.foraging.task import ForagingTask

        return ForagingTask

    @functools.cached_property
    def colonies(self) -> int:
        return self.nests if self.layout else int(self.cells.max(initial=WALL)) - WALL

    @property
    def load_table(self) -> Array:
        """`loads`, or else as many rows whose places are yet to be drawn."""
        sown = [0, 0, 1, 1, self.weight]
        return np.tile(sown, (self.patches * self.patch_loads, 1)) if self.loads is None else self.loads

    @functools.cached_property
    def barren(self) -> Array:
        """The cells that no ant can reach."""
        from formicary.envs.foraging.checks import leads_home

        return np.zeros(self.cells.shape, bool) if self.layout else ~leads_home(self.cells, 1, 1)

    @property
    def usual_evaporation(self) -> float:
        return 1 / (_TRAIL_LIFE * sum(self.cells.shape))

    @property
    def width(self) -> int:
        return self.cells.shape[1] + 2 * self.radius

    def padded(self, by_cell: Array, outside: Any) -> Array:
        return np.pad(by_cell, self.radius, constant_values=outside).ravel()

    def on_map(self, by_place: Array) -> Array:
        """Of an array whose last axis is the places."""
        inside = slice(self.radius, -self.radius)
        return by_place.reshape(*by_place.shape[:-1], by_place.shape[-1] // self.width, self.width)[
            ..., inside, inside
        ]

    def by_kind(self, pheromone: Array) -> Array:
        """A view of a world's pheromone whose last axes are the kind and the place."""
        paired = pheromone[..., :-SPARE_LEVELS]
        return paired.reshape(*paired.shape[:-1], paired.shape[-1] // KINDS, KINDS).swapaxes(-1, -2)

    def place_of(self, rows: Array, columns: Array) -> Array:
        return (rows + self.radius) * self.width + columns + self.radius

    def cells_of(self, places: Array) -> Array:
        """Rows and columns, on a last axis. No place, -1, gives -1."""
        return np.where(
            places[..., None] == NONE, NONE, np.stack(np.divmod(places, self.width), -1) - self.radius
        )

    def snapshot(self, world: Any) -> Snapshot:
        ants = np.column_stack([self.cells_of(world.ants["place"]), world.ants["load"]])
        return Snapshot(world.delivered, self.on_map(world.ground), ants, self.cells_of(world.loads["place"]))

    def as_answer(self, solution: Array) -> Any:
        ends = np.cumsum([self.colonies, self.cells.size])
        delivered, cells, rest = np.split(solution, ends)
        ants, loads = np.split(rest, [len(rest) - 2 * len(self.load_table)])
        return Snapshot(delivered, cells.reshape(self.cells.shape), ants.reshape(-1, 3), loads.reshape(-1, 2))

    def terrain(self, candidates: Any = None, spread: bool = False) -> Terrain:
        if candidates is not None:
            raise InputError("candidates has no meaning in foraging")
        return Terrain(None, np.ones(len(self.padded(self.cells, WALL)), np.int8), 0, 0)

    def zone(self, terrain: Terrain, colony: int, colonies: int) -> Array:
        return np.zeros(0, np.int32)

    def score(self, solution: Array, cost: float) -> dict[str, Any]:
        by_nest = solution[: self.colonies].tolist()
        return {"delivered": sum(by_nest), "delivered_by_nest": by_nest}

    def describe_slots(self, terrain: Terrain) -> Array:
        return self.cells_of(np.arange(terrain.slots))

    def components(self, solution: Array) -> Array:
        """The cells on which ants stand."""
        return self.as_answer(solution).ants[:, :2]

    def scene(self, terrain: Terrain, solution: Array) -> Scene:
        from formicary.envs.foraging.drawing import world_scene

        return world_scene(self, self.as_answer(solution))
