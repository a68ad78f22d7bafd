"""The compiled iteration that all ant algorithms share: walks, local search, and records of the best."""

from typing import Any, NamedTuple

import numpy as np

from formicary.agents.aco.trail import (
    AGE,
    BEST,
    FINISHED,
    IDLE,
    ITERATION_BEST,
    RESTART_BEST,
    WALKING,
    Ants,
    Trail,
    pheromone_factor,
)
from formicary.agents.aco.transition import Choice, bounded, chance_of, choose_next, power
from formicary.core.checks import Array
from formicary.core.compiled import compiled_methods, helper, kernel, routine, signed, unsigned, unsigned32
from formicary.core.compiled.randomness import below
from formicary.envs.problem import NONE, STEPS, Rules, Walk, start_walk, take_step

UNFINISHED, BAD_COST, BAD_SEARCH = -1, -2, -3  # the ways in which a problem can break its contract


class Parts(NamedTuple):
    rules: Any
    walk: Walk
    trail: Trail
    ants: Ants
    algorithm: Any  #: with the compiled methods of an `AntAlgorithm`
    search: Any  #: with ``improve(rules, walk, ants)``, which says whether it left a valid walk


class Samples(NamedTuple):
    """tours: a row for each ant, from its start. Off the TSP a row is the start, the actions, and then -1.
    costs: of those.
    log_probabilities: of each whole walk, given its start.
    """

    tours: Array
    costs: Array
    log_probabilities: Array


@compiled_methods
class NoSearch(NamedTuple):
    nothing: int = 0

    def improve(self, rules: Rules, walk: Walk, ants: Ants) -> bool:
        return True


@compiled_methods
class OwnSearch(NamedTuple):
    """The local search of a problem's rules."""

    path: Array
    places: int

    def improve(self, rules: Any, walk: Walk, ants: Ants) -> bool:
        for step in range(walk.at[STEPS] + 1, len(walk.path)):
            walk.path[step] = NONE
        rules.local_search(walk)
        for step in range(len(self.path)):
            self.path[step] = walk.path[step]
        return 0 <= self.path[0] < self.places and retrace(rules, walk, ants, self.path, True)


@compiled_methods
class FixedHeuristic(NamedTuple):
    present: Array  #: the trail's own weights

    def weigh_options(self, rules: Rules, walk: Walk, by_slot: Array) -> None:
        pass


@compiled_methods
class HeuristicByWalk(NamedTuple):
    beta: float
    present: Array  #: weights by slot, of which only the present options' are up to date

    def weigh_options(self, rules: Any, walk: Walk, by_slot: Array) -> None:
        for option in range(rules.options(walk)):
            slot = rules.slot(walk, option)
            legal = walk.allowed[rules.action(walk, option)]
            weight = (
                by_slot[slot] * power(float(rules.option_heuristic(walk, option)), self.beta)
                if legal
                else 0.0
            )
            self.present[slot] = bounded(weight)


