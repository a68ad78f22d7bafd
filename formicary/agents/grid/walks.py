"""The compiled iteration of ACS-GRIDWORLD (thesis, Algorithm 4) and of tabular Q-learning.

With the deposit ``distance``, a cell's pheromone is 1 / (1 + the cheapest known way to a goal).
With ``path`` the updates are those of the printed algorithm. An ant senses only the four cells
around it.
"""

from typing import NamedTuple

import numpy as np

from formicary.agents.aco.transition import LEAST_WEIGHT, Choice, bounded, choose_next, power
from formicary.core.checks import Array
from formicary.core.compiled import helper, kernel, routine, signed, unsigned, unsigned32
from formicary.core.compiled.randomness import below, uniform
from formicary.envs.grid.rules import WALL, GridRules, beside
from formicary.envs.problem import HERE, NONE, STEPS, Walk, start_walk, take_step

BY_DISTANCE, BY_PATH, Q_LEARNING = range(3)
PATH_LENGTH, ANTS_HOME = range(2)  # entries of `State.counts`
_START_DRAWS = 3  #: cells of which a scout takes the least visited


class Parameters(NamedTuple):
    rule: int
    ants: int
    beta: float
    q0: float
    scouts: float
    max_steps: int
    alpha: float = 0.0
    rho: float = 0.0
    tau0: float = 0.0
    evaporate_all: bool = False


class State(NamedTuple):
    stream: Array
    pheromone: Array  #: by open cell; for Q-learning, by open cell and direction
    visits: Array
    weights: Array
    sums: Array
    discounts: Array  #: Q-learning's, by direction
    path: Array  #: the places of the walk so far, with its loops erased
    path_index: Array  #: by slot: where in `path` the cell last stood
    counts: Array
    time_is_up: Array


@helper
def _value_through(rules: GridRules, ant: State, parameters: Parameters, place: int, direction: int) -> float:
    """How good a move looks; 0 if nothing is known of where it leads."""
    if parameters.rule == Q_LEARNING:
        return ant.pheromone[4 * rules.slots[place] + direction]
    there = ant.pheromone[unsigned32(rules.slots[unsigned(beside(place, direction, rules.width))])]
    if parameters.rule == BY_PATH:
        return there
    return there / (1 + there * rules.move_costs[direction])


@helper
def _best_move(rules: GridRules, ant: State, parameters: Parameters, place: int) -> tuple[int, float]:
    best, highest = NONE, 0.0
    for direction in range(4):
        value = _value_through(rules, ant, parameters, place, direction)
        if value > highest and rules.cells[unsigned(beside(place, direction, rules.width))] != WALL:
            best, highest = direction, value
    return best, highest


@helper
def _learn_from_neighbours(rules: GridRules, ant: State, parameters: Parameters, place: int) -> None:
    slot = unsigned32(rules.slots[place])
    ant.pheromone[slot] = max(ant.pheromone[slot], _best_move(rules, ant, parameters, place)[1])


@helper
def _visits_through(rules: GridRules, walk: Walk, ant: State, parameters: Parameters, direction: int) -> int:
    if parameters.rule == Q_LEARNING:
        return ant.visits[4 * rules.slots[walk.at[HERE]] + direction]
    return ant.visits[rules.slot(walk, direction)]


@helper
def _decide(rules: GridRules, walk: Walk, ant: State, parameters: Parameters) -> int:
    q0 = parameters.q0
    if parameters.rule != BY_PATH:
        best, _ = _best_move(rules, ant, parameters, walk.at[HERE])
        if best != NONE and uniform(ant.stream) < q0:
            return best
        q0 = 0.0
    # Exploring: the heuristic is novelty, by the visit table.
    fewest = np.inf
    for direction in range(4):
        if walk.allowed[direction]:
            fewest = min(fewest, _visits_through(rules, walk, ant, parameters, direction))
    for direction in range(4):
        if walk.allowed[direction]:
            slot = rules.slot(walk, direction)
            novelty = 1 / (1 + _visits_through(rules, walk, ant, parameters, direction) - fewest)
            weight = power(novelty, parameters.beta)
            if parameters.rule == BY_PATH:
                weight *= power(ant.pheromone[slot], parameters.alpha)
            ant.weights[slot] = bounded(weight)
    return max(
        0, choose_next(rules, walk, Choice(ant.weights, q0, ant.stream, ant.sums, ant.weights, np.inf))
    )


@helper
def _erase_loops(rules: GridRules, ant: State, place: int) -> None:
    """Add a place to the path; if it is there already, drop all that came after it."""
    slot, length = unsigned32(rules.slots[place]), ant.counts[PATH_LENGTH]
    index = signed(ant.path_index[slot])
    if index >= length or ant.path[index] != place:
        index = length
    ant.path[index], ant.path_index[slot] = place, index
    ant.counts[PATH_LENGTH] = index + 1


