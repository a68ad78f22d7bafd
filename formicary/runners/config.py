"""A run's configuration. With the problem, it decides every iteration."""

import dataclasses
import json
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from formicary.agents import catalogue, presets
from formicary.agents.learner import Algorithm
from formicary.core import registry
from formicary.core.checks import InputError, number
from formicary.core.options import Declared, given, options_of
from formicary.envs.problem import Problem
from formicary.runners.options import ColonyOptions, StopOptions, SyncOptions
from formicary.runners.stopping import OVERTIME, Stop
from formicary.sync.sharing import Sharing

COLONY_OPTIONS, SYNC_OPTIONS, STOP_OPTIONS = map(options_of, (ColonyOptions, SyncOptions, StopOptions))


def run_options() -> dict[str, Declared]:
    """All that `configure` takes."""
    return COLONY_OPTIONS | catalogue.algorithm_options() | SYNC_OPTIONS | STOP_OPTIONS


@dataclasses.dataclass(frozen=True)
class Config:
    seed: int
    candidates: int | None
    colonies: tuple[Algorithm, ...]
    #: How colonies share, from each of some iterations on. Only a branch has more than one entry.
    eras: tuple[tuple[int, Sharing], ...]
    stop: Stop
    #: Estimates under a time limit: after some iteration, how many more will fit. Replays follow them too.
    forecasts: tuple[tuple[int, float], ...] = ()

    def sharing_at(self, iteration: int) -> Sharing:
        return next(sharing for start, sharing in reversed(self.eras) if start <= max(iteration, 0))

    def to_json(self) -> str:
        rule = self.stop.rule and registry.describe(self.stop.rule)
        return json.dumps(
            {
                "seed": self.seed,
                "candidates": self.candidates,
                "colonies": list(map(catalogue.settings_of, self.colonies)),
                "eras": [{"from": start, **sharing.describe()} for start, sharing in self.eras],
                "stop": {**vars(self.stop), "rule": rule},
                "forecasts": self.forecasts,
            }
        )

    @classmethod
    def from_json(cls, text: str, problem: Problem) -> Self:
        saved = json.loads(text)
        colonies = tuple(catalogue.make_algorithm(problem, colony) for colony in saved["colonies"])
        eras = tuple((era.pop("from"), Sharing(**era)) for era in saved["eras"])
        forecasts = tuple(map(tuple, saved.get("forecasts", ())))
        return cls(saved["seed"], saved["candidates"], colonies, eras, Stop(**saved["stop"]), forecasts)

    def options(self) -> dict[str, Any]:
        """The settings in force, under the names of their options."""
        settings: dict[str, Any] = {
            "colonies": len(self.colonies),
            "seed": self.seed,
            "candidates": self.candidates,
        }
        distinct = {id(colony): colony for colony in self.colonies}
        own = {key: catalogue.settings_of(colony) for key, colony in distinct.items()}
        for name in catalogue.algorithm_options():
            values = [own[id(colony)].get(name) for colony in self.colonies]
            settings[name] = values[0] if len(set(values)) == 1 else values
        sharing = self.eras[-1][1]
        settings |= zip(SYNC_OPTIONS, map(registry.label, vars(sharing).values()), strict=True)
        settings |= {name: getattr(self.stop, name, None) for name in STOP_OPTIONS}
        settings["stop"] = self.stop.rule and registry.label(self.stop.rule)
        return {name: value for name, value in settings.items() if value is not None}


