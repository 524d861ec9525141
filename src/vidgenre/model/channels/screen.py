"""The words on screen, read as any other text. They belong to the source `frames`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, Literal

from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.extraction.extractors.passages import PassageEmbedding
from vidgenre.extraction.extractors.screen_text import ScreenText
from vidgenre.model.channels.channel import EmbeddingChannel
from vidgenre.model.channels.description import Description
from vidgenre.model.channels.embedding import Embedding
from vidgenre.model.channels.setup import Setup


@dataclass(frozen=True, kw_only=True)
class ReadsScreen(EmbeddingChannel):
    source: Literal["frames"] = "frames"

    def extractor(self, setup: Setup) -> Extractor:
        text = ScreenText(setup.large_frames)
        return PassageEmbedding(text, setup.networks.sentences, setup.passages)


@dataclass(frozen=True, kw_only=True)
class ScreenDescription(ReadsScreen, Description):
    kind: ClassVar[str] = "screen-description"

    @property
    def space(self) -> str:
        return "text"


@dataclass(frozen=True, kw_only=True)
class ScreenEmbedding(ReadsScreen, Embedding):
    kind: ClassVar[str] = "screen-embedding"
