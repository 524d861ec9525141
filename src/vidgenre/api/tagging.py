"""Giving videos their genres."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Unpack

from vidgenre.api.arguments import Inputs, Keywords, find_videos, split_keywords
from vidgenre.extraction import extract_all
from vidgenre.model import Model, predict
from vidgenre.model.prediction import unjudged
from vidgenre.results import Prediction, Results


def tag(inputs: Inputs, **keywords: Unpack[Keywords]) -> Results[Prediction]:
    """Return a record for each video, in input order. An unreadable one has the status `failed`.

    The list shows as a table in a notebook, and `pandas.DataFrame(results)` makes a frame of it.

    Args:
        inputs: media files, folders, manifests, DataFrames or `Video` records; see `find_videos`.
        keywords: the fields of `Spec` (such as `model` and `genres`) and of `Options`.

    Raises:
        VidgenreError: the call itself is wrong, or this machine lacks something.
    """
    return Results(iter_tags(inputs, **keywords))


def iter_tags(
    inputs: Inputs, *, evidence: bool = True, **keywords: Unpack[Keywords]
) -> Iterator[Prediction]:
    """Do as `tag` does, but yield each record once it is ready, so that memory stays flat.

    `evidence` is two thirds of the cost of a cached video.
    """
    spec, options = split_keywords(keywords, inputs)
    videos = find_videos(inputs, spec.columns)
    model = spec.resolve(options, videos)
    return (
        predict(model, one, evidence=evidence)
        for one in extract_all(videos, model.extractors, options)
    )


def get_model(inputs: Inputs | None = None, **keywords: Unpack[Keywords]) -> Model:
    """Return the model that `tag` would use with these arguments, to pass as `model=`.

    With `inputs`, it may read only the sources that those can have.
    """
    spec, options = split_keywords(keywords, inputs)
    return spec.resolve(options, None if inputs is None else find_videos(inputs, spec.columns))


def extract(inputs: Inputs, **keywords: Unpack[Keywords]) -> Iterator[Prediction]:
    """Fill the cache for a model or a recipe, yielding each video's status and no genres."""
    spec, options = split_keywords(keywords)
    videos = find_videos(inputs, spec.columns)
    return map(unjudged, extract_all(videos, spec.extractors(options, videos), options))
