"""Karp's patching (1979): the cheapest assignment of a successor to each city, with its cycles joined.

Where one-way costs have many ties, local search sees no slope, but that is often the optimum.
"""

import numpy as np

from formicary.core.checks import Array
from formicary.core.importing import imported
from formicary.envs.problem import NONE
from formicary.envs.tsp.costs import edge_lengths
from formicary.envs.tsp.fixed_edges import FORTH
from formicary.envs.tsp.problem import TSP


def _cycle(successors: Array, city: int) -> list[int]:
    cycle = [city]
    while (following := int(successors[cycle[-1]])) != city:
        cycle.append(following)
    return cycle


def patched_tour(problem: TSP, generator: np.random.Generator) -> Array:
    costs, nodes = problem.costs, np.arange(problem.cities + problem.open_path)
    lengths = edge_lengths(costs, nodes[:, None], nodes)
    np.fill_diagonal(lengths, np.inf)
    tails = np.flatnonzero(costs.fixed[:, FORTH] != NONE)
    lengths[tails] = np.inf
    lengths[tails, costs.fixed[tails, FORTH]] = 0
    order, successors = generator.permutation(nodes), np.empty_like(nodes)  # the order breaks ties
    successors[order] = order[
        imported("scipy.optimize").linear_sum_assignment(lengths[np.ix_(order, order)])[1]
    ]
    while len(tour := _cycle(successors, int(order[0]))) < len(nodes):
        inside, outside = np.array(tour), np.setdiff1d(nodes, tour)
        present = lengths[nodes, successors]
        added = lengths[np.ix_(inside, successors[outside])] + lengths[np.ix_(outside, successors[inside])].T
        row, column = divmod(int((added - present[inside, None] - present[outside]).argmin()), len(outside))
        pair = [inside[row], outside[column]]
        successors[pair] = successors[pair[::-1]]
    return np.array([*tour, tour[0]], np.int32)
