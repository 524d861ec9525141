"""High dynamic range (ITU-R BT.2100) brought down to ordinary 8-bit pictures.

Arrays are (height, width, 3). Light is linear, with 1 at reference white.
"""

from __future__ import annotations

import numpy as np

_WHITE_NITS = 203.0  # ITU-R BT.2408
_HLG_PEAK_NITS = 1000.0
_KNEE = 0.8
_LUMINANCE = np.array([0.2627, 0.6780, 0.0593], np.float32)
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]],
    np.float32,
)


def from_pq(signal: np.ndarray) -> np.ndarray:
    """Return the light of a perceptually quantised signal in 0..1."""
    root = signal ** (1 / 78.84375)
    ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
    return ratio ** (1 / 0.1593017578125) * (10_000 / _WHITE_NITS)


def from_hlg(signal: np.ndarray) -> np.ndarray:
    """Return the light of a hybrid log-gamma signal in 0..1, on the reference display."""
    upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    scene = np.where(signal <= 0.5, signal**2 / 3, upper)
    return scene * (scene @ _LUMINANCE)[..., None] ** 0.2 * (_HLG_PEAK_NITS / _WHITE_NITS)


def to_standard(light: np.ndarray) -> np.ndarray:
    """Return BT.2020 light as uint8 BT.709, with highlights rolled off instead of clipped."""
    light = np.maximum(light @ _BT2020_TO_BT709.T, 0)
    over = np.maximum(light - _KNEE, 0)
    light = np.minimum(light, _KNEE) + (1 - _KNEE) * np.tanh(over / (1 - _KNEE))
    return np.rint(255 * light ** (1 / 2.4)).astype(np.uint8)
