import subprocess
import sys

import numpy as np
import pytest

import formicary
from benchmarks import oracle
from benchmarks.measuring import MPIEXEC
from formicary import TSP, InputError
from tests.support import random_tsp, third_party


def test_small_problems_of_every_kind_are_solved_exactly():
    kinds = ("points", "lattice", "symmetric", "asymmetric")
    problems = [random_tsp(kind, cities, cities) for kind in kinds for cities in range(1, 11)]
    problems += [problems[8].replace(start=3), problems[8].replace(start=3, end=1), TSP(np.ones((7, 2)))]
    tours, lengths = formicary.solve_many(problems)
    for problem, tour, length in zip(problems, tours, lengths, strict=True):
        assert (tour[problem.cities :] == -1).all()
        assert tour[0] == (problem.start or 0)
        assert length == pytest.approx(oracle.tour_length(problem, tour[: problem.cities]))
        assert length == pytest.approx(oracle.shortest_length(problem))


@pytest.mark.parametrize("layout", ["uniform", "clusters", "line", "repeated", "far"])
def test_batches_are_about_as_good_as_long_runs(layout):
    points = np.random.default_rng(0).random((6, 80, 2))
    if layout == "clusters":
        points = 0.01 * points + points[:, np.arange(80) % 5]
    shapes = {"line": points * [1, 0], "repeated": np.round(5 * points), "far": 1e9 + 1e3 * points}
    points = shapes.get(layout, points)
    tours, lengths = formicary.solve_many(points)
    assert lengths == pytest.approx(list(map(oracle.tour_length, map(TSP, points), tours, strict=True)))
    assert lengths.mean() <= 1.001 * np.mean([formicary.solve(own).length for own in points])


def test_published_optima_are_reached():
    problems = [formicary.load(third_party(name)) for name in ("att48", "eil76", "kroA100", "gr137", "ch150")]
    assert formicary.solve_many(problems).lengths == pytest.approx([each.optimum for each in problems], 1e-3)


def test_an_array_a_list_and_two_ranks_give_one_result():
    points = np.random.default_rng(0).random((60, 90, 2))
    np.save("points.npy", points)
    script = (
        "import formicary, numpy, os; tours = formicary.solve_many(numpy.load('points.npy'), seed=3).tours;"
        "numpy.save(os.environ['PMI_RANK'], tours)"
    )
    tours = formicary.solve_many(points, seed=3).tours
    subprocess.run([MPIEXEC, "-n", "2", sys.executable, "-c", script], check=True, timeout=300)
    for other in (np.load("0.npy"), np.load("1.npy"), formicary.solve_many(list(points), seed=3).tours):
        assert np.array_equal(tours, other)


@pytest.mark.parametrize(
    ("problems", "message"),
    [
        (np.zeros((9, 2)), "count, cities, 2"),
        ([], "list of problems"),
        ("garden", "list of problems"),
        (["garden", "rooms"], "problem 2 is <Gridworld"),
        ([np.eye(3), np.zeros((5, 4))], "problem 2: "),
        (np.where(np.arange(36).reshape(3, 6, 2) == 15, np.nan, 1), "city 2 of problem 2"),
        (np.broadcast_to(0.0, (10**7, 100, 2)), "limit"),
    ],
)
def test_bad_problems_are_refused_by_their_number(problems, message):
    with pytest.raises(InputError, match=message):
        formicary.solve_many(problems)
