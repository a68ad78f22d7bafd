"""Any colony at any iteration of a saved run."""

import functools
from typing import Any, Self

import numpy as np

from formicary.agents.learner import can, flat_copy
from formicary.core.checks import Array, InputError, PathLike, whole_number
from formicary.envs.problem import NONE, Problem, Terrain
from formicary.envs.scene import Scene, in_rows
from formicary.runners.config import Config
from formicary.runners.launcher import launcher_rank
from formicary.runners.result import Result
from formicary.runners.run import Run
from formicary.runners.store.reader import RunFile
from formicary.runners.transport import Threads
from formicary.sync.expertise import expert_slots


class NotRepeatable(InputError):
    """Recomputing an iteration did not give what the run's history holds."""


class Replay:
    """A run file, finished or not, as it stood when it was opened or refreshed.

    An `iteration` is the state after that iteration and before its sync, or with ``synced=True``
    after it; by default the last one saved. What is not stored is recomputed from the checkpoint
    before it, which is quickest when iterations are asked for in order.
    """

    def __init__(self, path: PathLike) -> None:
        self._take(RunFile(path))
        self._held: tuple[int, bool] = (NONE, False)

    def _take(self, file: RunFile) -> None:
        self.file = file
        self.settings: dict[str, Any] = self.file.saved("settings")
        self.parent: dict[str, Any] | None = self.file.saved("parent")
        self.checkpoints = sorted(self.file.checkpoints)
        self.iterations = max(self.checkpoints, default=0)
        self.colonies: int = self.settings["colonies"]

    def refresh(self) -> None:
        """Catch up with what a run that is still going has saved since."""
        newer = RunFile(self.file.path)
        if newer.attrs["run"] != self.file.attrs["run"]:
            newer.close()
            raise InputError(f"{self.file.path} now holds another run")
        newer.problem = self.problem
        self.close()
        self._take(newer)
        if vars(self).pop("config", None) and "_run" in vars(self):  # it may have new forecasts
            self._run.config = self.config

    def close(self) -> None:
        self.file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def problem(self) -> Problem:
        return self.file.problem

    @functools.cached_property
    def config(self) -> Config:
        problem = self.problem
        with self.file.guarded():
            return Config.from_json(self.file.attrs["config"], problem)

    @property
    def history(self) -> Array:
        """A table with the columns iteration, colony, seconds, cost and synced."""
        return self.file.history.table()

    @property
    def result(self) -> Result:
        return Result.of(
            self.problem,
            self.file.best(),
            self.file.attrs["stopped"],
            self.settings,
            self.file.history,
            str(self.file.path),
            launcher_rank(),
        )

    @functools.cached_property
    def _run(self) -> Run:
        return Run(self.problem, self.config, Threads(), fresh=False, candidates=self.file.candidates)

    def rebuild(self, iteration: int, synced: bool = False) -> Run:
        """The live colonies at an iteration. They are reused by the next call."""
        nearest = max((each for each in self.checkpoints if each <= iteration), default=0)
        if nearest < iteration and not all(each.repeatable for each in self.config.colonies):
            raise NotRepeatable(
                f"{self.file.path}: its algorithm is not repeatable; it has checkpoints at {self.checkpoints}"
            )
        held, self._held = self._held, (NONE, False)
        if not (nearest, False) <= held <= (iteration, synced):
            if nearest:
                self._run.restore(self.file.checkpoint(nearest))
            else:
                self._run = Run(self.problem, self.config, Threads(), candidates=self.file.candidates)
            held = (nearest, False)
        run = self._run
        if held == (run.progress.iteration, True) and held[0] < iteration:
            run.advance(1)
        run.advance_to(iteration)
        history = self.file.history
        if max(nearest, held[0]) < iteration:
            self._insist_on_history(run)
        if synced and held != (iteration, True):
            run.synchronise()
        run.progress.seconds = float(np.interp(iteration, [0, *history.iteration], [0, *history.seconds]))
        self._held = (iteration, synced)
        return run

    def _insist_on_history(self, run: Run) -> None:
        history, iteration = self.file.history, run.progress.iteration
        costs = [colony.cost for colony in run.colonies.values()]
        if not (history.cost[history.iteration == iteration] == costs).all():
            raise NotRepeatable(
                f"{self.file.path}: iteration {iteration} cannot be recomputed with these versions of "
                f"Formicary, NumPy and SciPy; the file has checkpoints at {self.checkpoints}"
            )

    def _checked(self, iteration: int | None, colony: int) -> int:
        """The iteration that is meant, once it and the colony are known to exist."""
        meant = self.iterations if iteration is None else iteration
        meant = whole_number("iteration", meant, 0, self.iterations)
        whole_number("colony", colony, 0, self.colonies - 1)
        return meant

    def state(self, name: str, iteration: int | None = None, colony: int = 0, synced: bool = False) -> Any:
        """A copy of any of a colony's saved arrays or numbers, or None if it has no such thing."""
        iteration = self._checked(iteration, colony)
        if iteration in self.file.checkpoints and not synced:
            return self.file.read(iteration, colony, name)
        value = flat_copy(self.rebuild(iteration, synced).colonies[colony].state()).get(name)
        return value if value is None or value.ndim else value.item()

    def pheromone(self, iteration: int | None = None, colony: int = 0, synced: bool = False) -> Array:
        """One value for each slot; `slots` says what they are."""
        return self.state("pheromone", iteration, colony, synced)

    def visits(self, iteration: int | None = None, colony: int = 0) -> Array:
        return self.state("visits", iteration, colony)

    def expertise(self, iteration: int | None = None, colony: int = 0, synced: bool = False) -> Array:
        """A mask of the slots where the colony is expert: its area if it has one, and otherwise by
        its visit table. After an AOE sync it also covers the slots taken from other experts."""
        at = self._checked(iteration, colony)
        if not self.has_table:
            raise InputError(f"{self.file.path}: its learners keep no table, and so have no expertise")
        if synced:
            run = self.rebuild(at, synced=True)
            after = getattr(run.colonies[colony], "expert_after", None)
            if run.progress.synced_at[colony] == at and after is not None:
                return after.copy()
            if not self._has_areas(at):
                return expert_slots(run.colonies[colony].visits)
        if self._has_areas(at):
            return self.rebuild(at).colonies[colony].slots_in_area()
        counted = self.state("visits_at_sync", at, colony)
        return expert_slots(self.visits(at, colony) - (0 if counted is None else counted))

    @property
    def has_table(self) -> bool:
        return all(can(learner, "a table") for learner in self._run.colonies.values())

    def _has_areas(self, iteration: int) -> bool:
        return self.config.sharing_at(iteration - 1).draws_areas and self.colonies > 1

    def best(self, iteration: int | None = None, colony: int | None = None, synced: bool = False) -> Array:
        """A colony's best solution (for a TSP, its tour); by default that of the leading colony."""
        if colony is None:
            colony = int(
                np.argmin([self.state("cost", iteration, each, synced) for each in range(self.colonies)])
            )
        solution = self.state("best", iteration, colony, synced)
        return self.problem.as_answer(solution)

    def policy(self, iteration: int | None = None, colony: int | None = None, synced: bool = False) -> Array:
        """A gridworld's directions in the shape of its map: 0 to 3 from north, or -1 for none. In training,
        the greedy action for each state."""
        return self.problem.as_policy(self.best(iteration, colony, synced))

    @functools.cached_property
    def slots(self) -> Array:
        """A row for each slot: the two cities of an edge, or the row and column of a cell."""
        return np.repeat(
            self.problem.describe_slots(self.terrain), self.config.colonies[0].values_per_slot, axis=0
        )

    @property
    def terrain(self) -> Terrain:
        return self._run.terrain

    def scene(self, solution: Array) -> Scene:
        """How the problem looks with a solution, as the colonies hold it."""
        scene = self.problem.scene(self.terrain, solution)
        if scene.slots is None:
            scene = scene._replace(slots=in_rows(len(getattr(self._run.colonies[0], "pheromone", [0]))))
        return scene
