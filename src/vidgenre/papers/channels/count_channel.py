"""The papers' text channels: plain word counts at unit length."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np

from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.extraction.extractors.hashed_words import places
from vidgenre.features import Features
from vidgenre.learn.targets import State
from vidgenre.model.channels.channel import SvmChannel, unit
from vidgenre.model.channels.setup import Setup
from vidgenre.papers.extractors.word_counts import WordCounts

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, kw_only=True)
class Counts(SvmChannel):
    """A word that no training video had counts toward the length, and has no weight."""

    kind: ClassVar[str] = "counts"
    names = "words"

    source: Literal["speech", "metadata"]

    def extractor(self, setup: Setup) -> Extractor:
        return WordCounts(setup.text(self.source))

    def fit_vectors(self, videos: Sequence[Features], state: State) -> State:
        return {"words": np.unique(np.concatenate([video.arrays["hashes"] for video in videos]))}

    def vectors(self, videos: Sequence[Features], state: State) -> csr_array:
        from scipy.sparse import csr_array

        columns, values = zip(*(_entries(video, state) for video in videos), strict=True)
        rows = np.repeat(np.arange(len(videos)), [len(video) for video in videos])
        entries = (np.concatenate(values), (rows, np.concatenate(columns)))
        return csr_array(entries, (len(videos), len(state["words"])))

    def terms(self, video: Features, state: State, contrast: np.ndarray) -> dict[str, float]:
        columns, values = _entries(video, state)
        effects = values * (state["weights"][columns] @ contrast)
        return dict(zip(video.texts, effects.tolist(), strict=True))


def _entries(video: Features, state: State) -> tuple[np.ndarray, np.ndarray]:
    columns, known = places(state["words"], video.arrays["hashes"])
    return columns, unit(video.arrays["counts"]) * known
