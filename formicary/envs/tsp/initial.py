"""A route that the user gives for improving."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from formicary.core.checks import Array, InputError

if TYPE_CHECKING:
    from formicary.envs.tsp.problem import TSP


def checked_initial(problem: TSP, cities: Any) -> Array:
    listed = cities.tolist() if isinstance(cities, np.ndarray) else cities
    if isinstance(listed, str) or not hasattr(listed, "__iter__"):
        raise InputError(f"initial must list the cities of a route, not {cities!r}")
    order = np.array([problem.city_number("initial", city) for city in listed], np.int32)
    if len(order) == problem.cities + 1 and order[0] == order[-1] and not problem.open_path:
        order = order[:-1]
    try:
        missing = problem.length(order) == math.inf
    except InputError as error:
        raise InputError(f"initial: {error}") from None
    if missing:
        raise InputError("initial: the route uses a missing edge")
    if problem.lacks_fixed_edge(problem.solution_of(order)):
        raise InputError("initial: the path must have the start and the end that were asked for")
    return order
