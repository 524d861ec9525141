"""Measuring a model, or a way of training one, on labelled videos."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from vidgenre.api.arguments import (
    Keywords,
    Labelled,
    checked_precision,
    labelled_examples,
    split_keywords,
)
from vidgenre.errors import InputError
from vidgenre.evaluation import uploaders
from vidgenre.evaluation.cross_validation import Trial, cross_validate, try_on_unseen
from vidgenre.evaluation.notes import notes_on_input
from vidgenre.evaluation.runs import labelled_by
from vidgenre.evaluation.summary import Evaluation, summarise
from vidgenre.extraction import Options
from vidgenre.inputs import Columns, genre_key
from vidgenre.inputs.genre_finding import in_terms_of
from vidgenre.model import Model, fit
from vidgenre.model.training import only_labelled, prepare_training
from vidgenre.model.training_set import all_genres, collect
from vidgenre.records import Example, Genre
from vidgenre.results import Segment
from vidgenre.timelines.agreement import agreement
from vidgenre.timelines.labelled_parts import compared_files

log = logging.getLogger(__name__)


def evaluate(
    labelled: Labelled,
    *,
    zero_shot: bool = False,
    precision: float | None = None,
    qrels: str | Path | None = None,
    by_uploader: bool = False,
    **keywords: Unpack[Keywords],
) -> Evaluation:
    """Score a saved model, or descriptions alone, or else cross-validate training.

    A saved model is not scored on the videos that trained it; `Evaluation.left_out` counts them.

    Args:
        labelled: a manifest, a folder whose subfolders name the genres, or `Example` records.
        zero_shot: judge by the genres' descriptions, using the labels only to keep score.
        precision: as for `train`.
        qrels: take the labels from this trec_eval file instead.
        by_uploader: also report known and new uploaders apart. Cross-validation then runs a
            second time, on folds that split uploaders.
        keywords: the fields of `Spec` and of `Options`.
    """
    (spec, options), target = split_keywords(keywords, labelled), checked_precision(precision)
    spec.check_precision(target)
    if spec.model is None and not zero_shot:
        examples = _examples(labelled, spec.columns, qrels, spec.listed_genres())
        start, collection = prepare_training(examples, spec, options)
        if by_uploader:
            uploaders.require_uploaders(collection)
        trial = cross_validate(start, collection, target, options)
        parts = (
            uploaders.cross_validated_apart(start, trial, target, options) if by_uploader else {}
        )
        along = _held_out_timelines(examples, start, trial, target, options)
        return replace(_summary(start, trial, parts, examples), timeline=agreement(along))
    if spec.model is not None and zero_shot:
        raise InputError("Give --model or --zero-shot, not both.")
    if target:
        raise InputError(
            "--precision is set in training; leave it out with --model or --zero-shot."
        )

    if zero_shot:
        listed = spec.listed_genres()
        examples = only_labelled(_examples(labelled, spec.columns, qrels, listed))
        videos = [example.video for example in examples]
        model = replace(spec, genres=all_genres(examples, listed)).resolve(options, videos)
    else:
        model = spec.resolve(options)
        examples = only_labelled(_examples(labelled, spec.columns, qrels, model.genres))
        _check_labels(examples, model)
    if by_uploader:
        uploaders.uploader_channel(model)
    method = "descriptions alone" if zero_shot else "a saved model"
    trial = try_on_unseen(model, collect(examples, model, options), method)
    parts = uploaders.tried_apart(model, trial) if by_uploader else {}
    judged = {one.video.id for one in trial.collection.videos}
    along = compared_files([one for one in examples if one.video.id in judged], model, options)
    return replace(_summary(model, trial, parts, examples), timeline=agreement(along))


def _held_out_timelines(
    examples: Sequence[Example], start: Model, trial: Trial, precision: float, options: Options
) -> Iterator[tuple[Sequence[Segment], Sequence[Segment]]]:
    """Pair each file's labelled parts with its timeline by the model of the other folds."""
    collection = trial.collection
    for fold in dict.fromkeys([] if trial.folds is None else trial.folds.tolist()):
        held = {one.video.id for one in collection.only(trial.folds == fold).videos}
        if parts := [one for one in examples if one.video.is_part and one.video.id in held]:
            rest = collection.only(trial.folds != fold).in_pieces()
            model = fit(start, rest.features, rest.targets(), precision, rest.contents)
            yield from compared_files(parts, model, options)


def _examples(
    labelled: Labelled, columns: Columns | None, qrels: str | Path | None, genres: Sequence[Genre]
) -> Sequence[Example]:
    if qrels is None:
        return in_terms_of(labelled_examples(labelled, columns, genres=genres), genres)
    return labelled_by(qrels, labelled, [genre.name for genre in genres], columns)


def _summary(
    model: Model, trial: Trial, parts: dict[str, uploaders.Part], examples: Sequence[Example]
) -> Evaluation:
    found = summarise(trial)
    paper = model.recipe.paper_tables(found.channels, found.combinations, found.chance)
    return replace(
        found, paper=paper, uploaders=parts, notes=notes_on_input(examples) + found.notes
    )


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
