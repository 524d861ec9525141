"""The embeddings of a video's frames or passages of text, pooled into one vector."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from vidgenre.features import Features
from vidgenre.learn.targets import State
from vidgenre.model.channels.channel import EmbeddingChannel, SvmChannel, centred, fit_centring


@dataclass(frozen=True, kw_only=True)
class Embedding(EmbeddingChannel, SvmChannel):
    """
    Attributes:
        pooling: the `mean`, or the `extremes`: each dimension's largest and smallest value,
            which keep what only one frame shows.
    """

    kind: ClassVar[str] = "embedding"

    source: Literal["frames", "speech", "metadata"]
    pooling: Literal["mean", "extremes"] = "mean"

    def fit_vectors(self, videos: Sequence[Features], state: State) -> State:
        return fit_centring(self._pooled(videos))

    def vectors(self, videos: Sequence[Features], state: State) -> np.ndarray:
        return centred(self._pooled(videos), state)

    def _pooled(self, videos: Sequence[Features]) -> np.ndarray:
        if self.pooling == "mean":
            return self.means(videos)
        parts = (video.arrays["embeddings"].astype(np.float32) for video in videos)
        return np.array([np.append(rows.max(0), rows.min(0)) for rows in parts])
