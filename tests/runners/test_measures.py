"""Replay's measures against their formulas, and the order of questions."""

import itertools

import numpy as np
import pytest
from scipy import stats

import formicary
from formicary import InputError, Replay
from formicary.runners.run import Run
from tests.support import random_cvrp, random_qap, random_shop

ACS = {"algorithm": "acs", "colonies": 3, "sync": "aoe", "schedule": "every:5"}


def test_entropy_and_branching_begin_even_and_follow_their_formulas():
    formicary.solve("garden", candidates=8, iterations=20, out="a.h5", **ACS)
    with Replay("a.h5") as replay:
        assert (replay.entropy(0), replay.branching(0)) == (pytest.approx(3), 8)
        levels, tails = replay.pheromone(17, 2), replay.slots[:, 0]
        cities = [levels[tails == city] for city in set(tails)]
        assert replay.entropy(17, 2) == pytest.approx(
            np.mean([stats.entropy(each, base=2) for each in cities])
        )
        counts = [sum(each >= each.min() + 0.3 * np.ptp(each)) for each in cities]
        assert replay.branching(17, 2, share=0.3) == pytest.approx(np.mean(counts))
        assert replay.branching(17, 2) < 5


def test_distances_between_colonies():
    formicary.solve("garden", iterations=4, out="a.h5", **ACS)
    with Replay("a.h5") as replay:
        tours = [replay.best(4, colony) for colony in range(3)]
        edges = [set(map(frozenset, zip(tour, np.roll(tour, 1), strict=True))) for tour in tours]
        expected = np.array([[len(own - other) / len(own) for other in edges] for own in edges])
        assert replay.distances() == pytest.approx(expected)
        assert expected[0, 1] > 0
        tables = [replay.pheromone(4, colony) for colony in range(3)]
        assert replay.distances(of="pheromone") == pytest.approx(1 - np.corrcoef(tables), abs=1e-9)
        assert not replay.distances(0, of="pheromone").any()


@pytest.mark.parametrize(
    "problem",
    [random_cvrp("points", 30, 0), random_qap("plain", 12, 0), random_shop(8, 5, 0), "foraging", "rooms"],
    ids=repr,
)
def test_every_family_has_the_measures(problem):
    formicary.solve(problem, colonies=2, iterations=2, out="a.h5")
    with Replay("a.h5") as replay:
        (own, apart), _ = replay.distances(1)
        assert own == 0 <= apart <= 1
        assert (apart == 0) >= np.array_equal(replay.state("best", 1, 0), replay.state("best", 1, 1))
        width = replay.problem.slots_in_a_choice(replay.terrain)
        assert 0 <= replay.entropy() <= np.log2(width) + 1e-9
        assert 1 <= replay.branching() <= width


def test_the_gain_of_a_migrant_is_the_way_to_the_leader():
    formicary.solve("garden", iterations=15, out="a.h5", **ACS | {"sync": "migrants"})
    with Replay("a.h5") as replay:
        gains, history = replay.gains(), replay.history
        assert gains["iteration"].tolist() == [5, 5, 5, 10, 10, 10]  # none followed the last
        costs = history["cost"][np.isin(history["iteration"], (5, 10))].reshape(2, 3)
        assert gains["gain"].tolist() == (costs - costs.min(axis=1, keepdims=True)).ravel().tolist()
        assert np.array_equal(gains["changed"] > 0, gains["gain"] > 0)
        assert gains["gain"].any()
        assert not replay.distances(5, synced=True).any()
        with pytest.raises(InputError, match="no sync followed iteration 6"):
            replay.gains([6])


def test_values_below_zero_have_no_entropy():
    formicary.train("CliffWalking-v1", colonies=1, steps=200, out="a.h5")
    with Replay("a.h5") as replay, pytest.raises(InputError, match="negative"):
        replay.entropy()


@pytest.mark.parametrize("memory", [2**28, 300_000])
def test_the_order_of_questions_changes_no_answer_and_little_work(monkeypatch, memory):
    formicary.solve("garden", iterations=60, out="a.h5", **ACS)
    advance, made = Run.advance, []
    monkeypatch.setattr(Run, "advance", lambda run, count: made.append(count) or advance(run, count))
    monkeypatch.setattr("formicary.runners.recomputing._MEMORY_BYTES", memory)
    questions = list(itertools.product(range(1, 60, 2), range(3), (False, True)))
    shuffled = np.random.default_rng(0).permutation(len(questions))
    orders = [
        questions,
        questions[::-1],
        sorted(questions, key=lambda each: each[::-1]),
        [questions[each] for each in shuffled],
    ]
    answers, work = [], []
    for order in orders:
        made.clear()
        with Replay("a.h5") as replay:
            found = {question: replay.pheromone(*question) for question in order}
            replay.pheromone(*order[-1])[:] = 0
            assert replay.pheromone(*order[-1]).all()
        answers.append([found[question] for question in questions])
        work.append(sum(made))
    assert all(np.array_equal(each, answers[0]) for each in answers)
    assert work[0] == 59
    assert memory < 2**28 or max(work) <= 3 * work[0]
