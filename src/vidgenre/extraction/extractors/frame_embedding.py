"""Image-text embeddings of a video's most representative frames."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from vidgenre.errors import InputError
from vidgenre.extraction.extractors.extractor import Item, MediaExtractor, Reading
from vidgenre.extraction.extractors.frame_choice import representative
from vidgenre.features import Features
from vidgenre.networks import Checkpoint
from vidgenre.records import FramePlan


@dataclass(frozen=True)
class FrameEmbedding(MediaExtractor):
    """A part a frame that was looked at; `indices` says which of the sampled frames those were.

    `alike` is as for `representative`, and `merged` as for `ImageEncoder.embed`.
    """

    plan: FramePlan
    model: Checkpoint
    alike: float
    merged: float

    def reading(self) -> Reading:
        return Reading(frames=self.plan)

    def extract(self, item: Item) -> Features:
        sample = item.sample(self.reading())
        chosen = representative(sample.frames, self.alike)
        if not chosen:
            return Features()
        encoder = item.runtime.images(self.model)
        if not self.plan.square or self.plan.size != encoder.size_px:
            raise InputError(
                f"{self.model.name} needs other frames; in the recipe's table `frames`, "
                f"set square = true and size = {encoder.size_px}."
            )
        embeddings = encoder.embed([sample.frames[index] for index in chosen], self.merged)
        times_s = sample.frame_times_s
        return Features(
            {"embeddings": embeddings.astype(np.float16), "indices": np.array(chosen, np.int16)},
            times_s=tuple(round(times_s[index], 2) if times_s else None for index in chosen),
        )
