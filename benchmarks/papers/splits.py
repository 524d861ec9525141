"""The two protocols of `tables.py`, and each channel's scores on their splits."""

from __future__ import annotations

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from vidgenre.evaluation.cross_validation import try_model
from vidgenre.features import Features
from vidgenre.learn.folds import grouped_folds
from vidgenre.model import Model, fit
from vidgenre.model.training_set import TrainingSet
from vidgenre.store.files import digest, write_whole

TRAINING_VIDEOS = 247  # as in the papers
Table = dict[str, np.ndarray]
"""Scores (test videos, genres) by the name of a channel or a combination."""


def random_splits(collection: TrainingSet, count: int) -> list[np.ndarray]:
    """Return masks of the test videos. Uploaders fall on both sides, as in the papers."""
    videos = len(collection.videos)
    training = min(TRAINING_VIDEOS, 3 * videos // 5)
    return [np.random.default_rng(seed).permutation(videos) >= training for seed in range(count)]


def uploader_splits(collection: TrainingSet) -> list[np.ndarray]:
    """Return the folds of `vidgenre evaluate`, in which every test uploader is new."""
    folds = collection.folds
    if len(set(folds.tolist())) < 2:
        folds = grouped_folds(collection.labels, collection.groups)
    return [folds == fold for fold in np.unique(folds)]


@dataclass(frozen=True)
class Experiment:
    """A recipe's untrained model and features. What is fitted is kept in `folder`."""

    start: Model
    collection: TrainingSet
    folder: Path

    def fused(self, test: np.ndarray, concepts: int | None = None) -> Table:
        """Return the scores of one of the papers' recipes: its channels and its combinations.

        With `concepts`, only the detector channels run, on a random choice of that many.
        """
        recipe = self.start.recipe
        if concepts:
            recipe = recipe.only(recipe.chosen("detectors"))
        found = {name: self._channel(name, test, concepts) for name in recipe.channels}
        held_out, tested = ({n: own[part] for n, own in found.items()} for part in ("held", "test"))
        state = recipe.fusion.fit(held_out, recipe.members, self.collection.only(~test).targets())
        # An SVM's responses grow with C, which each split chooses for itself.
        channels = {name: own / (np.nanstd(own) or 1) for name, own in tested.items()}
        return channels | recipe.fusion.combinations(tested, recipe.members, state)

    def whole(self, test: np.ndarray) -> Table:
        """Return a trained model's probabilities, from each source alone and from all."""

        def compute() -> Table:
            training = self.collection.only(~test)
            model = fit(self.start, training.features, training.targets())
            trial = try_model(model, self.collection.only(test), "")
            return trial.sources | {"all": trial.probabilities}

        return self._kept(compute, test, repr(self.start.recipe.to_data()))

    def _channel(self, name: str, test: np.ndarray, concepts: int | None) -> Table:
        """Return a channel's out-of-fold scores of the training videos, and its test scores."""
        recipe, labels = self.start.recipe, self.collection.labels
        channel = recipe.channels[name]

        def compute() -> Table:
            videos = [self.start.features(name, own) for own in self.collection.features]
            if concepts:
                videos = _some_concepts(videos, concepts, seed=int(np.flatnonzero(test).sum()))
            having, scores = np.array([bool(own) for own in videos]), np.full(labels.shape, np.nan)
            state, scores[having & ~test] = channel.learn(
                [videos[row] for row in np.flatnonzero(having & ~test)],
                self.collection.only(~test).targets().only(having[~test]),
                self.start.channels[name],
                recipe.setup,
            )
            rows = np.flatnonzero(having & test)
            scores[rows] = channel.score([videos[row] for row in rows], state)
            return {"held": scores[~test], "test": scores[test]}

        extractor = recipe.extractors[name].identity
        return self._kept(compute, test, repr((channel, recipe.setup.svm, extractor, concepts)))

    def _kept(self, compute: Callable[[], Table], test: np.ndarray, settings: str) -> Table:
        key = digest(settings, test.tobytes(), self.collection.labels.tobytes())
        if not (path := self.folder / f"{key}.npz").exists():
            np.savez(file := io.BytesIO(), **compute())
            write_whole(path, file.getvalue(), durable=False)
        return dict(np.load(path))


def _some_concepts(videos: Sequence[Features], count: int, seed: int) -> list[Features]:
    known = next(own for own in videos if own).arrays["responses"].shape[1]
    columns = np.random.default_rng(seed).permutation(known)[:count]
    return [
        replace(own, arrays={"responses": own.arrays["responses"][:, columns]}) if own else own
        for own in videos
    ]
