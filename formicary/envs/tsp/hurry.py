"""A first tour for a time limit that is too short for set-up."""

import numpy as np

from formicary.core.checks import Array
from formicary.core.compiled.clock import Deadline, working_clock
from formicary.envs.problem import QuickStart
from formicary.envs.tsp.costs import path_length
from formicary.envs.tsp.problem import TSP

# Seconds that set-up takes and that no deadline can cut short, with a margin for slower machines.
_FOR_A_CITY, _TO_TRIANGULATE_A_CITY, _FOR_A_CITY_OF_A_COLONY, _FOR_AN_ENTRY = 6e-6, 3e-6, 3e-6, 4e-8
_SLOWER_IN_SPACE = 20
_SHORTEST_SET_UP = 0.5  #: one that takes less is never worth skipping
_CANDIDATES = 6
_SET_UP_OVER_FIRST_TOUR = 12  #: how many times as long the barest set-up takes
_CURVE_BITS = 15


def is_needed(problem: TSP, seconds: float, colonies_in_turn: int, local_search: bool) -> bool:
    if problem.infeasible_cost < np.inf:  # a quick tour would be no route
        return False
    in_space = problem.coordinates is not None and problem.coordinates.shape[1] > 2
    triangulating = local_search * _TO_TRIANGULATE_A_CITY * (_SLOWER_IN_SPACE if in_space else 1)
    each = _FOR_A_CITY + triangulating + colonies_in_turn * _FOR_A_CITY_OF_A_COLONY
    set_up = problem.cities * (each if problem.matrix is None else each + problem.cities * _FOR_AN_ENTRY)
    return set_up > max(seconds, _SHORTEST_SET_UP)


def _along_moore_curve(plane: Array) -> Array:
    """Four Hilbert curves that make a loop: two up the left half of a square, and two down the right."""
    low, high = plane.min(axis=0), plane.max(axis=0)
    across, up = (plane - (low + high) / 2).T / ((high - low).max() / 2 or 1)
    x, y = (np.clip([up + (up < 0), np.abs(across)], 0, 1) * (2**_CURVE_BITS - 1)).astype(np.uint32)
    keys = (up >= 0).astype(np.uint32)
    for bit in reversed(range(_CURVE_BITS)):
        right, upper = x >> bit & 1, y >> bit & 1
        keys = keys << 2 | (3 * right) ^ upper
        # The lower quadrants hold the curve transposed, and the right one also turned round.
        turned, transposed = -(right & ~upper), (x ^ y) & (upper - 1)
        x, y = x ^ turned ^ transposed, y ^ turned ^ transposed
    return np.argsort(np.where(across < 0, keys, ~keys), kind="stable")


def _to_nearest_neighbours(matrix: Array) -> Array:
    order, barred = [0], np.zeros(len(matrix))
    for _ in range(len(matrix) - 1):
        barred[order[-1]] = np.inf
        order.append(int(np.argmin(matrix[order[-1]] + barred)))
    return np.array(order)


def first_solution(problem: TSP) -> Array:
    """The user's, or one that takes hardly any time."""
    if problem.initial is not None:
        return problem.solution_of(problem.initial)
    if problem.matrix is None:
        return problem.solution_near(_along_moore_curve(problem.plane))  # type: ignore[arg-type]
    return problem.solution_near(_to_nearest_neighbours(problem.matrix))


def quick_start(problem: TSP, deadline: Deadline) -> QuickStart:
    began = working_clock()
    solution = first_solution(problem)
    cost = path_length(problem.costs, solution)
    if deadline.left() < _SET_UP_OVER_FIRST_TOUR * (working_clock() - began):
        return QuickStart(solution, cost, None)
    return QuickStart(solution, cost, problem.neighbourhood.candidates(_CANDIDATES, spread=False))
