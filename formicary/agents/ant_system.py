"""The compiled iteration of Ant System, MAX-MIN Ant System and Ant Colony System.

They share the walk and differ in their updates: ACS follows Dorigo and Gambardella (1997) and the
thesis's Algorithm 3, the other two the lecture notes.
"""

from typing import Any, NamedTuple

import numpy as np

from formicary.agents.transition import GREATEST_WEIGHT, LEAST_WEIGHT, choose_next, power
from formicary.envs.basics import Array
from formicary.envs.compiled import compiled_methods, helper, kernel, routine, signed, unsigned, unsigned32
from formicary.envs.compiled.randomness import below
from formicary.envs.problem import NONE, STEPS, Rules, Walk, start_walk, take_step

ACS, ANT_SYSTEM, MAX_MIN = range(3)
ITERATION_BEST, BEST_SO_FAR, ALTERNATE = range(3)
# Rows of `Nest.routes` and entries of `Nest.costs`: the walking ant, the iteration's best, and the
# best since the last restart. `costs` also holds the best of all.
ANT, LEADER, GUIDE, BEST = range(4)
ANTS_HOME, AGE, IDLE = range(3)  # entries of `Nest.counts`
_FIRST_PERIOD = 25  #: when alternating, the best so far deposits this seldom at first, then ever more often


class Habits(NamedTuple):
    algorithm: int
    ants: int
    alpha: float
    rho: float
    q0: float
    tau0: float
    unit: float  #: the pheromone that gives weight 1
    least_cost: float  #: stands in for a cost of zero
    evaporate_all: bool
    deposit: int
    restart: int
    floor: float  #: tau_min over tau_max
    options_in_order: bool


class Trail(NamedTuple):
    pheromone: Array
    visits: Array
    twins: Array
    appeal: Array  #: eta ** beta
    weights: Array  #: tau ** alpha * eta ** beta
    ceiling: Array  #: one number, which no tau ** alpha exceeds
    pending: Array  #: Ant System's deposits, until the iteration ends


class Nest(NamedTuple):
    stream: Array
    routes: Array  #: the slot of each move, -1 for a move that has none
    costs: Array
    counts: Array
    best: Array
    sums: Array
    time_is_up: Array


@compiled_methods
class NoPolish(NamedTuple):
    """Stands where a local search would."""

    nothing: int = 0

    def polish(self, rules: Rules, walk: Walk, nest: Nest) -> None:
        pass


@helper
def _weight(trail: Trail, habits: Habits, slot: int) -> float:
    level = trail.pheromone[slot] * (1 / habits.unit)
    weight = power(level, habits.alpha) * trail.appeal[slot]
    return min(max(weight, LEAST_WEIGHT), GREATEST_WEIGHT)


@helper
def _allow_for(trail: Trail, habits: Habits, level: float) -> None:
    trail.ceiling[0] = max(trail.ceiling[0], 1.0001 * power(level * (1 / habits.unit), habits.alpha))


@routine
def _reweigh(trail: Trail, habits: Habits) -> None:
    for slot in range(len(trail.weights)):
        trail.weights[slot] = _weight(trail, habits, slot)
    trail.ceiling[0] = 0 if habits.options_in_order and habits.q0 > 0 else np.inf
    if trail.ceiling[0] == 0:
        highest = 0.0
        for level in trail.pheromone:
            highest = max(highest, level)
        _allow_for(trail, habits, highest)


@helper
def blend(trail: Trail, habits: Habits, slot: int, target: float) -> None:
    """tau <- (1 - rho) tau + rho target, on both directions of an edge."""
    slot, twin = unsigned(slot), trail.twins[unsigned(slot)]
    level = trail.pheromone[slot] + habits.rho * (target - trail.pheromone[slot])
    trail.pheromone[slot] = trail.pheromone[twin] = level
    _allow_for(trail, habits, level)
    trail.weights[slot], trail.weights[twin] = _weight(trail, habits, slot), _weight(trail, habits, twin)


@routine
def deposit(levels: Array, twins: Array, route: Array, amount: float) -> None:
    for step in range(len(route)):
        if route[step] != NONE:
            slot = unsigned32(route[step])
            levels[slot] = levels[twins[slot]] = levels[slot] + amount


