"""Logits as probabilities, and their fit to labels."""

from __future__ import annotations

import numpy as np


def probabilities(logits: np.ndarray, multi_label: bool) -> np.ndarray:
    """Return the softmax of each row or, for independent genres, the sigmoid of each value."""
    return np.exp(logits - _normaliser(logits, multi_label))


def log_loss(
    logits: np.ndarray, labels: np.ndarray, weights: np.ndarray, multi_label: bool
) -> tuple[float, np.ndarray]:
    """Return the weighted sum of negative log-likelihoods, and its gradient by the logits."""
    normaliser = _normaliser(logits, multi_label)
    loss = weights @ (normaliser.sum(1) - (labels * logits).sum(1))
    return float(loss), weights[:, None] * (np.exp(logits - normaliser) - labels)


def _normaliser(logits: np.ndarray, multi_label: bool) -> np.ndarray:
    if multi_label:
        softplus: np.ndarray = np.logaddexp(0, logits)
        return softplus
    top = logits.max(1, keepdims=True)
    total: np.ndarray = top + np.log(np.exp(logits - top).sum(1, keepdims=True))
    return total
