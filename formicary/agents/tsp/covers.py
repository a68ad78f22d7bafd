"""A route along sparse one-way edges, where local search finds hardly any move.

The cheapest assignment of a successor to each city covers the cities with several cycles. Short
alternating cycles then change it until one is left.
"""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from formicary.core.checks import Array
from formicary.core.compiled.clock import Deadline
from formicary.envs.tsp.connectivity import graph_of
from formicary.envs.tsp.costs import edge_lengths
from formicary.envs.tsp.problem import TSP

_ATTEMPTS = 1000
_SETBACKS = 0.05  #: the share of changes that are kept although they make more cycles
_LEVELS = 10**6  #: lengths become whole numbers up to this, on which the matching always ends


def _cycles(successors: Array) -> Array:
    """For each city, the number of its cycle."""
    size = len(successors)
    graph = sparse.csr_array((np.ones(size), successors, np.arange(size + 1)), shape=(size, size))
    return csgraph.connected_components(graph)[1]


def _cheap_cover(problem: TSP, graph: sparse.csr_array, generator: np.random.Generator) -> Array:
    tails, heads = graph.nonzero()
    lengths = edge_lengths(problem.costs, tails, heads) * (np.maximum(tails, heads) < problem.cities)
    lengths = np.minimum(lengths, 1000 * np.median(lengths) or np.inf) * (
        1 + generator.random(len(lengths)) / 4
    )
    levels = 1 + np.rint(_LEVELS * lengths / (lengths.max() or 1))
    weighted = sparse.csr_array((levels, graph.indices, graph.indptr), shape=graph.shape)
    return csgraph.min_weight_full_bipartite_matching(weighted)[1].astype(np.int32)


def _changed(graph: sparse.csr_array, successors: Array, city: int, generator: np.random.Generator) -> Array:
    """Give a city another successor, and let as few others as possible make way."""
    rivals = np.argsort(successors).astype(np.int32)[graph.indices]
    displacing = sparse.csr_array((np.ones(len(rivals)), rivals, graph.indptr), shape=graph.shape)
    displaced = generator.choice(rivals[graph.indptr[city] : graph.indptr[city + 1]])
    before = csgraph.breadth_first_order(displacing, displaced)[1]
    changed = successors.copy()
    if before[city] >= 0:
        changed[city] = successors[displaced]
        while city != displaced:
            changed[before[city]] = successors[city]
            city = before[city]
    return changed


def route_along_edges(problem: TSP, generator: np.random.Generator, deadline: Deadline) -> Array | None:
    """A colony's solution that uses no missing edge, if one is found."""
    if (graph := graph_of(problem)) is None:
        return None
    successors = _cheap_cover(problem, graph, generator)
    cycles = _cycles(successors)
    for _ in range(min(_ATTEMPTS, 4 * len(cycles))):
        if not cycles.any() or deadline.passed[0]:
            break
        city = generator.choice(np.flatnonzero(cycles == generator.integers(cycles.max() + 1)))
        changed = _changed(graph, successors, int(city), generator)
        new_cycles = _cycles(changed)
        if new_cycles.max() <= cycles.max() or generator.random() < _SETBACKS:
            successors, cycles = changed, new_cycles
    if cycles.any():
        return None
    path = np.zeros(len(successors) + 1, np.int32)
    for step in range(len(successors)):
        path[step + 1] = successors[path[step]]
    return path
