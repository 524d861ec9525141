"""Giving videos their genres."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from threadpoolctl import threadpool_limits

from vidgenre.batch import Extracted, Options, OptionValues, extract_all
from vidgenre.choosing import Genres, Use, chosen_recipe, ready_model
from vidgenre.codebooks import with_codebooks
from vidgenre.inputs import read_videos
from vidgenre.model import Model, predict
from vidgenre.records import Video
from vidgenre.results import Prediction

Inputs = str | Path | Video | Iterable[str | Path | Video]
"""Media files, folders, manifests, or `Video` records."""


def tag(
    inputs: Inputs,
    *,
    model: Model | str | Path | None = None,
    genres: Genres | None = None,
    recipe: str | Path | None = None,
    use: Use = None,
    detectors: str | Path | None = None,
    **options: Unpack[OptionValues],
) -> list[Prediction]:
    """Return a record for each video, in input order. An unreadable one has the status `failed`.

    Args:
        inputs: media files, folders, manifests or `Video` records.
        model: a trained model or its folder. Without one, genres are known by description.
        genres: `general` (the default), `blip`, `youtube`, a file, or a list of genres.
        recipe: a built-in recipe's name, or a file.
        use: the sources, groups or channels to judge by.
        detectors: checked against the model's own, which it remembers.
        options: see `Options`.

    Raises:
        VidgenreError: the call itself is wrong, or this machine lacks something.
    """
    return list(
        iter_tags(
            inputs,
            model=model,
            genres=genres,
            recipe=recipe,
            use=use,
            detectors=detectors,
            **options,
        )
    )


def iter_tags(
    inputs: Inputs,
    *,
    model: Model | str | Path | None = None,
    genres: Genres | None = None,
    recipe: str | Path | None = None,
    use: Use = None,
    detectors: str | Path | None = None,
    **options: Unpack[OptionValues],
) -> Iterator[Prediction]:
    """Do as `tag` does, but yield each record once it is ready, so that memory stays flat."""
    settings, videos = Options(**options), videos_of(inputs)
    return tag_videos(
        videos, ready_model(model, genres, recipe, use, settings, detectors), settings
    )


def tag_videos(
    videos: list[Video], model: Model, options: Options, *, evidence: bool = True
) -> Iterator[Prediction]:
    """Yield records in order. Evidence is two thirds of the cost of a cached video."""
    # The products here are tiny, and a second thread would only spin on a core that a lane needs.
    with threadpool_limits(1, user_api="blas"):
        for one in extract_all(videos, model.extractors, options):
            yield predict(model, one.video, one.features, one.status, one.error, evidence=evidence)


def extract(
    inputs: Inputs,
    *,
    model: Model | str | Path | None = None,
    recipe: str | Path | None = None,
    use: Use = None,
    detectors: str | Path | None = None,
    **options: Unpack[OptionValues],
) -> Iterator[Prediction]:
    """Fill the cache for a model or a recipe, yielding each video's status and no genres."""
    settings, videos = Options(**options), videos_of(inputs)
    if model is None:
        chosen = with_codebooks(chosen_recipe(recipe, use, detectors), videos, settings)
        extractors = list(chosen.extractors.values())
    else:
        extractors = ready_model(model, None, recipe, use, settings, detectors).extractors
    return map(_status, extract_all(videos, extractors, settings))


def videos_of(inputs: Inputs) -> list[Video]:
    """Return the videos that the inputs stand for, in order."""
    given = [inputs] if isinstance(inputs, str | Path | Video) else list(inputs)
    paths = [one for one in given if not isinstance(one, Video)]
    if len(paths) == len(given):
        return [example.video for example in read_videos(paths)]
    return [
        video
        for one in given
        for video in ([_absolute(one)] if isinstance(one, Video) else videos_of(one))
    ]


def _absolute(video: Video) -> Video:
    return replace(video, path=Path(video.path).absolute() if video.path else None)


def _status(one: Extracted) -> Prediction:
    path = str(one.video.path) if one.video.path else None
    return Prediction(one.video.id, path, one.status, error=one.error, title=one.video.title)
