from itertools import permutations

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from vidgenre.learn import metrics


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5), st.integers(0, 3)), min_size=2))
def test_weighted_ap_with_ties_agrees_with_scikit_learn(videos):
    relevant, scores, weights = np.array(videos).T
    assume((relevant * weights).any())
    ours = metrics.Ranking(relevant > 0, scores).average_precision(weights)
    assert ours == pytest.approx(average_precision_score(relevant, scores, sample_weight=weights))


def test_chance_is_the_mean_over_all_orders():
    labels = np.array([[1, 0], [1, 0], [0, 1], [0, 1], [0, 1]], bool)
    orders = (np.column_stack([order, order]) for order in permutations(range(5)))
    expected = np.mean([metrics.mean_average_precision(labels, scores) for scores in orders])
    assert metrics.chance_map(labels) == pytest.approx(expected)


def test_a_missing_score_ranks_last_and_an_absent_genre_is_left_out():
    labels = np.array([[1, 0], [0, 0]], bool)
    assert metrics.mean_average_precision(labels, np.array([[np.nan, 1], [-9, 0]])) == 0.5


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    confidence, right = np.repeat([0.95, 0.55], 10), np.tile(np.arange(10) < 5, 2)
    assert metrics.calibration_error(confidence, right) == pytest.approx(0.25)


def test_copies_within_a_group_do_not_narrow_the_interval():
    random = np.random.default_rng(0)
    labels = (np.arange(20) % 2)[:, None] == np.arange(2)
    scores = labels + random.normal(size=labels.shape)
    many = labels.repeat(10, axis=0), scores.repeat(10, axis=0)
    few = metrics.bootstrap(labels, scores, np.arange(20)).map
    np.testing.assert_allclose(metrics.bootstrap(*many, np.arange(20).repeat(10)).map, few)
    assert np.ptp(metrics.bootstrap(*many, np.arange(200)).map) < np.ptp(few) / 2
