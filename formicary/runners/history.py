"""The cost of every colony at every iteration, thinned as a run grows long."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from formicary.core.checks import Array

FULL_ROWS = 8192  #: rows kept for each doubling of the iterations beyond the first 2 * FULL_ROWS


class History(NamedTuple):
    iteration: Array
    seconds: Array
    cost: Array  #: (rows, colonies), before the iteration's sync
    synced: Array  #: (rows, colonies): whether the colony was due to merge after the iteration

    @classmethod
    def empty(cls, colonies: int) -> History:
        return cls(np.zeros(0, np.int64), np.zeros(0), np.zeros((0, colonies)), np.zeros((0, colonies), bool))

    @classmethod
    def joined(cls, pieces: Sequence[History]) -> History:
        """Of two rows for one iteration the later stands, and the last row is always kept."""
        whole = cls(*(np.concatenate(column) for column in zip(*pieces, strict=True)))
        kept = whole.on_record() & (np.diff(whole.iteration, append=-1) != 0)
        kept[-1:] = True
        return whole.rows(kept)

    def on_record(self) -> Array:
        doublings = np.frexp(np.maximum(self.iteration // FULL_ROWS, 1))[1] - 1
        return self.iteration % (1 << doublings.astype(np.int64)) == 0

    def rows(self, chosen: Array) -> History:
        return History(*(column[chosen] for column in self))

    def ranking(self) -> list[int]:
        """The colonies by their last costs."""
        return np.argsort(self.cost[-1:], kind="stable").ravel().tolist()

    def sample(self, count: int) -> Array:
        """The numbers of at most so many rows for a chart: half lie densely at first, and half evenly."""
        rows = len(self.iteration)
        spread = np.append(np.geomspace(1, max(rows, 1), count // 2), np.linspace(1, rows, count // 2))
        return np.arange(rows) if rows <= count else np.unique(spread.round().astype(int) - 1)

    def seconds_at(self, iterations: Any) -> Any:
        return np.interp(iterations, np.append(0, self.iteration), np.append(0, self.seconds))

    def table(self) -> Array:
        """A structured array with a row for each iteration and colony; pandas takes it as it is."""
        rows, colonies = self.cost.shape
        columns = {
            "iteration": np.repeat(self.iteration, colonies),
            "colony": np.tile(np.arange(colonies), rows),
            "seconds": np.repeat(self.seconds, colonies),
            "cost": self.cost.ravel(),
            "synced": self.synced.ravel(),
        }
        return np.rec.fromarrays(list(columns.values()), names=list(columns)).view(np.ndarray)
