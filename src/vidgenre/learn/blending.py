"""Pooling an earlier model's probabilities with those of a model of newer labels."""

from __future__ import annotations

import numpy as np

from vidgenre.learn.likelihood import log_loss, probabilities
from vidgenre.learn.targets import Targets

# The precision of the prior on the earlier model's weight: a handful of labels hardly moves it.
_PRIOR_PRECISION = 100.0
_TINY = 1e-9


def carried_over(
    earlier: np.ndarray, columns: np.ndarray, genres: int, several: bool
) -> np.ndarray:
    """Put probabilities into the columns of another list; NaN for a genre that is new there.

    `columns` has each earlier genre's place: the same for merged genres, and −1 if it is dropped.
    """
    carried, kept = np.zeros((genres, len(earlier))), columns >= 0
    (np.maximum if several else np.add).at(carried, columns[kept], earlier.T[kept])
    carried[np.setdiff1d(np.arange(genres), columns)] = np.nan
    return carried.T


def blended(own: np.ndarray, earlier: np.ndarray, weight: float, multi_label: bool) -> np.ndarray:
    """Return the weighted mean on the scale of logits. Where `earlier` is NaN, `own` stands."""
    logits, change = _logits_and_change(own, earlier, multi_label)
    return probabilities(logits + weight * change, multi_label)


def likeliest_weight(
    own: np.ndarray, earlier: np.ndarray, targets: Targets, expected: float
) -> float:
    """Return the earlier model's likeliest weight, given out-of-fold probabilities `own`."""
    logits, change = _logits_and_change(own, earlier, targets.multi_label)
    counts, candidates = targets.weights(), np.linspace(0, 1, 51)
    losses = [
        log_loss(logits + weight * change, targets.labels, counts, targets.multi_label)[0]
        for weight in candidates
    ]
    return float(
        candidates[np.argmin(losses + _PRIOR_PRECISION * (candidates - expected) ** 2 / 2)]
    )


def _logits_and_change(
    own: np.ndarray, earlier: np.ndarray, multi_label: bool
) -> tuple[np.ndarray, np.ndarray]:
    def logits(chances: np.ndarray) -> np.ndarray:
        chances = chances.clip(_TINY, 1 - _TINY)
        found: np.ndarray = np.log(chances) - multi_label * np.log1p(-chances)
        return found

    known, change = ~np.isnan(earlier), np.nan_to_num(logits(earlier) - logits(own))
    if not multi_label:
        # A softmax fixes logits only up to a constant. Align them on the genres that both know.
        change -= known * change.sum(1, keepdims=True) / known.sum(1, keepdims=True).clip(1)
    return logits(own), change
