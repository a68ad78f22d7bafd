import itertools

import numpy as np
import pytest

import formicary
from benchmarks import oracle
from formicary.agents.tsp.local_search import descend, new_search
from formicary.agents.tsp.partition_crossover import Merger
from formicary.agents.tsp.tour import load, new_tour, unload
from tests.support import random_tsp, third_party

KINDS = ["points", "lattice", "symmetric", "asymmetric"]


def closed(order):
    return np.append(order, order[0]).astype(np.int32)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("cities", range(1, 9))
def test_the_search_alone_finds_the_optimum_of_tiny_problems(kind, cities, monkeypatch):
    monkeypatch.setattr("formicary.agents.tsp.focused.MOST_CITIES", 0)
    for seed in range(3):
        problem = random_tsp(kind, cities, seed)
        result = formicary.solve(problem, colonies=3, seed=seed)
        assert result.length == pytest.approx(oracle.shortest_length(problem))
        assert result.length == pytest.approx(oracle.tour_length(problem, result.tour))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "route",
    [{"start": 2}, {"open_path": True}, {"start": 2, "open_path": True}, {"end": 1}, {"start": 1, "end": 0}],
)
@pytest.mark.parametrize("algorithm", ["focused", "mmas"])
def test_fixed_ends_and_open_paths(kind, route, algorithm):
    for cities in (3, 7):
        problem = random_tsp(kind, cities, 0).replace(**route)
        result = formicary.solve(problem, algorithm=algorithm, local_search="3opt", colonies=2, iterations=30)
        assert (result.tour[0], result.tour[-1]) == (
            route.get("start", result.tour[0]),
            route.get("end", result.tour[-1]),
        )
        assert result.length == pytest.approx(oracle.shortest_length(problem))
        assert result.cost == pytest.approx(result.length)


@pytest.mark.parametrize("algorithm", ["focused", "acs", "as", "mmas"])
@pytest.mark.parametrize("points", [np.zeros((40, 2)), np.outer(np.arange(40), (3, 4)), np.zeros((1, 2))])
def test_cities_in_one_spot_or_on_one_line(points, algorithm):
    result = formicary.solve(points, algorithm=algorithm, colonies=2, iterations=60)
    assert result.length == 2 * np.linalg.norm(points[-1])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("search", ["2opt", "oropt", "3opt", "lk"])
def test_local_search_leaves_none_of_its_moves(kind, search):
    problem = random_tsp(kind, 12, 0)
    rules, tour, source = problem.terrain(11).rules, new_tour(12), np.full((12, 2), -1, np.int32)
    for seed in range(20):
        path, previous = closed(np.random.default_rng(seed).permutation(12)), np.inf
        while (length := oracle.tour_length(problem, path[:-1])) < previous:
            load(tour, path)
            descend(
                rules, tour, new_search(search, 12, problem.costs.symmetric, np.zeros(1, bool)), source, path
            )
            unload(tour, path)
            previous = length
        assert length == previous
        order, moves = path[:-1].tolist(), []
        if problem.costs.symmetric:
            moves += [
                order[:a] + order[a:b][::-1] + order[b:] for a, b in itertools.combinations(range(13), 2)
            ]
        for a, b, c in itertools.combinations(range(13), 3):
            if search in ("3opt", "lk") or (search == "oropt" and min(b - a, c - b) <= 3):
                moves.append(order[:a] + order[b:c] + order[a:b] + order[c:])
        assert all(oracle.tour_length(problem, move) >= length - 1e-9 for move in moves)


def test_merging_takes_the_good_pieces_of_both():
    angles = np.arange(40) * np.pi / 20
    merger = Merger(formicary.TSP(np.column_stack([np.cos(angles), np.sin(angles)])).costs, 40)
    a, b = np.arange(40), np.arange(40)
    a[3:6] = a[3:6][::-1]
    # Double bridges: each is two pieces, and neither is valid alone.
    b[22:34] = [*range(30, 34), *range(26, 30), *range(22, 26)]
    a[10:19] = [16, 17, 18, 13, 14, 15, 10, 11, 12]
    assert merger.length(merger.merge_tours([closed(a), closed(b)])) == pytest.approx(
        merger.length(closed(np.arange(40)))
    )


@pytest.mark.parametrize("kind", KINDS)
def test_a_merge_is_a_tour_and_never_loses_the_best(kind):
    generator, problem, gains = np.random.default_rng(0), random_tsp(kind, 60, 0), 0
    merger = Merger(problem.costs, 60)

    def shaken(order):
        for _ in range(generator.integers(5)):
            a, b, c = np.sort(generator.choice(61, 3, replace=False))
            order = np.concatenate(
                [
                    order[:a],
                    order[b:c],
                    order[a:b][:: generator.choice([1, -1]) if b - a < 9 else 1],
                    order[c:],
                ]
            )
        return closed(np.roll(order, generator.integers(60)))

    for _ in range(150):
        base = generator.permutation(60)
        tours = sorted((shaken(base) for _ in range(4)), key=merger.length)
        leading, *others = (merger.difference(closed(base), tour) for tour in tours)
        for merged in (merger.merge_tours(tours), merger.merge_changes(closed(base), leading, others)):
            gain = oracle.tour_length(problem, tours[0][:-1]) - oracle.tour_length(problem, merged[:-1])
            assert gain >= -1e-9
            gains += gain > 1e-9
    assert gains > 30


