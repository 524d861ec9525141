"""Whether a retrained model is better than the one in use, measured fairly."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from vidgenre.evaluation.summary import Evaluation
from vidgenre.inputs import genre_key
from vidgenre.learn import metrics
from vidgenre.library.entries import Record
from vidgenre.library.library import Library
from vidgenre.library.review_queue import first_open
from vidgenre.model import load
from vidgenre.store.saved_folder import Format

LEAST_FAIR_VIDEOS = 10
# With few labels most are beaten by a little; only a clear doubt is worth a second look.
_LEAST_DOUBT = 0.2
_MAP_TOLERANCE = 0.02
_FORMAT = Format("review", version=1, command="vidgenre serve")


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

    @property
    def is_worse(self) -> bool:
        """Accuracy decides; at equal accuracy, so does a clear loss of mean average precision."""
        before, after = self.before, self.after
        return (after.accuracy, after.map + _MAP_TOLERANCE) < (before.accuracy, before.map)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """What cross-validation said of a model's training videos, by their numbers.

    Attributes:
        names: the model's genres.
        scores: float (genres,) for each; NaN for a video outside the folds that were run.
        suspects: the videos whose labels it doubts, the least believable first.
    """

    names: Sequence[str] = ()
    scores: Mapping[int, np.ndarray] = field(default_factory=dict)
    suspects: Sequence[int] = ()

    @classmethod
    def of(
        cls, names: Sequence[str], evaluation: Evaluation | None, learned: Sequence[Record]
    ) -> HeldOut:
        numbers = {one.id: one.number for one in learned}
        scores = dict.fromkeys(numbers.values(), np.full(len(names), np.nan))
        if evaluation is None:
            return cls(names, scores)
        trial = evaluation.trial
        rows = zip(trial.collection.videos, trial.probabilities, strict=True)
        scores |= {numbers[one.video.id]: row for one, row in rows if one.video.id in numbers}
        doubted = (one.id for one in evaluation.suspects if one.doubt >= _LEAST_DOUBT)
        return cls(names, scores, [numbers[id] for id in doubted if id in numbers])

    @classmethod
    def load(cls, library: Library, model: int) -> HeldOut:
        """Read those of one of a library's models. Model 0 was not trained here, so it has none."""
        if not model:
            return cls()
        folder = library.folder / "models" / str(model)
        content, arrays = _FORMAT.load(folder)
        videos, suspects = content["videos"], content["suspects"]
        if "names" not in content:  # Before the library, videos went by their keys.
            content["names"] = load(folder).names
            numbers = {one.key: one.number for one in library.iter_records(by="person")}
            videos, suspects = ([numbers.get(key) for key in keys] for keys in (videos, suspects))
        scores = dict(zip(videos, arrays["held_out"], strict=True))
        return cls(content["names"], scores, list(filter(None, suspects)))

    def save(self, folder: Path) -> None:
        content = {"names": self.names, "videos": list(self.scores), "suspects": self.suspects}
        _FORMAT.save(folder, content, {"held_out": np.array([*self.scores.values()], np.float32)})

    def fair_scores(self, record: Record, renamed: Mapping[str, str]) -> dict[str, float] | None:
        """Return a video's scores from a fit that had not learned it; None if there was none.

        Asked about its own training video, a model only repeats the label.
        """
        if (row := self.scores.get(record.number)) is None:
            return record.scores
        if np.isnan(row).any():
            return None
        found: dict[str, float] = {}
        for name, score in zip(self.names, row.tolist(), strict=True):
            if now := renamed.get(name, name):
                found[now] = min(1.0, found.get(now, 0.0) + score)
        return found


def fair_sample(library: Library, labelled: Sequence[Record]) -> set[int]:
    """Return the labelled videos that chance chose.

    Others flatter or slight a model: people confirm its surest answers and correct its worst.
    These are the queue's random share, and all that come before the first open video in the
    library's random order. So a collection that is labelled throughout counts whole.
    """
    end = next((one.number for one in first_open(library, "random", 1)), math.inf)
    return {one.number for one in labelled if one.sampled or one.number < end}


def compare(
    before: Mapping[int, Mapping[str, float] | None],
    after: HeldOut,
    labelled: Sequence[Record],
    among: Collection[int],
    method: str,
) -> Comparison | None:
    """Compare two models' scores on those of some videos that both can judge fairly."""
    records = [
        one
        for one in labelled
        if one.number in among and before[one.number] and not np.isnan(after.scores[one.number][0])
    ]
    if not records:
        return None
    keys = list(map(genre_key, after.names))

    def row(scores: Mapping[str, float] | None) -> list[float]:
        by_key = {genre_key(name): score for name, score in (scores or {}).items()}
        # A last column takes an answer that is no longer a genre, so that it counts as wrong.
        return [*(by_key.pop(key, 0.0) for key in keys), max(by_key.values(), default=0.0)]

    labels = np.array([row(dict.fromkeys(one.genres, 1.0)) for one in records], bool)

    def figures(chances: np.ndarray) -> Figures:
        accuracy = float(metrics.top_is_right(labels, chances).mean())
        return Figures(float(metrics.mean_average_precision(labels, chances)), accuracy)

    earlier = np.array([row(before[one.number]) for one in records])
    later = np.array([[*after.scores[one.number], 0.0] for one in records])
    return Comparison(len(records), method, figures(earlier), figures(later))
