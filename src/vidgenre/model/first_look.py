"""Deciding, after a first look at a video, whether it is worth a second."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from vidgenre.extraction import Plan
from vidgenre.extraction.extractors.conditional import SecondLook
from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.features import Features
from vidgenre.learn.targets import State
from vidgenre.model.recipes import Recipe


def extraction_plan(recipe: Recipe, states: Mapping[str, State], channels: Sequence[str]) -> Plan:
    """Return the channels' extractors, with a second look only at a video that is in doubt.

    Doubt is judged by descriptions alone, even for a trained model. Training then sees each video
    exactly as tagging will, so that the probabilities hold for the features that are really read.
    """
    plan = Plan.of(recipe.extractors[name] for name in channels)
    judges = {name: states[name] for name in channels if not recipe.channels[name].needs_labels}
    looks = tuple(one for one in plan if isinstance(one, SecondLook))
    if not (judges and looks):
        return plan
    first = tuple(recipe.channels[name].extractor(recipe.setup).first_look() for name in judges)
    is_enough = partial(_leads_clearly, recipe, judges, first)
    return replace(plan, first_look=first, is_enough=is_enough, skippable=looks)


def _leads_clearly(
    recipe: Recipe,
    states: Mapping[str, State],
    extractors: Sequence[Extractor],
    video: Mapping[Extractor, Features],
) -> bool:
    # One picture may be an album's cover, which says little of what is heard.
    pictures = max((len(found) for found in video.values() if not found.texts), default=0)
    if pictures < 2 and not recipe.setup.first_look.frames:
        return False
    scores = {
        name: recipe.channels[name].score([video[extractor]], state)
        for (name, state), extractor in zip(states.items(), extractors, strict=True)
        if video[extractor]
    }
    if not scores:
        return False
    members = {name: recipe.members[name] for name in scores}
    second, best = np.sort(recipe.fusion.terms(scores, members, {}).logits()[0])[-2:]
    return bool(best - second >= recipe.setup.first_look.lead)
