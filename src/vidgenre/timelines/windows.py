"""The stretches of a file that are scored one by one, and joining their features."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.features import Features
from vidgenre.model.model import VideoFeatures
from vidgenre.records import Cue
from vidgenre.timelines.boundaries import nearest

# By source: a window's seconds, and one in how many of them the first look takes.
GRIDS = {"frames": (2.0, 4), "sound": (5.0, 3)}
# Cues are joined until they last this long: in the first look, and in a close one.
PASSAGE_S, PHRASE_S = 20.0, 5.0
REACH_S = {
    "frames": math.prod(GRIDS["frames"]),
    "speech": PHRASE_S,
    "sound": math.prod(GRIDS["sound"]),
}
"""The sources that run in time, as they vote, and how far beyond itself a window of each speaks."""
_SAME_COSINE = 0.995


@dataclass(frozen=True, slots=True, order=True)
class Window:
    """A stretch of one source: the frame in its middle, its sound, or its `cues`."""

    start_s: float
    end_s: float
    source: str
    cues: tuple[Cue, ...] = field(default=(), compare=False, repr=False)

    @property
    def middle_s(self) -> float:
        return (self.start_s + self.end_s) / 2

    @property
    def name(self) -> str:
        """What it is cached under, besides the file."""
        return f"{self.source} {self.start_s:.3f} {self.end_s:.3f}"


def on_grid(
    source: str, start_s: float, end_s: float, duration_s: float, *, coarse: bool = False
) -> list[Window]:
    """Return the windows of frames or sound whose middles lie between two times.

    The grid is fixed to the start of the file, so any later run finds them in the cache.
    """
    length_s, stride = GRIDS[source]
    places = range(
        max(0, int(start_s / length_s) - 1), math.ceil(min(end_s, duration_s) / length_s)
    )
    windows = (
        Window(place * length_s, min((place + 1) * length_s, duration_s), source)
        for place in places
        if not coarse or place % stride == 1
    )
    return [window for window in windows if start_s <= window.middle_s < end_s]


def passages(cues: Iterable[Cue], length_s: float) -> list[Window]:
    """Join timed cues, in order, into windows of speech that last at least `length_s`."""
    runs: list[list[Cue]] = []
    for cue in cues:
        last = _speech(runs[-1]) if runs else None
        if (
            last is None
            or last.end_s - last.start_s >= length_s
            or (cue.start_s or 0) - last.end_s > 2 * REACH_S["speech"]
        ):
            runs.append([])
        runs[-1].append(cue)
    return [_speech(run) for run in runs]


def _speech(cues: Sequence[Cue]) -> Window:
    return Window(cues[0].start_s or 0.0, cues[-1].end_s or 0.0, "speech", tuple(cues))


def in_order(cues: Iterable[Cue]) -> list[Cue]:
    """Sort timed cues and join those that start together. Each then ends before the next."""
    texts: dict[float, list[Cue]] = {}
    for cue in cues:
        texts.setdefault(max(0.0, cue.start_s or 0.0), []).append(cue)
    ordered = []
    for start_s, next_s in pairwise([*sorted(texts), math.inf]):
        text = " ".join(cue.text for cue in texts[start_s])
        end_s = max(cue.end_s or 0.0 for cue in texts[start_s])
        # Whisper's cues, and some subtitles, give only a start.
        end_s = end_s if end_s > start_s else start_s + 2 + len(text) / 10
        ordered.append(Cue(text, start_s, min(end_s, next_s)))
    return ordered


def evenly_spaced(
    windows: Sequence[Window], start_s: float, end_s: float, count: int
) -> list[Window]:
    """Return, of some windows in order, the nearest to each of `count` equidistant times."""
    if len(windows) <= count:
        return list(windows)
    times_s = start_s + (np.arange(count) + 0.5) * (end_s - start_s) / count
    places = nearest(np.array([window.middle_s for window in windows]), times_s)
    return [windows[place] for place in np.unique(places)]


def embedded(window: VideoFeatures) -> Features | None:
    """Return those of a window's features that hold its `embeddings`, if any do."""
    return next((one for one in window.values() if one and "embeddings" in one.arrays), None)


def pooled(windows: Sequence[VideoFeatures]) -> dict[Extractor, Features]:
    """Return the features of some windows of one source, as if they were one video's.

    As in a video, a picture that repeats counts once. Nothing is returned of an extractor that
    found nothing in most of the windows.
    """
    found = {}
    for extractor in windows[0] if windows else ():
        parts = [window[extractor] for window in windows if window[extractor]]
        if 2 * len(parts) >= len(windows):
            found[extractor] = _joined(parts)
    return found


def _joined(parts: Sequence[Features]) -> Features:
    first = parts[0]
    if not first.texts and not first.times_s:  # Its rows describe a whole, so they are averaged.
        arrays = {
            name: np.mean([part.arrays[name] for part in parts], axis=0).astype(array.dtype)
            for name, array in first.arrays.items()
        }
        return Features(arrays, notes=first.notes)
    if not first.texts:
        parts = [first, *(b for a, b in pairwise(parts) if not _repeats(a.arrays, b.arrays))]
    return concatenated(parts)


def concatenated(parts: Sequence[Features]) -> Features:
    """Return all the rows of some features, of which there is at least one."""
    return Features(
        {name: np.concatenate([part.arrays[name] for part in parts]) for name in parts[0].arrays},
        tuple(text for part in parts for text in part.texts),
        tuple(time_s for part in parts for time_s in part.times_s),
        parts[0].notes,
    )


def _repeats(before: Mapping[str, np.ndarray], after: Mapping[str, np.ndarray]) -> bool:
    if "embeddings" not in before:
        return False
    return bool(before["embeddings"][-1].astype(np.float32) @ after["embeddings"][0] > _SAME_COSINE)
