import numpy as np
import pytest

import formicary
from benchmarks import oracle
from formicary.agents.tabu.colony import _improve
from tests.support import random_qap, random_shop, third_party

KINDS = [
    "asymmetric",
    "symmetric",
    "symmetric flows",
    "symmetric distances",
    "fractions",
    "huge",
    "penalties",
    "idle",
]


@pytest.mark.parametrize("kind", KINDS)
def test_small_assignments_agree_with_exact_search(kind):
    for size in range(1, 8):
        problem = random_qap(kind, size, size)
        result = formicary.solve(problem, colonies=1)
        assert result.score["cost"] == pytest.approx(
            oracle.assignment_cost(problem, result.assignment), 1e-14
        )
        assert result.score["cost"] == pytest.approx(oracle.least_assignment_cost(problem), 1e-14)


@pytest.mark.parametrize("kind", KINDS)
def test_after_many_swaps_the_table_still_has_what_each_swap_would_change(kind):
    problem = random_qap(kind, 19, 0)
    colony = formicary.make_colony(problem, "tabu")
    _improve(search := colony.new_search(), colony.fresh(colony.generator()), 300)
    location, deltas = search.tables.location.tolist(), search.tables.deltas.reshape(3, 19, 8)
    cost, table = oracle.assignment_cost(problem, location), np.hstack(deltas)
    assert np.isfinite(table).sum() > 100
    for low, high in np.argwhere(np.isfinite(table)):
        swapped = location.copy()
        swapped[low], swapped[high] = location[high], location[low]
        assert table[low, high] == pytest.approx(
            oracle.assignment_cost(problem, swapped) - cost, abs=1e-5 * cost
        )


@pytest.mark.parametrize("scale", [1, 0.1, 10**12])
def test_small_shops_agree_with_exact_search(scale):
    for seed in range(25):
        problem = random_shop(1 + seed % 4, 1 + seed % 3, seed, scale)
        result = formicary.solve(problem, colonies=1)
        assert result.makespan == pytest.approx(oracle.makespan(problem, result.starts), 1e-12)
        assert result.makespan == pytest.approx(oracle.least_makespan(problem), 1e-12)


@pytest.mark.parametrize("seed", range(6))
def test_after_many_moves_the_graph_is_still_a_schedule_with_the_heads_that_it_keeps(seed):
    problem = random_shop(12, 8, seed)
    colony = formicary.make_colony(problem, "tabu")
    _improve(search := colony.new_search(), colony.fresh(colony.generator()), 2000)
    graph, scale = search.graph, search.graph.durations.max() / problem.durations.max()
    assert (np.diff(graph.position.astype(int))[np.diff(problem.jobs) == 0] > 0).all()
    starts = problem.starts_of(np.append(0, problem.jobs[graph.order]))
    assert np.allclose(graph.reach[0, :-1] / scale, starts + problem.durations, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "iterations"), [("tai25b", 121), ("bur26a", 121), ("la19", 40), ("ft10", 121)]
)
def test_published_optima_are_reached(name, iterations):
    problem = formicary.load(third_party(name))
    assert formicary.solve(problem, colonies=1, iterations=iterations, target=problem.optimum).gap == 0


def test_a_migrant_that_is_no_solution_is_refused():
    for problem in (random_qap("idle", 5, 0), random_shop(3, 3, 0)):
        colony = formicary.make_colony(problem, "tabu")
        with pytest.raises(formicary.InputError, match="must have the form"):
            colony.welcome(np.zeros_like(colony.best), 0, True)
