"""One call of `solve`, `resume` or `branch`: its ranks, signals, run file and time limit."""

import contextlib
import dataclasses
import itertools
import re
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from formicary.core.checks import Array, PathLike
from formicary.core.compiled.clock import Deadline, working_clock
from formicary.core.options import options_of
from formicary.envs.problem import NONE, Problem, QuickStart
from formicary.runners import agreement
from formicary.runners.config import Config
from formicary.runners.driver import Best, Driver, Sitting
from formicary.runners.history import History
from formicary.runners.options import SessionOptions
from formicary.runners.result import Result, refuse_existing
from formicary.runners.run import Checkpoint, Run
from formicary.runners.signals import HeldSignals
from formicary.runners.store.layout import parts_folder
from formicary.runners.store.writer import Writer, is_taken
from formicary.runners.transport import Threads, connect
from formicary.sync.sharing import Sharing

_OPTIONS = options_of(SessionOptions)


class Beginning(NamedTuple):
    """What every rank needs to set up a run."""

    problem: Problem
    config: Config
    candidates: Array | None = None
    seconds: float = 0.0  #: spent in earlier sittings
    quick_answer: Best | None = None
    history: History | None = None


def _fresh_path(name: str) -> Path:
    stem = re.sub(r"[^\w.-]", "_", name)[:100] + time.strftime("-%Y%m%d-%H%M%S")
    for attempt in itertools.count(1):
        path = Path("runs", f"{stem}{f'-{attempt}' * (attempt > 1)}.h5")
        with contextlib.suppress(FileExistsError):
            if not is_taken(path):
                parts_folder(path).mkdir(parents=True)  # claims the name
                break
    return path


class Session(contextlib.ExitStack):
    """Only rank 0 has the writer, and the checkpoint to start from."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        """It takes its own of the options, and leaves the `others`."""
        super().__init__()
        self._options = {
            name: _OPTIONS[name].checked(value)
            for name, value in options.items()
            if name in _OPTIONS and value is not None
        }
        self.others = {name: value for name, value in options.items() if name not in _OPTIONS}
        self.writer: Writer | None = None
        self.checkpoint: Checkpoint | None = None
        self.transport: Threads = options.get("transport") or self.enter_context(connect(options.get("comm")))
        self._signals = self.enter_context(HeldSignals(alone=self.transport.size == 1))
        self.began = working_clock()

    def insist_on_agreement(self, asked: Callable[[], Mapping[str, Any]]) -> None:
        every = self._options.get("checkpoint_every")
        agreement.insist_on_agreement(self.transport, lambda: {**asked(), "checkpoint_every": every})

    def open(self, out: PathLike | bool, name: str = "") -> Writer:
        self.writer = self.enter_context(Writer(_fresh_path(name) if isinstance(out, bool) else out))
        return self.writer

    def finish(self, beginning: Beginning) -> Result:
        if (tour := self._options.get("tour")) is not None:  # refused now, and not after a long run
            self.transport.from_root(lambda: refuse_existing(tour))
            self.transport.locally(lambda: beginning.problem.answer_writer(tour))
        result = self._run(beginning)
        if tour is not None:
            self.transport.locally(lambda: result.write_tour(tour))
        return result

    def _run(self, beginning: Beginning) -> Result:
        problem, config, transport = beginning.problem, beginning.config, self.transport
        out, begun, restoring, spent = transport.from_root(
            lambda: (
                str(self.writer.path) if self.writer else None,
                bool(self.writer and self.writer.begun),
                self.checkpoint is not None,
                beginning.seconds + working_clock() - self.began,
            )
        )
        self._signals.out = out if begun else None
        began = working_clock() - spent
        every, observer = self._options.get("checkpoint_every"), self._options.get("observer")
        sitting = Sitting(
            began, self._signals, out, self.writer, every, observer, beginning.quick_answer, beginning.history
        )
        deadline = self.enter_context(Deadline(began + config.stop.cut_off))
        if config.stop.seconds is not None and not restoring:
            in_turn = -(-len(config.colonies) // (transport.size * transport.workers))
            searching = any(each.searches_locally for each in config.colonies)
            if quick := transport.from_root(lambda: problem.quick_start(deadline, in_turn, searching)):
                return self._finish_in_a_hurry(problem, config, quick, sitting, deadline)

        run = Run(problem, config, transport, not restoring, beginning.candidates, deadline)
        self._begin_file(problem, config, run.terrain.candidates)  # only now: a refused run leaves no file
        if restoring:
            run.restore(self.checkpoint)
            self.checkpoint = None
        return Driver(run, sitting).finish()

    def _begin_file(self, problem: Problem, config: Config, candidates: Array | None) -> None:
        def begin() -> str | None:
            if self.writer and not self.writer.begun:
                self.writer.begin(problem, config, candidates)
            elif self.writer and candidates is not None:
                self.writer.keep_candidates(candidates)
            return str(self.writer.path) if self.writer else None

        self._signals.out = self.transport.from_root(begin)

    def _finish_in_a_hurry(
        self, problem: Problem, config: Config, quick: QuickStart, sitting: Sitting, deadline: Deadline
    ) -> Result:
        """With no time for set-up, one colony improves a quick answer on what candidates there is time for.

        Only that answer is saved, so that a resumed run is not bound to those candidates.
        """
        transport, stopped = self.transport, "seconds"
        solution, cost, candidates = quick
        best = {"solution": solution, "cost": cost, "colony": NONE, "iterations": 0, "solutions": 0}
        if sitting.quick_answer and sitting.quick_answer["cost"] < cost:
            best = sitting.quick_answer
        lone = dataclasses.replace(
            config, colonies=config.colonies[:1], eras=((0, Sharing("none", "full", "every:1")),)
        )
        if candidates is not None:
            run = Run(problem, lone, transport, candidates=candidates, deadline=deadline)
            driver = Driver(run, sitting._replace(out=None, writer=None, quick_answer=best))
            stopped, best = driver.finish().stopped, driver.best() | {"colony": NONE}
        best["seconds"] = transport.from_root(lambda: working_clock() - sitting.began)
        self._signals.nothing_to_save = False
        self._begin_file(problem, config, None)
        history = History.empty(len(config.colonies))
        transport.from_root(lambda: self.writer.save(history, None, best, stopped) if self.writer else None)
        self._signals.result = Result.of(
            problem, best, stopped, lone.options(), history, sitting.out, transport.rank
        )
        return self._signals.result
