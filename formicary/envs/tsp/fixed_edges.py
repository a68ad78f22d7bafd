"""Edges that every route must use, and the paths that they form."""

from typing import TYPE_CHECKING, Any

import numpy as np

from formicary.core.checks import Array, InputError
from formicary.envs.problem import NONE

if TYPE_CHECKING:
    from formicary.envs.tsp.problem import TSP

BACK, FORTH = 0, 1
NO_LINKS = np.zeros((0, 2), np.int32)


def checked_edges(problem: TSP, pairs: Any) -> Array | None:
    """From pairs of names or zero-based numbers."""
    listed = pairs.tolist() if isinstance(pairs, np.ndarray) else pairs
    if not hasattr(listed, "__iter__") or isinstance(listed, str):
        raise InputError(f"fixed_edges must be pairs of cities, not {pairs!r}")
    edges = []
    for pair in listed:
        if isinstance(pair, str) or not hasattr(pair, "__len__") or len(pair) != 2:
            raise InputError(f"fixed_edges must be pairs of cities, and {pair!r} is not one")
        tail, head = (problem.city_number("fixed_edges", city) for city in pair)
        if tail == head:
            raise InputError(f"a fixed edge leads from {problem.label(tail)} to itself")
        if problem.matrix is not None and problem.matrix[tail, head] == np.inf:
            raise InputError(f"the fixed edge {_called(problem, tail, head)} is a missing edge")
        edges.append((tail, head))
    return np.array(edges, np.int32) if edges else None


def _called(problem: TSP, tail: int, head: int) -> str:
    return f"from {problem.label(tail)} to {problem.label(head)}"


def _neighbours(problem: TSP, symmetric: bool) -> dict[int, list[int]]:
    """Those behind and ahead. With symmetric costs only an open path's dummy node knows which is which."""
    dummy, nodes = problem.cities, problem.cities + problem.open_path
    ends = [(dummy, problem.start), (problem.end, dummy)] * problem.open_path
    own = [] if problem.fixed_edges is None else problem.fixed_edges.tolist()
    neighbours: dict[int, list[int]] = {}
    far_end: dict[int, int] = {}
    joined = 0
    for tail, head in ends + own:
        if tail is None or head is None:
            continue
        at_tail, at_head = (neighbours.setdefault(city, [NONE, NONE]) for city in (tail, head))
        if at_tail[FORTH] == head or (symmetric and at_tail[BACK] == head):
            continue
        out = BACK if symmetric and at_tail[FORTH] != NONE else FORTH
        into = FORTH if symmetric and at_head[BACK] != NONE else BACK
        for city, taken in ((tail, at_tail[out]), (head, at_head[into])):
            if taken != NONE:
                cause = "is an end of the path" if dummy in neighbours[city] else "has other fixed edges"
                edge = _called(problem, tail, head)
                raise InputError(f"the fixed edge {edge} does not fit, since {problem.label(city)} {cause}")
        first, last = far_end.get(tail, tail), far_end.get(head, head)
        if first != head:
            at_tail[out], at_head[into], far_end[first], far_end[last] = head, tail, last, first
            joined += 1
        elif joined < nodes - 1:  # else the edge follows from the others
            raise InputError(
                f"the fixed edge {_called(problem, tail, head)} closes a route that misses cities"
            )
    return neighbours


def fixed_paths(problem: TSP, symmetric: bool) -> list[list[int]]:
    """Each from end to end. One through the dummy node runs from the route's end to its start."""
    neighbours, paths, done = _neighbours(problem, symmetric), [], set()
    for city, (behind, ahead) in neighbours.items():
        if city in done or not (behind == NONE or (symmetric and ahead == NONE)):
            continue
        path, following = [city], max(behind, ahead)
        while following != NONE:
            path.append(following)
            following = sum(neighbours[following]) - path[-2]
        done.add(path[-1])
        if problem.cities in path:
            at = path.index(problem.cities)
            if path[at + 1 : at + 2] == [problem.end] or path[:at][-1:] == [problem.start]:
                path.reverse()
        paths.append(path)
    return paths


def links_along(paths: list[list[int]], nodes: int) -> Array:
    links = np.full((nodes, 2), NONE, np.int32) if paths else NO_LINKS
    for path in paths:
        links[path[:-1], FORTH], links[path[1:], BACK] = path[1:], path[:-1]
    return links


def fixed_along(links: Array, path: Array, symmetric: bool = True) -> Array:
    """A mask of the steps of a path that follow a fixed edge."""
    if not len(links):
        return np.zeros(len(path) - 1, bool)
    return (links[path[:-1], FORTH] == path[1:]) | (symmetric & (links[path[:-1], BACK] == path[1:]))


def keeping_paths(order: Array, paths: list[list[int]]) -> Array:
    """An order of all nodes, with each fixed path moved whole to where its first city was."""
    place, along = np.empty_like(order), np.zeros_like(order)
    place[order] = np.arange(len(order))
    for path in paths:
        place[path], along[path] = place[path[0]], np.arange(len(path))
    return np.lexsort((along, place))
