"""Penalties, missing edges and fixed ends never cost the other edges their precision."""

import numpy as np
import pytest

import formicary
from benchmarks import oracle
from benchmarks.inputs import awkward, planted_cycle
from benchmarks.reliability import verdict
from formicary import InputError
from formicary.runners.transport import Threads


def test_small_awkward_problems_are_solved_exactly_or_rightly_refused():
    found = {seed: verdict(awkward(seed), transport=Threads(1)) for seed in range(400)}
    assert set(found.values()) == {"optimal", "rightly refused"}, found


def test_the_search_alone_copes_with_mixed_scales(monkeypatch):
    monkeypatch.setattr("formicary.agents.tsp.focused.MOST_CITIES", 0)
    found = [verdict(awkward(seed, 7, 9), transport=Threads(1)) for seed in range(200)]
    assert set(found) <= {"optimal", "rightly refused", "longer"}
    assert found.count("longer") <= 2


@pytest.mark.parametrize("algorithm", ["focused", "acs", "mmas"])
@pytest.mark.parametrize("route", [{}, {"start": 3, "open_path": True}, {"end": 3}])
@pytest.mark.parametrize("penalty", [1e9, 1e18, 1e90])
def test_a_planted_route_is_found_among_penalties(penalty, route, algorithm):
    generator = np.random.default_rng(0)
    matrix = np.where(generator.random((60, 60)) < 0.3, penalty, generator.integers(3, 50, (60, 60)))
    order = generator.permutation(60)
    matrix = np.triu(matrix) + np.triu(matrix).T
    matrix[order, np.roll(order, 1)] = matrix[np.roll(order, 1), order] = 1
    result = formicary.solve(
        matrix, algorithm=algorithm, local_search="lk", colonies=2, iterations=10, **route
    )
    assert result.length == result.cost == 60 - bool(route)


@pytest.mark.parametrize("options", [{"algorithm": "acs"}, {"algorithm": "mmas", "local_search": "3opt"}, {}])
def test_the_cost_is_the_length_for_every_kind_of_route(options):
    problem = formicary.TSP(matrix=[[0, 0, 0], [1, 0, 1], [1, 0, 0]], start=0, end=2)
    assert (formicary.solve(problem, **options).cost, problem.length([0, 1, 2])) == (1, 1)
    for seed in range(40):
        assert verdict(awkward(seed, 11, 11), iterations=3, transport=Threads(1), **options) != "wrong"


def test_a_target_is_met_by_the_true_length_alone():
    generator = np.random.default_rng(0)
    points = np.repeat(generator.random((8, 2)) * 100, 8, axis=0) + generator.random((64, 2)) * 1e-12
    result = formicary.solve(np.linalg.norm(points[:, None] - points, axis=2), target=1)
    assert (result.stopped, result.cost) == ("iterations", pytest.approx(result.length))
    assert result.length == pytest.approx(oracle.shortest_length(formicary.TSP(points[::8])))
    with pytest.raises(InputError, match="found no route"):
        formicary.solve(planted_cycle(300, 0), algorithm="as", target=1e99, iterations=2)


@pytest.mark.parametrize("route", [{}, {"open_path": True}, {"end": 7}])
@pytest.mark.parametrize("seed", range(3))
def test_the_default_finds_a_route_along_sparse_one_way_edges(seed, route):
    result = formicary.solve(planted_cycle(600, seed), **route, colonies=1, iterations=1)
    assert oracle.tour_length(result.problem, result.tour) == result.length < 100 * 600


def test_the_default_stop_waits_while_the_best_tour_uses_a_missing_edge():
    petersen = np.full((10, 10), np.inf)  # the smallest graph of its kind without a tour
    for city in range(5):
        petersen[city, [(city + 1) % 5, city + 5]] = petersen[city + 5, (city + 2) % 5 + 5] = 1
    seen = []
    with pytest.raises(InputError, match="found no route"):
        formicary.solve(np.minimum(petersen, petersen.T), observer=lambda *both: seen.append(both))
    config, progress = seen[-1]
    assert progress.iteration == 10 * config.stop.iterations


@pytest.mark.parametrize(
    ("gone", "message"),
    [
        (np.s_[2, :], "no usable edge leads out of 'c'"),
        (np.s_[:, 4], "no usable edge leads into 'e'"),
        (np.s_[:2, 2:], "'a' and 'c' cannot both reach each other"),
        (np.s_[:4, :4], "too few neighbours"),
    ],
)
def test_a_plain_obstacle_is_named_before_any_iteration(gone, message):
    matrix, seen = np.ones((6, 6)), []
    matrix[gone] = np.inf
    with pytest.raises(InputError, match=message):
        formicary.solve(
            formicary.TSP(matrix=matrix, city_names="abcdef"), observer=lambda *both: seen.append(both)
        )
    assert not seen
