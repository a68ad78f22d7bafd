"""A task, its lanes and its observations: all that the faces share."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from formicary.envs.basics import Array, InputError, at_most, one_of, whole_number
from formicary.envs.compiled import bind
from formicary.envs.compiled.randomness import new_stream
from formicary.envs.faces.window import Window
from formicary.envs.grid.task import GridTask
from formicary.envs.lanes import new_lanes, reset_lanes, step_lanes
from formicary.envs.problem import NONE
from formicary.envs.task import MAX_NUMBERS, ProblemTask, Task
from formicary.envs.tsp.task import TourTask

TASKS: dict[str, type[Task]] = {"tsp": TourTask, "gridworld": GridTask, "problem": ProblemTask}
FRAMES_PER_SECOND = 8
_COMMON_OPTIONS = ("observation", "reward", "max_steps", "render_mode")


class Arena:
    """Its state is plain arrays, so it can be copied or pickled at any step."""

    def __init__(
        self, task: str, count: int, options: Mapping[str, Any], shared: bool = False, restart: bool = False
    ) -> None:
        kind = TASKS[task]
        given = {
            one_of("an option", name, kind.options + _COMMON_OPTIONS): value
            for name, value in options.items()
        }
        given = {name: value for name, value in given.items() if value is not None}
        self.form = one_of("observation", given.pop("observation", "dict"), ("dict", "flat", "rllib"))
        dense = one_of("reward", given.pop("reward", "dense"), ("dense", "final")) == "dense"
        self.render_mode = one_of("render_mode", given.pop("render_mode", None), (None, *kind.render_modes))
        max_steps = given.pop("max_steps", None)
        self.count, self._restart = count, restart
        self.task = own = kind(count, shared, **given)
        self.limit = np.array(
            [whole_number("max_steps", own.max_steps if max_steps is None else max_steps, 1)]
        )
        self.lanes = new_lanes(count, own.actions, own.path_length, own.memory, own.reward_scale, dense)
        self.seed([None] * count)
        self._chosen = np.ones(count, bool)
        self.trail_seen: Array | None = None
        self.colony: Any = None
        self.window = Window(FRAMES_PER_SECOND)

    def __getstate__(self) -> dict[str, Any]:
        # Cached properties hold views and compiled code, and are made again on demand.
        derived = {
            name for name, member in vars(Arena).items() if isinstance(member, functools.cached_property)
        }
        return {name: value for name, value in vars(self).items() if name not in derived}

    @functools.cached_property
    def step(self) -> Any:
        """Call it to take `lanes.actions`. It returns what `step_lanes` does."""
        return bind(step_lanes, self.task.world, self.lanes, self.limit, self._restart)

    @functools.cached_property
    def _resets(self) -> list[Any]:
        return [
            bind(reset_lanes, self.task.world, self.lanes, self._chosen, fresh) for fresh in (False, True)
        ]

    @functools.cached_property
    def positions(self) -> Array:
        return self.task.positions(self.lanes)

    @functools.cached_property
    def sights(self) -> dict[str, tuple[Any, Array]]:
        sights = self.task.sights(self.lanes)
        if self.trail_seen is not None:
            sights["trail"] = (spaces.Box(0, 1, self.trail_seen.shape[1:], np.float32), self.trail_seen)
        sights["action_mask"] = (spaces.Box(0, 1, (self.task.actions,), np.int8), self.lanes.allowed)
        return dict(sorted(sights.items()))

    @functools.cached_property
    def _spans(self) -> tuple[int, list[tuple[int, int, bool, Array]]]:
        """Where each sight lies in a flat observation, and whether it is one-hot."""
        spans, size = [], 0
        for space, live in self.sights.values():
            spans.append(
                (size, size := size + spaces.flatdim(space), isinstance(space, spaces.Discrete), live)
            )
        at_most("numbers in an observation", size * self.count, MAX_NUMBERS)
        return size, spans

    def space(self, form: str | None = None) -> Any:
        parts = spaces.Dict({name: space for name, (space, _) in self.sights.items()})
        if (form or self.form) == "dict":
            return parts
        bounds: Any = spaces.flatten_space(parts)
        flat = spaces.Box(bounds.low.astype(np.float32), bounds.high.astype(np.float32))
        return (
            flat
            if (form or self.form) == "flat"
            else spaces.Dict(observations=flat, action_mask=parts["action_mask"])
        )

    def flat(self) -> Array:
        size, spans = self._spans
        flat = np.zeros((self.count, size), np.float32)
        for first, last, one_hot, live in spans:
            if not one_hot:
                flat[:, first:last] = live.reshape(self.count, -1)
            elif self.count == 1:
                flat[0, first + live.item()] = 1
            else:
                flat[np.arange(self.count), first + live] = 1
        return flat

    def observe(self) -> Any:
        """Every lane's observation, in new arrays."""
        if self.form == "dict":
            return {name: live.astype(space.dtype, order="C") for name, (space, live) in self.sights.items()}
        return (
            self.flat()
            if self.form == "flat"
            else {"action_mask": self.lanes.allowed.copy(), "observations": self.flat()}
        )

    @functools.cached_property
    def _copiers(self) -> list[tuple[str, Any]]:
        return [
            (name, functools.partial(live.__getitem__, 0) if live.ndim == 1 else live[0].copy)
            for name, (_, live) in self.sights.items()
        ]

    def observe_first(self) -> Any:
        if self.form == "dict":
            observation = {}
            for name, copy in self._copiers:  # a loop is quicker than a comprehension in Python 3.11
                observation[name] = copy()
            return observation
        flat = self.flat()[0]
        return (
            flat
            if self.form == "flat"
            else {"action_mask": self.lanes.allowed[0].copy(), "observations": flat}
        )

    def seed(self, seeds: list[int | None], keep: bool = False) -> None:
        """With `keep`, a lane whose seed is None goes on with the stream that it has."""
        for lane, seed in enumerate(seeds):
            if seed is not None or not keep:
                self.lanes.streams[lane] = new_stream(
                    seed if seed is None else whole_number("seed", seed, 0, 2**128)
                )

    def reset(self, chosen: Array | None = None, starts: Any = NONE, fresh: bool = True) -> None:
        """`starts` are places, which must be valid, or -1 for any."""
        self.lanes.actions[:] = starts
        self._chosen[:] = True if chosen is None else chosen
        self._resets[fresh]()

    def outcomes(self, finished: Array) -> list[dict[str, Any]]:
        """For each of some lanes that have terminated, what its `info` adds."""
        columns = self.task.outcome(self.lanes, finished)
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def bad_action(self, action: Any) -> InputError:
        return InputError(
            f"an action must be a whole number from 0 to {self.task.actions - 1}, not {action!r}"
        )

    def show_pheromone(self, colony: Any) -> None:
        problem = self.task.problem_of(0)
        if colony is not None and not all(
            map(np.array_equal, colony.problem.fields().values(), problem.fields().values())
        ):
            raise InputError(f"the colony's problem, {colony.problem!r}, is not the environment's")
        self.colony = colony

    def render(self, shown: range, trail: Array | None = None) -> Any:
        if self.render_mode is None:
            return None
        picture = self.task.draw(self.lanes, shown, self.render_mode, trail, self.colony)
        if self.render_mode != "human":
            return picture
        self.window.show(picture)
        return None


def by_lane(observations: Any) -> list[Any]:
    if not isinstance(observations, dict):
        return list(observations)
    return [dict(zip(observations, row, strict=False)) for row in zip(*observations.values(), strict=True)]
