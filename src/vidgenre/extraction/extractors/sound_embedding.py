"""What a video sounds like, as Whisper's encoder hears it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from vidgenre.extraction.extractors.extractor import Item, MediaExtractor, Reading
from vidgenre.extraction.extractors.listening import hear, overview
from vidgenre.features import Features
from vidgenre.networks import Checkpoint
from vidgenre.records import SoundPlan


@dataclass(frozen=True)
class SoundEmbedding(MediaExtractor):
    """One part: every layer's output, averaged over sound from all through the video.

    The early layers keep timbre and noise, which the last one has learned to ignore.
    """

    plan: SoundPlan
    model: Checkpoint

    def reading(self) -> Reading:
        return Reading(sound=self.plan)

    def extract(self, item: Item) -> Features:
        sample = item.sample(self.reading())
        if not sample.windows:
            return Features()
        means = hear(item, self.model, self.plan, overview(sample)).layer_means
        return Features({"embeddings": means.reshape(1, -1).astype(np.float16)})
