"""The genres of the uploader's other videos. Off unless asked for: it says nothing of content."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.extraction.extractors.hashed_words import UploaderName, places
from vidgenre.features import Features
from vidgenre.learn.targets import State, Targets
from vidgenre.model.channels.channel import Channel
from vidgenre.model.channels.setup import Setup


@dataclass(frozen=True, kw_only=True)
class Uploader(Channel):
    """How far each genre's share of an uploader's videos exceeds its share of everyone's.

    A new uploader scores 0. Folds that keep uploaders together would show the fusion only those,
    so each training video is scored by its uploader's other videos instead.
    """

    kind: ClassVar[str] = "uploader"

    source: Literal["metadata"] = "metadata"
    on: bool = False

    def extractor(self, setup: Setup) -> Extractor:
        return UploaderName()

    def learn(
        self, videos: Sequence[Features], targets: Targets, state: State, setup: Setup
    ) -> tuple[State, np.ndarray]:
        uploaders, own, sizes = np.unique(_hashes(videos), return_inverse=True, return_counts=True)
        excess = targets.labels - targets.labels.mean(0)
        sums = np.zeros((len(uploaders), excess.shape[1]))
        np.add.at(sums, own, excess)
        # Dividing by one more than the count trusts a single video only by half.
        learned = {"uploaders": uploaders, "scores": sums / (sizes[:, None] + 1)}
        return learned, (sums[own] - excess) / sizes[own, None]

    def score(self, videos: Sequence[Features], state: State) -> np.ndarray:
        rows, known = places(state["uploaders"], _hashes(videos))
        return np.where(known[:, None], state["scores"][rows], 0)

    def knows(self, video: Features, state: State) -> bool:
        """Tell whether a training video had this one's uploader."""
        return bool(places(state["uploaders"], _hashes([video]))[1][0])


def _hashes(videos: Sequence[Features]) -> np.ndarray:
    return np.concatenate([video.arrays["hashes"] for video in videos])
