"""Likeness of the frames to each genre in the sentence encoder's space, which needs no label."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, Literal

from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.extraction.extractors.picture_meaning import PictureMeaning
from vidgenre.model.channels.description import Description
from vidgenre.model.channels.setup import Setup


@dataclass(frozen=True, kw_only=True)
class PictureDescription(Description):
    """It is silent unless the recipe's sentence encoder has a picture side.

    Attributes:
        frames: how many frames are looked at.
    """

    kind: ClassVar[str] = "picture-description"

    source: Literal["frames"] = "frames"
    frames: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 1 <= self.frames <= 100:
            raise ValueError("frames must be 1 to 100")

    @property
    def space(self) -> str:
        return "text"

    def extractor(self, setup: Setup) -> Extractor:
        return PictureMeaning(setup.frames, setup.networks.sentences, self.frames)
