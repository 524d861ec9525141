"""Image-text embeddings of a video's most representative frames."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from vidgenre.errors import InputError
from vidgenre.extraction.extractors.extractor import Item, MediaExtractor, Reading
from vidgenre.extraction.extractors.frame_choice import ranked, representative
from vidgenre.features import Features
from vidgenre.networks import Checkpoint
from vidgenre.networks.encoders import ImageEncoder
from vidgenre.records import FramePlan, Sample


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
        return self._embed(item, representative(item.sample(self.reading()).frames, self.alike))

    def _encoder(self, item: Item) -> ImageEncoder:
        return item.runtime.images(self.model)

    def _embed(self, item: Item, chosen: list[int]) -> Features:
        if not chosen:
            return Features()
        sample = item.sample(self.reading())
        encoder = self._encoder(item)
        if not self.plan.square or self.plan.size != encoder.size_px:
            raise InputError(
                f"{self.model.name} needs other frames; in the recipe's table `frames`, "
                f"set square = true and size = {encoder.size_px}."
            )
        embeddings = encoder.embed([sample.frames[index] for index in chosen], self.merged)
        return frame_features(sample, chosen, embeddings)


def frame_features(sample: Sample, chosen: list[int], embeddings: np.ndarray) -> Features:
    """Return the embeddings of some of a sample's frames, with their indices and times."""
    times_s = sample.frame_times_s
    return Features(
        {"embeddings": embeddings.astype(np.float16), "indices": np.array(chosen, np.int16)},
        times_s=tuple(round(times_s[index], 2) if times_s else None for index in chosen),
    )


@dataclass(frozen=True)
class FewFrames(FrameEmbedding):
    """Only the `most` most representative frames, in the processor's quickest number format.

    An earlier look has embedded `seen` of them.
    """

    most: int
    seen: int = 0

    def _encoder(self, item: Item) -> ImageEncoder:
        return item.runtime.images(self.model, quickest=True)

    def first_look(self) -> FewFrames:
        return replace(self, most=self.seen, seen=0) if self.seen else self

    def extract(self, item: Item) -> Features:
        chosen = ranked(item.sample(self.reading()).frames, self.alike)[: self.most]
        new = self._embed(item, sorted(chosen[self.seen :]))
        if not self.seen:
            return new
        earlier = item.features(self.first_look())
        if not new:
            return earlier
        order = np.argsort(np.append(earlier.arrays["indices"], new.arrays["indices"]))
        arrays = {key: np.concatenate([earlier.arrays[key], new.arrays[key]]) for key in new.arrays}
        times_s = earlier.times_s + new.times_s
        return Features(
            {key: rows[order] for key, rows in arrays.items()},
            times_s=tuple(times_s[row] for row in order),
        )
