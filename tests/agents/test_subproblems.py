"""Areas as problems of their own, and the ways past a stall."""

import pickle

import numpy as np
import pytest
from scipy import optimize, spatial
from scipy.sparse import csgraph

import formicary
from benchmarks import oracle
from formicary.agents.tsp.blocks import offspring_by_blocks
from formicary.agents.tsp.eax import new_crossover
from formicary.agents.tsp.greedy import greedy_tour
from formicary.agents.tsp.links import links_of
from formicary.agents.tsp.partition_crossover import Merger
from formicary.agents.tsp.patching import patched_tour
from formicary.agents.tsp.penalties import penalised
from formicary.agents.tsp.subproblem import Subproblem
from formicary.core.compiled.randomness import new_stream
from formicary.envs.tsp.costs import edge_lengths, path_length
from formicary.envs.tsp.geometry import delaunay_edges, sweep_of
from formicary.runners.config import configure
from formicary.runners.run import Run
from formicary.runners.transport import Threads
from tests.agents.test_fixed_edges import ROUTES, checked_length, planted
from tests.agents.test_population import edges, run_of
from tests.support import random_tsp, third_party


@pytest.mark.parametrize("kind", ["points", "symmetric", "asymmetric"])
@pytest.mark.parametrize("route", ROUTES)
def test_any_tour_of_a_subproblem_is_a_whole_tour_that_is_as_much_shorter(kind, route):
    for seed in range(12):
        generator = np.random.default_rng(seed)
        problem, order = planted(kind, 40, seed, route, 0.1 * (seed % 2))
        path = problem.solution_of(np.array(order))
        steps = np.flatnonzero(generator.random(len(path) - 1) < (0.4, 0.8, 1)[seed % 3])
        part = Subproblem.of(problem.neighbourhood, path, steps, 6)
        other = greedy_tour(part.neighbourhood, part.rules, generator)
        whole = part.whole_tour(other)
        gain = path_length(part.rules.costs, part.path) - path_length(part.rules.costs, other)
        assert checked_length(problem, order) - checked_length(
            problem, problem.route(whole)
        ) == pytest.approx(gain)
        lost = edges(path.tolist(), problem.symmetric) - edges(whole.tolist(), problem.symmetric)
        assert lost
        assert lost <= {edges(path[step : step + 2].tolist(), problem.symmetric).pop() for step in steps}


def test_changes_that_together_split_the_tour_are_joined():
    problem, generator, joins = random_tsp("points", 1500, 0), np.random.default_rng(0), 0
    terrain, base = problem.terrain(8), problem.solution_of(problem.neighbourhood.sweep)
    plain, joining = Merger(problem.costs, 1500), Merger(problem.costs, 1500, terrain.rules)
    for _ in range(4):
        tours = []
        for area in problem.areas(terrain, 3, generator):
            inside = np.isin(base, area)
            part = Subproblem.of(problem.neighbourhood, base, np.flatnonzero(inside[1:] & inside[:-1]), 8)
            tours.append(part.whole_tour(greedy_tour(part.neighbourhood, part.rules, generator)))
        leading, *others = (plain.difference(base, tour) for tour in tours)
        whole_gain = sum(plain.length(base) - plain.length(tour) for tour in tours)
        without, joined = (
            plain.length(base) - oracle.tour_length(problem, each.merge_changes(base, leading, others)[:-1])
            for each in (plain, joining)
        )
        assert joined > 0.97 * whole_gain
        joins += without < 0.9 * whole_gain
    assert joins


@pytest.mark.parametrize(
    ("kind", "route", "share"),
    [("points", {}, 0), ("lattice", {"end": 1}, 0.1), ("asymmetric", {"open_path": True}, 0.1)],
)
def test_sweeping_colonies_give_a_route_and_go_on_alike_when_restored(kind, route, share):
    problem, options = planted(kind, 700, 0, route, share)[0], {"colonies": 2, "area_size": 300}
    unbroken, restored = run_of(problem, **options), run_of(problem, **options)
    for iteration in range(1, 5):
        unbroken.advance_to(iteration)
        restored.advance_to(iteration)
        assert pickle.dumps(restored.snapshot().colonies) == pickle.dumps(unbroken.snapshot().colonies)
        checkpoint, restored = restored.snapshot(), Run(problem, unbroken.config, Threads(1), fresh=False)
        restored.restore(checkpoint)
    colony = unbroken.colonies[1]
    assert checked_length(problem, problem.route(colony.best)) == pytest.approx(colony.cost)
    assert colony.sweep > 0


def test_areas_divide_the_work_and_come_close_to_the_optimum():
    problem = third_party("fnl4461")
    alone, divided = (
        formicary.solve(problem, colonies=count, area_size=1200, iterations=4).gap for count in (1, 2)
    )
    assert divided < min(0.3, alone / 1.5)


def test_subproblems_are_the_default_only_for_large_areas():
    points = random_tsp("points", 13_000, 0)
    sizes = [configure(points, {"colonies": count}, 1).colonies[0].area_size for count in (1, 5, 6)]
    assert sizes == [8000, 8000, None]


