"""Running a study's trials over cores or ranks. Each is written down as it ends, and never run twice."""

import concurrent.futures
import contextlib
import dataclasses
import importlib
import json
import multiprocessing
import os
import signal
import sys
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from formicary.core import registry
from formicary.core.checks import InputError
from formicary.envs.loading import load
from formicary.envs.problem import Problem
from formicary.runners.config import Config, configure
from formicary.runners.result import Result
from formicary.runners.session import Beginning, Session
from formicary.runners.signals import HELD
from formicary.runners.studies.plan import Trial, as_plain, gap_in
from formicary.runners.transport import Threads

Figures = dict[str, Any]
Measure = Callable[[Trial], Figures]
_WARMING_SECONDS, _MOST_LOADED = 0.2, 16
# Forked workers inherit the user's own parts, and need no guard in the user's script.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
_warmed_up: set[str] = set()
_loaded: dict[str, Problem] = {}


def _problem(trial: Trial, shaping: Mapping[str, Any]) -> Problem:
    source = trial.problem if trial.source is None else trial.source
    key = json.dumps([source if isinstance(source, str) else None, trial.digest, shaping], default=as_plain)
    _loaded[key] = _loaded.pop(key) if key in _loaded else load(source, **shaping)
    if len(_loaded) > _MOST_LOADED:
        del _loaded[next(iter(_loaded))]
    return _loaded[key]


def set_up(trial: Trial) -> tuple[Problem, Config]:
    try:
        shaping, options = trial.split_options()
        problem = _problem(trial, shaping)
        if isinstance(options.get("target"), str):
            gap = gap_in(options["target"])
            if problem.optimum is None:
                raise InputError("its optimum is not known, so the target must be a cost and not a gap")
            options["target"] = problem.optimum * (1 + gap / 100)
        return problem, configure(problem, options, 1)
    except InputError as error:
        raise InputError(f"{trial.configuration} on {trial.problem}: {error}") from None


def _solve(problem: Problem, config: Config) -> Result:
    with Session({"transport": Threads(1)}) as session:
        return session.finish(Beginning(problem.replace(), config))


def solve_trial(trial: Trial) -> Figures:
    """On one core, so that trials can be compared by their times."""
    problem, config = set_up(trial)
    code = (
        type(problem),
        *{(type(each), getattr(each, "local_search", None)) for each in config.colonies},
        config.eras[0][1].strategy,
    )
    if repr(code) not in _warmed_up:
        # A process's first use of any code is slow, which would count against one configuration.
        _warmed_up.add(repr(code))
        seconds = min(config.stop.seconds or _WARMING_SECONDS, _WARMING_SECONDS)
        with contextlib.suppress(InputError):  # so short a run may end without an answer
            _solve(
                problem, dataclasses.replace(config, stop=dataclasses.replace(config.stop, seconds=seconds))
            )
    result = _solve(problem, config)
    scores = {name: value for name, value in result.score.items() if isinstance(value, int | float | None)}
    compared = {name: value for name, value in scores.items() if name not in problem.not_compared}
    effort = {"iterations": result.iterations, "solutions": result.solutions, "seconds": result.seconds}
    return {"cost": result.cost, **compared, **effort, "history": _changes(result)}


def _changes(result: Result) -> list[list[float]]:
    """Rows of iteration, seconds and the leader's cost, wherever that cost has changed."""
    table = result.history.reshape(-1, result.settings["colonies"])
    rows = np.column_stack([table["iteration"][:, 0], table["seconds"][:, 0], table["cost"].min(axis=1)])
    rows = rows[rows[:, 2] < result.problem.infeasible_cost]
    return rows[np.diff(rows[:, 2], prepend=np.nan) != 0].tolist()


def recorded(folder: Path) -> dict[str, Figures]:
    """By key. A line that a kill cut short has no end, and is passed over."""
    texts = (path.read_text() for path in sorted((folder / "trials").glob("*.jsonl")))
    return dict(json.loads(line) for text in texts for line in text.split("\n")[:-1])


def _start_worker(plugins: Iterable[str]) -> None:
    """It ends with its parent. A spawned one has to import the user's parts again."""

    def wait() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    for number in HELD:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    for name in plugins:
        importlib.import_module(name)
    threading.Thread(target=wait, daemon=True).start()


def _finished(
    trials: list[Trial], measures: Mapping[str, Measure], workers: int
) -> Iterator[tuple[Trial, Figures]]:
    if workers == 1:
        yield from ((trial, measures[trial.measure](trial)) for trial in trials)
        return
    context = multiprocessing.get_context(START_METHOD)
    pool = concurrent.futures.ProcessPoolExecutor(workers, context, _start_worker, (registry.modules(),))
    try:
        futures = {pool.submit(measures[trial.measure], trial): trial for trial in trials}
        yield from ((futures[future], future.result()) for future in concurrent.futures.as_completed(futures))
    finally:
        pool.shutdown(cancel_futures=True)


def run_trials(
    trials: list[Trial], measures: Mapping[str, Measure], folder: Path, transport: Threads, progress: bool
) -> list[Figures]:
    """The figures of every trial, in order."""
    done = transport.from_root(lambda: recorded(folder))
    waiting = list({trial.key: trial for trial in trials if trial.key not in done}.values())
    # Shuffled, so that ranks get like shares and the bar's estimate holds.
    own = [
        waiting[index]
        for index in np.random.default_rng(0).permutation(len(waiting))[transport.rank :: transport.size]
    ]

    def work() -> dict[str, Figures]:
        fresh: dict[str, Figures] = {}
        if not own:
            return fresh
        (folder / "trials").mkdir(parents=True, exist_ok=True)
        tqdm.monitor_interval = 0  # no thread may run when the workers fork
        pace = (
            {}
            if sys.stderr.isatty()
            else {"mininterval": 20, "bar_format": "{n} of {total} trials, {remaining} left\n"}
        )
        finished = _finished(own, measures, transport.workers)
        with (folder / "trials" / f"{uuid.uuid4().hex}.jsonl").open("x") as log:
            for trial, figures in tqdm(
                finished, total=len(own), disable=not progress or transport.rank > 0, **pace
            ):
                fresh[trial.key] = figures
                print(json.dumps([trial.key, figures]), file=log, flush=True)
        return fresh

    for fresh in transport.together(work):
        done |= fresh
    return [done[trial.key] for trial in trials]
