import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidgenre.learn.likelihood import probabilities
from vidgenre.learn.odds_curve import curved, fit_curve

KNOTS = (-2, 0, 2)


def chances(seed, videos, multi_label):
    return probabilities(np.random.default_rng(seed).normal(0, 2.5, (videos, 5)), multi_label)


@given(st.integers(0, 999), st.lists(st.floats(-2, 1), min_size=4, max_size=4), st.booleans())
def test_genres_keep_their_order(seed, log_slopes, multi_label):
    before = chances(seed, 20, multi_label)
    after = curved(before, np.array(log_slopes), multi_label, KNOTS)
    assert (after.argsort(1) == before.argsort(1)).all()
    assert multi_label or np.allclose(after.sum(1), 1)
    assert np.allclose(curved(before, np.zeros(4), multi_label, KNOTS), before)


@pytest.mark.parametrize("multi_label", [False, True])
@pytest.mark.parametrize("truth", [(0, 0, 0, 0), (-0.3, 0.4, -0.7, 0.3)])
def test_the_curve_that_drew_the_labels_is_found(multi_label, truth):
    said, random = chances(0, 20_000, multi_label), np.random.default_rng(1)
    true = curved(said, np.array(truth), multi_label, KNOTS)
    labels = random.random(said.shape) < true if multi_label else random.multinomial(1, true) > 0
    found = fit_curve(said, labels, np.ones(len(said)), multi_label, KNOTS)
    assert np.abs(curved(said, found, multi_label, KNOTS) - true).mean() < 0.004
    assert not any(truth) or np.abs(said - true).mean() > 0.015
