"""Which members of a population survive: Segura's replacement by the best that is not penalised."""

import numpy as np

from formicary.core.checks import Array
from formicary.core.compiled import kernel


@kernel
def _select_apart(slots: Array, cap: int, nearest: Array, taken: Array) -> None:
    """Again and again the first row that keeps its distance from those taken, or else the farthest. `nearest`
    begins as that distance."""
    for turn in range(len(taken)):
        chosen = 0
        for row in range(len(slots)):
            chosen = row if nearest[row] > nearest[chosen] else chosen
        taken[turn], nearest[chosen] = chosen, -1
        for row in range(len(slots)):
            distance = 0
            for entry in range(slots.shape[1] * (nearest[row] > 0)):
                distance += min(abs(slots[row, entry] - slots[chosen, entry]), cap)
            nearest[row] = min(nearest[row], distance)


def survivors(costs: Array, features: Array, count: int, spacing: float, cap: int = 1) -> list[int]:
    """The best first. Two members are as far apart as their features are, of which each counts up to `cap`.
    Of equals the later comes first, so that the population drifts along a plateau."""
    order = np.lexsort((-np.arange(len(costs)), costs))
    taken = np.zeros(min(count, len(order)), int)
    _select_apart(features[order], cap, np.full(len(order), 1 + int(spacing)), taken)
    return order[taken].tolist()
