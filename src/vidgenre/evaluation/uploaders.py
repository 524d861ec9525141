"""How a model fares on uploaders that it was trained on, and on new ones."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from vidgenre.errors import InputError
from vidgenre.evaluation.cross_validation import Trial, cross_validate
from vidgenre.extraction import Options
from vidgenre.learn import metrics
from vidgenre.learn.folds import grouped_folds
from vidgenre.model import Model
from vidgenre.model.channels.uploader import Uploader
from vidgenre.model.training_set import TrainingSet, groups_of


@dataclass(frozen=True)
class Part:
    """The figures of some of the videos. MAP is over the genres that those have."""

    videos: int
    map: float
    chance: float
    accuracy: float


def require_uploaders(collection: TrainingSet) -> None:
    if not any(one.video.uploader for one in collection.videos):
        raise InputError(
            "--by-uploader needs uploaders, and no video has one. Add a column 'uploader' to the "
            "manifest."
        )


def cross_validated_apart(
    start: Model, usual: Trial, precision: float, options: Options
) -> dict[str, Part]:
    """Take new uploaders from the usual folds, and known ones from folds that split uploaders."""
    collection = usual.collection
    folds = grouped_folds(collection.labels, groups_of(collection.videos, by_uploader=False))
    parts = _part("new", usual, ~_known(usual))
    if not folds.any():
        return parts
    mixed = cross_validate(start, collection, precision, options, folds=folds)
    return _part("known", mixed, _known(mixed)) | parts


def uploader_channel(model: Model) -> tuple[str, Uploader]:
    """Return the channel in which a saved model remembers its uploaders."""
    for name, channel in model.recipe.channels.items():
        if isinstance(channel, Uploader) and name not in model.muted:
            return name, channel
    raise InputError(
        "--by-uploader needs a model with the channel `uploader`; no other remembers uploaders. "
        "Add it to --use in training, or leave out --model and --zero-shot to cross-validate."
    )


def tried_apart(model: Model, trial: Trial) -> dict[str, Part]:
    name, channel = uploader_channel(model)
    own = (model.features(name, video) for video in trial.collection.features)
    known = np.array([one is not None and channel.knows(one, model.channels[name]) for one in own])
    return _part("known", trial, known) | _part("new", trial, ~known)


def _known(trial: Trial) -> np.ndarray:
    """Return which videos' uploaders have a video in another fold."""
    assert trial.folds is not None
    uploaders = [one.video.uploader.casefold() for one in trial.collection.videos]
    folds: dict[str, set[object]] = {}
    for uploader, fold in zip(uploaders, trial.folds.tolist(), strict=True):
        folds.setdefault(uploader, set()).add(fold)
    return np.array([bool(uploader) and len(folds[uploader]) > 1 for uploader in uploaders])


def _part(name: str, trial: Trial, rows: np.ndarray) -> dict[str, Part]:
    labels, chances = trial.collection.labels[rows], trial.probabilities[rows]
    if not labels.any():
        return {}
    quality = metrics.mean_average_precision(labels, chances)
    accuracy = float(metrics.top_is_right(labels, chances).mean())
    return {name: Part(len(labels), quality, metrics.chance_map(labels), accuracy)}