@routine
def _come_home(rules: GridRules, walk: Walk, ant: State, parameters: Parameters) -> None:
    arrived, length = rules.finished(walk), ant.counts[PATH_LENGTH]
    for index in range(length - 1, -1, -1):
        if parameters.rule == BY_DISTANCE:
            _learn_from_neighbours(rules, ant, parameters, ant.path[index])
        elif parameters.rule == BY_PATH and arrived:
            slot = rules.slots[ant.path[index]]
            ant.pheromone[slot] += parameters.rho * (1 / (length - 1) - ant.pheromone[slot])
    ant.counts[ANTS_HOME] = (ant.counts[ANTS_HOME] + 1) % parameters.ants
    if ant.time_is_up[0]:
        ant.counts[ANTS_HOME] = 0
    if parameters.evaporate_all and ant.counts[ANTS_HOME] == 0:
        for slot in range(len(ant.pheromone)):
            ant.pheromone[slot] = max(ant.pheromone[slot] * (1 - parameters.rho), LEAST_WEIGHT)


@kernel
def choose_start(rules: GridRules, ant: State, parameters: Parameters, area: Array, anywhere: Array) -> int:
    """A cell of the colony's area or, for a scout, the least visited of a few on the whole map."""
    if uniform(ant.stream) >= parameters.scouts:
        return signed(area[below(ant.stream, len(area))])
    per_cell = 4 if parameters.rule == Q_LEARNING else 1
    start, fewest = 0, np.inf
    for _ in range(_START_DRAWS):
        place = signed(anywhere[below(ant.stream, len(anywhere))])
        visits = 0
        for part in range(per_cell):
            visits += ant.visits[per_cell * rules.slots[place] + part]
        if visits < fewest:
            start, fewest = place, visits
    return start


@kernel
def set_out(rules: GridRules, walk: Walk, ant: State, parameters: Parameters, start: int) -> None:
    start_walk(rules, walk, start)
    ant.counts[PATH_LENGTH] = 0
    _erase_loops(rules, ant, start)
    if parameters.rule != Q_LEARNING:
        ant.visits[rules.slots[start]] += 1


@helper
def _advance(rules: GridRules, walk: Walk, ant: State, parameters: Parameters, action: int) -> bool:
    """Make a move and learn from it. Return whether the walk is over."""
    origin, walled_in = walk.at[HERE], not walk.allowed[action]
    take_step(rules, walk, action)
    place = walk.at[HERE]
    slot = signed(rules.slots[place])
    if parameters.rule == Q_LEARNING:
        slot = 4 * rules.slots[origin] + action
        ahead = 1.0 if rules.finished(walk) else _best_move(rules, ant, parameters, place)[1]
        ant.pheromone[slot] += parameters.rho * (ant.discounts[action] * ahead - ant.pheromone[slot])
    else:
        _erase_loops(rules, ant, place)
        if parameters.rule == BY_PATH:
            ant.pheromone[slot] += parameters.rho * (parameters.tau0 - ant.pheromone[slot])
        elif rules.finished(walk):
            ant.pheromone[slot] = 1.0
        else:
            _learn_from_neighbours(rules, ant, parameters, place)
    ant.visits[slot] += 1
    return walled_in or rules.finished(walk) or walk.at[STEPS] >= parameters.max_steps


@kernel
def run_ants(
    rules: GridRules, walk: Walk, ant: State, parameters: Parameters, area: Array, anywhere: Array
) -> int:
    """Return how many walked."""
    for walked in range(1, parameters.ants + 1):
        set_out(rules, walk, ant, parameters, choose_start(rules, ant, parameters, area, anywhere))
        while not _advance(rules, walk, ant, parameters, _decide(rules, walk, ant, parameters)):
            pass
        _come_home(rules, walk, ant, parameters)
        if ant.time_is_up[0] and ant.counts[ANTS_HOME] == 0:
            return walked
    return parameters.ants


@kernel
def decide(rules: GridRules, walk: Walk, ant: State, parameters: Parameters) -> int:
    return _decide(rules, walk, ant, parameters)


@kernel
def advance(
    rules: GridRules, walk: Walk, ant: State, parameters: Parameters, action: int, cut_short: bool
) -> bool:
    home = _advance(rules, walk, ant, parameters, action) or cut_short
    if home:
        _come_home(rules, walk, ant, parameters)
    return home


@kernel
def read_policy(rules: GridRules, ant: State, parameters: Parameters, starts: Array, policy: Array) -> None:
    for place in starts:
        policy[rules.slots[place]] = _best_move(rules, ant, parameters, place)[0]
