"""Merging tours by their components: partition crossover (Whitley, Hains and Howe).

The difference between two tours falls into connected components. Each component that shortens the tour
and leaves it one cycle is applied. A component that would split the tour, such as half of a double
bridge, is fused with the component that it interleaves with most, and tried again.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from formicary.agents.tsp.links import links_of
from formicary.agents.tsp.reconnecting import Cuts, leaves_one_cycle, new_cuts, reconnect, root
from formicary.agents.tsp.subtours import ADDED, REMOVED, Draft, join_subtours, new_draft
from formicary.agents.tsp.tour import (
    FORTH,
    Tour,
    adjacent,
    key_of,
    load,
    neighbour,
    new_tour,
    unload,
)
from formicary.core.checks import Array
from formicary.core.compiled import kernel
from formicary.envs.problem import NONE
from formicary.envs.tsp.costs import Costs, distance, edge_lengths, path_length
from formicary.envs.tsp.rules import TourRules

_FUSION_ROUNDS = 6  #: each may halve the number of components
_FEWEST_EDGES_TO_JOIN = 100
_JOINING_SHARE = 0.3  #: of their gain, at most, is spent on joining the subtours of several changes


class Change(NamedTuple):
    """The edges in which one tour differs from another, as rows of tail and head."""

    removed: Array
    added: Array


@kernel
def _missing_edges(path: Array, other: Array, symmetric: bool, successor: Array, edges: Array) -> int:
    for step in range(len(other) - 1):
        successor[other[step]] = other[step + 1]
    count = 0
    for step in range(len(path) - 1):
        a, b = path[step], path[step + 1]
        if successor[a] != b and not (symmetric and successor[b] == a):
            edges[count, 0], edges[count, 1] = a, b
            count += 1
    return count


@kernel
def _label_components(edges: Array, parent: Array, labels: Array) -> None:
    for edge in range(len(edges)):
        parent[edges[edge, 0]], parent[edges[edge, 1]] = edges[edge, 0], edges[edge, 1]
    for edge in range(len(edges)):
        parent[root(parent, edges[edge, 0])] = root(parent, edges[edge, 1])
    for edge in range(len(edges)):
        labels[edge] = root(parent, edges[edge, 0])


@kernel
def _try_components(
    costs: Costs, tour: Tour, change: Change, bounds: Array, least_gain: float, cuts: Cuts, places: Array
) -> int:
    """Apply and count the good components. For each that would split the tour, note where its cuts lie."""
    applied = 0
    for component in range(len(bounds) - 1):
        first, last = bounds[component], bounds[component + 1]
        removed, added = change.removed[first:last], change.added[first:last]
        gain, intact = 0.0, True
        for edge in range(len(removed)):
            a, b = removed[edge, 0], removed[edge, 1]
            intact &= adjacent(tour, a, b) if costs.symmetric else neighbour(tour, a, FORTH) == b
            gain += distance(costs, a, b) - distance(costs, added[edge, 0], added[edge, 1])
        if not intact:
            continue
        if not leaves_one_cycle(tour, costs.symmetric, removed, added, cuts):
            for edge in range(first, last):
                places[edge] = 0
        elif gain >= least_gain:
            reconnect(tour, len(removed), cuts)
            applied += 1
    for edge in range(len(places)):
        if places[edge] != NONE:
            places[edge] = key_of(tour, change.removed[edge, 0])
    return applied


@kernel
def _join_and_apply(rules: Any, tour: Tour, links: Array, draft: Draft, most_cost: float) -> bool:
    if join_subtours(rules, tour, links, draft, most_cost) == -np.inf:
        return False
    count = draft.counts[ADDED]
    removed, added = draft.edges[REMOVED, :count], draft.edges[ADDED, :count]
    if count:
        leaves_one_cycle(tour, rules.costs.symmetric, removed, added, draft.cuts)
        reconnect(tour, count, draft.cuts)
    return True


def _fuse(labels: Array, places: Array, cities: int) -> Array:
    """New labels, by old label, that pair up the components whose cuts alternate most often."""
    along = labels[np.argsort(places, kind="stable")].astype(np.int64)
    following = np.roll(along, -1)
    codes = np.minimum(along, following) * cities + np.maximum(along, following)
    pairs, meetings = np.unique(codes[along != following], return_counts=True)
    renamed, taken = np.arange(cities, dtype=np.int32), set()
    for pair in pairs[np.argsort(-meetings, kind="stable")].tolist():
        a, b = divmod(pair, cities)
        if a not in taken and b not in taken:
            renamed[b] = a
            taken |= {a, b}
    return renamed


class Merger:
    """Compares and merges the tours of one problem, each given as a closed path."""

    def __init__(self, costs: Costs, cities: int, rules: TourRules | None = None) -> None:
        """With `rules`, changes that together split the tour can be kept, and the subtours joined."""
        self._costs, self._cities, self._rules = costs, cities, rules
        self._tour = new_tour(cities)
        self._scratch = np.zeros(cities, np.int32)
        self._edges = np.zeros((cities, 2), np.int32)
        self._cuts = new_cuts(cities)

    def length(self, path: Array) -> float:
        return path_length(self._costs, path)

    def difference(self, old: Array, new: Array) -> Change:
        def missing(path: Array, other: Array) -> Array:
            count = _missing_edges(path, other, self._costs.symmetric, self._scratch, self._edges)
            return self._edges[:count].copy()

        if np.array_equal(old, new):
            return Change(self._edges[:0].copy(), self._edges[:0].copy())
        return Change(missing(old, new), missing(new, old))

    def merge_changes(self, base: Array, leading: Change, others: Sequence[Change]) -> Array:
        """`base` with all of the leading change, and then the good components of the others."""
        if not any(len(change.added) for change in (leading, *others)):
            return base
        load(self._tour, base)
        for change in () if self._apply_together(base, leading, others) else (leading, *others):
            # Most changes fit whole, and then none of their components can be lost.
            if not self._apply_whole(change, -np.inf if change is leading else 0.0):
                self._apply_good_components(change)
        merged = np.empty_like(base)
        unload(self._tour, merged)
        return merged

    def merge_tours(self, paths: Sequence[Array]) -> Array:
        """The shortest tour, improved by the good components of the others."""
        merged, *others = sorted(paths, key=self.length)
        for other in others:
            load(self._tour, merged)
            self._apply_good_components(self.difference(merged, other))
            merged = np.empty_like(merged)
            unload(self._tour, merged)
        return merged

    def _apply_whole(self, change: Change, least_gain: float) -> bool:
        return (
            not len(change.removed)
            or self._try(change, np.array([0, len(change.removed)]), least_gain)[0] > 0
        )

    def _try(self, change: Change, bounds: Array, least_gain: float) -> tuple[int, Array]:
        places = np.full(len(change.removed), NONE, np.int64)
        return _try_components(
            self._costs, self._tour, change, bounds, least_gain, self._cuts, places
        ), places

    def _apply_together(self, base: Array, leading: Change, others: Sequence[Change]) -> bool:
        """Large changes of different edges, as areas make. Together they may leave several cycles."""
        whole = Change(*map(np.concatenate, zip(leading, *others, strict=True)))
        if self._rules is None or len(whole.added) < len(leading.added) + _FEWEST_EDGES_TO_JOIN:
            return False
        edges = whole.removed.astype(int)  # an edge that two have added is a subtour like any other
        tails, heads = (np.sort(edges) if self._costs.symmetric else edges).T
        if len(np.unique(tails * self._cities + heads)) < len(tails):
            return False
        gain = sum(
            edge_lengths(self._costs, *old.T).sum() - edge_lengths(self._costs, *new.T).sum()
            for old, new in others
        )
        count = len(whole.removed)
        draft = new_draft(self._cuts, count)
        draft.edges[:, :count], draft.counts[:] = whole, count
        return gain > 0 and _join_and_apply(
            self._rules, self._tour, links_of(base), draft, _JOINING_SHARE * gain
        )

    def _apply_good_components(self, change: Change) -> None:
        edges = np.concatenate(change)
        all_labels = np.empty(len(edges), np.int32)
        _label_components(edges, self._scratch, all_labels)
        # A component has as many added edges as removed ones, so sorting by label lines them up.
        labels, added_labels = all_labels.reshape(2, -1)
        for _ in range(_FUSION_ROUNDS):
            if not len(labels):
                return
            order = np.argsort(labels, kind="stable")
            change = Change(change.removed[order], change.added[np.argsort(added_labels, kind="stable")])
            labels = labels[order]
            bounds = np.flatnonzero(np.diff(labels, prepend=NONE, append=NONE))
            _, places = self._try(change, bounds, 0.0)
            waiting = places != NONE
            change, labels = Change(change.removed[waiting], change.added[waiting]), labels[waiting]
            if len(bounds) == 2 or not len(labels):
                return
            labels = added_labels = _fuse(labels, places[waiting], self._cities)[labels]
