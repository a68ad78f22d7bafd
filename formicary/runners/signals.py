"""Signals wait until a run has saved, and then reach its host as if they had never been caught."""

import signal
import threading
from typing import Any, Self

from formicary.core.compiled import clock
from formicary.runners.result import Interrupted, Result

HELD = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGUSR1") if hasattr(signal, name)]


class HeldSignals:
    """A signal is *ending* if the host leaves it to the system or to Python's KeyboardInterrupt.

    A process that runs `alone` has no ranks that wait for it, so there an ending signal acts at once
    while there is `nothing_to_save`, and so does a second Ctrl-C.
    """

    def __init__(self, alone: bool = True) -> None:
        self._alone = alone
        self._handlers: dict[int, Any] = {}
        self.waiting: list[int] = []
        self.nothing_to_save = True
        self.result: Result | None = None
        self.out: str | None = None

    def _ends(self, number: int) -> bool:
        return self._handlers[number] in (signal.SIG_DFL, signal.default_int_handler)

    @property
    def ending(self) -> int:
        """The first ending signal that waits, or 0."""
        return next(filter(self._ends, self.waiting), 0)

    def _hold(self, number: int, frame: object) -> None:
        urgent = self._alone and (
            self.nothing_to_save or (number == signal.SIGINT and number in self.waiting)
        )
        if urgent and not self._ends(number):
            self._handlers[number](number, frame)
            return
        self.waiting.append(number)
        if self._ends(number):
            clock.abandon_compiling(True)
            if urgent and not clock.is_compiling():
                raise KeyboardInterrupt

    def call_handlers(self) -> None:
        """Pass on the signals for which the host has handlers of its own."""
        while own := [number for number in self.waiting if not self._ends(number)]:
            self.waiting.remove(own[0])
            self._handlers[own[0]](own[0], None)

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in HELD:
                # None stands for a handler from outside Python, which could not be put back.
                if (handler := signal.getsignal(number)) not in (signal.SIG_IGN, None):
                    self._handlers[number] = handler
                    signal.signal(number, self._hold)
        return self

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        for number, handler in self._handlers.items():
            if signal.getsignal(number) == self._hold:  # one of the host's handlers may have set another
                signal.signal(number, handler)
        if self._handlers:
            clock.abandon_compiling(False)
        self.call_handlers()
        for number in self.waiting:
            if self._handlers[number] == signal.SIG_DFL:
                signal.raise_signal(number)
        if not isinstance(error, Interrupted) and (self.ending or isinstance(error, KeyboardInterrupt)):
            raise Interrupted(self.result, self.ending or signal.SIGINT, self.out) from None
