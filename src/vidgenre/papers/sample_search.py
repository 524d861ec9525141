"""SVMs on many samples: frames that vote for a genre, and shots annotated with concepts.

All classes and folds are columns over one copy of the samples, which is centred in place.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from vidgenre.learn.metrics import Ranking, mean_average_precision
from vidgenre.learn.search import Searched, spanned
from vidgenre.learn.svm import Linear, Preconditioner, fit_svms
from vidgenre.learn.targets import Targets

# Concepts are fitted this many at a time, so that 345 need no more memory than these.
_CONCEPTS_AT_ONCE = 32


@dataclass(frozen=True)
class Detectors:
    """An SVM a concept, their C, and each concept's cross-validated AP."""

    svms: Linear
    c: float
    precisions: np.ndarray


def vote_shares(responses: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Return (videos, genres): the share of a video's samples that gave a genre the top response.

    Args:
        responses: (samples, genres). Genres that tie for the top share the vote.
        owners: each sample's video, numbered from 0.
    """
    top = responses == responses.max(1, keepdims=True)
    votes = np.zeros((owners.max() + 1, responses.shape[1]))
    np.add.at(votes, owners, top / top.sum(1, keepdims=True))
    shares: np.ndarray = votes / votes.sum(1, keepdims=True)
    return shares


def search_votes(
    x: np.ndarray, owners: np.ndarray, targets: Targets, grid: Sequence[float]
) -> Searched:
    """Fit each sample with its video's labels, and choose C on the MAP of the videos' votes.

    C is divided by the mean number of samples a video, so one grid suits 8 frames and 100.
    """
    signs = np.where(targets.labels[owners], np.float32(1), np.float32(-1))
    costs = np.full(signs.shape, len(targets.labels) / len(owners), np.float32)
    samples = _Samples(x, targets.folds[owners], sorted(grid))
    votes = [vote_shares(responses, owners) for responses in samples.held_out(signs, costs)]
    best = int(np.argmax([mean_average_precision(targets.labels, own) for own in votes]))
    return Searched(samples.fit(signs, costs, best), samples.grid[best], votes[best])


def search_detectors(
    x: np.ndarray, marks: np.ndarray, folds: np.ndarray, grid: Sequence[float]
) -> Detectors:
    """Fit each concept on the samples that were judged for it, with one C for all.

    Args:
        marks: (samples, concepts): 1 present, −1 absent, 0 not judged.
    """
    samples = _Samples(x, folds, sorted(grid))
    blocks = np.array_split(marks, -(-marks.shape[1] // _CONCEPTS_AT_ONCE), axis=1)
    precisions = np.hstack(
        [
            [_precisions(block, responses) for responses in samples.held_out(block, block != 0)]
            for block in blocks
        ]
    )
    best = int(precisions.mean(1).argmax())
    fitted = [samples.fit(block, block != 0, best) for block in blocks]
    svms = Linear(np.hstack([s.weights for s in fitted]), np.hstack([s.bias for s in fitted]))
    return Detectors(svms, samples.grid[best], precisions[best])


def _precisions(marks: np.ndarray, responses: np.ndarray) -> list[float]:
    return [
        Ranking(own[own != 0] > 0, scores[own != 0]).average_precision()
        for own, scores in zip(marks.T, responses.T, strict=True)
    ]


class _Samples:
    """Fits along a rising grid of C, each solution starting from the one before."""

    def __init__(self, x: np.ndarray, folds: np.ndarray, grid: list[float]) -> None:
        self._centre = x.mean(0, np.float64).astype(np.float32)
        x -= self._centre
        self._x, self._lift = spanned(x)
        self.grid, self._preconditioner = grid, Preconditioner(self._x)
        self._folds = np.unique(folds, return_inverse=True)[1]

    def held_out(self, signs: np.ndarray, costs: np.ndarray) -> Iterator[np.ndarray]:
        """Yield the out-of-fold responses (samples, classes) at each C."""
        count, rows = self._folds.max() + 1, np.arange(len(signs))
        seen = np.hstack([costs * (self._folds != fold)[:, None] for fold in range(count)])
        for svms in self._path(np.tile(signs, count), seen, self.grid):
            yield svms(self._x).reshape(len(rows), count, -1)[rows, self._folds]

    def fit(self, signs: np.ndarray, costs: np.ndarray, step: int) -> Linear:
        """Return the SVMs of all samples at one step of the grid, for rows that are not centred."""
        *_, svms = self._path(signs, costs, self.grid[: step + 1])
        svms = self._lift(svms)
        return Linear(svms.weights, svms.bias - self._centre @ svms.weights)

    def _path(self, signs: np.ndarray, costs: np.ndarray, grid: list[float]) -> Iterator[Linear]:
        svms = None
        for c in grid:
            scaled = np.float32(c) * costs
            svms = fit_svms(self._x, signs, scaled, svms, preconditioner=self._preconditioner)
            yield svms
