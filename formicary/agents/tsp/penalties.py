"""Held and Karp's penalties on the candidate edges of any number of cities.

A penalty on a city adds the same to every tour. Chosen so that the shortest spanning tree is nearly a path,
penalties give local search a slope on the plateaus of a lattice.
"""

from typing import NamedTuple

import numpy as np

from formicary.core.checks import Array
from formicary.core.compiled import kernel, signed, unsigned
from formicary.envs.problem import NONE
from formicary.envs.tsp.costs import edge_lengths
from formicary.envs.tsp.fixed_edges import FORTH
from formicary.envs.tsp.neighbours import nearest_first
from formicary.envs.tsp.rules import TourRules

_STEPS, _FIRST_STEP, _LAST_STEP = 100, 0.2, 0.005  # in distances to a city's near neighbours
_NEAR = 4
_MOMENTUM = 0.5  #: the weight of the previous direction, which damps zigzags


class _Forest(NamedTuple):
    """Work space. Rows of `edges` hold the trees of an edge's two ends, and then its cities."""

    edges: Array
    lengths: Array
    shortest: Array  #: by tree, the length of its shortest edge
    labels: Array  #: rows by tree: that edge, the tree that it joins, and its new number


@kernel
def _count_degrees(ends: Array, plain: Array, penalties: Array, forest: _Forest, degrees: Array) -> None:
    """Add those of the minimum spanning forest, by Boruvka's method."""
    edges, lengths, shortest, labels = forest
    count, trees = len(ends), len(penalties)
    for edge in range(count):
        a, b = ends[edge, 0], ends[edge, 1]
        edges[edge, 0], edges[edge, 1], edges[edge, 2], edges[edge, 3] = a, b, a, b
        lengths[edge] = plain[edge] + penalties[a] + penalties[b]
    while count:
        for tree in range(trees):
            shortest[tree], labels[tree, 1] = np.inf, tree
        for edge in range(count):
            for end in range(2):
                if lengths[edge] < shortest[edges[edge, end]]:
                    shortest[edges[edge, end]], labels[edges[edge, end], 0] = lengths[edge], edge
        merged = 0
        for tree in range(trees):
            row = unsigned(labels[tree, 0])
            other = signed(edges[row, 0]) + signed(edges[row, 1]) - tree if shortest[tree] < np.inf else tree
            if other == tree or (other > tree and labels[other, 0] == labels[tree, 0]):
                labels[tree, 2], merged = merged, merged + 1
            else:
                labels[tree, 1] = other
                degrees[edges[row, 2]] += 1
                degrees[edges[row, 3]] += 1
        for tree in range(trees):
            root = labels[tree, 1]
            while labels[root, 1] != root:
                root = labels[root, 1]
            labels[tree, 1], labels[tree, 2] = root, labels[root, 2]
        kept = unsigned(0)
        for edge in range(count):
            a, b = labels[edges[edge, 0], 2], labels[edges[edge, 1], 2]
            edges[kept, 0], edges[kept, 1], edges[kept, 2], edges[kept, 3] = (
                a,
                b,
                edges[edge, 2],
                edges[edge, 3],
            )
            lengths[kept] = lengths[edge]
            kept += unsigned(a != b)
        count, trees = signed(kept), merged


def penalised(rules: TourRules) -> TourRules:
    """For symmetric costs. Each city keeps its candidates, in a new order."""
    costs, nodes = rules.costs, len(rules.candidates)
    tails, heads = np.arange(nodes)[:, None], rules.candidates.astype(np.int64)
    pairs = np.unique(np.minimum(tails, heads) * nodes + np.maximum(tails, heads), sorted=True)
    ends = np.column_stack(np.divmod(pairs, nodes))
    ends = ends[ends[:, 1] != costs.dummy]
    plain, scales = edge_lengths(costs, *ends.T), rules.lengths[:, :_NEAR].mean(axis=1)
    plain *= 1 + 1e-6 * np.random.default_rng(0).random(len(plain))  # breaks ties
    fixed = np.flatnonzero(costs.fixed[:, FORTH] != NONE)
    ends = np.vstack([ends, np.column_stack([fixed, costs.fixed[fixed, FORTH]])]).astype(np.uint32)
    plain = np.append(plain, np.full(len(fixed), -np.inf))
    forest = _Forest(
        np.zeros((len(ends), 4), np.uint32), plain.copy(), np.zeros(nodes), np.zeros((nodes, 3), np.uint32)
    )
    penalties, direction = np.zeros((2, nodes))
    for step in np.geomspace(_FIRST_STEP, _LAST_STEP, _STEPS):
        excess = np.full(nodes, -2.0)
        _count_degrees(ends, plain, penalties, forest, excess)
        direction += (1 - _MOMENTUM) * (excess - direction)
        penalties += step * scales * direction
    costs = costs._replace(penalties=penalties - penalties.min())
    candidates, lengths = nearest_first(costs, rules.candidates)
    return rules._replace(costs=costs, candidates=candidates, lengths=lengths)
