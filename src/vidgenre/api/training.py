"""Learning a collection's own genres."""

from __future__ import annotations

import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack, cast

from vidgenre.api.arguments import (
    Inputs,
    Keywords,
    Labelled,
    checked_precision,
    find_videos,
    labelled_examples,
    split_keywords,
)
from vidgenre.errors import InputError
from vidgenre.evaluation.cross_validation import cross_validate
from vidgenre.evaluation.summary import Evaluation, summarise
from vidgenre.library import Library
from vidgenre.model import Model, fit, save
from vidgenre.model.preparing import prepare_training
from vidgenre.model.revision import Renamed
from vidgenre.model.saving import FORMAT
from vidgenre.model.unlabelled import learn_collection
from vidgenre.results import Prediction

log = logging.getLogger(__name__)

# Training reports on as many outer folds as hold this many videos; `evaluate` runs them all.
_ENOUGH_TO_VALIDATE = 2000


@dataclass(frozen=True)
class Training:
    """A trained model, its cross-validated result (None for too few videos), and failed videos."""

    model: Model
    evaluation: Evaluation | None
    failed: tuple[Prediction, ...]


def train(
    labelled: Labelled | Library | None = None,
    output: str | Path | None = None,
    *,
    unlabelled: Inputs | None = None,
    precision: float | None = None,
    validate: bool = True,
    renamed: Renamed | None = None,
    **keywords: Unpack[Keywords],
) -> Training:
    """Train a model, cross-validate the way it was trained, and save it if `output` is given.

    Args:
        labelled: a manifest, a folder whose subfolders name the genres, `Example` records, or
            a `Library`, which also gives its genres and recipe.
        output: the model's folder. An earlier model there stays whole until the new one is.
        unlabelled: more videos of the collection, as for `tag`; any labels of theirs are not read.
            With these, `labelled` may be left out, or hold no label.
        precision: the share of accepted videos that should be right, between 0 and 1.
        validate: False spares the cross-validation, which takes most of the time.
        renamed: new names for genres of `model`, by their old ones. Equal names merge them.
        keywords: the fields of `Spec` and of `Options`. `genres` gives descriptions, and any
            genres that have no example yet. `model` is a model to build on: what it has learned
            is kept, and its training videos are not needed.
    """
    known = None
    if isinstance(labelled, Library):
        keywords = cast(Keywords, labelled.training_keywords(keywords))
        known, labelled = labelled.kept_features, labelled.examples()
    (spec, options), target = split_keywords(keywords), checked_precision(precision)
    spec.check_precision(target)
    if output is not None:
        FORMAT.check_room(Path(output))
    others = [] if unlabelled is None else find_videos(unlabelled, spec.columns)
    examples = [] if labelled is None else labelled_examples(labelled, spec.columns, not others)
    if others and not any(example.genres for example in examples):
        if target or spec.model is not None:
            raise InputError("--precision and --model need labels. Give some, or leave those out.")
        model, failed = learn_collection(spec.resolve(options), others, options)
        if output is not None:
            save(model, output)
        return Training(model, None, failed)
    start, collection = prepare_training(examples, spec, options, known=known, renamed=renamed)
    failed = collection.failed
    if others:
        start, unread = learn_collection(start, others, options, collection.contents)
        failed += unread
    target = target or start.thresholds.precision
    evaluation = None
    if validate:
        # A fold may be left with too few videos to train on, though all of them are enough.
        with suppress(InputError):
            trial = cross_validate(start, collection, target, options, _ENOUGH_TO_VALIDATE)
            evaluation = summarise(trial)
    options.advance("Training", 0, 1)
    learned = collection.in_pieces()
    model = fit(start, learned.features, learned.targets(), target, learned.contents)
    options.advance("Training", 1, 1)
    if not model.thresholds.reachable:
        log.warning(
            "A precision of %g cannot be reached with these labels, so every video will go to "
            "review. Label more videos, or ask for less.",
            target,
        )
    if output is not None:
        save(model, output)
    return Training(model, evaluation, failed)
