import numpy as np
from hypothesis import given
from hypothesis.extra.numpy import arrays

from vidgenre.descriptors import response_edges, response_histogram

RANDOM = np.random.default_rng(0)
TRAINING = RANDOM.normal(RANDOM.normal(size=345), RANDOM.uniform(0.1, 3, 345), (1000, 345))


def test_345_concepts_give_the_literal_histograms():
    expected = []
    for training, responses in zip(TRAINING.T, 1.5 * TRAINING[:100].T, strict=True):
        inner = np.linspace(*np.quantile(training, [0.05, 0.95]), 7)
        expected.extend(np.histogram(responses, [-np.inf, *inner, np.inf])[0] / 100)
    found = response_histogram(1.5 * TRAINING[:100], response_edges(TRAINING))
    assert found.shape == (2760,)
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_each_outer_bin_holds_a_twentieth_of_the_training_responses():
    found = response_histogram(TRAINING, response_edges(TRAINING)).reshape(345, 8)
    np.testing.assert_allclose(found[:, [0, 7]], 0.05, atol=1e-6)


@given(arrays(np.int8, (9, 3)), arrays(np.int8, (4, 3)))
def test_a_concepts_shares_sum_to_one_even_if_its_responses_never_vary(training, responses):
    found = response_histogram(responses / 7, response_edges(training / 7))
    np.testing.assert_allclose(found.reshape(3, 8).sum(axis=1), 1)


def test_no_samples_give_zeros():
    assert not response_histogram(TRAINING[:0], response_edges(TRAINING)).any()
