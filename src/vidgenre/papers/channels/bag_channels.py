"""The papers' low-level channels: bags of words read whole (2012) or frame by frame (2011)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from vidgenre.descriptors import FRAME_CHANNELS, SOUND_CHANNELS
from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.features import Features
from vidgenre.learn.svm import Linear
from vidgenre.learn.targets import State, Targets
from vidgenre.model.channels.channel import Channel, SvmChannel
from vidgenre.model.channels.setup import Setup
from vidgenre.networks import Runtime
from vidgenre.papers.extractors.local_words import MeanWords, scaled
from vidgenre.papers.paper_setup import paper_setup
from vidgenre.papers.sample_search import search_votes, vote_shares
from vidgenre.records import Genre


@dataclass(frozen=True, kw_only=True)
class WordChannel(Channel):
    """A channel that reads histograms of local descriptors.

    Attributes:
        descriptor: one of the papers' eight, such as `dense8-sift`.
    """

    source: Literal["frames", "sound"] = "frames"
    descriptor: str

    def __post_init__(self) -> None:
        known = FRAME_CHANNELS if self.source == "frames" else SOUND_CHANNELS
        if self.descriptor not in known:
            raise ValueError(f"for {self.source}, descriptor must be one of {', '.join(known)}")

    def prepare(self, genres: Sequence[Genre], setup: Setup, runtime: Runtime) -> State:
        return {"square_root": np.array(paper_setup(setup).codebooks.square_root)}


@dataclass(frozen=True, kw_only=True)
class Bag(WordChannel, SvmChannel):
    """The mean histogram of a video, at unit length."""

    kind: ClassVar[str] = "bag"

    def extractor(self, setup: Setup) -> Extractor:
        return MeanWords(paper_setup(setup).words(self.descriptor))

    def vectors(self, videos: Sequence[Features], state: State) -> np.ndarray:
        means = np.concatenate([video.arrays["histograms"] for video in videos])
        return scaled(means, bool(state["square_root"]))


@dataclass(frozen=True, kw_only=True)
class Votes(WordChannel):
    """Each frame or segment is a sample, and votes for the genre that responds most."""

    kind: ClassVar[str] = "votes"

    def extractor(self, setup: Setup) -> Extractor:
        return paper_setup(setup).words(self.descriptor)

    def learn(
        self, videos: Sequence[Features], targets: Targets, state: State, setup: Setup
    ) -> tuple[State, np.ndarray]:
        owners = np.repeat(np.arange(len(videos)), [len(video) for video in videos])
        rows = np.empty((len(owners), videos[0].arrays["histograms"].shape[1]), np.float32)
        for video, start in zip(videos, np.searchsorted(owners, range(len(videos))), strict=True):
            rows[start : start + len(video)] = _samples(video, state)
        found = search_votes(rows, owners, targets, setup.svm.c)
        learned = {"weights": found.svms.weights, "bias": found.svms.bias, "c": np.array(found.c)}
        return state | learned, found.responses

    def score(self, videos: Sequence[Features], state: State) -> np.ndarray:
        svms = Linear(state["weights"], state["bias"])
        responses = (svms(_samples(video, state)) for video in videos)
        return np.concatenate([vote_shares(own, np.zeros(len(own), int)) for own in responses])


def _samples(video: Features, state: State) -> np.ndarray:
    """Return rows of one L1 length. At √words, they suit the same grid of C as unit vectors."""
    rows = scaled(video.arrays["histograms"], bool(state["square_root"]), norm=1)
    rows *= rows.shape[1] ** 0.5
    return rows
