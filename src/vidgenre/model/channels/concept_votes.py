"""The concepts seen in a video vote for the genres that they are like, which needs no label."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from vidgenre.features import Features
from vidgenre.learn.likelihood import probabilities
from vidgenre.learn.targets import State
from vidgenre.model.channels.channel import Channel
from vidgenre.model.channels.concept_histograms import concept_responses, most_seen, named_concepts
from vidgenre.model.channels.description import Description, logits
from vidgenre.model.channels.setup import Setup
from vidgenre.networks import Runtime
from vidgenre.records import Genre


@dataclass(frozen=True, kw_only=True)
class ConceptVotes(Channel):
    """Each frame shares one vote among the concepts (as in ConSE; Norouzi et al., 2014).

    A picture is more surely a pulpit than it is religion, and text tells how the two relate.

    Attributes:
        temperature: the difference in cosine that is worth one logit between concepts.
    """

    kind: ClassVar[str] = "concept-votes"
    needs_labels: ClassVar[bool] = False
    names = "concepts"

    source: Literal["frames"] = "frames"
    temperature: float = 0.01

    def __post_init__(self) -> None:
        if not 0.0001 <= self.temperature <= 1:
            raise ValueError("temperature must be from 0.0001 to 1")

    def prepare(self, genres: Sequence[Genre], setup: Setup, runtime: Runtime) -> State:
        concepts = named_concepts(setup, runtime)
        described = Description(source=self.source).prepare(genres, setup, runtime)
        return concepts | {"votes": logits(concepts["captions"], described)}

    def score(self, videos: Sequence[Features], state: State) -> np.ndarray:
        shares = np.array([self._shares(video, state) for video in videos])
        scores: np.ndarray = shares @ state["votes"]
        return scores

    def terms(self, video: Features, state: State, contrast: np.ndarray) -> dict[str, float]:
        return most_seen(video, state, self._shares(video, state) * (state["votes"] @ contrast))

    def _shares(self, video: Features, state: State) -> np.ndarray:
        responses = concept_responses(video, state) / np.float32(self.temperature)
        shares: np.ndarray = probabilities(responses, multi_label=False).mean(0)
        return shares
