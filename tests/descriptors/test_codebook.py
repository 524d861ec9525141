import logging

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from support.textures import texture

from vidgenre.descriptors import DescriptorSampler, describe_frame, fit_codebook
from vidgenre.errors import InputError, SetupError

FRAME = texture(280, 360)
DESCRIBED = describe_frame(FRAME, ["dense8-sift", "dense8-csift"])
SIFT, CSIFT = DESCRIBED.values()


def test_words_are_as_good_as_scikit_learns():
    words = fit_codebook(SIFT, 100).words
    error = cdist(SIFT, words, "sqeuclidean").min(axis=1).sum()
    assert error < 1.02 * KMeans(100, init="random", n_init=1, random_state=0).fit(SIFT).inertia_


def test_a_word_is_the_mean_of_its_points_with_their_repeats():
    points = np.repeat([0, 1, 2, 3, 100, 101, 102, 103], [7, 1, 1, 1, 1, 1, 1, 1])[:, None]
    np.testing.assert_allclose(np.sort(fit_codebook(points, 2).words[:, 0]), [0.6, 101.5], 1e-4)


def test_sigma_is_the_mean_distance_to_the_nearest_other_word():
    codebook = fit_codebook(SIFT, 300)
    nearest = np.sort(cdist(codebook.words, codebook.words), axis=1)[:, 1]
    assert codebook.sigma == pytest.approx(nearest.mean(), rel=1e-5)


def test_the_seed_decides_the_words():
    first, again, other = (fit_codebook(SIFT, 20, seed=seed).words for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)


def test_pca_matches_scikit_learns():
    codebook = fit_codebook(CSIFT, 20, dimensions=198)
    expected = PCA(198, svd_solver="full").fit(CSIFT.astype(float)).explained_variance_
    np.testing.assert_allclose((CSIFT @ codebook.projection.T).var(0, ddof=1), expected, rtol=1e-3)
    assert codebook.words.shape == (20, 198)
    for array in (codebook.words, codebook.projection):
        assert array.flags.c_contiguous
        assert array.dtype == np.float32


def test_pca_of_grey_pictures_keeps_the_128_dimensions_they_span(caplog):
    grey = describe_frame(FRAME[..., [0, 0, 0]], ["dense8-csift"])["dense8-csift"]
    with caplog.at_level(logging.INFO):
        projection = fit_codebook(grey, 20, dimensions=198).projection
    assert projection.shape == (128, 384)
    assert "span 128 dimensions" in caplog.text
    projected = grey[:50] @ projection.T
    np.testing.assert_allclose(cdist(projected, projected), cdist(grey[:50], grey[:50]), atol=1e-4)


def test_few_distinct_descriptors_give_a_smaller_codebook_and_a_message(caplog):
    codebook = fit_codebook(np.tile(SIFT[:100], (200, 1)), name="dense8-sift")
    assert len(np.unique(codebook.words, axis=0)) == len(codebook.words) == 25
    assert "dense8-sift: only 100 distinct descriptors" in caplog.text


@pytest.mark.parametrize("rows", [np.zeros((5000, 128)), SIFT[:7], DescriptorSampler().sample()])
def test_next_to_no_descriptors_are_refused(rows):
    with pytest.raises(InputError, match=r"harlap-csift: .*blank, silent"):
        fit_codebook(rows, dimensions=198, name="harlap-csift")


def test_a_single_word_is_refused():
    with pytest.raises(InputError, match="at least 2 words"):
        fit_codebook(SIFT, 1)


def test_a_missing_device_is_named():
    with pytest.raises(SetupError, match="cuda:99"):
        fit_codebook(SIFT, 2, device="cuda:99")


def sample_of(batches, size, seed=0):
    sampler = DescriptorSampler(size, seed)
    for batch in batches:
        sampler.add(batch[:, None])
    return sampler.sample().ravel()


@given(st.lists(st.integers(0, 300), max_size=6), st.integers(1, 200))
def test_a_sample_is_bounded_seeded_and_without_repeats(lengths, size):
    batches = np.split(np.arange(sum(lengths)), np.cumsum(lengths, dtype=int))
    sample = sample_of(batches, size)
    assert len(sample) == len(set(sample) & set(range(sum(lengths)))) == min(size, sum(lengths))
    np.testing.assert_array_equal(sample, sample_of(batches, size))


@pytest.mark.parametrize("batches", [1, 40])
def test_early_and_late_descriptors_are_sampled_alike(batches):
    sample = sample_of(np.split(np.repeat(np.arange(4), 25_000), batches), 4000)
    np.testing.assert_allclose(np.bincount(sample.astype(int)), 1000, rtol=0.1)
