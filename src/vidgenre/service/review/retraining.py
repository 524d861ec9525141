"""One retraining, and a fair comparison of its model with the one before."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

import vidgenre
from vidgenre.evaluation.cross_validation import Trial
from vidgenre.extraction import Options
from vidgenre.inputs import genre_key
from vidgenre.learn import metrics
from vidgenre.model import Model, load, save
from vidgenre.model.recipes import Recipe
from vidgenre.records import Example, Genre
from vidgenre.store.saved_folder import Format

_CHECKS = Format("review", version=1, command="vidgenre serve")
# With few labels most are beaten by a little; only a clear doubt is worth a second look.
_LEAST_DOUBT = 0.2


@dataclass(frozen=True)
class Figures:
    """Mean average precision, and the share of videos whose top genre is right."""

    map: float
    accuracy: float


@dataclass(frozen=True)
class Comparison:
    """Two models on the same videos, each video judged by a fit that had not seen it."""

    videos: int
    method: str
    before: Figures
    after: Figures


@dataclass(frozen=True, eq=False)
class Trained:
    """A model, and what cross-validation said of its training videos, by key.

    Attributes:
        held_out: float (genres,) for each; NaN for a video outside the folds that were run.
        suspects: the videos whose labels it doubts, the least believable first.
    """

    model: Model
    held_out: Mapping[str, np.ndarray] = field(default_factory=dict)
    suspects: tuple[str, ...] = ()

    def save(self, folder: Path) -> None:
        save(self.model, folder)
        chances = np.array(list(self.held_out.values()), np.float32)
        content = {"videos": list(self.held_out), "suspects": self.suspects}
        _CHECKS.save(folder, content, {"held_out": chances})

    @classmethod
    def load(cls, folder: Path) -> Trained:
        model, (content, arrays) = load(folder), _CHECKS.load(folder)
        held_out = dict(zip(content["videos"], arrays["held_out"], strict=True))
        return cls(model, held_out, tuple(content["suspects"]))


def retrain(
    examples: Mapping[str, Example],
    genres: Sequence[Genre],
    recipe: Recipe,
    earlier: Trained,
    options: Options,
) -> tuple[Trained, Comparison | None]:
    """Learn from examples by key. With none, the model knows the genres by description."""
    if not examples:
        return Trained(vidgenre.get_model(genres=genres, recipe=recipe, **vars(options))), None
    done = vidgenre.train(
        list(examples.values()),
        genres=genres,
        recipe=recipe,
        precision=earlier.model.thresholds.precision or None,
        **vars(options),
    )
    keys = {example.video.id: key for key, example in examples.items()}
    failed = {one.id for one in done.failed}
    held_out = {key: np.full(len(genres), np.nan) for id, key in keys.items() if id not in failed}
    if not done.evaluation:
        return Trained(done.model, held_out), None
    trial = done.evaluation.trial
    tried = [keys[one.video.id] for one in trial.collection.videos]
    held_out |= zip(tried, trial.probabilities, strict=True)
    suspects = (keys[one.id] for one in done.evaluation.suspects if one.doubt >= _LEAST_DOUBT)
    return Trained(done.model, held_out, tuple(suspects)), _compare(earlier, trial, tried)


def _compare(earlier: Trained, trial: Trial, keys: Sequence[str]) -> Comparison | None:
    """Score the earlier model on the new trial's videos.

    Its own figure would not do: the queue serves hard videos, so each round's test is harder.
    """
    own = earlier.model.judge(trial.collection.features).probabilities
    own = np.array([earlier.held_out.get(key, row) for key, row in zip(keys, own, strict=True)])
    fair = ~np.isnan(own).any(1)
    if not fair.any():
        return None
    columns = {genre_key(name): column for column, name in enumerate(trial.names)}
    before = np.zeros_like(trial.probabilities)
    for name, chances in zip(earlier.model.names, own.T, strict=True):
        before[:, columns[genre_key(name)]] = chances
    labels = trial.collection.labels[fair]

    def figures(chances: np.ndarray) -> Figures:
        accuracy = float(metrics.top_is_right(labels, chances[fair]).mean())
        return Figures(metrics.mean_average_precision(labels, chances[fair]), accuracy)

    return Comparison(len(labels), trial.method, figures(before), figures(trial.probabilities))