def test_a_run_that_followed_the_clock_replays_exactly():
    formicary.solve(random_tsp("points", 2000, 0), area_size=400, colonies=1, seconds=0.5, out="a.h5")
    with formicary.Replay("a.h5") as replay:
        assert replay.config.forecasts
        before = replay.iterations - 1
        assert replay.state("cost", before) == replay.history["cost"][before - 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"area_size": 5}, "0 or at least 300"),
        ({"area_size": 300, "heuristic": np.ones((50, 50))}, "heat map"),
    ],
)
def test_an_area_size_that_cannot_work_is_refused(options, message):
    with pytest.raises(formicary.InputError, match=message):
        formicary.solve("garden", **options)


@pytest.mark.parametrize("kind", ["points", "symmetric", "asymmetric"])
def test_an_offspring_by_blocks_is_a_tour_of_its_parents_edges(kind):
    problem, generator, shorter = random_tsp(kind, 300, 0), np.random.default_rng(0), 0
    rules = problem.terrain(8, spread=True).rules
    crossover = new_crossover(300, new_stream(0), np.zeros(0), np.zeros(0, np.int64), np.zeros(1, bool))
    for _ in range(30):
        parents = [greedy_tour(problem.neighbourhood, rules, generator) for _ in range(2)]
        child = offspring_by_blocks(problem.costs, crossover, parents[0], links_of(parents[1]))
        own, first, second = (edges(each.tolist(), problem.symmetric) for each in (child, *parents))
        assert first & second <= own <= first | second
        shorter += oracle.tour_length(problem, child[:-1]) < min(
            path_length(problem.costs, each) for each in parents
        )
    assert shorter >= 5


def test_penalties_raise_the_bound_of_the_spanning_tree_close_to_the_optimum():
    problem, cities = formicary.load(third_party("rat783")), np.arange(783)
    costs = penalised(problem.terrain(10, spread=True).rules).costs
    plain, raised = (
        csgraph.minimum_spanning_tree(edge_lengths(each, cities[:, None], cities)).sum()
        - 2 * each.penalties.sum()
        for each in (problem.costs, costs)
    )
    assert plain < 0.93 * problem.optimum < 0.985 * problem.optimum < raised < problem.optimum


def test_patching_ends_close_to_the_assignment_bound():
    problem = random_tsp("asymmetric", 200, 0)
    barred = problem.matrix + np.diag(np.full(200, np.inf))
    bound = barred[optimize.linear_sum_assignment(barred)].sum()
    assert (
        bound
        <= oracle.tour_length(problem, patched_tour(problem, np.random.default_rng(0))[:-1])
        < 1.3 * bound
    )


@pytest.mark.parametrize("name", ["u2319", "rbg323", "rbg443"])
def test_plateaus_are_crossed(name):
    problem = formicary.load(third_party(name))
    assert formicary.solve(problem, colonies=1, target=problem.optimum, iterations=40).gap == 0


def test_the_triangulation_and_the_sweep_are_scipys():
    points = np.random.default_rng(0).random((3000, 2)) ** 3
    sweep = sweep_of(points)
    assert np.array_equal(sweep, spatial.KDTree(points, balanced_tree=False).indices)
    offsets, heads = spatial.Delaunay(points).vertex_neighbor_vertices
    theirs = set(zip(np.repeat(range(3000), np.diff(offsets)).tolist(), heads.tolist(), strict=True))
    ours = set(zip(*(ends.tolist() for ends in delaunay_edges(points, sweep)), strict=True))
    assert len(ours ^ theirs) < 0.002 * len(theirs)  # slivers along the hull


@pytest.mark.parametrize("copies", [1, 3, 20])
def test_candidates_connect_cities_that_coincide_or_lie_on_lines(copies):
    spots = np.column_stack([np.arange(300) // 3, np.arange(300) % 3 * 1e4])
    heads = formicary.TSP(np.repeat(spots, copies, axis=0)).terrain(10, spread=True).candidates
    graph = np.zeros((len(heads),) * 2, bool)
    np.put_along_axis(graph, heads.astype(int), True, 1)
    assert csgraph.connected_components(graph)[0] == 1


def test_a_run_resumed_without_its_time_limit_crosses_again():
    formicary.solve(random_tsp("points", 2000, 0), area_size=400, colonies=1, seconds=0.3, out="a.h5")
    with formicary.Replay("a.h5") as replay:
        later = replay.iterations + int(replay.state("iterations_left")) + 3
    formicary.resume("a.h5", iterations=later)
    with formicary.Replay("a.h5") as replay:
        assert replay.state("ants_left") == np.inf


def test_an_edge_that_two_changes_add_is_joined_like_a_subtour(monkeypatch):
    monkeypatch.setattr("formicary.agents.tsp.partition_crossover._FEWEST_EDGES_TO_JOIN", 0)
    monkeypatch.setattr("formicary.agents.tsp.partition_crossover._JOINING_SHARE", 1e9)
    for seed in range(100):
        problem, generator = random_tsp("points", 30, seed), np.random.default_rng(seed)
        merger, base = (
            Merger(problem.costs, 30, problem.terrain(29).rules),
            problem.solution_of(np.arange(30)),
        )
        a, b = np.sort(generator.choice(np.arange(2, 28, 3), 2, replace=False))
        first, second = base.copy(), base.copy()
        first[a + 1 : b + 1], second[a:b] = base[b:a:-1], base[b - 1 : a - 1 : -1]
        leading, other = (merger.difference(base, tour) for tour in (first, second))
        assert oracle.tour_length(problem, merger.merge_changes(base, leading, [other])[:-1]) > 0
