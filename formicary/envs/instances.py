"""Environments whose problems are two tables of one shape: fixed, random, given, or from a generator."""

from abc import abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np
from gymnasium import spaces

from formicary.core import registry
from formicary.core.checks import Array, InputError, at_most, whole_number
from formicary.core.compiled import compiled_methods, helper
from formicary.envs.lanes import Lanes
from formicary.envs.loading import load
from formicary.envs.problem import STEPS, Problem
from formicary.envs.task import MAX_NUMBERS, Task

UNBOUNDED = np.float32(1e30)


@helper
def _copy_row(source: Array, target: Array) -> None:
    for entry in range(len(target)):
        target[entry] = source[entry]


@compiled_methods
class Instances(NamedTuple):
    """Each table is flat. It has a row for each lane, or one for all."""

    first: Array
    second: Array
    given_first: Array  #: a row for each problem that the lanes take in turn
    given_second: Array
    turns: Array  #: by lane, its next given problem
    fixed: bool

    def row(self, lane: int) -> int:
        return min(lane, len(self.first) - 1)

    def renew(self, lane: int) -> bool:
        """Give a lane its next problem, or return that one must be drawn at random."""
        if self.fixed or lane >= len(self.first):
            return False
        if len(self.given_first):
            turn = self.turns[lane] % len(self.given_first)
            self.turns[lane] += len(self.first)
            _copy_row(self.given_first[turn], self.first[lane])
            _copy_row(self.given_second[turn], self.second[lane])
        return len(self.given_first) == 0


