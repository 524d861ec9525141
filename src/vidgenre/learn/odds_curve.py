"""A last, rising curve through the probabilities, for errors that one temperature cannot mend.

Where genres overlap, a lead of 80% tends to be too bold while one of 50% is too shy. The curve is
linear in the log odds between knots, and passes through 50%. A video's genres keep their order.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from vidgenre.learn.likelihood import log_loss, probabilities

# The precision of the prior on each log slope, and its limits.
_PRIOR_PRECISION, _BOUNDS = 0.25, (-2.0, 1.0)


def curved(
    chances: np.ndarray, log_slopes: np.ndarray, multi_label: bool, knots: Sequence[float]
) -> np.ndarray:
    """Apply the curve to (videos, genres). With log slopes of 0 nothing changes."""
    log_odds = _stretches(chances, knots) @ np.exp(log_slopes)
    return probabilities(log_odds if multi_label else -np.logaddexp(0, -log_odds), multi_label)


def fit_curve(
    chances: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    multi_label: bool,
    knots: Sequence[float],
) -> np.ndarray:
    """Return the likeliest log slopes for out-of-fold probabilities."""
    from scipy.optimize import minimize

    stretches = _stretches(chances, knots).reshape(-1, len(knots) + 1)

    def objective(at: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = (stretches @ np.exp(at)).reshape(chances.shape)
        logits = log_odds if multi_label else -np.logaddexp(0, -log_odds)
        loss, slopes = log_loss(logits, labels, weights, multi_label)
        if not multi_label:
            slopes *= -np.expm1(logits)
        gradient = slopes.ravel() @ stretches * np.exp(at)
        return loss + _PRIOR_PRECISION * at @ at / 2, gradient + _PRIOR_PRECISION * at

    start = np.zeros(len(knots) + 1)
    best: np.ndarray = minimize(objective, start, jac=True, bounds=[_BOUNDS] * len(start)).x
    return best


def _stretches(chances: np.ndarray, knots: Sequence[float]) -> np.ndarray:
    """Split each log odds into the part that lies in each stretch, (videos, genres, stretches)."""
    lows, highs = np.array([-np.inf, *knots]), np.array([*knots, np.inf])
    log_odds = np.log(chances) - np.log1p(-chances)
    parts: np.ndarray = np.clip(log_odds[..., None], lows, highs)
    return parts - np.clip(0, lows, highs)
