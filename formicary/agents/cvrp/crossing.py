"""Several annealed solutions, and children that take the routes of one region from another of them."""

from typing import Any

import numpy as np

from formicary.agents.cvrp.merging import Part, merged
from formicary.agents.diversity import survivors
from formicary.core.checks import Array
from formicary.envs.cvrp.routes import Routes
from formicary.envs.tsp.costs import edge_lengths

_SHARES_OF_ROUTES, _MOST_ROUTES = (0.15, 0.6), 40  #: the former of at most the latter
_FEWEST_SEEDS = 30
_SPACING = 0.05  #: the share of the customers in whose neighbours two members must differ


class Population:
    def __init__(self, problem: Any, walks: Any = ()) -> None:
        self.problem, self.members = problem, list[Routes]()
        self._costs, self._neighbours = list[float](), list[Array]()
        for walk in walks:
            self.admit(Routes.of_walk(problem, walk))

    def __len__(self) -> int:
        return len(self.members)

    def admit(self, routes: Routes) -> None:
        self.members.append(routes)
        self._costs.append(routes.cost)
        self._neighbours.append(routes.links().sum(axis=0, dtype=np.int32))

    def select(self, count: int) -> None:
        rows = survivors(
            np.array(self._costs), np.array(self._neighbours), count, _SPACING * self.problem.customers
        )
        for column in (self.members, self._costs, self._neighbours):
            column[:] = [column[row] for row in rows]  # type: ignore[misc]

    def cross(self, area: Array, generator: np.random.Generator) -> tuple[Routes, Array, Array]:
        """Return one parent; the child's giant tour; and the stops around which that needs mending. What is
        left of the parent's torn routes stays in place (after Nagata and Kobayashi's route exchange)."""
        problem, depot = self.problem, self.problem.depot
        base, guide = (self.members[row] for row in generator.permutation(len(self))[:2])
        away = edge_lengths(problem.stops.costs, generator.choice(area, 1), np.arange(problem.customers + 1))
        count = max(1, int(generator.uniform(*_SHARES_OF_ROUTES) * min(len(guide), _MOST_ROUTES)))
        remoteness = np.add.reduceat(away[guide.tour] * (guide.tour != depot), guide.starts) / (
            guide.sizes - 1
        )
        part = guide.part(np.isin(np.arange(len(guide)), np.argsort(remoteness, kind="stable")[:count]))
        moved = np.isin(base.tour, part, kind="table") & (base.tour != depot)
        tour = np.concatenate([part, base.tour[~moved]])
        child = Routes(problem, tour[(tour != depot) | (np.roll(tour, -1) != depot)])
        # Routes beyond the fleet are joined to others, the lightest first.
        joined = 1 + np.argsort(child.loads[1:], kind="stable")[: max(0, len(child) - problem.fleet.vehicles)]
        losses = np.add.reduceat(moved, base.starts)
        torn = base.part((losses > 0) & (losses < base.sizes - 1))
        near = np.argsort(away, kind="stable")[: _FEWEST_SEEDS * (len(torn) < _FEWEST_SEEDS)]
        return base, np.delete(child.tour, child.starts[joined]), np.concatenate([torn, near])


def best_of_both(child: Routes, parent: Routes) -> Routes:
    """The cheaper routes of each group that serves the same customers, if that is better than the parent."""
    if child.broken.any() or parent.broken.any():
        return child
    own, other = (Part(each.tour, np.zeros(len(each.tour))) for each in (child, parent))
    both = Routes(child.problem, merged(child.problem, other, [own, other]).tour)
    return both if both.cost < min(parent.cost, child.cost) else child
