"""`solve`, `train`, `resume` and `branch`. Under mpiexec every rank calls them, and gets the same result."""

import dataclasses
import os
from collections.abc import Mapping
from typing import Any, Unpack

from formicary.agents.catalogue import introduce, take_shaping
from formicary.core.checks import InputError, PathLike, whole_number
from formicary.core.compiled.clock import working_clock
from formicary.core.options import given, spelt_out
from formicary.envs.loading import problem_options
from formicary.envs.problem import NONE
from formicary.envs.training.problem import Training
from formicary.runners.agreement import agreed_problem
from formicary.runners.config import (
    STOP_OPTIONS,
    SYNC_OPTIONS,
    Config,
    configure,
    run_options,
    sharing_from,
    stop_from,
)
from formicary.runners.options import BranchOptions, ResumeOptions, SolveOptions, TrainOptions
from formicary.runners.replay import Replay
from formicary.runners.result import Result
from formicary.runners.session import Beginning, Session
from formicary.runners.stopping import Stop
from formicary.runners.store.reader import RunFile


@spelt_out
def solve(
    problem: Any = None, *, out: PathLike | bool | None = None, **options: Unpack[SolveOptions]
) -> Result:
    """Run colonies on a problem: anything that `load` takes.

    With `out` the run is saved there, or for True under a new name in ``runs/``. An algorithm's option
    may be a list, which gives each colony its own value. Algorithms and families that are registered
    add their options to those below.
    """
    with Session(options) as session:
        ranks = session.transport
        introduce(options.get("algorithm"))
        asked = ranks.locally(lambda: given(session.others, problem_options(), run_options()))
        shaping = take_shaping(asked)
        loaded = agreed_problem(ranks, problem, shaping)
        config = ranks.locally(lambda: configure(loaded, asked, ranks.size * ranks.workers))
        session.insist_on_agreement(config.options)
        ranks.from_root(lambda: session.open(out, loaded.name).insist_on_new() if out else None)
        return session.finish(Beginning(loaded, config))


@spelt_out
def train(env: str, *, out: PathLike | bool | None = None, **options: Unpack[TrainOptions]) -> Result:
    """Run reinforcement learners, each in its own copy of the Gymnasium environment with this id.

    `algorithm` is q-learning, wolf-phc or an `Agent` of your own, and `colonies` is how many learn. The
    rest is as in `solve`.
    """
    others: Any = {name: value for name, value in options.items() if name != "env_options"}
    return solve(Training.read(env, env_options=options.get("env_options") or {}), out=out, **others)


@spelt_out
def resume(path: PathLike, **options: Unpack[ResumeOptions]) -> Result:
    """Go on from a run's last checkpoint, to the stop first asked for or to a new one.

    `iterations` and `seconds` are totals, counted from the start of the run.
    """

    def reopen() -> Beginning:
        RunFile(path).close()  # refuse a bad file before anything is made beside it
        writer = session.open(path)
        with Replay(path) as replay:
            config = _with_stop(replay, given(session.others, STOP_OPTIONS), replay.iterations)
            if replay.checkpoints:
                session.checkpoint = replay.file.checkpoint(replay.iterations)
            writer.carry_on(replay.file, config)
            best = replay.file.best() if replay.file.has_best else None
            quick = best if best and best["colony"] == NONE else None
            seconds = (quick or {}).get("seconds", 0)
            if session.checkpoint:
                seconds = session.checkpoint.progress.seconds
            return Beginning(
                replay.problem, config, replay.file.candidates, float(seconds), quick, replay.file.history
            )

    with Session(options) as session:
        session.insist_on_agreement(lambda: {"run file": os.fspath(path), **session.others})
        return session.finish(session.transport.from_root(reopen))


@spelt_out
def branch(path: PathLike, at: int, out: PathLike | bool = True, **options: Unpack[BranchOptions]) -> Result:
    """Rewind a run to just before the sync of iteration `at`, and go on into a new file.

    `sync`, `topology`, `schedule` and the stop may change.
    """

    def rewind(at: int) -> Beginning:
        asked = given(session.others, SYNC_OPTIONS, STOP_OPTIONS)
        with Replay(path) as parent:
            at = whole_number("the iteration to branch at", at, 0, parent.iterations)
            config = _with_sharing(_with_stop(parent, asked, at), asked, at)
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
            return Beginning(parent.problem, config, parent.file.candidates, seconds, history=history)

    with Session(options) as session:
        session.insist_on_agreement(lambda: {"run file": os.fspath(path), "at": at, **session.others})
        return session.finish(session.transport.from_root(lambda: rewind(at)))


def _with_stop(saved: Replay, asked: Mapping[str, Any], reached: int) -> Config:
    config, stop = saved.config, stop_from(asked, saved.problem)
    if stop.iterations is not None and stop.iterations < reached:
        name = "steps" if "steps" in asked else "iterations"
        raise InputError(f"{name} is a total, and the run has made {reached:,} iterations already")
    if stop == Stop(target=stop.target):  # a target alone might never be reached
        stop = dataclasses.replace(
            config.stop, target=config.stop.target if stop.target is None else stop.target
        )
    made = tuple(forecast for forecast in config.forecasts if forecast[0] < reached)
    return dataclasses.replace(config, stop=stop, forecasts=made)


def _with_sharing(config: Config, asked: Mapping[str, Any], at: int) -> Config:
    if not asked.keys() & set(SYNC_OPTIONS):
        return config
    old = dict(zip(SYNC_OPTIONS, vars(config.sharing_at(at)).values(), strict=True))
    new = sharing_from(asked, old, len(config.colonies))
    return dataclasses.replace(config, eras=(*(era for era in config.eras if era[0] < at), (at, new)))
