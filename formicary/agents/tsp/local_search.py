"""2-opt, Or-opt, 3-opt and Lin-Kernighan, as one search with four settings.

The cities of a move are t1, t2, ... as in Lin and Kernighan (1973): t1-t2, t3-t4 and t5-t6 leave
the tour, and t2-t3, t4-t5 and t6-t1 join it. With asymmetric costs only the move that reverses
nothing is tried: two neighbouring paths change places.
"""

from typing import NamedTuple

import numpy as np

from formicary.agents.tsp.links import has_link
from formicary.agents.tsp.tour import (
    BACK,
    FORTH,
    JOURNAL_SIZE,
    Tour,
    adjacent,
    commit,
    exchange,
    journal_length,
    keep_look_ups_quick,
    key_of,
    link,
    neighbour,
    settle,
    take_back,
)
from formicary.core.checks import Array
from formicary.core.compiled import helper, kernel, routine, signed, unsigned
from formicary.envs.tsp.costs import distance, is_fixed
from formicary.envs.tsp.rules import TourRules, candidate_length, within

SMALLEST_SEARCH = 3  #: fewer cities have only one tour
_ANY = 2**31
_PENALTIES_GONE = 0.999  #: a search that saves this share of a tour's length has removed penalties
# The longest path that a move may carry elsewhere, and how many moves may be chained.
LOCAL_SEARCHES = {"2opt": (0, 1), "oropt": (3, 1), "3opt": (_ANY, 1), "lk": (_ANY, 30)}
_WIDEST = 12  #: candidates tried for each new edge; with asymmetric costs there are so few moves that all are
_TWO_OPT, _TWO_REVERSALS, _SWAP, _BOTH_REVERSED = range(4)
_HEAD, _WAITING = 0, 1


class Search(NamedTuple):
    longest_carry: int
    depth: int
    queue: Array  #: a ring of the cities whose don't-look bit is off
    queued: Array
    ends: Array
    chain: Array  #: for each move of a chain: its kind, then t2 to t6
    time_is_up: Array


def new_search(name: str, cities: int, symmetric: bool, time_is_up: Array) -> Search:
    longest_carry, depth = LOCAL_SEARCHES[name]
    if not symmetric and not longest_carry:
        longest_carry = 1  # a 2-opt move would turn edges round; move single cities instead
    return Search(
        longest_carry,
        depth,
        np.zeros(cities, np.int32),
        np.zeros(cities, np.bool_),
        np.zeros(2, np.int64),
        np.zeros((depth, 6), np.int64),
        time_is_up,
    )


@routine
def look_at(search: Search, city: int) -> None:
    if not search.queued[city]:
        search.queued[city] = True
        tail = search.ends[_HEAD] + search.ends[_WAITING]
        search.queue[tail - len(search.queue) * (tail >= len(search.queue))] = city
        search.ends[_WAITING] += 1


@helper
def _next_to_look_at(search: Search) -> int:
    city = signed(search.queue[search.ends[_HEAD]])
    search.queued[city] = False
    search.ends[_HEAD] = 0 if search.ends[_HEAD] + 1 == len(search.queue) else search.ends[_HEAD] + 1
    search.ends[_WAITING] -= 1
    return city


@routine
def swap_paths(tour: Tour, a: int, b: int, c: int, d: int, e: int, f: int) -> None:
    """a [b..c] [d..e] f becomes a [d..e] [b..c] f."""
    exchange(tour, a, b, e, f)
    exchange(tour, a, e, d, c)
    exchange(tour, e, c, b, f)


@helper
def _make_move(tour: Tour, t1: int, move: Array) -> None:
    kind, t2, t3, t4, t5, t6 = move[0], move[1], move[2], move[3], move[4], move[5]
    if kind == _SWAP:
        swap_paths(tour, t1, t2, t5, t6, t3, t4)
    elif kind == _BOTH_REVERSED:
        exchange(tour, t1, t2, t6, t5)
        exchange(tour, t2, t5, t3, t4)
    else:
        exchange(tour, t1, t2, t4, t3)
        if kind == _TWO_REVERSALS:
            exchange(tour, t1, t4, t6, t5)


@helper
def _added_by_chain(chain: Array, level: int, a: int, b: int) -> bool:
    for earlier in range(level):
        for column in (1, 3):
            c, d = chain[earlier, column], chain[earlier, column + 1]
            if (a == c and b == d) or (a == d and b == c):
                return True
    return False


@helper
def _note(move: Array, kind: int, t2: int, t3: int, t4: int, t5: int, t6: int) -> None:
    move[0], move[1], move[2], move[3], move[4], move[5] = kind, t2, t3, t4, t5, t6


@helper
def _steps_to(key: int, origin: int, side: int, cities: int) -> int:
    steps = (key >> 1) - (origin >> 1) if side == FORTH else (origin >> 1) - (key >> 1)
    return steps + cities if steps < 0 else steps


