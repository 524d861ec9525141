"""The sound itself: every layer of Whisper's encoder, averaged over time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from vidgenre.features import Features
from vidgenre.learn.targets import State
from vidgenre.model.channels.channel import SvmChannel, unit


@dataclass(frozen=True, kw_only=True)
class Sound(SvmChannel):
    """Each dimension is standardised, since a few of them would otherwise drown the rest."""

    kind: ClassVar[str] = "sound"

    source: Literal["sound"] = "sound"

    def fit_vectors(self, videos: Sequence[Features], state: State) -> State:
        rows = _rows(videos)
        spread = rows.std(0)
        # The floor keeps a dimension that a few videos happen to agree on from blowing up.
        return {"centre": rows.mean(0), "spread": spread + 0.1 * np.median(spread) + 1e-6}

    def vectors(self, videos: Sequence[Features], state: State) -> np.ndarray:
        return unit((_rows(videos) - state["centre"]) / state["spread"])


def _rows(videos: Sequence[Features]) -> np.ndarray:
    return np.array([video.arrays["embeddings"][0] for video in videos], np.float32)
