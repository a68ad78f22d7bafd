import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from formicary.sync.expertise import Aoe, AoeByVisits, Knowledge, Parzen, expert_slots, threshold

# The open cells of the thesis's figure 2.10, row by row.
UPPER_LEFT = np.array([5, 4, 4, 4, 1, 4, 1, 5, 4, 1, 3, 4, 4, 0, 0, 0, 0, 0, 0])
LOWER_RIGHT = np.array([0, 0, 0, 0, 0, 0, 0, 1, 0, 2, 3, 4, 2, 2, 2, 2, 3, 4, 5])


def test_the_thresholds_of_figure_2_10():
    assert (threshold(UPPER_LEFT), threshold(LOWER_RIGHT)) == (3, 2)
    assert np.flatnonzero(expert_slots(UPPER_LEFT)).tolist() == [0, 1, 2, 3, 5, 7, 8, 10, 11, 12]
    assert expert_slots(np.array([0, 0, 0, 1])).tolist() == [False, False, False, True]


def test_the_decision_of_figure_2_12_on_those_tables():
    own, other = (
        Knowledge(np.full(19, 1.0), UPPER_LEFT, False),
        Knowledge(np.full(19, 3.0), LOWER_RIGHT, False),
    )
    lesson = AoeByVisits().merge(own, [other])
    assert lesson.pheromone.tolist() == [1, 1, 1, 1, 2, 1, 2, 1, 1, 3, 1, 1, 1, 3, 3, 3, 3, 3, 3]
    assert np.flatnonzero(~lesson.expert_after).tolist() == [4, 6]


def test_the_most_expert_wins_and_a_better_value_may_overrule_an_expert():
    others = [
        Knowledge(np.array([5.0, 6, 0]), np.array([2, 2, 2]), True),
        Knowledge(np.array([0, 4.0, 0]), np.array([0, 9, 2]), True),
    ]
    own = Knowledge(np.ones(3), np.array([1, 0, 1]), False)
    assert AoeByVisits().merge(own, others).pheromone.tolist() == [1, 4, 1]
    assert AoeByVisits().merge(own._replace(higher_is_better=True), others).pheromone.tolist() == [5, 6, 1]


def test_parzen_judges_the_others_by_their_pheromone_alone():
    own = Knowledge(np.array([10.0, 10, 1, 1]), np.array([9, 9, 0, 0]), False)
    other = Knowledge(np.array([1.0, 1, 10.01, 5]), np.zeros(4), False)
    # 10.01 lies among the expert values; around 5 the window is empty, so the mean is taken.
    assert Aoe().merge(own, [other]).pheromone.tolist() == [10, 10, 10.01, 3]


def algorithm_2(values, expert, window, query):
    inside = (values >= query - window / 2) & (values <= query + window / 2)
    experts, novices = (inside & expert).sum(), (inside & ~expert).sum()
    return inside.any() and experts / max(expert.sum(), 1) >= novices / max((~expert).sum(), 1)


@given(st.lists(st.tuples(st.integers(0, 30), st.booleans()), min_size=1, max_size=25))
def test_the_classifier_is_algorithm_2_with_the_window_of_algorithm_6(samples):
    values, expert = np.array([float(value) for value, _ in samples]), np.array([flag for _, flag in samples])
    classifier, queries = Parzen.train(values, expert, 10), np.arange(-5.0, 40)
    assert (classifier.expertness(queries) >= 0).tolist() == [
        algorithm_2(values, expert, classifier.window, q) for q in queries
    ]
    windows = np.ptp(values) * np.arange(1, 11) / 10
    right = [
        sum(algorithm_2(values, expert, window, value) == flag for value, flag in samples)
        for window in windows
    ]
    assert classifier.window == pytest.approx(windows[np.argmax(right)])
