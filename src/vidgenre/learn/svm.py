"""Linear SVMs with the squared hinge loss, many at once on one copy of the data.

Each column k minimises  |w|² / 2 + Σᵢ costᵢₖ · max(0, 1 − signᵢₖ (w · xᵢ + b))²  by Newton's
method with conjugate gradients (Keerthi and DeCoste, 2005). A fold is only a column whose held-out
rows cost nothing, so all genres of all folds share each pass over the data as one matrix product.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Matrix: TypeAlias = "np.ndarray | csr_array"

_NEWTON_STEPS, _GRADIENT_STEPS = 100, 60


@dataclass(frozen=True)
class Linear:
    """Responses `x @ weights + bias`, with weights (dimensions, columns)."""

    weights: np.ndarray
    bias: np.ndarray

    def __call__(self, x: Matrix) -> np.ndarray:
        responses: np.ndarray = x @ self.weights + self.bias
        return responses


def fit_svms(
    x: Matrix,
    signs: np.ndarray,
    costs: np.ndarray,
    start: Linear | None = None,
    tolerance: float = 0.02,
) -> Linear:
    """Fit a column for each column of `signs`. The bias is not regularised.

    Args:
        x: float32 (rows, dimensions).
        signs: +1 or −1, (rows, columns).
        costs: C times each row's weight, and 0 for a row that the column must not see.
        start: a nearby solution, such as the one for the next smaller C.
        tolerance: stop once the gradient is this small beside the weights, which bounds
            their relative error.
    """
    signs, costs = signs.astype(np.float32), 2 * costs.astype(np.float32)
    if start is None:
        weights = np.zeros((x.shape[1], signs.shape[1]), np.float32)
        bias = _ratio(_dot(costs, signs), costs.sum(0))
    else:
        weights, bias = start.weights.copy(), start.bias.copy()
    responses = x @ weights + bias
    for _ in range(_NEWTON_STEPS):
        active = costs * (signs * responses < 1)
        errors = signs - responses
        # The best bias for given weights is a weighted mean. Solving for it first centres the
        # data implicitly, which keeps sparse rows sparse and flat histograms well conditioned.
        shift = _ratio(_dot(active, errors), active.sum(0))
        downhill = x.T @ (active * (errors - shift)) - weights
        unsettled = _dot(downhill, downhill) > tolerance**2 * _dot(weights, weights) + 1e-12
        todo = np.flatnonzero(unsettled | (np.abs(shift) > tolerance / 10))
        if not len(todo):
            break
        step, moved, level = _newton_step(x, active[:, todo], downhill[:, todo])
        level += shift[todo]
        moved += level
        length = _line_search(
            weights[:, todo], step, responses[:, todo], moved, signs[:, todo], costs[:, todo]
        )
        weights[:, todo] += length * step
        bias[todo] += length * level
        responses[:, todo] += length * moved
    return Linear(weights, bias)


def _newton_step(
    x: Matrix, active: np.ndarray, downhill: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the step of the weights, `x` times it, and the bias step that centres that."""
    total = active.sum(0)
    step, moved = np.zeros_like(downhill), np.zeros_like(active)
    residual = np.ascontiguousarray(downhill)
    direction, size = residual.copy(), _dot(residual, residual)
    goal = size * 0.01
    for _ in range(_GRADIENT_STEPS):
        along = x @ direction
        bent = direction + x.T @ (active * (along - _ratio(_dot(active, along), total)))
        length = _ratio(size, _dot(direction, bent))
        step += length * direction
        moved += length * along
        residual -= length * bent
        size, before = _dot(residual, residual), size
        if (size <= goal).all():
            break
        direction = residual + _ratio(size, before) * direction
    return step, moved, -_ratio(_dot(active, moved), total)


def _line_search(
    weights: np.ndarray,
    step: np.ndarray,
    responses: np.ndarray,
    moved: np.ndarray,
    signs: np.ndarray,
    costs: np.ndarray,
) -> np.ndarray:
    """Find each column's best step length; the objective is piecewise quadratic along it."""
    slope, curve = _dot(weights, step), _dot(step, step)
    length = np.ones(step.shape[1], np.float32)
    for _ in range(3):
        reached = responses + length * moved
        pull = costs * (signs * reached < 1) * moved
        length -= _ratio(
            slope + length * curve + _dot(pull, reached - signs), curve + _dot(pull, moved)
        )
        length = length.clip(0.01, 2)
    return length


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    products: np.ndarray = np.einsum("ij,ij->j", a, b)
    return products


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    ratio: np.ndarray = np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0)
    return ratio
