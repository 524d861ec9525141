"""Learning a collection's own genres."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from vidgenre import notebook
from vidgenre.api.arguments import (
    Inputs,
    Keywords,
    Labelled,
    checked_precision,
    find_videos,
    labelled_examples,
    split_keywords,
)
from vidgenre.evaluation import summary
from vidgenre.evaluation.summary import Evaluation
from vidgenre.library import Library, retraining
from vidgenre.model import Model, save
from vidgenre.model.revision import Renamed
from vidgenre.model.saving import FORMAT
from vidgenre.model.training import train_model
from vidgenre.results import Prediction


@dataclass(frozen=True)
class Training:
    """A trained model, its cross-validated result (None for too few videos), and failed videos."""

    model: Model
    evaluation: Evaluation | None
    failed: tuple[Prediction, ...]

    def _repr_html_(self) -> str:
        figures = self.evaluation._repr_html_() if self.evaluation else ""
        failed = f" Videos that could not be read: {len(self.failed):,}." if self.failed else ""
        return notebook.paragraph(f"A model of {len(self.model.names)} genres.{failed}") + figures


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
        labelled: a manifest, a DataFrame, a folder whose subfolders name the genres, `Example`
            records, or a `Library`, which also gives its genres and its remembered options.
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
    (spec, options), target = split_keywords(keywords, labelled), checked_precision(precision)
    spec.check_precision(target)
    if output is not None:
        FORMAT.check_room(Path(output))
    others = [] if unlabelled is None else find_videos(unlabelled, spec.columns)
    how: dict[str, Any] = {"unlabelled": others, "precision": target, "renamed": renamed}
    if isinstance(labelled, Library):
        trained, _, options = retraining.train(labelled.models, keywords, **how)
    else:
        reading = spec.columns, not others, spec.listed_genres()
        examples = [] if labelled is None else labelled_examples(labelled, *reading)
        trained = train_model(examples, spec, options, **how)
    evaluation = summary.validate(trained, options) if validate else None
    if output is not None:
        save(trained.model, output)
    return Training(trained.model, evaluation, trained.failed)
