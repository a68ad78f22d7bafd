"""Putting together the routes that several colonies have changed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from formicary.core.checks import Array
from formicary.envs.cvrp.problem import CVRP
from formicary.envs.cvrp.routes import Routes


class Part(NamedTuple):
    """Some routes, and the price that each entry's route pays for passing its limits."""

    tour: Array
    prices: Array


def _priced_lengths(routes: Routes, prices: Array) -> Array:
    fleet = routes.problem.fleet
    overlength = fleet.capacity * (routes.lengths > fleet.longest_route)
    return routes.lengths + prices[routes.starts + 1] * ((routes.loads - fleet.capacity).clip(0) + overlength)


def _components(old: Array, new: Array) -> tuple[Array, Array, Array]:
    """Given each customer's old and new route: the old routes, their components, and those of the new ones.

    In a component both serve the same customers, so either can stand for the other.
    """
    replaced, rows = np.unique(old, return_inverse=True)
    size = len(replaced) + new[-1] + 1
    graph = sparse.coo_array((np.ones(len(new), bool), (rows, len(replaced) + new)), (size, size))
    labels = sparse.csgraph.connected_components(graph, directed=False)[1]
    return replaced, labels[: len(replaced)], labels[len(replaced) :]


def merged(problem: CVRP, agreed: Part, changes: Sequence[Part]) -> Part:
    """Each change replaces whole routes of the `agreed`. Where two overlap, the cheaper routes stand."""
    tour, prices = map(np.concatenate, zip(agreed, *changes, strict=True))
    pool = Routes(problem, tour)
    changed = np.bincount(tour[len(agreed.tour) :], minlength=problem.customers + 1)
    changed[problem.depot] = 0
    if changed.max() <= 1:  # as with areas
        standing = np.repeat(changed[tour[pool.starts + 1]] == 0, pool.sizes)
        standing[len(agreed.tour) :] = True
        return Part(tour[standing], prices[standing])
    # Annealing must be free to go uphill, so any change beats what was agreed.
    costs = np.where(pool.starts < len(agreed.tour), np.inf, _priced_lengths(pool, prices))
    route_of, sizes, end = np.zeros(problem.customers + 1, int), pool.sizes - 1, len(agreed.tour)
    route_of[agreed.tour] = pool.numbers[:end]
    for change in changes:
        begin, end = end, end + len(change.tour)
        served = change.tour != problem.depot
        customers, new = change.tour[served], pool.numbers[begin:end][served]
        if not len(new):
            continue
        replaced, old_labels, new_labels = _components(route_of[customers], new - new[0])
        offered = slice(new[0], new[-1] + 1)
        whole = np.bincount(old_labels, sizes[replaced]) == np.bincount(new_labels, sizes[offered])
        cheaper = np.bincount(new_labels, costs[offered]) < np.bincount(old_labels, costs[replaced])
        taken = (whole & cheaper)[new_labels[new - new[0]]]
        route_of[customers[taken]] = new[taken]
    standing = np.isin(pool.numbers, np.delete(route_of, problem.depot), kind="table")
    return Part(tour[standing], prices[standing])
