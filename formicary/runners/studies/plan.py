"""A study's plan: which problems, configurations and seeds. It is a dict, or is read from TOML."""

import dataclasses
import hashlib
import json
import os
import tomllib
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from formicary import data
from formicary.agents.catalogue import introduce, take_shaping
from formicary.core import registry
from formicary.core.checks import InputError, PathLike, at_most, number, whole_number
from formicary.core.options import given
from formicary.envs.formats.files import reading
from formicary.envs.loading import load, problem_options
from formicary.runners.agreement import digest_of
from formicary.runners.config import run_options

MAX_TRIALS = 10_000_000
USUAL_TARGETS = (1.0, 0.1)
_QUICK_SEEDS, _QUICK_ITERATIONS, _QUICK_SECONDS = 3, 50, 0.2
_KEYS = ("problems", "seeds", "defaults", "configurations", "pairs", "targets")


def as_plain(value: Any) -> Any:
    """What stands in JSON for an option that is an object."""
    if isinstance(value, np.generic | range):
        return np.asarray(value).tolist()
    if isinstance(value, type):
        return registry.name_of(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.ndarray) or hasattr(value, "tocoo"):
        return digest_of(value)
    if not dataclasses.is_dataclass(value):
        raise InputError(
            f"a study cannot keep the option {value!r}; give numbers, text, arrays or registered parts"
        )
    return registry.describe(value)


@dataclasses.dataclass(frozen=True)
class Trial:
    problem: str
    configuration: str
    seed: int
    options: Mapping[str, Any]
    source: Any = None  #: the problem's file or the problem itself, if its label does not find it
    digest: str | None = None  #: of that, so that editing it makes new trials and moving it does not
    measure: str = "solve"

    @property
    def key(self) -> str:
        return json.dumps({**vars(self), "source": None}, sort_keys=True, default=as_plain)

    def split_options(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Those that shape the problem, and those of the run."""
        introduce(self.options.get("algorithm"))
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


class Plan(NamedTuple):
    trials: list[Trial]
    pairs: Sequence[Sequence[str]] | None = None  #: of configurations to compare, if not all
    targets: Sequence[float] = USUAL_TARGETS  #: gaps in percent

    def shortened(self) -> Plan:
        seeds = sorted({trial.seed for trial in self.trials})[:_QUICK_SEEDS]
        return self._replace(trials=[trial.shortened() for trial in self.trials if trial.seed in seeds])


def gap_in(target: Any) -> float:
    """From text such as ``0.5%``."""
    try:
        gap = float(target.strip().removesuffix("%")) if target.strip().endswith("%") else None
    except AttributeError, ValueError:
        gap = None
    if gap is None:
        raise InputError(f'a target that is a gap is written as "0.5%", not as {target!r}')
    return number("a gap", gap, 0)


def _options(table: Any, where: str) -> dict[str, Any]:
    if not isinstance(table, Mapping):
        raise InputError(f"{where} must be a table of options")
    return {str(name).replace("-", "_"): value for name, value in table.items()}


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | range | np.ndarray) and len(value) > 0


def _source(label: str, problem: Any, folder: Path) -> tuple[Any, str | None]:
    if not isinstance(problem, str | os.PathLike):
        return problem, None
    if not (file := folder / problem).is_file():
        return (None, None) if label == os.fspath(problem) else (os.fspath(problem),) * 2
    with file.open("rb") as content:
        return str(file.resolve()), hashlib.file_digest(content, "sha256").hexdigest()


def _sources(problems: Any, folder: Path) -> dict[str, tuple[Any, str | None]]:
    if _is_list(problems) and all(isinstance(each, str | os.PathLike) for each in problems):
        problems = {os.fspath(each): each for each in problems}
    if not isinstance(problems, Mapping) or not problems:
        raise InputError("problems must be a list of names or paths, or a table of problems by label")
    return {str(label): _source(str(label), problem, folder) for label, problem in problems.items()}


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


def _pairs(listed: Any, configurations: Collection[str]) -> Sequence[Sequence[str]] | None:
    if listed is not None and not (
        isinstance(listed, list | tuple)
        and all(_is_list(pair) and len(pair) == 2 and pair[0] != pair[1] for pair in listed)
        and all(name in list(configurations) for pair in listed for name in pair)
    ):
        raise InputError('pairs must be a list such as [["a", "b"]], of the names of configurations')
    return listed


def _identified(trial: Trial) -> Trial:
    """An object is known by the problem that it is read as."""
    if trial.source is None or trial.digest:
        return trial
    return dataclasses.replace(trial, digest=digest_of(load(trial.source, **trial.split_options()[0])))


def plan_of(content: Mapping[str, Any], folder: Path) -> Plan:
    """Paths start from the `folder`."""
    plan = given(content, _KEYS)
    sources, seeds = _sources(plan.get("problems"), folder), plan.get("seeds", 10)
    if _is_list(seeds):
        at_most("trials", len(seeds), MAX_TRIALS)
        seeds = sorted({whole_number("a seed", seed, 0) for seed in seeds})
    else:
        seeds = range(whole_number("seeds", seeds, 1))
    defaults, listed = (
        _options(plan.get("defaults", {}), "defaults"),
        plan.get("configurations") or {"default": {}},
    )
    if not isinstance(listed, Mapping):
        raise InputError("configurations must be tables such as [configurations.NAME]")
    configurations = {str(name): defaults | _options(own, name) for name, own in listed.items()}
    at_most("trials", len(sources) * len(configurations) * len(seeds), MAX_TRIALS)
    samples = [
        _identified(Trial(problem, name, 0, options, *source))
        for problem, source in sources.items()
        for name, options in configurations.items()
    ]
    trials = [dataclasses.replace(sample, seed=seed) for sample in samples for seed in seeds]
    stops = [each["target"] for each in configurations.values() if isinstance(each.get("target"), str)]
    targets = plan.get("targets", stops)
    if not isinstance(targets, list | tuple):
        raise InputError('targets must be a list of gaps, such as ["1%", "0%"]')
    gaps = sorted(set(map(gap_in, targets)), reverse=True)
    return Plan(trials, _pairs(plan.get("pairs"), configurations), gaps or USUAL_TARGETS)


def read_plan(path: Path) -> Plan:
    with reading(path) as source:
        try:
            return plan_of(tomllib.loads(source.text()), path.parent)
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"not valid TOML: {error}") from None