@helper
def _find_move(
    rules: TourRules, tour: Tour, search: Search, level: int, t1: int, t2: int, credit: float
) -> tuple[bool, float]:
    """Note in `search.chain[level]` the first move that shortens the tour, and return its gain.

    Failing that, note the move that leaves the most credit (edges removed, less edges added, with
    t6-t1 still open), and return that credit, or 0 if there is none.
    """
    costs, cities, move = rules.costs, len(tour.cells), search.chain[level]
    key2 = key_of(tour, t2)
    side = BACK if link(tour, t2, key2, FORTH) == t1 else FORTH
    most_credit = 0.0
    width = min(rules.candidates.shape[1], _WIDEST if costs.symmetric else _ANY)
    for rank3 in range(width):
        t3 = signed(rules.candidates[unsigned(t2), rank3])
        credit3 = credit - candidate_length(rules, t2, rank3)
        if credit3 <= 0:
            break
        if t3 == t1 or (costs.symmetric and adjacent(tour, t2, t3)):
            continue
        key3 = key_of(tour, t3)
        steps3 = _steps_to(key3, key2, side, cities)
        for closes in range(int(costs.symmetric), -1, -1):
            # With t4 behind t3 the tour can be closed at once; beyond it, t2..t3 is a loop.
            t4 = link(tour, t3, key3, side ^ closes)
            if is_fixed(costs, t3, t4) or _added_by_chain(search.chain, level, t3, t4):
                continue
            credit4 = credit3 + distance(costs, t4, t3)
            if closes and credit4 - distance(costs, t4, t1) > costs.tolerance:
                _note(move, _TWO_OPT, t2, t3, t4, t4, t4)
                return True, credit4 - distance(costs, t4, t1)
            for rank5 in range(width if search.longest_carry else 0):
                t5 = signed(rules.candidates[unsigned(t4), rank5])
                credit5 = credit4 - candidate_length(rules, t4, rank5)
                if credit5 <= 0:
                    break
                if t5 == t1 or t5 == t3 or (costs.symmetric and adjacent(tour, t4, t5)):
                    continue
                key5 = key_of(tour, t5)
                steps5 = _steps_to(key5, key2, side, cities)
                inside = steps5 < steps3
                if not (closes or inside):
                    continue
                if (
                    search.longest_carry < cities
                    and _shortest_path(steps3, steps5, cities) > search.longest_carry
                ):
                    continue
                for turn in range(2 if not closes and costs.symmetric and t5 != t2 else 1):
                    t6 = link(tour, t5, key5, side ^ turn ^ (not inside))
                    kind = _TWO_REVERSALS if closes else _SWAP + turn
                    credit6 = credit5 + distance(costs, t6, t5)
                    gain = credit6 - distance(costs, t6, t1)
                    if gain > costs.tolerance and not is_fixed(costs, t5, t6):
                        _note(move, kind, t2, t3, t4, t5, t6)
                        return True, gain
                    if (
                        credit6 > most_credit
                        and credit6 > rules.lengths[unsigned(t6), 0]
                        and t6 != t1
                        and not is_fixed(costs, t5, t6)
                        and not _added_by_chain(search.chain, level, t5, t6)
                    ):
                        _note(move, kind, t2, t3, t4, t5, t6)
                        most_credit = credit6
    return False, most_credit


@helper
def _shortest_path(steps3: int, steps5: int, cities: int) -> int:
    """About how many cities lie in the shortest of the three paths between a move's cuts."""
    near, far = min(steps3, steps5), max(steps3, steps5)
    return min(near + 1, far - near, cities - 1 - far)


@helper
def _improve_edge(rules: TourRules, tour: Tour, search: Search, t1: int, t2: int) -> float:
    """Chain moves that begin by removing t1-t2 until the tour is shorter, or take them back."""
    mark = journal_length(tour)
    credit = distance(rules.costs, t2, t1)
    for level in range(search.depth):
        shorter, credit = _find_move(rules, tour, search, level, t1, t2, credit)
        if not shorter and (credit == 0 or level == search.depth - 1):
            break
        _make_move(tour, t1, search.chain[level])
        if shorter:
            look_at(search, t1)
            for done in range(level + 1):
                for column in range(1, 6):
                    look_at(search, search.chain[done, column])
            return credit
        t2 = search.chain[level, 5]
        keep_look_ups_quick(tour)
    take_back(tour, mark)
    return 0.0


@routine
def repair(rules: TourRules, tour: Tour, search: Search, source: Array, debt: float) -> float:
    """Improve the tour around the queued cities, and return by how much.

    `source` holds each city's two neighbours in a tour known to be a local optimum, or -1. No move
    starts at its edges, and the search ends when it has won back exactly `debt`, which almost
    always means that it is back at that tour. With an infinite debt, every move is final at once.
    """
    gained = 0.0
    while search.ends[_WAITING]:
        t1 = _next_to_look_at(search)
        journal_full = (
            journal_length(tour) > JOURNAL_SIZE - 3 * search.depth
        )  # a move is up to three reversals
        if journal_full or search.time_is_up[0] or abs(gained - debt) <= rules.costs.tolerance:
            continue
        for side in range(1 + rules.costs.symmetric):
            t2 = neighbour(tour, t1, side)
            if has_link(source, rules.costs.symmetric, t1, t2, side) or is_fixed(rules.costs, t1, t2):
                continue
            gain = _improve_edge(rules, tour, search, t1, t2)
            if gain > 0:
                gained += gain
                if debt == np.inf:
                    commit(tour)
                else:
                    settle(tour)
                break
    return gained


@routine
def tour_length(rules: TourRules, tour: Tour) -> float:
    length = 0.0
    for city in range(len(tour.cells)):
        length += distance(rules.costs, city, neighbour(tour, city, FORTH))
    return length


@kernel
def descend(rules: TourRules, tour: Tour, search: Search, source: Array, cities: Array) -> None:
    """Improve the tour, looking at `cities` in turn, until no move is left."""
    while True:
        length = tour_length(rules, tour)
        for index in range(len(cities)):
            look_at(search, cities[index])
        # With its penalties gone a tour is on another scale, where finer gains can be told.
        if repair(within(rules, length), tour, search, source, np.inf) <= _PENALTIES_GONE * length:
            return
