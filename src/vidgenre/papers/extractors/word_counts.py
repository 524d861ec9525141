"""The papers' word counts of the metadata or the transcript."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from vidgenre.descriptors import tokenize
from vidgenre.extraction.extractors.extractor import Extractor, Item
from vidgenre.extraction.extractors.hashed_words import counted
from vidgenre.extraction.extractors.speech import Speech
from vidgenre.extraction.extractors.uploader_text import UploaderText
from vidgenre.features import Features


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
        return counted(Counter(tokenize(text.notes.get("document") or " ".join(text.texts))))
