"""A study's plan: which problems, configurations and seeds. It is read from TOML."""

import dataclasses
import hashlib
import json
import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from formicary import data
from formicary.agents.catalogue import take_shaping
from formicary.core import registry
from formicary.core.checks import InputError, PathLike, at_most, whole_number
from formicary.core.options import given
from formicary.envs.formats.files import reading
from formicary.envs.loading import problem_options
from formicary.runners.config import run_options

MAX_TRIALS = 10_000_000
_QUICK_SEEDS, _QUICK_ITERATIONS, _QUICK_SECONDS = 3, 50, 0.2


@dataclasses.dataclass(frozen=True)
class Trial:
    problem: str
    configuration: str
    seed: int
    options: Mapping[str, Any]
    source: str | None = None  #: the problem's file, if its name does not find it
    digest: str | None = None  #: of that file, so that editing it makes new trials and moving it does not
    measure: str = "solve"

    @property
    def key(self) -> str:
        return json.dumps({**vars(self), "source": None}, sort_keys=True)

    def split_options(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Those that shape the problem, and those of the run."""
        shaping, running = problem_options(), run_options()
        del running["seed"]
        asked = given(self.options, shaping, running)
        own = take_shaping(asked)
        # Left to its default, the number of colonies would depend on the machine.
        return own, {"colonies": 1, **asked, "seed": self.seed}

    def shortened(self) -> Trial:
        options = {
            **self.options,
            "iterations": min(self.options.get("iterations", _QUICK_ITERATIONS), _QUICK_ITERATIONS),
        }
        return dataclasses.replace(self, options={**options, "seconds": _QUICK_SECONDS})


def quick_version(trials: list[Trial]) -> list[Trial]:
    seeds = sorted({trial.seed for trial in trials})[:_QUICK_SEEDS]
    return [trial.shortened() for trial in trials if trial.seed in seeds]


def _options(table: Any, where: str) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise InputError(f"{where} must be a table of options")
    return {name.replace("-", "_"): value for name, value in table.items()}


def _source(file: Path) -> tuple[str | None, str | None]:
    if not file.is_file():
        return None, None
    with file.open("rb") as content:
        return str(file.resolve()), hashlib.file_digest(content, "sha256").hexdigest()


def plan_called(name: PathLike) -> Path:
    if name != "sharing":
        return Path(name)
    if "knapsack" not in registry.names("family"):
        # A wheel carries this example among its data.
        folder = (
            data.FOLDER if (data.FOLDER / "knapsack.py").exists() else data.FOLDER.parents[1] / "examples"
        )
        registry.import_plugin(str(folder / "knapsack.py"))
    return data.FOLDER / "sharing.toml"


def _pairs(listed: Any, configurations: Collection[str]) -> list[list[str]] | None:
    if listed is not None and not (
        isinstance(listed, list)
        and all(isinstance(pair, list) and len(pair) == 2 and pair[0] != pair[1] for pair in listed)
        and all(name in list(configurations) for pair in listed for name in pair)
    ):
        raise InputError('pairs must be a list such as [["a", "b"]], of the names of configurations')
    return listed


def read_plan(path: Path) -> tuple[list[Trial], list[list[str]] | None]:
    """With the pairs of configurations to compare, if not all."""
    with reading(path) as source:
        try:
            plan = given(
                tomllib.loads(source.text()), ("problems", "seeds", "defaults", "configurations", "pairs")
            )
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"not valid TOML: {error}") from None
        problems, seeds = plan.get("problems"), plan.get("seeds", 10)
        if not (isinstance(problems, list) and problems and all(isinstance(each, str) for each in problems)):
            raise InputError("problems must be a list of names or paths")
        if isinstance(seeds, list) and seeds:
            seeds = sorted({whole_number("a seed", seed, 0) for seed in seeds})
        else:
            seeds = range(whole_number("seeds", seeds, 1))
        defaults = _options(plan.get("defaults", {}), "defaults")
        configurations = plan.get("configurations") or {"default": {}}
        if not isinstance(configurations, dict):
            raise InputError("configurations must be tables such as [configurations.NAME]")
        at_most("trials", len(problems) * len(configurations) * len(seeds), MAX_TRIALS)
        sources = {name: _source(path.parent / name) for name in problems}
        trials = [
            Trial(
                problem,
                name,
                seed,
                defaults | _options(own, name),
                *source,
            )
            for problem, source in sources.items()
            for name, own in configurations.items()
            for seed in seeds
        ]
        return trials, _pairs(plan.get("pairs"), configurations)
