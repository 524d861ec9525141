"""Likeness of the sound itself to each genre's name and description, which needs no label."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.extraction.extractors.sound_meaning import SoundMeaning
from vidgenre.features import Features
from vidgenre.learn.targets import State
from vidgenre.model.channels.channel import mean_embeddings
from vidgenre.model.channels.description import Description
from vidgenre.model.channels.setup import Setup


@dataclass(frozen=True, kw_only=True)
class SoundDescription(Description):
    """It is silent unless the recipe's sentence encoder has a sound side.

    Attributes:
        excerpts: how many stretches of five seconds are heard.
    """

    kind: ClassVar[str] = "sound-description"

    source: Literal["sound"] = "sound"  # type: ignore[assignment]
    excerpts: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 1 <= self.excerpts <= 100:
            raise ValueError("excerpts must be 1 to 100")

    def extractor(self, setup: Setup) -> Extractor:
        return SoundMeaning(setup.sound, setup.networks.sentences, self.excerpts)

    def score(self, videos: Sequence[Features], state: State) -> np.ndarray:
        likeness: np.ndarray = mean_embeddings(videos) @ state["genres"].T
        return likeness
