"""Likeness of the sound itself to each genre's name and description, which needs no label."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from vidgenre.features import Features
from vidgenre.learn.targets import State
from vidgenre.model.channels.description import Description, logits
from vidgenre.model.channels.sound_excerpts import HearsExcerpts


@dataclass(frozen=True, kw_only=True)
class SoundDescription(HearsExcerpts, Description):
    """The mean of the excerpts, compared with the genres as a text is."""

    kind: ClassVar[str] = "sound-description"

    def score(self, videos: Sequence[Features], state: State) -> np.ndarray:
        return logits(self.means(videos), state)
