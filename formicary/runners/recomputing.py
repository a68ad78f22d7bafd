"""The state of a saved run at any iteration: from a checkpoint, from memory, or recomputed."""

import functools
from typing import Any

import numpy as np

from formicary.core.checks import InputError
from formicary.runners.config import Config
from formicary.runners.run import Checkpoint, Run
from formicary.runners.store.reader import RunFile
from formicary.runners.transport import Threads

_MEMORY_BYTES = 256 * 2**20
_WAYPOINTS = 16  #: states kept on the way to an iteration, from which earlier ones are then soon reached

Position = tuple[int, bool]  #: an iteration, and whether its sync is done


class NotRepeatable(InputError):
    """Recomputing an iteration did not give what the run's history holds."""


class Recomputer:
    """It remembers the states last used, so that the order of questions matters little."""

    def __init__(self, file: RunFile) -> None:
        self.file = file
        self._held: Position | None = None
        self._asked: dict[Position, Checkpoint] = {}  #: the one last used stands last
        self._waypoints: dict[Position, Checkpoint] = {}
        self._size = 0

    def read_config_again(self) -> None:
        """A run that has gone on may have new forecasts."""
        if vars(self).pop("config", None) and "run" in vars(self):
            self.run.config = self.config

    @functools.cached_property
    def config(self) -> Config:
        problem = self.file.problem
        with self.file.guarded():
            return Config.from_json(self.file.attrs["config"], problem)

    @functools.cached_property
    def run(self) -> Run:
        return self._new_run(fresh=False)

    def _new_run(self, fresh: bool) -> Run:
        return Run(self.file.problem, self.config, Threads(), fresh, self.file.candidates)

    def state(self, iteration: int, synced: bool = False) -> Checkpoint:
        """It must not be changed."""
        position = (iteration, synced)
        state = self._asked.pop(position, None) or self._waypoints.pop(position, None)
        if synced and not state and iteration not in self.file.checkpoints:
            self.state(iteration)  # it lies on the way, and could not be reached from after the sync
        return self._remember(self._asked, position, state or self.rebuild(*position).snapshot())

    def _remember(self, states: dict[Position, Checkpoint], position: Position, state: Any) -> Checkpoint:
        states[position], self._size = state, max(state.size, 1)
        while len(states) > self._room:
            del states[next(iter(states))]
        return state

    @property
    def _room(self) -> int:
        """For how many states of each sort. Until one is known, a guess by the size of the tables."""
        return max(2, _MEMORY_BYTES // 2 // (self._size or 32 * self.run.terrain.slots * self.run.count))

    def rebuild(self, iteration: int, synced: bool = False) -> Run:
        """The live colonies, which the next call uses again."""
        stored = max((each for each in self.file.checkpoints if each <= iteration), default=0)
        if stored < iteration and not all(each.repeatable for each in self.config.colonies):
            raise self._refusal("its algorithm is not repeatable")
        known = self._waypoints | self._asked
        start = max([stored, *(each for each, done in known if each <= iteration and not done)])
        held, self._held = self._held, None
        going_on = held is not None and (start, False) <= held <= (iteration, synced)
        if not held or not going_on or held[0] != self.run.progress.iteration:
            if start:
                self.run.restore(known.get((start, False)) or self.file.checkpoint(start))
            else:
                self.run = self._new_run(fresh=True)
            held = (start, False)
        run, history = self.run, self.file.history
        if held[1] and held[0] < iteration:
            run.advance(1)
        waypoints = 1 if going_on else min(_WAYPOINTS, self._room // 2)
        for waypoint in np.unique(np.linspace(held[0], iteration, waypoints + 1).round().astype(int))[
            1:
        ].tolist():
            run.advance_to(waypoint)
            costs = [colony.cost for colony in run.colonies.values()]
            if not (history.cost[history.iteration == waypoint] == costs).all():
                versions = "these versions of Formicary, NumPy and SciPy"
                raise self._refusal(f"iteration {iteration} cannot be recomputed with {versions}")
            if waypoint < iteration:
                self._remember(self._waypoints, (waypoint, False), run.snapshot())
        if synced and held != (iteration, True):
            run.synchronise()
        run.progress.seconds = float(history.seconds_at(iteration))
        self._held = (iteration, synced)
        return run

    def _refusal(self, why: str) -> NotRepeatable:
        return NotRepeatable(
            f"{self.file.path}: {why}; the file has checkpoints at {sorted(self.file.checkpoints)}"
        )
