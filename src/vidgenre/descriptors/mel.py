"""Mel spectrograms as 8-bit pictures."""

from functools import cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vidgenre.errors import InputError
from vidgenre.records import SAMPLE_RATE_HZ

BANDS = 128
TOP_HZ = 8000
WINDOW = SAMPLE_RATE_HZ * 100 // 1000
HOP = SAMPLE_RATE_HZ * (100 - 80) // 1000
RANGE_DB = 80
# Relative to a full-scale sine. A band of 16-bit rounding noise is about this loud.
SILENCE_DB = -120


def mel_spectrogram(samples: np.ndarray) -> np.ndarray:
    """Picture mono `samples` (16 kHz, full scale 1) as uint8 (128 bands, one column each 20 ms).

    Row 0 is the lowest band. Levels are linear in decibels, from 255 for the loudest cell down
    to 0 at `RANGE_DB` below it, so the recording's volume does not matter. Silence is all 0.
    """
    decibels = 10 * np.log10(np.maximum(mel_power(samples), 10 ** (SILENCE_DB / 10)))
    floor = max(float(decibels.max()) - RANGE_DB, SILENCE_DB)
    levels = np.clip((decibels - floor) * (255 / RANGE_DB), 0, 255)
    return np.rint(levels).astype(np.uint8)


def mel_power(samples: np.ndarray) -> np.ndarray:
    """Return the power in each band and window, where a full-scale sine's peak has 1."""
    from scipy import fft

    if samples.ndim != 1:
        raise InputError(f"Sound must be mono, of shape (samples,), not {samples.shape}.")
    # Floating-point sound files can hold values that are not finite.
    samples = np.nan_to_num(samples.astype(np.float32), copy=False, posinf=0, neginf=0)
    samples = np.pad(samples, (0, max(WINDOW - len(samples), 0)))
    hann = np.hanning(WINDOW + 1)[:-1].astype(np.float32)
    spectra = fft.rfft(sliding_window_view(samples, WINDOW)[::HOP] * (2 * hann / hann.sum()))
    return _mel_filters() @ np.square(np.abs(spectra), dtype=np.float64).T


@cache
def _mel_filters() -> Any:
    """Return sparse (bands, frequencies) triangles of height 1, even on HTK's mel scale."""
    from scipy import sparse

    corners = 700 * np.expm1(np.linspace(0, np.log1p(TOP_HZ / 700), BANDS + 2))[:, None]
    hertz = np.fft.rfftfreq(WINDOW, 1 / SAMPLE_RATE_HZ)
    rising = (hertz - corners[:-2]) / (corners[1:-1] - corners[:-2])
    falling = (corners[2:] - hertz) / (corners[2:] - corners[1:-1])
    return sparse.csr_array(np.maximum(np.minimum(rising, falling), 0))
