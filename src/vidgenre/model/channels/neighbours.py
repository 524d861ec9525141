"""The genres of the most similar videos of a collection: one step of label propagation.

`train --unlabelled` adds these channels. An unlabelled video votes with the probabilities that
the descriptions gave it. No label has a part in those, so none can leak out of its fold.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.features import Features
from vidgenre.learn.neighbours import SAME_VIDEO, nearest
from vidgenre.learn.svm import Matrix
from vidgenre.learn.targets import State, Targets
from vidgenre.model.channels.channel import Channel, mean_embeddings, unit
from vidgenre.model.channels.setup import Setup
from vidgenre.model.channels.words import Words

# A neighbour's label is surer than the guess for an unlabelled one, so it gets more votes.
_LABELLED_VOTES = 3.0
_PROTOTYPES_SCALE = 2.0  # This brings their scores to a spread of about 1.
_SAMPLE = 512


@dataclass(frozen=True, kw_only=True)
class Neighbours(Channel):
    """
    Attributes:
        by: what makes videos similar: their mean `embedding`, or the `words` of a text.
        count: how many neighbours vote.
        sharpness: a vote is the cosine, over that of a usual third neighbour, to this power.
        empty_votes: added to the total, so that a video with only far neighbours scores near 0.
        same_video: from this cosine on, a neighbour is a copy, and has no vote.
        scale: brings the scores to a spread of about 1.
    """

    kind: ClassVar[str] = "neighbours"

    source: Literal["frames", "speech", "metadata"]
    by: Literal["embedding", "words"] = "embedding"
    count: int = 12
    sharpness: float = 3.0
    empty_votes: float = 2.0
    same_video: float = SAME_VIDEO
    scale: float = 8.0

    def __post_init__(self) -> None:
        if self.by == "words" and self.source == "frames":
            raise ValueError("frames have no words")
        if min(self.count, self.sharpness, self.empty_votes) <= 0:
            raise ValueError("count, sharpness and empty_votes must be above 0")

    def extractor(self, setup: Setup) -> Extractor:
        return setup.text(self.source) if self.by == "words" else setup.embedding(self.source)

    def can_score_unlabelled(self, state: State) -> bool:
        return "votes" in state

    def remember(self, videos: Sequence[Features], guesses: np.ndarray) -> State:
        """Return the state that holds unlabelled videos, given their probabilities."""
        state = self._fit_space(videos)
        vectors = self._vectors(videos, state)
        state |= _stored(vectors) | {"usual": self._usual_cosine(vectors)}
        state["votes"] = (guesses**2 / np.square(guesses).sum(1, keepdims=True)).astype(np.float32)
        state["weights"] = np.ones(len(videos), np.float32)
        if self.by == "embedding":
            # Each genre's vector as this collection shows it. Labels make it needless.
            prototypes = unit(guesses.T @ vectors)
            prototypes -= prototypes.mean(0)
            spread = (vectors @ prototypes.T).std() or 1
            state["prototypes"] = (prototypes * _PROTOTYPES_SCALE / spread).astype(np.float32)
        return state

    def learn(
        self, videos: Sequence[Features], targets: Targets, state: State, setup: Setup
    ) -> tuple[State, np.ndarray]:
        state = {key: array for key, array in state.items() if key != "prototypes"}
        if not state:  # No unlabelled video was given, so the labelled ones are the collection.
            state = self._fit_space(videos)
            state["usual"] = self._usual_cosine(self._vectors(videos, state))
        vectors, held_out = self._vectors(videos, state), np.zeros(targets.labels.shape)
        for held in targets.held_out():
            rest = _with_labels(state, vectors[~held], targets.labels[~held])
            held_out[held] = self._poll(vectors[held], rest)
        return _with_labels(state, vectors, targets.labels), held_out

    def score(self, videos: Sequence[Features], state: State) -> np.ndarray:
        vectors = self._vectors(videos, state)
        scores = self._poll(vectors, state)
        return scores + vectors @ state["prototypes"].T if "prototypes" in state else scores

    def _fit_space(self, videos: Sequence[Features]) -> State:
        if self.by == "words":
            return Words(source="metadata").fit_vectors(videos, {})
        return {"centre": mean_embeddings(videos).mean(0)}

    def _vectors(self, videos: Sequence[Features], state: State) -> Matrix:
        if self.by == "words":
            return Words(source="metadata").vectors(videos, state)
        return unit(mean_embeddings(videos) - state["centre"])

    def _poll(self, vectors: Matrix, state: State) -> np.ndarray:
        """Return each genre's share of the neighbours' votes, less the mean, (videos, genres)."""
        rows, cosines = nearest(vectors, _remembered(state), self.count, self.same_video)
        weights = (cosines / state["usual"]) ** self.sharpness * state["weights"][rows]
        scores: np.ndarray = np.einsum("nk,nkg->ng", weights, state["votes"][rows]).astype(float)
        scores /= weights.sum(1, keepdims=True) + self.empty_votes
        scores -= scores.mean(1, keepdims=True)
        return scores * self.scale

    def _usual_cosine(self, vectors: Matrix) -> np.ndarray:
        sample = vectors[:: 1 + vectors.shape[0] // _SAMPLE]
        third = nearest(sample, vectors, 3, self.same_video)[1].min(1)
        # In a tiny collection nothing is near, and chance likenesses must not count as near.
        return np.array(max(np.median(third), 0.1), np.float32)


def _with_labels(state: State, vectors: Matrix, labels: np.ndarray) -> State:
    from scipy.sparse import vstack

    votes, weights = labels.astype(np.float32), np.full(len(labels), _LABELLED_VOTES, np.float32)
    if "votes" in state:
        both = [_remembered(state), vectors]
        vectors = np.vstack(both) if isinstance(vectors, np.ndarray) else vstack(both, "csr")
        votes, weights = np.vstack([state["votes"], votes]), np.append(state["weights"], weights)
    return state | _stored(vectors) | {"votes": votes, "weights": weights}


def _stored(vectors: Matrix) -> State:
    if isinstance(vectors, np.ndarray):
        return {"vectors": vectors}
    return {"values": vectors.data, "columns": vectors.indices, "ends": vectors.indptr}


def _remembered(state: State) -> Matrix:
    if "vectors" in state:
        return state["vectors"]
    from scipy.sparse import csr_array

    shape = len(state["ends"]) - 1, len(state["pieces"])
    return csr_array((state["values"], state["columns"], state["ends"]), shape)
