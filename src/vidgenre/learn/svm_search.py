"""One-against-all SVMs with C chosen on MAP, and their out-of-fold responses for the fusion."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from vidgenre.learn.metrics import mean_average_precision
from vidgenre.learn.svm import Linear, Matrix, fit_svms
from vidgenre.learn.targets import Targets

# Up to this many rows, wide data is quicker to solve in the space that the rows span.
_MOST_ROWS_TO_SPAN = 5000
# The search ends once a larger C scores this far below the best so far.
_CLEARLY_WORSE = 0.005


@dataclass(frozen=True)
class SvmSettings:
    """How a recipe trains its SVMs.

    Attributes:
        c: the values of C to try. All genres of a channel share the best.
        balanced: give rare genres and new uploaders more weight, and centre the responses, so
            that they tell what a video is like and leave how common a genre is to the fusion.
    """

    c: tuple[float, ...]
    balanced: bool = False

    def __post_init__(self) -> None:
        if not self.c or min(self.c) <= 0:
            raise ValueError("c must list at least one value, each over 0")


@dataclass(frozen=True)
class Searched:
    """The SVMs fitted on all rows, their C, and the out-of-fold responses (videos, genres)."""

    svms: Linear
    c: float
    responses: np.ndarray


def search_svms(x: Matrix, targets: Targets, settings: SvmSettings) -> Searched:
    """Fit a row a video. A genre with no example in a training set responds 0 there."""
    genres = targets.labels.shape[1]
    held_out = targets.held_out()
    signs = np.where(targets.labels, np.float32(1), np.float32(-1))
    costs = [_costs(targets, ~held, settings.balanced) for held in held_out]
    rows, lift = spanned(x)

    best: tuple[float, float, np.ndarray] | None = None
    svms = None
    for c in sorted(settings.c):
        svms = fit_svms(rows, np.tile(signs, len(costs)), c * np.hstack(costs), svms)
        responses = np.zeros(signs.shape)
        for fold, (held, cost) in enumerate(zip(held_out, costs, strict=True)):
            columns = slice(fold * genres, (fold + 1) * genres)
            own = Linear(svms.weights[:, columns], svms.bias[columns])
            responses[held] = _finished(own, rows, cost, settings.balanced)(rows)[held]
        quality = mean_average_precision(targets.labels, responses)
        if best is None or quality > best[0]:
            best = (quality, c, responses)
        elif quality < best[0] - _CLEARLY_WORSE and settings.balanced:
            break

    assert best
    cost = _costs(targets, np.ones(len(signs), bool), settings.balanced)
    svms = None
    for c in sorted(c for c in settings.c if c <= best[1]):
        svms = fit_svms(rows, signs, c * cost, svms)
    assert svms
    return Searched(_finished(lift(svms), x, cost, settings.balanced), best[1], best[2])


def _costs(targets: Targets, seen: np.ndarray, balanced: bool) -> np.ndarray:
    """Return each row's weight for each genre; 0 throughout for a genre with only one class."""
    labels = targets.labels & seen[:, None]
    weights = seen.astype(float)
    if balanced and labels.any():
        weights *= targets.weights()
        mass = weights @ labels
        rarity = np.sqrt(mass[mass > 0].mean() / np.where(mass > 0, mass, np.inf))
        weights *= (labels * rarity).max(1)
    learnable = (labels.sum(0) > 0) & (labels.sum(0) < seen.sum())
    costs: np.ndarray = np.outer(weights, learnable).astype(np.float32)
    return costs


def _finished(svms: Linear, x: Matrix, costs: np.ndarray, balanced: bool) -> Linear:
    """Centre the responses on the training rows or, unbalanced, let unseen genres respond −1."""
    if not balanced:
        return Linear(svms.weights, np.where(costs.any(0), svms.bias, np.float32(-1)))
    weights = costs.max(1)
    centre = x.T @ weights / max(weights.sum(), 1e-12)
    return Linear(svms.weights, -(centre @ svms.weights).astype(np.float32))


def spanned(x: Matrix) -> tuple[Matrix, Callable[[Linear], Linear]]:
    """Return rows with the same inner products and no more columns than rows, and the way back.

    An SVM's weights lie in the span of its own training rows, so this changes no solution.
    """
    count, width = x.shape
    if count >= width or count > _MOST_ROWS_TO_SPAN:
        return x, lambda svms: svms
    from scipy.linalg import cholesky, solve_triangular

    exact = x.astype(np.float64)
    centre = np.zeros(width)
    if isinstance(exact, np.ndarray):
        centre = exact.mean(0)
        exact -= centre
        gram = exact @ exact.T
    else:
        gram = (exact @ exact.T).toarray()
    # Equal rows would make the matrix singular.
    gram[np.diag_indices(count)] += 1e-6 * gram.diagonal().max() + 1e-20
    factor = cholesky(gram, lower=True, overwrite_a=True, check_finite=False)

    def lift(svms: Linear) -> Linear:
        mixture = solve_triangular(factor, svms.weights, lower=True, trans="T")
        weights = (exact.T @ mixture).astype(np.float32)
        return Linear(weights, (svms.bias - centre @ weights).astype(np.float32))

    return np.ascontiguousarray(factor, dtype=np.float32), lift
