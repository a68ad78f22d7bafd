"""The edges that a matrix with missing ones does have, and quick proofs that they allow no route."""

from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from formicary.core.checks import Array, InputError

if TYPE_CHECKING:
    from formicary.envs.tsp.problem import TSP

_MOST_EDGES = 20_000_000


def _present(problem: TSP) -> Array:
    """A mask over the cities and, for an open path, the dummy node."""
    assert problem.matrix is not None
    present = np.pad(problem.matrix < np.inf, (0, int(problem.open_path)), constant_values=True)
    if problem.start is not None and problem.open_path:
        present[-1], present[:, problem.start] = False, False
        present[-1, problem.start] = True
    if problem.end is not None:
        present[:, -1], present[problem.end] = False, False
        present[problem.end, -1] = True
    if problem.fixed_edges is not None and not problem.symmetric:
        tails, heads = problem.fixed_edges.T
        present[tails], present[:, heads] = False, False
        present[tails, heads] = True
    np.fill_diagonal(present, False)
    return present


def graph_of(problem: TSP) -> sparse.csr_array | None:
    """The edges that a route may use; None if they are so many that routes abound."""
    present = _present(problem)
    return sparse.csr_array(present) if np.count_nonzero(present) <= _MOST_EDGES else None


def _obstacle(problem: TSP) -> str | None:
    present, cities = _present(problem), problem.cities
    for axis, way in ((1, "out of"), (0, "into")):
        for city in np.flatnonzero(np.count_nonzero(present, axis=axis)[:cities] == 0)[:1]:
            return f"no usable edge leads {way} {problem.label(city)}"
    if cities > 2 and not problem.open_path:
        for city in np.flatnonzero((present | present.T).sum(axis=1) < 2)[:1]:
            return f"{problem.label(city)} is a dead end, with only one neighbour"
    if (graph := graph_of(problem)) is None:
        return None
    for edges, connection in ((graph[:cities, :cities], "weak"), (graph, "strong")):
        parts = csgraph.connected_components(edges, connection=connection)[1][:cities]
        if parts.min() < parts.max():
            inside = np.argmin(np.bincount(parts)[parts])
            outside = np.argmax(parts != parts[inside])
            return f"{problem.label(inside)} and {problem.label(outside)} cannot both reach each other"
    if (csgraph.maximum_bipartite_matching(graph) < 0).any():
        return "some cities have too few neighbours between them to be visited once each"
    return None


def refuse_impossible(problem: TSP) -> None:
    if obstacle := _obstacle(problem):
        raise InputError(f"{problem.name}: there is no route that avoids the missing edges: {obstacle}")
