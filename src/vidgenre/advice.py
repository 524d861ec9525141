"""Which videos to label next."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Unpack

import numpy as np

from vidgenre.api.arguments import Keywords, PartlyLabelled, find_examples, split_keywords
from vidgenre.api.training import train
from vidgenre.errors import InputError
from vidgenre.extraction import Extracted, extract_all
from vidgenre.inputs import genre_key
from vidgenre.learn.neighbours import reduced
from vidgenre.learn.selection import covering
from vidgenre.model import Model, predict
from vidgenre.model.channels.channel import mean_embeddings, unit
from vidgenre.model.model import VideoFeatures
from vidgenre.records import Example
from vidgenre.results import Prediction

log = logging.getLogger(__name__)

_DIRECTIONS = 64
_VIDEOS_AT_ONCE = 1000
# Beside a source's embedding, the likely genres count next to nothing.
_GENRES_WEIGHT = 0.01


@dataclass(frozen=True)
class Suggestion:
    """An unlabelled video as the input gave it, and the model's guess."""

    example: Example
    prediction: Prediction


@dataclass(frozen=True)
class Advice:
    """The videos to label, best first; those that have labels; and those that cannot be read."""

    suggestions: tuple[Suggestion, ...]
    labelled: tuple[Example, ...]
    failed: tuple[Prediction, ...]


def suggest(inputs: PartlyLabelled, *, count: int = 50, **keywords: Unpack[Keywords]) -> Advice:
    """Choose the unlabelled videos that best stand for what the labelled ones leave out.

    A copy of a labelled or suggested video is not suggested.

    Args:
        inputs: media files, folders, manifests, or `Video` or `Example` records.
        count: how many to suggest, at most.
        keywords: as for `tag`. Without a model, the inputs' own labels are learned; without
            those, genres are known by description.
    """
    if count < 1:
        raise InputError(f"--count must be at least 1, not {count}.")
    spec, options = split_keywords(keywords)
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
    candidates = [found[row].features for row in rows]
    best = worth_labelling(model, candidates, [one.features for one in known], count)
    chosen = (rows[index] for index in best)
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
    """Return the first row of each content that is readable and has no label yet."""
    seen, first = {one.content for one in known}, dict[str, int]()
    for row, one in enumerate(found):
        if one.content and one.content not in seen:
            first.setdefault(one.content, row)
    return list(first.values())


def worth_labelling(
    model: Model, unlabelled: Sequence[VideoFeatures], labelled: Sequence[VideoFeatures], count: int
) -> list[int]:
    """Return the indices of the `count` unlabelled videos to label next, best first.

    They are chosen for diversity alone: in `benchmarks/labelling.py` the model's doubt adds
    nothing dependable. Videos with nothing to judge by teach nothing, and come last.
    """
    if not unlabelled:
        return []
    vectors, _ = survey(model, [*unlabelled, *labelled])
    has_vector = vectors[: len(unlabelled)].any(1)
    rows = np.flatnonzero(has_vector)
    picked = covering(vectors[rows], vectors[len(unlabelled) :], np.ones(len(rows)), count)
    return [*rows[picked].tolist(), *np.flatnonzero(~has_vector).tolist()][:count]


def survey(model: Model, videos: Sequence[VideoFeatures]) -> tuple[np.ndarray, np.ndarray]:
    """Return a vector of length 1 for each video (0 if it is blank), and its probabilities."""
    chances, blank = [], []
    for start in range(0, len(videos), _VIDEOS_AT_ONCE):
        judged = model.judge(videos[start : start + _VIDEOS_AT_ONCE])
        chances.append(judged.probabilities)
        blank.append(judged.blank)
    probabilities = np.concatenate(chances)
    # A video with no embedding, or alone in having its source, is placed by its likely genres.
    blocks = [*_reduced_embeddings(model, videos), _GENRES_WEIGHT * unit(np.sqrt(probabilities))]
    vectors = unit(np.hstack(blocks, dtype=np.float32))
    vectors[np.concatenate(blank)] = 0
    return vectors, probabilities


def _reduced_embeddings(model: Model, videos: Sequence[VideoFeatures]) -> Iterator[np.ndarray]:
    """Yield each source's centred embeddings, reduced; zeros where a video lacks the source."""
    for extractor in model.extractors:
        own = {r: f for r, video in enumerate(videos) if (f := video.get(extractor))}
        features = list(own.values())
        if len(own) < 2 or "embeddings" not in features[0].arrays:
            continue
        short = reduced(mean_embeddings(features), _DIRECTIONS)
        block = np.zeros((len(videos), short.shape[1]), np.float32)
        block[list(own)] = short
        yield block
