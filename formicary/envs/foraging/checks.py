"""Whether the loads of a map can be brought home."""

import numpy as np

from formicary.core.checks import Array, InputError
from formicary.envs.foraging.world import NEST
from formicary.envs.grid.rules import OPEN, WALL


def _touches(mask: Array, height: int, width: int, outside: bool) -> Array:
    """By north-west corner, whether a rectangle covers any cell of the mask."""
    from scipy import ndimage

    origin = (-(height // 2), -(width // 2))
    return ndimage.maximum_filter(mask, (height, width), mode="constant", cval=outside, origin=origin)


def leads_home(cells: Array, height: int, width: int) -> Array:
    """By north-west corner, whether a load of this size can be moved from there onto a nest."""
    from scipy import ndimage

    regions = ndimage.label(~_touches(cells == WALL, height, width, True))[0]
    return np.isin(regions, regions[_touches(cells >= NEST, height, width, False)]) & (regions > 0)


def refuse_misplaced(cells: Array, loads: Array) -> None:
    free, ways = cells == OPEN, {}
    for row, column, height, width, weight in loads.tolist():
        load, covered = f"the load at {row},{column}", free[row : row + height, column : column + width]
        if min(height, width, weight) < 1:
            raise InputError(f"{load} must have a height, a width and a weight of at least 1")
        if min(row, column) < 0 or covered.shape != (height, width) or not covered.all():
            raise InputError(f"{load} must lie on open cells of the map, and on no other load")
        covered[:] = False
        if (height, width) not in ways:
            ways[height, width] = leads_home(cells, height, width)
        if not ways[height, width][row, column]:
            raise InputError(
                f"{load}, of {height} x {width} cells, cannot pass the walls on any way to a nest"
            )
