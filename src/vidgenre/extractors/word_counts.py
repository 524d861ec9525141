"""The papers' word counts of the metadata or the transcript, and the uploader's name."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from vidgenre.descriptors import tokenize
from vidgenre.extractors.base import Extractor, Item
from vidgenre.extractors.metadata import UploaderText
from vidgenre.extractors.speech import Speech
from vidgenre.features import Features
from vidgenre.files import digest


@dataclass(frozen=True)
class WordCounts(Extractor):
    """A part for each distinct word, with its `hashes` and `counts`.

    A blip.tv file is read whole less its tags, as in the papers, with its uploader's login.
    """

    text: UploaderText | Speech

    def upstream(self) -> tuple[Extractor, ...]:
        return (self.text,)

    def extract(self, item: Item) -> Features:
        text = item.features(self.text)
        return _counted(Counter(tokenize(text.notes.get("document") or " ".join(text.texts))))


@dataclass(frozen=True)
class UploaderName(Extractor):
    """One part, like a word of `WordCounts`, if the uploader is known."""

    def upstream(self) -> tuple[Extractor, ...]:
        return (UploaderText(),)

    def extract(self, item: Item) -> Features:
        name = item.features(UploaderText()).notes["uploader"].casefold()
        return _counted({name: 1} if name else {})


def places(known: np.ndarray, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where each hash lies in the sorted `known`, and whether it is there at all."""
    at = np.searchsorted(known, hashes).clip(max=len(known) - 1)
    return at, known[at] == hashes


def _counted(counts: Mapping[str, int]) -> Features:
    # A model keeps hashes, and not the words or names themselves.
    hashes = np.array([int(digest(word)[:15], 16) for word in counts], np.int64)
    values = np.array(list(counts.values()), np.float32)
    return Features({"hashes": hashes, "counts": values}, tuple(counts))
