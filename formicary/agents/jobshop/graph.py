"""A schedule as its disjunctive graph, kept in topological order.

Most arrays have a row for each side. Whatever holds looking `BEFORE` an operation holds looking `AFTER` it
with time reversed, so each step is written once. The last entry of a row stands for no operation.
"""

import math
from typing import NamedTuple

import numpy as np

from formicary.core.checks import Array
from formicary.core.compiled import helper, routine, signed, unsigned
from formicary.envs.jobshop.problem import JobShop

BEFORE, AFTER = 0, 1


class Graph(NamedTuple):
    durations: Array  #: whole numbers above 0, so that lengths compare exactly and every arc lengthens a path
    jobs: Array
    machines: Array
    firsts: Array
    in_job: Array  #: the neighbour on each side
    on_machine: Array
    reach: Array  #: the longest path on each side, with the operation itself: its head or tail plus duration
    order: Array
    position: Array  #: in the order
    carried: Array  #: work space: marks, which are all cleared between moves
    waiting: Array  #: work space


@routine
def measure(graph: Graph, side: int, first: int) -> None:
    """Bring one side's paths up to date, from a position in the order on."""
    reach, in_job, on_machine = graph.reach[side], graph.in_job[side], graph.on_machine[side]
    for position in range(first, -1 if side else len(graph.order), 1 - 2 * side):
        each = graph.order[unsigned(position)]
        reach[each] = max(reach[in_job[each]], reach[on_machine[each]]) + graph.durations[each]


@routine
def build(graph: Graph, solution: Array) -> None:
    none, latest = len(graph.order), graph.waiting
    for job in range(len(graph.firsts) - 1):
        latest[job] = graph.firsts[job]
    for position in range(none):
        job = solution[position + 1]
        graph.order[position], graph.position[latest[job]] = latest[job], position
        latest[job] += 1
    for machine in graph.machines:
        latest[machine] = none
    for each in graph.order:
        before, latest[graph.machines[each]] = latest[graph.machines[each]], each
        graph.on_machine[BEFORE, each], graph.on_machine[AFTER, before] = before, each
        graph.on_machine[AFTER, each] = none
    measure(graph, BEFORE, 0)
    measure(graph, AFTER, none - 1)


@helper
def may_pass(graph: Graph, side: int, moved: int, passed: int) -> bool:
    """Whether it is sure that no path leads from the neighbour in the job of the one to the other, so that
    the move closes no cycle (after Balas and Vazacopoulos, 1998)."""
    neighbour, other = graph.in_job[side, unsigned(moved)], unsigned(passed)
    ahead, behind = graph.reach[side], graph.reach[1 - side]
    return neighbour != other and (
        ahead[neighbour] - graph.durations[neighbour] < ahead[other]
        or behind[neighbour] > behind[other] - graph.durations[other]
    )


@routine
def shift(graph: Graph, side: int, moved: int, passed: int) -> None:
    """Put an operation just beyond another of its machine. What depends on it goes along in the order."""
    onward, back, step = graph.on_machine[side], graph.on_machine[1 - side], 2 * side - 1
    onward[back[moved]], back[onward[moved]] = onward[moved], back[moved]
    back[moved], onward[moved] = passed, onward[passed]
    onward[passed] = back[onward[moved]] = moved
    begin, end = signed(graph.position[moved]), signed(graph.position[passed])
    in_job, carried, count, free = graph.in_job[1 - side], graph.carried, 0, begin
    carried[moved] = 1
    for position in range(begin, end + step, step):
        each = graph.order[unsigned(position)]
        goes = carried[each] | carried[in_job[each]] | carried[back[each]]
        carried[each], graph.waiting[unsigned(count)] = goes, each
        graph.order[unsigned(free)], graph.position[each] = each, free
        count, free = count + goes, free + step * (1 - goes)
    for index in range(count):
        each = graph.waiting[index]
        graph.order[unsigned(free)], graph.position[each], carried[each] = each, free, 0
        free += step
    measure(graph, BEFORE, min(begin, end))
    measure(graph, AFTER, max(begin, end))


def new_graph(problem: JobShop) -> Graph:
    count, jobs = len(problem.jobs), problem.jobs
    scale = 2.0 ** (50 - math.frexp(max(problem.durations.sum(), 1e-200))[1])
    neighbours = np.full((2, count + 1), count, np.uint32)
    following = np.flatnonzero(jobs[1:] == jobs[:-1])
    neighbours[BEFORE, following + 1], neighbours[AFTER, following] = following, following + 1
    return Graph(
        np.append(np.rint(problem.durations * scale).clip(1), 0).astype(np.int64),
        jobs,
        problem.machines,
        problem.firsts,
        neighbours,
        np.zeros_like(neighbours),
        np.zeros((2, count + 1), np.int64),
        np.zeros(count, np.uint32),
        np.zeros(count, np.uint32),
        np.zeros(count + 1, np.int8),
        np.zeros(max(count, problem.machine_count), np.uint32),
    )
