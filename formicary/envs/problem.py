"""What a problem must offer to get colonies, synchronisation, checkpoints and environments."""

import dataclasses
import functools
import math
from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np

from formicary.envs.basics import Array, InputError
from formicary.envs.compiled import helper

HERE, STEPS = 0, 1
NONE = -1


class Walk(NamedTuple):
    """One ant's state. The rules keep it up to date."""

    at: Array  #: int64: ``at[HERE]`` is the ant's place and ``at[STEPS]`` the moves it has made
    path: Array  #: int32: the start, then one entry for each move
    allowed: Array  #: int8 for each action: 1 where it is legal now
    memory: Array  #: float64, for the problem's own use


class Rules(Protocol):
    """A problem's arrays and dynamics: a NamedTuple decorated with ``compiled_methods``.

    At each step an ant weighs `options` moves. Each is an *action* with a pheromone *slot*.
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
    twins: Array | None = None  #: for each slot, another that shares its pheromone, or itself
    options_in_order: bool = False  #: whether the heuristic never rises from one option to the next
    candidates: Array | None = None  #: the lists that number the slots, if any; run files keep them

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


class Problem(ABC):
    """Base of all problems. A subclass is a dataclass of arrays and plain values, which is how
    run files hold it. Costs are minimised, and the cost of a whole walk is never negative."""

    kinds: ClassVar[dict[str, type["Problem"]]] = {}
    name = "problem"

    @property
    def optimum(self) -> float | None:
        return None

    @property
    def infeasible_cost(self) -> float:
        """A solution that costs this much or more is no answer."""
        return math.inf

    @property
    def zoned(self) -> bool:
        """Whether the problem itself says where each colony starts."""
        return False

    def __init_subclass__(cls) -> None:
        Problem.kinds[cls.__name__] = cls

    def __getstate__(self) -> dict[str, Any]:
        return without_cached(self)

    @abstractmethod
    def terrain(self, candidates: Any = None, spread: bool = False) -> Terrain:
        """The rules and slots. The two arguments shape candidate lists, where there are any.

        `candidates` is their length, or the lists of an earlier terrain.
        """

    def score(self, solution: Array, cost: float) -> dict[str, Any]:
        """What a result says about a solution: the start, the actions, then -1 as padding."""
        return {"cost": cost, "actions": solution[1:][solution[1:] != NONE].tolist()}

    def zone(self, terrain: Terrain, colony: int, colonies: int) -> Array:
        """The places where a colony's ants start, unless a strategy gives it an area."""
        return np.arange(terrain.places, dtype=np.int32)

    def areas(self, terrain: Terrain, count: int, generator: np.random.Generator) -> list[Array]:
        """Split the places at random into `count` areas, none empty, that together cover them."""
        return share_out(generator.permutation(terrain.places), count)

    def slots_at(self, terrain: Terrain, places: Array) -> Array:
        """A mask of the slots that belong to some places."""
        chosen = np.zeros(terrain.places, bool)
        chosen[places] = True
        return np.repeat(chosen, -(-terrain.slots // terrain.places))[: terrain.slots]

    def fields(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}  # type: ignore[arg-type]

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
