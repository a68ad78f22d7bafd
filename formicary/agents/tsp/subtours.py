"""Joining the subtours into which a change has broken a tour, each by its cheapest exchange of two edges."""

from typing import NamedTuple

import numpy as np

from formicary.agents.tsp.links import cut, rewire, tie
from formicary.agents.tsp.reconnecting import Cuts, far_port, leaves_one_cycle
from formicary.agents.tsp.tour import BACK, FORTH, Tour, key_of, link
from formicary.core.checks import Array
from formicary.core.compiled import helper, routine, signed, unsigned
from formicary.envs.problem import NONE
from formicary.envs.tsp.costs import distance, is_fixed
from formicary.envs.tsp.rules import TourRules, candidate_length

REMOVED, ADDED = 0, 1
_MOST_SCANNED = 32  #: cuts; among more, one is found by bisection
_FARTHEST_LOOK = 100  #: cities from a cut; a cheap exchange almost always lies near one


class Draft(NamedTuple):
    """A change that is being tried. Path i of the tour is the one that ends at cut i."""

    edges: Array  #: by REMOVED or ADDED, rows of tail and head
    counts: Array  #: how many of those rows are in use
    cuts: Cuts
    subtour_of: Array  #: by path
    sizes: Array  #: by subtour, in cities; 0 once it has joined another
    exchange: Array  #: four cities


class _Broken(NamedTuple):
    """A tour, its links as a draft leaves them, and how many cuts that draft began with."""

    tour: Tour
    links: Array
    draft: Draft
    cuts: int


def new_draft(cuts: Cuts, most_cuts: int) -> Draft:
    subtour_of, sizes = np.zeros((2, most_cuts), np.int32)
    counts, exchange = np.zeros(2, np.int64), np.zeros(4, np.int64)
    edges = np.zeros((2, 3 * most_cuts, 2), np.int32)  # each subtour brings two more
    return Draft(edges, counts, cuts, subtour_of, sizes, exchange)


@helper
def _position(cuts: Cuts, index: int) -> int:
    return cuts.order[index] >> 33


@helper
def _path_size(cuts: Cuts, count: int, path: int, cities: int) -> int:
    before = _position(cuts, path - 1) if path else _position(cuts, count - 1) - cities
    return _position(cuts, path) - before


@helper
def _path_at(port: int, count: int) -> int:
    return (far_port(port, count) if port & 1 else port) >> 1


@helper
def _path_holding(tour: Tour, cuts: Cuts, count: int, city: int) -> int:
    position, path, beyond = key_of(tour, city) >> 1, 0, count
    while beyond - path > _MOST_SCANNED:
        middle = (path + beyond) >> 1
        path, beyond = (middle, beyond) if _position(cuts, middle) < position else (path, middle)
    for index in range(path, beyond):
        path += _position(cuts, unsigned(index)) < position
    return path if path < count else 0


@helper
def _label_subtours(draft: Draft, count: int, cities: int) -> int:
    subtours = 0
    for path in range(count):
        draft.subtour_of[path] = NONE
    for first in range(count):
        if draft.subtour_of[first] == NONE:
            draft.sizes[subtours], port = 0, 2 * first
            for _ in range(count):
                path = _path_at(port, count)
                if draft.subtour_of[path] != NONE:
                    break
                draft.subtour_of[path] = subtours
                draft.sizes[subtours] += _path_size(draft.cuts, count, path, cities)
                port = far_port(draft.cuts.mate[port], count)
            subtours += 1
    return subtours


@helper
def _cheaper_at(rules: TourRules, broken: _Broken, subtour: int, a: int, cheapest: float) -> float:
    """Note any cheaper exchange in which a-b and d-c become a-c and d-b, with c outside the subtour."""
    tour, links, draft, count = broken
    costs, row = rules.costs, unsigned(a)
    longest = distance(costs, a, links[row, FORTH])
    if costs.symmetric:
        longest = max(longest, distance(costs, a, links[row, BACK]))
    for rank in range(rules.candidates.shape[1]):
        # An exchange has two new edges, so the better of them accounts for at most half of its cost.
        if candidate_length(rules, a, rank) - longest >= cheapest / 2:
            break
        c = signed(rules.candidates[row, rank])
        if draft.subtour_of[_path_holding(tour, draft.cuts, count, c)] == subtour:
            continue
        for side in range(int(not costs.symmetric), 2):
            b = signed(links[row, side])
            opened = candidate_length(rules, a, rank) - distance(costs, a, b)
            for other_side in range(1 + costs.symmetric):
                d = signed(links[unsigned(c), other_side])
                cost = opened + distance(costs, d, b) - distance(costs, d, c)
                if cost < cheapest and not (is_fixed(costs, a, b) or is_fixed(costs, c, d)):
                    cheapest = cost
                    draft.exchange[0], draft.exchange[1], draft.exchange[2], draft.exchange[3] = a, b, c, d
    return cheapest


