"""Tabu search over swaps of two facilities, on vector instructions.

A table holds what each facility would cost at each location if the others stayed. A swap changes it by an
outer product, and the cost of any other swap by a product of two differences (Taillard, 1991). Both tables
are kept in strips of `WIDTH` columns, so that a pass through one is a few long loops.
"""

from typing import Any, NamedTuple

import numpy as np

from formicary.core.checks import Array
from formicary.core.compiled import compiled_methods, helper, routine, unsigned
from formicary.core.compiled.randomness import below, uniform
from formicary.core.compiled.vectors import WIDTH, least_of, lesser, load, repeated, store
from formicary.envs.problem import NONE
from formicary.envs.qap.problem import QAP

#: Times the size. Short tenures suit random flows and long ones structured, so each search draws its own.
_SHORTEST_TENURE, _LONGEST_TENURE = 0.04, 0.4
_NEVER = 2**31 - 1


class _Tables(NamedTuple):
    """What a search works in. The short arrays are padded to whole strips."""

    location: Array  #: by facility
    costs: Array  #: by facility and location, in strips
    own: Array  #: each facility's entry of `costs`
    deltas: Array  #: by pair of facilities with the lower first, in strips; NaN for a swap that is tabu
    least: Array  #: of each column of `deltas`
    flow_change: Array  #: by facility
    distance_change: Array  #: by location
    own_change: Array  #: the latter by facility
    tabu_until: Array  #: by pair
    releases: Array  #: a ring of moves, each with the pair that stops being tabu then, or -1


