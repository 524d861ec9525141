"""Cheap measures along a file, from which cuts, pauses and blank stretches are found."""

from __future__ import annotations

import numpy as np

from vidgenre.media.stretch import BARS, BLACK, LEVEL_S, PICTURE
from vidgenre.records import SAMPLE_RATE_HZ

THUMBNAIL = (64, 36)
_DARK = 28  # of 255: above the noise of compressed or taped black
_LOGO_SHARE = 0.02
_COLOUR_LEVELS = 8
_BAR_ROWS = slice(2, 20)  # Below these, the standard patterns have other patches.
_BAR_NOISE = 12
_LEAST_BAR_COLOURS = 5
_FLOOR_DB = -100


def changes(thumbnails: np.ndarray) -> np.ndarray:
    """Return how far each of the thumbnails, (n, height, width, 3), is from the one before.

    This is the geometric mean of the distances of their pixels and of their colour histograms.
    Motion moves only the first, and a change of light mostly the second; a cut moves both.
    """
    count = len(thumbnails)
    pixels = np.abs(np.diff(thumbnails.astype(np.int16), axis=0)).mean(axis=(1, 2, 3)) / 255
    levels = thumbnails.reshape(count, -1, 3) // (256 // _COLOUR_LEVELS)
    bins = np.ravel_multi_index(tuple(np.moveaxis(levels, -1, 0)), (_COLOUR_LEVELS,) * 3)
    shares = np.array([np.bincount(row, minlength=_COLOUR_LEVELS**3) for row in bins])
    colours = np.abs(np.diff(shares, axis=0)).sum(1) / (2 * bins.shape[1])
    distances: np.ndarray = np.sqrt(pixels * colours).astype(np.float16)
    return distances


def kinds(thumbnails: np.ndarray) -> np.ndarray:
    """Return what each thumbnail shows: `BLACK`, the `BARS` of a test pattern, or a `PICTURE`."""
    brightest = np.maximum(np.maximum(thumbnails[..., 0], thumbnails[..., 1]), thumbnails[..., 2])
    found = np.where((brightest > _DARK).mean(axis=(1, 2)) <= _LOGO_SHARE, BLACK, PICTURE)
    top = thumbnails[:, _BAR_ROWS]
    upright = (np.ptp(top, axis=1).max(-1) <= _BAR_NOISE).mean(1) > 0.8
    for index in np.flatnonzero(upright):
        if _pure_colours(top[index, 0]) >= _LEAST_BAR_COLOURS:
            found[index] = BARS
    return found.astype(np.uint8)


def _pure_colours(row: np.ndarray) -> int:
    """Count the primary and secondary colours that are a few pixels wide in a row."""
    lit, unlit = row > 150, row < 50
    pure = (lit | unlit).all(1) & lit.any(1) & unlit.any(1)
    return int((np.bincount(lit[pure] @ [1, 2, 4]) >= 3).sum())


def levels_db(sound: np.ndarray) -> np.ndarray:
    """Return the loudness of each `LEVEL_S` of sound, in decibels below full scale."""
    step = round(LEVEL_S * SAMPLE_RATE_HZ)
    powers = np.pad(sound, (0, -len(sound) % step)).reshape(-1, step).var(1)
    levels: np.ndarray = (10 * np.log10(powers + 10 ** (_FLOOR_DB / 10))).astype(np.int8)
    return levels
