"""How an ant or an agent builds a tour: every city once, then back to the first."""

from typing import Any, NamedTuple

from formicary.core.checks import Array
from formicary.core.compiled import compiled_methods, helper, signed, unsigned
from formicary.envs.problem import HERE, NONE, STEPS, Walk
from formicary.envs.tsp.costs import RESOLUTION, Costs, distance
from formicary.envs.tsp.fixed_edges import BACK, FORTH
from formicary.envs.tsp.kd_tree import KDTree, forget, nearest_open_city


@helper
def _release(ending: Array, walk: Walk) -> int:
    """Near the end of a tour, open the one city that must come next and return it; else -1."""
    left = len(walk.allowed) - 1 - walk.at[STEPS]
    if left > len(ending):
        return NONE
    city = signed(ending[len(ending) - left] if left > 0 else walk.path[0])
    walk.allowed[city] = 1
    return city


@helper
def _along_fixed_edge(rules: Any, walk: Walk) -> int:
    """The city to which a fixed edge leads on, or -1."""
    if not len(rules.forced):
        return NONE
    here, steps = walk.at[HERE], walk.at[STEPS]
    before = walk.path[steps - 1] if steps else rules.ending[-1] if len(rules.ending) else NONE
    ahead, behind = signed(rules.forced[here, FORTH]), signed(rules.forced[here, BACK])
    if ahead != NONE and ahead != before:
        return ahead
    return behind if rules.costs.symmetric and behind != before else NONE


@compiled_methods
class TourRules(NamedTuple):
    """An action is the next city. Slot ``city * k + rank`` is the edge to a city's candidate."""

    costs: Costs
    candidates: Array  #: (cities, k), nearest first
    lengths: Array  #: of the candidate edges
    ending: Array  #: cities that must come last, in order: an open path's end, and its dummy node
    forced: Array  #: the fixed neighbours, as in `Costs`, unless only the dummy node has any
    tree: KDTree

    def begin(self, walk: Walk, start: int) -> None:
        for city in range(len(walk.allowed)):
            walk.allowed[city] = 1
        for city in range(len(self.forced)):  # a fixed path is entered at an end
            free_behind, free_ahead = self.forced[city, BACK] == NONE, self.forced[city, FORTH] == NONE
            walk.allowed[city] = free_behind or (free_ahead and self.costs.symmetric)
        for index in range(len(self.ending)):
            walk.allowed[self.ending[index]] = 0
        forget(self.tree, walk)
        walk.allowed[start] = 0
        walk.path[0] = start
        _release(self.ending, walk)

    def options(self, walk: Walk) -> int:
        return self.candidates.shape[1] if _along_fixed_edge(self, walk) == NONE else 0

    def action(self, walk: Walk, option: int) -> int:
        return self.candidates[unsigned(walk.at[HERE]), unsigned(option)]

    def slot(self, walk: Walk, option: int) -> int:
        return walk.at[HERE] * self.candidates.shape[1] + option

    def fallback(self, walk: Walk) -> int:
        forced = _release(self.ending, walk)
        forced = _along_fixed_edge(self, walk) if forced == NONE else forced
        return nearest_open_city(self.tree, self.costs, walk) if forced == NONE else forced

    def move(self, walk: Walk, action: int) -> float:
        cost = distance(self.costs, walk.at[HERE], action)
        walk.at[HERE] = action
        walk.allowed[action] = 0
        _release(self.ending, walk)
        return cost

    def finished(self, walk: Walk) -> bool:
        return walk.at[STEPS] == len(walk.allowed)


@helper
def within(rules: TourRules, length: float) -> TourRules:
    """The rules for improving a tour of this length.

    No shorter tour has an edge longer than that, so capping such edges hides no improvement. It
    keeps a penalty of 1e18 from drowning the other edges in rounding.
    """
    old, ceiling = rules.costs, 2 * length if length > 0 else rules.costs.ceiling
    tolerance = min(old.tolerance, RESOLUTION * ceiling)
    costs = Costs(
        old.metric,
        old.points,
        old.matrix,
        old.fixed,
        old.dummy,
        old.symmetric,
        tolerance,
        ceiling,
        old.penalties,
    )
    return TourRules(costs, rules.candidates, rules.lengths, rules.ending, rules.forced, rules.tree)


@helper
def candidate_length(rules: TourRules, city: int, rank: int) -> float:
    return min(rules.lengths[unsigned(city), rank], rules.costs.ceiling)
