"""Tabu search on the neighbourhood N7 (Zhang, Li, Guan and Rao, 2007).

In each block of one critical path, an operation moves to an end of the block, or an end moves inside. A move
is tabu if it puts two operations back into an order that a recent move reversed.
"""

from typing import NamedTuple

import numpy as np

from formicary.agents.jobshop.graph import AFTER, BEFORE, Graph, build, may_pass, new_graph, shift
from formicary.core.checks import Array
from formicary.core.compiled import compiled_methods, helper, routine, signed, unsigned
from formicary.core.compiled.randomness import below
from formicary.envs.jobshop.problem import JobShop
from formicary.envs.problem import NONE

_TENURES = 6  #: from the shortest on, of which each move draws one
_COLUMNS = 64  #: of the table of tabus; on a machine with more operations, some share one
_ENDLESS = 2**62
# Entries of `Search.choice`. Each of its rows has a move: the best that is allowed, and any that is tabu.
_ESTIMATE, _TIES, _SIDE, _MOVED, _PASSED = range(5)


@compiled_methods
class Search(NamedTuple):
    graph: Graph
    columns: Array  #: of `tabu_until`, by operation
    tabu_until: Array  #: the move before which one operation may not go before another again
    choice: Array
    shortest_tenure: int
    stream: Array
    time_is_up: Array

    def improve(self, solution: Array, moves: int) -> None:
        graph, record = self.graph, _ENDLESS
        build(graph, solution)
        for each in range(len(self.tabu_until)):
            for column in range(self.tabu_until.shape[1]):
                self.tabu_until[each, column] = 0
        for now in range(moves + 1):
            last = _last_operation(self)
            if graph.reach[BEFORE, last] < record:
                record = graph.reach[BEFORE, last]
                for position in range(len(graph.order)):
                    solution[position + 1] = graph.jobs[graph.order[position]]
            row = _choose(self, last, now, record)
            if row == NONE or self.time_is_up[0]:
                break
            side, moved, passed = self.choice[row, _SIDE], self.choice[row, _MOVED], self.choice[row, _PASSED]
            _forbid_return(self, side, moved, passed, now)
            shift(graph, side, moved, passed)


@helper
def _last_operation(search: Search) -> int:
    """One that ends last, at random."""
    reach, last, ties = search.graph.reach[BEFORE], len(search.graph.order), 0
    for job in range(len(search.graph.firsts) - 1):
        each = search.graph.firsts[job + 1] - 1
        if reach[each] >= reach[last]:
            ties = 1 + ties * (reach[each] == reach[last])
            last = each if ties == 1 or below(search.stream, ties) == 0 else last
    return last


@helper
def _offer(search: Search, row: int, estimate: int, side: int, moved: int, passed: int) -> None:
    choice = search.choice[row]
    choice[_TIES] = 1 + choice[_TIES] * (estimate == choice[_ESTIMATE])
    if choice[_TIES] == 1 or below(search.stream, choice[_TIES]) == 0:
        choice[_ESTIMATE], choice[_SIDE], choice[_MOVED], choice[_PASSED] = estimate, side, moved, passed


@helper
def _weigh_moves(search: Search, side: int, first: int, last: int, inner: int, now: int, record: int) -> None:
    """Those towards one side, in the block from `first` to `last`. The estimate is the longest path through
    the operations that change places. `inner` says which ends of the block are not ends of the schedule."""
    graph = search.graph
    ahead, behind, onward = graph.reach[side], graph.reach[1 - side], graph.on_machine[side]
    next_in_job, last_in_job = graph.in_job[side], graph.in_job[1 - side]
    moved = unsigned(first)
    while moved != unsigned(last):
        end, longest, tabu = behind[graph.on_machine[1 - side, moved]], 0, False
        passed, ready = moved, behind[last_in_job[moved]]
        while passed != unsigned(last):
            passed = unsigned(onward[passed])
            if not may_pass(graph, side, moved, passed):
                break
            end = max(end, behind[last_in_job[passed]]) + graph.durations[passed]
            longest = max(longest, end + ahead[next_in_job[passed]])
            if longest > search.choice[0, _ESTIMATE]:
                break
            earlier, later = (passed, moved) if side == AFTER else (moved, passed)
            tabu |= search.tabu_until[earlier, search.columns[later]] > now
            if (moved == unsigned(first) and inner & 1) or (passed == unsigned(last) and inner & 2):
                tail = max(ahead[next_in_job[moved]], ahead[onward[passed]])
                estimate = max(longest, max(end, ready) + graph.durations[moved] + tail)
                if tabu and estimate >= record:
                    if search.choice[0, _TIES] == 0:
                        _offer(search, 1, 0, side, moved, passed)
                elif estimate <= search.choice[0, _ESTIMATE]:
                    _offer(search, 0, estimate, side, moved, passed)
        moved = unsigned(onward[moved]) if inner & 2 else unsigned(last)


@routine
def _choose(search: Search, last: int, now: int, record: int) -> int:
    """Follow a critical path back from its last operation. Return the row of the choice, or -1 for none."""
    graph, reach = search.graph, search.graph.reach[BEFORE]
    search.choice[0, _ESTIMATE], search.choice[0, _TIES], search.choice[1, _TIES] = _ENDLESS, 0, 0
    each, at_the_end = signed(last), True
    while True:
        start = reach[unsigned(each)] - graph.durations[unsigned(each)]
        in_job, on_machine = graph.in_job[BEFORE, unsigned(each)], graph.on_machine[BEFORE, unsigned(each)]
        by_job = reach[in_job] == start
        if by_job and start > 0 and reach[on_machine] == start:
            by_job = in_job == on_machine or below(search.stream, 2) == 0
        if not by_job:
            each = signed(on_machine)
            continue
        if each != last:
            front, rear = start > 0, not at_the_end
            _weigh_moves(search, AFTER, each, last, front + 2 * rear, now, record)
            if graph.on_machine[AFTER, unsigned(each)] != last:
                _weigh_moves(search, BEFORE, last, each, rear + 2 * front, now, record)
        if start == 0:
            return 0 if search.choice[0, _TIES] else 1 if search.choice[1, _TIES] else NONE
        each = last = signed(in_job)
        at_the_end = False


@helper
def _forbid_return(search: Search, side: int, moved: int, passed: int, now: int) -> None:
    until, each = now + search.shortest_tenure + below(search.stream, _TENURES), moved
    while each != passed:
        each = signed(search.graph.on_machine[side, each])
        earlier, later = (moved, each) if side == AFTER else (each, moved)
        search.tabu_until[earlier, search.columns[later]] = until


def new_search(problem: JobShop, stream: Array, time_is_up: Array) -> Search:
    by_machine = np.argsort(problem.machines, kind="stable")
    width = min(_COLUMNS, int(np.bincount(problem.machines).max()))
    return Search(
        new_graph(problem),
        (np.argsort(by_machine) % width).astype(np.uint8),
        np.zeros((len(by_machine), width), np.int32),
        np.zeros((2, 5), np.int64),
        3 + min(int(1.5 * problem.job_count / problem.machine_count), 20),
        stream,
        time_is_up,
    )
