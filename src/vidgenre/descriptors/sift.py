"""Upright SIFT descriptors (Lowe 1999) as separable filters over orientation planes.

A pixel's weight in a cell is a Gaussian window times a triangle about the cell's centre. Both
factor into a vertical and a horizontal part, so two small matrix products give the exact sums.
For a patch of radius r at (y0, x0), with M_t the gradient's magnitude in orientation t:

    h[i, j, t] = sum over y, x of k_i(y - y0) * k_j(x - x0) * M_t(y, x)
    k_i(u) = max(0, 1 - |2u / r - i + 1.5|) * exp(-u² / 2r²)

The 128 values are scaled to unit length, clipped and scaled again. OpenCV gives the same, times
512, from `SIFT.create(sigma=0.5)` and `KeyPoint(x, y, r / 3, 0)`. So does VLFeat's `vl_dsift` with
bins of r / 2, except that its orientations run clockwise.
"""

import math
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vidgenre.descriptors.pyramid import MARGIN, ORIENTATIONS, Octave

CELLS = 4
SIFT_SIZE = CELLS * CELLS * ORIENTATIONS
GRID_STEP = 8
CLIP = 0.2
# Far below what one level in one pixel gives, and above the rounding errors of a flat area.
BLANK_LENGTH = 0.01
PATCHES_AT_ONCE = 32  # their pixels fit in the processor's cache


def grid_centres(length: int, radius: int) -> range:
    """Return where patches lie along one side: all that fit, or else one in the middle."""
    if length < 2 * radius:
        return range(length // 2, length // 2 + 1)
    return range(radius, length - radius + 1, GRID_STEP)


def dense_sift(octave: Octave, radius: int) -> np.ndarray:
    """Describe the grid's patches of `radius` pixels, row by row: float32 (patches, 128)."""
    filters = _cell_filters(radius)
    rows, columns = (grid_centres(length, radius) for length in octave.image.shape)
    planes = octave.planes
    strips = _windows(planes.reshape(len(planes), -1), rows, filters.shape[1])
    sums = np.empty((len(rows), len(columns), CELLS, ORIENTATIONS * CELLS), np.float32)
    # One buffer serves every row of patches, so it stays in the cache between the two filters.
    line = np.empty((planes.shape[1], ORIENTATIONS * CELLS), np.float32)
    patches = _windows(line, columns, filters.shape[1])
    for strip, row_sums in zip(strips, sums, strict=True):
        np.matmul(strip.T, filters.T, out=line.reshape(-1, CELLS))
        np.matmul(filters, patches, out=row_sums)
    by_cell_row = sums.reshape(-1, CELLS * ORIENTATIONS, CELLS).transpose(0, 2, 1)
    return _normalise(by_cell_row.reshape(-1, SIFT_SIZE))


def sift_at(octave: Octave, centres: np.ndarray, radius: float) -> np.ndarray:
    """Describe patches at integer `centres` (patches, 2), as row and column: (patches, 128)."""
    filters = _cell_filters(radius)
    taps = filters.shape[1]
    planes = octave.planes.reshape(len(octave.planes), -1)
    windows = sliding_window_view(planes, (taps, taps * ORIENTATIONS))[:, ::ORIENTATIONS]
    tops, lefts = (centres + MARGIN - taps // 2).T
    sums = np.empty((len(centres), CELLS, CELLS, ORIENTATIONS), np.float32)
    for start in range(0, len(centres), PATCHES_AT_ONCE):
        part = slice(start, start + PATCHES_AT_ONCE)
        lines = filters @ windows[tops[part], lefts[part]]
        np.matmul(filters, lines.reshape(-1, CELLS, taps, ORIENTATIONS), out=sums[part])
    return _normalise(sums.reshape(-1, SIFT_SIZE))


@cache
def _cell_filters(radius: float) -> np.ndarray:
    """Return each of the four cells' weights along one axis: (4, an odd number of pixels)."""
    cell = 2 * radius / CELLS
    reach = math.ceil(radius + cell / 2) - 1
    offsets = np.arange(-reach, reach + 1)
    centres = (np.arange(CELLS) - (CELLS - 1) / 2) * cell
    triangles = np.maximum(1 - np.abs(offsets - centres[:, None]) / cell, 0)
    return (triangles * np.exp(-(offsets**2) / (2 * radius**2))).astype(np.float32)


def _windows(padded: np.ndarray, centres: range, taps: int) -> np.ndarray:
    """View the `taps` rows about each centre, without a copy: (centres, taps, columns)."""
    first = centres.start + MARGIN - taps // 2
    windows = sliding_window_view(padded, taps, axis=0)[first :: centres.step]
    return windows[: len(centres)].transpose(0, 2, 1)


def _normalise(sums: np.ndarray) -> np.ndarray:
    """In place, scale rows to unit length, clip them and scale again. Blank rows become zero."""
    lengths = np.sqrt(np.vecdot(sums, sums))
    np.minimum(sums, CLIP * lengths[:, None], out=sums)
    clipped = np.sqrt(np.vecdot(sums, sums))
    scales = np.divide(1, clipped, out=np.zeros_like(clipped), where=lengths > BLANK_LENGTH)
    sums *= scales[:, None]
    return sums
