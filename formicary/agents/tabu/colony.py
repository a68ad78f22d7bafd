"""A colony that keeps a population. Each ant sets out from one member towards another, and searches on."""

import dataclasses
import functools
import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from formicary.agents.aco.transition import LEAST_WEIGHT
from formicary.agents.colony import Colony
from formicary.agents.cooling import Cooling, ending_within
from formicary.agents.diversity import survivors
from formicary.agents.learner import Algorithm
from formicary.core.checks import Array
from formicary.core.compiled import kernel, specialised
from formicary.envs.problem import without_cached

_ANTS_A_MEMBER, _MOST_MEMBERS = 18, 40  #: in one cooling
_EVAPORATION = 0.2
_EMIGRANTS = 2


@dataclasses.dataclass(frozen=True)
class Tabu(Algorithm):
    """A population whose members must keep a distance, which shrinks to nothing as the colony cools."""

    default_sync: ClassVar[str] = "aoe-areas"
    sync_period: ClassVar[int] = 1

    ants: int = 4
    moves: int | None = None
    alpha: float = 0.0
    cooling: int | None = None

    @property
    def follows_clock(self) -> bool:
        return self.cooling is None

    @abstractmethod
    def usual_work(self, problem: Any) -> int:
        """The moves of a run that has no other stop."""

    def default_stop(self, problem: Any, colonies: Sequence[Any]) -> dict[str, int]:
        budget = self.usual_work(problem) / sum(each.ants * each.moves for each in colonies)
        return {"iterations": self.cooling or ending_within(budget)}


class Emigrants(NamedTuple):
    sender: int
    members: Array


@kernel
def _improve(search: Any, solution: Array, moves: int) -> None:
    search.improve(solution, moves)


class WithTabuSearch(Colony):
    @abstractmethod
    def new_search(self) -> Any:
        """A bundle whose compiled ``improve(solution, moves)`` rewrites a solution in place."""

    @abstractmethod
    def moves_after_a_walk(self) -> int:
        """For ants that build each solution from nothing."""


class PopulationColony(WithTabuSearch):
    """Its pheromone follows the share of members that use each slot, and with `alpha` picks the guides."""

    replaced = (*Colony.replaced, "members")
    algorithm: Any

    @abstractmethod
    def fresh(self, generator: np.random.Generator) -> Array: ...

    @abstractmethod
    def towards(self, base: Array, guide: Array, generator: np.random.Generator) -> Array:
        """`base`, made more like `guide`, above all in the colony's area."""

    @abstractmethod
    def assess(self, solution: Array) -> tuple[float, Array]:
        """Its cost and its slots."""

    @abstractmethod
    def spacing(self) -> tuple[int, float]:
        """Two solutions are as far apart as their slots are, summed. This gives the most that one slot
        counts, and the distance that members keep at first."""

    @abstractmethod
    def longest_cooling(self) -> float:
        """In ants. On a small problem several coolings do better than one that is longer."""

    def prepare(self) -> None:
        self._search, self.best = self.new_search(), self.terrain.new_walk().path
        self.members, self.member_costs = np.zeros((0, len(self.best)), np.int32), np.zeros(0)
        self._slots: list[Array] = []  #: of the members
        self.cooling = Cooling()
        self.pheromone[:] = len(self.best) / len(self.pheromone)

    def expect(self, iterations: float) -> None:
        if self.algorithm.follows_clock:
            self.cooling.expect(iterations)

    @functools.cached_property
    def _improve(self) -> Any:
        return specialised(_improve, self._search, self.best, 0)

    def __getstate__(self) -> dict[str, Any]:
        return without_cached(self)

    def iterate(self, iterations: int = 1) -> Array:
        history = np.zeros(iterations)
        for iteration in range(iterations):
            if not self.deadline.passed[0] or not self.solutions:
                self._iterate()
            history[iteration] = self.cost
        return history

    @property
    def _size(self) -> int:
        """The longer the cooling, the more members can come to agree in it."""
        ants = self.cooling.length * self.algorithm.ants
        return int(np.clip(ants / _ANTS_A_MEMBER, 2, _MOST_MEMBERS))

    def _iterate(self) -> None:
        algorithm, generator = self.algorithm, self.generator()
        longest = algorithm.cooling or math.ceil(self.longest_cooling() / algorithm.ants)
        if self.cooling.advance(algorithm.cooling or 1, longest)[0] == 0:
            self._keep([])
        for _ in range(algorithm.ants):
            solution = self.fresh(generator) if len(self.members) < self._size else self._set_out(generator)
            self._improve(self._search, solution, algorithm.moves)
            self._admit(solution)
            self.visits[self._slots[-1]] += 1
            self.solutions += 1
            if self.deadline.passed[0]:
                break
        cap, spacing = self.spacing()
        spacing *= 1 - self.cooling.progress
        self._keep(survivors(self.member_costs, np.array(self._slots), self._size, spacing, cap))
        self.pheromone *= 1 - _EVAPORATION
        np.add.at(self.pheromone, np.concatenate(self._slots), _EVAPORATION / len(self._slots))
        np.maximum(self.pheromone, LEAST_WEIGHT, out=self.pheromone)

    def _set_out(self, generator: np.random.Generator) -> Array:
        base = generator.integers(len(self.members))
        levels = self.pheromone[self._slots].mean(axis=1) + LEAST_WEIGHT
        levels[base] = 0
        weights = np.cumsum((levels / levels.max()) ** self.algorithm.alpha * (levels > 0))
        guide = np.searchsorted(weights, generator.random() * weights[-1], "right")
        return self.towards(self.members[base], self.members[guide], generator)

    def _admit(self, solution: Array) -> None:
        cost, slots = self.assess(solution)
        self.members, self.member_costs = (
            np.vstack([self.members, solution]),
            np.append(self.member_costs, cost),
        )
        self._slots.append(slots)
        if cost < self.cost:
            self.best, self.cost = solution, cost

    def _keep(self, rows: list[int]) -> None:
        self.members, self.member_costs = self.members[rows], self.member_costs[rows]
        self._slots = [self._slots[row] for row in rows]

    def _welcome(self, solution: Array, cost: float, adopt: bool) -> None:
        own = self.best, self.cost
        self._admit(solution)
        if not adopt:
            self.best, self.cost = own

    def emigrants(self) -> Emigrants:
        rows = self.generator().permutation(len(self.members))[:_EMIGRANTS]
        return Emigrants(self.index, self.members[rows])

    def immigrate(self, offered: Sequence[Emigrants]) -> None:
        """They may be parents in the next iteration, and then compete with the members."""
        others = [each for each in offered if each.sender != self.index]
        for sender in self.generator().permutation(len(others))[: self.algorithm.ants]:
            for member in others[sender].members:
                self._admit(member.copy())

    def state(self) -> dict[str, Any]:
        return super().state() | dataclasses.asdict(self.cooling)

    def restore(self, state: Mapping[str, Any]) -> None:
        self.best = self.best.copy()
        super().restore(state)
        assessed = [self.assess(self.checked(member)) for member in self.members]
        self.member_costs, self._slots = (
            np.array([cost for cost, _ in assessed]),
            [slots for _, slots in assessed],
        )
        self.cooling = Cooling.restored(state)
