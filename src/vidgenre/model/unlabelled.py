"""Learning from a collection's videos that have no label."""

from __future__ import annotations

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from vidgenre.errors import InputError
from vidgenre.extraction import Options
from vidgenre.learn.neighbours import LEAST_VIDEOS
from vidgenre.model.channels.description import Description
from vidgenre.model.channels.neighbours import Neighbours
from vidgenre.model.model import Model, VideoFeatures
from vidgenre.model.training_set import read_all
from vidgenre.records import Video
from vidgenre.results import Prediction

log = logging.getLogger(__name__)

# The model holds a vector of each, and compares every new video with them all.
MOST_VIDEOS = 4000
_CHANNELS = {
    "frames-neighbours": Neighbours(source="frames", weight=0.3),
    "speech-neighbours": Neighbours(source="speech", weight=0.1),
    "metadata-neighbours": Neighbours(source="metadata", weight=0.2),
    "metadata-word-neighbours": Neighbours(source="metadata", by="words", weight=0.2),
}


def learn_collection(
    start: Model, videos: Sequence[Video], options: Options, labelled: Collection[str] = ()
) -> tuple[Model, tuple[Prediction, ...]]:
    """Read unlabelled videos into a model from `describe`. Also return those that failed.

    Args:
        labelled: the `Extracted.content` of the labelled videos, which are passed over.
    """
    channels = _channels(start)
    if not channels:
        raise InputError(
            f"The chosen channels of the recipe {start.recipe.name} cannot learn from unlabelled "
            "videos: that takes descriptions of frames, speech or metadata. Leave out --unlabelled."
        )
    if len(videos) > MOST_VIDEOS:
        log.info("Learning from %d of the %d unlabelled videos.", MOST_VIDEOS, len(videos))
        drawn = np.random.default_rng(0).choice(len(videos), MOST_VIDEOS, replace=False)
        videos = [videos[row] for row in np.sort(drawn)]
    extracted, failed = read_all(videos, _including(start, channels).extractors, options)
    # Copies count once, or a video that was uploaded ten times would outvote its neighbours.
    distinct = {one.content or one.video.id: one for one in extracted if one.status != "failed"}
    known = set(labelled)
    features = [one.features for content, one in distinct.items() if content not in known]
    return remembering(start, features), failed


def remembering(start: Model, videos: Sequence[VideoFeatures]) -> Model:
    """Add a channel of neighbours for each source that enough of the videos have."""
    channels, states = _channels(start), {}
    whole = _including(start, channels)
    if videos:
        # An earlier model may have learned from the labels that training is about to hold out.
        judged = start.generations[0].judge(videos)
        for name, channel in channels.items():
            found = ((row, whole.features(name, videos[row])) for row in range(len(videos)))
            own = {row: features for row, features in found if features and not judged.blank[row]}
            if len(own) >= LEAST_VIDEOS:
                states[name] = channel.remember(list(own.values()), judged.probabilities[list(own)])
    if not states:
        log.warning(
            "The unlabelled videos add nothing: it takes %d with frames, speech or metadata.",
            LEAST_VIDEOS,
        )
    model = _including(start, {name: channels[name] for name in states})
    return replace(model, channels={**model.channels, **states})


def _channels(model: Model) -> dict[str, Neighbours]:
    described = {
        channel.source
        for name, channel in model.recipe.channels.items()
        if isinstance(channel, Description) and name not in model.muted
    }
    return {name: channel for name, channel in _CHANNELS.items() if channel.source in described}


def _including(model: Model, channels: dict[str, Neighbours]) -> Model:
    recipe = replace(model.recipe, channels={**model.recipe.channels, **channels})
    return replace(model, recipe=recipe, channels={**model.channels, **{n: {} for n in channels}})
