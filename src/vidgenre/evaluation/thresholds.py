"""What each threshold would accept, and how much of that would be right."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from vidgenre.evaluation.cross_validation import Trial
from vidgenre.evaluation.shares import Interval, independent_groups, share_interval, share_right

USUAL_THRESHOLDS = (0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95)


@dataclass(frozen=True)
class GenreRow:
    """One genre at one threshold, counting its descendants.

    Attributes:
        accepted: how many videos are accepted as this genre.
        share: of the videos labelled with it, the share that are accepted as it.
        precision: of those accepted as it, the share that are right; None if there are none.
        precision_interval: the 95% interval of that.
    """

    accepted: int
    share: float
    precision: float | None
    precision_interval: Interval | None


@dataclass(frozen=True)
class ThresholdRow:
    """The share of videos that a threshold accepts, and the share of their genres that is right."""

    threshold: float
    accepted: float
    precision: float | None
    genres: dict[str, GenreRow]
    precision_interval: Interval | None


def threshold_table(
    trial: Trial, thresholds: Iterable[float] = USUAL_THRESHOLDS
) -> tuple[ThresholdRow, ...]:
    """Decide every video again at each threshold, as `--threshold` would."""
    return tuple(_row(trial, threshold) for threshold in thresholds)


def _row(trial: Trial, threshold: float) -> ThresholdRow:
    rule = replace(trial.rule, thresholds=replace(trial.rule.thresholds, accept=threshold))
    decided = rule.decide(trial.probabilities, trial.reasons)
    given = decided.given & decided.accepted[:, None]
    branches, relevant = rule.hierarchy.with_ancestors(given), trial.relevant
    groups = independent_groups(trial.collection)
    genres = {
        trial.names[column]: GenreRow(
            int(branches[:, column].sum()),
            share_right(relevant[:, column], branches[:, column]) or 0.0,
            share_right(branches[:, column], relevant[:, column]),
            share_interval(branches[:, column], relevant[:, column], groups),
        )
        for column in np.flatnonzero(trial.collection.labels.any(0))
    }
    return ThresholdRow(
        threshold,
        float(decided.accepted.mean()),
        share_right(given, trial.right),
        genres,
        share_interval(given, trial.right, groups),
    )
