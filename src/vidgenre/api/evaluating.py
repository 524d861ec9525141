"""Measuring a model, or a way of training one, on labelled videos."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack, overload

import numpy as np

from vidgenre.api.arguments import (
    Keywords,
    Labelled,
    checked_precision,
    find_examples,
    labelled_examples,
    split_keywords,
)
from vidgenre.errors import InputError
from vidgenre.evaluation import uploaders
from vidgenre.evaluation.comparison import Comparison, compare
from vidgenre.evaluation.cross_validation import Trial, cross_validate, try_on_unseen
from vidgenre.evaluation.notes import ONE_OF_TWO, notes_on_input
from vidgenre.evaluation.runs import labelled_by
from vidgenre.evaluation.summary import Evaluation, summarise
from vidgenre.extraction import Options
from vidgenre.inputs import Columns, genre_key
from vidgenre.inputs.dataframes import is_dataframe
from vidgenre.inputs.genre_finding import in_terms_of
from vidgenre.model import Model
from vidgenre.model.training import fit_collection, only_labelled, prepare_training
from vidgenre.model.training_set import all_genres, collect
from vidgenre.records import Example, Genre
from vidgenre.results import Segment
from vidgenre.timelines.agreement import agreement
from vidgenre.timelines.labelled_parts import compared_files

log = logging.getLogger(__name__)


@overload
def evaluate(
    labelled: Labelled, *, model: list[Any] | tuple[Any, Any], **keywords: Any
) -> Comparison: ...


@overload
def evaluate(
    labelled: Labelled,
    *,
    zero_shot: bool = False,
    precision: float | None = None,
    qrels: str | Path | None = None,
    by_uploader: bool = False,
    **keywords: Unpack[Keywords],
) -> Evaluation: ...


def evaluate(
    labelled: Labelled,
    *,
    zero_shot: bool = False,
    precision: float | None = None,
    qrels: str | Path | None = None,
    by_uploader: bool = False,
    **keywords: Any,
) -> Evaluation | Comparison:
    """Score a saved model, or descriptions alone, or else cross-validate training.

    A saved model is not scored on the videos that trained it; `Evaluation.left_out` counts them.

    With two models, as in `model=[a, b]`, return a `Comparison`. Both judge the same videos, none
    of which trained either, and its `verdict` says whether they differ by more than chance. To
    compare with descriptions alone, let one of them be `get_model(genres=...)`.

    Args:
        labelled: a manifest, a DataFrame, a folder whose subfolders name the genres, or `Example`
            records.
        zero_shot: judge by the genres' descriptions, using the labels only to keep score.
        precision: as for `train`.
        qrels: take the labels from this trec_eval file instead.
        by_uploader: also report known and new uploaders apart. Cross-validation then runs a
            second time, on folds that split uploaders.
        keywords: the fields of `Spec` and of `Options`.
    """
    given = keywords.get("model")
    saved = list(given) if isinstance(given, list | tuple) else [given]
    if isinstance(given, list | tuple) and (len(saved) != 2 or None in saved):
        raise InputError("Give one model to measure, or two to compare.")
    one_model: Any = keywords | {"model": saved[0]}
    (spec, options), target = split_keywords(one_model, labelled), checked_precision(precision)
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
        return _on_same_videos([model], [examples], "descriptions alone", by_uploader, options)[0]
    models, each = [replace(spec, model=one).resolve(options) for one in saved], []
    for model in models:
        each.append(only_labelled(_examples(labelled, spec.columns, qrels, model.genres)))
        _check_labels(each[-1], model)
    if len(models) == 1:
        return _on_same_videos(models, each, "a saved model", by_uploader, options)[0]
    names = _name(saved[0], "first"), _name(saved[1], "second")
    return compare(names, *_on_same_videos(models, each, ONE_OF_TWO, by_uploader, options))


def _name(model: object, place: str) -> str:
    return str(model) if isinstance(model, str | Path) else f"the {place} model"


def _on_same_videos(
    models: Sequence[Model],
    labelled: Sequence[Sequence[Example]],
    method: str,
    by_uploader: bool,
    options: Options,
) -> list[Evaluation]:
    """Evaluate each model, with the labels in its own terms, on the videos that can test all."""
    for model in models if by_uploader else ():
        uploaders.uploader_channel(model)
    collections = [collect(*pair, options) for pair in zip(labelled, models, strict=True)]
    shared = set.intersection(*({one.video.id for one in own.videos} for own in collections))
    found = []
    for model, examples, collection in zip(models, labelled, collections, strict=True):
        rows = np.array([one.video.id in shared for one in collection.videos])
        trial = try_on_unseen(model, collection.only(rows), method, models)
        parts = uploaders.tried_apart(model, trial) if by_uploader else {}
        judged = {one.video.id for one in trial.collection.videos}
        along = compared_files([one for one in examples if one.video.id in judged], model, options)
        found.append(replace(_summary(model, trial, parts, examples), timeline=agreement(along)))
    return found


def _held_out_timelines(
    examples: Sequence[Example], start: Model, trial: Trial, precision: float, options: Options
) -> Iterator[tuple[Sequence[Segment], Sequence[Segment]]]:
    """Pair each file's labelled parts with its timeline by the model of the other folds."""
    collection = trial.collection
    for fold in dict.fromkeys([] if trial.folds is None else trial.folds.tolist()):
        held = {one.video.id for one in collection.only(trial.folds == fold).videos}
        if parts := [one for one in examples if one.video.is_part and one.video.id in held]:
            model = fit_collection(start, collection.only(trial.folds != fold), precision)
            yield from compared_files(parts, model, options)


def _examples(
    labelled: Labelled, columns: Columns | None, qrels: str | Path | None, genres: Sequence[Genre]
) -> Sequence[Example]:
    if qrels is None:
        return in_terms_of(labelled_examples(labelled, columns, genres=genres), genres)
    source: Any = find_examples(labelled, columns) if is_dataframe(labelled) else labelled
    return labelled_by(qrels, source, [genre.name for genre in genres], columns)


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
