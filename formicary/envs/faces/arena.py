"""A task, its lanes and its observations: all that the faces share."""

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space

from formicary.core import registry
from formicary.core.checks import Array, InputError, at_most, known_names, one_of, whole_number
from formicary.core.compiled import bind
from formicary.core.compiled.randomness import new_stream
from formicary.envs.faces.recycling import Recycler
from formicary.envs.faces.window import Window
from formicary.envs.lanes import new_lanes, reset_lanes, step_lanes
from formicary.envs.problem import NONE, Problem, without_cached
from formicary.envs.task import MAX_NUMBERS, Controls, Task

FRAMES_PER_SECOND = 8
_FLAT_KEYS = {"rllib": "observations", "tianshou": "observation"}
_COMMON_OPTIONS = ("observation", "reward", "max_steps", "render_mode")


def task_of(family: str | None) -> type[Task]:
    return (registry.find("family", family) if family else Problem).environment_task()


class Arena:
    """Its state is plain arrays, so it can be copied or pickled at any step."""

    def __init__(
        self,
        family: str | None,
        count: int,
        options: Mapping[str, Any],
        shared: bool = False,
        restart: bool = False,
        outer_limit: int | None = None,
        teams: bool = False,
    ) -> None:
        """`outer_limit` is the library's own name for ``max_steps``; with both, the lower counts."""
        kind = task_of(family)
        known_names(options, kind.options + _COMMON_OPTIONS)
        given = {name: value for name, value in options.items() if value is not None}
        self.form = one_of("observation", given.pop("observation", "dict"), ("dict", "flat", *_FLAT_KEYS))
        dense = (
            "reward" in kind.options
            or one_of("reward", given.pop("reward", "dense"), ("dense", "final")) == "dense"
        )
        self.render_mode = one_of("render_mode", given.pop("render_mode", None), (None, *kind.render_modes))
        max_steps = given.pop("max_steps", None)
        self.count, self._restart = count, restart
        own: Task = kind(
            count, shared, **kind.defaults(family) | (kind.team_defaults if teams else {}) | given
        )
        self.task, self.team = own, own.team
        self.shape = (count, own.team) if own.team else (count,)  #: of an array with an entry for each agent
        self.agents = math.prod(self.shape)
        limits = [whole_number("max_steps", each, 1) for each in (max_steps, outer_limit) if each is not None]
        self.limit = np.array([min(limits, default=own.max_steps)])
        self.lanes = new_lanes(count, own.actions, own.path_length, own.memory, own.reward_scale, dense)
        self._generator: np.random.Generator | None = None
        self._chosen = np.ones(count, bool)
        self.trail_seen: Array | None = None
        self.colony: Any = None
        self.window = Window(FRAMES_PER_SECOND)

    def __getstate__(self) -> dict[str, Any]:
        return without_cached(self)

    @functools.cached_property
    def step(self) -> Any:
        """Call it to take `controls.actions`. It returns what `step_lanes` does."""
        step = bind(step_lanes, self.task.world, self.lanes, self.limit, self._restart)

        def supply_and_step() -> int:
            if self.lanes.ended.any():
                self._supply(self.lanes.ended[:, 0] | self.lanes.ended[:, 1])
            return step()

        return supply_and_step if self.task.generator and self._restart else step

    def _supply(self, chosen: Array) -> None:
        assert self._generator is not None
        self.task.supply(chosen, self._generator)

    @functools.cached_property
    def _resets(self) -> list[Any]:
        return [
            bind(reset_lanes, self.task.world, self.lanes, self._chosen, fresh) for fresh in (False, True)
        ]

    @functools.cached_property
    def controls(self) -> Controls:
        return self.task.controls(self.lanes)

    @functools.cached_property
    def facts(self) -> dict[str, Array]:
        return self.task.facts(self.lanes)

    def by_agent(self, values: Any) -> Any:
        """Arrays with one axis for all agents, in place of those for lanes and teams."""
        if not self.team:
            return values
        if isinstance(values, dict):
            return {name: self.by_agent(each) for name, each in values.items()}
        return values.reshape(self.agents, *values.shape[2:])

    @functools.cached_property
    def agents_sights(self) -> dict[str, Array]:
        """Live arrays with a row for each agent of a parallel env."""
        return self.by_agent({name: live for name, (_, live) in self.sights.items()})

    @functools.cached_property
    def agents_facts(self) -> dict[str, Array]:
        return self.by_agent({"action_mask": self.controls.masks, **self.facts})

    def ended_by_agent(self) -> Array:
        return self.lanes.ended.repeat(self.team, axis=0) if self.team else self.lanes.ended

    @functools.cached_property
    def sights(self) -> dict[str, tuple[Any, Array]]:
        sights = self.task.sights(self.lanes)
        if self.trail_seen is not None:
            sights["trail"] = (spaces.Box(0, 1, self.trail_seen.shape[1:], np.float32), self.trail_seen)
        sights["action_mask"] = (spaces.Box(0, 1, (self.task.actions,), np.int8), self.controls.masks)
        return dict(sorted(sights.items()))

    @functools.cached_property
    def _spans(self) -> tuple[int, list[tuple[int, int, bool, Array]]]:
        """Where each sight lies in a flat observation, and whether it is one-hot."""
        spans, size = [], 0
        for space, live in self.sights.values():
            spans.append(
                (size, size := size + spaces.flatdim(space), isinstance(space, spaces.Discrete), live)
            )
        at_most("numbers in an observation", size * self.agents, MAX_NUMBERS)
        return size, spans

    def lane_spaces(self) -> tuple[Any, Any]:
        """Of a lane's observation and action."""
        own = self.space(), spaces.Discrete(self.task.actions)
        return (batch_space(own[0], self.team), batch_space(own[1], self.team)) if self.team else own

    def space(self, form: str | None = None) -> Any:
        """Of one agent's observation."""
        parts = spaces.Dict({name: space for name, (space, _) in self.sights.items()})
        if (form or self.form) == "dict":
            return parts
        bounds: Any = spaces.flatten_space(parts)
        flat = spaces.Box(bounds.low.astype(np.float32), bounds.high.astype(np.float32))
        if (form or self.form) == "flat":
            return flat
        return spaces.Dict({_FLAT_KEYS[self.form]: flat, "action_mask": parts["action_mask"]})

    def flat(self) -> Array:
        size, spans = self._spans
        flat = np.zeros((self.agents, size), np.float32)
        for first, last, one_hot, live in spans:
            if not one_hot:
                flat[:, first:last] = live.reshape(self.agents, -1)
            elif self.agents == 1:
                flat[0, first + live.item()] = 1
            else:
                flat[np.arange(self.agents), first + live.ravel()] = 1
        return flat.reshape(*self.shape, size) if self.team else flat

    def observe(self) -> Any:
        """Every lane's observation, in new arrays."""
        if self.form != "dict":
            return self._beside_mask(self.flat(), self.controls.masks)
        if self._recycler is None:
            return {name: live.astype(space.dtype, order="C") for name, (space, live) in self.sights.items()}
        block = self._recycler.block()
        for name, (_, live) in self.sights.items():
            block[name] = live
        return {name: block[name] for name in self.sights}

    @functools.cached_property
    def _recycler(self) -> Recycler | None:
        parts = [(name, space.dtype, live.shape) for name, (space, live) in self.sights.items()]
        size = sum(kind.itemsize * math.prod(shape) for _, kind, shape in parts)
        return Recycler(np.dtype(parts, align=True)) if 2**17 < size < 2**28 else None

    def _beside_mask(self, flat: Array, mask: Array) -> Any:
        return flat if self.form == "flat" else {"action_mask": mask.copy(), _FLAT_KEYS[self.form]: flat}

    @functools.cached_property
    def see_first(self) -> Callable[[], tuple[Any, dict[str, Any]]]:
        """Call it for the first lane's observation and `info`. All that can be is looked up beforehand."""
        copiers = [(name, _copier(live)) for name, (_, live) in self.sights.items()]
        facts, mask = [(name, _copier(live)) for name, live in self.facts.items()], self.controls.masks[0]
        plain, (blank, blank_arrays) = self.form == "dict", self.no_outcome

        def see() -> tuple[Any, dict[str, Any]]:
            info = blank.copy()
            for name, copies in blank_arrays:
                info[name] = next(copies)
            for name, copy in facts:
                info[name] = copy()
            if not plain:
                info["action_mask"] = mask.copy()
                return self._beside_mask(self.flat()[0], mask), info
            observation = {name: copy() for name, copy in copiers}
            info["action_mask"] = observation["action_mask"]
            return observation, info

        return see

    @functools.cached_property
    def step_first(self) -> tuple[memoryview, Any, memoryview]:
        """The actions, `step` and the rewards. A memoryview reads and writes one number sooner than NumPy."""
        return self.lanes.actions.data, self.step, self.lanes.rewards.data

    def seed(self, seeds: Mapping[int, int | None], generator: np.random.Generator) -> None:
        """With no seed at all, the lanes go on as they were, unless the env has a new `generator`.

        So nothing is drawn before the first reset, and the copies of a new env differ.
        """
        seeded = [(lane, seed) for lane, seed in seeds.items() if seed is not None]
        if generator is not self._generator and not seeded:
            self.lanes.streams[:] = generator.integers(2**64, size=(self.count, 4), dtype=np.uint64)
        elif self._generator is None and len(seeded) < self.count:
            self.lanes.streams[:] = np.random.default_rng().integers(
                2**64, size=(self.count, 4), dtype=np.uint64
            )
        self._generator = generator
        if seeded:
            self.task.rewind([lane for lane, _ in seeded])
        for lane, seed in seeded:
            self.lanes.streams[lane] = new_stream(whole_number("seed", seed, 0, 2**128))

    def reset(self, chosen: Array | None = None, starts: Any = NONE, fresh: bool = True) -> None:
        """`starts` are places, which must be valid, or -1 for any."""
        self.lanes.actions[:] = starts
        self._chosen[:] = True if chosen is None else chosen
        if fresh and self.task.generator:
            self._supply(self._chosen)
        self._resets[fresh]()
        self.lanes.actions[:] = 0  # a team leaves them so

    def begin(self, options: Mapping[str, Any], chosen: Array | None = None) -> None:
        """Reset as the options ask: on given problems, and from a ``start`` for all lanes or for each."""
        if not options:
            return self.reset(chosen)
        chosen, start = np.ones(self.count, bool) if chosen is None else chosen, options.get("start")
        instances = {
            name: options[name] for name in self.task.instance_options if options.get(name) is not None
        }
        if instances:
            self.task.give(chosen, **instances)
        else:
            self.reset(chosen)
        if start is not None:
            axes = self.facts["position"].ndim
            each = np.ndim(start) == axes and len(start) == self.count
            if not each and np.ndim(start) >= axes:
                raise InputError(f"start must be one position or {self.count}, not {start!r}")
            self.reset(chosen, self.task.places(start, chosen, each), fresh=False)
        elif instances:
            self.reset(chosen, fresh=False)

    def outcomes(self, finished: Array) -> list[dict[str, Any]]:
        """For each of some lanes that have terminated, what its `info` adds."""
        columns = self.task.outcome(self.lanes, finished)
        return spread([{} for _ in finished], columns.items())

    @functools.cached_property
    def no_outcome(self) -> tuple[dict[str, Any], list[tuple[str, Iterator[Array]]]]:
        """What stands for an outcome until there is one, since recorders need the same keys at every step:
        its numbers, and endless copies of its arrays."""
        blank = {
            name: np.full(values.shape[1:], np.inf if values.dtype.kind == "f" else NONE, values.dtype)[()]
            for name, values in self.task.outcome(self.lanes, np.zeros(0, int)).items()
        }
        return blank, [(name, _copies(value)) for name, value in blank.items() if value.ndim]

    def take_actions(self, actions: Any, shape: tuple[int, ...]) -> None:
        given = np.asarray(actions)
        if given.shape != shape or given.dtype.kind not in "iu":
            wanted = " x ".join(map(str, shape))
            raise InputError(
                f"actions must be {wanted} whole numbers, not {given.dtype} of shape {given.shape}"
            )
        # The kernel checks only a lane's own action.
        if self.team and not 0 <= given.min() <= given.max() < self.task.actions:
            raise self.first_bad_action(given)
        self.controls.actions[:] = given

    def first_bad_action(self, actions: Array) -> InputError:
        return self.bad_action(actions[(actions < 0) | (actions >= self.task.actions)][0].item())

    def bad_action(self, action: Any) -> InputError:
        return InputError(
            f"an action must be a whole number from 0 to {self.task.actions - 1}, not {action!r}"
        )

    def show_pheromone(self, colony: Any) -> None:
        problem = self.task.problem_of(0)
        if colony is not None and not problem.is_like(colony.problem):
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


def _copier(live: Array) -> Callable[[], Any]:
    return functools.partial(live.__getitem__, 0) if live.ndim == 1 else live[0].copy


def _copies(array: Array) -> Iterator[Array]:
    """Making them about 8 kB at a time is quicker."""
    block = np.repeat(array[None], 1 + 8192 // array.nbytes, axis=0)
    return itertools.chain.from_iterable(map(np.copy, itertools.repeat(block)))


def spread(dicts: list[Any], columns: Iterable[tuple[str, Any]]) -> list[Any]:
    """Give each dict its row of every named column."""
    for name, rows in columns:
        for own, row in zip(dicts, rows, strict=False):
            own[name] = row
    return dicts


def by_lane(observations: Any) -> list[Any]:
    if not isinstance(observations, dict):
        return list(observations)
    return spread([{} for _ in range(len(observations["action_mask"]))], observations.items())