@routine
def reinforce(trail: Trail, habits: Habits, route: Array, cost: float) -> None:
    """The algorithm's global update for one solution, without evaporation."""
    amount = 1 / max(cost, habits.least_cost)
    if habits.algorithm != ACS:
        deposit(trail.pheromone, trail.twins, route, amount)
        return
    for step in range(len(route)):
        if route[step] != NONE:
            blend(trail, habits, route[step], amount)


@routine
def evaporate(pheromone: Array, habits: Habits) -> None:
    for slot in range(len(pheromone)):
        pheromone[slot] = max(pheromone[slot] * (1 - habits.rho), habits.unit * LEAST_WEIGHT)


@helper
def _max_min_update(trail: Trail, habits: Habits, nest: Nest) -> None:
    age = nest.counts[AGE]
    period = max(1, _FIRST_PERIOD - age // _FIRST_PERIOD)
    by_guide = habits.deposit == BEST_SO_FAR or (habits.deposit == ALTERNATE and age % period == 0)
    layer = GUIDE if by_guide else LEADER
    evaporate(trail.pheromone, habits)
    reinforce(trail, habits, nest.routes[layer], nest.costs[layer])
    most = 1 / (habits.rho * max(nest.costs[BEST], habits.least_cost))
    least = most * habits.floor
    if 0 < habits.restart <= nest.counts[IDLE]:
        least = most
        nest.costs[GUIDE] = np.inf
        nest.counts[AGE] = nest.counts[IDLE] = 0
    for slot in range(len(trail.pheromone)):
        trail.pheromone[slot] = min(max(trail.pheromone[slot], least), most)


@routine
def _end_iteration(trail: Trail, habits: Habits, nest: Nest) -> None:
    nest.counts[AGE] += 1
    nest.counts[IDLE] += 1
    if habits.algorithm == ACS:
        reinforce(trail, habits, nest.routes[GUIDE], nest.costs[GUIDE])
        if habits.evaporate_all:
            evaporate(trail.pheromone, habits)
    elif habits.algorithm == ANT_SYSTEM:
        evaporate(trail.pheromone, habits)
        for slot in range(len(trail.pheromone)):
            trail.pheromone[slot] += trail.pending[slot]
            trail.pending[slot] = 0
    else:
        _max_min_update(trail, habits, nest)
    if habits.algorithm != ACS or habits.evaporate_all:
        _reweigh(trail, habits)
    nest.costs[LEADER] = np.inf
    nest.counts[ANTS_HOME] = 0


@routine
def _record(walk: Walk, nest: Nest, first_rank: int) -> None:
    """Let the ant's walk take the place of each record that it beats."""
    cost = nest.costs[ANT]
    for rank in range(first_rank, BEST):
        if cost < nest.costs[rank]:
            nest.costs[rank] = cost
            nest.counts[IDLE] *= rank != GUIDE
            for step in range(nest.routes.shape[1]):
                nest.routes[rank, step] = nest.routes[ANT, step]
    if cost < nest.costs[BEST]:
        nest.costs[BEST] = cost
        for step in range(len(nest.best)):
            nest.best[step] = walk.path[step] if step <= walk.at[STEPS] else NONE


@helper
def _slot_of(rules: Rules, walk: Walk, action: int) -> int:
    for option in range(rules.options(walk)):
        if rules.action(walk, option) == action:
            return rules.slot(walk, option)
    return NONE


@routine
def retrace(rules: Rules, walk: Walk, nest: Nest, path: Array) -> None:
    """Walk a given solution, to learn its slots and its cost."""
    start_walk(rules, walk, path[0])
    nest.costs[ANT] = 0
    for step in range(nest.routes.shape[1]):
        nest.routes[ANT, step] = NONE
        if path[step + 1] != NONE:
            nest.routes[ANT, step] = _slot_of(rules, walk, path[step + 1])
            nest.costs[ANT] += take_step(rules, walk, path[step + 1])


@helper
def _decide(rules: Rules, walk: Walk, trail: Trail, habits: Habits, nest: Nest) -> tuple[int, int]:
    option = choose_next(
        rules, walk, trail.weights, habits.q0, nest.stream, nest.sums, trail.appeal, trail.ceiling[0]
    )
    if option == NONE:
        return signed(rules.fallback(walk)), NONE
    return signed(rules.action(walk, option)), signed(rules.slot(walk, option))


@helper
def _advance(rules: Rules, walk: Walk, nest: Nest, action: int, slot: int) -> None:
    nest.routes[ANT, unsigned(walk.at[STEPS])] = slot
    nest.costs[ANT] += take_step(rules, walk, action)


@routine
def _come_home(rules: Rules, walk: Walk, trail: Trail, habits: Habits, nest: Nest, search: Any) -> None:
    route = nest.routes[ANT]
    for step in range(len(route)):
        if step >= walk.at[STEPS]:
            route[step] = NONE
        elif route[step] != NONE:
            slot = unsigned32(route[step])
            trail.visits[slot] = trail.visits[trail.twins[slot]] = trail.visits[slot] + 1
            # An ant never weighs a move that it has made, so its local updates can wait till now.
            if habits.algorithm == ACS:
                blend(trail, habits, slot, habits.tau0)
    search.polish(rules, walk, nest)
    if habits.algorithm == ANT_SYSTEM:
        deposit(trail.pending, trail.twins, route, 1 / max(nest.costs[ANT], habits.least_cost))
    _record(walk, nest, LEADER)
    nest.counts[ANTS_HOME] += 1
    if nest.counts[ANTS_HOME] == habits.ants or nest.time_is_up[0]:
        _end_iteration(trail, habits, nest)


@helper
def _walking(rules: Rules, walk: Walk) -> bool:
    return walk.at[STEPS] + 1 < len(walk.path) and not rules.finished(walk)


@kernel
def run_iterations(
    rules: Rules,
    walk: Walk,
    trail: Trail,
    habits: Habits,
    nest: Nest,
    search: Any,
    area: Array,
    history: Array,
) -> int:
    """Return how many ants walked or, as soon as the problem breaks its contract, -1."""
    _reweigh(trail, habits)
    walked = 0
    for iteration in range(len(history)):
        for _ in range(habits.ants):
            start_walk(rules, walk, area[below(nest.stream, len(area))])
            nest.costs[ANT] = 0
            while _walking(rules, walk):
                action, slot = _decide(rules, walk, trail, habits, nest)
                _advance(rules, walk, nest, action, slot)
            if not (rules.finished(walk) and 0 <= nest.costs[ANT] < np.inf):
                return NONE
            _come_home(rules, walk, trail, habits, nest, search)
            walked += 1
            if nest.counts[ANTS_HOME] == 0:
                break
        history[iteration] = nest.costs[BEST]
    return walked


@kernel
def welcome(
    rules: Rules, walk: Walk, trail: Trail, habits: Habits, nest: Nest, path: Array, adopt: bool
) -> None:
    retrace(rules, walk, nest, path)
    reinforce(trail, habits, nest.routes[ANT], nest.costs[ANT])
    if adopt:
        _record(walk, nest, GUIDE)


@kernel
def set_out(rules: Rules, walk: Walk, trail: Trail, habits: Habits, nest: Nest, start: int) -> None:
    if nest.counts[ANTS_HOME] == 0:
        _reweigh(trail, habits)
    start_walk(rules, walk, start)
    nest.costs[ANT] = 0


@kernel
def decide(rules: Rules, walk: Walk, trail: Trail, habits: Habits, nest: Nest) -> int:
    return _decide(rules, walk, trail, habits, nest)[0]


@kernel
def advance(
    rules: Rules, walk: Walk, trail: Trail, habits: Habits, nest: Nest, search: Any, action: int
) -> tuple[bool, float]:
    """Take one step, and return whether it was the ant's last, and its cost."""
    before = nest.costs[ANT]
    _advance(rules, walk, nest, action, _slot_of(rules, walk, action))
    cost, home = nest.costs[ANT] - before, not _walking(rules, walk)
    if home:
        _come_home(rules, walk, trail, habits, nest, search)
    return home, cost
