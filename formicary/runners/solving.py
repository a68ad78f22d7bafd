"""`solve`, `resume` and `branch`. Under mpiexec every rank calls them, and gets the same result."""

import contextlib
import dataclasses
import itertools
import os
import re
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

import formicary.envs.tsp.neighbours  # noqa: F401  (imports scipy now, before the clock starts)
from formicary.envs.basics import Array, InputError, PathLike, whole_number
from formicary.envs.compiled.clock import working_clock
from formicary.envs.loading import load
from formicary.envs.problem import Problem
from formicary.runners.config import (
    PROBLEM_OPTIONS,
    RUN_OPTIONS,
    STOP_OPTIONS,
    SYNC_OPTIONS,
    Config,
    configure,
    known_options,
    stop_from,
)
from formicary.runners.driver import Driver, Observer, noting_signals
from formicary.runners.replay import Replay
from formicary.runners.result import Result
from formicary.runners.run import Checkpoint, Run
from formicary.runners.stopping import Stop
from formicary.runners.store.layout import parts_folder
from formicary.runners.store.reader import RunFile
from formicary.runners.store.writer import Writer, is_taken
from formicary.runners.transport import Threads, connect
from formicary.sync.sharing import Sharing


def solve(
    problem: Any = None,
    *,
    out: PathLike | bool | None = None,
    checkpoint_every: int | None = None,
    observer: Observer | None = None,
    transport: Threads | None = None,
    **options: Any,
) -> Result:
    """Run colonies on a problem: a path, a name, an array of points or distances, or a `Problem`.

    The options are those of ``formicary run``, listed in docs/running.md. With `out` the run is
    saved there, or for True under a new name in ``runs/``. `observer` is called on rank 0 with the
    configuration and the progress, several times a second.
    """
    began, transport = working_clock(), transport or connect()
    given = known_options(options, *PROBLEM_OPTIONS, *RUN_OPTIONS)
    shaping = {name: given.pop(name) for name in PROBLEM_OPTIONS if name in given}
    # Rank 0's problem and settings are the run's, even if a script draws others on each rank.
    loaded = transport.from_root(lambda: load(problem, **shaping))
    own = transport.locally(lambda: configure(loaded, given, transport.size * transport.workers))
    config = Config.from_json(transport.from_root(own.to_json)) if transport.size > 1 else own
    session = _Session(transport, began, checkpoint_every, observer)
    with session:
        if out:
            transport.from_root(lambda: session.open(out, loaded.name).insist_on_new())
        return session.finish(loaded, config, new=True)


def resume(
    path: PathLike,
    *,
    checkpoint_every: int | None = None,
    observer: Observer | None = None,
    transport: Threads | None = None,
    **stop: Any,
) -> Result:
    """Go on from a run's last checkpoint, to the stop first asked for or to a new one.

    `iterations` and `seconds` are totals, counted from the start of the run.
    """
    session = _Session(transport or connect(), working_clock(), checkpoint_every, observer)
    given = known_options(stop, *STOP_OPTIONS)

    def reopen() -> tuple[Problem, Config, Array | None]:
        RunFile(path).close()  # refuse a bad file before anything is made beside it
        writer = session.open(path)
        with Replay(path) as replay:
            config = _with_stop(replay.config, given, replay.iterations)
            if replay.checkpoints:
                session.checkpoint = replay.file.checkpoint(replay.iterations)
            writer.carry_on(replay.file, config)
            return replay.problem, config, replay.file.candidates

    with session:
        return session.finish(*session.transport.from_root(reopen))


