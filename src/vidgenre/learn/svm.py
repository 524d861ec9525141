"""Linear SVMs with the squared hinge loss, many at once on one copy of the data.

Each column k minimises  |w|² / 2 + Σᵢ costᵢₖ · max(0, 1 − signᵢₖ (w · xᵢ + b))²  by Newton's
method with conjugate gradients (Keerthi and DeCoste, 2005). A fold is only a column whose held-out
rows cost nothing, so all genres of all folds share each pass over the data as one matrix product.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Matrix: TypeAlias = "np.ndarray | csr_array"

_NEWTON_STEPS, _GRADIENT_STEPS = 100, 60
# A solve that takes this many steps pays for a preconditioner, which evens out this many axes.
_SLOW_STEPS, _AXES = 16, 256


@dataclass(frozen=True)
class Linear:
    """Responses `x @ weights + bias`, with weights (dimensions, columns)."""

    weights: np.ndarray
    bias: np.ndarray

    def __call__(self, x: Matrix) -> np.ndarray:
        responses: np.ndarray = x @ self.weights + self.bias
        return responses


class Preconditioner:
    """An approximate inverse of the Hessian, from the data's principal axes.

    Nearly flat histograms need a large C, and vary a thousand times more along some axes than
    along others. The axes are found only once a solve has proved slow, so easy data pays nothing.
    """

    def __init__(self, x: Matrix) -> None:
        self._x, self._needed = x, False

    def note(self, steps: int) -> None:
        """Take note of how many steps of conjugate gradients a solve took."""
        self._needed |= steps >= _SLOW_STEPS and isinstance(self._x, np.ndarray)

    def __call__(self, residual: np.ndarray, total: np.ndarray) -> np.ndarray:
        """Precondition each column, whose active rows' costs sum to `total`."""
        if not self._needed:
            return residual
        axes, variances = self._axes
        curvature = 1 + np.outer(variances, total)
        evened: np.ndarray = residual - axes @ (
            (1 - curvature[-1] / curvature) * (axes.T @ residual)
        )
        return evened

    @cached_property
    def _axes(self) -> tuple[np.ndarray, np.ndarray]:
        """Return leading axes (dimensions, axes) and their variances, by a randomised PCA."""
        x = self._x
        mixed = np.random.default_rng(0).standard_normal((x.shape[0], min(_AXES, *x.shape)), "f4")
        for _ in range(2):
            basis = np.linalg.qr(x.T @ (mixed - mixed.mean(0)))[0]
            mixed = x @ basis
        variances, turn = np.linalg.eigh(np.atleast_2d(np.cov(mixed.T, bias=True)))
        return basis @ turn[:, ::-1].astype("f4"), variances[::-1].clip(0).astype("f4")


def fit_svms(
    x: Matrix,
    signs: np.ndarray,
    costs: np.ndarray,
    start: Linear | None = None,
    tolerance: float = 0.02,
    preconditioner: Preconditioner | None = None,
) -> Linear:
    """Fit a column for each column of `signs`. The bias is not regularised.

    Args:
        x: float32 (rows, dimensions).
        signs: +1 or −1, (rows, columns).
        costs: C times each row's weight, and 0 for a row that the column must not see.
        start: a nearby solution, such as the one for the next smaller C.
        tolerance: stop once the gradient is this small beside the weights, which bounds
            their relative error, or a whole Newton step hardly changes the responses.
        preconditioner: that of `x`, to share between calls.
    """
    preconditioner = preconditioner or Preconditioner(x)
    signs, costs = signs.astype(np.float32), 2 * costs.astype(np.float32)
    if start is None:
        weights = np.zeros((x.shape[1], signs.shape[1]), np.float32)
        bias = _ratio(_dot(costs, signs), costs.sum(0))
    else:
        weights, bias = start.weights.copy(), start.bias.copy()
    responses, moving = x @ weights + bias, np.ones(len(bias), bool)
    for _ in range(_NEWTON_STEPS):
        active = costs * (signs * responses < 1)
        errors = signs - responses
        # The best bias for given weights is a weighted mean. Solving for it first centres the
        # data implicitly, which keeps sparse rows sparse and flat histograms well conditioned.
        shift = _ratio(_dot(active, errors), active.sum(0))
        downhill = x.T @ (active * (errors - shift)) - weights
        unsettled = _dot(downhill, downhill) > tolerance**2 * _dot(weights, weights) + 1e-12
        todo = np.flatnonzero(unsettled & moving | (np.abs(shift) > tolerance / 10))
        if not len(todo):
            break
        step, moved, level = _newton_step(x, active[:, todo], downhill[:, todo], preconditioner)
        level += shift[todo]
        moved += level
        length = _line_search(
            weights[:, todo], step, responses[:, todo], moved, signs[:, todo], costs[:, todo]
        )
        weights[:, todo] += length * step
        bias[todo] += length * level
        responses[:, todo] += length * moved
        # At a large C the gradient is mostly rounding error long before it is small.
        moving[todo] = moved.std(0) > tolerance / 4 * responses[:, todo].std(0)
    return Linear(weights, bias)


def _newton_step(
    x: Matrix, active: np.ndarray, downhill: np.ndarray, preconditioner: Preconditioner
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the step of the weights, `x` times it, and the bias step that centres that."""
    total = active.sum(0)
    step, moved = np.zeros_like(downhill), np.zeros_like(active)
    residual = np.ascontiguousarray(downhill)
    direction = preconditioner(residual, total).copy()
    size = _dot(residual, direction)
    goal, live, costs, steps = size * 0.01, np.arange(len(size)), active, 0
    while steps < _GRADIENT_STEPS and len(live):
        steps += 1
        along = x @ direction
        curved = direction + x.T @ (costs * (along - _ratio(_dot(costs, along), total[live])))
        length = _ratio(size, _dot(direction, curved))
        step[:, live] += length * direction
        moved[:, live] += length * along
        residual -= length * curved
        evened = preconditioner(residual, total[live])
        size, before = _dot(residual, evened), size
        direction = evened + _ratio(size, before) * direction
        # Solved columns leave, so that one hard genre does not keep all the others busy.
        if not (unsolved := size > goal[live]).all():
            live, size, residual, direction, costs = (
                array.compress(unsolved, -1) for array in (live, size, residual, direction, costs)
            )
    preconditioner.note(steps)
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
        gain = costs * (signs * reached < 1) * moved
        length -= _ratio(
            slope + length * curve + _dot(gain, reached - signs), curve + _dot(gain, moved)
        )
        length = length.clip(0.01, 2)
    return length


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    products: np.ndarray = np.einsum("ij,ij->j", a, b)
    return products


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    ratio: np.ndarray = np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0)
    return ratio
