"""Likeness to each genre's name and description, which needs no label."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.features import Features
from vidgenre.inputs import read_genres
from vidgenre.learn.targets import State
from vidgenre.model.channels.channel import Channel, mean_embeddings, telling, unit
from vidgenre.model.channels.phrases import embed_phrases
from vidgenre.model.channels.setup import Setup
from vidgenre.networks import Runtime
from vidgenre.records import Genre


@dataclass(frozen=True)
class _Space:
    """How genres are put to one encoder.

    Attributes:
        templates: sentences around a genre's name.
        logit_cosine: the difference in cosine that is worth one logit.
    """

    templates: tuple[str, ...]
    logit_cosine: float


_PICTURES = _Space(
    ("a frame from a {} video.", "a still from a video in the genre {}.", "{} video"), 0.009
)
_TEXT = _Space(("{}", "a video about {}"), 0.015)
_MOST_PHRASES = 8


@dataclass(frozen=True, kw_only=True)
class Description(Channel):
    """Cosines to the genres, less their mean for the video, as logits.

    Attributes:
        name_share: the name's share of the likeness; the description's phrases have the rest.
    """

    kind: ClassVar[str] = "description"
    needs_labels: ClassVar[bool] = False

    source: Literal["frames", "speech", "metadata"]
    name_share: float = 0.4

    def __post_init__(self) -> None:
        if not 0 <= self.name_share <= 1:
            raise ValueError("name_share must be from 0 to 1")

    def extractor(self, setup: Setup) -> Extractor:
        return setup.embedding(self.source)

    def prepare(self, genres: Sequence[Genre], setup: Setup, runtime: Runtime) -> State:
        space = _PICTURES if self.source == "frames" else _TEXT
        mixtures = [
            _phrases(genre, space, self.name_share) for genre in (*genres, *read_genres("general"))
        ]
        every = [phrase for mixture in mixtures for phrase, _ in mixture]
        embedded = iter(embed_phrases(every, self.source, setup.networks, runtime))
        # A mean of cosines, not the cosine to a mean: more phrases must not favour a genre.
        vectors = np.array([sum(share * next(embedded) for _, share in one) for one in mixtures])
        vectors = (vectors - vectors[: len(genres)].mean(0)) / np.float32(space.logit_cosine)
        if self.source != "frames":
            # A genre whose text lies far from the others' would otherwise swing the widest.
            vectors = unit(vectors) * np.linalg.norm(vectors[: len(genres)], axis=1).mean()
        return {"genres": vectors[: len(genres)], "rivals": vectors[len(genres) :]}

    def score(self, videos: Sequence[Features], state: State) -> np.ndarray:
        return self._likeness(videos, state["genres"])

    def rivals(self, videos: Sequence[Features], state: State) -> np.ndarray:
        return self._likeness(videos, state["rivals"])

    def _likeness(self, videos: Sequence[Features], vectors: np.ndarray) -> np.ndarray:
        likeness: np.ndarray = mean_embeddings(videos) @ vectors.T
        if self.source != "frames":
            return likeness * [[telling(sum(map(len, video.texts)))] for video in videos]
        # One telling frame says more than the mean of many dull ones lets through.
        best = np.array([(video.arrays["embeddings"] @ vectors.T).max(0) for video in videos])
        return (likeness + best) / 2


def _phrases(genre: Genre, space: _Space, name_share: float) -> list[tuple[str, float]]:
    """Return the phrases that stand for a genre, with shares that sum to 1."""
    name = " ".join(genre.name.rpartition(" > ")[2].replace("/", " and ").replace("_", " ").split())
    if genre.parent:
        name = f"{name} ({genre.parent.rpartition(' > ')[2]})"
    parts = [part.strip() for part in genre.description.split(";") if part.strip()][:_MOST_PHRASES]
    name_share = name_share if parts else 1.0
    named = [
        (template.format(name), name_share / len(space.templates)) for template in space.templates
    ]
    return named + [(part, (1 - name_share) / len(parts)) for part in parts]
