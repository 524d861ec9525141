"""Image-text embeddings of the middle of some frames, in their true proportions."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from vidgenre.extraction.extractors.extractor import Item, MediaExtractor, Reading
from vidgenre.extraction.extractors.frame_choice import informative
from vidgenre.features import Features
from vidgenre.networks import Checkpoint
from vidgenre.records import FramePlan


@dataclass(frozen=True)
class CloseUps(MediaExtractor):
    """A part for the central square of each frame, with no patches merged.

    A whole frame is squeezed into the encoder's square. This second view errs in other ways.
    """

    plan: FramePlan
    model: Checkpoint

    def reading(self) -> Reading:
        return Reading(frames=self.plan)

    def extract(self, item: Item) -> Features:
        from PIL import Image, ImageOps

        frames = item.sample(self.reading()).frames
        if not (chosen := informative(frames)):
            return Features()
        encoder = item.runtime.images(self.model)
        size = encoder.size_px, encoder.size_px
        squares = [np.asarray(ImageOps.fit(Image.fromarray(frames[i]), size)) for i in chosen]
        return Features({"embeddings": encoder.embed(squares).astype(np.float16)})
