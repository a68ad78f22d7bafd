"""An algorithm of your own. Try it: formicary run --plugin examples/own_algorithm.py --algorithm rank"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

import formicary


@formicary.register("rank")
@dataclass(frozen=True)
class RankBased(formicary.AntAlgorithm):
    """Rank-based Ant System (Bullnheimer, Hartl and Strauss, 1999)."""

    rho: float = 0.1
    ranks: Annotated[int, formicary.Option("rank: the weight of the best walk so far.", least=1)] = 6

    @formicary.compiled  # without this line it runs as plain NumPy
    def update(self, trail, ants):
        trail.evaporate(self.rho)
        for rank, ant in enumerate(np.argsort(ants.costs, kind="mergesort")[: self.ranks - 1], 1):
            trail.deposit(ants.slots[ant], (self.ranks - rank) * trail.quality(ants.costs[ant]))
        slots, cost = ants.best_so_far()
        trail.deposit(slots, self.ranks * trail.quality(cost))


if __name__ == "__main__":
    print(formicary.solve("garden", algorithm="rank", ranks=4, iterations=200))
