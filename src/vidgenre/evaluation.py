"""Measuring a model, or a way of training one, on labelled videos."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import Unpack

from vidgenre import choosing
from vidgenre.batch import Options, OptionValues
from vidgenre.choosing import Genres, Use
from vidgenre.collection import all_genres, collect
from vidgenre.errors import InputError
from vidgenre.inputs import genre_key
from vidgenre.model import Model
from vidgenre.records import Example
from vidgenre.summary import Evaluation, summarise
from vidgenre.training import Labelled, checked_precision, examples_of, starting_point
from vidgenre.validation import cross_validate, try_model

log = logging.getLogger(__name__)


def evaluate(
    labelled: Labelled,
    *,
    model: Model | str | Path | None = None,
    zero_shot: bool = False,
    genres: Genres | None = None,
    recipe: str | Path | None = None,
    use: Use = None,
    precision: float | None = None,
    **options: Unpack[OptionValues],
) -> Evaluation:
    """Score a saved model, or descriptions alone, or else cross-validate training.

    Args:
        labelled: a manifest, a folder whose subfolders name the genres, or `Example` records.
        model: a trained model or its folder.
        zero_shot: judge by the genres' descriptions, using the labels only to keep score.
        genres, recipe, use, precision: as for `train`.
        options: see `Options`.
    """
    settings, target = Options(**options), checked_precision(precision)
    if model is None and not zero_shot:
        start, collection = starting_point(labelled, genres, recipe, use, settings)
        return summarise(cross_validate(start, collection, target, settings))
    if model is not None and zero_shot:
        raise InputError("Give --model or --zero-shot, not both.")
    if target:
        raise InputError(
            "--precision is set in training; leave it out with --model or --zero-shot."
        )

    examples = examples_of(labelled)
    if model is None:
        listed = all_genres(examples, [] if genres is None else choosing.listed_genres(genres))
        judge = choosing.zero_shot(listed, choosing.chosen_recipe(recipe, use), settings)
    else:
        judge = choosing.ready_model(model, genres, recipe, use, settings)
        _check_labels(examples, judge)
    method = "descriptions alone" if model is None else "a saved model"
    return summarise(try_model(judge, collect(examples, judge, settings), method))


def _check_labels(examples: list[Example], model: Model) -> None:
    known, used = set(map(genre_key, model.names)), {g for e in examples for g in e.genres}
    unknown = sorted(name for name in used if genre_key(name) not in known)
    if len(unknown) == len(used):
        raise InputError(
            f"No label is one of the model's genres ({', '.join(model.names)}). "
            "Use those names, or another model."
        )
    if unknown:
        log.warning(
            "The model lacks these genres, so their videos count as wrong: %s", ", ".join(unknown)
        )
