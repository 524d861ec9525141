"""A video's key frames as picture files, and the sound around each as a sound file."""

from __future__ import annotations

import io
import wave
from dataclasses import dataclass, replace

import numpy as np

from vidgenre.extraction.extractors.extractor import Extractor, Item, Reading
from vidgenre.extraction.extractors.frame_embedding import FrameEmbedding
from vidgenre.features import Features
from vidgenre.records import SAMPLE_RATE_HZ, SoundPlan

_JPEG_QUALITY = 95


@dataclass(frozen=True)
class KeyFrames(Extractor):
    """The frames that `embedding` chose, in its order, in the note `files`.

    That note has, for each frame, the bytes of its files by their ending. Nothing is cached.

    Attributes:
        size: the pictures' longer side, at most.
        sound_s: the length of the sound around a frame; 0 for no sound.
    """

    embedding: FrameEmbedding
    size: int
    sound_s: float

    def upstream(self) -> tuple[Extractor, ...]:
        return (self.embedding,)

    def extract(self, item: Item) -> Features:
        if not (chosen := item.features(self.embedding)):
            return Features()
        plan = replace(self.embedding.plan, size=self.size, square=False)
        sound = SoundPlan(plan.count, self.sound_s, overlap=True) if self.sound_s else None
        sample = item.sample(Reading(plan, sound))
        middles_s = np.array(sample.window_starts_s) + self.sound_s / 2
        files = []
        for index, time_s in zip(chosen.arrays["indices"], chosen.times_s, strict=True):
            files.append({".jpg": _jpeg(sample.frames[index])})
            if sample.windows and time_s is not None:
                files[-1][".wav"] = _wav(sample.windows[np.abs(middles_s - time_s).argmin()])
        return replace(chosen, notes={"files": files})


def _jpeg(frame: np.ndarray) -> bytes:
    from PIL import Image

    file = io.BytesIO()
    # Colour keeps its full resolution, which RGB-SIFT reads.
    Image.fromarray(frame).save(file, "JPEG", quality=_JPEG_QUALITY, subsampling=0)
    return file.getvalue()


def _wav(samples: np.ndarray) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, SAMPLE_RATE_HZ, 0, "NONE", ""))
        sound.writeframes(np.rint(samples.clip(-1, 1) * 32767).astype(np.int16).tobytes())
    return file.getvalue()
