"""An order that keeps near points together, and Delaunay's triangulation.

SciPy has both, but importing them takes longer than solving a small problem, and its triangulation is ten
times as slow.
"""

import numpy as np

from formicary.core.checks import Array
from formicary.core.compiled import helper, kernel, signed, unsigned
from formicary.envs.problem import NONE

_LEAF = 10  #: points, at most
_FAR = 1e8  #: the corners of a first triangle around the unit square
_THINNING = 3  #: each round of insertions has 2 ** this times the points of the one before


@kernel
def _halve_boxes(points: Array, order: Array, ends: Array) -> None:
    """`points` are sorted along with `order`. `ends` is a stack of the boxes that wait."""
    begin, waiting, ends[0] = 0, 1, len(order)
    while waiting:
        end, widest, middle, across = ends[waiting - 1], 0.0, 0.0, 0
        for axis in range(points.shape[1] * (end - begin > _LEAF)):
            low, high = np.inf, -np.inf
            for row in range(begin, end):
                low, high = min(low, points[unsigned(row), axis]), max(high, points[unsigned(row), axis])
            if high - low > widest:
                widest, middle, across = high - low, (low + high) / 2, axis
        left, right = begin, end - 1
        while left <= right and widest:
            if points[unsigned(left), across] < middle:
                left += 1
            elif points[unsigned(right), across] >= middle:
                right -= 1
            else:
                order[left], order[right] = order[right], order[left]
                for axis in range(points.shape[1]):
                    points[left, axis], points[right, axis] = points[right, axis], points[left, axis]
        if left > begin:
            ends[waiting], waiting = left, waiting + 1
        else:
            begin, waiting = end, waiting - 1


def sweep_of(points: Array) -> Array:
    """The rows in the order of the leaves of a k-d tree, whose boxes are cut in the middle."""
    order = np.arange(len(points), dtype=np.int32)
    _halve_boxes(points.copy(), order, np.zeros(len(points) + 1, np.int64))
    return order


@helper
def _from(points: Array, origin: int, point: int) -> tuple[float, float]:
    i, j = unsigned(point), unsigned(origin)
    return points[i, 0] - points[j, 0], points[i, 1] - points[j, 1]


@helper
def _turn(points: Array, origin: int, a: int, b: int) -> float:
    """Positive if the three run anticlockwise."""
    (ax, ay), (bx, by) = _from(points, origin, a), _from(points, origin, b)
    return ax * by - ay * bx


@helper
def _should_flip(points: Array, a: int, b: int, c: int, new: int) -> bool:
    """Whether the new point is in the circle through a, c and b. Beside points that nearly coincide rounding
    decides that, so the two triangles must also make a convex shape."""
    (ax, ay), (bx, by), (cx, cy) = _from(points, new, a), _from(points, new, b), _from(points, new, c)
    before, after = _turn(points, new, a, c), _turn(points, new, c, b)
    inside = (ax * ax + ay * ay) * after + (bx * bx + by * by) * before
    return inside > (cx * cx + cy * cy) * _turn(points, new, a, b) and before > 0 and after > 0


@helper
def _after(edge: int) -> int:
    return edge - 2 if edge & 3 == 2 else edge + 1


@helper
def _lay_triangle(tails: Array, twins: Array, first: int, corners: tuple[int, int, int], outer: int) -> None:
    """Its first edge is the one opposite the new point, and has the twin `outer`."""
    tails[first], tails[first + 1], tails[first + 2] = corners
    twins[first] = outer
    if outer != NONE:
        twins[outer] = first


@kernel
def _triangulate(points: Array, tails: Array, twins: Array, waiting: Array) -> None:
    """Lawson's insertion with flips. Triangle t has the half-edges 4t to 4t + 2, anticlockwise.

    Rounding can only make it a worse triangulation, since every loop is bounded.
    """
    _lay_triangle(tails, twins, 0, (0, 1, 2), NONE)
    used = 4
    for point in range(3, len(points)):
        edge, passed = used - 4, 0
        for _ in range(3 * used):  # walk towards the point, until it is left of three edges in a row
            beyond = _turn(points, point, tails[edge], tails[_after(edge)]) < 0 and twins[edge] != NONE
            edge, passed = _after(signed(twins[edge]) if beyond else edge), 1 if beyond else passed + 1
            if passed == 3:
                break
        old = edge & ~3
        fan, outer = (old, used, used + 4), (twins[old], twins[old + 1], twins[old + 2])
        corners = (signed(tails[old]), signed(tails[old + 1]), signed(tails[old + 2]))
        for side in range(3):
            own, following = fan[side], fan[(side + 1) % 3]
            _lay_triangle(tails, twins, own, (corners[side], corners[(side + 1) % 3], point), outer[side])
            twins[own + 1], twins[following + 2], waiting[side] = following + 2, own + 1, own
        used, count = used + 8, 3
        for _ in range(len(waiting) - 4):
            if not count:
                break
            count -= 1
            own = signed(waiting[count])
            twin = signed(twins[own])
            if twin == NONE:
                continue
            second, other = _after(twin), twin & ~3
            a, b, c = signed(tails[own]), signed(tails[own + 1]), signed(tails[_after(second)])
            if _should_flip(points, a, b, c, point):
                left, right, spoke = twins[second], twins[_after(second)], twins[own + 1]
                _lay_triangle(tails, twins, own, (a, c, point), left)
                _lay_triangle(tails, twins, other, (c, b, point), right)
                twins[other + 1], twins[spoke] = spoke, other + 1
                twins[own + 1], twins[other + 2] = other + 2, own + 1
                waiting[count], waiting[count + 1], count = own, other, count + 2


def delaunay_edges(points: Array, sweep: Array) -> tuple[Array, Array]:
    """Tails and heads, both ways, among the rows of the `sweep`. The points must lie in the unit square, with
    no three on a line."""
    # Random rounds keep the flips few, and the sweep within each the walks short.
    rounds = -np.log2(1 - np.random.default_rng(0).random(len(sweep))) // _THINNING
    order = sweep[np.argsort(-rounds.astype(np.int8), kind="stable")]
    spots = np.vstack([_FAR * np.array([[-1, -1], [1, -1], [0, 1]]), points[order]])
    tails, twins = np.full((2, 8 * len(order) + 4), NONE, np.int32)
    _triangulate(spots, tails, twins, np.zeros(2 * len(spots) + 8, np.int32))
    corners = np.append([NONE] * 3, order).astype(np.int32)[tails.reshape(-1, 4)[:, :3]]
    tails, heads = corners.ravel(), corners[:, [1, 2, 0]].ravel()
    real = np.minimum(tails, heads) != NONE
    return tails[real], heads[real]
