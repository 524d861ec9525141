"""From probabilities to genres, and to the choice between accepting and reviewing them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

DEFAULT_CONFIDENCE = 0.8
# How sure we must be that the true precision, and not just the sample's, reaches the target.
_ASSURANCE = 0.85
_GROUP_POWER = 0.75
_NEVER = 2.0


@dataclass(frozen=True)
class Thresholds:
    """
    Attributes:
        accept: the least confidence that is accepted; over 1 if nothing is.
        genre: where genres are independent, the probability from which one is given.
        precision: the target that `accept` was chosen for, or 0 for the default.
        share: of the training videos, how many `accept` would take for that target.
        misfit: a video fits no genre if some other subject leads them all by this logit.
    """

    accept: float = DEFAULT_CONFIDENCE
    genre: float = 0.5
    precision: float = 0.0
    share: float = 0.0
    misfit: float = 2.0

    @property
    def reachable(self) -> bool:
        return self.accept <= 1


def given_genres(probabilities: np.ndarray, multi_label: bool, threshold: float) -> np.ndarray:
    """Return bool (videos, genres): the top genre, or all those that reach the threshold."""
    if multi_label:
        return probabilities >= threshold
    top: np.ndarray = np.arange(probabilities.shape[1]) == probabilities.argmax(1)[:, None]
    return top


def confidences(probabilities: np.ndarray, given: np.ndarray) -> np.ndarray:
    """Return the probability of each video's least likely given genre; 0 if it has none."""
    return np.where(given.any(1), np.where(given, probabilities, 1).min(1), 0)


def all_right(labels: np.ndarray, given: np.ndarray) -> np.ndarray:
    """Return which videos were given at least one genre, and none that is wrong."""
    right: np.ndarray = given.any(1) & ~(given & ~labels).any(1)
    return right


def best_genre_threshold(probabilities: np.ndarray, labels: np.ndarray) -> float:
    """Return the threshold, of at most 0.5, with the best F1 over all videos and genres."""
    candidates = np.linspace(0.5, 0.2, 7)
    given = [probabilities >= threshold for threshold in candidates]
    f1 = [2 * (own & labels).sum() / (own.sum() + labels.sum()) for own in given]
    return float(candidates[np.argmax(f1)])


def threshold_for(
    precision: float, confidence: np.ndarray, right: np.ndarray, groups: np.ndarray
) -> float:
    """Return the lowest threshold at which a lower bound on precision reaches the target.

    The bound is Clopper and Pearson's, where n accepted videos of one group count as fewer than n.
    """
    from scipy.special import betaincinv

    order = np.argsort(-confidence, kind="stable")
    ranked, earlier, steps = confidence[order], np.zeros(groups.max() + 1), []
    for group in groups[order]:
        steps.append((earlier[group] + 1) ** _GROUP_POWER - earlier[group] ** _GROUP_POWER)
        earlier[group] += 1
    trials = np.cumsum(steps)
    observed = np.cumsum(right[order]) / np.arange(1, len(order) + 1)
    bound = betaincinv(trials * observed + 1e-9, trials * (1 - observed) + 1, 1 - _ASSURANCE)
    reached = (bound >= precision) & np.append(ranked[1:] < ranked[:-1], True) & (ranked > 0)
    return float(ranked[reached].min()) if reached.any() else _NEVER
