"""A last, rising curve through the probabilities, for errors that one temperature cannot mend.

Where genres overlap, a lead of 80% tends to be too bold while one of 50% is too shy. The curve is
linear in the log odds between knots, and passes through 50%. A video's genres keep their order.
"""

from __future__ import annotations

import numpy as np

from vidgenre.learn.likelihood import log_loss, probabilities

# The stretches of log odds that have a slope of their own.
_LOWS, _HIGHS = np.array([-np.inf, -2, 0, 2]), np.array([-2, 0, 2, np.inf])
# The precision of the prior on each log slope, and its limits.
_PRIOR_PRECISION, _BOUNDS = 0.25, (-2.0, 1.0)


def curved(chances: np.ndarray, log_slopes: np.ndarray, multi_label: bool) -> np.ndarray:
    """Apply the curve to (videos, genres). With log slopes of 0 nothing changes."""
    log_odds = _stretches(chances) @ np.exp(log_slopes)
    return probabilities(log_odds if multi_label else -np.logaddexp(0, -log_odds), multi_label)


def fit_curve(
    chances: np.ndarray, labels: np.ndarray, weights: np.ndarray, multi_label: bool
) -> np.ndarray:
    """Return the likeliest log slopes for out-of-fold probabilities."""
    from scipy.optimize import minimize

    stretches = _stretches(chances).reshape(-1, len(_LOWS))

    def objective(at: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = (stretches @ np.exp(at)).reshape(chances.shape)
        logits = log_odds if multi_label else -np.logaddexp(0, -log_odds)
        loss, slopes = log_loss(logits, labels, weights, multi_label)
        if not multi_label:
            slopes *= -np.expm1(logits)
        return loss + _PRIOR_PRECISION * at @ at / 2, slopes.ravel() @ stretches * np.exp(
            at
        ) + _PRIOR_PRECISION * at

    start = np.zeros(len(_LOWS))
    best: np.ndarray = minimize(objective, start, jac=True, bounds=[_BOUNDS] * len(start)).x
    return best


def _stretches(chances: np.ndarray) -> np.ndarray:
    """Split each log odds into the part that lies in each stretch, (videos, genres, stretches)."""
    log_odds = np.log(chances) - np.log1p(-chances)
    parts: np.ndarray = np.clip(log_odds[..., None], _LOWS, _HIGHS)
    return parts - np.clip(0, _LOWS, _HIGHS)
