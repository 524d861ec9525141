"""The figures of an evaluation."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from typing import Any

import numpy as np

from vidgenre.errors import InputError
from vidgenre.evaluation import tables
from vidgenre.evaluation.cross_validation import Table, Trial, cross_validate
from vidgenre.evaluation.notes import FEWEST_VIDEOS, note_on_rare, notes_on
from vidgenre.evaluation.shares import (
    Interval,
    grouped_interval,
    independent_groups,
    share_interval,
    share_right,
)
from vidgenre.evaluation.thresholds import ThresholdRow, threshold_table
from vidgenre.evaluation.uploaders import Part
from vidgenre.extraction import Options
from vidgenre.learn import metrics
from vidgenre.model.training import Trained
from vidgenre.results import Agreement, PaperTables, Prediction

# With fewer videos in a usual genre, each fold trains on much less than the final model does.
_FEW_EXAMPLES = 5
# Training reports on as many outer folds as hold this many videos; `evaluate` runs them all.
_ENOUGH_TO_VALIDATE = 2000


@dataclass(frozen=True)
class Suspect:
    """A label that the model doubts. `doubt`, up to 1, is how much likelier another is."""

    id: str
    labels: tuple[str, ...]
    suggested: str
    doubt: float


@dataclass(frozen=True)
class Evaluation:
    """How well videos were judged; `docs/reference/records.md` describes each field.

    `trial` holds every video's own result, and is not part of the JSON.
    """

    method: str
    videos: int
    groups: int
    map: float
    map_interval: Interval
    chance: float
    accuracy: float
    accuracy_interval: Interval
    calibration_error: float
    accepted: float
    precision: float | None
    genres: dict[str, float]
    genre_intervals: dict[str, Interval]
    genre_videos: dict[str, int]
    channels: dict[str, float]
    sources: dict[str, float]
    combinations: dict[str, float]
    suspects: tuple[Suspect, ...] = field(repr=False)
    failed: tuple[Prediction, ...] = field(repr=False)
    trial: Trial = field(repr=False, compare=False)
    paper: PaperTables | None = None
    uploaders: dict[str, Part] = field(default_factory=dict)
    thresholds: tuple[ThresholdRow, ...] = field(default=(), repr=False)
    caveat: str | None = None
    timeline: Agreement | None = None
    precision_interval: Interval | None = None
    accepted_videos: int = 0
    left_out: int = 0
    training_recorded: bool = True
    rare_genres: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def shown_genres(self) -> dict[str, float]:
        """The AP of each genre that has enough videos for a figure of its own."""
        rare = set(self.rare_genres)
        return {name: value for name, value in self.genres.items() if name not in rare}

    def answers(self) -> list[dict[str, Any]]:
        """Return a row for each judged video, to make a DataFrame of.

        It has the video's `id`, `title` and `labels`; the likeliest genre as `guess`; whether that
        is `right`, which is what `accuracy` counts; and the answer's `confidence` and `decision`.
        """
        trial = self.trial
        labels = trial.rule.hierarchy.deepest(trial.collection.labels)
        right = metrics.top_is_right(trial.right, trial.probabilities)
        return [
            {
                "id": one.video.id,
                "title": one.video.title,
                "labels": [trial.names[column] for column in np.flatnonzero(labels[row])],
                "guess": trial.names[trial.probabilities[row].argmax()],
                "right": bool(right[row]),
                "confidence": float(trial.confidence[row]),
                "decision": "accept" if trial.accepted[row] else "review",
            }
            for row, one in enumerate(trial.collection.videos)
        ]

    def _repr_html_(self) -> str:
        rare = filter(None, [note_on_rare(len(self.rare_genres))])
        return tables.as_html([*tables.of_evaluation(self), *rare])

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON record."""
        record = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "trial"}
        record["suspects"] = [asdict(suspect) for suspect in self.suspects]
        record["failed"] = [{"id": one.id, "error": one.error} for one in self.failed]
        record["paper"] = asdict(self.paper) if self.paper else None
        record["timeline"] = asdict(self.timeline) if self.timeline else None
        record["uploaders"] = {name: asdict(part) for name, part in self.uploaders.items()}
        record["thresholds"] = [asdict(row) for row in self.thresholds]
        return record


