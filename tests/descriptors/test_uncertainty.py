import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from support.textures import texture

from vidgenre.descriptors import (
    FRAME_CHANNELS,
    Codebook,
    WordEncoder,
    describe_frame,
    fit_codebook,
    pca_dimensions,
)
from vidgenre.errors import InputError, ModelError
from vidgenre.networks import operators

UNSEEN = describe_frame(texture(110, 130, seed=1))
SIFT = UNSEEN["dense8-sift"]


@pytest.fixture(scope="module")
def codebooks():
    return {
        channel: fit_codebook(rows, 200, dimensions=pca_dimensions(channel))
        for channel, rows in describe_frame(texture(300, 400)).items()
    }


@pytest.fixture(params=["bfloat16", "int8", "float32"])
def processor(request, monkeypatch):
    able = {"bfloat16": operators.has_bfloat16(), "int8": operators.has_integer_product()}
    if not able.get(request.param, True):
        pytest.skip(f"this processor has no {request.param}")
    monkeypatch.setenv("VIDGENRE_DTYPE", request.param)


def literal_histogram(patches, codebook, scale):
    """Equations 1 and 2 of the 2012 paper, divided by the number of patches."""
    if codebook.projection is not None:
        patches = patches.astype(float) @ codebook.projection.T
    kernel = np.exp(-(cdist(patches, codebook.words) ** 2) / (2 * (scale * codebook.sigma) ** 2))
    return sum(row / row.sum() for row in kernel) / len(patches)


def distance(encoder, patches, codebook, scale):
    return np.abs(encoder.histogram(patches) - literal_histogram(patches, codebook, scale)).sum()


@pytest.mark.usefixtures("processor")
@pytest.mark.parametrize("scale", [1, 0.6, 0.3])
@pytest.mark.parametrize("channel", FRAME_CHANNELS)
def test_histograms_are_within_one_percent_of_the_formula(codebooks, channel, scale):
    patches, codebook = UNSEEN[channel], codebooks[channel]
    encoder = WordEncoder(codebook, scale)
    # Rounding errors do not average out over one patch, nor over a blank frame's equal ones.
    for some in (patches, np.zeros_like(patches), *patches[:10, None]):
        assert distance(encoder, some, codebook, scale) < 0.01


@pytest.mark.usefixtures("processor")
@pytest.mark.parametrize("scale", [1, 0.3])
def test_the_bound_holds_at_4096_words(scale):
    words = describe_frame(texture(520, 520), ["dense8-sift"])["dense8-sift"]
    codebook = Codebook(words, np.sort(cdist(words[::40], words))[:, 1].mean())
    assert len(words) == 4096
    assert distance(WordEncoder(codebook, scale), SIFT, codebook, scale) < 0.01


@given(st.floats(1e-3, 10), st.floats(0, 1000), st.integers(1, len(SIFT)))
def test_a_histogram_sums_to_one_however_far_the_patches(codebooks, scale, length, count):
    histogram = WordEncoder(codebooks["dense8-sift"], scale).histogram(length * SIFT[:count])
    assert histogram.min() >= 0
    assert histogram.sum() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("reason", ["asked for", "gone from PyTorch"])
def test_private_operators_can_be_avoided(reason, monkeypatch):
    if reason == "asked for":
        monkeypatch.setenv("VIDGENRE_DTYPE", "float32")
    else:
        monkeypatch.setattr(operators, "_is_right", operators._is_right.__wrapped__)
    for namespace in ("mkldnn", "onednn"):
        monkeypatch.setattr(torch.ops, namespace, None, raising=False)
    patches = UNSEEN["dense8-csift"]
    codebook = fit_codebook(patches, 20, dimensions=50)
    assert distance(WordEncoder(codebook), patches, codebook, 1) < 0.01


def test_no_patch_gives_zeros(codebooks):
    histogram = WordEncoder(codebooks["dense8-csift"]).histogram(np.empty((0, 384), np.float32))
    np.testing.assert_array_equal(histogram, np.zeros(200))


def test_another_channels_codebook_is_refused(codebooks):
    with pytest.raises(ModelError, match="384 values, not 128"):
        WordEncoder(codebooks["dense8-csift"]).histogram(SIFT)


@pytest.mark.parametrize("scale", [0, -1, np.nan, np.inf])
def test_a_senseless_scale_is_refused(codebooks, scale):
    with pytest.raises(InputError, match="sigma_scale"):
        WordEncoder(codebooks["dense8-sift"], scale)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("scale", [1, 0.3])
def test_a_gpu_follows_the_formula(scale):
    patches = UNSEEN["dense8-csift"]
    codebook = fit_codebook(patches, 20, dimensions=198, device="cuda")
    assert codebook.sigma == pytest.approx(fit_codebook(patches, 20, dimensions=198).sigma, 0.01)
    assert distance(WordEncoder(codebook, scale, "cuda"), patches, codebook, scale) < 0.01
