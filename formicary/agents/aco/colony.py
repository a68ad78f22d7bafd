"""A colony whose ants build each solution from nothing, on any problem and by any ant algorithm."""

import functools
from typing import Any

import numpy as np

from formicary.agents.aco import construction
from formicary.agents.aco.algorithm import AntAlgorithm, bundle_of, is_compiled
from formicary.agents.aco.construction import (
    FixedHeuristic,
    HeuristicByWalk,
    NoSearch,
    OwnSearch,
    Parts,
    Samples,
)
from formicary.agents.aco.trail import AGE, BEST, FINISHED, WALKING, Ants, Trail
from formicary.agents.aco.transition import GREATEST_WEIGHT, LEAST_WEIGHT
from formicary.agents.stepping import SteppingColony
from formicary.core.checks import Array, InputError, at_most, whole_number
from formicary.core.compiled import specialised
from formicary.core.registry import built_in
from formicary.envs.problem import NONE, Problem, without_cached

_MOST_KEPT_MOVES = 1_000_000_000
_ZERO_COST = 1e-6  #: the share of a greedy walk's cost that stands in for none


def _has_method(rules: Any, name: str) -> bool:
    return callable(getattr(rules, name, None))


class AntColony(SteppingColony):
    saved = (*SteppingColony.saved, "routes", "costs", "counts")
    algorithm: AntAlgorithm

    @classmethod
    def local_searches(cls, problem: Problem) -> tuple[str, ...]:
        """The values of the option, the default first."""
        return ("own", "none") if _has_method(problem.terrain().rules, "local_search") else ()

    def local_search(self) -> Any:
        return (
            OwnSearch(self.best.copy(), self.terrain.places)
            if self.algorithm.searches_locally
            else NoSearch()
        )

    def prepare(self) -> None:
        terrain, algorithm = self.terrain, self.algorithm
        slots, moves, kept = terrain.slots, terrain.longest_walk, algorithm.ants * algorithm.keeps_walks
        at_most("moves of the ants of an iteration", kept * moves, _MOST_KEPT_MOVES)
        self.walk = terrain.new_walk()
        self.best = self.walk.path.copy()
        self.routes = np.full((BEST, moves), NONE, np.int32)
        self.costs, self.counts = np.full(BEST + 1, np.inf), np.zeros(3, np.int64)
        self.memory = np.zeros(algorithm.memory_size(slots))
        self.saved += ("memory",) * bool(len(self.memory))
        self._search = self.local_search()
        by_walk, weights = _has_method(terrain.rules, "option_heuristic"), np.zeros(slots, np.float32)
        self.trail = Trail(
            self.pheromone,
            self.visits,
            heuristic=terrain.heuristic.astype(float),
            weights=weights,
            reverse=np.arange(slots, dtype=np.uint32) if terrain.twins is None else terrain.twins,
            pending=np.zeros(slots),
            memory=self.memory,
            alpha=0.0,
            tau0=0.0,
            unit=1.0,
            least_cost=1.0,
            bounds=weights[:0],
            row_length=terrain.row_length,
            by_walk=HeuristicByWalk(1.0, weights.copy()) if by_walk else FixedHeuristic(weights),
        )
        self.ants = Ants(
            np.full((kept, moves), NONE, np.int32),
            np.full(kept, np.inf),
            self.routes,
            self.costs,
            self.counts,
            self.best,
            size=algorithm.ants,
            q0=1.0,
            searched=not isinstance(self._search, NoSearch),
            learning=False,
            stream=self.stream,
            sums=np.zeros(terrain.actions, np.float32),
            time_is_up=self.deadline.passed,
        )
        self._learn_on_scale(self._greedy_cost() or 1.0)

    def _greedy_cost(self) -> float:
        """Send out one ant that heeds only the heuristic. Its walk only sets the scale of the pheromone."""
        history = np.zeros(1)
        self._insist(self._run(self._parts, self.starts, history, False))
        self.costs[:] = np.inf
        return float(history[0])

    def _learn_on_scale(self, cost: float) -> None:
        algorithm, trail = self.algorithm, self.trail
        tau0: Any = algorithm.tau0 or algorithm.initial_pheromone(cost, self.terrain.longest_walk)
        tau0, shares = float(1 / cost if tau0 == "1/L" else tau0), self.terrain.pheromone
        self.pheromone[:] = tau0 if shares is None else tau0 * np.maximum(shares, LEAST_WEIGHT)
        by_walk = isinstance(trail.by_walk, HeuristicByWalk)
        self.trail = trail._replace(
            heuristic=trail.heuristic**algorithm.beta,
            alpha=algorithm.alpha,
            tau0=tau0,
            unit=1 / cost,
            least_cost=_ZERO_COST * cost,
            by_walk=trail.by_walk._replace(beta=algorithm.beta) if by_walk else trail.by_walk,
        )
        if trail.row_length and algorithm.q0 > 0 and not (by_walk or algorithm.own_weights):
            self.trail = self.trail._replace(bounds=np.zeros_like(trail.weights))
        self.ants = self.ants._replace(q0=algorithm.q0, learning=True)
        del self._parts

    @functools.cached_property
    def _parts(self) -> Parts:
        return Parts(
            self.terrain.rules, self.walk, self.trail, self.ants, bundle_of(self.algorithm), self._search
        )

    @functools.cached_property
    def _run(self) -> Any:
        return specialised(construction.run_iterations, self._parts, self.starts, np.zeros(1), False)

    def __getstate__(self) -> dict[str, Any]:
        return without_cached(self)

    def _insist(self, outcome: int) -> int:
        """What a kernel returned, unless that is a fault."""
        if outcome >= 0:
            return outcome
        moves, cost = self.terrain.longest_walk, self.costs[WALKING]
        fault = {
            construction.UNFINISHED: f"a walk had not finished after longest_walk, {moves} moves",
            construction.BAD_COST: f"a walk cost {cost:g}, but its total must be finite and not negative",
            construction.BAD_SEARCH: "local_search left a path that is no legal and finished walk",
        }
        raise InputError(f"{self.problem.name}: {fault[outcome]}")

    def _weigh_in_python(self) -> bool:
        """Return whether there was any such weighing to do."""
        if is_compiled(self.algorithm.choice_weights):
            return False
        weights = self.trail.weights
        construction.weigh(self.trail)
        self.algorithm.choice_weights(self.trail)
        weights[:] = np.fmin(np.fmax(weights, LEAST_WEIGHT), GREATEST_WEIGHT)
        return True

    def _update_in_python(self) -> None:
        if not is_compiled(self.algorithm.update):
            self.algorithm.update(self.trail, self.ants)

    def iterate(self, iterations: int = 1) -> Array:
        history, algorithm, starts = np.zeros(iterations), self.algorithm, self.starts
        whole = is_compiled(algorithm.update) and is_compiled(algorithm.choice_weights)
        for stride in [history] if whole else history.reshape(-1, 1):
            self.solutions += self._insist(self._run(self._parts, starts, stride, self._weigh_in_python()))
            self._update_in_python()
        self.cost = float(self.costs[BEST])
        if not (built_in(type(algorithm)) or 0 <= self.pheromone.min() <= self.pheromone.max() < np.inf):
            raise InputError(
                f"{type(algorithm).__name__}.update left pheromone that is negative or not finite"
            )
        return history

    def sample(self, count: int) -> Samples:
        """Walks by the present pheromone, which they leave as it is, and without local search."""
        self._insist_on_rest("sample")
        at_most("moves of the samples", whole_number("count", count, 1) * len(self.best), _MOST_KEPT_MOVES)
        samples = Samples(np.full((count, len(self.best)), NONE, np.int32), np.zeros(count), np.zeros(count))
        self._insist(construction.sample(self._parts, self.starts, samples, self._weigh_in_python()))
        return samples

    def _at_rest(self) -> bool:
        return super()._at_rest() and not self.counts[FINISHED]

    def rehearse(self) -> None:
        """Let the ants walk without the algorithm, so that its methods can be tried on what they leave."""
        self._insist(
            self._run(
                self._parts._replace(ants=self.ants._replace(learning=False)), self.starts, np.zeros(1), False
            )
        )
        self.ants.slots[:], self.ants.costs[:] = self.ants.best_so_far()
        self.counts[AGE] = 1

    def _welcome(self, solution: Array, cost: float, adopt: bool) -> None:
        construction.welcome(self._parts, solution, adopt)
        self.cost = float(self.costs[BEST])

    def _set_out(self, position: Any) -> None:
        weighed = self.counts[FINISHED] == 0 and self._weigh_in_python()
        construction.set_out(self._parts, self._checked_place(position), bool(weighed))

    def _decide(self) -> int:
        return construction.decide(self.terrain.rules, self.walk, self.trail, self.ants)

    def _advance(self, action: int, cut_short: bool) -> tuple[bool, float]:
        outcome, cost = construction.advance(self._parts, action)
        home = self._insist(outcome) == 0
        if home and self.counts[FINISHED] == 0:
            self._update_in_python()
        self.cost = float(self.costs[BEST])
        self.solutions += home
        return home, cost


@functools.singledispatch
def colony_class(problem: Problem) -> type[AntColony]:
    """A family whose local search or merging needs more than its rules registers its own here."""
    return AntColony
