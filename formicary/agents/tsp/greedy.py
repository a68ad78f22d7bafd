"""Greedy-edge tours, from which a focused colony's members start."""

import numpy as np

from formicary.agents.tsp.links import has_link, path_of, tie
from formicary.agents.tsp.tour import BACK, FORTH
from formicary.core.checks import Array
from formicary.core.compiled import kernel
from formicary.envs.problem import NONE
from formicary.envs.tsp.costs import Costs, edge_lengths
from formicary.envs.tsp.problem import TSP
from formicary.envs.tsp.rules import TourRules

_NEIGHBOURS = 6  #: loose ends that each looks at, at first


@kernel
def _join(costs: Costs, tails: Array, heads: Array, order: Array, links: Array, far_end: Array) -> int:
    """Add each edge that joins the ends of two paths."""
    joined, symmetric = 0, costs.symmetric
    for index in range(len(order)):
        row, rank = divmod(order[index], heads.shape[1])
        a, b = tails[row], heads[row, rank]
        if b == costs.dummy:
            continue
        loose = has_link(links, symmetric, a, NONE, FORTH) and has_link(links, symmetric, b, NONE, BACK)
        if loose and a != b and far_end[a] != b:
            tie(links, symmetric, a, b)
            end_a, end_b = far_end[a], far_end[b]
            far_end[end_a], far_end[end_b] = end_b, end_a
            joined += 1
    return joined


def _rising_order(lengths: Array) -> Array:
    """Ten times as quick as a stable argsort: each length carries its index in its lowest bits."""
    mask = (1 << len(lengths).bit_length()) - 1
    return np.sort(lengths.view(np.int64) & ~mask | np.arange(len(lengths))) & mask


def greedy_tour(problem: TSP, rules: TourRules, generator: np.random.Generator) -> Array:
    """Take edges shortest first; then look again among the loose ends, until one path is left.

    Each edge is taken to be up to twice its length, at random, so that no two tours are alike.
    """
    costs, cities = rules.costs, problem.cities
    links = np.full((cities, 2), NONE, np.int32)
    far_end = np.arange(cities, dtype=np.int32)
    tails, heads = far_end.copy(), rules.candidates[:cities].astype(np.int32)
    paths, neighbours = cities, _NEIGHBOURS
    while paths > 1:
        lengths = edge_lengths(costs, tails[:, None], heads).ravel()
        lengths *= 1 + generator.random(len(lengths))
        joined = _join(costs, tails, heads, _rising_order(lengths), links, far_end)
        if 10 * joined < paths:  # all the ends want the same few cities
            neighbours *= 2
        paths -= joined
        loose = links == NONE
        if costs.symmetric:
            loose[:] = loose.any(axis=1, keepdims=True)
        tails = np.flatnonzero(loose[:, FORTH]).astype(np.int32)
        open_heads = np.flatnonzero(loose[:, BACK])
        heads = problem.neighbourhood.nearest(tails, open_heads, neighbours).astype(np.int32)
    ends = (links == NONE).any(axis=1) if costs.symmetric else links[:, BACK] == NONE
    path = path_of(links, int(ends.argmax()))
    if costs.dummy == NONE:
        return path
    return problem.solution_of(problem.route(np.insert(path, cities, costs.dummy)))  # with its ends in place
