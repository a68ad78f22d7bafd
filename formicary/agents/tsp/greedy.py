"""Greedy-edge tours, from which a focused colony's members start."""

import numpy as np

from formicary.agents.tsp.links import has_link, path_of, tie
from formicary.agents.tsp.tour import BACK, FORTH
from formicary.core.checks import Array
from formicary.core.compiled import kernel
from formicary.envs.problem import NONE
from formicary.envs.tsp.costs import edge_lengths, rising_order
from formicary.envs.tsp.neighbours import Neighbourhood
from formicary.envs.tsp.rules import TourRules

_NEIGHBOURS = 6  #: loose ends that each looks at, at first


@kernel
def _join(
    symmetric: bool, dummy: int, tails: Array, heads: Array, order: Array, links: Array, far_end: Array
) -> int:
    """Add each edge that joins the ends of two paths."""
    joined = 0
    for index in range(len(order)):
        row, rank = divmod(order[index], heads.shape[1])
        a, b = tails[row], heads[row, rank]
        if b == dummy:
            continue
        loose = has_link(links, symmetric, a, NONE, FORTH) and has_link(links, symmetric, b, NONE, BACK)
        if loose and a != b and far_end[a] != b:
            tie(links, symmetric, a, b)
            end_a, end_b = far_end[a], far_end[b]
            far_end[end_a], far_end[end_b] = end_b, end_a
            joined += 1
    return joined


def greedy_tour(neighbourhood: Neighbourhood, rules: TourRules, generator: np.random.Generator) -> Array:
    """Take edges shortest first; then look again among the loose ends, until one path is left.

    Each edge is taken to be up to twice its length, at random, so that no two tours are alike.
    """
    costs, cities = rules.costs, neighbourhood.cities
    # The dummy node takes part only through its fixed edges.
    nodes = cities + int(len(costs.fixed) > cities and costs.fixed[cities].max() != NONE)
    links, far_end = np.full((nodes, 2), NONE, np.int32), np.arange(nodes, dtype=np.int32)
    tails = np.flatnonzero(costs.fixed[:, FORTH] != NONE).astype(np.int32)
    fixed = _join(
        costs.symmetric, NONE, tails, costs.fixed[tails, FORTH, None], np.arange(len(tails)), links, far_end
    )
    tails, heads = np.arange(cities, dtype=np.int32), rules.candidates[:cities].astype(np.int32)
    paths, neighbours = nodes - fixed, _NEIGHBOURS
    while paths > 1:
        lengths = edge_lengths(costs, tails[:, None], heads).ravel()
        lengths *= 1 + generator.random(len(lengths))
        joined = _join(costs.symmetric, costs.dummy, tails, heads, rising_order(lengths), links, far_end)
        if 10 * joined < paths:  # all the ends want the same few cities
            neighbours *= 2
        paths -= joined
        if paths == 1:
            break
        loose = links[:cities] == NONE
        if costs.symmetric:
            loose[:] = loose.any(axis=1, keepdims=True)
        tails = np.flatnonzero(loose[:, FORTH]).astype(np.int32)
        open_heads = np.flatnonzero(loose[:, BACK])
        heads = neighbourhood.nearest(tails, open_heads, neighbours).astype(np.int32)
    ends = (links == NONE).any(axis=1) if costs.symmetric else links[:, BACK] == NONE
    path = path_of(links, int(ends.argmax()))
    return path if costs.dummy < nodes else np.insert(path, cities, costs.dummy)
