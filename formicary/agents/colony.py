"""What all colonies have in common."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from formicary.agents.catalogue import complete, parameters_of, settings_of
from formicary.agents.learner import Algorithm, Context, Learner
from formicary.core.checks import Array, InputError
from formicary.core.options import given


class Offer(NamedTuple):
    """A colony's best solution, whole or as a change to one that all colonies know."""

    cost: float
    solution: Any


class Pool(list[Any]):
    """What several colonies have heard alike. Whatever follows from it is worked out once for all."""

    def __init__(self, heard: Iterable[Any]) -> None:
        super().__init__(heard)
        self.outcomes: dict[str, Any] = {}


def once_for_all[Value](heard: Sequence[Any], work_out: Callable[[], Value]) -> Value:
    if not isinstance(heard, Pool):
        return work_out()
    if (question := work_out.__qualname__) not in heard.outcomes:
        heard.outcomes[question] = work_out()
    return heard.outcomes[question]


class Colony(Learner):
    """Ants that share pheromone: a learner with a table, a solution that can migrate, and work on an area."""

    saved = ("pheromone", "visits", *Learner.saved)
    replaced = (*Learner.replaced, "last_shared")

    def __init__(self, algorithm: Algorithm, context: Context) -> None:
        self.pheromone = np.zeros(context.terrain.slots * algorithm.values_per_slot)
        self.visits = np.zeros(len(self.pheromone), np.int64)
        self.last_shared: Array | None = None  #: the pheromone as it stood after the latest sync
        super().__init__(algorithm, context)

    def change(self, **parameters: Any) -> None:
        """Go on under other parameters of the algorithm, with all that has been learned."""
        self._insist_on_rest("change")
        settings = settings_of(self.algorithm) | given(parameters, parameters_of(type(self.algorithm)))
        changed = complete(self.problem, [settings])[0].learner(self.context)
        changed.restore(self.state())
        self.__dict__ = changed.__dict__

    def _at_rest(self) -> bool:
        return True

    def iterate(self, iterations: int = 1) -> Array:
        """A colony writes either this or `_iterate`."""
        history = np.zeros(iterations)
        for iteration in range(iterations):
            if not self.deadline.passed[0]:
                self._iterate()
            history[iteration] = self.cost
        return history

    def _iterate(self) -> None:
        raise NotImplementedError

    def _insist_on_rest(self, what: str) -> None:
        if not self._at_rest():
            raise InputError(
                f"{what} must come between iterations, and some ants of this one have yet to finish"
            )

    def welcome(self, solution: Array, cost: float, adopt: bool) -> None:
        """Lay pheromone on a migrant. With `adopt`, a better one becomes the colony's best."""
        self._welcome(self.checked(solution), cost, adopt)

    @abstractmethod
    def _welcome(self, solution: Array, cost: float, adopt: bool) -> None: ...

    def checked(self, solution: Any) -> Array:
        """A migrant, once it is known that no kernel can read out of bounds by it."""
        path = np.asarray(solution)
        if path.shape != self.best.shape or path.dtype.kind not in "iu" or not self._fits(path):
            raise InputError("a migrant must have the form of a colony's best solution")
        return path.astype(np.int32)

    def _fits(self, path: Array) -> bool:
        return (
            0 <= path[0] < self.terrain.places and -1 <= path.min() <= path[1:].max() < self.terrain.actions
        )

    def offer(self) -> Offer:
        return Offer(self.cost, self.best.copy())

    def combine(self, offers: Sequence[Offer], unanimous: bool) -> None:
        """Take the best of some offers, its own among them. If `unanimous`, all do the same."""
        leader = self._cheapest(offers)
        if leader.cost < self.cost:
            self.welcome(leader.solution, leader.cost, adopt=True)

    def _cheapest(self, offers: Sequence[Offer]) -> Offer:
        return once_for_all(offers, lambda: min(offers, key=lambda offer: offer.cost))

    def slots_in_area(self) -> Array:
        """A mask of the values of the table that belong to the colony's area."""
        inside, values = self.problem.slots_at(self.terrain, self.area), self.algorithm.values_per_slot
        return inside if values == 1 else np.repeat(inside, values)

    def restore(self, state: Mapping[str, Any]) -> None:
        super().restore(state)
        self.checked(self.best)
