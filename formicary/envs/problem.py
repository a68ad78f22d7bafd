"""What a problem must offer to get colonies, synchronisation, checkpoints and environments."""

import dataclasses
import functools
import json
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np

from formicary.core.checks import Array, InputError, PathLike
from formicary.core.compiled import helper
from formicary.core.compiled.clock import Deadline
from formicary.envs.registration import register_environment
from formicary.envs.scene import Points, Scene

if TYPE_CHECKING:
    from formicary.envs.task import Task

HERE, STEPS = 0, 1
NONE = -1
POSSIBLE, LIKELY, CLEAR, SURE = range(1, 5)  # a family's claims


class Walk(NamedTuple):
    """One ant's state. The rules keep it up to date."""

    at: Array  #: int64: ``at[HERE]`` is the ant's place and ``at[STEPS]`` the moves it has made
    path: Array  #: int32: the start, then one entry for each move
    allowed: Array  #: int8 for each action: 1 where it is legal now
    memory: Array  #: float64, for the problem's own use


class Rules(Protocol):
    """A problem's arrays and dynamics: a NamedTuple decorated with ``compiled_methods``.

    At each step an ant weighs `options` moves. Each is an *action* with a pheromone *slot*. Two further
    methods are optional:

    - ``option_heuristic(walk, option)`` multiplies the slot's heuristic by what depends on the walk so far.
    - ``local_search(walk)`` improves a finished walk by rewriting ``walk.path``: the start, the actions,
      and then -1. It may use `allowed` and `memory` as it likes, since the new path is walked again.
    """

    def begin(self, walk: Walk, start: int) -> None:
        """Set `walk.allowed` and `walk.memory` for an ant that stands at `start`."""

    def options(self, walk: Walk) -> int:
        """How many moves the ant weighs, legal or not."""

    def action(self, walk: Walk, option: int) -> int: ...

    def slot(self, walk: Walk, option: int) -> int: ...

    def fallback(self, walk: Walk) -> int:
        """A legal action for when no option is legal."""

    def move(self, walk: Walk, action: int) -> float:
        """Take a legal action: update place, `allowed` and `memory`, and return its cost."""

    def finished(self, walk: Walk) -> bool: ...


@helper
def start_walk(rules: Rules, walk: Walk, start: int) -> None:
    walk.at[HERE] = start
    walk.at[STEPS] = 0
    rules.begin(walk, start)
    walk.path[0] = walk.at[HERE]


@helper
def take_step(rules: Rules, walk: Walk, action: int) -> float:
    walk.at[STEPS] += 1
    cost = rules.move(walk, action)
    # An environment that needs no path passes a short one.
    if walk.at[STEPS] < len(walk.path):
        walk.path[walk.at[STEPS]] = action
    return cost


@dataclasses.dataclass(frozen=True, eq=False)
class Terrain:
    """A problem made ready for colonies: its compiled rules and its numbered slots."""

    rules: Any
    heuristic: Array  #: how attractive each slot looks before any pheromone (eta); at most 1
    actions: int
    longest_walk: int
    memory: int = 0  #: length of `Walk.memory`
    places: int = 1  #: ants start at one of ``range(places)``
    twins: Array | None = (
        None  #: for each slot, that of the reverse edge, which shares its pheromone; or itself
    )
    row_length: int = 0  #: if each place's options are so many slots in a row, which speeds up greedy choices
    candidates: Array | None = None  #: the lists that number the slots, if any; run files keep them
    pheromone: Array | None = None  #: with which each slot begins, in multiples of tau0
    forces_moves: bool = False  #: whether `fallback` may take moves that `Walk.allowed` does not show

    def __post_init__(self) -> None:
        heuristic = np.asarray(self.heuristic)
        if heuristic.ndim != 1 or not len(heuristic):
            raise InputError(
                f"the heuristic must hold one number for each slot, not the shape {heuristic.shape}"
            )
        if not 0 <= heuristic.min() <= heuristic.max() < math.inf:
            slot = np.argmin((heuristic >= 0) & (heuristic < math.inf))
            raise InputError(
                f"the heuristic of slot {slot} is {heuristic[slot]}, but must be finite and not negative"
            )

    @property
    def slots(self) -> int:
        return len(self.heuristic)

    def new_walk(self) -> Walk:
        return Walk(
            np.zeros(2, np.int64),
            np.full(self.longest_walk + 1, NONE, np.int32),
            np.zeros(self.actions, np.int8),
            np.zeros(self.memory),
        )


