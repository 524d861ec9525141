"""A second view of the frames, compared with the genres or learned from."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, Literal

from vidgenre.extraction.extractors.close_ups import CloseUps
from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.model.channels.channel import EmbeddingChannel
from vidgenre.model.channels.description import Description
from vidgenre.model.channels.embedding import Embedding
from vidgenre.model.channels.setup import Setup


@dataclass(frozen=True, kw_only=True)
class SeesCloseUps(EmbeddingChannel):
    source: Literal["frames"] = "frames"

    def extractor(self, setup: Setup) -> Extractor:
        return CloseUps(setup.large_frames, setup.networks.images)


@dataclass(frozen=True, kw_only=True)
class CloseUpDescription(SeesCloseUps, Description):
    kind: ClassVar[str] = "close-up-description"


@dataclass(frozen=True, kw_only=True)
class CloseUpEmbedding(SeesCloseUps, Embedding):
    kind: ClassVar[str] = "close-up-embedding"
