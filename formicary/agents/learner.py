"""The least that a run needs: an algorithm, which is settings, and the learner that it makes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from formicary.core.checks import Array, InputError
from formicary.core.compiled.ahead import Batch
from formicary.core.compiled.clock import Deadline
from formicary.core.compiled.randomness import new_stream
from formicary.envs.problem import Problem, Terrain

#: What a learner may have beyond the least, and the attributes that show it. A strategy `needs` some.
ABILITIES = {
    "values": ("pheromone",),
    "a table": ("pheromone", "visits"),
    "a migrating solution": ("welcome",),
    "work on an area": ("slots_in_area", "offer", "combine"),
    "a population": ("emigrants", "immigrate"),
}


def can(learner: object, ability: str) -> bool:
    return all(hasattr(learner, name) for name in ABILITIES[ability])


class Context(NamedTuple):
    """Where a learner stands in its run."""

    problem: Problem
    terrain: Terrain
    seed: int
    number: int
    learners: int
    deadline: Deadline  #: once it has passed, a learner may cut its iterations short


class Algorithm(ABC):
    """A dataclass whose fields are its options. A field that stays None is not used."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    default_sync: ClassVar[str] = "none"
    default_schedule: ClassVar[str] = "every"
    sync_period: ClassVar[int] = 50
    default_candidates: ClassVar[int | None] = None  #: None for the problem's
    values_per_slot: ClassVar[int] = 1
    repeatable: ClassVar[bool] = True  #: whether the same state always leads to the same next one

    @classmethod
    def suits(cls, problem: Problem) -> bool:
        return True

    def among(self, problem: Any, colonies: int) -> Self:
        """With any defaults that depend on the number of colonies. It is called before `completed`."""
        return self

    def completed(self, problem: Any) -> Self:
        """With the defaults that depend on the problem or on other fields."""
        return self

    def default_stop(self, problem: Any, colonies: Sequence[Any]) -> dict[str, int]:
        """For a run of `colonies` of this kind. It counts work and not time, so that runs repeat."""
        return {"iterations": 1000}

    @property
    def follows_clock(self) -> bool:
        """Whether, under a time limit, its learners are told how many iterations they can `expect`."""
        return False

    @property
    def searches_locally(self) -> bool:
        return getattr(self, "local_search", None) not in (None, "none")

    @abstractmethod
    def learner(self, context: Context) -> Learner: ...


class Learner(ABC):
    """It iterates, has a `best` solution with its `cost`, and can be saved and restored."""

    #: Attributes to save: numbers, and arrays that are restored in place since kernels hold them.
    saved: tuple[str, ...] = ("best", "cost", "stream", "solutions")
    #: Further arrays to save, which may change their shape or be None.
    replaced: tuple[str, ...] = ("area", "expert_before", "expert_after", "visits_at_sync")

    # Of its table, if it has one:
    negative_values: ClassVar[bool] = False
    own_scale: ClassVar[bool] = True  #: whether its values mean something else than other algorithms' do
    higher_is_better = False  #: whether of two values for a slot the higher is known to be the more accurate
    expert_before: Array | None = None  #: masks of the latest sync, kept for the record
    expert_after: Array | None = None
    visits_at_sync: Array | None = None  #: under a strategy that counts only the visits since then

    best: Array
    cost = np.inf

    def __init__(self, algorithm: Any, context: Context) -> None:
        self.algorithm, self.context = algorithm, context
        self.problem: Any = context.problem
        self.terrain, self.deadline = context.terrain, context.deadline
        self.index, self.colonies = context.number, context.learners
        self.stream = new_stream(context.seed, self.index)
        self.zone = self.area = self.problem.zone(self.terrain, self.index, self.colonies)
        self.solutions = 0  #: tried so far
        self.prepare()

    @abstractmethod
    def prepare(self) -> None:
        """Make `best` and every other array that is saved."""

    def begin(self) -> None:  # noqa: B027
        """Any first step that is too costly for a learner that will be restored instead."""

    def later_kernels(self) -> Sequence[Batch]:
        """Those that are slow to compile and not needed at once, which idle cores may then compile."""
        return ()

    @abstractmethod
    def iterate(self, iterations: int = 1) -> Array:
        """Run whole iterations, and return the learner's cost after each."""

    def expect(self, iterations: float) -> None:  # noqa: B027
        """About so many more iterations fit into the time limit. The run file keeps each such estimate."""

    def reconsider(self) -> None:  # noqa: B027
        """Bring `best` and `cost` up to date after a sync, if they follow from a table."""

    def generator(self) -> np.random.Generator:
        """A new one at every call, from the saved `stream`."""
        generator = np.random.default_rng(self.stream.tolist())
        self.stream[:] = generator.integers(2**64, size=len(self.stream), dtype=np.uint64)
        return generator

    def state(self) -> dict[str, Any]:
        """Arrays, numbers, and dicts of those, by name. The caller copies what it keeps."""
        held = {name: getattr(self, name) for name in (*self.saved, *self.replaced)}
        return {name: value for name, value in held.items() if value is not None}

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

    def fill(self, arrays: Mapping[str, Array], saved: Mapping[str, Any]) -> None:
        """Restore some arrays in place."""
        for name, array in arrays.items():
            if name not in saved or saved[name].shape != array.shape:
                raise InputError(f"the saved {name} of colony {self.index} does not fit its problem")
            array[...] = saved[name]


def flat_copy(state: Mapping[str, Any]) -> dict[str, Array]:
    """A state as a run file has it, with slashes between the names of nested dicts."""
    flat: dict[str, Array] = {}
    for name, value in state.items():
        if isinstance(value, Mapping):
            flat |= {f"{name}/{inner}": array for inner, array in flat_copy(value).items()}
        else:
            flat[name] = np.copy(value)
    return flat


def nested(flat: Mapping[str, Any]) -> dict[str, Any]:
    state: dict[str, Any] = {}
    for path, value in flat.items():
        *outer, name = path.split("/")
        level = state
        for each in outer:
            level = level.setdefault(each, {})
        level[name] = value
    return state
