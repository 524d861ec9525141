"""Sound as points in the sentence encoder's space, where it can be compared with words."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from vidgenre.extraction.extractors.extractor import Item, MediaExtractor, Reading
from vidgenre.features import Features
from vidgenre.networks import Checkpoint
from vidgenre.records import SAMPLE_RATE_HZ, SoundPlan

_EXCERPT_S = 5


@dataclass(frozen=True)
class SoundMeaning(MediaExtractor):
    """A part for each of up to `excerpts` stretches of five seconds, from all through the sound.

    There are none if the model has no sound side.
    """

    plan: SoundPlan
    model: Checkpoint
    excerpts: int

    def reading(self) -> Reading:
        return Reading(sound=self.plan)

    def extract(self, item: Item) -> Features:
        windows = item.sample(self.reading()).windows
        if not windows or not self.model.json("config.json").get("audio_config"):
            return Features()
        length = _EXCERPT_S * SAMPLE_RATE_HZ
        pieces = [
            piece
            for window in windows
            for piece in np.array_split(window, max(1, round(len(window) / length)))
        ]
        middles = (np.arange(self.excerpts) + 0.5) * len(pieces) / self.excerpts
        chosen = [pieces[place] for place in np.unique(middles.astype(int))]
        embeddings = item.runtime.audio(self.model).embed(chosen)
        return Features({"embeddings": embeddings.astype(np.float16)})
