"""Harris-Laplace patches (Mikolajczyk and Schmid 2004): corners at their characteristic scale.

Scales are a factor of √2 apart. The derivative scale, 0.7 of the integration scale, is then the
level below, so one stack of four images an octave serves both Harris and the Laplacian.

A corner is a 3 × 3 maximum of det(m) - alpha * trace(m)², where m is the matrix of the gradients'
second moments. Its scale-normalised Laplacian must also exceed that of both neighbouring scales.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from vidgenre.descriptors.opencv import require_opencv
from vidgenre.descriptors.pyramid import SMOOTH_SIGMA, Octave, blur, gradients

MAX_PATCHES = 1000
SIGMAS = tuple(SMOOTH_SIGMA * math.sqrt(2) ** level for level in range(4))
RADIUS_PER_SIGMA = 6  # Lowe's cells are 3 sigma wide
HARRIS_ALPHA = 0.04
# Both are scale-normalised, for levels of 0 to 255, and just clear of compression noise.
MIN_CORNERNESS = 4.0
MIN_LAPLACIAN = 2.0
MIN_OCTAVE_SIDE = 16


@dataclass(frozen=True, slots=True, eq=False)
class Corners:
    """The corners of one scale.

    Attributes:
        octave: how many times the picture was halved.
        radius: of their patches, in that octave's pixels.
        centres: integer (corners, 2), the row and column in that octave.
        strengths: (corners,), the scale-normalised Harris measure.
    """

    octave: int
    radius: float
    centres: np.ndarray
    strengths: np.ndarray


def harris_laplace(grey: Octave) -> list[Corners]:
    """Find the strongest `MAX_PATCHES` corners at most, grouped by scale from the finest."""
    scales = list(_all_corners(grey))
    if not scales:
        return []
    strengths = np.concatenate([corners.strengths for corners in scales])
    kept = np.zeros(len(strengths), bool)
    kept[np.argsort(-strengths, kind="stable")[:MAX_PATCHES]] = True
    masks = np.split(kept, np.cumsum([len(corners.centres) for corners in scales])[:-1])
    return [
        replace(corners, centres=corners.centres[mask], strengths=corners.strengths[mask])
        for corners, mask in zip(scales, masks, strict=True)
        if mask.any()
    ]


def _all_corners(octave: Octave) -> Iterator[Corners]:
    halvings = 0
    while min(octave.image.shape) >= MIN_OCTAVE_SIDE:
        stack = [octave.smooth]
        for from_sigma, to_sigma in pairwise(SIGMAS):
            stack.append(blur(stack[-1], from_sigma, to_sigma))
        for level in (1, 2):
            cornerness = _cornerness(stack[level - 1], SIGMAS[level - 1], SIGMAS[level])
            centres = _peaks(cornerness)
            finer, here, coarser = (
                _laplacian(stack[near], SIGMAS[near], centres)
                for near in (level - 1, level, level + 1)
            )
            centres = centres[(here > finer) & (here > coarser) & (here > MIN_LAPLACIAN)]
            radius = RADIUS_PER_SIGMA * SIGMAS[level]
            yield Corners(halvings, radius, centres, cornerness[tuple(centres.T)])
        octave, halvings = octave.next, halvings + 1


def _cornerness(image: np.ndarray, image_sigma: float, window_sigma: float) -> np.ndarray:
    """Return det - alpha trace² of the scale-normalised second moment matrix at each pixel."""
    right, up = gradients(image)
    xx, yy, xy = (
        blur(product, 0, window_sigma) for product in (right * right, up * up, right * up)
    )
    return (xx * yy - xy * xy - HARRIS_ALPHA * np.square(xx + yy)) * image_sigma**4


def _peaks(cornerness: np.ndarray) -> np.ndarray:
    """Return the rows and columns of strong 3 × 3 maxima, away from the border: (peaks, 2)."""
    is_peak = cornerness >= require_opencv().dilate(cornerness, None)
    is_peak &= cornerness > MIN_CORNERNESS
    is_peak[[0, -1]] = is_peak[:, [0, -1]] = False
    return np.column_stack(np.divmod(np.flatnonzero(is_peak), is_peak.shape[1]))


def _laplacian(image: np.ndarray, sigma: float, centres: np.ndarray) -> np.ndarray:
    """Return the scale-normalised absolute Laplacian, at `centres` only."""
    y, x = centres.T
    around = image[y - 1, x] + image[y + 1, x] + image[y, x - 1] + image[y, x + 1]
    return sigma**2 * np.abs(around - 4 * image[y, x])