@helper
def _cheapest_exchange(rules: TourRules, broken: _Broken, subtour: int, limit: float) -> float:
    """Look along the subtour from each of its cuts; a long path is not searched to its middle."""
    tour, links, draft, count = broken
    for port in range(2 * count):
        path = _path_at(port, count)
        if draft.subtour_of[path] == subtour:
            city, side = signed(draft.cuts.city_at[port]), port & 1
            half = (_path_size(draft.cuts, count, path, len(links)) + side) >> 1
            for _ in range(min(half, _FARTHEST_LOOK)):
                limit = _cheaper_at(rules, broken, subtour, city, limit)
                city = link(tour, city, key_of(tour, city), side)
    return limit


@routine
def _note_edge(draft: Draft, symmetric: bool, kind: int, tail: int, head: int) -> None:
    """To remove an edge that the draft has added, or the reverse, takes it off the list."""
    opposite = draft.edges[1 - kind]
    for edge in range(draft.counts[1 - kind]):
        a, b = opposite[edge, 0], opposite[edge, 1]
        if (a == tail and b == head) or (symmetric and a == head and b == tail):
            draft.counts[1 - kind] -= 1
            last = draft.counts[1 - kind]
            opposite[edge, 0], opposite[edge, 1] = opposite[last, 0], opposite[last, 1]
            return
    draft.edges[kind, draft.counts[kind], 0], draft.edges[kind, draft.counts[kind], 1] = tail, head
    draft.counts[kind] += 1


@helper
def _make_exchange(links: Array, symmetric: bool, draft: Draft) -> None:
    a, b, c, d = draft.exchange[0], draft.exchange[1], draft.exchange[2], draft.exchange[3]
    for tail, head in ((a, b), (d, c)):
        cut(links, symmetric, tail, head)
        _note_edge(draft, symmetric, REMOVED, tail, head)
    for tail, head in ((a, c), (d, b)):
        tie(links, symmetric, tail, head)
        _note_edge(draft, symmetric, ADDED, tail, head)


@routine
def join_subtours(rules: TourRules, tour: Tour, links: Array, draft: Draft, gain: float) -> float:
    """Extend a draft until it leaves one cycle, and return what remains of its gain.

    It gives up, with -inf, once that would be a loss. `links` holds the same tour as `tour`, and is left so.
    """
    symmetric, count = rules.costs.symmetric, draft.counts[REMOVED]
    removed, added = draft.edges[REMOVED], draft.edges[ADDED]
    if leaves_one_cycle(tour, symmetric, removed[:count], added[:count], draft.cuts):
        return gain
    subtours = _label_subtours(draft, count, len(links))
    rewire(links, symmetric, removed[:count], added[:count])
    for _ in range(subtours - 1):
        smallest = NONE
        for subtour in range(subtours):
            if draft.sizes[subtour] and (smallest == NONE or draft.sizes[subtour] < draft.sizes[smallest]):
                smallest = subtour
        limit = gain + rules.costs.tolerance
        cost = _cheapest_exchange(rules, _Broken(tour, links, draft, count), smallest, limit)
        if cost == limit:
            gain = -np.inf
            break
        gain -= cost
        joined = draft.subtour_of[_path_holding(tour, draft.cuts, count, draft.exchange[2])]
        for path in range(count):
            if draft.subtour_of[path] == smallest:
                draft.subtour_of[path] = joined
        draft.sizes[joined] += draft.sizes[smallest]
        draft.sizes[smallest] = 0
        _make_exchange(links, symmetric, draft)
    rewire(links, symmetric, added[: draft.counts[ADDED]], removed[: draft.counts[REMOVED]])
    return gain
