"""Learning a collection's own genres."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from vidgenre.batch import Options, OptionValues
from vidgenre.choosing import Genres, Use, chosen_recipe, listed_genres, untrained
from vidgenre.codebooks import with_codebooks
from vidgenre.collection import Collection, all_genres, collect
from vidgenre.errors import InputError
from vidgenre.inputs import read_examples
from vidgenre.model import Model, fit, save
from vidgenre.model.saving import FORMAT
from vidgenre.records import Example
from vidgenre.results import Prediction
from vidgenre.summary import Evaluation, summarise
from vidgenre.validation import cross_validate

log = logging.getLogger(__name__)

Labelled = str | Path | Sequence[Example]
"""A manifest, a folder whose subfolders name the genres, or `Example` records."""

# Training reports on as many outer folds as hold this many videos; `evaluate` runs them all.
_ENOUGH_TO_VALIDATE = 2000


@dataclass(frozen=True)
class Training:
    """A trained model, its cross-validated result (None for too few videos), and failed videos."""

    model: Model
    evaluation: Evaluation | None
    failed: tuple[Prediction, ...]


def train(
    labelled: Labelled,
    output: str | Path | None = None,
    *,
    genres: Genres | None = None,
    recipe: str | Path | None = None,
    use: Use = None,
    precision: float | None = None,
    detectors: str | Path | None = None,
    **options: Unpack[OptionValues],
) -> Training:
    """Train a model, cross-validate the way it was trained, and save it if `output` is given.

    Args:
        labelled: a manifest, a folder whose subfolders name the genres, or `Example` records.
        output: the model's folder. An earlier model there stays whole until the new one is.
        genres: a list with descriptions, and with any genres that have no example yet.
        recipe: a built-in recipe's name, or a file.
        use: the sources, groups or channels to learn from.
        precision: the share of accepted videos that should be right, between 0 and 1.
        detectors: a folder from `train_detectors`, for the papers' recipes.
        options: see `Options`.
    """
    settings, target = Options(**options), checked_precision(precision)
    if output is not None:
        FORMAT.check_room(Path(output))
    start, collection = starting_point(labelled, genres, recipe, use, settings, detectors)
    evaluation = None
    # A fold may be left with too few videos to train on, though all of them together are enough.
    with suppress(InputError):
        trial = cross_validate(start, collection, target, settings, _ENOUGH_TO_VALIDATE)
        evaluation = summarise(trial)
    settings.advance("Training", 0, 1)
    model = fit(start, collection.features, collection.lesson(), target)
    settings.advance("Training", 1, 1)
    if not model.thresholds.reachable:
        log.warning(
            "A precision of %g cannot be reached with these labels, so every video will go to "
            "review. Label more videos, or ask for less.",
            target,
        )
    if output is not None:
        save(model, output)
    return Training(model, evaluation, collection.failed)


def starting_point(
    labelled: Labelled,
    genres: Genres | None,
    recipe: str | Path | None,
    use: Use,
    options: Options,
    detectors: str | Path | None = None,
) -> tuple[Model, Collection]:
    """Check everything that is cheap to check, and then extract the features."""
    every = read_examples(labelled) if isinstance(labelled, str | Path) else labelled
    examples, chosen = examples_of(every), chosen_recipe(recipe, use, detectors)
    listed = all_genres(examples, [] if genres is None else listed_genres(genres))
    # Unlabelled videos count too, so that the codebooks are those that `extract` found.
    chosen = with_codebooks(chosen, [example.video for example in every], options)
    start = untrained(listed, chosen, options)
    return start, collect(examples, start, options)


def examples_of(labelled: Labelled) -> list[Example]:
    """Return the examples that have a genre."""
    every = read_examples(labelled) if isinstance(labelled, str | Path) else labelled
    examples = [example for example in every if example.genres]
    if not examples:
        raise InputError("No video has a genre. Label some first.")
    if unlabelled := len(every) - len(examples):
        log.warning("Videos with no genre are left out: %d of %d.", unlabelled, len(every))
    return examples


def checked_precision(precision: float | None) -> float:
    if precision is not None and not 0 < precision < 1:
        raise InputError(f"--precision must lie between 0 and 1, such as 0.9; not {precision:g}.")
    return precision or 0.0
