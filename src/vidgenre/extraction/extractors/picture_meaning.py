"""Frames as points in the sentence encoder's space: a second opinion beside SigLIP's."""

from __future__ import annotations

from dataclasses import dataclass

from vidgenre.extraction.extractors.extractor import Item, MediaExtractor, Reading
from vidgenre.extraction.extractors.frame_choice import ranked
from vidgenre.extraction.extractors.frame_embedding import frame_features
from vidgenre.features import Features
from vidgenre.networks import Checkpoint
from vidgenre.records import FramePlan


@dataclass(frozen=True)
class PictureMeaning(MediaExtractor):
    """A part for each of the `most` most representative frames.

    There are none if the model has no picture side.
    """

    plan: FramePlan
    model: Checkpoint
    most: int

    def reading(self) -> Reading:
        return Reading(frames=self.plan)

    def extract(self, item: Item) -> Features:
        sample = item.sample(self.reading())
        chosen = sorted(ranked(sample.frames, alike=1)[: self.most])
        if not chosen or not self.model.json("config.json").get("vision_config"):
            return Features()
        frames = [sample.frames[index] for index in chosen]
        return frame_features(sample, chosen, item.runtime.pictures(self.model).embed(frames))
