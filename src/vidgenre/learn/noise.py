"""Allowing for labels that have nothing to do with their videos, because uploaders misfile.

With a share `noise` of such labels, a probability p becomes (1 − noise) p + noise / genres. A few
of them then no longer flatten every other probability, and no answer claims to be certain.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from vidgenre.learn.likelihood import probabilities

# The share of videos that are taken to be misfiled, so that no answer is ever certain.
USUAL_NOISE = 0.1
# The prior on the noise is worth this many videos.
_PRIOR_VIDEOS = 20


def with_noise(clean: np.ndarray, noise: np.ndarray | float) -> np.ndarray:
    """Mix probabilities (videos, genres) with a noise that is a number or (videos, 1)."""
    mixed: np.ndarray = (1 - noise) * clean + noise / clean.shape[1]
    return mixed


@dataclass(frozen=True)
class Loss:
    """A weighted sum of negative log-likelihoods with the noise's prior, and its gradients."""

    value: float
    by_logits: np.ndarray
    by_log_odds: float


def noise_of(log_odds: np.ndarray | float) -> np.ndarray:
    """Return the noise for a parameter that is free of bounds, and 0 at the usual noise."""
    odds = np.exp(log_odds) * USUAL_NOISE / (1 - USUAL_NOISE)
    return np.asarray(odds / (1 + odds))


def noisy_loss(
    logits: np.ndarray, log_odds: float, labels: np.ndarray, weights: np.ndarray, multi_label: bool
) -> Loss:
    clean, even, noise = probabilities(logits, multi_label), 1 / logits.shape[1], noise_of(log_odds)
    if multi_label:
        right, guess = np.where(labels, clean, 1 - clean), np.where(labels, even, 1 - even)
    else:
        right, guess = (clean * labels).sum(1, keepdims=True), np.array(even)
    mixed = (1 - noise) * right + noise * guess
    prior = -_PRIOR_VIDEOS * (USUAL_NOISE * np.log(noise) + (1 - USUAL_NOISE) * np.log1p(-noise))
    by_noise = weights @ ((right - guess) / mixed).sum(1)
    return Loss(
        float(prior - weights @ np.log(mixed).sum(1)),
        weights[:, None] * (1 - noise) * right / mixed * (clean - labels),
        float(by_noise * noise * (1 - noise) + _PRIOR_VIDEOS * (noise - USUAL_NOISE)),
    )
