"""Choosing thresholds from the out-of-fold probabilities of labelled videos."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from vidgenre.learn.decision import Rule

# How sure we must be that the true precision, and not just the sample's, reaches the target.
_ASSURANCE = 0.6
# n videos of one group count as n to this power.
_GROUP_POWER = 0.75
_CANDIDATES = 101
_NEVER = 2.0


def best_genre_threshold(probabilities: np.ndarray, labels: np.ndarray) -> float:
    """Return the threshold, of at most 0.5, with the best F1 over all videos and genres."""
    candidates = np.linspace(0.5, 0.2, 7)
    given = [probabilities >= threshold for threshold in candidates]
    f1 = [2 * (own & labels).sum() / (own.sum() + labels.sum()) for own in given]
    return float(candidates[np.argmax(f1)])


def threshold_for(
    precision: float,
    rule: Rule,
    probabilities: np.ndarray,
    reasons: np.ndarray,
    right: np.ndarray,
    groups: np.ndarray,
) -> float:
    """Return the lowest threshold at which enough of the accepted genres are right; 2 if none.

    Args:
        right: bool (videos, genres), the genres that are right for each video.
        groups: int (videos,). One uploader's videos succeed or fail together.
    """
    from scipy.special import betaincinv

    best = rule.totals(probabilities).max(1)
    for threshold in np.unique(np.quantile(best, np.linspace(0, 1, _CANDIDATES), method="lower")):
        tried = replace(rule, thresholds=replace(rule.thresholds, accept=threshold))
        decided = tried.decide(probabilities, reasons)
        if not decided.accepted.any():
            break
        given = decided.given[decided.accepted]
        observed = (given & right[decided.accepted]).sum() / given.sum()
        trials = (np.bincount(groups[decided.accepted]) ** _GROUP_POWER).sum()
        # The posterior of the precision, from Jeffreys' prior.
        hits, misses = trials * observed + 0.5, trials * (1 - observed) + 0.5
        if betaincinv(hits, misses, 1 - _ASSURANCE) >= precision:
            return float(threshold)
    return _NEVER
