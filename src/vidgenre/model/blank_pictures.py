"""Recognising pictures that show no programme: plain colours, test patterns, static and slates."""

from __future__ import annotations

import numpy as np

from vidgenre.features import Features
from vidgenre.learn.targets import State
from vidgenre.model.channels.concept_histograms import named_concepts
from vidgenre.model.channels.phrases import embed_phrases
from vidgenre.model.channels.setup import Setup
from vidgenre.model.recipes import Recipe
from vidgenre.networks import Runtime

# Each kind is known by the mean of its captions. A slate's words then count for little.
_KINDS = (
    ("a blank black screen", "a blank white screen", "a plain background of one solid color"),
    ("a blank blue screen", "a smooth color gradient", "a plain background of one solid color"),
    ("a television test pattern", "television color bars", "a test card with colored squares"),
    ("television static noise", "random colored pixel noise"),
    (
        "a title card",
        "a few words of white text on a plain background",
        "a few words of black text on a plain background",
        "plain text on a solid color background",
        "simple text in a plain font on an empty background",
        "a word written on a blank screen",
    ),
)


def frames_channel(recipe: Recipe) -> str | None:
    """Return a channel whose frames are embedded in the captions' space, if there is one."""
    embedding = recipe.embedding("frames")
    described = (
        n
        for n, c in recipe.channels.items()
        if recipe.extractors[n] == embedding and not c.needs_labels
    )
    return next(described, None)


def describe_blanks(recipe: Recipe, runtime: Runtime) -> State:
    """Return the embedded captions of the `kinds` of blank picture, and of the named `concepts`."""
    if frames_channel(recipe) is None:
        return {}
    captions = [caption for kind in _KINDS for caption in kind]
    names = named_concepts(recipe.setup, runtime)["names"].tobytes().decode().split("\n")
    others = [name for name in names if name not in captions]
    embedded = embed_phrases([*captions, *others], "frames", recipe.setup.networks, runtime)
    *kinds, concepts = np.split(embedded, np.cumsum([len(kind) for kind in _KINDS]))
    return {"kinds": np.array([kind.mean(0) for kind in kinds]), "concepts": concepts}


def is_blank(frames: Features, state: State, setup: Setup) -> bool:
    """Tell whether every frame is nearer to some kind than to all but a few concepts."""
    embeddings, few = frames.arrays["embeddings"].astype(np.float32), setup.blank_concepts
    rival = np.partition(embeddings @ state["concepts"].T, -few)[:, -few]
    return bool(((embeddings @ state["kinds"].T).max(1) - rival).min() > setup.blank_margin)
