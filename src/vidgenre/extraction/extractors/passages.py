"""Sentence embeddings of a bounded number of passages of the metadata or the speech."""

from __future__ import annotations

import json
import textwrap
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np

from vidgenre.extraction.extractors.cleaning import tidy, without_boilerplate
from vidgenre.extraction.extractors.extractor import Extractor, Item, settings_of
from vidgenre.extraction.extractors.uploader_text import UploaderText
from vidgenre.features import Features
from vidgenre.networks import Checkpoint
from vidgenre.store.files import digest

# Enough to be sure of finding a passage's worth after the links are gone.
_READ_CHARACTERS = 5000

_Passage = tuple[str, float | None]


@dataclass(frozen=True)
class PassagePlan:
    """A recipe's table `passages`: how much text is embedded.

    Attributes:
        count: passages of speech, at most.
        tokens: the encoder reads so many of each passage.
        joined: make one passage of the title, tags and description, not one of each.
    """

    count: int = 6
    tokens: int = 128
    joined: bool = False

    def __post_init__(self) -> None:
        if not (1 <= self.count <= 100 and 16 <= self.tokens <= 512):
            raise ValueError("count must be 1 to 100, and tokens 16 to 512")

    @property
    def characters(self) -> int:
        """About what a passage's tokens hold."""
        return self.tokens * 450 // 128


@dataclass(frozen=True)
class PassageEmbedding(Extractor):
    """A part for each passage of `text`, which is `UploaderText`, `Speech` or `ScreenText`."""

    text: Extractor
    model: Checkpoint
    plan: PassagePlan

    def upstream(self) -> tuple[Extractor, ...]:
        return (self.text,)

    def first_look(self) -> PassageEmbedding:
        return replace(self, text=self.text.first_look())

    def subject(self, item: Item) -> str | None:
        text = item.features(self.text)
        return json.dumps([text.texts, text.times_s]) if text else None

    @cached_property
    def identity(self) -> str:
        # The subject is the text itself, so it does not matter how the text was come by.
        settings = json.dumps([settings_of(self.model), asdict(self.plan)], sort_keys=True)
        return digest(type(self).__name__, str(self.version), type(self.text).__name__, settings)

    def extract(self, item: Item) -> Features:
        text = item.features(self.text)
        if not text:
            return Features()
        cut = metadata_passages if isinstance(self.text, UploaderText) else speech_passages
        passages = [one for one in cut(text, self.plan) if any(map(str.isalpha, one[0]))]
        if not passages:
            return Features()
        texts, times_s = zip(*passages, strict=True)
        embeddings = item.runtime.sentences(self.model).embed(texts, self.plan.tokens)
        return Features({"embeddings": embeddings.astype(np.float16)}, texts, times_s)


def metadata_passages(text: Features, plan: PassagePlan) -> list[_Passage]:
    """Return the title, tags and description, cleaned, apart or joined."""
    title, tags, description = (field[:_READ_CHARACTERS] for field in text.texts)
    title, tags, description = tidy(title), tidy(tags), without_boilerplate(description)
    if not plan.joined:
        return [(field[: 2 * plan.characters], None) for field in (title, tags, description)]
    # Tags get under half of the room, unless the description leaves more.
    room = max(plan.characters * 4 // 9, plan.characters - len(title) - len(description))
    fields = (title, _new_tags(tags, title, room), description.removeprefix(title).lstrip(" .:-"))
    return [(". ".join(filter(None, fields))[: plan.characters * 3 // 2], None)]


def _new_tags(tags: str, title: str, characters: int) -> str:
    """Return the first tags that add a word to the title and to each other."""
    said = set(title.casefold().split())
    kept: list[str] = []
    for tag in map(str.strip, tags.split(",")):
        if not (words := set(tag.casefold().split())) <= said:
            if len(tag) > characters and kept:
                break
            kept.append(tag[:characters])
            said |= words
            characters -= len(tag) + 2
    return ", ".join(kept)


def speech_passages(text: Features, plan: PassagePlan) -> list[_Passage]:
    """Join cues into passages of even length, and keep some from all through the video."""
    total, most = sum(len(cue) + 1 for cue in text.texts), plan.characters
    length = total / -(-total // most)
    passages: list[_Passage] = []
    for cue, time_s in zip(text.texts, text.times_s, strict=True):
        for piece in textwrap.wrap(cue, most // 3) if len(cue) > most else [cue]:
            if passages and len(passages[-1][0]) + len(piece) / 2 < length:
                passages[-1] = (f"{passages[-1][0]} {piece}", passages[-1][1])
            else:
                passages.append((piece, time_s))
    kept = np.unique(np.linspace(0, len(passages) - 1, plan.count).round().astype(int))
    return [(tidy(passages[i][0]), passages[i][1]) for i in kept]
