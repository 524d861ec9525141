"""Which of a video's sampled frames are worth a network's time."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

# In 8-bit levels: a frame whose levels vary less shows nothing; two that differ less are one.
_BLANK_BELOW, _SAME_BELOW = 3.0, 2.0
# Slides, screens and studios change their subject and keep their colours.
_LEAST_FRAMES = 4
_GRID, _LEVELS = 4, 6


def informative(frames: Sequence[np.ndarray]) -> list[int]:
    """Return the frames that are neither blank nor the same as the one kept before."""
    kept: list[int] = []
    last = None
    for index, frame in enumerate(frames):
        small = frame[::2, ::2].astype(np.float32)
        if small.reshape(-1, 3).std(0).max() < _BLANK_BELOW and small.mean() < 40:
            continue
        if last is None or small.shape != last.shape or np.abs(small - last).mean() >= _SAME_BELOW:
            kept.append(index)
            last = small
    return kept


def representative(frames: Sequence[np.ndarray], alike: float) -> list[int]:
    """Return, in order, informative frames such that each of the others is `alike` one of them."""
    return sorted(ranked(frames, alike))


def ranked(frames: Sequence[np.ndarray], alike: float) -> list[int]:
    """Return the same frames as `representative`, the most representative first.

    Likeness is the Bhattacharyya coefficient of colour layouts. The frame that adds most to the
    others' likeness is taken first.
    """
    candidates = informative(frames)
    if not candidates:
        return []
    least = len(candidates) if alike >= 1 else _LEAST_FRAMES
    layouts = np.array([_colour_layout(frames[index]) for index in candidates])
    likeness, covered = layouts @ layouts.T, np.zeros(len(candidates))
    chosen: list[int] = []
    while len(chosen) < len(candidates) and (len(chosen) < least or covered.min() < alike):
        # Rounded, so that a tie falls the same way on every machine.
        gains = np.maximum(likeness - covered, 0).sum(1).round(9)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        covered = np.maximum(covered, likeness[chosen[-1]])
    return [candidates[place] for place in chosen]


def _colour_layout(frame: np.ndarray) -> np.ndarray:
    """Return the roots of a histogram of colours by the cells of a grid; its length is 1."""
    red, green, blue = np.moveaxis(frame[::4, ::4].astype(int) * _LEVELS // 256, -1, 0)
    rows, columns = (np.arange(side) * _GRID // side for side in red.shape)
    shape = (_GRID, _GRID, _LEVELS, _LEVELS, _LEVELS)
    bins = np.ravel_multi_index((rows[:, None], columns, red, green, blue), shape)
    return np.sqrt(np.bincount(bins.ravel(), minlength=np.prod(shape)) / red.size)
