"""Fixed edges, first tours, and the metrics that need no matrix."""

import itertools
from pathlib import Path

import gymnasium
import networkx
import numpy as np
import pytest

import formicary
from benchmarks import oracle
from formicary import TSP, InputError
from formicary.runners.transport import Threads
from tests.support import cli, random_tsp, read

ROUTES = [{}, {"open_path": True}, {"start": 0, "open_path": True}, {"end": 1}, {"start": 0, "end": 1}]
STOPS = 'name,x,y\nAda,0,0\nBea,1,0\n"Cy, Jr",2,0\nDee,2,1\nEd,1,1\nFay,0,1\n'


def planted(kind, cities, seed, route, share):
    """A problem with that share of the edges of some random route fixed, and the route."""
    generator = np.random.default_rng(seed)
    order = [0, *generator.permutation(np.arange(2, cities)).tolist(), 1]
    edges = list(itertools.pairwise(order if route else [*order, 0]))
    fixed = [edges[row] for row in generator.permutation(len(edges)) if generator.random() < share]
    if kind != "asymmetric":
        fixed = [edge[:: generator.choice([1, -1])] for edge in fixed]
    return random_tsp(kind, cities, seed).replace(fixed_edges=fixed, **route), order


def checked_length(problem, tour):
    assert problem.start in (None, tour[0])
    assert problem.end in (None, tour[-1])
    return oracle.tour_length(problem, tour)


def shortest(problem):
    lengths = []
    for tour in itertools.permutations(range(problem.cities)):
        try:
            lengths.append(checked_length(problem, tour))
        except AssertionError:
            continue
    return min(lengths)


@pytest.mark.parametrize("kind", ["points", "asymmetric"])
@pytest.mark.parametrize("route", ROUTES)
def test_exact_search_and_colonies_find_the_best_route_with_fixed_edges(kind, route, monkeypatch):
    for seed, (cities, share) in enumerate([(2, 1), (3, 0.5), (5, 1), (6, 0.2), (6, 0.4), (6, 0.7)]):
        problem = planted(kind, cities, seed, route, share)[0]
        best = shortest(problem)
        for most, algorithm in ((10, "focused"), (0, "focused"), (0, "as")):
            monkeypatch.setattr("formicary.agents.tsp.focused.MOST_CITIES", most)
            options = {"beta": 0} if algorithm == "as" else {"ants": 20}
            result = formicary.solve(
                problem, algorithm=algorithm, iterations=15, transport=Threads(1), **options
            )
            assert checked_length(problem, result.tour) == pytest.approx(best), (seed, most, algorithm)


@pytest.mark.parametrize("kind", ["points", "lattice", "asymmetric"])
@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("share", [0.1, 0.9])
def test_every_algorithm_keeps_fixed_edges_through_syncs(kind, route, share):
    problem = planted(kind, 80, 0, route, share)[0]
    for options in (
        {"algorithm": ["focused", "acs"], "schedule": "every:2"},
        {"algorithm": "mmas", "local_search": "lk", "colonies": 2, "ants": 3},
        {"colonies": 2, "ants": 100},
    ):
        result = formicary.solve(problem, iterations=12, transport=Threads(1), **options)
        assert checked_length(problem, result.tour) == pytest.approx(result.cost)


@pytest.mark.parametrize("route", ROUTES)
def test_any_order_is_made_a_route_with_the_fixed_edges(route):
    problem = planted("points", 40, 1, route, 0.5)[0]
    assert checked_length(problem, problem.route(problem.solution_near(np.arange(40)[::-1]))) > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fixed_edges": [("Ada", "Ada")]}, "from 'Ada' to itself"),
        ({"fixed_edges": [("Ada", "Zoe")]}, "no cities are named 'Zoe'"),
        ({"fixed_edges": [(0, 1), (0, 2), (3, 0)]}, "'Ada' has other fixed edges"),
        ({"fixed_edges": [(0, 1), (1, 3), (3, 0)]}, "closes a route that misses cities"),
        ({"fixed_edges": [(0, 1), (0, 3)], "start": 0, "end": 4}, "'Ada' is an end of the path"),
        ({"fixed_edges": [(0, 4)], "start": 0, "end": 4}, "closes a route that misses cities"),
        ({"fixed_edges": [0, 1]}, "pairs of cities"),
        ({"initial": [0, 1, 2]}, "initial: a tour must hold each of the 6 cities"),
        ({"initial": range(6), "fixed_edges": [(0, 2)]}, "initial: the tour lacks the fixed edge from 'Ada'"),
        ({"initial": range(6), "end": 2}, "the start and the end"),
        ({"initial": 3}, "initial must list"),
    ],
)
def test_what_no_route_can_keep_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        read(STOPS, **options)


