"""`solve`, `resume` and `branch`. Under mpiexec every rank calls them, and gets the same result."""

import dataclasses
import os
from collections.abc import Mapping
from typing import Any

import formicary.envs.tsp.neighbours  # noqa: F401  (imports scipy now, before the clock starts)
from formicary.envs.basics import InputError, PathLike, whole_number
from formicary.envs.compiled.clock import working_clock
from formicary.envs.problem import NONE
from formicary.runners.agreement import agreed_problem, insist_on_agreement
from formicary.runners.config import (
    PROBLEM_OPTIONS,
    RUN_OPTIONS,
    STOP_OPTIONS,
    SYNC_OPTIONS,
    Config,
    configure,
    known_options,
    sharing_from,
    stop_from,
)
from formicary.runners.driver import Observer
from formicary.runners.replay import Replay
from formicary.runners.result import Result
from formicary.runners.session import Beginning, Session
from formicary.runners.stopping import Stop
from formicary.runners.store.reader import RunFile
from formicary.runners.transport import Threads


def solve(
    problem: Any = None,
    *,
    out: PathLike | bool | None = None,
    checkpoint_every: int | None = None,
    comm: Any = None,
    observer: Observer | None = None,
    transport: Threads | None = None,
    **options: Any,
) -> Result:
    """Run colonies on a problem: anything that `load` takes.

    The options are those of ``formicary run``, listed in docs/running.md. With `out` the run is
    saved there, or for True under a new name in ``runs/``. The ranks of `comm`, an mpi4py
    communicator, make the run together; by default all that the launcher started. `observer` is
    called on rank 0 with the configuration and the progress, several times a second.
    """
    with Session(comm, transport, checkpoint_every, observer) as session:
        ranks = session.transport
        given = ranks.locally(lambda: known_options(options, *PROBLEM_OPTIONS, *RUN_OPTIONS))
        shaping = {name: given.pop(name) for name in PROBLEM_OPTIONS if name in given}
        loaded = agreed_problem(ranks, problem, shaping)
        config = ranks.locally(lambda: configure(loaded, given, ranks.size * ranks.workers))
        insist_on_agreement(ranks, lambda: config.options() | {"checkpoint_every": checkpoint_every})
        ranks.from_root(lambda: session.open(out, loaded.name).insist_on_new() if out else None)
        return session.finish(Beginning(loaded, config))


def resume(
    path: PathLike,
    *,
    checkpoint_every: int | None = None,
    comm: Any = None,
    observer: Observer | None = None,
    transport: Threads | None = None,
    **stop: Any,
) -> Result:
    """Go on from a run's last checkpoint, to the stop first asked for or to a new one.

    `iterations` and `seconds` are totals, counted from the start of the run.
    """

    def reopen() -> Beginning:
        RunFile(path).close()  # refuse a bad file before anything is made beside it
        writer = session.open(path)
        with Replay(path) as replay:
            config = _with_stop(replay.config, known_options(stop, *STOP_OPTIONS), replay.iterations)
            if replay.checkpoints:
                session.checkpoint = replay.file.checkpoint(replay.iterations)
            writer.carry_on(replay.file, config)
            best = replay.file.best() if replay.file.has_best else None
            quick = best if best and best["colony"] == NONE else None
            seconds = (
                session.checkpoint.progress.seconds
                if session.checkpoint
                else quick["seconds"]
                if quick
                else 0
            )
            return Beginning(replay.problem, config, replay.file.candidates, float(seconds), quick)

    with Session(comm, transport, checkpoint_every, observer) as session:
        asked = {"run file": os.fspath(path), "checkpoint_every": checkpoint_every, **stop}
        insist_on_agreement(session.transport, lambda: asked)
        return session.finish(session.transport.from_root(reopen))


def branch(
    path: PathLike,
    at: int,
    out: PathLike | bool = True,
    *,
    checkpoint_every: int | None = None,
    comm: Any = None,
    observer: Observer | None = None,
    transport: Threads | None = None,
    **options: Any,
) -> Result:
    """Rewind a run to just before the sync of iteration `at`, and go on into a new file.

    `sync`, `topology`, `schedule` and the stop may change.
    """

    def rewind(at: int) -> Beginning:
        given = known_options(options, *SYNC_OPTIONS, *STOP_OPTIONS)
        with Replay(path) as parent:
            at = whole_number("the iteration to branch at", at, 0, parent.iterations)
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
            writer = session.open(out, parent.problem.name)
            writer.begin(parent.problem, config, parent.file.candidates, history, checkpoints, origin)
            session.began = working_clock()
            seconds = checkpoints[at].progress.seconds if at else 0.0
            return Beginning(parent.problem, config, parent.file.candidates, seconds)

    with Session(comm, transport, checkpoint_every, observer) as session:
        asked = {"run file": os.fspath(path), "at": at, "checkpoint_every": checkpoint_every, **options}
        insist_on_agreement(session.transport, lambda: asked)
        return session.finish(session.transport.from_root(lambda: rewind(at)))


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
    if not given.keys() & set(SYNC_OPTIONS):
        return config
    old = dict(zip(SYNC_OPTIONS, vars(config.sharing_at(at)).values(), strict=True))
    new = sharing_from(given, old, len(config.colonies))
    return dataclasses.replace(config, eras=(*(era for era in config.eras if era[0] < at), (at, new)))
