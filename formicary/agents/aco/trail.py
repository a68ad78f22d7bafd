"""What an algorithm's update sees: the pheromone trail, and the ants of an iteration.

Their methods work in compiled code and in plain Python alike.
"""

from typing import Any, NamedTuple

import numpy as np

from formicary.agents.aco.transition import LEAST_WEIGHT, bounded, power
from formicary.core.checks import Array
from formicary.core.compiled import compiled_methods, helper, kernel, signed, unsigned
from formicary.envs.problem import NONE

# Rows of `Ants.records` and entries of `Ants.record_costs`, which also holds the best of all.
WALKING, ITERATION_BEST, RESTART_BEST, BEST = range(4)
FINISHED, AGE, IDLE = range(3)  # entries of `Ants.counts`: walks of this iteration, and iterations


@kernel
def add_along(levels: Array, reverse: Array, slots: Array, amount: float) -> None:
    for step in range(len(slots)):
        slot = unsigned(slots[step])
        if slot < unsigned(len(levels)):
            levels[slot] = levels[reverse[slot]] = levels[slot] + amount
        elif slots[step] != NONE:
            raise IndexError("a deposit names a slot that the trail does not have")


@kernel
def _evaporate(pheromone: Array, rho: float, least: float) -> None:
    for slot in range(len(pheromone)):
        pheromone[slot] = max(pheromone[slot] * (1 - rho), least)


@compiled_methods
class Trail(NamedTuple):
    """Each array but `memory` has one entry for each slot."""

    pheromone: Array
    visits: Array
    heuristic: Array  #: eta ** beta
    weights: Array  #: by which ants choose; usually (tau / unit) ** alpha * eta ** beta
    reverse: Array  #: the slot of the reverse edge, which has the same pheromone; or the slot itself
    pending: Array  #: zeros, in which deposits can wait for the end of the iteration
    memory: Array  #: the algorithm's own, saved with the colony
    alpha: float
    tau0: float
    unit: float  #: one over the cost of a greedy walk
    least_cost: float  #: stands in for a cost of zero
    bounds: Array  #: no weight from a slot to the end of its row is greater; empty if that is of no use
    row_length: int
    by_walk: Any  #: brings in the part of the heuristic that depends on the walk

    def quality(self, cost: float) -> float:
        """One over a cost, and never infinite."""
        return 1 / max(cost, self.least_cost)

    def deposit(self, slots: Array, amount: float) -> None:
        """On the slots of a walk, in both directions."""
        add_along(self.pheromone, self.reverse, slots, amount)

    def evaporate(self, rho: float) -> None:
        _evaporate(self.pheromone, rho, self.unit * LEAST_WEIGHT)

    def blend(self, slot: int, rho: float, target: float) -> None:
        """tau <- (1 - rho) tau + rho target, in both directions. The usual weights follow."""
        here, back = unsigned(slot), self.reverse[unsigned(slot)]
        level = self.pheromone[here] + rho * (target - self.pheromone[here])
        self.pheromone[here] = self.pheromone[back] = level
        factor = pheromone_factor(self, level)
        self.weights[here] = bounded(factor * self.heuristic[here])
        self.weights[back] = bounded(factor * self.heuristic[back])
        if len(self.bounds):
            raise_bounds(self, signed(here))
            raise_bounds(self, signed(back))


@helper
def pheromone_factor(trail: Trail, level: float) -> float:
    return power(level * (1 / trail.unit), trail.alpha)


@helper
def raise_bounds(trail: Trail, slot: int) -> None:
    weight = trail.weights[unsigned(slot)]
    if weight > trail.bounds[unsigned(slot)]:
        for earlier in range(slot - slot % trail.row_length, slot + 1):
            trail.bounds[earlier] = max(trail.bounds[earlier], weight)


@compiled_methods
class Ants(NamedTuple):
    """A walk is given by the slots of its moves, with -1 for a move that has none and after its end."""

    slots: Array  #: a row for each ant of the iteration, if the algorithm `keeps_walks`
    costs: Array  #: of those walks; infinite for an ant that a time limit kept at home
    records: Array
    record_costs: Array
    counts: Array
    best: Array  #: the colony's best solution
    size: int  #: ants in an iteration
    q0: float
    searched: bool  #: whether walks are improved by local search
    learning: bool  #: false for the one greedy walk that sets the scale of the pheromone
    stream: Array
    sums: Array
    time_is_up: Array

    def iteration_best(self) -> tuple[Array, float]:
        return self.records[ITERATION_BEST], self.record_costs[ITERATION_BEST]

    def best_so_far(self) -> tuple[Array, float]:
        """Since the last `restart`."""
        return self.records[RESTART_BEST], self.record_costs[RESTART_BEST]

    def restart(self) -> None:
        self.record_costs[RESTART_BEST] = np.inf
        self.counts[AGE] = self.counts[IDLE] = 0
