"""A small description of a video, by which to know it again after a re-encode."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from vidgenre.errors import MediaError
from vidgenre.extraction.extractors.extractor import Item, MediaExtractor, Reading
from vidgenre.features import Features
from vidgenre.media import Decoder
from vidgenre.records import SAMPLE_RATE_HZ, FramePlan, Sample, SoundPlan, Video
from vidgenre.remote import Location

_THUMBNAILS, _SIDE = 8, 10
_BLACK = 32  # of 255
# Another frame rate or container moves a frame a little, so we look on both sides of its time.
_NEAR_S, _NEAR_FRAMES = 0.25, FramePlan(30, 224, square=True)
# Added to a thumbnail's contrast, so that noise does not decide between two flat pictures.
_FLAT = 8.0
_COLOUR_LIMIT = 24  # of 255: players differ this much in the colours of untagged video
# Most re-encodes are about 0.02 from their original, and unrelated clips over 0.7.
_STRICT_LIMIT, _LOOSE_LIMIT = 0.05, 0.15

_SOUND = SoundPlan(3, 4.0)
_STEP = SAMPLE_RATE_HZ // 4
_DELAY = SAMPLE_RATE_HZ * 4 // 25  # Encoders shift the sound by up to this many samples.
_BAND_EDGES_HZ = np.geomspace(100, 3600, 17)
_RANGE_DB = 40
_SOUND_LIMIT_DB = 1.5  # Most re-encodes are under 1 dB away, and other sounds over 2.7.

# These state no length, so a file that is still being written does not look cut off.
_OPEN_ENDED = (".ts", ".mts", ".m2ts", ".mpg", ".mpeg")


@dataclass(frozen=True)
class Appearance(MediaExtractor):
    """A video's length and a few thumbnails with their times, in about a kilobyte.

    Where there is no picture, or one that never changes, it holds the loudness of a few seconds
    in each of 16 bands. Give it the plan of the frame embedding, and the two share one decode.
    """

    plan: FramePlan

    def reading(self) -> Reading:
        return Reading(frames=self.plan)

    def extract(self, item: Item) -> Features:
        seen = self.of_frames(item.sample(self.reading()))
        if not needs_sound(seen):
            return seen
        heard = item.sample(Reading(sound=_SOUND))
        windows_s = [
            [round(start_s, 3), len(window) / SAMPLE_RATE_HZ]
            for start_s, window in zip(heard.window_starts_s, heard.windows, strict=True)
        ]
        return Features(
            {"thumbnails": seen.arrays["thumbnails"][:1], "loudness": _loudness(heard.windows)},
            times_s=seen.times_s[:1],
            notes={**seen.notes, "windows_s": windows_s},
        )

    def of_frames(self, sample: Sample) -> Features:
        """Describe frames that were decoded by `plan`. That is all, unless it `needs_sound`."""
        places, times_s = _spread(len(sample.frames)), sample.frame_times_s
        return Features(
            {"thumbnails": _thumbnails([sample.frames[place] for place in places])},
            times_s=tuple(round(times_s[place], 3) for place in places) if times_s else (),
            notes={"duration_s": sample.duration_s, "count": self.plan.count},
        )


def needs_sound(seen: Features) -> bool:
    """Tell whether a recording has no picture, or one that never changes, such as a logo."""
    thumbnails = seen.arrays["thumbnails"]
    is_motionless = (_distances(thumbnails[:1], thumbnails) < _STRICT_LIMIT).all()
    return seen.notes["duration_s"] is not None and bool(is_motionless)


def same_work(before: Features, video: Video, decoder: Decoder) -> bool:
    """Tell whether the file now at `video.path` is the work whose `Appearance` was `before`.

    In doubt the answer is no, since a label on the wrong video is worse than one that waits.
    """
    path = video.path
    if path is None or "thumbnails" not in before.arrays:
        return False
    try:
        now = decoder.decode(path, None, None, part=video.part)
        if before.notes["duration_s"] is None or now.duration_s is None:
            return before.notes["duration_s"] == now.duration_s and _same_stills(
                before, path, decoder
            )
        return (
            _same_length(before, now.duration_s, path)
            and _picture_distance(before, path, decoder) <= _picture_limit(before)
            and _sound_distance_db(before, video, decoder) <= _SOUND_LIMIT_DB
        )
    except MediaError:
        return False


def _same_length(before: Features, now_s: float, path: Location) -> bool:
    before_s: float = before.notes["duration_s"]
    # Encoders pad the sound, and a lower frame rate rounds the end.
    slack_s = min(0.5, 0.2 * before_s) + 0.001 * before_s
    may_grow = bool(before.notes.get("damage")) or path.suffix.lower() in _OPEN_ENDED
    return before_s - slack_s <= now_s <= (math.inf if may_grow else before_s + slack_s)


def _same_stills(before: Features, path: Location, decoder: Decoder) -> bool:
    plan = FramePlan(before.notes["count"], _NEAR_FRAMES.size, square=True)
    frames = decoder.decode(path, plan, None).frames
    old, new = before.arrays["thumbnails"], _thumbnails([frames[n] for n in _spread(len(frames))])
    return len(old) == len(new) and bool(_distances(old, new).max() <= _STRICT_LIMIT)


def _picture_limit(before: Features) -> float:
    """Be stricter the less a video changes, since a fixed camera's other takes are as like it."""
    thumbnails = before.arrays["thumbnails"]
    changes = np.sort(_distances(thumbnails[:-1], thumbnails[1:]))
    usual = changes[len(changes) // 2] if len(changes) else 0.0
    return float(np.clip(usual / 2, _STRICT_LIMIT, _LOOSE_LIMIT))


def _picture_distance(before: Features, path: Location, decoder: Decoder) -> float:
    """Return how far the thumbnails are from the file's frames at their times."""
    distances = []
    for thumbnail, time_s in zip(before.arrays["thumbnails"], before.times_s, strict=True):
        assert time_s is not None
        part = max(0.0, time_s - _NEAR_S), time_s + _NEAR_S
        near = _frames_until(decoder.decode(path, _NEAR_FRAMES, None, part=part), part[1])
        distances.append(_distances(thumbnail, _thumbnails(near)).min(initial=math.inf))
    # A lower frame rate may lack the very moment of a flash or a quick pan, so a quarter may miss.
    return float(sorted(distances)[-1 - len(distances) // 4]) if distances else 0.0


def _frames_until(sample: Sample, end_s: float) -> Sequence[np.ndarray]:
    """Drop the later frames with which the decoder fills a plan that a short part cannot."""
    return sample.frames[: max(1, sum(time_s <= end_s for time_s in sample.frame_times_s or ()))]


def _spread(total: int) -> list[int]:
    return np.linspace(0, total - 1, min(total, _THUMBNAILS)).round().astype(int).tolist()


def _thumbnails(frames: Sequence[np.ndarray]) -> np.ndarray:
    """Return a uint8 row a frame: its mean red, green and blue, and then a grid of greys."""
    rows = np.zeros((len(frames), 3 + _SIDE**2), np.uint8)
    for row, frame in zip(rows, frames, strict=True):
        image = Image.fromarray(frame)
        lit = np.asarray(image.convert("L")) > _BLACK
        left, top = _bar(lit.mean(0)), _bar(lit.mean(1))
        inside = left, top, image.width - left, image.height - top
        small = image.resize((_SIDE, _SIDE), Image.Resampling.BOX, inside)
        row[:3], row[3:] = np.asarray(small).mean((0, 1)), np.asarray(small.convert("L")).ravel()
    return rows


def _bar(lit_shares: np.ndarray) -> int:
    """Return how many lines are black at both ends.

    The decoder cuts only the bars that all frames of one decode share, which varies with the plan.
    """
    lit = lit_shares > 0.05
    return int(min(lit.argmax(), lit[::-1].argmax()))


def _distances(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Return how much thumbnails differ for their contrast; unrelated ones give about 1."""
    change = new.astype(float) - old
    contrast = np.maximum(old[..., 3:].std(-1), new[..., 3:].std(-1)) + _FLAT
    same_colour = np.abs(change[..., :3]).max(-1) <= _COLOUR_LIMIT
    return np.where(same_colour, change[..., 3:].std(-1) / contrast, math.inf)


def _sound_distance_db(before: Features, video: Video, decoder: Decoder) -> float:
    """Return the mean difference in loudness where there is sound, at the shift that fits best."""
    path = video.path
    if path is None or "loudness" not in before.arrays:
        return 0.0
    if not before.notes["windows_s"]:  # It was silent.
        return math.inf if decoder.decode(path, None, _SOUND, part=video.part).windows else 0.0
    wide = [_sound_around(path, decoder, *window_s) for window_s in before.notes["windows_s"]]
    old, distances = before.arrays["loudness"].astype(float), []
    for first in range(0, 2 * _DELAY + 1, _DELAY // 16):
        new = _loudness([sound[first : len(sound) - 2 * _DELAY + first] for sound in wide])
        audible = np.count_nonzero(np.maximum(old, new))
        distances.append(float(np.abs(old - new).sum() / max(1, audible)))
    return min(distances)


def _sound_around(path: Location, decoder: Decoder, start_s: float, length_s: float) -> np.ndarray:
    """Return a window with `_DELAY` more samples at each end, silent where the file has none."""
    delay_s = _DELAY / SAMPLE_RATE_HZ
    part = max(0.0, start_s - delay_s), start_s + length_s + delay_s
    heard = decoder.decode(path, None, SoundPlan(1, 2 * _SOUND.seconds), part=part)
    late_s = heard.window_starts_s[0] - (start_s - delay_s) if heard.windows else 0.0
    size = round(length_s * SAMPLE_RATE_HZ) + 2 * _DELAY
    lead = np.zeros(max(0, round(late_s * SAMPLE_RATE_HZ)))
    return np.concatenate([lead, *heard.windows, np.zeros(size)])[:size]


def _loudness(windows: Sequence[np.ndarray]) -> np.ndarray:
    """Return uint8 (steps, bands) in decibels, of which the loudest is `_RANGE_DB`."""
    if not windows:
        return np.zeros((0, len(_BAND_EDGES_HZ) - 1), np.uint8)
    sound = np.pad(np.concatenate(windows), _STEP)
    # The steps overlap and fade, so that a small shift changes little.
    steps = np.lib.stride_tricks.sliding_window_view(sound, 2 * _STEP)[::_STEP]
    power = np.abs(np.fft.rfft(steps * np.hanning(2 * _STEP))) ** 2
    edges = (_BAND_EDGES_HZ * 2 * _STEP / SAMPLE_RATE_HZ).astype(int)
    bands = np.add.reduceat(power, edges, axis=1)[:, :-1]
    levels = 10 * np.log10(bands / (bands.max() + 1e-12) + 1e-12) + _RANGE_DB
    loudness: np.ndarray = levels.clip(0).round().astype(np.uint8)
    return loudness
