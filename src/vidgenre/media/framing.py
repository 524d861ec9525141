"""Bringing a video's pictures to the planned size, without the black bars that they share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PIL import Image

from vidgenre.records import FramePlan

_BLACK = 24  # of 255: above the noise of compressed or taped black
_STRAY_SHARE = 0.01  # of a line's pixels
_EDGE_ROWS = 4
_EDGE_SHARE = 0.4
_THINNEST_BAR = 0.01
_LEAST_PICTURE = 0.22  # A cinema picture on an upright screen fills 0.235 of its height.

Size = tuple[int, int]
Span = tuple[float, float]
_WHOLE = (0.0, 1.0)


@dataclass(slots=True)
class _Picture:
    shown: tuple[float, float]
    small: np.ndarray
    large: np.ndarray | None


class Framing:
    """Collects pictures at their final size, and also larger while there may be bars to cut."""

    def __init__(self, plan: FramePlan) -> None:
        self._plan = plan
        self._pictures: list[_Picture] = []
        self._spans: tuple[Span, Span] = ((1.0, 0.0), (1.0, 0.0))  # lit so far: across, down
        self._may_have_bars = True

    def add(self, shown: tuple[float, float], render: Callable[[int, int], np.ndarray]) -> None:
        """Add a picture shown at (width, height); `render(width, height)` gives its RGB pixels."""
        size = self._final_size(*shown)
        picture = _Picture(shown, render(*size), None)
        self._pictures.append(picture)
        if self._may_have_bars:
            self._widen_spans(_brightness(picture.small) > _BLACK)
        if self._may_have_bars:
            larger = self._size_before_cutting(*shown)
            picture.large = picture.small if larger == size else render(*larger)

    def finish(self) -> tuple[np.ndarray, ...]:
        """Return the pictures as uint8 RGB (height, width, 3)."""
        larges = [picture.large for picture in self._pictures if picture.large is not None]
        across, down = _inside_bars(larges) if self._may_have_bars and larges else (_WHOLE, _WHOLE)
        if across == down == _WHOLE:
            return tuple(picture.small for picture in self._pictures)
        pairs = zip(self._pictures, larges, strict=True)
        return tuple(self._cut(large, picture.shown, across, down) for picture, large in pairs)

    def _final_size(self, width: float, height: float) -> Size:
        if self._plan.square:
            return self._plan.size, self._plan.size
        scale = min(1.0, self._plan.size / max(width, height))
        return max(1, round(width * scale)), max(1, round(height * scale))

    def _widen_spans(self, lit: np.ndarray) -> None:
        across, down = (
            (min(old[0], new[0]), max(old[1], new[1]))
            for old, new in zip(self._spans, (_lit_span(lit.T), _lit_span(lit)), strict=True)
        )
        self._spans = across, down
        self._may_have_bars = any(start > 0 and end < 1 for start, end in self._spans)

    def _size_before_cutting(self, width: float, height: float) -> Size:
        """Return a size at which the lit part alone has enough pixels. It can only grow."""
        across, down = (max(end - start, _LEAST_PICTURE) for start, end in self._spans)
        if self._spans[0][0] > self._spans[0][1]:  # Nothing is lit yet.
            across = down = 1.0
        wide, high = self._final_size(width * across, height * down)
        return max(1, round(min(width, wide / across))), max(1, round(min(height, high / down)))

    def _cut(
        self, pixels: np.ndarray, shown: tuple[float, float], across: Span, down: Span
    ) -> np.ndarray:
        left, right = (round(share * pixels.shape[1]) for share in across)
        top, bottom = (round(share * pixels.shape[0]) for share in down)
        inside = pixels[top : max(bottom, top + 1), left : max(right, left + 1)]
        size = self._final_size(shown[0] * (across[1] - across[0]), shown[1] * (down[1] - down[0]))
        return np.array(Image.fromarray(inside).resize(size, Image.Resampling.BILINEAR))


def _brightness(pixels: np.ndarray) -> np.ndarray:
    return np.maximum(np.maximum(pixels[..., 0], pixels[..., 1]), pixels[..., 2])


def _lit_span(lit: np.ndarray) -> Span:
    """Return where the lit rows begin and end, as shares of the height; (1, 0) if none is."""
    rows = np.flatnonzero(np.count_nonzero(lit, axis=1) > _STRAY_SHARE * lit.shape[1])
    return (rows[0] / len(lit), (rows[-1] + 1) / len(lit)) if len(rows) else (1.0, 0.0)


def _inside_bars(pictures: list[np.ndarray]) -> tuple[Span, Span]:
    height, width = map(int, np.max([pixels.shape[:2] for pixels in pictures], axis=0))
    peak = np.zeros((height, width), np.uint8)
    for pixels in pictures:
        levels = Image.fromarray(_brightness(pixels))
        levels = levels.resize((width, height), Image.Resampling.NEAREST)
        peak = np.maximum(peak, np.asarray(levels))
    return _between_bars(peak.T), _between_bars(peak)


def _between_bars(peak: np.ndarray) -> Span:
    """Return the rows between two bars, given each pixel's greatest brightness.

    Bars come as a pair of like thickness, and the picture meets one of them in a straight edge.
    Titles on black and night skies are picture.
    """
    start, end = _lit_span(peak > _BLACK)
    thin, thick = sorted((start, 1 - end))
    if end - start < _LEAST_PICTURE or thin < max(_THINNEST_BAR, thick / 2):
        return _WHOLE
    rows = peak[round(start * len(peak)) : round(end * len(peak))]
    edges = rows[:_EDGE_ROWS], rows[::-1][:_EDGE_ROWS]
    if max((edge > _BLACK).any(axis=0).mean() for edge in edges) < _EDGE_SHARE:
        return _WHOLE
    # Compression and scaling smear the picture's edge into the bar.
    top, bottom = (np.argmax(edge.mean(axis=1) >= edge[-1].mean() / 2) for edge in edges)
    return float(start + top / len(peak)), float(end - bottom / len(peak))