def branch(
    path: PathLike,
    at: int,
    out: PathLike | bool = True,
    *,
    checkpoint_every: int | None = None,
    observer: Observer | None = None,
    transport: Threads | None = None,
    **options: Any,
) -> Result:
    """Rewind a run to just before the sync of iteration `at`, and go on into a new file.

    `sync`, `topology`, `schedule` and the stop may change.
    """
    session = _Session(transport or connect(), working_clock(), checkpoint_every, observer)
    given = known_options(options, *SYNC_OPTIONS, *STOP_OPTIONS)

    at = whole_number("the iteration to branch at", at, 0)

    def rewind() -> tuple[Problem, Config, Array | None]:
        with Replay(path) as parent:
            whole_number("the iteration to branch at", at, 0, parent.iterations)
            config = _with_sharing(_with_stop(parent.config, given, at), given, at)
            history = parent.file.history.rows(parent.file.history.iteration <= at)
            checkpoints = {each: parent.file.checkpoint(each) for each in parent.checkpoints if each < at}
            if at:
                run = parent.rebuild(at)
                run.config = config
                run.enter_era()
                session.checkpoint = checkpoints[at] = run.snapshot()  # type: ignore[assignment]
                history.synced[history.iteration == at] = run.due()
            origin = {"path": os.fspath(path), "run": parent.file.attrs["run"], "iteration": at}
            setting = parent.problem, config, parent.file.candidates
            session.open(out, parent.problem.name).begin(*setting, history, checkpoints, origin)
            session.began = working_clock()
            return setting

    with session:
        return session.finish(*session.transport.from_root(rewind))


def _with_stop(config: Config, given: Mapping[str, Any], reached: int) -> Config:
    stop = stop_from(given)
    if stop.iterations is not None and stop.iterations < reached:
        raise InputError(f"iterations is a total, and the run has made {reached:,} already")
    if stop == Stop(target=stop.target):  # a target alone might never be reached
        stop = dataclasses.replace(
            config.stop, target=config.stop.target if stop.target is None else stop.target
        )
    return dataclasses.replace(config, stop=stop)


def _with_sharing(config: Config, given: Mapping[str, Any], at: int) -> Config:
    old = config.sharing_at(at)
    new = Sharing(
        *(given.get(name, part) for name, part in zip(SYNC_OPTIONS, vars(old).values(), strict=True))
    )
    new.sources(len(config.colonies), np.random.default_rng(0))
    if not given.keys() & set(SYNC_OPTIONS):
        return config
    return dataclasses.replace(config, eras=(*(era for era in config.eras if era[0] < at), (at, new)))


def _fresh_path(name: str) -> Path:
    stem = re.sub(r"[^\w.-]", "_", name)[:100] + time.strftime("-%Y%m%d-%H%M%S")
    for attempt in itertools.count(1):
        path = Path("runs", f"{stem}{f'-{attempt}' * (attempt > 1)}.h5")
        with contextlib.suppress(FileExistsError):
            if not is_taken(path):
                parts_folder(path).mkdir(parents=True)  # claims the name
                break
    return path


class _Session(contextlib.ExitStack):
    """One sitting of a run. Only rank 0 has the writer and the checkpoint to start from."""

    def __init__(
        self, transport: Threads, began: float, checkpoint_every: int | None, observer: Observer | None
    ) -> None:
        super().__init__()
        self.transport, self.began, self.observer = transport, began, observer
        self.checkpoint_every = (
            None if checkpoint_every is None else whole_number("checkpoint_every", checkpoint_every, 1)
        )
        self.writer: Writer | None = None
        self.checkpoint: Checkpoint | None = None

    def open(self, out: PathLike | bool, name: str = "") -> Writer:
        self.writer = self.enter_context(Writer(_fresh_path(name) if isinstance(out, bool) else out))
        return self.writer

    def finish(
        self, problem: Problem, config: Config, candidates: Array | None = None, new: bool = False
    ) -> Result:
        out, restoring, waited = self.transport.from_root(
            lambda: (
                str(self.writer.path) if self.writer else None,
                self.checkpoint is not None,
                working_clock() - self.began,
            )
        )
        began = working_clock() - waited
        caught = self.enter_context(noting_signals(alone=self.transport.size == 1))
        run = Run(problem, config, self.transport, fresh=not restoring, candidates=candidates)
        if new:  # only now, so that a run refused in set-up leaves no file
            self.transport.from_root(
                lambda: self.writer.begin(problem, config, run.terrain.candidates) if self.writer else None
            )
        if restoring:
            run.restore(self.checkpoint)
            self.checkpoint = None
        return Driver(run, began, out, self.writer, self.checkpoint_every, self.observer).finish(caught)
