"""What a channel is."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.features import Features
from vidgenre.learn.svm import Linear, Matrix
from vidgenre.learn.svm_search import search_svms
from vidgenre.learn.targets import State, Targets
from vidgenre.model.channels.setup import Setup
from vidgenre.networks import Runtime
from vidgenre.records import Genre

# A few words say little, so a text of n characters counts n / (n + this).
_HALF_TRUSTED_CHARACTERS = 40


@dataclass(frozen=True, kw_only=True)
class Channel(ABC):
    """A recipe's table `channels.NAME`. Its methods see only videos that have its source.

    Attributes:
        source: which of the four sources it reads; each kind narrows the choice.
        group: a name under which `--use` and a fusion can take several channels at once.
        weight: its weight in the fusion before any label has a say.
        on: whether it runs when `--use` does not name it.
        last_resort: run it only for a video in which the other sources hold little.
    """

    kind: ClassVar[str]
    needs_labels: ClassVar[bool] = True
    names: ClassVar[Literal["", "words", "concepts"]] = ""  # What `terms` finds.

    source: str
    group: str = ""
    weight: float = 1.0
    on: bool = True
    last_resort: bool = False

    def extractor(self, setup: Setup) -> Extractor:
        """The extractor whose features it reads; by default that of its source's embeddings."""
        return setup.embedding(self.source)

    def prepare(self, genres: Sequence[Genre], setup: Setup, runtime: Runtime) -> State:
        """Return what it knows before seeing any video."""
        return {}

    def can_score_unlabelled(self, state: State) -> bool:
        """Tell whether it has anything to score by in a model that has seen no label."""
        return not self.needs_labels

    def learn(
        self, videos: Sequence[Features], targets: Targets, state: State, setup: Setup
    ) -> tuple[State, np.ndarray]:
        """Return the state fitted on all the videos, and out-of-fold scores (videos, genres)."""
        return state, self.score(videos, state)

    @abstractmethod
    def score(self, videos: Sequence[Features], state: State) -> np.ndarray:
        """Return a score for each genre, (videos, genres), that no other video affects."""

    def terms(self, video: Features, state: State, contrast: np.ndarray) -> dict[str, float]:
        """Return the named things that it found, each with its term in `scores @ contrast`."""
        return {}


@dataclass(frozen=True, kw_only=True)
class SvmChannel(Channel):
    """A channel of one vector a video, read by a linear SVM a genre."""

    def fit_vectors(self, videos: Sequence[Features], state: State) -> State:
        """Return what `vectors` needs from the training videos, such as a vocabulary."""
        return {}

    @abstractmethod
    def vectors(self, videos: Sequence[Features], state: State) -> Matrix:
        """Return float32 (videos, dimensions)."""

    def learn(
        self, videos: Sequence[Features], targets: Targets, state: State, setup: Setup
    ) -> tuple[State, np.ndarray]:
        state = state | self.fit_vectors(videos, state)
        found = search_svms(self.vectors(videos, state), targets, setup.svm)
        learned = {"weights": found.svms.weights, "bias": found.svms.bias, "c": np.array(found.c)}
        return state | learned, found.responses

    def score(self, videos: Sequence[Features], state: State) -> np.ndarray:
        return Linear(state["weights"], state["bias"])(self.vectors(videos, state))


@dataclass(frozen=True, kw_only=True)
class EmbeddingChannel(Channel):
    """A channel that averages the embeddings of a source's frames, excerpts or passages.

    Attributes:
        half_trusted_characters: a text of this length counts half as much as a long one.
    """

    half_trusted_characters: int = _HALF_TRUSTED_CHARACTERS

    def __post_init__(self) -> None:
        if self.half_trusted_characters < 1:
            raise ValueError("half_trusted_characters must be 1 or more")

    def means(self, videos: Sequence[Features]) -> np.ndarray:
        return mean_embeddings(videos, self.half_trusted_characters)


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale the last axis to length 1; zeros stay zeros."""
    scaled: np.ndarray = vectors / np.maximum(
        np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12
    )
    return scaled


def mean_embeddings(
    videos: Sequence[Features], half_trusted_characters: int = _HALF_TRUSTED_CHARACTERS
) -> np.ndarray:
    """Return each video's mean embedding at length 1, float32 (videos, width)."""
    means = []
    for video in videos:
        weights = [trust(len(text), half_trusted_characters) for text in video.texts]
        means.append(np.array(weights or [1] * len(video), np.float32) @ video.arrays["embeddings"])
    return unit(np.array(means))


def trust(characters: int, half_trusted_characters: int) -> float:
    """Return how far a text of this length is trusted, from 0 to 1."""
    return characters / (characters + half_trusted_characters)


def fit_centring(vectors: np.ndarray) -> State:
    """Return the training vectors' mean and spread, so that one grid of C suits any channel."""
    centre = vectors.mean(0)
    spread = np.sqrt(np.square(vectors - centre).sum(1).mean())
    return {"centre": centre, "spread": np.array(spread if spread > 1e-6 else 1, np.float32)}


def centred(vectors: np.ndarray, state: State) -> np.ndarray:
    result: np.ndarray = (vectors - state["centre"]) / state["spread"]
    return result
