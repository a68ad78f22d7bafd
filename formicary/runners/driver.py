"""The run loop: strides of iterations, with the clock, signals, checkpoints and the stop."""

import contextlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from formicary.core.compiled.clock import abandon_compiling, working_clock
from formicary.runners.config import Config
from formicary.runners.forecasting import Forecaster
from formicary.runners.history import FULL_ROWS, History
from formicary.runners.result import Interrupted, Result
from formicary.runners.run import Run
from formicary.runners.signals import HeldSignals
from formicary.runners.store.writer import Writer
from formicary.sync.protocols import Progress
from formicary.sync.schedules import NEVER

Observer = Callable[[Config, Progress], None]
Best = dict[str, Any]  #: what a run file keeps under ``best``

_STRIDE_SECONDS = 0.1
_THINNED_STRIDE = 100  #: the history of a longer one is thinned at once
_LEAST_SECONDS_BETWEEN_SAVES = 1.0
_SECONDS_TO_SAVE_A_SLOT = 1e-7  #: a guess, until the first save has been timed
_WORK_PER_SAVE = 100  #: saving takes at most one part in this many of the time


class _Report(NamedTuple):
    """What a rank tells the others after a stride."""

    seconds: float
    cut_short: bool
    signalled: bool
    ending_signal: int


class Sitting(NamedTuple):
    """All that surrounds a run between one start and one stop."""

    began: float  #: when the run would have begun had it never paused, on the working clock
    signals: HeldSignals
    out: str | None = None
    writer: Writer | None = None  #: on rank 0 alone
    checkpoint_every: int | None = None
    observer: Observer | None = None
    quick_answer: Best | None = None  #: of a sitting that was too short for set-up
    history: History | None = None  #: of earlier sittings


def _pause_after(saving_seconds: float) -> float:
    return max(_LEAST_SECONDS_BETWEEN_SAVES, _WORK_PER_SAVE * saving_seconds)


class Driver:
    """Takes a run to its stop. Every decision rests on values that all ranks have, so all agree."""

    def __init__(self, run: Run, sitting: Sitting) -> None:
        self.run, self._sitting = run, sitting
        self._checkpoint_every = sitting.checkpoint_every or NEVER
        self._past = sitting.history or History.empty(run.count)
        self._unsaved: list[History] = []
        self._recent: list[History] = []
        guess = _SECONDS_TO_SAVE_A_SLOT * run.terrain.slots * run.count
        self._save_at = run.progress.seconds + _pause_after(guess)
        self._stride = 1

    def _clock(self) -> float:
        return working_clock() - self._sitting.began

    def _stop_reason(self) -> str | None:
        return self.run.config.stop.reason(self.run.progress, self.run.problem.infeasible_cost)

    def finish(self) -> Result:
        run, sitting = self.run, self._sitting
        sitting.signals.nothing_to_save = False
        stopped, seconds = self._stop_reason(), min(run.transport.together(self._clock))
        forecaster = Forecaster(run.progress, seconds)
        while not stopped:
            run.config = forecaster.revised(run.config, run.progress)
            run.synchronise()
            reports = self._take_stride(seconds)
            seconds, stopped = run.progress.seconds, self._stop_reason()
            if sitting.observer:
                run.transport.from_root(lambda: sitting.observer(run.config, run.progress))  # type: ignore[misc]
            if number := max(report.ending_signal for report in reports):
                self._end_early(stopped)
                raise Interrupted(sitting.signals.result, number, sitting.signals.out)
            signalled = any(report.signalled for report in reports)
            if not stopped and (signalled or self._save_is_due()):
                self._save(None)
            if not stopped and signalled:
                try:
                    run.transport.locally(sitting.signals.call_handlers)
                except BaseException:
                    self._end_early(None)
                    raise
        return self._end(stopped)

    def _end(self, stopped: str) -> Result:
        run, sitting = self.run, self._sitting
        abandon_compiling(False)
        best = self._save(stopped) or self.best()
        result = Result.of(
            run.problem, best, stopped, run.config.options(), self._history(), sitting.out, run.transport.rank
        )
        sitting.signals.result = result
        return result

    def _history(self) -> History:
        self._past, self._recent = History.joined([self._past, *self._recent]), []
        return self._past

    def _end_early(self, stopped: str | None) -> None:
        with contextlib.suppress(ValueError):  # it may have no valid solution yet
            self._end(stopped or "interrupted")

    def _take_stride(self, seconds: float) -> list[_Report]:
        """Run as many iterations as make a call worth its cost. `seconds` is the time that all agree on."""
        run, progress, stop, signals = (
            self.run,
            self.run.progress,
            self.run.config.stop,
            self._sitting.signals,
        )
        to_checkpoint = self._checkpoint_every - progress.iteration % self._checkpoint_every
        count = min(self._stride, run.horizon(), stop.horizon(progress), to_checkpoint)
        run.deadline.move_to(working_clock() + stop.cut_off - seconds)
        costs, reports = run.advance(
            count,
            lambda: _Report(
                self._clock(), bool(run.deadline.passed[0]), bool(signals.waiting), signals.ending
            ),
        )
        progress.cut_short = any(report.cut_short for report in reports) or run.set_up_cut_short
        # A rank that waited while another compiled shows too late a time.
        progress.seconds = min(report.seconds for report in reports)
        if progress.cut_short:  # the run must stop and save, since this stride cannot be recomputed
            progress.seconds = max(progress.seconds, stop.seconds or 0)
        each = max(progress.seconds - seconds, 1e-6) / count
        time_left = (stop.seconds or np.inf) - progress.seconds
        self._stride = max(1, min(2 * self._stride, int(min(_STRIDE_SECONDS, time_left) / each)))
        due = run.due()  # on every rank, so that a schedule that fails does so on all
        back, synced = np.arange(count - 1, -1, -1), np.zeros(costs.shape, bool)
        synced[-1] = due
        rows = History(progress.iteration - back, progress.seconds - each * back, costs, synced)
        self._recent.append(History.joined([rows]) if count > _THINNED_STRIDE else rows)
        if self._sitting.writer:
            self._unsaved.append(self._recent[-1])
        if len(self._recent) > FULL_ROWS:  # joining thins it
            self._history()
        return reports

    def _save_is_due(self) -> bool:
        if self._checkpoint_every != NEVER:
            return self.run.progress.iteration % self._checkpoint_every == 0
        return self.run.progress.seconds >= self._save_at

    def best(self) -> Best:
        run = self.run
        costs = run.ask(lambda colony: colony.cost)
        winner = int(np.argmin(costs))
        found = {
            "solution": run.ask(lambda colony: colony.best.copy() if colony.index == winner else None)[
                winner
            ],
            "cost": float(costs[winner]),
            "colony": winner,
        }
        if (quick := self._sitting.quick_answer) and quick["cost"] < found["cost"]:
            found = quick
        effort = {
            "iterations": run.progress.iteration,
            "solutions": run.progress.solutions,
            "seconds": run.progress.seconds,
        }
        return found | effort

    def _save(self, stopped: str | None) -> Best | None:
        if not self._sitting.out:
            return None
        best, writer = self.best(), self._sitting.writer
        began, checkpoint = self._clock(), self.run.snapshot()

        def write() -> float:
            assert writer is not None
            writer.configure(self.run.config)
            writer.save(
                History.joined([History.empty(self.run.count), *self._unsaved]), checkpoint, best, stopped
            )
            self._unsaved.clear()
            return self._clock() + _pause_after(self._clock() - began)

        self._save_at = self.run.transport.from_root(write)
        return best
