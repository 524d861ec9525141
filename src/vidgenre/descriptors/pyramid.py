"""The Gaussian scale space of one image plane, and its gradients sorted by orientation."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from vidgenre.descriptors.opencv import require_opencv

ORIENTATIONS = 8
CAMERA_SIGMA = 0.5  # the blur that Lowe assumes a picture already has
SMOOTH_SIGMA = 2 * CAMERA_SIGMA
MARGIN = 20  # the widest descriptor reads 19 pixels from its centre


def blur(image: np.ndarray, from_sigma: float, to_sigma: float) -> np.ndarray:
    """Take a float32 image from one Gaussian scale to a larger one, both in pixels."""
    sigma = math.sqrt(to_sigma**2 - from_sigma**2)
    taps = 2 * math.ceil(3 * sigma) + 1
    return require_opencv().GaussianBlur(image, (taps, taps), sigma)


def gradients(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rightward and upward central differences, in levels a pixel."""
    cv2 = require_opencv()
    right = cv2.Sobel(image, cv2.CV_32F, 1, 0, ksize=1, scale=0.5)
    up = cv2.Sobel(image, cv2.CV_32F, 0, 1, ksize=1, scale=-0.5)
    return right, up


class Octave:
    """One image plane at one resolution. What derives from it is computed once, if asked for.

    Attributes:
        image: float32 (height, width), in levels of 0 to 255, at a scale of `CAMERA_SIGMA`.
    """

    def __init__(self, image: np.ndarray) -> None:
        self.image = np.ascontiguousarray(image, np.float32)

    @cached_property
    def smooth(self) -> np.ndarray:
        """The image at a scale of `SMOOTH_SIGMA`."""
        return blur(self.image, CAMERA_SIGMA, SMOOTH_SIGMA)

    @cached_property
    def next(self) -> Octave:
        """The octave of half the size, whose pixel (y, x) lies at (2y, 2x) of this one."""
        return Octave(self.smooth[::2, ::2])

    def above(self, octaves: int) -> Octave:
        """Return the octave that many halvings away."""
        return self.next.above(octaves - 1) if octaves else self

    @cached_property
    def planes(self) -> np.ndarray:
        """Gradient magnitudes, each shared between its two nearest orientations.

        The shape is (height + 2 MARGIN, width + 2 MARGIN, 8). The margin is zero, and so is
        the image's outermost ring, which has no central difference.
        """
        height, width = self.image.shape
        magnitude, angle = require_opencv().cartToPolar(*gradients(self.image))
        magnitude[[0, -1]] = magnitude[:, [0, -1]] = 0
        angle *= ORIENTATIONS / (2 * math.pi)
        floor = np.floor(angle)
        angle -= floor
        angle *= magnitude
        upper_share = angle
        lower_share = np.subtract(magnitude, upper_share, out=magnitude)

        planes = np.zeros((height + 2 * MARGIN, width + 2 * MARGIN, ORIENTATIONS), np.float32)
        row_starts = np.arange(MARGIN, MARGIN + height) * planes[0].size
        cells = row_starts[:, None] + np.arange(MARGIN, MARGIN + width) * ORIENTATIONS
        lower = floor.astype(np.uint8)
        flat = planes.reshape(-1)
        flat[cells + (lower & (ORIENTATIONS - 1))] = lower_share
        flat[cells + ((lower + 1) & (ORIENTATIONS - 1))] = upper_share
        return planes
