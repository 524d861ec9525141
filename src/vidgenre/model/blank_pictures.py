"""Recognising pictures that show no programme: plain colours, test patterns, static and slates."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from vidgenre.features import Features
from vidgenre.learn.likelihood import probabilities
from vidgenre.learn.targets import State
from vidgenre.model.channels.concept_histograms import named_concepts
from vidgenre.model.channels.phrases import embed_phrases
from vidgenre.model.recipes import Recipe
from vidgenre.networks import Runtime

_CAPTIONS = (
    "a blank black screen",
    "a blank white screen",
    "a blank blue screen",
    "a plain background of one solid color",
    "a smooth color gradient",
    "a television test pattern",
    "television color bars",
    "a test card with colored squares",
    "television static noise",
    "random colored pixel noise",
    "a no signal message on a screen",
    "a film leader countdown",
    "a title card",
    "a few words of white text on a plain background",
    "a few words of black text on a plain background",
)
# The difference in cosine that is worth one logit between captions.
_LOGIT_COSINE = 0.01
# A frame is blank if those captions take this share of it from the named concepts.
_BLANK_SHARE = 0.5


def frames_channel(recipe: Recipe) -> str | None:
    """Return a channel whose frames are embedded in the captions' space, if there is one."""
    described = (
        n for n, c in recipe.channels.items() if c.source == "frames" and not c.needs_labels
    )
    return next(described, None)


def describe_blanks(recipe: Recipe, runtime: Runtime) -> State:
    """Return the embedded captions: those of blank pictures, and those of `other` things."""
    if frames_channel(recipe) is None:
        return {}
    names = named_concepts(recipe.setup, runtime)["names"].tobytes().decode().split("\n")
    phrases = [*_CAPTIONS, *(name for name in names if name not in _CAPTIONS)]
    embedded = embed_phrases(phrases, "frames", recipe.setup.networks, runtime)
    return {"captions": embedded / np.float32(_LOGIT_COSINE), "blank": np.array(len(_CAPTIONS))}


def all_blank(videos: Sequence[Features | None], state: State) -> np.ndarray:
    """Tell for each video whether it has frames, and all of them are blank."""
    return np.array(
        [bool(one and _blank_shares(one, state).min() > _BLANK_SHARE) for one in videos]
    )


def _blank_shares(frames: Features, state: State) -> np.ndarray:
    logits = frames.arrays["embeddings"].astype(np.float32) @ state["captions"].T
    shares: np.ndarray = probabilities(logits, multi_label=False)[:, : int(state["blank"])].sum(1)
    return shares