def validate(trained: Trained, options: Options) -> Evaluation | None:
    """Cross-validate the way a model was trained. Return None if it had too few labels for that."""
    if trained.collection is not None:
        # A fold may be left with too few videos to train on, though all of them are enough.
        with suppress(InputError):
            start, collection, precision = trained.start, trained.collection, trained.precision
            return summarise(
                cross_validate(start, collection, precision, options, _ENOUGH_TO_VALIDATE)
            )
    return None


def summarise(trial: Trial) -> Evaluation:
    hierarchy, groups = trial.rule.hierarchy, independent_groups(trial.collection)
    # A genre is ranked by its branch, and has a figure only if some label ends at it.
    labels = trial.relevant & hierarchy.deepest(trial.collection.labels).any(0)
    chances, best = trial.rule.totals(trial.probabilities), trial.probabilities.argmax(1)
    top_right = metrics.top_is_right(trial.right, trial.probabilities)
    intervals = metrics.bootstrap(labels, chances, groups)
    precisions = metrics.average_precisions(labels, chances)
    present = {trial.names[column]: column for column in np.flatnonzero(labels.any(0))}
    videos = {name: int(labels[:, column].sum()) for name, column in present.items()}
    accepted = trial.given & trial.accepted[:, None]

    def maps(table: Table) -> dict[str, float]:
        return {name: metrics.mean_average_precision(labels, s) for name, s in table.items()}

    return Evaluation(
        method=trial.method,
        videos=len(labels),
        groups=len(set(trial.collection.groups.tolist())),
        map=metrics.mean_average_precision(labels, chances),
        map_interval=_pair(intervals.map),
        chance=metrics.chance_map(labels),
        accuracy=float(top_right.mean()),
        accuracy_interval=grouped_interval(float(top_right.mean()), groups),
        calibration_error=metrics.calibration_error(chances[np.arange(len(best)), best], top_right),
        accepted=float(trial.accepted.mean()),
        precision=share_right(accepted, trial.right),
        genres={name: float(precisions[column]) for name, column in present.items()},
        genre_intervals={name: _pair(intervals.genres[column]) for name, column in present.items()},
        genre_videos=videos,
        channels=maps(trial.channels),
        sources=maps(trial.sources),
        combinations=maps(trial.combinations),
        suspects=_suspects(trial),
        failed=trial.collection.failed,
        trial=trial,
        thresholds=threshold_table(trial),
        caveat=_caveat(trial, labels.sum(0)),
        precision_interval=share_interval(accepted, trial.right, groups),
        accepted_videos=int(trial.accepted.sum()),
        left_out=trial.left_out,
        training_recorded=trial.training_recorded,
        rare_genres=tuple(name for name, count in videos.items() if count < FEWEST_VIDEOS),
        notes=notes_on(trial),
    )


def _caveat(trial: Trial, examples: np.ndarray) -> str | None:
    usual = np.median(examples[examples > 0]) if examples.any() else 0
    if usual >= _FEW_EXAMPLES:
        return None
    lower = ", and the finished model is likely to be better" if trial.folds is not None else ""
    return (
        f"There are too few labels to tell: the figures are rough{lower}. "
        f"Label at least {_FEW_EXAMPLES} videos a genre."
    )


def _suspects(trial: Trial) -> tuple[Suspect, ...]:
    """List the videos with a label that some other genre beats, the least believable first."""
    labels, chances = trial.collection.labels, trial.probabilities
    labels = trial.rule.hierarchy.deepest(labels)
    own = np.where(labels, trial.rule.totals(chances), np.inf).min(1)
    others = np.where(trial.right, 0, chances)
    doubt = others.max(1) - own
    return tuple(
        Suspect(
            trial.collection.videos[row].video.id,
            tuple(trial.names[column] for column in np.flatnonzero(labels[row])),
            trial.names[others[row].argmax()],
            float(doubt[row]),
        )
        for row in np.argsort(-doubt, kind="stable")
        if doubt[row] > 0
    )


def _pair(ends: np.ndarray) -> Interval:
    return float(ends[0]), float(ends[1])