@compiled_methods
class Search(NamedTuple):
    size: int
    flows: Array  #: (terms, size, padded size), without the diagonal
    distances: Array
    diagonals: Array
    traffic: Array  #: the flows both ways
    round_trips: Array
    twins: Array  #: by pair of facilities, whether swapping them never changes the cost
    infinity: Array
    tables: _Tables
    stream: Array
    time_is_up: Array

    def improve(self, solution: Array, moves: int) -> None:
        tables, size = self.tables, self.size
        for step in range(size):
            tables.location[(solution[0] + step) % size] = solution[step + 1]
        _begin(self)
        change = best_change = 0.0
        tenure = int(size * _SHORTEST_TENURE * (_LONGEST_TENURE / _SHORTEST_TENURE) ** uniform(self.stream))
        for move in range(1, moves + 1):
            low, high = _best_swap(tables, size)
            if low == NONE or self.time_is_up[0]:
                break
            change += tables.least[high]
            _forbid(self, low, high, move + 2 + tenure // 4 + below(self.stream, tenure + 2))
            _swap(self, low, high, move)
            due = move & len(tables.releases) - 1
            if tables.releases[due] != NONE:
                low, high, tables.releases[due] = (
                    tables.releases[due] >> 16,
                    tables.releases[due] & 0xFFFF,
                    NONE,
                )
                _enter(self, low, high, _delta(self, low, tables.location[low], high))
            if change < best_change:
                best_change, solution[0] = change, 0
                for facility in range(size):
                    solution[facility + 1] = tables.location[facility]


@helper
def _at(size: int, row: int, column: int) -> int:
    return unsigned(((column >> 3) * size + row) * WIDTH + (column & WIDTH - 1))


@helper
def _add_outer_product(table: Array, size: int, by_row: Array, by_column: Array) -> None:
    for strip in range(0, size, WIDTH):
        columns = load(by_column, strip)
        for row in range(size):
            entry = strip * size + row * WIDTH
            store(table, entry, load(table, entry) + repeated(by_row[row]) * columns)


@helper
def _update_deltas(tables: _Tables, size: int, infinity: float) -> None:
    flow, distance, deltas = tables.flow_change, tables.own_change, tables.deltas
    for strip in range(0, size, WIDTH):
        flows, distances, least = load(flow, strip), load(distance, strip), repeated(infinity)
        for row in range(min(strip + WIDTH, size)):
            entry = strip * size + row * WIDTH
            delta = load(deltas, entry) + (repeated(flow[row]) - flows) * (
                distances - repeated(distance[row])
            )
            store(deltas, entry, delta)
            least = lesser(delta, least)
        store(tables.least, strip, least)


@helper
def _delta(search: Search, one: int, here: int, other: int) -> float:
    """Of swapping a facility, which is `here`, with another."""
    tables, size, there = search.tables, search.size, search.tables.location[unsigned(other)]
    between = search.traffic[unsigned(one), unsigned(other)] * search.round_trips[unsigned(here), there]
    moved = tables.costs[_at(size, one, there)] + tables.costs[_at(size, other, here)]
    return moved - (tables.own[unsigned(one)] + tables.own[unsigned(other)]) + between


@helper
def _enter(search: Search, low: int, high: int, delta: float) -> None:
    tables = search.tables
    tables.deltas[_at(search.size, low, high)] = delta
    least = tables.least[unsigned(high)]
    tables.least[unsigned(high)] = delta if delta < least else least


@routine
def _enter_swaps_of(search: Search, one: int, move: int) -> None:
    tables = search.tables
    here, tabu_until, least = tables.location[one], tables.tabu_until[one], tables.least[one]
    for other in range(one):
        if tabu_until[other] <= move:
            delta = tables.deltas[_at(search.size, other, one)] = _delta(search, one, here, other)
            least = delta if delta < least else least
    tables.least[one] = least
    for other in range(one + 1, search.size):
        if tabu_until[unsigned(other)] <= move:
            _enter(search, one, other, _delta(search, one, here, other))


@routine
def _begin(search: Search) -> None:
    tables, size = search.tables, search.size
    for entry in range(len(tables.costs)):
        tables.costs[entry], tables.deltas[entry] = 0, np.nan
    _add_outer_product(tables.costs, size, search.diagonals[0], search.diagonals[1])
    for term in range(len(search.flows)):
        for facility in range(size):
            distances = search.distances[term, tables.location[facility]]
            _add_outer_product(tables.costs, size, search.flows[term, facility], distances)
    for column in range(len(tables.least)):
        tables.least[column] = np.inf
    for one in range(size):
        tables.own[one] = tables.costs[_at(size, one, tables.location[one])]
        for other in range(size):
            tables.tabu_until[one, other] = _NEVER * search.twins[one, other]
    for one in range(size):
        _enter_swaps_of(search, one, 0)
    for move in range(len(tables.releases)):
        tables.releases[move] = NONE


@helper
def _best_swap(tables: _Tables, size: int) -> tuple[int, int]:
    lowest = load(tables.least, 0)
    for strip in range(WIDTH, size, WIDTH):
        lowest = lesser(load(tables.least, strip), lowest)
    high, least = 0, least_of(lowest)
    while tables.least[unsigned(high)] != least:
        high += 1
    for low in range(high):
        if tables.deltas[_at(size, low, high)] == least:
            return low, high
    return NONE, NONE


@helper
def _swap(search: Search, one: int, other: int, move: int) -> None:
    tables, size = search.tables, search.size
    location, flow, distance = tables.location, tables.flow_change, tables.distance_change
    here, there = location[one], location[other]
    for term in range(len(search.flows)):
        flows, distances = search.flows[term], search.distances[term]
        for strip in range(0, size, WIDTH):
            store(flow, strip, load(flows[one], strip) - load(flows[other], strip))
            store(distance, strip, load(distances[there], strip) - load(distances[here], strip))
        _add_outer_product(tables.costs, size, flow, distance)
        for facility in range(size):
            tables.own_change[facility] = distance[unsigned(location[facility])]
        for strip in range(0, size, WIDTH):
            store(
                tables.own,
                strip,
                load(tables.own, strip) + load(flow, strip) * load(tables.own_change, strip),
            )
        flow[one] = flow[other] = np.nan  # their own swaps are worked out afresh
        _update_deltas(tables, size, search.infinity[0])
    location[one], location[other] = there, here
    tables.own[one], tables.own[other] = (
        tables.costs[_at(size, one, there)],
        tables.costs[_at(size, other, here)],
    )
    _enter_swaps_of(search, one, move)
    _enter_swaps_of(search, other, move)


@helper
def _forbid(search: Search, low: int, high: int, until: int) -> None:
    tables, ring = search.tables, len(search.tables.releases) - 1
    while tables.releases[until & ring] != NONE:
        until += 1
    tables.releases[until & ring] = low << 16 | high
    tables.tabu_until[low, high] = tables.tabu_until[high, low] = until


def _precision(flows: Array, distances: Array) -> type:
    """Single, unless a swap can change so much more than any assignment costs that rounding would matter."""
    greatest = (flows + flows.T).sum(axis=1).max() * distances.max()
    off_diagonal = ~np.eye(len(flows), dtype=bool)
    bound = np.sort(flows[off_diagonal]) @ np.sort(distances[off_diagonal])[::-1]
    exact = greatest < 2**22 and not (flows % 1).any() and not (distances % 1).any()
    return np.float32 if exact or 1e-20 < greatest < min(10 * bound, 1e30) else np.float64


def _twins(flows: Array) -> Array:
    """Their flows with every third facility are alike, which a random sum of them shows."""
    weights, alike = np.random.default_rng(0).random(len(flows)) + 1, flows == flows.T
    own = flows.diagonal()
    for matrix in (flows - np.diag(own), flows.T - np.diag(own)):
        with_thirds = (matrix * weights).sum(axis=1)[:, None] - matrix * weights
        alike &= np.isclose(with_thirds, with_thirds.T, 1e-13, 0)
    return alike & (own[:, None] == own)


def _aligned(count: int, kind: type) -> Array:
    """A vector that spans two cache lines takes twice as long."""
    spare: Array = np.zeros(count + 16, kind)
    return spare[-spare.ctypes.data % 64 // spare.itemsize :][:count]


def new_search(problem: QAP, stream: Array, time_is_up: Array) -> Search:
    size, kind = problem.size, _precision(problem.flows, problem.distances)
    padded = -(-size // WIDTH) * WIDTH
    flows, distances = (each - np.diag(each.diagonal()) for each in (problem.flows, problem.distances))
    traffic, round_trips = flows + flows.T, distances + distances.T
    # If either matrix is symmetric, the two directions make one term.
    if (distances == distances.T).all():
        terms = [traffic], [distances]
    else:
        terms = (
            ([flows], [round_trips])
            if (flows == flows.T).all()
            else ([flows, flows.T], [distances, distances.T])
        )

    def in_strips(rows: Any) -> Array:
        values = np.asarray(rows, kind)
        return np.ascontiguousarray(np.pad(values, [*[(0, 0)] * (values.ndim - 1), (0, padded - size)]))

    tables = _Tables(
        location=np.zeros(size, np.uint32),
        tabu_until=np.zeros((size, size), np.int32),
        releases=np.zeros(8 << size.bit_length(), np.int32),
        **{name: _aligned(padded * size, kind) for name in ("costs", "deltas")},
        **{
            name: _aligned(padded, kind)
            for name in ("own", "least", "flow_change", "distance_change", "own_change")
        },
    )
    return Search(
        size,
        in_strips(terms[0]),
        in_strips(terms[1]),
        in_strips([problem.flows.diagonal(), problem.distances.diagonal()]),
        traffic.astype(kind),
        round_trips.astype(kind),
        _twins(problem.flows),
        np.array([np.inf], kind),
        tables,
        stream,
        time_is_up,
    )
