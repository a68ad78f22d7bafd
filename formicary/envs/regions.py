"""Compact areas of equal size, for colonies to become expert in."""

import numpy as np

from formicary.core.checks import Array
from formicary.envs.problem import share_out


def split_plane(points: Array, count: int, generator: np.random.Generator) -> list[Array]:
    """Row numbers of `points` in `count` areas, by straight cuts at random angles.

    Each area keeps the order of the rows.
    """
    if len(points) < count:
        return share_out(np.arange(len(points)), count)

    def cut(members: Array, spots: Array, parts: int) -> list[Array]:
        if parts == 1:
            return [members]
        angle = generator.uniform(0, 2 * np.pi)
        height = spots[:, 0] * np.cos(angle) + spots[:, 1] * np.sin(angle)
        low_parts = parts // 2
        low_size = len(members) * low_parts // parts
        border = np.partition(height, low_size)[low_size]
        low = height < border
        low[np.flatnonzero(height == border)[: low_size - np.count_nonzero(low)]] = True
        return [
            area
            for side, share in ((low, low_parts), (~low, parts - low_parts))
            for area in cut(members[side], spots.compress(side, axis=0), share)
        ]

    return cut(np.arange(len(points), dtype=np.int32), points, count)


def first_cell(points: Array, most: int, generator: np.random.Generator) -> Array:
    """The rows in a corner cell of a grid at a random angle. Its cells hold equally many, at `most`."""
    turned = np.linalg.qr(generator.normal(size=(points.shape[1],) * 2))[0] @ points.T
    rows, cells = np.arange(len(points)), -(-len(points) // most)
    while cells > 1:
        kept = len(rows) * (cells // 2) // cells
        low = np.argpartition(turned[np.ptp(turned, axis=1).argmax()], kept)[:kept]
        rows, turned, cells = rows[low], turned[:, low], cells // 2
    return rows
