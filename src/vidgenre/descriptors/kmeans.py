"""Lloyd's k-means with exact Euclidean nearest neighbours."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from vidgenre.descriptors.products import Product, to_tensor

if TYPE_CHECKING:
    import torch

MAX_ROUNDS = 20
MIN_GAIN = 0.002  # the share of the squared error that a round must remove to earn another


def kmeans(
    points: np.ndarray, weights: np.ndarray, count: int, seed: int, device: str
) -> np.ndarray:
    """Cluster distinct float32 `points` (points, values) into `count` centres.

    `weights` (points,) says how often each occurred. Centres start at randomly chosen points.
    """
    from scipy import sparse

    centres = points[np.random.default_rng(seed).choice(len(points), count, replace=False)]
    rows = _with_ones(points, device)
    lengths = np.vecdot(points, points)
    weights = weights.astype(np.float32)
    last_error = np.inf
    for _ in range(MAX_ROUNDS):
        nearest = np.concatenate([_argmax(block) for block in _closeness(rows, centres, device)])
        chosen = centres[nearest]
        errors = lengths - 2 * np.vecdot(points, chosen) + np.vecdot(chosen, chosen)
        members = sparse.csr_array(
            (weights, (nearest, np.arange(len(points)))), shape=(count, len(points))
        )
        sizes = members.sum(axis=1)
        centres = (members @ points) / np.maximum(sizes, 1)[:, None]
        empty = np.flatnonzero(sizes == 0)
        centres[empty] = points[np.argsort(-errors, kind="stable")[: len(empty)]]
        error = float(np.sum(weights * errors, dtype=np.float64))
        if error >= (1 - MIN_GAIN) * last_error:
            break
        last_error = error
    return centres


def neighbour_distances(centres: np.ndarray, device: str) -> np.ndarray:
    """Return the distance from each of two or more `centres` to its nearest other one."""
    nearest = []
    start = 0
    for block in _closeness(_with_ones(centres, device), centres, device):
        block.diagonal(start).fill_(-np.inf)
        nearest.append(_argmax(block))
        start += len(block)
    return np.linalg.norm(centres - centres[np.concatenate(nearest)], axis=1)


def _with_ones(points: np.ndarray, device: str) -> torch.Tensor:
    return to_tensor(np.pad(points, ((0, 0), (0, 1)), constant_values=1), device)


def _closeness(rows: torch.Tensor, centres: np.ndarray, device: str) -> Iterator[torch.Tensor]:
    """Yield blocks of p·c - |c|²/2, which is largest for the centre c nearest to the point p."""
    matrix = np.column_stack([centres, -np.vecdot(centres, centres) / 2])
    return Product(to_tensor(matrix, device)).blocks(rows)


def _argmax(block: torch.Tensor) -> np.ndarray:
    # NumPy's uses vector instructions, and is ten times as fast as PyTorch's.
    return block.numpy().argmax(axis=1) if block.is_cpu else block.argmax(dim=1).cpu().numpy()
