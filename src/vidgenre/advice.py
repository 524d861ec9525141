"""Which videos to label next."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

import numpy as np

from vidgenre.api.arguments import Keywords, find_videos, split_keywords
from vidgenre.api.training import train
from vidgenre.errors import InputError
from vidgenre.extraction import Extracted, extract_all
from vidgenre.inputs import Columns, genre_key, read_videos
from vidgenre.learn.selection import covering
from vidgenre.model import Model, predict
from vidgenre.model.channels.channel import mean_embeddings, unit
from vidgenre.model.model import VideoFeatures
from vidgenre.records import Example, Video
from vidgenre.results import Prediction

log = logging.getLogger(__name__)

Pool = str | Path | Video | Example | Iterable[str | Path | Video | Example]
"""Media files, folders, manifests or records. Those with a genre count as labelled."""

# Each source is reduced to its leading directions, as found in at most so many videos.
_DIRECTIONS, _SAMPLE = 64, 1000
_CHUNK = 1000
_LEAST_WEIGHT = 0.01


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


def suggest(inputs: Pool, *, count: int = 50, **keywords: Unpack[Keywords]) -> Advice:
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
    examples = _examples(inputs, spec.columns)
    labelled = [example for example in examples if example.genres]
    waiting = [example for example in examples if not example.genres]
    if not waiting:
        raise InputError("Every video has a genre already. Add some without one.")

    several = len({genre_key(name) for example in labelled for name in example.genres}) > 1
    if spec.model is None and labelled and (several or spec.genres is not None):
        # Fitted to every video, so that the features are those that `extract` cached.
        keywords["recipe"] = spec.chosen_recipe().fitted_to([e.video for e in examples], options)
        model = train(labelled, validate=False, **keywords).model
    else:
        model = spec.resolve(options)
    every = list(extract_all([e.video for e in waiting + labelled], model.extractors, options))
    found, known = every[: len(waiting)], every[len(waiting) :]

    rows = _new_rows(found, known)
    candidates, done = [found[row].features for row in rows], [one.features for one in known]
    chosen = (rows[index] for index in worth_labelling(model, candidates, done, count))
    return Advice(
        tuple(Suggestion(waiting[row], predict(model, found[row])) for row in chosen),
        tuple(labelled),
        _failures(model, known + found),
    )


def _examples(inputs: Pool, columns: Columns | None) -> list[Example]:
    given = [inputs] if isinstance(inputs, str | Path | Video | Example) else list(inputs)
    records = [Example(one) if isinstance(one, Video) else one for one in given]
    return read_videos([one for one in records if not isinstance(one, Example)], columns) + [
        replace(one, video=find_videos(one.video)[0]) for one in records if isinstance(one, Example)
    ]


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
    placed = vectors[: len(unlabelled)].any(1)
    rows = np.flatnonzero(placed)
    picked = covering(vectors[rows], vectors[len(unlabelled) :], np.ones(len(rows)), count)
    return [*rows[picked].tolist(), *np.flatnonzero(~placed).tolist()][:count]


def survey(model: Model, videos: Sequence[VideoFeatures]) -> tuple[np.ndarray, np.ndarray]:
    """Return a vector of length 1 for each video (0 if it is blank), and its probabilities."""
    chances, blank = [], []
    for start in range(0, len(videos), _CHUNK):
        judged = model.judge(videos[start : start + _CHUNK])
        chances.append(judged.probabilities)
        blank.append(judged.blank)
    probabilities = np.concatenate(chances)
    # A video with no embedding, or alone in having its source, is placed by its likely genres.
    blocks = [*_sources(model, videos), _LEAST_WEIGHT * unit(np.sqrt(probabilities))]
    vectors = unit(np.hstack(blocks, dtype=np.float32))
    vectors[np.concatenate(blank)] = 0
    return vectors, probabilities


def _sources(model: Model, videos: Sequence[VideoFeatures]) -> Iterator[np.ndarray]:
    """Yield each source's centred embeddings, reduced; zeros where a video lacks the source."""
    for extractor in model.extractors:
        own = {r: f for r, video in enumerate(videos) if (f := video.get(extractor))}
        features = list(own.values())
        if len(own) < 2 or "embeddings" not in features[0].arrays:
            continue
        sample = mean_embeddings(features[:: -(-len(features) // _SAMPLE)])
        centre = sample.mean(0)
        sample -= centre
        axes = unit(np.linalg.eigh(sample @ sample.T)[1][:, -_DIRECTIONS:].T @ sample)
        block = np.zeros((len(videos), len(axes)), np.float32)
        block[list(own)] = np.concatenate(
            [
                unit((mean_embeddings(features[start : start + _CHUNK]) - centre) @ axes.T)
                for start in range(0, len(features), _CHUNK)
            ]
        )
        yield block
