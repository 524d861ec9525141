"""Sentence embeddings of a bounded number of passages of the metadata or the speech."""

from __future__ import annotations

import json
import textwrap
from dataclasses import dataclass

import numpy as np

from vidgenre.extraction.extractors.cleaning import tidy, without_boilerplate
from vidgenre.extraction.extractors.extractor import Extractor, Item
from vidgenre.extraction.extractors.speech import Speech
from vidgenre.extraction.extractors.uploader_text import UploaderText
from vidgenre.features import Features
from vidgenre.networks import Checkpoint

# About what the encoder's 128 tokens hold.
_PASSAGE_CHARACTERS = 450
# Enough to be sure of finding a passage's worth after the links are gone.
_READ_CHARACTERS = 5000


@dataclass(frozen=True)
class PassageEmbedding(Extractor):
    """A part each for the title, tags and description, or for `most` passages of speech."""

    text: UploaderText | Speech
    model: Checkpoint
    most: int = 6

    def upstream(self) -> tuple[Extractor, ...]:
        return (self.text,)

    def subject(self, item: Item) -> str | None:
        text = item.features(self.text)
        return json.dumps([text.texts, text.times_s]) if text else None

    def extract(self, item: Item) -> Features:
        text = item.features(self.text)
        if not text:
            return Features()
        passages = (
            _of_speech(text, self.most) if isinstance(self.text, Speech) else _of_fields(text)
        )
        passages = [(words, time_s) for words, time_s in passages if any(map(str.isalpha, words))]
        if not passages:
            return Features()
        texts, times_s = zip(*passages, strict=True)
        encoder = item.runtime.sentences(self.model)
        embeddings = encoder.embed(texts).astype(np.float16)
        return Features({"embeddings": embeddings}, texts, times_s)


def _of_fields(text: Features) -> list[tuple[str, float | None]]:
    title, tags, description = (field[:_READ_CHARACTERS] for field in text.texts)
    fields = (tidy(title), tidy(tags), without_boilerplate(description))
    return [(field[: 2 * _PASSAGE_CHARACTERS], None) for field in fields]


def _of_speech(text: Features, most: int) -> list[tuple[str, float | None]]:
    """Join cues into passages of even length, and keep some from all through the video."""
    total = sum(len(cue) + 1 for cue in text.texts)
    length = total / -(-total // _PASSAGE_CHARACTERS)
    passages: list[tuple[str, float | None]] = []
    for cue, time_s in zip(text.texts, text.times_s, strict=True):
        for piece in textwrap.wrap(cue, 150) if len(cue) > _PASSAGE_CHARACTERS else [cue]:
            if passages and len(passages[-1][0]) + len(piece) / 2 < length:
                passages[-1] = (f"{passages[-1][0]} {piece}", passages[-1][1])
            else:
                passages.append((piece, time_s))
    kept = np.unique(np.linspace(0, len(passages) - 1, most).round().astype(int))
    return [(tidy(passages[i][0]), passages[i][1]) for i in kept]
