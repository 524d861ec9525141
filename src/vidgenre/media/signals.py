"""Cheap measures along a file, from which cuts, pauses and blank stretches are found."""

from __future__ import annotations

import numpy as np

from vidgenre.media.stretch import BARS, BLACK, LEVEL_S, NO_SIGNAL, PICTURE, STEADY_DB
from vidgenre.records import SAMPLE_RATE_HZ

THUMBNAIL = (64, 36)
_DARK = 28  # of 255: above the noise of compressed or taped black
_LOGO_SHARE = 0.02
_COLOUR_LEVELS = 8
_BAR_ROWS = slice(2, 20)  # Below these, the standard patterns have other patches.
_BAR_NOISE = 12
_LEAST_BAR_COLOURS = 5
_FLOOR_DB, _FAINT_DB = -100, -60
_INNER = np.s_[:, 3:-3, 9:-9]  # Clear of a 4:3 picture's bars, and of a tape's torn edge.
_PLAIN_NOISE = 12
_DISPLAY_SHARE = 0.1  # of a blue screen, for "PLAY", a counter or "NO SIGNAL"
_SNOW_LIKENESS = 0.25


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
    """Return what each thumbnail shows: `BLACK`, `BARS`, `NO_SIGNAL` or a `PICTURE`."""
    brightest = np.maximum(np.maximum(thumbnails[..., 0], thumbnails[..., 1]), thumbnails[..., 2])
    inner = thumbnails[_INNER].astype(np.float32)
    found = np.where(_are_plain(inner) | _are_snow(inner), NO_SIGNAL, PICTURE)
    found[(brightest > _DARK).mean(axis=(1, 2)) <= _LOGO_SHARE] = BLACK
    top = thumbnails[:, _BAR_ROWS]
    upright = (np.ptp(top, axis=1).max(-1) <= _BAR_NOISE).mean(1) > 0.8
    for index in np.flatnonzero(upright):
        if _pure_colours(top[index, 0]) >= _LEAST_BAR_COLOURS:
            found[index] = BARS
    return found.astype(np.uint8)


def _are_plain(pictures: np.ndarray) -> np.ndarray:
    """Tell which are of a colour that equipment shows for no signal: blue, grey or pure green."""
    pixels = pictures.reshape(len(pictures), -1, 3)
    colours = np.median(pixels[:, ::7], axis=1)
    marked = (np.abs(pixels - colours[:, None]) > _PLAIN_NOISE).any(-1).mean(1)
    red, green, blue = colours.T
    is_blue = blue > 2 * np.maximum(red, green)
    is_unset = (np.ptp(colours, axis=1) <= _PLAIN_NOISE) | (np.maximum(red, blue) <= _DARK)
    plain: np.ndarray = (is_blue & (marked <= _DISPLAY_SHARE)) | (is_unset & (marked == 0))
    return plain


def _are_snow(pictures: np.ndarray) -> np.ndarray:
    """Tell which are grey noise: unlike themselves two pixels on, and unlike a frame beside."""
    if len(pictures) < 2:
        return np.zeros(len(pictures), bool)
    is_grey = np.ptp(pictures.mean(axis=(1, 2)), axis=1) <= _PLAIN_NOISE
    greys = pictures.mean(-1)
    greys = greys - greys.mean(axis=(1, 2), keepdims=True)

    def unlike(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        ab, aa, bb = (np.einsum("nij,nij->n", *pair) for pair in ((a, b), (a, a), (b, b)))
        found: np.ndarray = np.abs(ab) < _SNOW_LIKENESS * np.sqrt(aa * bb)
        return found

    changed = unlike(greys[1:], greys[:-1])
    fleeting = np.append(changed, False) | np.append(False, changed)
    grainy = unlike(greys[:, 2:], greys[:, :-2]) & unlike(greys[:, :, 2:], greys[:, :, :-2])
    snow: np.ndarray = is_grey & fleeting & grainy
    return snow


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


def is_lively(sound: np.ndarray) -> bool:
    """Tell a sound in which something happens from silence, tone, hiss and recorded timecode."""
    levels = levels_db(sound)
    return bool(len(levels) and levels.max() > max(_FAINT_DB, np.median(levels) + STEADY_DB))
