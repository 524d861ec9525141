"""Words and uploaders' names as hashes, so that a model need not hold the text itself."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from vidgenre.extraction.extractors.extractor import Extractor, Item
from vidgenre.extraction.extractors.uploader_text import UploaderText
from vidgenre.features import Features
from vidgenre.store.files import digest


@dataclass(frozen=True)
class UploaderName(Extractor):
    """One part, with its `hashes`, if the uploader is known."""

    def upstream(self) -> tuple[Extractor, ...]:
        return (UploaderText(),)

    def extract(self, item: Item) -> Features:
        name = item.features(UploaderText()).notes["uploader"].casefold()
        return counted({name: 1} if name else {})


def places(known: np.ndarray, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where each hash lies in the sorted `known`, and whether it is there at all."""
    at = np.searchsorted(known, hashes).clip(max=len(known) - 1)
    return at, known[at] == hashes


def counted(counts: Mapping[str, int]) -> Features:
    """Return a part for each word, with its `hashes` and `counts`."""
    hashes = np.array([int(digest(word)[:15], 16) for word in counts], np.int64)
    values = np.array(list(counts.values()), np.float32)
    return Features({"hashes": hashes, "counts": values}, tuple(counts))
