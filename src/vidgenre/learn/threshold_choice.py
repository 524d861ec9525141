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
NEVER = 2.0
LEAST_SAMPLE = 20
# A small sample leans on the form of a curve, and so must be surer.
_CURVE_ASSURANCE = 0.75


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
    return NEVER


def threshold_from_sample(
    precision: float, checked: np.ndarray, right: np.ndarray, unseen: np.ndarray
) -> float:
    """Return the lowest threshold at which enough of some answers are right; 2 if none.

    A few dozen random labels hold too few sure answers to count on those alone. So all of them
    weigh curves from confidence to the chance of being right, and the curves judge the answers.

    Args:
        checked, right: the confidence of each answer of a random sample, and whether it is right.
        unseen: the confidences of the answers that the threshold is for.
    """
    if len(checked) < LEAST_SAMPLE or not len(unseen):
        return NEVER
    # A curve shifts and scales the logit, and has a ceiling: some sure answers are always wrong.
    grid = np.linspace(-3, 3, 31), np.linspace(0, 2, 16), 1 - np.geomspace(0.002, 0.2, 6)
    shift, slope, ceiling = (one.reshape(-1, 1) for one in np.meshgrid(*grid))

    def chances(confidence: np.ndarray) -> np.ndarray:
        clipped = confidence.clip(1e-3, 1 - 1e-3)
        curves: np.ndarray = ceiling / (1 + np.exp(-shift) * (1 / clipped - 1) ** slope)
        return curves

    # Before any label, we expect confidence to be roughly right and somewhat too high.
    weights = -(((shift + 0.2) / 0.8) ** 2 + ((slope - 0.85) / 0.35) ** 2)[:, 0] / 2
    for outcome in (True, False):
        values, counts = np.unique(checked[right == outcome].round(3), return_counts=True)
        weights += np.log(chances(values) if outcome else 1 - chances(values)) @ counts
    weights = np.exp(weights - weights.max())
    candidates = np.quantile(unseen, np.linspace(1, 0, min(len(unseen), 400)), method="lower")
    precisions = chances(candidates).cumsum(1) / np.arange(1, len(candidates) + 1)
    # Answers that are equally sure are accepted together.
    assurance = weights @ (precisions >= precision) / weights.sum()
    assurance *= np.diff(candidates, append=-1) < 0
    # Where no threshold is that sure, the surest few will do if they are likelier than not to.
    assured = assurance >= np.clip(assurance.max() - 0.1, 0.5, _CURVE_ASSURANCE)
    return float(candidates[assured].min(initial=NEVER))
