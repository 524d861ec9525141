"""SVMs on many samples: frames that vote for a genre, and shots annotated with concepts.

All classes and folds are columns over one copy of the samples, which is centred in place.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from vidgenre.learn.metrics import Ranking, mean_average_precision
from vidgenre.learn.svm import Linear
from vidgenre.learn.svm_search import Searched
from vidgenre.learn.targets import Targets
from vidgenre.papers.principal_axes import PrincipalSvms

# Concepts are fitted this many at a time, so that 345 need no more memory than these.
_CONCEPTS_AT_ONCE = 16
# C is chosen on at most this many, taken evenly from the commonest to the rarest.
_CONCEPTS_FOR_C = 32
# The smallest C whose MAP is this share of the best is taken: the next is several times as slow.
_NEARLY_BEST = 0.98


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
    costs = np.ones(signs.shape, np.float32)
    grid = sorted(grid)
    scaled = [c * len(targets.labels) / len(owners) for c in grid]
    solver = PrincipalSvms(x, scaled[-1])
    held_out = _held_out(solver, signs, costs, targets.folds[owners], scaled)
    votes = [vote_shares(responses, owners) for responses in held_out]
    best = int(np.argmax([mean_average_precision(targets.labels, own) for own in votes]))
    *_, svms = solver.path(signs, costs, scaled[: best + 1])
    return Searched(solver.for_histograms(svms), grid[best], votes[best])


def search_detectors(
    x: np.ndarray, marks: np.ndarray, folds: np.ndarray, grid: Sequence[float]
) -> Detectors:
    """Fit each concept on the samples that were judged for it, with one C for all.

    Args:
        marks: (samples, concepts): 1 present, −1 absent, 0 not judged.
    """
    grid = sorted(grid)
    solver = PrincipalSvms(x, grid[-1])

    def precisions(block: np.ndarray, values: Sequence[float]) -> list[list[float]]:
        held_out = _held_out(solver, block, block != 0, folds, values)
        return [_precisions(block, responses) for responses in held_out]

    commonest = np.argsort(-(marks > 0).sum(0), kind="stable")
    some = marks[:, commonest[:: -(-len(commonest) // _CONCEPTS_FOR_C)]]
    maps = np.hstack([precisions(block, grid) for block in _blocks(some)]).mean(1)
    c = grid[np.argmax(maps >= _NEARLY_BEST * maps.max())]
    each = np.hstack([precisions(block, [c])[0] for block in _blocks(marks)])
    fitted = [solver.for_histograms(*solver.path(own, own != 0, [c])) for own in _blocks(marks)]
    svms = Linear(np.hstack([s.weights for s in fitted]), np.hstack([s.bias for s in fitted]))
    return Detectors(svms, c, each)


def _blocks(marks: np.ndarray) -> list[np.ndarray]:
    return np.array_split(marks, -(-marks.shape[1] // _CONCEPTS_AT_ONCE), axis=1)


def _precisions(marks: np.ndarray, responses: np.ndarray) -> list[float]:
    return [
        Ranking(own[own != 0] > 0, scores[own != 0]).average_precision()
        for own, scores in zip(marks.T, responses.T, strict=True)
    ]


def _held_out(
    solver: PrincipalSvms,
    signs: np.ndarray,
    costs: np.ndarray,
    folds: np.ndarray,
    grid: Sequence[float],
) -> Iterator[np.ndarray]:
    """Yield the out-of-fold responses (samples, classes) at each C."""
    names, folds = np.unique(folds, return_inverse=True)
    seen = np.hstack([costs * (folds != fold)[:, None] for fold in range(len(names))])
    for svms in solver.path(np.tile(signs, len(names)), seen, grid):
        responses = solver.responses(svms).reshape(len(folds), len(names), -1)
        yield responses[np.arange(len(folds)), folds]
