"""Heat maps, and colonies driven from outside."""

import collections
import itertools

import numpy as np
import pytest
from scipy import sparse, stats

import formicary
from benchmarks import oracle
from formicary import InputError, make_colony
from tests.support import random_tsp

POINTS = np.random.default_rng(0).random((40, 2))
WANTED = np.random.default_rng(1).permutation(40)  # a long tour, with few edges between near cities
HEAT = sparse.csr_array((np.ones(40), (WANTED, np.roll(WANTED, -1))))


@pytest.mark.parametrize("name", ["heuristic", "pheromone"])
@pytest.mark.parametrize("algorithm", ["as", "acs", "mmas"])
def test_ants_follow_a_heat_map_even_to_far_cities(name, algorithm):
    heat = HEAT + HEAT.T
    result = formicary.solve(POINTS, **{name: heat}, algorithm=algorithm, ants=1, iterations=1, candidates=4)
    assert result.length == pytest.approx(result.problem.length(WANTED))


def test_candidates_are_the_hottest_then_the_nearest_and_local_search_keeps_some_near_ones():
    far = np.linalg.norm(POINTS - POINTS[:, None], axis=2)
    nearest = far.argsort()[:, 1:]
    plain = make_colony(POINTS, heuristic=HEAT, candidates=3).terrain.candidates
    for city, hot in zip(WANTED, np.roll(WANTED, -1), strict=True):
        assert set(plain[city]) == {hot, *[each for each in nearest[city] if each != hot][:2]}
    searching = make_colony(POINTS, "focused", heuristic=far, candidates=9).terrain.candidates
    assert np.array_equal(searching, np.hstack([nearest[:, :3], nearest[:, -6:]]))
    even = make_colony(POINTS, pheromone=np.ones((40, 40)), candidates=5, tau0=2)
    assert np.array_equal(even.terrain.candidates, nearest[:, :5])
    assert (even.pheromone == 2).all()


@pytest.mark.parametrize("route", [{"open_path": True}, {"start": 2, "end": 5}])
def test_paths_take_heat_maps_samples_and_local_search(route):
    colony = make_colony(POINTS, "as", heuristic=HEAT, pheromone=HEAT, **route)
    samples = colony.sample(5)
    for tours, costs in (samples[:2], colony.improve(samples.tours)):
        assert costs == pytest.approx([oracle.tour_length(colony.problem, tour) for tour in tours])
        assert "start" not in route or (tours[:, [0, -1]] == [2, 5]).all()
    assert (costs < samples.costs).all()


@pytest.mark.parametrize(
    ("heat", "message"),
    [
        (np.ones((39, 39)), r"shape \(40, 40\)"),
        (-HEAT, "not negative"),
        (np.full((40, 40), np.nan), r"heuristic\[0, 1\] is nan"),
        (np.eye(40), "zero for every edge"),
    ],
)
def test_a_bad_heat_map_is_refused(heat, message):
    with pytest.raises(InputError, match=message):
        formicary.solve(POINTS, heuristic=heat)


@pytest.mark.parametrize("q0", [0, 0.6])
def test_samples_have_the_probabilities_of_the_papers_rule_and_come_as_often(q0):
    heat = 0.3 * np.random.default_rng(3).random((5, 5)) + 1
    colony = make_colony(POINTS[:5], "as", heuristic=heat, alpha=2, beta=3, q0=q0, ants=3, tau0=3)
    colony.iterate(1)
    before, tau = colony.pheromone.copy(), np.zeros((5, 5))
    np.put_along_axis(tau, colony.terrain.candidates.astype(int), before.reshape(5, 4), 1)
    weights = tau**2 * heat**3

    def probability(tour):
        rows = [weights[tour[step], list(tour[step + 1 :])] for step in range(4)]
        return np.prod([q0 * (row.argmax() == 0) + (1 - q0) * row[0] / row.sum() for row in rows])

    tours, costs, logs = colony.sample(100_000)
    assert np.exp(logs[:200]) == pytest.approx([probability(tour) for tour in tours[:200]], 1e-5)
    assert costs[:20] == pytest.approx([oracle.tour_length(colony.problem, tour) for tour in tours[:20]])
    counts, every = collections.Counter(map(tuple, tours.tolist())), list(itertools.permutations(range(5)))
    expected = np.array([probability(tour) for tour in every]) * len(tours) / 5
    assert stats.chisquare([counts[tour] for tour in every], expected).pvalue > 1e-3
    assert np.array_equal(colony.pheromone, before)


@pytest.mark.parametrize("kind", ["points", "asymmetric"])
def test_a_batch_of_tours_is_improved_and_keeps_its_first_cities(kind):
    problem = random_tsp(kind, 30, 0)
    tours = np.random.default_rng(0).permuted(np.tile(np.arange(30), (8, 1)), axis=1)
    colony, given = make_colony(problem, candidates=29), tours.copy()
    better, lengths = colony.improve(tours, "3opt")
    assert np.array_equal(tours, given)
    assert np.array_equal(better[:, 0], tours[:, 0])
    assert lengths == pytest.approx([oracle.tour_length(problem, tour) for tour in better])
    assert lengths.mean() < (1.05 if kind == "points" else 1.7) * formicary.solve(problem).length
    with pytest.raises(InputError, match="tour 2 must hold"):
        colony.improve([tours[0], 0 * tours[1]])


@pytest.mark.parametrize(
    ("problem", "algorithm"), [("garden", "acs"), ("garden", "focused"), ("rooms", "acs")]
)
def test_a_change_keeps_what_was_learned_and_takes_effect(problem, algorithm):
    left, same, changed = colonies = [make_colony(problem, algorithm, ants=7) for _ in range(3)]
    for colony in colonies:
        colony.iterate(3)
    same.change(ants=7)
    changed.change(ants=20)
    with pytest.raises(InputError, match="ants must be"):
        same.change(ants=0)
    assert np.array_equal(changed.pheromone, left.pheromone)
    assert np.array_equal(same.iterate(4), left.iterate(4))
    assert np.array_equal(same.pheromone, left.pheromone)
    changed.iterate(4)
    assert changed.solutions == 3 * 7 + 4 * 20


def test_a_changed_beta_is_that_of_the_samples():
    colony = make_colony(POINTS, "as", candidates=39)
    colony.change(beta=0)
    assert colony.sample(3).log_probabilities == pytest.approx(-np.log(np.arange(1, 40)).sum())
