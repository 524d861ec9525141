"""The papers' semantic histograms, with a caption standing in for each trained detector."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import ClassVar, Literal

import numpy as np

from vidgenre.features import Features
from vidgenre.learn.response_histograms import RESPONSE_BINS, response_edges, response_histogram
from vidgenre.learn.targets import State
from vidgenre.model.channels.channel import SvmChannel, centred, fit_centring
from vidgenre.model.channels.phrases import embed_phrases
from vidgenre.model.channels.setup import Setup
from vidgenre.networks import Runtime
from vidgenre.records import Genre

# More than the evidence shows, since it leaves out those that count against the genre.
_SEEN = 15


@dataclass(frozen=True, kw_only=True)
class Concepts(SvmChannel):
    """For each of some 370 named concepts, how the frames' responses are spread over 8 bins."""

    kind: ClassVar[str] = "concepts"
    names = "concepts"

    source: Literal["frames"] = "frames"

    def prepare(self, genres: Sequence[Genre], setup: Setup, runtime: Runtime) -> State:
        return named_concepts(setup, runtime)

    def fit_vectors(self, videos: Sequence[Features], state: State) -> State:
        responses = np.concatenate([concept_responses(video, state) for video in videos])
        edges = {"edges": response_edges(responses)}
        return edges | fit_centring(_histograms(videos, state | edges))

    def vectors(self, videos: Sequence[Features], state: State) -> np.ndarray:
        return centred(_histograms(videos, state), state)

    def terms(self, video: Features, state: State, contrast: np.ndarray) -> dict[str, float]:
        products = self.vectors([video], state)[0] * (state["weights"] @ contrast)
        return most_seen(video, state, products.reshape(-1, RESPONSE_BINS).sum(1))


def named_concepts(setup: Setup, runtime: Runtime) -> State:
    """Return the concepts' `names`, and their `captions` embedded and centred."""
    lines = files(__package__).joinpath("concepts.txt").read_text("utf-8").splitlines()
    names = [line for line in lines if line and not line.startswith("#")]
    captions = embed_phrases(names, "frames", setup.networks, runtime)
    return {
        "names": np.frombuffer("\n".join(names).encode(), np.uint8),
        "captions": captions - captions.mean(0),
    }


def most_seen(video: Features, state: State, effects: np.ndarray) -> dict[str, float]:
    """Name the concepts that respond most, each with its entry of `effects`."""
    names, responses = (
        state["names"].tobytes().decode().split("\n"),
        concept_responses(video, state),
    )
    seen = np.argsort(-(responses.max(0) + responses.mean(0)))[:_SEEN]
    return {names[concept]: float(effects[concept]) for concept in seen}


def concept_responses(video: Features, state: State) -> np.ndarray:
    """Return (frames, concepts)."""
    responses: np.ndarray = video.arrays["embeddings"].astype(np.float32) @ state["captions"].T
    return responses


def _histograms(videos: Sequence[Features], state: State) -> np.ndarray:
    rows = [response_histogram(concept_responses(video, state), state["edges"]) for video in videos]
    return np.array(rows, np.float32)
