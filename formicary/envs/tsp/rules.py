"""How an ant or an agent builds a tour: every city once, then back to the first."""

from typing import NamedTuple

from formicary.core.checks import Array
from formicary.core.compiled import compiled_methods, helper, signed, unsigned
from formicary.envs.problem import HERE, NONE, STEPS, Walk
from formicary.envs.tsp.costs import RESOLUTION, Costs, without_toll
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


@compiled_methods
class TourRules(NamedTuple):
    """An action is the next city. Slot ``city * k + rank`` is the edge to a city's candidate."""

    costs: Costs
    candidates: Array  #: (cities, k), nearest first
    lengths: Array  #: of the candidate edges
    ending: Array  #: cities that must come last, in order: an open path's end, and its dummy node
    tree: KDTree

    def begin(self, walk: Walk, start: int) -> None:
        for city in range(len(walk.allowed)):
            walk.allowed[city] = 1
        for index in range(len(self.ending)):
            walk.allowed[self.ending[index]] = 0
        forget(self.tree, walk)
        walk.allowed[start] = 0
        walk.path[0] = start
        _release(self.ending, walk)

    def options(self, walk: Walk) -> int:
        return self.candidates.shape[1]

    def action(self, walk: Walk, option: int) -> int:
        return self.candidates[unsigned(walk.at[HERE]), unsigned(option)]

    def slot(self, walk: Walk, option: int) -> int:
        return walk.at[HERE] * self.candidates.shape[1] + option

    def fallback(self, walk: Walk) -> int:
        forced = _release(self.ending, walk)
        return nearest_open_city(self.tree, self.costs, walk) if forced == NONE else forced

    def move(self, walk: Walk, action: int) -> float:
        cost = without_toll(self.costs, walk.at[HERE], action)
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
    costs = Costs(old.metric, old.points, old.matrix, old.tolls, old.dummy, old.symmetric, tolerance, ceiling)
    return TourRules(costs, rules.candidates, rules.lengths, rules.ending, rules.tree)


@helper
def candidate_length(rules: TourRules, city: int, rank: int) -> float:
    return min(rules.lengths[unsigned(city), rank], rules.costs.ceiling)
