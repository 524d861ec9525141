"""The figures of an evaluation."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, fields
from typing import Any

import numpy as np

from vidgenre.evaluation.cross_validation import Table, Trial
from vidgenre.evaluation.uploaders import Part
from vidgenre.learn import metrics
from vidgenre.learn.decision import all_right
from vidgenre.results import PaperTables, Prediction

Interval = tuple[float, float]


@dataclass(frozen=True)
class Suspect:
    """A label that the model doubts. `doubt`, up to 1, is how much likelier another is."""

    id: str
    labels: tuple[str, ...]
    suggested: str
    doubt: float


@dataclass(frozen=True)
class Evaluation:
    """How well videos were judged; `docs/outputs.md` describes each field.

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

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON record."""
        record = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "trial"}
        record["suspects"] = [asdict(suspect) for suspect in self.suspects]
        record["failed"] = [{"id": one.id, "error": one.error} for one in self.failed]
        record["paper"] = asdict(self.paper) if self.paper else None
        record["uploaders"] = {name: asdict(part) for name, part in self.uploaders.items()}
        return record


def summarise(trial: Trial) -> Evaluation:
    labels, groups, chances = trial.collection.labels, trial.collection.groups, trial.probabilities
    intervals = metrics.bootstrap(labels, chances, groups)
    precisions, top_right = (
        metrics.average_precisions(labels, chances),
        metrics.top_is_right(labels, chances),
    )
    right = all_right(labels, trial.given)[trial.accepted]
    present = {trial.names[column]: column for column in np.flatnonzero(labels.any(0))}

    def maps(table: Table) -> dict[str, float]:
        return {name: metrics.mean_average_precision(labels, s) for name, s in table.items()}

    return Evaluation(
        method=trial.method,
        videos=len(labels),
        groups=len(set(groups.tolist())),
        map=metrics.mean_average_precision(labels, chances),
        map_interval=_pair(intervals.map),
        chance=metrics.chance_map(labels),
        accuracy=float(top_right.mean()),
        accuracy_interval=_pair(intervals.accuracy),
        calibration_error=metrics.calibration_error(chances.max(1), top_right),
        accepted=float(trial.accepted.mean()),
        precision=float(right.mean()) if len(right) else None,
        genres={name: float(precisions[column]) for name, column in present.items()},
        genre_intervals={name: _pair(intervals.genres[column]) for name, column in present.items()},
        genre_videos={name: int(labels[:, column].sum()) for name, column in present.items()},
        channels=maps(trial.channels),
        sources=maps(trial.sources),
        combinations=maps(trial.combinations),
        suspects=_suspects(trial),
        failed=trial.collection.failed,
        trial=trial,
    )


def _suspects(trial: Trial) -> tuple[Suspect, ...]:
    """List the videos with a label that some other genre beats, the least believable first."""
    labels, chances = trial.collection.labels, trial.probabilities
    own, others = np.where(labels, chances, np.inf).min(1), np.where(labels, 0, chances)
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
