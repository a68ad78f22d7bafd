"""What all colonies have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np

from formicary.agents.parameters import Parameters
from formicary.envs.basics import Array, InputError
from formicary.envs.compiled.clock import Deadline
from formicary.envs.compiled.randomness import new_stream
from formicary.envs.problem import Problem, Terrain

Value = TypeVar("Value")


class Offer(NamedTuple):
    """A colony's best solution, whole or as a change to one that all colonies know."""

    cost: float
    solution: Any


class Pool(list[Any]):
    """What several colonies have heard alike. Whatever follows from it is worked out once for all."""

    outcome: Any = None


def once_for_all(heard: Sequence[Any], work_out: Callable[[], Value]) -> Value:
    if not isinstance(heard, Pool):
        return work_out()
    if heard.outcome is None:
        heard.outcome = work_out()
    return heard.outcome


class Colony(ABC):
    """Ants that share pheromone. Its knowledge is two flat arrays, `pheromone` and `visits`."""

    #: Whether of two pheromone values for a slot the higher is known to be the more accurate.
    higher_is_better = False
    #: Whether the pheromone only counts the colony's own trails, so that it shares those instead.
    lends_trails = False
    #: Attributes to save: numbers, and arrays that are restored in place since kernels hold them.
    saved: ClassVar[tuple[str, ...]] = ("pheromone", "visits", "best", "cost", "stream", "solutions")
    #: Further arrays to save, which may change their shape or be None.
    replaced: ClassVar[tuple[str, ...]] = ("area", "last_shared", "expert_before", "expert_after")

    best: Array
    cost: float

    def __init__(
        self,
        problem: Problem,
        terrain: Terrain,
        parameters: Parameters,
        seed: int,
        index: int,
        count: int,
        deadline: Deadline | None = None,
    ) -> None:
        """Once the `deadline` has passed, the colony cuts its iterations short."""
        self.deadline = deadline or Deadline()
        self.problem, self.terrain, self.index, self.colonies = problem, terrain, index, count
        self.parameters: Any = parameters
        self.stream = new_stream(seed, index)
        self.zone = self.area = problem.zone(terrain, index, count)
        self.pheromone = np.zeros(terrain.slots)
        self.visits = np.zeros(terrain.slots, np.int64)
        self.solutions = 0
        self.last_shared: Array | None = None  #: the pheromone as it stood after the latest sync
        self.expert_before: Array | None = None
        self.expert_after: Array | None = None
        self.prepare()

    def begin(self) -> None:  # noqa: B027
        """Any first step that is too costly for a colony that will be restored instead."""

    @classmethod
    @abstractmethod
    def defaults(cls, problem: Any, given: Parameters) -> Parameters:
        """A value for each parameter that this kind of colony uses, and for no other."""

    @abstractmethod
    def prepare(self) -> None:
        """Set the first pheromone, `best` and `cost`."""

    @abstractmethod
    def iterate(self, iterations: int = 1) -> Array:
        """Run whole iterations, and return the colony's cost after each."""

    def welcome(self, solution: Array, cost: float, adopt: bool) -> None:
        """Lay pheromone on a migrant. With `adopt`, a better one becomes the colony's best."""
        self._welcome(self.checked(solution), cost, adopt)

    @abstractmethod
    def _welcome(self, solution: Array, cost: float, adopt: bool) -> None: ...

    def reconsider(self) -> None:  # noqa: B027
        """Bring `best` and `cost` up to date after a sync, if they follow from the pheromone."""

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

    def lend(self) -> Any:
        """Some trails for the others to `borrow`, if it has any."""
        return None

    def borrow(self, offered: Sequence[Any]) -> None:  # noqa: B027
        """Called before `combine`, with what all lent, itself included."""

    def offer(self) -> Offer:
        return Offer(self.cost, self.best.copy())

    def combine(self, offers: Sequence[Offer], unanimous: bool) -> None:
        """Take the best of some offers, its own among them. If `unanimous`, all do the same."""
        cost, solution = once_for_all(offers, lambda: min(offers, key=lambda offer: offer.cost))
        if cost < self.cost:
            self.welcome(solution, cost, adopt=True)

    def slots_in_area(self) -> Array:
        """A mask of the slots at the places where this colony's ants start."""
        return self.problem.slots_at(self.terrain, self.area)

    def holdings(self) -> dict[str, Any]:
        """All there is to save, by name, and not copied."""
        return {name: getattr(self, name) for name in (*self.saved, *self.replaced)}

    def state(self) -> dict[str, Any]:
        return {name: np.copy(value) for name, value in self.holdings().items() if value is not None}

    def restore(self, state: Mapping[str, Any]) -> None:
        for name in self.replaced:
            setattr(self, name, state[name].copy() if name in state else None)
        for name in self.saved:
            value, present = np.asarray(state.get(name)), getattr(self, name)
            if name not in state or value.shape != np.shape(present):
                raise InputError(f"the saved {name} of colony {self.index} does not fit its problem")
            if value.ndim:
                present[...] = value
            else:
                setattr(self, name, value.item())
        self.checked(self.best)
