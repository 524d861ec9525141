"""The papers' semantic channels: histograms of trained detectors' responses."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from vidgenre.descriptors import RESPONSE_BINS, response_edges, response_histogram
from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.features import Features
from vidgenre.learn.targets import State
from vidgenre.model.channels.channel import SvmChannel, unit
from vidgenre.model.channels.setup import Setup
from vidgenre.papers.channels.bag_channels import WordChannel
from vidgenre.papers.extractors.detection import Detection
from vidgenre.papers.paper_setup import paper_setup

_NAMED = 2


@dataclass(frozen=True, kw_only=True)
class Detected(WordChannel, SvmChannel):
    """For each concept, how a video's responses are spread over 8 bins, at unit length."""

    kind: ClassVar[str] = "detectors"
    names = "concepts"

    def extractor(self, setup: Setup) -> Extractor:
        return Detection(
            paper_setup(setup).words(self.descriptor), paper_setup(setup).codebooks.square_root
        )

    def fit_vectors(self, videos: Sequence[Features], state: State) -> State:
        return {"edges": response_edges(np.concatenate([v.arrays["responses"] for v in videos]))}

    def vectors(self, videos: Sequence[Features], state: State) -> np.ndarray:
        edges = state["edges"]
        return unit(np.array([response_histogram(v.arrays["responses"], edges) for v in videos]))

    def terms(self, video: Features, state: State, contrast: np.ndarray) -> dict[str, float]:
        """Name the concepts that respond most."""
        products = self.vectors([video], state)[0] * (state["weights"] @ contrast)
        effects = products.reshape(-1, RESPONSE_BINS).sum(1)
        seen = np.argsort(-video.arrays["responses"].mean(0))[:_NAMED]
        return {video.notes["concepts"][concept]: float(effects[concept]) for concept in seen}
