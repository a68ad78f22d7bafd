"""Candidate lists: the few edges out of each city that carry pheromone."""

import functools
from typing import NamedTuple

import numpy as np
from scipy import sparse, spatial

from formicary.core.checks import Array, InputError
from formicary.core.compiled import kernel, signed
from formicary.envs.problem import NONE
from formicary.envs.tsp.costs import MATRIX, Costs, edge_lengths

_ROWS_AT_ONCE = 256
_ALWAYS_NEAREST = 3
_LENGTH_SHARE = 1e-9  #: breaks ties of heat
_MOST_JITTER = 1e-6  #: as a share of the length itself, where a matrix mixes scales


class CandidateEdges(NamedTuple):
    heads: Array  #: (cities, k), nearest first
    lengths: Array
    reverse: Array  #: for each slot, that of the same edge from its other end, or itself
    heuristic: Array


class Neighbourhood:
    """Answers who is near whom. A fixed jitter breaks the ties of lattices and repeated cities."""

    def __init__(self, costs: Costs, plane: Array | None) -> None:
        self.costs = costs
        self.cities = len(costs.matrix if costs.metric == MATRIX else costs.points)
        self._plane = plane

    @functools.cached_property
    def _points(self) -> Array:
        return _jittered(self.costs.points)

    @functools.cached_property
    def _tree(self) -> spatial.KDTree:
        return spatial.KDTree(self._points, balanced_tree=False)

    @functools.cached_property
    def sweep(self) -> Array:
        """All cities, in an order that keeps near ones together."""
        order = np.arange(self.cities) if self.costs.metric == MATRIX else self._tree.indices
        return order.astype(np.int32)

    def nearest(self, tails: Array, heads: Array, count: int) -> Array:
        """For each of `tails`, the `count` nearest of `heads`; a city may be its own nearest."""
        count = min(count, len(heads))
        if self.costs.metric != MATRIX:
            whole = len(heads) == self.cities
            tree = self._tree if whole else spatial.KDTree(self._points[heads])
            found = tree.query(self._points[tails], np.arange(1, count + 1))[1]
            return found if whole else heads[found]
        generator = np.random.default_rng(0)
        blocks = []
        for first in range(0, len(tails), _ROWS_AT_ONCE):
            rows = self.costs.matrix[np.ix_(tails[first : first + _ROWS_AT_ONCE], heads)]
            least = rows.min(where=rows > 0, initial=np.inf)
            jitter = np.minimum(self.costs.tolerance, _MOST_JITTER * np.maximum(rows, least))
            rows += generator.random(rows.shape) * jitter
            closest = np.argpartition(rows, count - 1, axis=1)[:, :count]
            ranks = np.take_along_axis(rows, closest, 1).argsort(axis=1, kind="stable")
            blocks.append(heads[np.take_along_axis(closest, ranks, 1)])
        return np.concatenate(blocks)

    def _bridges(self) -> tuple[Array, Array]:
        """Edges that lead out of clusters, as the row offsets and columns of a sparse graph."""
        if self._plane is not None:
            # Q7 works depth first, which is up to three times as fast on lattices and clusters.
            return spatial.Delaunay(_jittered(self._plane), qhull_options="QJ Q7").vertex_neighbor_vertices
        graph = sparse.csr_array((self.cities, self.cities), dtype=bool)
        if self.costs.symmetric:
            tree = (np.ones(self.cities, bool), (np.arange(self.cities), _spanning_tree(self.costs.matrix)))
            graph = sparse.csr_array(tree, shape=graph.shape)
        graph = (graph + graph.T).tocsr()
        return graph.indptr, graph.indices

    def candidates(self, count: int, spread: bool, heat: sparse.csr_array | None = None) -> Array:
        """A row of other cities for each city.

        With `spread`, Delaunay neighbours (for a matrix, those in a minimum spanning tree) take
        the place of the farthest, since in a cluster all the nearest cities lie on one side. The edges
        of most `heat` come before all those, but with `spread` a few of the nearest stay for local search.
        """
        dummy = self.costs.dummy
        total = self.cities + (dummy != NONE)
        count = max(1, min(count, total - 1))
        own = max(0, count - (dummy != NONE))
        everyone = np.arange(self.cities)
        nearest = np.empty((self.cities, min(own + 1, self.cities)), np.int32)
        nearest[self.sweep] = self.nearest(self.sweep, everyone, own + 1)

        offsets, bridges = np.zeros(self.cities + 1, np.int32), np.zeros(0, np.int32)
        if spread and _ALWAYS_NEAREST < own < self.cities - 1:
            offsets, bridges = (part.astype(np.int32) for part in self._bridges())
            _sort_rows(
                offsets,
                bridges,
                edge_lengths(self.costs, np.repeat(everyone, np.diff(offsets)), bridges),
                own + _ALWAYS_NEAREST,
            )
        chosen = np.full((total, count), max(dummy, 0), np.int32)
        _choose(nearest, offsets, bridges, _ALWAYS_NEAREST + 1, own, chosen)
        if heat is not None and heat.nnz and own:
            heat.eliminate_zeros()
            offsets, hot = heat.indptr.astype(np.int32), heat.indices.astype(np.int32)
            lengths = edge_lengths(self.costs, np.repeat(everyone, np.diff(offsets)), hot)
            _sort_rows(offsets, hot, _LENGTH_SHARE * lengths / (lengths.max() or 1) - np.log(heat.data), own)
            usual = chosen[: self.cities, :own].copy()
            _choose(usual, offsets, hot, min(_ALWAYS_NEAREST, own // 3) * spread, own, chosen)
        if dummy != NONE:
            shuffled = np.random.default_rng(0).permutation(self.cities)
            chosen[dummy] = shuffled[np.argsort(self.costs.tolls[0, shuffled], kind="stable")[:count]]
        return chosen

    def edges(self, chosen: Array) -> CandidateEdges:
        """The candidates may come from a file, so they are checked."""
        tails = np.arange(self.cities + (self.costs.dummy != NONE))[:, None]
        fits = chosen.shape[:-1] == (len(tails),) and 0 <= chosen.min() <= chosen.max() < len(tails)
        if not fits or (len(tails) > 1 and (chosen == tails).any()):
            raise InputError("the saved candidates do not fit their problem")
        lengths = edge_lengths(self.costs, tails, chosen)
        ranks = lengths.argsort(axis=1, kind="stable")
        heads, lengths = (
            np.take_along_axis(chosen, ranks, 1).astype(np.uint32),
            np.take_along_axis(lengths, ranks, 1),
        )
        reverse = np.arange(heads.size, dtype=np.uint32)
        if self.costs.symmetric:
            _find_reverse_edges(heads, lengths, reverse)
        # 1/d, scaled within each row, which leaves every choice as it was and never overflows.
        softened = np.maximum(lengths, 1e-3 * (np.median(lengths) or lengths.mean()) or 1.0)
        return CandidateEdges(heads, lengths, reverse, softened[:, :1] / softened)


def _jittered(points: Array) -> Array:
    centred = points - points.min(axis=0)
    scaled = centred / (centred.max() or 1.0)
    return scaled + np.random.default_rng(0).random(points.shape) * 1e-10


def _spanning_tree(matrix: Array) -> Array:
    """Each city's parent, by Prim's method. scipy's would take a free edge for a missing one."""
    parents = np.zeros(len(matrix), np.int32)
    gaps = matrix[0].copy()
    outside = np.arange(len(matrix)) > 0
    for _ in range(len(matrix) - 1):
        city = np.where(outside, gaps, np.inf).argmin()
        outside[city] = False
        closer = outside & (matrix[city] < gaps)
        gaps[closer], parents[closer] = matrix[city, closer], city
    return parents


@kernel
def _sort_rows(offsets: Array, heads: Array, lengths: Array, wanted: int) -> None:
    """Bring the `wanted` shortest edges of each row to its front, in order. The others are lost."""
    for row in range(len(offsets) - 1):
        first = offsets[row]
        for edge in range(first + 1, offsets[row + 1]):
            head, length, hole = heads[edge], lengths[edge], min(edge, first + wanted)
            while hole > first and lengths[hole - 1] > length:
                heads[hole], lengths[hole] = heads[hole - 1], lengths[hole - 1]
                hole -= 1
            heads[hole], lengths[hole] = head, length


@kernel
def _choose(nearest: Array, offsets: Array, bridges: Array, first: int, wanted: int, chosen: Array) -> None:
    """The `first` few of the nearest, then the bridges, then the rest."""
    for city in range(len(nearest)):
        closest = min(first, nearest.shape[1])
        bridge_count = offsets[city + 1] - offsets[city]
        filled = 0
        for offer in range(nearest.shape[1] + bridge_count):
            if offer < closest:
                other = nearest[city, offer]
            elif offer < closest + bridge_count:
                other = bridges[offsets[city] + offer - closest]
            else:
                other = nearest[city, offer - bridge_count]
            fresh = other != city and filled < wanted
            for rank in range(min(filled, closest + bridge_count)):
                fresh &= chosen[city, rank] != other
            if fresh:
                chosen[city, filled] = other
                filled += 1


@kernel
def _find_reverse_edges(candidates: Array, lengths: Array, reverse: Array) -> None:
    """Point each slot at the slot of the same edge from its other end, where there is one."""
    width = candidates.shape[1]
    for city in range(len(candidates)):
        for rank in range(width):
            other = signed(candidates[city, rank])
            back, beyond = 0, width
            while back < beyond:  # rows are sorted by length
                middle = (back + beyond) // 2
                back, beyond = (
                    (middle + 1, beyond) if lengths[other, middle] < lengths[city, rank] else (back, middle)
                )
            while back < width and lengths[other, back] == lengths[city, rank]:
                if candidates[other, back] == city:
                    reverse[city * width + rank] = other * width + back
                back += 1


def spread_from(candidates: Array, city: int) -> Array:
    """All cities in breadth-first order over the candidate graph; unreached ones come last."""
    total, width = candidates.shape
    edges = (np.ones(candidates.size), candidates.ravel().astype(np.int32), np.arange(total + 1) * width)
    graph = sparse.csr_array(edges, shape=(total, total))
    reached = sparse.csgraph.breadth_first_order(graph, city, directed=False, return_predecessors=False)
    return np.concatenate([reached, np.setdiff1d(np.arange(total), reached)])