class QuickStart(NamedTuple):
    solution: Array
    cost: float
    candidates: Array | None  #: with which a colony can improve it, if there is time for that


class Problem(ABC):
    """Base of all problems. A subclass is a dataclass of arrays and plain values, which is how
    run files hold it. Costs are minimised, and the cost of a whole walk is never negative.

    Only `terrain` must be written. With `formicary.register` and `read`, the class is a *family*: it has
    a name for commands and studies, and environments of its own.
    """

    kinds: ClassVar[dict[str, type[Problem]]] = {}
    file_endings: ClassVar[tuple[str, ...]] = ()
    default_algorithm: ClassVar[str] = "acs"
    default_candidates: ClassVar[int | None] = None
    walks_are_solutions: ClassVar[bool] = True  #: and so any ant algorithm suits it
    cost_label: ClassVar[str] = "cost"
    optimum_label: ClassVar[str] = "optimum"
    cost_scale: ClassVar[str] = "linear"  #: of charts; or "log"
    not_compared: ClassVar[tuple[str, ...]] = ("cost",)  #: numbers of a score that a study leaves out
    least_cost: ClassVar[float] = 0.0
    steps_per_iteration: ClassVar[int | None] = None  #: of each learner, where that is fixed
    table_label: ClassVar[str] = "Pheromone"
    solutions_label: ClassVar[str] = "walks"  #: what a learner counts as `solutions`
    name = "problem"

    def __init_subclass__(cls) -> None:
        Problem.kinds[cls.__name__] = cls

    def __getstate__(self) -> dict[str, Any]:
        return without_cached(self)

    # Where problems come from

    @classmethod
    def registered_as(cls, name: str) -> None:
        register_environment(f"formicary/{cls.__name__}-v0", name)

    @classmethod
    def is_called(cls, name: str) -> bool:
        """Whether a name that is no file's stands for one of its problems, which `read` is then given."""
        return False

    @classmethod
    def claim(cls, source: Any, options: Mapping[str, Any]) -> int:
        """How sure the family is that a file or an object is one of its own. The surest reads it."""
        return SURE * (getattr(source, "suffix", None) in cls.file_endings)

    @classmethod
    def read(cls, source: Any) -> Problem:
        """From a file, which `open` and NumPy take as a path; from an object; or, for None, an example.

        Further parameters with defaults become options of `load`, `solve` and the command line.
        """
        raise InputError(f"{cls.__name__} has no method read, so it must be given as an object")

    def adjusted(self, **options: Any) -> Problem:
        """This problem under some options of `read`."""
        raise InputError(f"{' and '.join(options)} applies only when a {type(self).__name__} is read")

    @classmethod
    def environment_task(cls) -> type[Task]:
        from formicary.envs.task import ProblemTask

        return ProblemTask

    # What colonies work on

    @abstractmethod
    def terrain(self, candidates: Any = None, spread: bool = False) -> Terrain:
        """The rules and slots. The two arguments shape candidate lists, where there are any.

        `candidates` is their length, or the lists of an earlier terrain.
        """

    def quick_start(self, deadline: Deadline, colonies_in_turn: int, searching: bool) -> QuickStart | None:
        """A first answer, if the time left is too short to set up so many colonies one after another."""
        return None

    @property
    def infeasible_cost(self) -> float:
        """A solution that costs this much or more is no answer."""
        return math.inf

    @property
    def zoned(self) -> bool:
        """Whether the problem itself says where each colony starts."""
        return False

    def zone(self, terrain: Terrain, colony: int, colonies: int) -> Array:
        """A colony's area, unless a strategy gives it another."""
        return np.arange(terrain.places if terrain.places > 1 else terrain.slots, dtype=np.int32)

    def areas(self, terrain: Terrain, count: int, generator: np.random.Generator) -> list[Array]:
        """`count` areas, none empty, that together cover the problem. An area lists places at which ants
        start or, where all start alike, slots."""
        return share_out(generator.permutation(self.zone(terrain, 0, 1)), count)

    def starts_in(self, terrain: Terrain, area: Array) -> Array:
        return area if terrain.places > 1 else np.zeros(1, np.int32)

    def slots_at(self, terrain: Terrain, area: Array) -> Array:
        """A mask of the slots that belong to an area."""
        chosen = np.zeros(terrain.places if terrain.places > 1 else terrain.slots, bool)
        chosen[area] = True
        return np.repeat(chosen, -(-terrain.slots // len(chosen)))[: terrain.slots]

    # What users get. A solution is the start, the actions, and then -1 as padding.

    @property
    def optimum(self) -> float | None:
        return None

    def gap_of(self, cost: Any) -> Any:
        """Percent above the optimum, or None if that is not known."""
        return 100 * (cost / self.optimum - 1) if self.optimum else None

    def score(self, solution: Array, cost: float) -> dict[str, Any]:
        """What a result says about a solution."""
        return {"cost": cost, "actions": solution[1:][solution[1:] != NONE].tolist()}

    def exact_cost(self, solution: Array, cost: float) -> float:
        """Free of the rounding that depends on the order of a walk."""
        return cost

    def as_answer(self, solution: Array) -> Array:
        return solution

    def listing(self, score: Mapping[str, Any]) -> dict[str, list[Any]]:
        """The answer for people to read, if it is short: sequences, each under a title."""
        return {}

    def as_policy(self, solution: Array) -> Array:
        raise InputError(f"{self.name} has no policy; ask for best")

    def describe_slots(self, terrain: Terrain) -> Array:
        """A row for each slot that says what it is."""
        return np.arange(terrain.slots)[:, None]

    def scene(self, terrain: Terrain, solution: Array) -> Scene:
        actions = solution[1:][solution[1:] != NONE]
        steps = Points(np.column_stack([np.arange(len(actions)), actions]))
        return Scene(steps, None, title="Actions of the best walk", axes=("step", "action"))

    def slots_in_a_choice(self, terrain: Terrain) -> int:
        """How many slots in a row compete in one decision, over which entropy and branching are measured."""
        return terrain.row_length or terrain.slots

    def components(self, solution: Array) -> Array:
        """Rows of two numbers: the parts that solutions may have in common, such as edges."""
        answer = self.as_answer(solution)
        return np.column_stack([np.arange(len(answer)), answer])

    def answer_writer(self, path: PathLike) -> Callable[[dict[str, Any]], str]:
        """What turns a score into the text of a file with this name."""
        if Path(path).suffix.lower() != ".json":
            raise InputError(f"{self.name} has no tour to write; its answer can be written as .json")
        return json.dumps

    def measure_answer(self, path: PathLike) -> dict[str, Any]:
        """The score of an answer in a file, its cost first."""
        raise InputError(f"{self.name} has no tours to measure")

    def fields(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}  # type: ignore[arg-type]

    def is_like(self, other: Any) -> bool:
        return type(other) is type(self) and all(
            own.is_like(theirs) if isinstance(own, Problem) else np.array_equal(own, theirs)
            for own, theirs in zip(self.fields().values(), other.fields().values(), strict=True)
        )

    def replace(self, **changes: Any) -> Self:
        return type(self)(**{**self.fields(), **changes})


def without_cached(owner: object) -> dict[str, Any]:
    """An object's state for pickling. Its cached properties are made again on demand."""
    return {
        name: value
        for name, value in vars(owner).items()
        if not isinstance(getattr(type(owner), name, None), functools.cached_property)
    }


def share_out(places: Array, count: int) -> list[Array]:
    """Cut a sequence into `count` runs; when it is too short, places serve more than once."""
    repeated = np.resize(places, max(len(places), count)).astype(np.int32)
    return np.array_split(repeated, count)
