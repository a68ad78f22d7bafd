"""What an environment needs to know of a kind of problem, and the task that suits any problem."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np
from gymnasium import spaces

from formicary.core.checks import Array, InputError, number, whole_number
from formicary.core.compiled import compiled_methods
from formicary.core.compiled.randomness import below
from formicary.envs.lanes import Lanes
from formicary.envs.loading import load
from formicary.envs.problem import HERE, NONE, Problem, Walk, share_out, take_step
from formicary.envs.scene import Scene

MAX_NUMBERS = 500_000_000  #: lanes times the size of a problem


class Controls(NamedTuple):
    """Live arrays, by lane and, if there is one, by member of its team."""

    actions: Array
    rewards: Array
    masks: Array


class Task(ABC):
    """Holds the `world` of some lanes. With `shared`, they all play one problem.

    A lane has one agent, or a `team` of them that act at once. Its arrays then have an axis for that.
    """

    render_modes: ClassVar[list[str]] = []
    options: ClassVar[tuple[str, ...]]
    instance_options: ClassVar[tuple[str, ...]] = ()  #: of `reset`, which `give` takes
    team_defaults: ClassVar[dict[str, Any]] = {}  #: options that make a team, for faces that can take one
    table_defaults: ClassVar[dict[str, Any]] = {}  #: of options, in training
    table_learning: ClassVar[dict[str, float]] = {}  #: defaults of the built-in learners, if not the usual

    world: Any
    actions: int
    path_length: int
    memory = 0
    reward_scale = 1.0
    max_steps: int
    trail_size = 0
    team: int | None = None
    generator: Any = None  #: the user's function that makes problems, which `supply` calls

    @abstractmethod
    def __init__(self, lanes: int, shared: bool, **options: Any) -> None: ...

    @classmethod
    def defaults(cls, family: str | None) -> dict[str, Any]:
        """Options that follow from the family whose environment this is."""
        return {}

    def transitions(self) -> dict[int, dict[int, list[tuple[float, int, float, bool]]]]:
        raise InputError("this problem has no transition table")

    @abstractmethod
    def problem_of(self, lane: int) -> Problem: ...

    @abstractmethod
    def sights(self, lanes: Lanes) -> dict[str, tuple[spaces.Space[Any], Array]]:
        """The parts of an observation beside the mask: each a space, and a live array by lane."""

    def controls(self, lanes: Lanes) -> Controls:
        return Controls(lanes.actions, lanes.rewards, lanes.allowed)

    def facts(self, lanes: Lanes) -> dict[str, Array]:
        """Live arrays of what `info` has at every step, beside the mask."""
        return {"position": self.positions(lanes)}

    def state(self) -> Array:
        """A row of numbers from 0 to 1 for each lane with a team: its whole world."""
        raise InputError("here the observation is the whole state")

    def positions(self, lanes: Lanes) -> Array:
        """A live array of each lane's position, in the form that the option ``start`` takes."""
        return lanes.at[:, HERE]

    @abstractmethod
    def place(self, start: Any, lane: int = 0) -> int:
        """The place of a position that the user gave."""

    def places(self, start: Any, chosen: Array, each: bool) -> Any:
        """For the `chosen` lanes, given a position for `each` lane or one for all."""
        return [
            self.place(start[lane] if each else start, lane) if wanted else NONE
            for lane, wanted in enumerate(chosen)
        ]

    def give(self, chosen: Array, **instances: Any) -> None:
        """Let the `chosen` lanes have these problems for one episode."""
        raise NotImplementedError

    def supply(self, chosen: Array, random: np.random.Generator) -> None:
        """Have `generator` make the next problems of the `chosen` lanes."""
        raise NotImplementedError

    def rewind(self, lanes: list[int]) -> None:  # noqa: B027
        """These lanes have been seeded, and go back to the first of any problems that they take in turn."""

    def position(self, place: int) -> Any:
        return place

    def scene_of_policy(self, policy: Array) -> Scene | None:
        """Given an action for each observation."""
        return None

    @abstractmethod
    def zones(self, count: int) -> list[Array]:
        """The places where each of `count` colonies may start."""

    def outcome(self, lanes: Lanes, finished: Array) -> dict[str, Array]:
        """What `info` says of some lanes whose episode has terminated."""
        return {"cost": lanes.spent[finished]}

    def trail_marks(self, before: Array, after: Array) -> Array:
        """Where moves between places lay the shared trail."""
        raise InputError("this problem has no shared trail")

    def trail_in_sight(self, lanes: Lanes) -> Array:
        """For each lane, the parts of the shared trail that it observes."""
        raise InputError("this problem has no shared trail")

    def draw(self, lanes: Lanes, shown: range, mode: str, trail: Array | None, colony: Any) -> Any:
        raise NotImplementedError


@compiled_methods
class _ProblemWorld(NamedTuple):
    problem_rules: Any
    places: int
    penalty: float

    def rules_of(self, lane: int) -> Any:
        return self.problem_rules

    def generate(self, lane: int, stream: Array) -> None:
        pass

    def draw_start(self, lane: int, stream: Array) -> int:
        return below(stream, self.places)

    def price(self, lane: int, walk: Walk, action: int) -> float:
        return take_step(self.problem_rules, walk, action) if walk.allowed[action] else self.penalty

    def look(self, lane: int, walk: Walk) -> None:
        pass


class ProblemTask(Task):
    """Any `Problem`. The agent sees its place and the walk's memory; a masked action costs `penalty`."""

    options = ("problem", "penalty")

    def __init__(self, lanes: int, shared: bool, problem: Any = None, penalty: float = 1.0) -> None:
        problem = problem if problem is None else load(problem)
        if problem is None or not (terrain := problem.terrain()).longest_walk:
            raise InputError(
                f"problem must be a formicary.Problem whose walks have a longest length, not {problem!r}"
            )
        if terrain.forces_moves:
            raise InputError(f"{problem.name} has fixed edges, which no environment keeps")
        self.problem = problem
        self.world = _ProblemWorld(terrain.rules, terrain.places, number("penalty", penalty, 0))
        self.actions, self.memory = terrain.actions, terrain.memory
        self.path_length, self.max_steps = terrain.longest_walk + 1, 2 * terrain.longest_walk

    @classmethod
    def defaults(cls, family: str | None) -> dict[str, Any]:
        return {"problem": family}

    def problem_of(self, lane: int) -> Problem:
        return self.problem

    def sights(self, lanes: Lanes) -> dict[str, tuple[spaces.Space[Any], Array]]:
        memory = (spaces.Box(-1e38, 1e38, (self.memory,), np.float64), lanes.memory)
        return {
            "position": (spaces.Discrete(self.world.places), lanes.at[:, HERE]),
            **({"memory": memory} if self.memory else {}),
        }

    def place(self, start: Any, lane: int = 0) -> int:
        return whole_number("start", start, 0, self.world.places - 1)

    def zones(self, count: int) -> list[Array]:
        return share_out(np.arange(self.world.places), count)
