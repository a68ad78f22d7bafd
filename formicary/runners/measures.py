"""Measures of how far colonies have converged, and of how much they differ."""

from collections.abc import Sequence

import numpy as np

from formicary.core.checks import Array


def entropy(choices: Array) -> float:
    """In bits, as a mean over the rows. A row without pheromone counts as an even choice."""
    levels = np.where(choices.any(axis=1, keepdims=True), choices, 1).astype(float)
    shares = levels / levels.sum(axis=1, keepdims=True)
    return float(
        0 - (shares * np.log2(shares, out=np.zeros_like(shares), where=shares > 0)).sum(axis=1).mean()
    )


def branching(choices: Array, share: float) -> float:
    """Gambardella and Dorigo's lambda-branching factor, as a mean over the rows."""
    lowest, highest = choices.min(axis=1, keepdims=True), choices.max(axis=1, keepdims=True)
    return float((choices - lowest >= share * (highest - lowest)).sum(axis=1).mean())


def unshared(components: Sequence[Array]) -> Array:
    """For each two solutions, the share of the larger one's components that the other lacks."""
    from scipy.sparse import csr_array

    _, numbers = np.unique(np.concatenate(components), axis=0, return_inverse=True)
    owners = np.repeat(np.arange(len(components)), list(map(len, components)))
    held = csr_array((np.ones(len(owners)), (owners, numbers)), (len(components), len(owners) + 1)).sign()
    common = (held @ held.T).toarray()
    larger = np.maximum.outer(common.diagonal(), common.diagonal())
    return (larger - common) / np.maximum(larger, 1)


def correlation_distances(tables: Array) -> Array:
    """One minus the correlation of each two rows. One that is flat is like other flat ones alone."""
    flat = np.ptp(tables, axis=1) == 0
    centred = (tables - tables.mean(axis=1, keepdims=True, dtype=float)) * ~flat[:, None]
    units = centred / np.where(flat, 1, np.linalg.norm(centred, axis=1))[:, None]
    distances = np.clip(1 - units @ units.T - np.outer(flat, flat), 0, 2)
    np.fill_diagonal(distances, 0)
    return distances
