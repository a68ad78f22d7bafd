"""Positions on a plane for places of which only the distances are known."""

import numpy as np

from formicary.core.checks import Array

NOTE = "The places are laid out to fit their distances, which they do only roughly."
_PIVOTS, _WIDEST_RANGE = 200, 1e4


def on_plane(distances: Array) -> Array:
    """By classical scaling on the distances from some of the places (Brandes and Pich's pivot MDS)."""
    pivots = np.arange(0, len(distances), -(-len(distances) // _PIVOTS))
    if distances.max() < np.inf:
        apart = distances[:, pivots] + distances[pivots].T
    else:
        from scipy.sparse import csgraph, csr_array

        present = np.nonzero(np.isfinite(distances))
        graph = csr_array((distances[present], present), distances.shape)
        apart = csgraph.dijkstra(graph, directed=False, indices=pivots).T
    apart[pivots, np.arange(len(pivots))] = 0
    farthest = apart.max(where=apart < np.inf, initial=0) or 1
    if farthest > _WIDEST_RANGE * np.median(apart.min(axis=0, where=apart > 0, initial=np.inf)):
        # Penalties would press all else into a point, so only the order of the distances counts.
        apart, farthest = np.searchsorted(np.sort(apart, axis=None), apart), apart.size
    squares = np.minimum(apart / farthest, 1) ** 2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1)[:, None] + squares.mean()
    vectors, values, _ = np.linalg.svd(centred, full_matrices=False)
    return np.pad(vectors * np.sqrt(values), ((0, 0), (0, 1)))[:, :2]
