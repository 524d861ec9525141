"""Average precision, accuracy and calibration error, with intervals over groups."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

_RESAMPLES = 500


class Ranking:
    """One genre's videos in order of score, ready to be weighed in any resample.

    Videos with equal scores count as one step, so the order of a manifest earns nothing.
    """

    def __init__(self, relevant: np.ndarray, scores: np.ndarray) -> None:
        self._order = np.argsort(-scores, kind="stable")
        ranked = scores[self._order]
        self._ends = np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True))
        self._relevant = relevant[self._order]

    def average_precision(self, weights: np.ndarray | None = None) -> float:
        """Return the mean precision at the relevant videos; NaN if there is none."""
        counts = np.ones(len(self._order)) if weights is None else weights[self._order]
        hits = np.cumsum(counts * self._relevant)[self._ends]
        if not hits[-1]:
            return float("nan")
        precision = hits / np.maximum(np.cumsum(counts)[self._ends], 1e-12)
        return float(np.diff(hits, prepend=0) @ precision / hits[-1])


def average_precisions(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return each genre's AP from (videos, genres) arrays. A NaN score ranks last."""
    return np.array([ranking.average_precision() for ranking in _rankings(labels, scores)])


def mean_average_precision(labels: np.ndarray, scores: np.ndarray) -> float:
    """Return the mean AP of the genres that have a video; NaN if none has."""
    if not labels.any():
        return float("nan")
    return float(np.nanmean(average_precisions(labels, scores)))


def chance_map(labels: np.ndarray) -> float:
    """Return the expected MAP of a random ranking."""
    videos, relevant = len(labels), labels.sum(0)[labels.any(0)]
    harmonic = (1 / np.arange(1, videos + 1)).sum()
    others = (relevant - 1) / max(videos - 1, 1)
    return float(np.mean(others + (1 - others) * harmonic / videos))


def top_is_right(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return, for each video, whether its first genre is one of its labels."""
    right: np.ndarray = labels[np.arange(len(labels)), scores.argmax(1)]
    return right


def reliability(
    confidence: np.ndarray, right: np.ndarray, bins: int = 10
) -> list[tuple[float, float, int]]:
    """Return the mean confidence, accuracy and count of each occupied bin of equal width."""
    places = np.minimum((confidence * bins).astype(int), bins - 1)
    insides = (places == place for place in np.unique(places))
    return [(float(confidence[i].mean()), float(right[i].mean()), int(i.sum())) for i in insides]


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """Return the expected gap between the top genre's probability and its accuracy."""
    gaps = (abs(said - was) * count for said, was, count in reliability(confidence, right))
    return sum(gaps) / len(confidence)


@dataclass(frozen=True)
class Intervals:
    """95% intervals as (low, high): of MAP, and (genres, 2) of each AP.

    `resampled_maps` has each resample's MAP. The same groups always give the same resamples, so
    those of two models can be subtracted.
    """

    map: np.ndarray
    genres: np.ndarray
    resampled_maps: np.ndarray


def bootstrap(labels: np.ndarray, scores: np.ndarray, groups: np.ndarray) -> Intervals:
    """Resample whole groups, since one uploader's videos succeed or fail together."""
    members = np.unique(groups, return_inverse=True)[1]
    count, present = members.max() + 1, labels.any(0)
    rankings = _rankings(labels[:, present], scores[:, present])
    random = np.random.default_rng(0)
    precisions = []
    for _ in range(_RESAMPLES):
        weights = np.bincount(random.integers(count, size=count), minlength=count)[members]
        precisions.append([ranking.average_precision(weights) for ranking in rankings])
    ends, genres = (2.5, 97.5), np.full((labels.shape[1], 2), np.nan)
    genres[present] = np.nanpercentile(precisions, ends, axis=0).T
    maps = np.nanmean(precisions, axis=1)
    return Intervals(np.percentile(maps, ends), genres, maps)


def _rankings(labels: np.ndarray, scores: np.ndarray) -> list[Ranking]:
    scores = np.where(np.isnan(scores), -np.inf, scores)
    return [Ranking(*columns) for columns in zip(labels.T, scores.T, strict=True)]
