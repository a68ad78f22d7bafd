"""Any colony at any iteration of a saved run."""

import copy
import functools
from collections.abc import Iterable
from typing import Any, Literal, Self

import numpy as np

from formicary.agents.learner import can
from formicary.core.checks import Array, InputError, PathLike, number, one_of, whole_number
from formicary.envs.problem import Problem, Terrain
from formicary.runners import measures
from formicary.runners.config import Config
from formicary.runners.launcher import launcher_rank
from formicary.runners.recomputing import Recomputer
from formicary.runners.result import Result
from formicary.runners.run import Run
from formicary.runners.store.reader import RunFile
from formicary.sync.expertise import expert_slots

_ATTRIBUTES = ("best", "cost", "pheromone", "visits")  # which a learner has, whatever it saves
_GAINS = np.dtype(
    {
        "names": ["iteration", "colony", "before", "after", "gain", "changed"],
        "formats": [int, int, float, float, float, int],
    }
)


class Replay:
    """A run file, finished or not, as it stood when it was opened or refreshed.

    An `iteration` is the state after that iteration and before its sync, or with ``synced=True``
    after it; by default the last one saved. What is not stored is recomputed from the checkpoint before it.
    """

    def __init__(self, path: PathLike) -> None:
        self.file = RunFile(path)
        self._recomputer = Recomputer(self.file)
        self._read_facts()

    def _read_facts(self) -> None:
        self.settings: dict[str, Any] = self.file.saved("settings")
        self.parent: dict[str, Any] | None = self.file.saved("parent")
        self.checkpoints = sorted(self.file.checkpoints)
        self.iterations = max(self.checkpoints, default=0)
        self.colonies: int = self.settings["colonies"]

    def refresh(self) -> None:
        """Catch up with what a run that is still going has saved since."""
        if self.file.catch_up():
            self._read_facts()
            self._recomputer.read_config_again()

    def close(self) -> None:
        self.file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def problem(self) -> Problem:
        return self.file.problem

    @property
    def config(self) -> Config:
        return self._recomputer.config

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

    def rebuild(self, iteration: int, synced: bool = False) -> Run:
        """The live colonies at an iteration. They are reused by the next call."""
        return self._recomputer.rebuild(iteration, synced)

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
            value = self.file.read(iteration, colony, name)
        else:
            value = self._recomputer.state(iteration, synced).colonies[colony].get(name)
            value = value if value is None else value.copy() if value.ndim else value.item()
        if value is None and name in _ATTRIBUTES:
            return copy.copy(getattr(self.rebuild(iteration, synced).colonies[colony], name, None))
        return value

    def pheromone(self, iteration: int | None = None, colony: int = 0, synced: bool = False) -> Array:
        """One value for each slot; `slots` says what they are."""
        return self.state("pheromone", iteration, colony, synced)

    def visits(self, iteration: int | None = None, colony: int = 0) -> Array:
        return self.state("visits", iteration, colony)

    def expertise(self, iteration: int | None = None, colony: int = 0, synced: bool = False) -> Array:
        """A mask of the slots where the colony is expert: its area if it has one, and otherwise by
        its visit table. After an AOE sync it also covers the slots taken from other experts."""
        at = self._checked(iteration, colony)
        self._insist_on_table("expertise")
        if synced:
            after = self.state("expert_after", at, colony, synced)
            if self._recomputer.state(at, synced).progress.synced_at[colony] == at and after is not None:
                return after
            if not self._has_areas(at):
                return expert_slots(self.state("visits", at, colony, synced))
        if self._has_areas(at):
            return self.rebuild(at).colonies[colony].slots_in_area()
        counted = self.state("visits_at_sync", at, colony)
        return expert_slots(self.visits(at, colony) - (0 if counted is None else counted))

    @functools.cached_property
    def has_table(self) -> bool:
        return all(can(learner, "a table") for learner in self._recomputer.run.colonies.values())

    def _insist_on_table(self, wanted: str) -> None:
        if not self.has_table:
            raise InputError(f"{self.file.path}: its learners keep no table, and so have no {wanted}")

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
        return self._recomputer.run.terrain

    @property
    def syncs(self) -> Array:
        """The iterations on record after which some colony merged. None follows the end of a run."""
        history, ended = self.file.history, self.file.attrs["stopped"] != "unfinished"
        return history.iteration[history.synced.any(axis=1) & (history.iteration <= self.iterations - ended)]

    def _choices(self, wanted: str, iteration: int | None, colony: int, synced: bool) -> Array:
        self._insist_on_table(wanted)
        levels = self.pheromone(iteration, colony, synced)
        width = self.problem.slots_in_a_choice(self.terrain) * self.config.colonies[colony].values_per_slot
        return levels.reshape(-1, width)

    def entropy(self, iteration: int | None = None, colony: int = 0, synced: bool = False) -> float:
        """Of a choice in proportion to the pheromone, in bits: the mean over cities, or other decisions."""
        choices = self._choices("entropy", iteration, colony, synced)
        if choices.min() < 0:
            raise InputError(f"{self.file.path}: its table has negative values, and so no entropy")
        return measures.entropy(choices)

    def branching(
        self, iteration: int | None = None, colony: int = 0, synced: bool = False, share: float = 0.05
    ) -> float:
        """How many slots of a decision lie, on average, at least a `share` of its range above the least."""
        return measures.branching(
            self._choices("branching factor", iteration, colony, synced), number("share", share, 0, 1)
        )

    def distances(
        self, iteration: int | None = None, of: Literal["best", "pheromone"] = "best", synced: bool = False
    ) -> Array:
        """Between each two colonies: the share of their best solutions' components that differ, or one minus
        the correlation of their pheromone."""
        if one_of("of", of, ("best", "pheromone")) == "pheromone":
            self._insist_on_table("pheromone")
        states = [self.state(of, iteration, colony, synced) for colony in range(self.colonies)]
        if of == "best":
            return measures.unshared(list(map(self.problem.components, states)))
        return measures.correlation_distances(np.array(states))

    def gains(self, iterations: Iterable[int] | None = None) -> Array:
        """What the syncs after some iterations brought, by default all on record. The columns are
        iteration, colony, before, after, gain (the fall in cost) and changed (slots with another value)."""
        rows = []
        for iteration in self.syncs.tolist() if iterations is None else iterations:
            at = self._checked(iteration, 0)
            if not at or at not in self._recomputer.state(at, synced=True).progress.synced_at:
                raise InputError(f"{self.file.path}: no sync followed iteration {iteration}")
            for colony in range(self.colonies):
                costs, tables = (
                    [self.state(name, iteration, colony, synced) for synced in (False, True)]
                    for name in ("cost", "pheromone")
                )
                rows.append(
                    (iteration, colony, *costs, costs[0] - costs[1], np.count_nonzero(tables[0] != tables[1]))
                )
        return np.array(rows, _GAINS)

    def __repr__(self) -> str:
        return f"<Replay {self.file.path}: {self.problem.name}, {self.iterations:,} iterations>"

    def _repr_html_(self) -> str:
        from formicary.runners.views.notebook import replay_html

        return replay_html(self)