def test_candidates_lead_out_of_clusters():
    points = np.random.default_rng(0).random((90, 2)) + 100 * np.repeat([[0, 0], [1, 0], [0, 1]], 30, axis=0)
    for problem in (
        formicary.TSP(points),
        formicary.TSP(matrix=np.linalg.norm(points[:, None] - points, axis=2)),
    ):
        crossing = [
            (problem.terrain(8, spread).rules.candidates // 30 != np.arange(90)[:, None] // 30).any()
            for spread in (False, True)
        ]
        assert crossing == [False, True]


@pytest.mark.parametrize("kind", ["points", "asymmetric"])
@pytest.mark.parametrize("count", [1, 2, 5, 33])
def test_areas_cover_the_cities_evenly_and_move(kind, count):
    problem, generator = random_tsp(kind, 100, 0), np.random.default_rng(0)
    first, second = (problem.areas(problem.terrain(), count, generator) for _ in range(2))
    assert sorted(np.concatenate(first)) == list(range(100))
    assert np.ptp([len(area) for area in first]) <= 1
    assert count == 1 or set(first[0]) != set(second[0])


@pytest.mark.parametrize(("name", "gap"), [("pr1002", 0.1), ("ftv70", 0.3), ("gr120", 0)])
def test_the_default_comes_close_to_published_optima(name, gap):
    result = formicary.solve(third_party(name), colonies=2, iterations=25)
    assert oracle.tour_length(result.problem, result.tour) == result.length
    assert result.gap <= gap


def test_raids_by_areas_beat_independent_colonies_and_migrants():
    problem = random_tsp("points", 20_000, 0)
    areas, *rivals = (
        formicary.solve(problem, colonies=4, ants=200, iterations=8, sync=sync).length
        for sync in ("aoe-areas", "none", "migrants")
    )
    assert areas < 0.9995 * min(rivals)


@pytest.mark.parametrize("kind", ["points", "asymmetric"])
@pytest.mark.parametrize("route", [{"start": 3, "end": 1}, {"end": 1}, {"start": 3, "open_path": True}])
@pytest.mark.parametrize("algorithm", ["acs", ["acs", "focused"]])
def test_ants_that_build_tours_keep_the_end_for_last(kind, route, algorithm):
    problem = random_tsp(kind, 60, 0).replace(**route)
    result = formicary.solve(problem, algorithm=algorithm, iterations=4, schedule="every:1", candidates=4)
    assert result.cost == pytest.approx(oracle.tour_length(problem, result.tour))


@pytest.mark.parametrize("forbidden", [1e18, 1e100, np.inf])
def test_a_huge_number_for_no_edge_does_not_drown_the_others(forbidden):
    matrix = random_tsp("symmetric", 40, 0).matrix.copy()
    best = formicary.solve(matrix, colonies=2).length
    matrix[matrix > 120] = forbidden
    assert formicary.solve(matrix, colonies=2).length == best


def test_a_migrant_or_a_policy_of_the_wrong_shape_is_refused():
    with pytest.raises(formicary.InputError, match="migrant"):
        formicary.make_colony("garden").welcome(np.arange(50), 0, adopt=True)
    with pytest.raises(formicary.InputError, match="385 open cells"):
        formicary.load("rooms").policy_costs(np.zeros(20 * 29, int))


@pytest.mark.parametrize("metric", ["euclidean", "great-circle", "manhattan", "chebyshev"])
@pytest.mark.parametrize("cities", [5, 17, 300])
@pytest.mark.parametrize("fewest_for_boxes", [0, 1000])
def test_an_ant_without_open_candidates_goes_to_the_nearest_open_city(
    cities, metric, fewest_for_boxes, monkeypatch
):
    monkeypatch.setattr("formicary.envs.tsp.problem.FEWEST_CITIES", fewest_for_boxes)
    problem = formicary.TSP(np.random.default_rng(0).uniform(-80, 80, (cities, 2)), metric=metric)
    colony = formicary.make_colony(problem, candidates=1, ants=3)
    colony.iterate()
    tour = colony.best[:-1].tolist()
    for step, city in enumerate(tour[:-1], 1):
        assert tour[step] == min(
            tour[step:], key=lambda other, city=city: oracle.distance(problem, city, other)
        )
