"""`solve_many`: short tours for many small problems, such as the labels of a data set."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from formicary.agents.tsp.batch import FEWEST_CITIES, new_solver, solve_each
from formicary.agents.tsp.colony import Tours
from formicary.agents.tsp.one_trees import MOST_CITIES
from formicary.core.checks import Array, InputError, at_most, whole_number
from formicary.envs.loading import load
from formicary.envs.problem import NONE
from formicary.envs.tsp.checks import checked_instances
from formicary.envs.tsp.problem import TSP
from formicary.runners.agreement import insist_on_agreement
from formicary.runners.solving import solve
from formicary.runners.transport import Threads, connect

MAX_CITIES_IN_ALL = 200_000_000
_CITIES_IN_A_CALL = 2000  #: short calls let Ctrl-C through, and keep the workers evenly loaded


class _Share(NamedTuple):
    first: int  #: the number of its first problem
    model: TSP
    points: Array | None  #: of each problem that is otherwise like the model; None if `solve` must do it


def _fits_a_batch(problem: TSP) -> bool:
    plain = problem.matrix is None and not problem.fixed_paths and problem.initial is None
    return plain and not problem.open_path and FEWEST_CITIES <= problem.cities <= MOST_CITIES


def _loaded(number: int, source: Any) -> TSP:
    try:
        problem = load(source)
    except InputError as error:
        raise InputError(f"problem {number + 1}: {error}") from None
    if not isinstance(problem, TSP):
        raise InputError(f"problem {number + 1} is {problem!r}, but solve_many takes TSPs")
    return problem


def _shares(problems: Any) -> list[_Share]:
    if getattr(problems, "ndim", None) == 3 and problems.shape[2] == 2:
        at_most("cities in all", len(problems) * problems.shape[1], MAX_CITIES_IN_ALL)
        points = checked_instances(problems)
        if _fits_a_batch(model := TSP(points[0])):
            step = _CITIES_IN_A_CALL // model.cities
            return [
                _Share(first, model, points[first : first + step]) for first in range(0, len(points), step)
            ]
        problems = list(map(TSP, points))
    if not (isinstance(problems, list | tuple) or getattr(problems, "ndim", None) == 3) or not len(problems):
        raise InputError("solve_many takes an array of the shape (count, cities, 2), or a list of problems")
    loaded = [_loaded(*each) for each in enumerate(problems)]
    at_most("cities in all", len(loaded) * max(each.cities for each in loaded), MAX_CITIES_IN_ALL)
    return [
        _Share(number, each, each.costs.points[None] if _fits_a_batch(each) else None)
        for number, each in enumerate(loaded)
    ]


def _solved(share: _Share, streams: Array) -> Tours:
    first, model, points = share
    if points is None:
        try:
            result = solve(model, seed=int(streams[first, 0] >> 2), colonies=1, transport=Threads(1))
        except InputError as error:
            raise InputError(f"problem {first + 1}: {error}") from None
        return Tours(np.array([result.tour]), np.array([result.cost]))
    paths, lengths = np.zeros((len(points), model.cities + 1), np.int32), np.zeros(len(points))
    solve_each(new_solver(model.cities), model.costs, points, streams[first:], paths, lengths)
    return Tours(paths[:, :-1] if model.start is None else model.route(paths[0])[None], lengths)


def _count(share: _Share) -> int:
    return 1 if share.points is None else len(share.points)


def solve_many(problems: Array | Sequence[Any], *, seed: int = 0, comm: Any = None) -> Tours:
    """Solve each of `problems`: an array of the shape (count, cities, 2), or a list of what `load` takes.

    They are dealt out to threads, or under mpiexec to the ranks of `comm`, which all get the whole result.
    It does not depend on how many there are. Closed tours through 5 to 512 points take the quick way, and
    other problems go through `solve`.
    """
    with connect(comm) as ranks:
        shares = ranks.locally(lambda: _shares(problems))
        count = shares[-1].first + _count(shares[-1])
        generator = ranks.locally(lambda: np.random.default_rng(whole_number("seed", seed, 0)))
        streams = generator.integers(2**64, size=(count, 4), dtype=np.uint64)
        insist_on_agreement(ranks, lambda: {"seed": seed, "problems": shares})
        own = shares[ranks.rank :: ranks.size]
        by_rank = ranks.together(lambda: ranks.map(lambda share: _solved(share, streams), own))
    whole = Tours(np.full((count, max(share.model.cities for share in shares)), NONE), np.zeros(count))
    for rank, answers in enumerate(by_rank):
        for share, (tours, lengths) in zip(shares[rank :: ranks.size], answers, strict=True):
            rows = slice(share.first, share.first + len(tours))
            whole.tours[rows, : tours.shape[1]], whole.lengths[rows] = tours, lengths
    return whole
