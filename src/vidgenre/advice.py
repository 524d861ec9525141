"""Which videos to label next."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

import numpy as np

from vidgenre.api.arguments import Keywords, PartlyLabelled, find_examples, split_keywords
from vidgenre.api.training import train
from vidgenre.errors import InputError
from vidgenre.extraction import Extracted, extract_all
from vidgenre.inputs import genre_key
from vidgenre.model import Model, predict
from vidgenre.model.model import VideoFeatures
from vidgenre.records import Example
from vidgenre.results import Prediction

log = logging.getLogger(__name__)

_VIDEOS_AT_ONCE = 1000


@dataclass(frozen=True)
class Suggestion:
    """An unlabelled video as the input gave it, and the model's guess."""

    example: Example
    prediction: Prediction


@dataclass(frozen=True)
class Advice:
    """The videos to label, least sure first; those that have labels; and unreadable ones."""

    suggestions: tuple[Suggestion, ...]
    labelled: tuple[Example, ...]
    failed: tuple[Prediction, ...]


def suggest(inputs: PartlyLabelled, *, count: int = 50, **keywords: Unpack[Keywords]) -> Advice:
    """Choose the unlabelled videos that the model is least sure of.

    A copy of a labelled or suggested video is not suggested.

    Args:
        inputs: media files, folders, manifests, or `Video` or `Example` records.
        count: how many to suggest, at most.
        keywords: as for `tag`. Without a model, the inputs' own labels are learned; without
            those, genres are known by description.
    """
    if count < 1:
        raise InputError(f"--count must be at least 1, not {count}.")
    spec, options = split_keywords(keywords, inputs)
    keywords["genres"] = spec.genres
    examples = find_examples(inputs, spec.columns)
    labelled = [example for example in examples if example.genres]
    unlabelled = [example for example in examples if not example.genres]
    if not unlabelled:
        raise InputError("Every video has a genre already. Add some without one.")

    named_genres = {genre_key(name) for example in labelled for name in example.genres}
    if spec.model is None and labelled and (len(named_genres) > 1 or spec.genres is not None):
        # Fitted to every video, so that the features are those that `extract` cached.
        keywords["recipe"] = spec.chosen_recipe().fitted_to([e.video for e in examples], options)
        model = train(labelled, validate=False, **keywords).model
    else:
        model = spec.resolve(options, [example.video for example in examples])
    every = list(extract_all([e.video for e in unlabelled + labelled], model.extractors, options))
    found, known = every[: len(unlabelled)], every[len(unlabelled) :]

    rows = _new_rows(found, known)
    order = least_sure(model, [found[row].features for row in rows])
    chosen = (rows[index] for index in order[:count])
    return Advice(
        tuple(Suggestion(unlabelled[row], predict(model, found[row])) for row in chosen),
        tuple(labelled),
        _failures(model, known + found),
    )


def _failures(model: Model, found: Sequence[Extracted]) -> tuple[Prediction, ...]:
    failed = tuple(predict(model, one) for one in found if one.status == "failed")
    for one in failed:
        log.warning("Left out: %s", one.error)
    return failed


def _new_rows(found: Sequence[Extracted], known: Sequence[Extracted]) -> list[int]:
    """Return the first row of each content or part that is readable and has no label yet."""
    seen, first = {(one.content, one.video.part) for one in known}, dict[object, int]()
    for row, one in enumerate(found):
        if one.content and (key := (one.content, one.video.part)) not in seen:
            first.setdefault(key, row)
    return list(first.values())


def least_sure(model: Model, videos: Sequence[VideoFeatures]) -> list[int]:
    """Return the videos' indices by rising confidence.

    Those with nothing to judge by teach a model nothing, and come last.
    """
    confidence: list[float] = []
    for start in range(0, len(videos), _VIDEOS_AT_ONCE):
        judged = model.judge(videos[start : start + _VIDEOS_AT_ONCE])
        confidence += np.where(judged.blank, np.inf, judged.confidence).tolist()
    return sorted(range(len(videos)), key=confidence.__getitem__)
