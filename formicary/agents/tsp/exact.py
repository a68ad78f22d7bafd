"""The shortest route through a handful of cities, by Held and Karp's dynamic programme (1962)."""

import numpy as np

from formicary.core.checks import Array
from formicary.envs.tsp.costs import edge_lengths
from formicary.envs.tsp.problem import TSP

MOST_CITIES = 10  #: it then takes about a millisecond, and twice as long for each further city


def shortest_route(problem: TSP) -> Array:
    """As a colony's solution."""
    cities = np.arange(problem.cities)
    lengths = edge_lengths(problem.costs, cities[:, None], cities)
    first = problem.start if problem.open_path else 0
    bits, sets = 1 << cities, np.arange(1 << problem.cities)
    partners = np.zeros_like(bits)  # by city, a set
    for tail, head in () if problem.fixed_edges is None else problem.fixed_edges:
        partners[[tail, head]] |= bits[[head, tail]]
        lengths[head, tail] = (
            lengths[head, tail] if problem.symmetric or len(cities) + problem.open_path == 2 else np.inf
        )
    # By a set of cities and one of them: the shortest path through the set that ends there.
    shortest = np.full((len(sets), len(cities)), np.inf)
    shortest[bits, cities] = 0 if first is None else np.where(cities == first, 0, np.inf)

    def steps_within(layer: Array) -> Array:
        """By set, city and the one before it. That must be any fixed neighbour that has been visited."""
        if problem.fixed_edges is None:
            return lengths.T[None]
        visited = layer[:, None] & partners
        if not problem.open_path:  # the first city also neighbours the last
            visited[layer == sets[-1]] &= ~1
        return np.where(visited[..., None] & ~bits, np.inf, lengths.T)

    for size in range(2, len(cities) + 1):
        layer = sets[np.bitwise_count(sets) == size]
        # Flipping a city that is not in the set looks up a larger set, which is still infinite.
        shortest[layer] = (shortest[layer[:, None] ^ bits] + steps_within(layer)).min(axis=2)

    left, onward = sets[-1], np.zeros(len(cities)) if problem.open_path else lengths[:, 0]
    if problem.end is not None:
        onward = np.where(cities == problem.end, 0, np.inf)
    backwards = []
    while left:
        backwards.append(city := np.argmin(shortest[left] + onward))
        left, onward = left ^ bits[city], steps_within(np.array([left]))[0, city]
    return problem.solution_of(np.array(backwards[::-1]))
