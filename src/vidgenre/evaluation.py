"""Measuring a model, or a way of training one, on labelled videos."""

from __future__ import annotations

import logging
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from vidgenre import choosing, uploaders
from vidgenre.batch import Options, OptionValues
from vidgenre.choosing import Genres, Use
from vidgenre.collection import all_genres, collect
from vidgenre.errors import InputError
from vidgenre.inputs import genre_key
from vidgenre.model import Model
from vidgenre.paper_tables import paper_tables
from vidgenre.records import Example
from vidgenre.runs import labelled_by
from vidgenre.summary import Evaluation, summarise
from vidgenre.training import Labelled, checked_precision, examples_of, starting_point
from vidgenre.validation import Trial, cross_validate, try_model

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
    detectors: str | Path | None = None,
    qrels: str | Path | None = None,
    by_uploader: bool = False,
    **options: Unpack[OptionValues],
) -> Evaluation:
    """Score a saved model, or descriptions alone, or else cross-validate training.

    Args:
        labelled: a manifest, a folder whose subfolders name the genres, or `Example` records.
        model: a trained model or its folder.
        zero_shot: judge by the genres' descriptions, using the labels only to keep score.
        genres, recipe, use, precision, detectors: as for `train`.
        qrels: take the labels from this trec_eval file instead.
        by_uploader: also report known and new uploaders apart. Cross-validation then runs a
            second time, on folds that split uploaders.
        options: see `Options`.
    """
    settings, target = Options(**options), checked_precision(precision)
    if model is None and not zero_shot:
        labelled = _relabelled(labelled, qrels, genres)
        start, collection = starting_point(labelled, genres, recipe, use, settings, detectors)
        if by_uploader:
            uploaders.require_uploaders(collection)
        trial = cross_validate(start, collection, target, settings)
        parts = (
            uploaders.cross_validated_apart(start, trial, target, settings) if by_uploader else {}
        )
        return _summary(start, trial, parts)
    if model is not None and zero_shot:
        raise InputError("Give --model or --zero-shot, not both.")
    if target:
        raise InputError(
            "--precision is set in training; leave it out with --model or --zero-shot."
        )

    if model is None:
        examples = examples_of(_relabelled(labelled, qrels, genres))
        listed = all_genres(examples, [] if genres is None else choosing.listed_genres(genres))
        judge = choosing.zero_shot(listed, choosing.chosen_recipe(recipe, use, detectors), settings)
    else:
        judge = choosing.ready_model(model, genres, recipe, use, settings, detectors)
        examples = examples_of(_relabelled(labelled, qrels, judge.genres))
        _check_labels(examples, judge)
    if by_uploader:
        uploaders.uploader_channel(judge)
    method = "descriptions alone" if model is None else "a saved model"
    trial = try_model(judge, collect(examples, judge, settings), method)
    return _summary(judge, trial, uploaders.tried_apart(judge, trial) if by_uploader else {})


def _relabelled(labelled: Labelled, qrels: str | Path | None, genres: Genres | None) -> Labelled:
    if qrels is None:
        return labelled
    listed = [] if genres is None else choosing.listed_genres(genres)
    return labelled_by(qrels, labelled, [genre.name for genre in listed])


def _summary(model: Model, trial: Trial, parts: dict[str, uploaders.Part]) -> Evaluation:
    found = summarise(trial)
    paper = paper_tables(model.recipe, found.channels, found.combinations, found.chance)
    return replace(found, paper=paper, uploaders=parts)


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
