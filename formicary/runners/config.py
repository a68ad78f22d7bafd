"""A run's configuration. With the problem, it decides every iteration."""

import dataclasses
import inspect
import json
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from formicary.agents import catalogue
from formicary.agents.parameters import Parameters
from formicary.envs.basics import InputError, known_names, one_of, whole_number
from formicary.envs.grid.problem import Gridworld
from formicary.envs.loading import load
from formicary.envs.problem import Problem
from formicary.envs.tsp.problem import TSP
from formicary.runners.stopping import OVERTIME, Stop, default_stop
from formicary.sync import parts
from formicary.sync.sharing import Sharing

MAX_COLONIES = 4096
COLONY_OPTIONS = tuple(field.name for field in dataclasses.fields(Parameters))
STOP_OPTIONS = ("iterations", "seconds", "target", "patience", "stop")
SYNC_OPTIONS = ("sync", "topology", "schedule")
PROBLEM_OPTIONS = tuple(inspect.signature(load).parameters)[1:]
RUN_OPTIONS = ("colonies", "seed", "candidates", "preset", *COLONY_OPTIONS, *SYNC_OPTIONS, *STOP_OPTIONS)


@dataclasses.dataclass(frozen=True)
class Config:
    seed: int
    candidates: int | None
    colonies: tuple[Parameters, ...]
    #: How colonies share, from each of some iterations on. Only a branch has more than one entry.
    eras: tuple[tuple[int, Sharing], ...]
    stop: Stop

    def sharing_at(self, iteration: int) -> Sharing:
        return next(sharing for start, sharing in reversed(self.eras) if start <= max(iteration, 0))

    def to_json(self) -> str:
        rule = self.stop.rule and parts.describe(self.stop.rule)
        return json.dumps(
            {
                "seed": self.seed,
                "candidates": self.candidates,
                "colonies": [colony.given() for colony in self.colonies],
                "eras": [{"from": start, **sharing.describe()} for start, sharing in self.eras],
                "stop": {**vars(self.stop), "rule": rule},
            }
        )

    @classmethod
    def from_json(cls, text: str) -> Self:
        saved = json.loads(text)
        colonies = tuple(Parameters(**colony) for colony in saved["colonies"])
        eras = tuple((era.pop("from"), Sharing(**era)) for era in saved["eras"])
        return cls(saved["seed"], saved["candidates"], colonies, eras, Stop(**saved["stop"]))

    def options(self) -> dict[str, Any]:
        """The settings in force, under the names of their options."""
        settings: dict[str, Any] = {
            "colonies": len(self.colonies),
            "seed": self.seed,
            "candidates": self.candidates,
        }
        for name in COLONY_OPTIONS:
            values = [getattr(colony, name) for colony in self.colonies]
            settings[name] = values[0] if len(set(values)) == 1 else values
        sharing = self.eras[-1][1]
        settings |= zip(SYNC_OPTIONS, map(parts.label, vars(sharing).values()), strict=True)
        settings |= {name: getattr(self.stop, name) for name in STOP_OPTIONS[:-1]}
        settings["stop"] = self.stop.rule and parts.label(self.stop.rule)
        return {name: value for name, value in settings.items() if value is not None}


def known_options(options: Mapping[str, Any], *allowed: str) -> dict[str, Any]:
    """The options that are set. An unknown one is an error."""
    known_names(options, allowed)
    return {name: value for name, value in options.items() if value is not None}


def stop_from(options: Mapping[str, Any]) -> Stop:
    return Stop(*(options.get(name) for name in STOP_OPTIONS))  # type: ignore[arg-type]


def sharing_from(options: Mapping[str, Any], otherwise: Mapping[str, Any], colonies: int) -> Sharing:
    sharing = Sharing(*(options.get(name, otherwise[name]) for name in SYNC_OPTIONS))
    asked = [name for name in SYNC_OPTIONS if name in options]
    if asked and colonies == 1 and not sharing.independent:
        raise InputError(f"{' and '.join(asked)} has no meaning for one colony; set colonies to 2 or more")
    sharing.sources(colonies, np.random.default_rng(0))
    return sharing


def _wishes(options: Mapping[str, Any], count: int) -> list[Parameters]:
    """A list gives each colony its own value, and is repeated if it is short."""
    lists = {
        name: list(value) if isinstance(value, list | tuple) else [value]
        for name, value in options.items()
        if name in COLONY_OPTIONS
    }
    for name, values in lists.items():
        if not 1 <= len(values) <= count:
            raise InputError(f"{name} has {len(values)} values, but there are {count} colonies")
    return [
        Parameters(**{name: each[index % len(each)] for name, each in lists.items()})
        for index in range(count)
    ]


def _default_period(colonies: tuple[Parameters, ...]) -> int:
    # Ants that build whole tours improve slowly, and have little to tell at each iteration.
    return 1 if all(each.algorithm == "focused" or each.scouts is not None for each in colonies) else 50


def configure(problem: Problem, options: Mapping[str, Any], workers: int) -> Config:
    """Turn options into a configuration with nothing left open, or refuse them."""
    given = known_options(options, *RUN_OPTIONS)
    longest_list = max((len(value) for value in given.values() if isinstance(value, list | tuple)), default=1)
    count = whole_number("colonies", given.get("colonies", max(workers, longest_list)), 1, MAX_COLONIES)
    wishes, preset_sharing = _wishes(given, count), {}
    if "preset" in given:
        one_of("preset", given["preset"], ("thesis",))
        for index, own in enumerate(wishes):
            if own.algorithm not in (None, "acs"):
                raise InputError(f"the preset thesis is a setting of acs, not of {own.algorithm}")
            wishes[index] = own.over(catalogue.thesis_parameters(problem, index, count))
        preset_sharing = {"sync": "aoe", "topology": "master", "schedule": "once:30"}
        if isinstance(problem, TSP):
            given.setdefault("candidates", max(1, problem.cities // 3))
        if not given.keys() & set(STOP_OPTIONS):
            given["iterations"] = 1000
    colonies = catalogue.complete(problem, wishes)

    candidates = catalogue.default_candidates(problem, colonies)
    if "candidates" in given:
        if isinstance(problem, Gridworld):
            raise InputError("candidates has no meaning on a grid")
        candidates = whole_number("candidates", given["candidates"], 1)
    usual = {"sync": "aoe-areas", "topology": "full", "schedule": f"every:{_default_period(colonies)}"}
    sharing = sharing_from(given, usual | preset_sharing, count)
    stop = stop_from(given)
    if (stop.iterations, stop.seconds, stop.patience, stop.rule) == (None,) * 4:
        stop = dataclasses.replace(default_stop(problem, colonies), target=stop.target, overtime=OVERTIME)
    config = Config(
        whole_number("seed", given.get("seed", 0), 0), candidates, colonies, ((0, sharing),), stop
    )
    config.to_json()
    return config
