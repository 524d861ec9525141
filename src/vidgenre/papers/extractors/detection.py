"""The responses of the papers' semantic detectors to each frame or segment."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vidgenre.extraction.extractors.extractor import Extractor, Item
from vidgenre.features import Features
from vidgenre.learn.svm import Linear
from vidgenre.papers.extractors.local_words import LocalWords, scaled
from vidgenre.store.files import digest


@dataclass(frozen=True, eq=False)
class DetectorBank:
    """One channel's detectors: an SVM a concept. Banks with the same content are equal."""

    concepts: tuple[str, ...]
    svms: Linear

    @cached_property
    def checksum(self) -> str:
        return digest(*self.concepts, self.svms.weights.tobytes(), self.svms.bias.tobytes())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DetectorBank) and self.checksum == other.checksum

    def __hash__(self) -> int:
        return hash(self.checksum)


@dataclass(frozen=True)
class Detection(Extractor):
    """`responses` (parts, concepts), with the concepts' names in the note `concepts`.

    One product from the cached histograms, so other detectors need no new entry.
    """

    words: LocalWords
    square_root: bool
    bank: DetectorBank | None = None

    @cached_property
    def identity(self) -> str:
        bank = self.bank.checksum if self.bank else ""
        return digest(type(self).__name__, self.words.identity, str(self.square_root), bank)

    def upstream(self) -> tuple[Extractor, ...]:
        return (self.words,)

    def extract(self, item: Item) -> Features:
        if self.bank is None or not (found := item.features(self.words)):
            return Features()
        responses = self.bank.svms(scaled(found.arrays["histograms"], self.square_root))
        return Features(
            {"responses": responses.astype(np.float32), "indices": found.arrays["indices"]},
            times_s=found.times_s,
            notes={"concepts": self.bank.concepts},
        )