@pytest.mark.parametrize("name", ["formicary/TSP-v0", "formicary/Problem-v0"])
def test_environments_refuse_fixed_edges(name):
    with pytest.raises(InputError, match="fixed edges"):
        gymnasium.make(name, problem=read(STOPS, fixed_edges=[(0, 3)]))


def test_the_command_line_takes_both_by_name_and_the_run_file_keeps_them():
    Path("a.csv").write_text(STOPS)
    Path("first.txt").write_text("Ada\nCy, Jr\nBea\nEd\nDee\nFay\n")
    cli("run", "a.csv", "--fixed-edge", 'Ada,"Cy, Jr"', "--initial", "first.txt", "--out", "a.h5")
    with formicary.Replay("a.h5") as replay:
        problem = replay.problem
        assert (problem.fixed_edges.tolist(), problem.initial.tolist()) == ([[0, 2]], [0, 2, 1, 4, 3, 5])
        assert replay.result.length == pytest.approx(shortest(problem))


@pytest.mark.parametrize("options", [{}, {"algorithm": "acs"}, {"area_size": 300}])
def test_a_first_tour_is_never_made_worse(options):
    good = formicary.solve("meadow", colonies=1, iterations=10)
    brief = {"colonies": 1, "iterations": 1, "ants": 2, **options}
    assert formicary.solve("meadow", initial=good.tour, **brief).length <= good.length
    assert formicary.solve("meadow", **brief).length > good.length


@pytest.mark.parametrize(
    "metric", ["euclidean", "manhattan", "rounded-manhattan", "chebyshev", "rounded-chebyshev"]
)
@pytest.mark.parametrize("axes", [2, 3])
def test_other_norms_and_space_agree_with_their_full_matrix(metric, axes):
    points = np.random.default_rng(axes).random((230, axes)) * 1000
    problem, cities = TSP(points, metric=metric), range(230)
    matrix = np.array([[oracle.distance(problem, a, b) for b in cities] for a in cities])
    assert problem.terrain(5).rules.lengths == pytest.approx(np.sort(matrix)[:, 1:6])
    direct, tabled = (formicary.solve(each, colonies=1) for each in (problem, matrix))
    assert direct.length == pytest.approx(oracle.tour_length(problem, direct.tour))
    assert direct.length == pytest.approx(tabled.length, rel=0.003)


def test_a_table_or_an_array_with_z_lies_in_space():
    problem = read("Hole;X (mm);Y (mm);Z (mm)\na;0;0;0\nb;3;4;12\n")
    assert (problem.length([0, 1]), problem.unit) == (26, "mm")
    formicary.solve(problem, distance="manhattan", tour="out.csv")
    assert formicary.load("out.csv", ignore=["X (mm)", "Y (mm)", "Z (mm)"]).length([0, 1]) == 26
    points = np.random.default_rng(0).random((6, 3))
    assert np.array_equal(formicary.load(points).coordinates, points)


def test_labels_that_are_numbers_name_cities_and_a_results_tour_can_be_given_back():
    graph = networkx.complete_graph([30, 10, 20, 40])
    networkx.set_edge_attributes(graph, 1, "weight")
    assert formicary.load(graph, fixed_edges={(10, 40)}).fixed_edges.tolist() == [[1, 3]]
    assert formicary.load(graph, initial=np.array([10, 20, 30, 40])).initial.tolist() == [1, 2, 0, 3]
    numbered = {"id": [1, 2, 3], "x": [0, 5, 0], "y": [0, 0, 5]}
    assert formicary.load(numbered, initial=[2, 0, 1]).initial.tolist() == [2, 0, 1]
