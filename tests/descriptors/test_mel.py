import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal
from transformers import audio_utils

from vidgenre.descriptors import mel_spectrogram
from vidgenre.errors import InputError

TIMES = np.arange(32_000) / 16_000
SOUND = 0.5 * signal.chirp(TIMES, 50, 2, 7900) + np.random.default_rng(0).normal(0, 3e-4, 32_000)


def test_the_spectrogram_matches_an_independent_library():
    decibels = audio_utils.spectrogram(
        SOUND,
        audio_utils.window_function(1600, "hann"),
        frame_length=1600,
        hop_length=320,
        power=2.0,
        center=False,
        mel_filters=audio_utils.mel_filter_bank(801, 128, 0, 8000, 16_000, mel_scale="htk"),
        log_mel="dB",
        db_range=80,
    )
    expected = (decibels - decibels.max() + 80) / 80 * 255
    found = mel_spectrogram(SOUND)
    assert (found.dtype, found.shape) == (np.uint8, (128, 96))
    assert (found.min(), found.max()) == (0, 255)
    assert np.abs(found - expected).max() < 0.55


@given(st.floats(0.03, 2))
def test_the_volume_does_not_matter(gain):
    assert np.abs(mel_spectrogram(gain * SOUND).astype(int) - mel_spectrogram(SOUND)).max() <= 1


def test_inaudible_noise_is_not_stretched_into_a_picture():
    assert not mel_spectrogram(np.random.default_rng(0).normal(0, 1e-7, 16_000)).any()


def test_samples_that_are_not_finite_count_as_zero():
    broken, mended = SOUND.astype(np.float32), SOUND.astype(np.float32)
    broken[[5, 900, 7000]], mended[[5, 900, 7000]] = (np.nan, np.inf, -np.inf), 0
    np.testing.assert_array_equal(mel_spectrogram(broken), mel_spectrogram(mended))
    assert np.isnan(broken[5])


def test_stereo_is_refused():
    with pytest.raises(InputError, match="mono"):
        mel_spectrogram(np.zeros((2, 16_000)))
