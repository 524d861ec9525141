"""L2-regularised logistic regression: multinomial, or one a genre where genres are independent."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from vidgenre.learn.likelihood import log_loss, probabilities
from vidgenre.learn.metrics import mean_average_precision
from vidgenre.learn.svm import Linear
from vidgenre.learn.targets import Targets

# The precision of the prior on a bias: just enough to keep that of an unseen genre finite.
_BIAS_PULL = 0.1
_STOPPING = {"ftol": 1e-5, "maxiter": 200}


def search_logistic(
    x: np.ndarray, targets: Targets, grid: Sequence[float]
) -> tuple[Linear, np.ndarray]:
    """Choose C on MAP in the targets's folds.

    Returns the fit to all rows, and the out-of-fold `x @ weights` (rows, genres) without a bias.
    """
    grid = sorted(grid)
    products, logits = np.zeros((2, len(grid), *targets.labels.shape))
    for held in targets.held_out():
        fitted = None
        for step, c in enumerate(grid):
            fitted = _fit(x[~held], targets.only(~held), c, fitted)
            products[step, held], logits[step, held] = x[held] @ fitted.weights, fitted(x[held])
    chances = (probabilities(own, targets.multi_label) for own in logits)
    best = int(np.argmax([mean_average_precision(targets.labels, own) for own in chances]))
    return _fit(x, targets, grid[best], None), products[best]


def fit_shared_weights(inputs: np.ndarray, targets: Targets) -> Linear:
    """Fit one weight an input for all genres, and a bias a genre, to (rows, genres, inputs).

    Weights cannot be negative: with a handful of videos, out-of-fold scores tend to run against
    the labels, and a free fit would learn to invert a good channel.
    """
    from scipy.optimize import minimize

    rows, genres, count = inputs.shape
    start = np.append(np.full(count, 1 / count), np.zeros(genres))
    pulls = np.repeat([1.0, _BIAS_PULL], [count, genres])

    def objective(at: np.ndarray) -> tuple[float, np.ndarray]:
        logits = inputs @ at[:count] + at[count:]
        loss, slope = log_loss(logits, targets.labels, np.ones(rows), targets.multi_label)
        away = pulls * (at - start)
        gradient = np.append(np.einsum("ng,ngi->i", slope, inputs), slope.sum(0))
        return loss + away @ (at - start) / 2, gradient + away

    bounds = [(0, None)] * count + [(None, None)] * genres
    best = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return Linear(best[:count], best[count:])


def _fit(x: np.ndarray, targets: Targets, c: float, start: Linear | None) -> Linear:
    """Minimise |weights|² / 2C plus the log loss."""
    from scipy.optimize import minimize

    rows = np.column_stack([x, np.ones(len(x))])
    pulls = np.append(np.full(x.shape[1], 1 / c), _BIAS_PULL)[:, None]
    shape, counts = (rows.shape[1], targets.labels.shape[1]), np.ones(len(x))

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        at = flat.reshape(shape)
        loss, slope = log_loss(rows @ at, targets.labels, counts, targets.multi_label)
        return loss + (pulls * at**2).sum() / 2, (rows.T @ slope + pulls * at).ravel()

    first = np.zeros(shape) if start is None else np.vstack([start.weights, start.bias])
    found = minimize(objective, first.ravel(), jac=True, method="L-BFGS-B", options=_STOPPING)
    best = found.x.reshape(shape)
    return Linear(best[:-1], best[-1])
