"""The run loop: strides of iterations, with the clock, signals, checkpoints and the stop."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from formicary.envs.compiled.clock import working_clock
from formicary.runners.config import Config
from formicary.runners.history import History
from formicary.runners.result import Interrupted, Result
from formicary.runners.run import Run
from formicary.runners.store.writer import Writer
from formicary.sync.protocols import Progress
from formicary.sync.schedules import NEVER

Observer = Callable[[Config, Progress], None]

_STRIDE_SECONDS = 0.1
_LEAST_SECONDS_BETWEEN_SAVES = 1.0
_SECONDS_TO_SAVE_A_SLOT = 1e-7  #: a guess, until the first save has been timed
_WORK_PER_SAVE = 100  #: saving takes at most one part in this many of the time
_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGUSR1")]


@contextlib.contextmanager
def noting_signals(alone: bool) -> Iterator[list[int]]:
    """Collect signals in place of acting on them, so that the run can stop between iterations.

    In a process that runs `alone`, with no ranks to wait for it, a second Ctrl-C acts at once.
    """
    caught: list[int] = []

    def note(number: int, frame: object) -> None:
        if alone and number == signal.SIGINT and number in caught:
            raise KeyboardInterrupt
        caught.append(number)

    handled = _SIGNALS if threading.current_thread() is threading.main_thread() else []
    previous = {number: signal.signal(number, note) for number in handled}
    try:
        yield caught
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _pause_after(saving_seconds: float) -> float:
    return max(_LEAST_SECONDS_BETWEEN_SAVES, _WORK_PER_SAVE * saving_seconds)


class Driver:
    """Takes a run to its stop. Every decision rests on values that all ranks have, so all agree."""

    def __init__(
        self,
        run: Run,
        began: float,
        out: str | None = None,
        writer: Writer | None = None,
        checkpoint_every: int | None = None,
        observer: Observer | None = None,
    ) -> None:
        self.run, self.out, self.writer = run, out, writer
        self.checkpoint_every, self.observer = checkpoint_every or NEVER, observer
        self._origin = began - run.progress.seconds
        self._unsaved: list[History] = []
        guess = _SECONDS_TO_SAVE_A_SLOT * run.terrain.slots * run.count
        self._save_at = run.progress.seconds + _pause_after(guess)
        self._stride = 1

    def _clock(self) -> float:
        return working_clock() - self._origin

    def finish(self, caught: list[int]) -> Result:
        """`caught` is the list in which signals are noted."""
        run, stop = self.run, self.run.config.stop
        signalled, stopped = 0, stop.reason(run.progress)
        while not stopped:
            run.synchronise()
            signalled = self._take_stride(caught)
            stopped = stop.reason(run.progress) or ("interrupted" if signalled else None)
            if self.observer:
                run.transport.from_root(lambda: self.observer(run.config, run.progress))  # type: ignore[misc]
            if self.out and not stopped and self._save_is_due():
                self._save(self._best(), None)
        best = self._best()
        if self.out:
            self._save(best, stopped)
        if stopped == "interrupted":
            result = None
            with contextlib.suppress(ValueError):  # it may have no valid solution yet
                result = self._result(best, stopped)
            raise Interrupted(result, signalled, self.out)
        return self._result(best, stopped)

    def _take_stride(self, caught: list[int]) -> int:
        """Run as many iterations as make a call worth its cost. Return any rank's signal, or 0."""
        run, progress = self.run, self.run.progress
        to_checkpoint = self.checkpoint_every - progress.iteration % self.checkpoint_every
        count = min(self._stride, run.horizon(), run.config.stop.horizon(progress), to_checkpoint)
        costs, reports = run.advance(count, lambda: (self._clock(), max(caught, default=0)))
        # A rank that waited while another compiled shows too late a time.
        before, progress.seconds = progress.seconds, min(seconds for seconds, _ in reports)
        each = max(progress.seconds - before, 1e-6) / count
        time_left = (run.config.stop.seconds or np.inf) - progress.seconds
        self._stride = max(1, min(2 * self._stride, int(min(_STRIDE_SECONDS, time_left) / each)))
        due = run.due()  # on every rank, so that a schedule that fails does so on all
        if self.writer:
            back = np.arange(count - 1, -1, -1)
            synced = np.zeros(costs.shape, bool)
            synced[-1] = due
            self._unsaved.append(
                History(progress.iteration - back, progress.seconds - each * back, costs, synced)
            )
        return max(number for _, number in reports)

    def _save_is_due(self) -> bool:
        if self.checkpoint_every != NEVER:
            return self.run.progress.iteration % self.checkpoint_every == 0
        return self.run.progress.seconds >= self._save_at

    def _best(self) -> dict[str, Any]:
        costs, solutions = zip(*self.run.ask(lambda colony: (colony.cost, colony.solutions)), strict=True)
        winner = int(np.argmin(costs))
        return {
            "solution": self.run.ask(lambda colony: colony.best.copy() if colony.index == winner else None)[
                winner
            ],
            "cost": float(self.run.problem.reported_cost(costs[winner])),
            "colony": winner,
            "iterations": self.run.progress.iteration,
            "solutions": sum(solutions),
            "seconds": self.run.progress.seconds,
        }

    def _save(self, best: dict[str, Any], stopped: str | None) -> None:
        began, checkpoint = self._clock(), self.run.snapshot()

        def write() -> float:
            assert self.writer is not None
            assert checkpoint is not None
            history = History.joined([History.empty(self.run.count), *self._unsaved])
            self.writer.save(history, checkpoint, best, stopped)
            self._unsaved.clear()
            return self._clock() + _pause_after(self._clock() - began)

        self._save_at = self.run.transport.from_root(write)

    def _result(self, best: dict[str, Any], stopped: str) -> Result:
        return Result.of(self.run.problem, best, stopped, self.run.config.options(), self.out)
