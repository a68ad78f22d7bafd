"""Each rule beside its formula, on five cities that have every edge as a candidate."""

import numpy as np
import own_algorithm
import pytest
from scipy import stats

import formicary
from tests.support import random_tsp

PROBLEM = random_tsp("points", 5, 1)
DISTANCES = np.linalg.norm(PROBLEM.coordinates[:, None] - PROBLEM.coordinates, axis=2)
EDGES = ~np.eye(5, dtype=bool)


def as_matrix(colony, values):
    matrix = np.zeros((5, 5))
    matrix[np.repeat(np.arange(5), 4), colony.terrain.rules.candidates.ravel()] = values
    return matrix


def send_ant(colony):
    """Step one ant, and return its edges as a mask, and its length."""
    tour = [colony.start()]
    for step in range(5):
        mask = np.array([city not in tour or (step == 4 and city == tour[0]) for city in range(5)], np.int8)
        tour.append(colony.act(None, {"position": tour[-1], "action_mask": mask}))
        colony.learn(0, step == 4, False)
    used = np.zeros((5, 5), bool)
    used[tour[:-1], tour[1:]] = used[tour[1:], tour[:-1]] = True
    return used, DISTANCES[used].sum() / 2


def nearest_neighbour_lengths():
    for start in range(5):
        tour = [start]
        while len(tour) < 5:
            tour.append(min(set(range(5)) - set(tour), key=DISTANCES[tour[-1]].item))
        yield PROBLEM.length(tour)


@pytest.mark.parametrize(
    ("algorithm", "tau0", "factor"),
    [("acs", None, 1 / 5), ("acs", "1/L", 1), ("as", None, 7), ("mmas", None, 4)],
)
def test_initial_pheromone(algorithm, tau0, factor):
    colony = formicary.make_colony(PROBLEM, algorithm, ants=7, rho=0.25, tau0=tau0)
    assert any(np.allclose(colony.pheromone, factor / length) for length in nearest_neighbour_lengths())


@pytest.mark.parametrize("evaporate_all", [False, True])
def test_ant_colony_system(evaporate_all):
    colony = formicary.make_colony(
        PROBLEM, "acs", ants=3, rho=0.2, tau0=0.05, q0=0.2, evaporate_all=evaporate_all
    )
    tau, visits, ants = np.full((5, 5), 0.05), np.zeros((5, 5)), []
    for _ in range(4):
        for used, length in (send_ant(colony) for _ in range(3)):
            tau[used] = 0.8 * tau[used] + 0.2 * 0.05
            visits += used
            ants.append((used, length))
        best, length = min(ants, key=lambda ant: ant[1])
        tau[best] = 0.8 * tau[best] + 0.2 / length
        tau *= 0.8 if evaporate_all else 1
        assert as_matrix(colony, colony.pheromone)[EDGES] == pytest.approx(tau[EDGES])
    assert np.array_equal(as_matrix(colony, colony.visits), visits)


def test_ant_system():
    colony, tau = formicary.make_colony(PROBLEM, "as", ants=3, rho=0.3, tau0=0.5), np.full((5, 5), 0.5)
    for _ in range(4):
        tau = 0.7 * tau + sum(used / length for used, length in (send_ant(colony) for _ in range(3)))
        assert as_matrix(colony, colony.pheromone)[EDGES] == pytest.approx(tau[EDGES])


@pytest.mark.parametrize("deposit", ["iteration", "best", "alternate"])
def test_max_min_ant_system(deposit):
    colony = formicary.make_colony(PROBLEM, "mmas", ants=1, rho=0.4, beta=0, deposit=deposit)
    tau, ants = as_matrix(colony, colony.pheromone), []
    for iteration in range(1, 50):
        ants.append(send_ant(colony))
        best = min(ants, key=lambda ant: ant[1])
        used, length = best if deposit == "best" or (deposit, iteration) == ("alternate", 48) else ants[-1]
        most, root = 1 / (0.4 * best[1]), 0.05 ** (1 / 5)
        tau = np.clip(0.6 * tau + used / length, most * (1 - root) / ((5 / 2 - 1) * root), most)
        assert as_matrix(colony, colony.pheromone)[EDGES] == pytest.approx(tau[EDGES])


def test_rank_based_ant_system():
    colony = formicary.make_colony(PROBLEM, own_algorithm.RankBased, ants=4, ranks=3, tau0=0.5, beta=0)
    tau, all_ants = np.full((5, 5), 0.5), []
    for _ in range(4):
        all_ants += (ants := sorted((send_ant(colony) for _ in range(4)), key=lambda ant: ant[1]))
        best = min(all_ants, key=lambda ant: ant[1])
        tau = 0.9 * tau + 3 * best[0] / best[1] + 2 * ants[0][0] / ants[0][1] + ants[1][0] / ants[1][1]
        assert as_matrix(colony, colony.pheromone)[EDGES] == pytest.approx(tau[EDGES])


def test_wolf_learns_faster_while_it_is_losing():
    colony = formicary.make_colony(PROBLEM, "wolf", ants=2, rho=0.1, haste=3, tau0=0.05, beta=0)
    tau, ants, means, rates = np.full((5, 5), 0.05), [], [], set()
    for _ in range(12):
        ants += [send_ant(colony) for _ in range(2)]
        mean = (ants[-1][1] + ants[-2][1]) / 2
        rate = 0.1 if means and mean < np.mean(means) else 0.3
        means.append(mean)
        rates.add(rate)
        best, length = min(ants, key=lambda ant: ant[1])
        tau += rate * (np.where(best, 1 / length, 0.05) - tau)
        assert as_matrix(colony, colony.pheromone)[EDGES] == pytest.approx(tau[EDGES])
    assert len(rates) == 2


def test_max_min_restarts_when_idle():
    colony, level = formicary.make_colony(PROBLEM, "mmas", rho=0.5, restart=4), []
    for _ in range(6):
        colony.iterate()
        level.append(np.ptp(colony.pheromone) == 0)
    assert level == [False, False, False, True, False, False]


@pytest.mark.parametrize("q0", [0, 0.6])
def test_the_choice_rule_has_its_probabilities(q0):
    colony = formicary.make_colony(PROBLEM, "acs", alpha=2, beta=1.5, q0=q0)
    colony.pheromone[:] = np.random.default_rng(0).uniform(0.5, 1.5, 20)
    weights = as_matrix(colony, colony.pheromone)[0, 1:] ** 2 / DISTANCES[0, 1:] ** 1.5
    expected = (1 - q0) * weights / weights.sum() + q0 * (weights == weights.max())
    info = {"position": 0, "action_mask": np.array([0, 1, 1, 1, 1], np.int8)}
    counts = np.bincount([colony.act(None, info) for _ in range(20_000)], minlength=5)
    assert counts[0] == 0
    assert stats.chisquare(counts[1:], 20_000 * expected).pvalue > 0.01


def test_a_migrant_is_reinforced_by_the_global_update():
    colony, path = (
        formicary.make_colony(PROBLEM, "acs", rho=0.2, tau0=0.05),
        np.array([0, 2, 4, 1, 3, 0], np.int32),
    )
    colony.welcome(path, 0, adopt=False)
    tau = as_matrix(colony, colony.pheromone)
    assert tau[path[:-1], path[1:]] == pytest.approx(0.8 * 0.05 + 0.2 / PROBLEM.length(path[:-1]))
    assert (tau == 0.05).sum() == 10