@kernel
def weigh(trail: Trail) -> None:
    for slot in range(len(trail.weights)):
        trail.weights[slot] = bounded(pheromone_factor(trail, trail.pheromone[slot]) * trail.heuristic[slot])
    for row in range(len(trail.bounds) // max(trail.row_length, 1)):
        bound = np.float32(0)
        for slot in range((row + 1) * trail.row_length - 1, row * trail.row_length - 1, -1):
            trail.bounds[slot] = bound = max(bound, trail.weights[slot])


@routine
def _begin_iteration(trail: Trail, ants: Ants, algorithm: Any, stale: bool) -> None:
    ants.record_costs[ITERATION_BEST] = np.inf
    for ant in range(len(ants.costs)):
        ants.costs[ant] = np.inf
    if stale:
        weigh(trail)
        if algorithm.own_weights and ants.learning:
            algorithm.choice_weights(trail)
            for slot in range(len(trail.weights)):
                trail.weights[slot] = bounded(trail.weights[slot])


@routine
def _record(walk: Walk, ants: Ants, first_rank: int) -> None:
    """Let the ant's walk take the place of each record that it beats."""
    cost = ants.record_costs[WALKING]
    for rank in range(first_rank, BEST):
        if cost < ants.record_costs[rank]:
            ants.record_costs[rank] = cost
            ants.counts[IDLE] *= rank != RESTART_BEST
            for step in range(ants.records.shape[1]):
                ants.records[rank, step] = ants.records[WALKING, step]
    if cost < ants.record_costs[BEST]:
        ants.record_costs[BEST] = cost
        for step in range(len(ants.best)):
            ants.best[step] = walk.path[step] if step <= walk.at[STEPS] else NONE


@helper
def _slot_of(rules: Rules, walk: Walk, action: int) -> int:
    for option in range(rules.options(walk)):
        if rules.action(walk, option) == action:
            return rules.slot(walk, option)
    return NONE


@routine
def retrace(rules: Rules, walk: Walk, ants: Ants, path: Array, strict: bool) -> bool:
    """Walk a solution, to learn its slots and cost. If `strict`, say whether it is legal and whole."""
    start_walk(rules, walk, path[0])
    ants.record_costs[WALKING] = 0
    for step in range(ants.records.shape[1]):
        ants.records[WALKING, step], action = NONE, path[step + 1]
        if action != NONE:
            if strict and not (
                0 <= action < len(walk.allowed) and walk.allowed[action] and walk.at[STEPS] == step
            ):
                return False
            ants.records[WALKING, step] = _slot_of(rules, walk, action)
            ants.record_costs[WALKING] += take_step(rules, walk, action)
    return not strict or bool(rules.finished(walk))


@helper
def _decide(rules: Rules, walk: Walk, trail: Trail, ants: Ants) -> tuple[int, int]:
    trail.by_walk.weigh_options(rules, walk, trail.weights)
    choice = Choice(trail.by_walk.present, ants.q0, ants.stream, ants.sums, trail.bounds)
    option = choose_next(rules, walk, choice)
    if option == NONE:
        return signed(rules.fallback(walk)), NONE
    return signed(rules.action(walk, option)), signed(rules.slot(walk, option))


@helper
def _come_home(rules: Rules, walk: Walk, trail: Trail, ants: Ants, algorithm: Any, search: Any) -> int:
    """Return 0, or how the problem broke its contract."""
    if not rules.finished(walk):
        return UNFINISHED
    slots = ants.records[WALKING]
    for step in range(len(slots)):
        if step >= walk.at[STEPS]:
            slots[step] = NONE
        elif slots[step] != NONE and ants.learning:
            slot = unsigned32(slots[step])
            trail.visits[slot] = trail.visits[trail.reverse[slot]] = trail.visits[slot] + 1
            # An ant never weighs a move that it has made, so its local updates can wait till now.
            algorithm.local_update(trail, slot)
    if not search.improve(rules, walk, ants):
        return BAD_SEARCH
    cost, number = ants.record_costs[WALKING], ants.counts[FINISHED]
    if not 0 <= cost < np.inf:
        return BAD_COST
    _record(walk, ants, ITERATION_BEST)
    if ants.learning:
        algorithm.after_walk(trail, slots, cost)
        if len(ants.costs):
            ants.costs[number] = cost
            for step in range(len(slots)):
                ants.slots[number, step] = slots[step]
        ants.counts[FINISHED] += 1
        if number + 1 == ants.size or ants.time_is_up[0]:
            ants.counts[FINISHED] = 0
            ants.counts[AGE] += 1
            ants.counts[IDLE] += 1
            algorithm.update(trail, ants)
    return 0


@helper
def _walking(rules: Rules, walk: Walk) -> bool:
    return walk.at[STEPS] + 1 < len(walk.path) and not rules.finished(walk)


@helper
def _construct(rules: Rules, walk: Walk, trail: Trail, ants: Ants, start: int) -> None:
    start_walk(rules, walk, start)
    cost, slots = 0.0, ants.records[WALKING]
    while _walking(rules, walk):
        action, slots[unsigned(walk.at[STEPS])] = _decide(rules, walk, trail, ants)
        cost += take_step(rules, walk, action)
    ants.record_costs[WALKING] = cost


@kernel
def run_iterations(parts: Parts, starts: Array, history: Array, weighed: bool) -> int:
    """Return how many ants walked, or how the problem broke its contract.

    The weights are up to date if they have just been `weighed`.
    """
    rules, walk, trail, ants, algorithm, search = parts
    walked = 0
    for iteration in range(len(history)):
        _begin_iteration(trail, ants, algorithm, not (algorithm.keeps_weights if iteration else weighed))
        while True:
            _construct(rules, walk, trail, ants, starts[below(ants.stream, len(starts))])
            fault = _come_home(rules, walk, trail, ants, algorithm, search)
            if fault:
                return fault
            walked += 1
            if ants.counts[FINISHED] == 0:
                break
        history[iteration] = ants.record_costs[BEST]
    return walked


@kernel
def sample(parts: Parts, starts: Array, samples: Samples, weighed: bool) -> int:
    """Return 0, or how the problem broke its contract."""
    rules, walk, trail, ants, algorithm, _ = parts
    _begin_iteration(trail, ants, algorithm, not weighed)
    for ant in range(len(samples.costs)):
        start_walk(rules, walk, starts[below(ants.stream, len(starts))])
        samples.tours[ant, 0] = walk.path[0]
        while _walking(rules, walk):
            action, slot = _decide(rules, walk, trail, ants)
            if slot != NONE:  # else the move was the only one on offer
                chance = chance_of(rules, walk, trail.by_walk.present, ants.q0, action)
                samples.log_probabilities[ant] += np.log(chance)
            samples.costs[ant] += take_step(rules, walk, action)
            samples.tours[ant, walk.at[STEPS]] = action
        if not rules.finished(walk):
            return UNFINISHED
    return 0


@kernel
def welcome(parts: Parts, path: Array, adopt: bool) -> None:
    rules, walk, trail, ants, algorithm, _ = parts
    retrace(rules, walk, ants, path, False)
    algorithm.reinforce(trail, ants.records[WALKING], ants.record_costs[WALKING])
    if adopt:
        _record(walk, ants, RESTART_BEST)


@kernel
def set_out(parts: Parts, start: int, weighed: bool) -> None:
    rules, walk, trail, ants, algorithm, _ = parts
    if ants.counts[FINISHED] == 0:
        _begin_iteration(trail, ants, algorithm, not weighed)
    start_walk(rules, walk, start)
    ants.record_costs[WALKING] = 0


@kernel
def decide(rules: Rules, walk: Walk, trail: Trail, ants: Ants) -> int:
    return _decide(rules, walk, trail, ants)[0]


@kernel
def advance(parts: Parts, action: int) -> tuple[int, float]:
    """Take one step. Return 1 if the ant walks on, 0 if it is home, or else a fault; and the step's cost."""
    rules, walk, trail, ants, algorithm, search = parts
    ants.records[WALKING, walk.at[STEPS]] = _slot_of(rules, walk, action)
    cost = take_step(rules, walk, action)
    ants.record_costs[WALKING] += cost
    return 1 if _walking(rules, walk) else _come_home(rules, walk, trail, ants, algorithm, search), cost
