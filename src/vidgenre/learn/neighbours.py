"""Letting like videos inform each other."""

from __future__ import annotations

import numpy as np

from vidgenre.learn import likelihood
from vidgenre.learn.svm import Matrix

# From this cosine on, a neighbour is a copy of the video, which must not confirm its own guess.
SAME_VIDEO = 0.995
# Fewer videos tell less about a collection than the descriptions do.
LEAST_VIDEOS = 20
_NEAREST, _CANDIDATES, _ROWS_AT_ONCE, _SAMPLE = 10, 2000, 512, 1000


def informed(
    probabilities: np.ndarray,
    vectors: np.ndarray,
    series: np.ndarray,
    heard: np.ndarray,
    multi_label: bool,
    trained: bool = False,
) -> np.ndarray:
    """Return a collection's probabilities, each moved towards those of the videos most like it.

    Args:
        probabilities: the model's own, (videos, genres).
        vectors: (videos, width), of length 1, or 0 for a video with no embedding.
        series: int (videos,), equal for the episodes of one uploader or group; -1 for none.
        heard: whose own probabilities mean anything. The others stay, and inform nobody.
    """
    rows, result = np.flatnonzero(heard & vectors.any(1)), probabilities.copy()
    if len(rows) < LEAST_VIDEOS:
        return result
    logits, some = _logits(probabilities[rows], multi_label), slice(0, None, 1 + len(rows) // 2000)
    near, cosines = nearest(vectors[rows], vectors[rows[some]], _NEAREST)
    pull = np.einsum("nk,nkg->ng", cosines, logits[some][near])
    moved = logits + 0.4 * (pull - cosines.sum(1)[:, None] * logits) / (cosines.sum(1)[:, None] + 1)
    result[rows] = likelihood.probabilities(moved, multi_label)
    return result


def pulled(
    probabilities: np.ndarray, vectors: np.ndarray, labels: np.ndarray, multi_label: bool
) -> np.ndarray:
    """Return one series' probabilities, each moved towards the labels of the episodes like it.

    Args:
        labels: bool (videos, genres); all false for a video with no label.
    """
    rows = np.flatnonzero(labels.any(1))
    if not len(rows):
        return probabilities
    rows = rows[:: 1 + len(rows) // _CANDIDATES]
    near, cosines = nearest(vectors, vectors[rows], 3, np.inf)
    weights = np.clip((cosines - 0.3) / 0.3, 0, 1) ** 2
    votes = np.einsum("nk,nkg->ng", weights, labels[rows][near]) / (weights.sum(1)[:, None] + 0.5)
    moved = likelihood.probabilities(_logits(probabilities, multi_label) + 4 * votes, multi_label)
    return np.where(weights.any(1)[:, None], moved, probabilities)


def nearest(
    vectors: Matrix, among: Matrix, count: int, same: float = SAME_VIDEO
) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows of each vector's neighbours and their cosines, in no order.

    A cosine that is negative, or at least `same`, is given as 0.
    """
    rows, cosines = [], []
    for start in range(0, vectors.shape[0], _ROWS_AT_ONCE):
        found = vectors[start : start + _ROWS_AT_ONCE] @ among.T
        found = found if isinstance(found, np.ndarray) else found.toarray()
        far = np.where(found < same, -found.clip(0), 0)
        rows.append(np.argpartition(far, min(count, far.shape[1] - 1))[:, :count].copy())
        cosines.append(-np.take_along_axis(far, rows[-1], axis=1))
    return np.concatenate(rows), np.concatenate(cosines)


def reduced(embeddings: np.ndarray, directions: int = 48) -> np.ndarray:
    """Return one source's embeddings, centred, along their leading directions, at length 1."""
    centre = embeddings.mean(0)
    sample = embeddings[:: -(-len(embeddings) // _SAMPLE)] - centre
    values, vectors = np.linalg.eigh(sample @ sample.T)
    axes = (vectors / np.sqrt(values.clip(1e-4)))[:, values > 1e-4][:, -directions:].T @ sample
    short: np.ndarray = embeddings @ axes.T - centre @ axes.T
    short /= np.linalg.norm(short, axis=1, keepdims=True).clip(1e-12)
    return short


def _logits(probabilities: np.ndarray, multi_label: bool) -> np.ndarray:
    chances = np.clip(probabilities, 1e-9, 1 - 1e-9)
    logits: np.ndarray = np.log(chances / (1 - chances) if multi_label else chances)
    return logits
