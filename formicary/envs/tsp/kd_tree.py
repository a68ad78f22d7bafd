"""Finding the nearest city that an ant has not visited, when all its candidates are taken."""

from typing import NamedTuple

import numpy as np

from formicary.core.checks import Array
from formicary.core.compiled import helper, routine, signed, unsigned
from formicary.envs.problem import HERE, NONE, Walk
from formicary.envs.tsp.costs import MATRIX, Costs, distance, gaps, separation

FEWEST_CITIES = 4000  #: below this, and for a matrix, a plain list of the open cities is quicker
_LEAF = 16  #: cities, at most
_DEEPEST = 64  #: entries of a search's stack, which gains one for each level


_BARRED = 1e300  #: added for a visited city, in place of a branch


class KDTree(NamedTuple):
    """A k-d tree: a binary tree of boxes around near cities. Node i has the children 2i and 2i + 1."""

    leaves: Array  #: (leaves, cities in each), a few of them twice
    boxes: Array  #: (nodes, 2, dimensions): lowest and highest corner

    @classmethod
    def blank(cls) -> KDTree:
        return cls(np.zeros((0, 0), np.uint32), np.zeros((0, 2, 2)))

    @classmethod
    def of(cls, points: Array) -> KDTree:
        """Each box is halved across its longest side, so that boxes of one level do not overlap."""
        count = 1 << ((len(points) - 1) // _LEAF).bit_length()
        members = np.resize(np.arange(len(points), dtype=np.uint32), (1, -(-len(points) // count) * count))
        boxes, axes = np.zeros((2 * count, 2, points.shape[1])), np.ascontiguousarray(points.T)
        while True:
            nodes, spots = len(members), axes.take(members, axis=1)
            low, high = spots.min(axis=2), spots.max(axis=2)
            boxes[nodes : 2 * nodes, 0], boxes[nodes : 2 * nodes, 1] = low.T, high.T
            if nodes == count:
                return cls(members, boxes)
            along = spots[(high - low).argmax(axis=0), np.arange(nodes)]
            halves = along.argpartition(along.shape[1] // 2, axis=1)
            members = np.take_along_axis(members, halves, 1).reshape(2 * nodes, -1)

    def memory_needed(self, cities: int) -> int:
        """A walk remembers which nodes it has emptied, and keeps the search's stack after them."""
        return len(self.boxes) + _DEEPEST if len(self.boxes) else cities + 2


@helper
def _gap_to_box(tree: KDTree, node: int, points: Array, city: int, axis: int) -> float:
    spot, row = points[unsigned(city), axis], unsigned(node)
    return max(tree.boxes[row, 0, axis] - spot, spot - tree.boxes[row, 1, axis], 0.0)


@helper
def _from_box(tree: KDTree, node: int, costs: Costs, city: int) -> float:
    x, y = _gap_to_box(tree, node, costs.points, city, 0), _gap_to_box(tree, node, costs.points, city, 1)
    z = 0.0 if costs.points.shape[1] == 2 else _gap_to_box(tree, node, costs.points, city, 2)
    return separation(costs.metric, x, y, z)


@helper
def _from_city(costs: Costs, a: int, b: int) -> float:
    x, y, z = gaps(costs.points, a, b)
    return separation(costs.metric, x, y, z)


@routine
def _search_boxes(tree: KDTree, costs: Costs, walk: Walk) -> int:
    here, nearest, least = walk.at[HERE], NONE, np.inf
    emptied, stack = walk.memory, walk.memory[len(tree.boxes) :]
    stack[0], depth = 1, 1
    while depth:
        depth -= 1
        node = int(stack[depth])
        if emptied[node] or _from_box(tree, node, costs, here) >= least:
            continue
        if node < len(tree.leaves):
            left = _from_box(tree, 2 * node, costs, here)
            closer = 2 * node + (_from_box(tree, 2 * node + 1, costs, here) < left)
            stack[depth], stack[depth + 1] = closer ^ 1, closer
            depth += 2
            continue
        leaf, open_cities = tree.leaves[node - len(tree.leaves)], 0
        for index in range(len(leaf)):
            city = leaf[index]
            open_cities += walk.allowed[city]
            gap = _from_city(costs, here, city) + _BARRED * (1 - walk.allowed[city])
            nearest, least = (signed(city), gap) if gap < min(least, _BARRED) else (nearest, least)
        # Marked only when a search finds it so, which keeps an ordinary move free of upkeep.
        while not open_cities and node:
            emptied[node] = 1
            node, open_cities = node >> 1, int(not emptied[node ^ 1])
    return nearest


@helper
def _search_list(costs: Costs, walk: Walk) -> int:
    # `memory` holds a count, then cities that were open when last seen. Dropping the visited
    # ones only here, where the list is read, keeps an ordinary move cheap.
    listed = walk.memory.view(np.int64)
    if listed[0] == 0:
        listed[0] = len(walk.allowed)
        for city in range(len(walk.allowed)):
            listed[unsigned(city + 1)] = city
    kept = 0
    for entry in range(listed[0]):
        city = listed[unsigned(entry + 1)]
        listed[unsigned(kept + 1)] = city
        kept += walk.allowed[unsigned(city)]
    listed[0] = kept

    here, nearest, least = walk.at[HERE], NONE, np.inf
    by_points = costs.metric != MATRIX and here != costs.dummy
    for entry in range(kept):
        city = listed[unsigned(entry + 1)]
        gap = _from_city(costs, here, city) if by_points else distance(costs, here, city)
        nearest, least = (city, gap) if gap < least else (nearest, least)
    return nearest


@helper
def forget(tree: KDTree, walk: Walk) -> None:
    """Make ready for a new walk."""
    for entry in range(max(1, len(tree.boxes))):
        walk.memory[entry] = 0


@routine
def nearest_open_city(tree: KDTree, costs: Costs, walk: Walk) -> int:
    if not len(tree.leaves):
        return _search_list(costs, walk)
    if walk.at[HERE] == costs.dummy:  # all cities are as near to it
        for city in range(len(walk.allowed)):
            if walk.allowed[city]:
                return city
    return _search_boxes(tree, costs, walk)
