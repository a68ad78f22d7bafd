"""A clock that stands still while kernels compile, and a deadline on it that kernels can see."""

import contextlib
import gc
import math
import threading
import time
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numba.core import event

_LEAST_SLEEP, _MOST_SLEEP = 0.005, 3600.0


class _Stopwatch(event.Listener):
    """Adds up the time in which any thread compiles or loads a kernel. The garbage collector rests
    meanwhile, since numba makes so many objects that it would take a tenth of that time."""

    def __init__(self) -> None:
        self.depth = 0
        self._seconds = self._since = 0.0
        self._lock = threading.Lock()
        event.register("numba:compiler_lock", self)

    def on_start(self, event: Any) -> None:
        with self._lock:
            if self.depth == 0:
                self._since, self._collecting = time.perf_counter(), gc.isenabled()
                gc.disable()
            self.depth += 1

    def on_end(self, event: Any) -> None:
        with self._lock:
            self.depth -= 1
            if self.depth == 0:
                self._seconds += time.perf_counter() - self._since
                if self._collecting:
                    gc.enable()

    def time_outside(self) -> float:
        with self._lock:
            return (self._since if self.depth else time.perf_counter()) - self._seconds


_compiling = _Stopwatch()


def working_clock() -> float:
    return _compiling.time_outside()


@contextlib.contextmanager
def clock_stopped() -> Iterator[None]:
    _compiling.on_start(None)
    try:
        yield
    finally:
        _compiling.on_end(None)


def is_compiling() -> bool:
    return _compiling.depth > 0


class _Abandonment(event.Listener):
    """Ends a compilation between two passes: Python cannot interrupt any thread but its main one, and
    an exception at a random place in numba is often lost."""

    wanted = False

    def on_start(self, event: Any) -> None:
        if self.wanted:
            raise KeyboardInterrupt

    def on_end(self, event: Any) -> None:
        pass


_abandonment = _Abandonment()
event.register("numba:run_pass", _abandonment)


def abandon_compiling(wanted: bool) -> None:
    _abandonment.wanted = wanted


class Deadline:
    """Within its context, a thread sets `passed[0]` when the time comes, and kernels then wind up."""

    def __init__(self, moment: float = math.inf) -> None:
        self.passed = np.zeros(1, np.bool_)
        self.moment = moment  #: on the working clock; it may be moved later

    def left(self) -> float:
        return self.moment - working_clock()

    def move_to(self, moment: float) -> None:
        self.moment = moment
        self.passed[0] = self.left() <= 0

    def _watch(self) -> None:
        while not self._closed.wait(min(max(self.left(), _LEAST_SLEEP), _MOST_SLEEP)):
            if self.left() <= 0:
                self.passed[0] = True

    def __enter__(self) -> Self:
        self._closed = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True) if self.moment < math.inf else None
        if self._watcher:
            self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        if self._watcher:
            self._watcher.join()
        self.passed[0] = True  # ends any kernel that an interrupted run has left going on a thread
