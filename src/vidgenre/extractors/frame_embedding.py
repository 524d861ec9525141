"""Image-text embeddings of a video's frames, looking closer only where the picture changes."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from vidgenre.errors import InputError
from vidgenre.extractors.base import Item, MediaExtractor, Reading
from vidgenre.features import Features
from vidgenre.pretrained import Checkpoint
from vidgenre.records import FramePlan

# In 8-bit levels: a frame whose levels vary less shows nothing; two that differ less are one.
_BLANK_BELOW, _SAME_BELOW = 3.0, 2.0
_FIRST_LOOK = 4


@dataclass(frozen=True)
class FrameEmbedding(MediaExtractor):
    """A part a frame that was looked at; `indices` says which of the sampled frames those were.

    Blank and repeated frames are passed over. Of the rest, every other one is embedded, and then
    those between two whose cosine is under `alike`. `merged` is as for `ImageEncoder.embed`.
    """

    plan: FramePlan
    model: Checkpoint
    alike: float
    merged: float

    def reading(self) -> Reading:
        return Reading(frames=self.plan)

    def extract(self, item: Item) -> Features:
        sample = item.sample(self.reading())
        candidates = informative(sample.frames)
        if not candidates:
            return Features()
        encoder = item.runtime.images(self.model)
        if not self.plan.square or self.plan.size != encoder.size_px:
            raise InputError(
                f"{self.model.name} needs other frames; in the recipe's table `frames`, "
                f"set square = true and size = {encoder.size_px}."
            )

        def embed(indices: list[int]) -> dict[int, np.ndarray]:
            frames = [sample.frames[index] for index in indices]
            vectors = encoder.embed(frames, self.merged) if frames else ()
            return dict(zip(indices, vectors, strict=True))

        count = min(len(candidates), max(_FIRST_LOOK, len(candidates) // 2))
        first = [candidates[int((i + 0.5) * len(candidates) / count)] for i in range(count)]
        seen = embed(first)
        gaps = [(a, b) for a, b in pairwise(first) if seen[a] @ seen[b] < self.alike]
        if len(gaps) == len(first) - 1 or self.alike >= 1:
            gaps = [(-1, len(sample.frames))]
        seen |= embed([i for i in candidates if i not in seen and any(a < i < b for a, b in gaps)])

        order, times_s = sorted(seen), sample.frame_times_s
        return Features(
            {
                "embeddings": np.array([seen[index] for index in order], np.float16),
                "indices": np.array(order, np.int16),
            },
            times_s=tuple(round(times_s[index], 2) if times_s else None for index in order),
        )


def informative(frames: tuple[np.ndarray, ...]) -> list[int]:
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
