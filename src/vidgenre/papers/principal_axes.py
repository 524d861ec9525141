"""Linear SVMs on many histograms, solved along the few principal axes that can matter.

At the papers' kernel width, some 200 of 4,096 axes hold 99.9% of the variance. Leaving out the
others shortens every product, and in this basis the Hessian is nearly diagonal.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from vidgenre.learn.svm import Linear, Preconditioner, fit_svms

_KEPT_VARIANCE = 0.999
# Beside the first axis's. In float32, less than this is rounding error.
_LEAST_ENERGY = 1e-7


class PrincipalSvms:
    """Fits SVMs to the rows `x`, which it centres in place, at any C up to `largest_c`."""

    def __init__(self, x: np.ndarray, largest_c: float) -> None:
        from scipy.linalg import eigh

        self._centre = x.mean(0, np.float64).astype(np.float32)
        x -= self._centre
        is_wide = len(x) < x.shape[1]
        energies, vectors = eigh(x @ x.T if is_wide else x.T @ x, overwrite_a=True, driver="evd")
        energies, vectors = energies[::-1], vectors[:, ::-1]
        self._energies = energies[energies > _LEAST_ENERGY * max(energies[0], 0)]
        vectors = np.ascontiguousarray(vectors[:, : self._width(largest_c)])
        if is_wide:
            vectors = x.T @ (vectors / np.sqrt(self._energies[: vectors.shape[1]]))
        self._axes, self._rows = vectors, x @ vectors

    def _width(self, c: float) -> int:
        """Count the axes that hold the variance, or whose weights this C shrinks by under half."""
        before = np.cumsum(self._energies) - self._energies
        holding = before < _KEPT_VARIANCE * self._energies.sum()
        return int(np.sum(holding | (2 * c * self._energies >= 1)))

    def path(self, signs: np.ndarray, costs: np.ndarray, grid: Sequence[float]) -> Iterator[Linear]:
        """Yield the SVMs along the axes at each of a rising grid of C, each from the one before.

        `signs` and `costs` are as for `fit_svms`, but for the factor C.
        """
        svms = None
        for c in grid:
            rows = self._rows[:, : self._width(c)]
            if svms:
                more = rows.shape[1] - len(svms.weights)
                svms = Linear(np.pad(svms.weights, ((0, more), (0, 0))), svms.bias)
            diagonal = _Diagonal(self._energies[: rows.shape[1]] / len(rows))
            svms = fit_svms(rows, signs, np.float32(c) * costs, svms, preconditioner=diagonal)
            yield svms

    def responses(self, svms: Linear) -> np.ndarray:
        """Return the responses (rows, columns) of SVMs from `path`."""
        return svms(self._rows[:, : len(svms.weights)])

    def for_histograms(self, svms: Linear) -> Linear:
        """Return SVMs from `path` as they apply to rows like the original ones."""
        weights = self._axes[:, : len(svms.weights)] @ svms.weights
        return Linear(weights, svms.bias - self._centre @ weights)


class _Diagonal(Preconditioner):
    """The Hessian's diagonal, were the rows inside the margin spread like all rows."""

    def __init__(self, variances: np.ndarray) -> None:
        self._variances = variances

    def note(self, steps: int) -> None:
        """It costs so little that it is always on."""

    def __call__(self, residual: np.ndarray, total: np.ndarray) -> np.ndarray:
        evened: np.ndarray = residual / (1 + np.outer(self._variances, total))
        return evened
