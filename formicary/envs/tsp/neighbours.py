"""Candidate lists: the few edges out of each city that carry pheromone."""

import functools
from typing import Any, NamedTuple

import numpy as np

from formicary.core.checks import Array, InputError
from formicary.core.compiled import kernel, signed, unsigned
from formicary.core.importing import imported
from formicary.envs.problem import NONE
from formicary.envs.tsp.costs import MATRIX, Costs, edge_lengths, norm_of, rising_order
from formicary.envs.tsp.geometry import delaunay_edges, sweep_of

_MOST_COMPARED = 200**2  #: pairs of points; more repay a k-d tree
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
        """`plane` is the points that are triangulated: the cities' own, or for the globe a map."""
        self.costs = costs
        self.cities = len(costs.matrix if costs.metric == MATRIX else costs.points)
        self.plane = None if costs.metric == MATRIX else plane

    @functools.cached_property
    def _points(self) -> Array:
        return _jittered(self.costs.points)

    @functools.cached_property
    def sweep(self) -> Array:
        """All cities, in an order that keeps near ones together."""
        return (
            np.arange(self.cities, dtype=np.int32) if self.costs.metric == MATRIX else sweep_of(self._points)
        )

    def nearest(self, tails: Array, heads: Array, count: int) -> Array:
        """For each of `tails`, the `count` nearest of `heads`; a city may be its own nearest."""
        count = min(count, len(heads))
        if self.costs.metric != MATRIX:
            here, there, norm = (
                self._points.take(tails, axis=0),
                self._points.take(heads, axis=0),
                norm_of(self.costs.metric),
            )
            if len(tails) * len(heads) <= _MOST_COMPARED:
                gaps = np.linalg.norm(here.T.copy()[..., None] - there.T.copy()[:, None], norm, axis=0)
                return heads[gaps.argsort(axis=1)[:, :count]]
            tree = imported("scipy.spatial").KDTree(there, balanced_tree=False)
            return heads[tree.query(here, np.arange(1, count + 1), p=norm)[1]]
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

    def _bridges(self, cities: Array) -> tuple[Array, Array]:
        """Edges among some cities that lead out of clusters, as tails and heads."""
        if self.plane is None and not self.costs.symmetric:
            return cities[:0], cities[:0]
        if self.plane is None:
            whole = len(cities) == self.cities
            parents = cities[
                _spanning_tree(self.costs.matrix if whole else self.costs.matrix[np.ix_(cities, cities)])
            ]
            return np.append(cities, parents), np.append(parents, cities)
        points = _jittered(self.plane)
        if points.shape[1] == 2:
            return delaunay_edges(points, cities)
        offsets, heads = (
            imported("scipy.spatial").Delaunay(points[cities], qhull_options="QJ Q7").vertex_neighbor_vertices
        )
        return np.repeat(cities, np.diff(offsets)), cities[heads]

    def candidates(self, count: int, spread: bool, heat: Any = None) -> Array:
        """A row of other cities for each city. None lies inside a fixed path.

        With `spread`, Delaunay neighbours (for a matrix, those in a minimum spanning tree) take
        the place of the farthest, since in a cluster all the nearest cities lie on one side. The edges
        of most `heat` come before all those, but with `spread` a few of the nearest stay for local search.
        """
        costs, sweep, dummy = self.costs, self.sweep, self.costs.dummy
        free = sweep[costs.fixed[sweep].min(axis=1) == NONE] if len(costs.fixed) else sweep
        free = free if len(free) > 1 else sweep
        with_dummy = dummy != NONE and (len(costs.fixed) == 0 or costs.fixed[dummy].min() == NONE)
        count = max(1, min(count, len(free) + with_dummy - 1))
        own, nearest = count - with_dummy, self.nearest(sweep, free, count - with_dummy + 1)
        offers = [(sweep, nearest[:, : _ALWAYS_NEAREST + 1]), (sweep, nearest[:, _ALWAYS_NEAREST + 1 :])]
        if spread and _ALWAYS_NEAREST < own < len(free) - 1:
            tails, heads = self._bridges(free)
            order = rising_order(edge_lengths(costs, tails, heads))
            offers.insert(1, (tails[order], heads[order, None]))
        if heat is not None and heat.nnz and own:
            hot = heat.tocoo()
            hot.eliminate_zeros()
            lengths = edge_lengths(costs, hot.row, hot.col)
            order = np.argsort(
                _LENGTH_SHARE * lengths / (lengths.max() or 1) - np.log(hot.data), kind="stable"
            )
            first = min(_ALWAYS_NEAREST, own // 3) + 1
            offers[:0] = [(sweep, nearest[:, : first * spread]), (hot.row[order], hot.col[order, None])]
        chosen = np.full((self.cities + (dummy != NONE), count), max(dummy, 0), np.int32)
        filled = np.zeros(self.cities, np.int32)
        for tails, heads in offers:
            _append(chosen, filled, own, *(np.ascontiguousarray(ends, np.int32) for ends in (tails, heads)))
        if dummy != NONE:
            chosen[dummy] = np.random.default_rng(0).permutation(np.sort(free))[:count]
        return chosen

    def edges(self, chosen: Array) -> CandidateEdges:
        """The candidates may come from a file, so they are checked."""
        tails = np.arange(self.cities + (self.costs.dummy != NONE))[:, None]
        fits = chosen.shape[:-1] == (len(tails),) and 0 <= chosen.min() <= chosen.max() < len(tails)
        if not fits or (len(tails) > 1 and (chosen == tails).any()):
            raise InputError("the saved candidates do not fit their problem")
        heads, lengths = nearest_first(self.costs, chosen)
        reverse = np.arange(heads.size, dtype=np.uint32)
        if self.costs.symmetric:
            _find_reverse_edges(heads, lengths, reverse)
        # 1/d, scaled within each row, which leaves every choice as it was and never overflows.
        softened = np.maximum(lengths, 1e-3 * (np.median(lengths) or lengths.mean()) or 1.0)
        return CandidateEdges(heads, lengths, reverse, softened[:, :1] / softened)


def nearest_first(costs: Costs, candidates: Array) -> tuple[Array, Array]:
    """The rows in order, and their lengths."""
    rows = np.arange(len(candidates))[:, None]
    lengths = edge_lengths(costs, rows, candidates)
    slots = lengths.argsort(axis=1, kind="stable") + rows * candidates.shape[1]
    return candidates.take(slots).astype(np.uint32), lengths.take(slots)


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
def _append(chosen: Array, filled: Array, wanted: int, tails: Array, heads: Array) -> None:
    """To the row of each tail, those of its heads that are new, until it has as many as are wanted."""
    for row in range(len(tails)):
        city = unsigned(tails[row])
        for column in range(heads.shape[1]):
            other = heads[row, column]
            fresh = other != tails[row] and filled[city] < wanted
            for rank in range(filled[city]):
                fresh &= chosen[city, rank] != other
            if fresh:
                chosen[city, filled[city]] = other
                filled[city] += 1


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
    from scipy import sparse

    total, width = candidates.shape
    edges = (np.ones(candidates.size), candidates.ravel().astype(np.int32), np.arange(total + 1) * width)
    graph = sparse.csr_array(edges, shape=(total, total))
    reached = sparse.csgraph.breadth_first_order(graph, city, directed=False, return_predecessors=False)
    return np.concatenate([reached, np.setdiff1d(np.arange(total), reached)])
