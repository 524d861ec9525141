"""Deciding, after a first look at a video, whether it is worth a second."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from vidgenre.extraction.extractors.conditional import SecondLook
from vidgenre.extraction.extractors.extractor import Extractor, Item
from vidgenre.learn.targets import State
from vidgenre.model.recipes import Recipe


def sparing_the_sure(
    recipe: Recipe, states: Mapping[str, State], channels: Sequence[str]
) -> list[Extractor]:
    """Return the channels' extractors, which skip the second look at a video that is not in doubt.

    Doubt is judged by descriptions alone, even for a trained model. Training then sees each video
    exactly as tagging will, so that the probabilities hold for the features that are really read.
    """
    wanted = list(dict.fromkeys(recipe.extractors[name] for name in channels))
    judges = {name: states[name] for name in channels if not recipe.channels[name].needs_labels}
    if not judges or not any(isinstance(one, SecondLook) for one in wanted):
        return wanted
    is_sure = _ClearLead(recipe, judges)
    looks = [replace(one, is_sure=is_sure) for one in wanted if isinstance(one, SecondLook)]
    # These run first, so that an extractor that asks for their features finds them settled.
    return [*looks, *(one for one in wanted if not isinstance(one, SecondLook))]


@dataclass(frozen=True, eq=False)
class _ClearLead:
    """Tells whether one genre leads clearly at first look. It is sent to a cluster's workers."""

    recipe: Recipe
    states: Mapping[str, State]

    def __call__(self, item: Item) -> bool:
        scores = {}
        for name, state in self.states.items():
            channel = self.recipe.channels[name]
            first = channel.extractor(self.recipe.setup).first_look()
            if features := item.features(first):
                scores[name] = channel.score([features], state)
        if not scores:
            return False
        members = {name: self.recipe.members[name] for name in scores}
        second, best = np.sort(self.recipe.fusion.terms(scores, members, {}).logits()[0])[-2:]
        return bool(best - second >= self.recipe.setup.first_look.lead)