class InstanceTask(Task):
    """Its `instance_options` name the two tables. The agent sees those of a fixed problem scaled to at most
    1, and others as they are."""

    render_modes: ClassVar[list[str]] = ["rgb_array", "human"]
    family: ClassVar[type[Problem]]
    sizes: ClassVar[dict[str, tuple[int, int]]]  #: options that size random problems: the usual and the most
    kinds: ClassVar[tuple[Any, Any]] = (np.float32, np.float32)
    problem: Any = None

    def __init__(self, lanes: int, shared: bool, **source: Any) -> None:
        names = self.instance_options
        for rival, fitting in (("problem", ()), (names[0], names), (names[1], names)):
            if rival in source and (others := [each for each in source if each not in (rival, *fitting)]):
                raise InputError(f"{' and '.join(others)} cannot be given with {rival}")
        given, self.generator = None, source.get("generator")
        if self.generator is not None and not callable(self.generator):
            raise InputError(f"generator must be a function of (random, count), not {self.generator!r}")
        if "problem" in source:
            problem = source["problem"]
            self.problem = (
                problem if isinstance(problem, Problem) else load(problem, kind=registry.name_of(self.family))
            )
            if not isinstance(self.problem, self.family):
                raise InputError(f"this environment needs a {self.family.__name__}, not {self.problem!r}")
            self.shape = self.shape_of(self.problem)
        elif source.keys() & names:
            given = self._checked(source)
            self.shape = given[0].shape[1:]
        else:
            sizes = [
                whole_number(name, source.get(name, usual), 1, most)
                for name, (usual, most) in self.sizes.items()
            ]
            self.shape = (sizes[0], sizes[-1])
        entries, rows = self.shape[0] * self.shape[1], 1 if shared or self.problem else lanes
        at_most("numbers in an observation", 2 * lanes * entries, MAX_NUMBERS)
        own = (
            self.tables_of(self.problem)
            if self.problem
            else [np.zeros(rows * entries, kind) for kind in self.kinds]
        )
        own = [table.reshape(rows, entries) for table in own]
        waiting = given or [table[: rows * bool(self.generator)].copy() for table in own]
        flat = [table.reshape(-1, entries) for table in waiting]
        self.instances = Instances(own[0], own[1], flat[0], flat[1], np.arange(lanes), bool(self.problem))
        self.scales = [
            1 / (table.max() or 1) if self.problem and table.dtype.kind == "f" else 1 for table in own
        ]
        self.reward_scale = self.scales[0] * self.scales[1]
        self.set_up(lanes)

    @abstractmethod
    def set_up(self, lanes: int) -> None:
        """Make the `world`, and set the sizes of an episode."""

    @abstractmethod
    def shape_of(self, problem: Any) -> tuple[int, ...]: ...

    @abstractmethod
    def tables_of(self, problem: Any) -> list[Array]: ...

    @abstractmethod
    def refuse_bad(self, first: Array, second: Array) -> None:
        """Given the tables of some problems."""

    def _checked(self, instances: dict[str, Any], counts: tuple[int, ...] = ()) -> list[Array]:
        """With an axis for the problems. Given `counts`, they must be so many, and of the env's shape."""
        both = " and ".join(self.instance_options)
        if any(name not in instances for name in self.instance_options):
            raise InputError(f"{both} must be given together")
        try:
            first, second = (np.array(instances[name], float, ndmin=3) for name in self.instance_options)
        except TypeError, ValueError:
            raise InputError(f"{both} must be arrays of numbers") from None
        if first.ndim != 3 or first.shape != second.shape or not first.size:
            raise InputError(f"{both} must be tables of one shape, not {first.shape} and {second.shape}")
        if counts and (len(first) not in counts or first.shape[1:] != self.shape):
            raise InputError(f"{both} must have the shape {(max(counts), *self.shape)}, not {first.shape}")
        self.refuse_bad(first, second)
        return [first.astype(self.kinds[0]), second.astype(self.kinds[1])]

    def give(self, chosen: Array, **instances: Any) -> None:
        if self.problem:
            raise InputError(f"{' and '.join(instances)} cannot be given with a fixed problem")
        for own, table in zip(self.instances[:2], self._checked(instances, (1, len(chosen))), strict=True):
            own[chosen] = np.broadcast_to(table.reshape(len(table), -1), own.shape)[chosen]

    def supply(self, chosen: Array, random: np.random.Generator) -> None:
        if count := len(lanes := np.flatnonzero(chosen[: len(self.instances.first)])):
            made = self.generator(random, count)
            if not isinstance(made, tuple) or len(made) != 2:
                raise InputError(f"generator must return a pair: {' and '.join(self.instance_options)}")
            tables = self._checked(dict(zip(self.instance_options, made, strict=True)), (count,))
            self.instances.given_first[lanes], self.instances.given_second[lanes] = (
                table.reshape(count, -1) for table in tables
            )

    def rewind(self, lanes: list[int]) -> None:
        self.instances.turns[lanes] = lanes

    def tables_in(self, lane: int) -> list[Array]:
        return [table[self.instances.row(lane)].reshape(self.shape) for table in self.instances[:2]]

    def sights(self, lanes: Lanes) -> dict[str, tuple[spaces.Space[Any], Array]]:
        sights: dict[str, Any] = {}
        for name, table, kind, scale in zip(
            self.instance_options, self.instances[:2], self.kinds, self.scales, strict=True
        ):
            seen = ((table * scale).astype(kind) if self.problem else table).reshape(-1, *self.shape)
            space = spaces.Box(0, 1 if self.problem else UNBOUNDED, self.shape, np.float32)
            sights[name] = (space, np.broadcast_to(seen, (len(lanes.at), *self.shape)))
        return sights

    def with_gap(self, name: str, costs: Array) -> dict[str, Array]:
        known = self.problem and self.problem.optimum
        return {name: costs} | ({"gap": self.problem.gap_of(costs)} if known else {})

    def draw(self, lanes: Lanes, shown: range, mode: str, trail: Array | None, colony: Any) -> Array:
        """Of several agents, the first one's solution."""
        from formicary.envs.drawing import draw_scene

        lane = shown[0]
        problem: Any = self.problem_of(lane)
        return draw_scene(problem.scene(None, lanes.paths[lane, : lanes.at[lane, STEPS] + 1]))
