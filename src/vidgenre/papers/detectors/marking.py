"""Which concepts a picture shows, by the image-text network. These marks are model-labelled."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vidgenre.inputs import genre_key, read_genres
from vidgenre.model.channels.concept_histograms import named_concepts
from vidgenre.model.channels.phrases import embed_phrases
from vidgenre.model.channels.setup import Setup
from vidgenre.networks import Runtime
from vidgenre.papers.detectors.annotations import ABSENT, PRESENT, UNJUDGED
from vidgenre.papers.detectors.relations import Relations

# In standard deviations above the picture's mean likeness to the built-in concepts. A raw cosine
# would not do: its level differs from one network, and one picture, to the next.
PRESENT_FROM, ABSENT_BELOW = 2.75, 2.0
# Some captions, such as "a music video", are like nearly every frame of a collection. Taking off
# its whole mean picture would cure that, but would also hide a kitchen in a cookery archive.
_SHARE_OF_MEAN = 0.5


@dataclass(frozen=True, eq=False)
class Marker:
    """Marks the concepts that a picture is far more like than it is like others.

    Attributes:
        captions: unit embeddings (concepts, width), one for each of `concepts`.
        background: those of the built-in concepts, which give the scale.
    """

    concepts: Sequence[str]
    captions: np.ndarray
    background: np.ndarray
    relations: Relations

    @classmethod
    def of(
        cls, concepts: Path | str | None, relations: Relations, setup: Setup, runtime: Runtime
    ) -> Marker:
        """Return the marker of a file's concepts or the built-in ones, and of all they imply.

        The file is laid out as a genre list. The network is shown a concept's description if it
        has one, and a concept implies its parent.
        """
        listed = read_genres(concepts) if concepts else []
        builtin = named_concepts(setup, runtime)["names"].tobytes().decode().split("\n")
        for concept in listed:
            if concept.parent:
                relations.add_implication(concept.name, concept.parent)
        described = {one.name: one.description for one in listed} or dict.fromkeys(builtin, "")
        names = [*described, *relations.implied_by(described)]
        phrases = [described.get(name) or name.replace("_", " ") for name in names]
        embedded = embed_phrases([*phrases, *builtin], "frames", setup.networks, runtime)
        return cls(names, embedded[: len(names)], embedded[len(names) :], relations)

    def marks(self, embeddings: np.ndarray, mean: np.ndarray) -> np.ndarray:
        """Return int8 (pictures, concepts): 1 present, −1 absent, 0 not judged.

        `mean` is the mean embedding of the whole collection's pictures.
        """
        pictures = embeddings.astype(np.float32) - _SHARE_OF_MEAN * mean
        usual = pictures @ self.background.T
        likeness = pictures @ self.captions.T - usual.mean(1, keepdims=True)
        likeness /= usual.std(1, keepdims=True)
        keys = [genre_key(concept) for concept in self.concepts]
        return np.array([self._related(keys, own) for own in likeness], np.int8)

    def _related(self, keys: Sequence[str], likeness: np.ndarray) -> list[int]:
        """Apply the relations. Of two concepts that exclude each other, the likelier stays."""
        present: set[str] = set()
        for column in np.argsort(-likeness, kind="stable")[: np.sum(likeness >= PRESENT_FROM)]:
            more, excluded = self.relations.spread(present | {keys[column]}, set())
            if not more & excluded:
                present = more
        unlike = {key for key, own in zip(keys, likeness, strict=True) if own < ABSENT_BELOW}
        absent = self.relations.spread(present, unlike - present)[1]
        return [PRESENT if k in present else ABSENT if k in absent else UNJUDGED for k in keys]
