"""The greedy-edge tour, from which focused colonies start."""

import numpy as np

from formicary.envs.basics import Array
from formicary.envs.compiled import kernel, signed
from formicary.envs.problem import NONE
from formicary.envs.tsp.costs import edge_lengths
from formicary.envs.tsp.problem import TSP
from formicary.envs.tsp.rules import TourRules

_NEIGHBOURS = 6


@kernel
def _join(tails: Array, heads: Array, symmetric: bool, links: Array, far_end: Array) -> int:
    """Add each edge that joins the ends of two paths; column 1 of `links` is the way out."""
    joined = 0
    for edge in range(len(tails)):
        a, b = tails[edge], heads[edge]
        out = 0 if symmetric and links[a, 1] != NONE else 1
        back = 1 if symmetric and links[b, 0] != NONE else 0
        if a != b and far_end[a] != b and links[a, out] == NONE and links[b, back] == NONE:
            links[a, out], links[b, back] = b, a
            end_a, end_b = far_end[a], far_end[b]
            far_end[end_a], far_end[end_b] = end_b, end_a
            joined += 1
    return joined


@kernel
def _follow(links: Array, city: int, path: Array) -> None:
    previous = NONE
    for position in range(len(links)):
        path[position] = city
        previous, city = city, signed(links[city, int(links[city, 1] != previous)])


def greedy_tour(problem: TSP, rules: TourRules) -> Array:
    """Take edges shortest first; then look again among the loose ends, until one path is left."""
    costs, cities = rules.costs, problem.cities
    links = np.full((cities, 2), NONE, np.int32)
    far_end = np.arange(cities, dtype=np.int32)
    tails, heads = far_end.copy(), rules.candidates[:cities].astype(np.int32)
    paths, neighbours = cities, _NEIGHBOURS
    while paths > 1:
        lengths = edge_lengths(costs, tails[:, None], heads).ravel()
        order = np.argsort(lengths, kind="stable")
        order = order[heads.ravel()[order] != costs.depot]
        joined = _join(tails[order // heads.shape[1]], heads.ravel()[order], costs.symmetric, links, far_end)
        if 10 * joined < paths:  # all the ends want the same few cities
            neighbours *= 2
        paths -= joined
        loose = links == NONE
        if costs.symmetric:
            loose[:] = loose.any(axis=1, keepdims=True)
        tails = np.flatnonzero(loose[:, 1]).astype(np.int32)
        heads = problem.neighbourhood.nearest(tails, np.flatnonzero(loose[:, 0]), neighbours).astype(np.int32)
    path = np.full(len(rules.candidates) + 1, costs.depot, np.int32)
    ends = (links == NONE).any(axis=1) if costs.symmetric else links[:, 0] == NONE
    _follow(links, int(ends.argmax()), path)
    path[-1] = path[0]
    return path
