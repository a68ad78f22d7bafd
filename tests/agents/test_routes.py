import numpy as np
import pytest

import formicary
from benchmarks import oracle
from formicary import CVRP, TSP, InputError
from formicary.agents.cooling import Cooling
from formicary.agents.cvrp.merging import Part, merged
from formicary.envs.cvrp.checks import fewest_vehicles
from formicary.envs.cvrp.routes import Routes
from tests.support import random_cvrp, third_party


def limited(problem, limit):
    if limit == "vehicles":
        return problem.replace(vehicles=fewest_vehicles(problem.demands, problem.capacity))
    others = set(range(problem.customers + 1)) - {problem.depot}
    farthest = max(Routes.of_lists(problem, [[stop] for stop in others]).lengths)
    return problem.replace(longest_route=1.1 * farthest + 1e-3) if limit else problem


@pytest.mark.parametrize("limit", [None, "vehicles", "longest_route"])
@pytest.mark.parametrize("kind", ["points", "lattice", "symmetric", "asymmetric"])
def test_small_problems_agree_with_exact_search(kind, limit):
    for seed in range(8):
        problem = limited(random_cvrp(kind, 1 + seed, seed), limit)
        shortest = oracle.shortest_routes_length(problem)
        if shortest == np.inf:
            with pytest.raises(InputError, match="found no routes within the limits"):
                formicary.solve(problem, colonies=1, iterations=20)
        else:
            result = formicary.solve(problem, colonies=1, iterations=40)
            assert oracle.routes_length(problem, result.routes) == pytest.approx(shortest)
            assert result.length == pytest.approx(shortest)


def test_demands_that_cannot_be_packed_end_in_an_error():
    problem = CVRP(np.arange(12).reshape(6, 2), [4] * 5, 10, vehicles=2)
    with pytest.raises(InputError, match=r"found no routes within the limits.* carries 12"):
        formicary.solve(problem, colonies=1)


@pytest.mark.parametrize("missing", [np.inf, 99_999, 1e18])
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_missing_edges_and_penalties_are_avoided(seed, missing):
    generator = np.random.default_rng(seed)
    matrix = np.where(generator.random((8, 8)) < 0.45, missing, generator.integers(1, 99, (8, 8)))
    problem = CVRP(TSP(matrix=matrix), [3] * 7, 12)
    assert formicary.solve(problem, colonies=1).length == oracle.shortest_routes_length(problem) < 999


def test_ants_do_not_take_overloaded_routes_for_an_answer():
    problem = CVRP([(0, 0), (9, 0), (9, 1)], [2, 2], 3)
    colony = formicary.make_colony(problem, "acs")
    colony.welcome(Routes.of_lists(problem, [[1, 2]]).as_walk(), 0.0, adopt=True)
    assert colony.cost == np.inf


@pytest.mark.parametrize("limit", [None, "vehicles", "longest_route"])
@pytest.mark.parametrize(
    "options",
    [
        {"colonies": 5},
        {"colonies": 3, "topology": "ring", "alpha": 1},
        {"colonies": 3, "schedule": "each:1,2,3"},
        {"colonies": 2, "sync": "aoe-areas:pieces"},
        {"colonies": 2, "sync": "migrants"},
        {"colonies": 2, "sync": "aoe"},
        {"algorithm": ["annealing", "acs"], "ants": [2000, 2], "schedule": "every:2"},
    ],
)
def test_any_sharing_keeps_the_limits(options, limit):
    problem = random_cvrp("points", 320, 1)
    fleet = fewest_vehicles(problem.demands, problem.capacity) + 3
    problem = problem.replace(vehicles=fleet) if limit == "vehicles" else limited(problem, limit)
    result = formicary.solve(problem, iterations=13, **{"ants": 3000} | options)
    assert result.length == pytest.approx(oracle.routes_length(problem, result.routes))


def test_the_gains_of_areas_add_up_and_of_two_changes_to_one_area_the_cheaper_stands():
    problem = CVRP([(0, 0), (1, 0), (2, 0), (3, 0), (0, 1), (0, 2), (0, 3)], [1] * 6, 3)

    def part(*routes):
        tour = Routes.of_lists(problem, routes).tour
        return Part(tour, np.ones(len(tour)))

    def after(*changes):
        return sorted(Routes(problem, merged(problem, part([2, 1, 3], [4], [5, 6]), changes).tour).as_lists())

    assert after(part([1, 2, 3]), part([4, 5, 6])) == [[1, 2, 3], [4, 5, 6]]
    assert after(part([1], [2], [3]), part()) == [[1], [2], [3], [4], [5, 6]]  # uphill
    assert after(part([1], [2, 3], [4, 5, 6]), part([1, 2, 3], [4], [5], [6])) == [[1, 2, 3], [4, 5, 6]]
    assert after(part([1, 2], [3, 4]), part([4, 5, 6])) == [[1, 2], [3, 4], [5, 6]]


@pytest.mark.parametrize("algorithm", ["annealing", "acs"])
def test_a_first_solution_is_never_lost(algorithm):
    problem = formicary.load("X-n101-k25", initial=third_party("X-n101-k25.sol"))
    assert formicary.solve(problem, algorithm=algorithm, colonies=1, ants=5, iterations=1).gap == 0


def test_annealings_grow_and_the_last_ends_with_the_run():
    def lengths(expected=None, longest=10**6):
        cooling, ends = Cooling(), [0]
        for iteration in range(1, 401):
            if expected and iteration > 1:
                cooling.expect(expected - iteration + 1)
            ends += [iteration] * (cooling.advance(1, longest)[1] == pytest.approx(1))
        return np.diff(ends).tolist()

    assert lengths() == [1, 3, 9, 27, 81, 243]
    assert lengths(400) == [1, 3, 9, 387]
    assert lengths(400, longest=130) == [1, 3, 9, 129, 129, 129]


@pytest.mark.parametrize(("name", "most"), [("A-n45-k6", 0), ("X-n502-k39", 0.5)])
def test_the_default_comes_close_to_published_lengths(name, most):
    assert 0 <= formicary.solve(third_party(name), colonies=1, iterations=40).gap <= most


@pytest.mark.parametrize("limits", [{}, {"vehicles": 7}])
def test_a_long_cooling_crosses_a_population_into_feasible_routes(limits):
    problem = random_cvrp("asymmetric", 20, 3, **limits)
    colony, children = formicary.make_colony(problem, "annealing", cooling=40), []
    for _ in range(40):
        colony.iterate()
        children += [] if colony.child is None else [colony.checked(colony.child)]
    assert len(children) > 20
    assert len({each.as_walk().tobytes() for each in colony.population.members}) > 3
    assert oracle.routes_length(problem, problem.score(colony.best, 0)["routes"]) == colony.cost