def stop_from(options: Mapping[str, Any], problem: Problem) -> Stop:
    limits = {name: STOP_OPTIONS[name].checked(options[name]) for name in STOP_OPTIONS if name in options}
    if steps := limits.pop("steps", None):
        if not problem.steps_per_iteration:
            raise InputError(f"steps has no meaning for a {type(problem).__name__}; give iterations")
        limits["iterations"] = min(limits.get("iterations", steps), -(-steps // problem.steps_per_iteration))
    if "solutions" in limits and problem.steps_per_iteration:
        raise InputError(f"solutions has no meaning for a {type(problem).__name__}; give steps")
    if "target" in limits:
        number("target", limits["target"], problem.least_cost)
    return Stop(rule=limits.pop("stop", None), **limits)


def sharing_from(options: Mapping[str, Any], otherwise: Mapping[str, Any], colonies: int) -> Sharing:
    sharing = Sharing(*(options.get(name, otherwise[name]) for name in SYNC_OPTIONS))
    asked = [name for name in SYNC_OPTIONS if name in options]
    if asked and colonies == 1 and not sharing.independent:
        raise InputError(f"{' and '.join(asked)} has no meaning for one colony; set colonies to 2 or more")
    sharing.sources(colonies, np.random.default_rng(0))
    return sharing


def _wishes(lists: Mapping[str, list[Any]], count: int) -> list[dict[str, Any]]:
    """A list gives each colony its own value, and is repeated if it is short."""
    for name, values in lists.items():
        if not 1 <= len(values) <= count:
            raise InputError(f"{name} has {len(values)} values, but there are {count} colonies")
    every = [{name: values[index % len(values)] for name, values in lists.items()} for index in range(count)]
    return [{name: value for name, value in own.items() if value is not None} for own in every]


def _with_thesis_preset(problem: Problem, wishes: list[dict[str, Any]], options: dict[str, Any]) -> None:
    catalogue.suited_to(problem)  # its family registers its settings with its algorithms
    settings = presets.thesis_settings(problem)
    if "candidates" in settings:
        options.setdefault("candidates", settings.pop("candidates"))
    if not options.keys() & STOP_OPTIONS:
        options["iterations"] = presets.ITERATIONS
    for index, own in enumerate(wishes if settings else ()):
        if own.setdefault("algorithm", presets.ALGORITHM) != presets.ALGORITHM:
            raise InputError(
                f"the preset thesis is a setting of {presets.ALGORITHM}, not of {own['algorithm']}"
            )
        wishes[index] = (
            settings | {"ants": max(1, (settings["ants"] + len(wishes) - 1 - index) // len(wishes))} | own
        )


def configure(problem: Problem, options: Mapping[str, Any], workers: int) -> Config:
    """Turn options into a configuration with nothing left open, or refuse them."""
    catalogue.introduce(options.get("algorithm"))
    asked = given(options, run_options())
    asked |= {
        name: declared.checked(asked[name]) for name, declared in COLONY_OPTIONS.items() if name in asked
    }
    lists = {
        name: list(asked[name]) if isinstance(asked[name], list | tuple) else [asked[name]]
        for name in catalogue.algorithm_options()
        if name in asked
    }
    wishes = _wishes(lists, asked.get("colonies", max([workers, *map(len, lists.values())])))
    if "preset" in asked:
        _with_thesis_preset(problem, wishes, asked)
    colonies = catalogue.complete(problem, wishes)
    first, alike = colonies[0], len(set(map(type, colonies))) == 1

    usual = {
        "sync": first.default_sync if len({each.default_sync for each in colonies}) == 1 else "none",
        "topology": "full",
        "schedule": f"{first.default_schedule}:{max(each.sync_period for each in colonies)}",
    }
    sharing = sharing_from(asked, presets.SHARING if "preset" in asked else usual, len(colonies))
    stop = stop_from(asked, problem)
    if stop == Stop(target=stop.target):
        limits = (
            first.default_stop(problem, colonies)
            if alike
            else Algorithm.default_stop(first, problem, colonies)
        )
        stop = dataclasses.replace(stop, **limits, overtime=OVERTIME)
    candidates = asked.get("candidates", catalogue.default_candidates(problem, colonies))
    config = Config(asked.get("seed", 0), candidates, colonies, ((0, sharing),), stop)
    config.to_json()  # so that a part which no file could hold is refused now
    return config
