"""The compiled iteration of a grid colony: its ants start, walk until they reach a goal, and come home.

What they learn is up to a *learner*: a bundle with the compiled methods of `Pheromone` or `GridTable`.
"""

from typing import Any, NamedTuple

import numpy as np

from formicary.core.checks import Array
from formicary.core.compiled import helper, kernel, routine, signed
from formicary.core.compiled.randomness import below, uniform
from formicary.envs.grid.rules import GridRules
from formicary.envs.problem import HERE, STEPS, Walk, start_walk, take_step

_START_DRAWS = 3  #: cells of which a scout takes the least visited


class Ants(NamedTuple):
    size: int  #: in an iteration
    scouts: float
    max_steps: int
    starts: Array  #: every place where an ant may start
    stream: Array
    home: Array  #: one number: how many of this iteration have come home
    time_is_up: Array


@kernel
def choose_start(rules: GridRules, learner: Any, ants: Ants, area: Array) -> int:
    """A cell of the colony's area or, for a scout, the least visited of a few on the whole map."""
    if uniform(ants.stream) >= ants.scouts:
        return signed(area[below(ants.stream, len(area))])
    start, fewest = 0, np.inf
    for _ in range(_START_DRAWS):
        place = signed(ants.starts[below(ants.stream, len(ants.starts))])
        visits = learner.visits_at(rules.slots[place])
        if visits < fewest:
            start, fewest = place, visits
    return start


@kernel
def set_out(rules: GridRules, walk: Walk, learner: Any, start: int) -> None:
    start_walk(rules, walk, start)
    learner.set_out(rules, start)


@helper
def _advance(rules: GridRules, walk: Walk, learner: Any, ants: Ants, action: int) -> bool:
    """Make a move and learn from it. Return whether the walk is over."""
    origin, walled_in = walk.at[HERE], not walk.allowed[action]
    take_step(rules, walk, action)
    learner.learn(rules, walk, origin, action)
    return walled_in or rules.finished(walk) or walk.at[STEPS] >= ants.max_steps


@routine
def _come_home(rules: GridRules, walk: Walk, learner: Any, ants: Ants) -> None:
    ants.home[0] = 0 if ants.time_is_up[0] else (ants.home[0] + 1) % ants.size
    learner.come_home(rules, rules.finished(walk), ants.home[0] == 0)


@kernel
def run_ants(rules: GridRules, walk: Walk, learner: Any, ants: Ants, area: Array) -> int:
    """Return how many walked."""
    for walked in range(1, ants.size + 1):
        set_out(rules, walk, learner, choose_start(rules, learner, ants, area))
        while not _advance(rules, walk, learner, ants, learner.decide(rules, walk)):
            pass
        _come_home(rules, walk, learner, ants)
        if ants.time_is_up[0] and ants.home[0] == 0:
            return walked
    return ants.size


@kernel
def decide(rules: GridRules, walk: Walk, learner: Any) -> int:
    return learner.decide(rules, walk)


@kernel
def advance(rules: GridRules, walk: Walk, learner: Any, ants: Ants, action: int, cut_short: bool) -> bool:
    home = _advance(rules, walk, learner, ants, action) or cut_short
    if home:
        _come_home(rules, walk, learner, ants)
    return home


@kernel
def read_policy(rules: GridRules, learner: Any, starts: Array, policy: Array) -> None:
    for place in starts:
        policy[rules.slots[place]] = learner.best_move(rules, place)[0]
