"""Heat maps: a user's liking for each edge, as the heuristic or as the first pheromone."""

import os
from typing import Any

import numpy as np

from formicary.core.checks import Array, InputError, at_most
from formicary.envs.formats.files import find, reading

MAX_EDGES = 100_000_000
_COLD = 1e-4  #: an edge without heat has at most this share of the least heat in its row
#: How a problem holds a map: its edges that are not zero, in order.
EDGES = np.dtype([("tail", "<i4"), ("head", "<i4"), ("heat", "<f8")])


def checked_heat(values: Any, cities: int, name: str) -> Array:
    """From a dense or sparse square, or a ``.npy`` file of one. The diagonal does not count."""
    from scipy import sparse

    if isinstance(values, str | os.PathLike):
        with reading(find(values)) as source:
            return checked_heat(source.array(), cities, name)
    is_sparse = sparse.issparse(values)
    try:
        square: Any = values if is_sparse else np.asarray(values)
        if square.dtype == EDGES:
            square = sparse.coo_array((square["heat"], (square["tail"], square["head"])), (cities, cities))
            is_sparse = True
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from None
    if square.shape != (cities, cities) or square.dtype.kind not in "biuf":
        raise InputError(
            f"{name} must hold numbers in the shape {cities, cities}, not {square.dtype} in {square.shape}"
        )
    at_most(f"edges in {name}", square.nnz if is_sparse else int(np.count_nonzero(square)), MAX_EDGES)
    listed = sparse.coo_array((values.filled(0) if np.ma.is_masked(values) else square).astype(float))
    listed.sum_duplicates()
    kept = (listed.row != listed.col) & (listed.data != 0)
    edges = np.zeros(kept.sum(), EDGES)
    edges["tail"], edges["head"], edges["heat"] = listed.row[kept], listed.col[kept], listed.data[kept]
    for tail, head, heat in edges[~((edges["heat"] > 0) & (edges["heat"] < np.inf))][:1].tolist():
        raise InputError(f"{name}[{tail}, {head}] is {heat:g}, but must be finite and not negative")
    if not len(edges) and cities > 1:
        raise InputError(f"{name} is zero for every edge")
    return edges


def as_graph(edges: Array, nodes: int) -> Any:
    """With the hottest edge of all at 1."""
    from scipy import sparse

    heat = edges["heat"] / edges["heat"].max(initial=0)
    return sparse.csr_array((heat, (edges["tail"], edges["head"])), (nodes, nodes))


def on_candidates(edges: Array, chosen: Array) -> Array:
    tails = np.repeat(np.arange(len(chosen)), chosen.shape[1])
    return as_graph(edges, len(chosen))[tails, chosen.ravel().astype(int)].reshape(chosen.shape)


def heuristic_of(edges: Array, chosen: Array, usual: Array, cities: int) -> Array:
    """Each row at most 1. The `usual` one stays for the dummy node, and orders the edges without heat."""
    heat = on_candidates(edges, chosen)
    hottest = heat.max(axis=1, keepdims=True)
    heat /= hottest + (hottest == 0)
    coldest = heat.min(axis=1, keepdims=True, where=heat > 0, initial=1)
    return np.where(heat > 0, heat, usual * np.where((chosen < cities) & (hottest > 0), _COLD * coldest, 1))


def pheromone_of(edges: Array, chosen: Array, reverse: Array, cities: int) -> Array:
    """By slot, with a mean of 1. An edge and its `reverse` have the mean of the two."""
    heat, real = on_candidates(edges, chosen).ravel(), (chosen < cities).ravel()
    real[cities * chosen.shape[1] :] = False
    heat = (heat + heat[reverse]) / 2
    return np.divide(heat, heat[real].mean(), out=np.ones(len(heat)), where=real & heat.any())
