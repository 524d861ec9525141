"""The two logistic regressions of the 2012 fusion: multinomial, or one a genre if independent.

Both are L2-regularised toward a plain mean of their inputs, and not toward zero. An uploader's
videos are much alike, so a few hundred videos may be only a few dozen examples. A free fit to those
gives a genre's own responses negative weights, and does worse than any one of its inputs.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from vidgenre.learn.likelihood import log_loss, probabilities
from vidgenre.learn.metrics import mean_average_precision
from vidgenre.learn.svm import Linear
from vidgenre.learn.targets import Targets

# The strength of the L2 penalty on a bias: just enough to keep that of an unseen genre finite.
_BIAS_PENALTY = 0.1
# A shared weight is in logits a standard deviation. Its penalty lets it stray by about 0.2 until
# the examples say otherwise.
_USUAL_SHARED_WEIGHT, _SHARED_PENALTY = 0.5, 30.0
_STOPPING = {"ftol": 1e-5, "maxiter": 200}


def search_logistic(
    x: np.ndarray, targets: Targets, grid: Sequence[float], usual: np.ndarray
) -> tuple[Linear, np.ndarray]:
    """Choose C on MAP in the targets' folds. The weights are drawn toward `usual`.

    Returns the fit to all rows, and the out-of-fold `x @ weights` (rows, genres) without a bias.
    """
    grid = sorted(grid)
    products, logits = np.zeros((2, len(grid), *targets.labels.shape))
    for held in targets.held_out():
        for step, c in enumerate(grid):
            fitted = fit_logistic(x[~held], targets.only(~held), c, usual)
            products[step, held], logits[step, held] = x[held] @ fitted.weights, fitted(x[held])
    chances = (probabilities(own, targets.multi_label) for own in logits)
    best = int(np.argmax([mean_average_precision(targets.labels, own) for own in chances]))
    return fit_logistic(x, targets, grid[best], usual), products[best]


def fit_logistic(x: np.ndarray, targets: Targets, c: float, usual: np.ndarray) -> Linear:
    """Minimise |weights − usual|² / 2C plus the log loss, for standardised `x`."""
    from scipy.optimize import minimize

    rows, counts = np.column_stack([x, np.ones(len(x))]), _example_weights(targets)
    penalties = np.append(np.full(x.shape[1], 1 / c), _BIAS_PENALTY)[:, None]
    start = np.vstack([usual, np.zeros(usual.shape[1])])
    # In these units the objective is about equally curved in every direction.
    units = (penalties + counts.sum() / usual.shape[1]) ** -0.5

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        away = flat.reshape(start.shape) * units
        loss, slope = log_loss(rows @ (start + away), targets.labels, counts, targets.multi_label)
        gradient = (rows.T @ slope + penalties * away) * units
        return loss + (penalties * away**2).sum() / 2, gradient.ravel()

    found = minimize(
        objective, np.zeros(start.size), jac=True, method="L-BFGS-B", options=_STOPPING
    )
    best = start + found.x.reshape(start.shape) * units
    return Linear(best[:-1], best[-1])


def fit_shared_weights(inputs: np.ndarray, targets: Targets) -> Linear:
    """Fit one weight an input for all genres, and a bias a genre, to (rows, genres, inputs).

    Weights cannot be negative: with a handful of videos, out-of-fold scores tend to run against
    the labels, and a free fit would learn to invert a good channel.
    """
    from scipy.optimize import minimize

    _, genres, count = inputs.shape
    start = np.repeat([_USUAL_SHARED_WEIGHT, 0], [count, genres])
    penalties = np.repeat([_SHARED_PENALTY, _BIAS_PENALTY], [count, genres])
    counts = _example_weights(targets)

    def objective(at: np.ndarray) -> tuple[float, np.ndarray]:
        logits = inputs @ at[:count] + at[count:]
        loss, slope = log_loss(logits, targets.labels, counts, targets.multi_label)
        away = at - start
        gradient = np.append(np.einsum("ng,ngi->i", slope, inputs), slope.sum(0))
        return loss + penalties @ away**2 / 2, gradient + penalties * away

    bounds = [(0, None)] * count + [(None, None)] * genres
    best = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return Linear(best[:count], best[count:])


def _example_weights(targets: Targets) -> np.ndarray:
    """Count one group's videos of one genre as a single example.

    Otherwise the biases follow whichever prolific uploaders are in training. Holding one of them
    out lowers the bias of just the genre that is then to be found.
    """
    cells = np.column_stack([targets.groups, targets.labels])
    _, cell, sizes = np.unique(cells, axis=0, return_inverse=True, return_counts=True)
    weights: np.ndarray = 1 / sizes[cell]
    return weights
