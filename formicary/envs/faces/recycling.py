"""Memory for large observations. Asking the system for it at every step can halve a batch's speed."""

import sys

import numpy as np

from formicary.core.checks import Array

_MOST_KEPT = 3


class Recycler:
    def __init__(self, kind: np.dtype) -> None:
        self._kind = kind
        self._blocks = [np.empty(0)]  # the first is never handed out, and shows the count of an unused one

    def block(self) -> Array:
        """One to which nothing refers any more, not even a view."""
        unused, *counts = map(sys.getrefcount, self._blocks)
        if unused in counts:
            return self._blocks[1 + counts.index(unused)]
        self._blocks[1:] = np.empty((), self._kind), *self._blocks[1:_MOST_KEPT]
        return self._blocks[1]
