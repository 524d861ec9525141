"""A video's share of the descriptors from which codebooks are fitted."""

from __future__ import annotations

import zlib
from dataclasses import dataclass

import numpy as np

from vidgenre.extraction.extractors.extractor import Extractor, Item
from vidgenre.features import Features
from vidgenre.papers.extractors.local_words import Plan, described, reading_of


@dataclass(frozen=True)
class DescriptorSample(Extractor):
    """At most `rows` random descriptors for each channel, as float16 under its name.

    They are not cached: the codebooks are, and are far smaller.
    """

    plan: Plan
    channels: tuple[str, ...]
    rows: int

    def extract(self, item: Item) -> Features:
        if not item.video.path:
            return Features()
        sample = item.sample(reading_of(self.plan))
        parts = len(sample.frames if reading_of(self.plan).frames else sample.windows)
        drawn: dict[str, list[np.ndarray]] = {}
        for found in described(item, sample, self.plan, self.channels):
            for channel, descriptors in found.items():
                # Seeded by the content, so no name, order or other channel changes the draw.
                random = np.random.default_rng(zlib.crc32(descriptors[:1].tobytes()))
                chosen = random.permutation(len(descriptors))[: -(-self.rows // parts)]
                drawn.setdefault(channel, []).append(descriptors[chosen].astype(np.float16))
        return Features({channel: np.concatenate(rows) for channel, rows in drawn.items()})
