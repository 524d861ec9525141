"""Excerpts of the sound in the sentence encoder's space, and a trained channel that reads them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, Literal

from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.extraction.extractors.sound_meaning import SoundMeaning
from vidgenre.model.channels.channel import EmbeddingChannel
from vidgenre.model.channels.embedding import Embedding
from vidgenre.model.channels.setup import Setup


@dataclass(frozen=True, kw_only=True)
class HearsExcerpts(EmbeddingChannel):
    """It is silent unless the recipe's sentence encoder has a sound side.

    Attributes:
        excerpts: how many stretches of five seconds are heard.
    """

    source: Literal["sound"] = "sound"
    excerpts: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 1 <= self.excerpts <= 100:
            raise ValueError("excerpts must be 1 to 100")

    def extractor(self, setup: Setup) -> Extractor:
        return SoundMeaning(setup.sound, setup.networks.sentences, self.excerpts)


@dataclass(frozen=True, kw_only=True)
class SoundExcerpts(HearsExcerpts, Embedding):
    """Whisper's encoder was made for speech. This one also knows music and noises."""

    kind: ClassVar[str] = "sound-excerpts"
