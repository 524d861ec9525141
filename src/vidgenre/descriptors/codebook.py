"""A channel's codebook: an optional PCA, the k-means words, and the kernel's width."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vidgenre.descriptors.kmeans import kmeans, neighbour_distances
from vidgenre.errors import InputError
from vidgenre.store.files import digest

log = logging.getLogger(__name__)

CODEBOOK_WORDS = 4096
MIN_WORDS = 2  # sigma is a distance between words
MIN_DESCRIPTORS_PER_WORD = 4
MIN_VARIANCE_SHARE = 1e-6  # of the first component's; less than that is rounding error


@dataclass(frozen=True, eq=False)
class Codebook:
    """What turns a channel's descriptors into words. The arrays are C-contiguous float32.

    Codebooks with the same content are equal, and are hashed only once.

    Attributes:
        words: (words, dimensions).
        sigma: the mean distance from a word to its nearest other word.
        projection: PCA's orthonormal axes (dimensions, descriptor values), or None. A
            descriptor is compared with the words as `projection @ descriptor`. PCA's mean
            would shift both alike, so it is not subtracted.
    """

    words: np.ndarray
    sigma: float
    projection: np.ndarray | None = None

    @cached_property
    def checksum(self) -> str:
        return digest(*(array.tobytes() for array in self.to_arrays().values()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Codebook) and self.checksum == other.checksum

    def __hash__(self) -> int:
        return hash(self.checksum)

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {"words": self.words, "sigma": np.array([self.sigma])}
        return arrays if self.projection is None else arrays | {"projection": self.projection}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Codebook:
        return cls(arrays["words"], arrays["sigma"].item(), arrays.get("projection"))


def fit_codebook(
    descriptors: np.ndarray,
    words: int = CODEBOOK_WORDS,
    *,
    dimensions: int | None = None,
    name: str = "descriptors",
    seed: int = 0,
    device: str = "cpu",
) -> Codebook:
    """Fit a codebook to a sample of `descriptors` (patches, values).

    Args:
        words: how many to find. With too few distinct descriptors there are fewer, which is logged.
        dimensions: what PCA reduces the descriptors to, at most; None for no PCA.
        name: the channel, for messages.

    Raises:
        InputError: there are too few distinct descriptors for even two words.
    """
    if words < MIN_WORDS:
        raise InputError(f"{name}: a codebook needs at least {MIN_WORDS} words, not {words}.")
    points, weights = _distinct(descriptors)
    count = _affordable_words(words, len(points), name)
    projection = None
    if dimensions is not None:
        projection = _principal_axes(points, weights, dimensions, name)
        points = points @ projection.T
    # Distances come from dot products, which lose less to rounding near the origin.
    mean = points.mean(axis=0)
    points -= mean
    centres = kmeans(points, weights, count, seed, device)
    return Codebook(centres + mean, float(neighbour_distances(centres, device).mean()), projection)


def _distinct(descriptors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct rows and their counts. Still pictures and silence repeat theirs."""
    rows = np.ascontiguousarray(descriptors, np.float32)
    if not rows.size:
        return rows, np.zeros(len(rows), int)
    as_bytes = rows.view(np.dtype((np.void, rows[0].nbytes))).ravel()
    distinct, counts = np.unique(as_bytes, return_counts=True)
    return distinct.view(np.float32).reshape(len(distinct), -1), counts


def _affordable_words(wanted: int, distinct: int, name: str) -> int:
    count = min(wanted, distinct // MIN_DESCRIPTORS_PER_WORD)
    if count < MIN_WORDS:
        raise InputError(
            f"{name}: a codebook needs at least {MIN_WORDS * MIN_DESCRIPTORS_PER_WORD} distinct "
            f"descriptors, and this collection gives {distinct}. Its media may be blank, silent "
            "or tiny. Add videos, or leave this channel out."
        )
    if count < wanted:
        log.warning(
            "%s: only %d distinct descriptors, so the codebook has %d words, not %d.",
            *(name, distinct, count, wanted),
        )
    return count


def _principal_axes(
    points: np.ndarray, weights: np.ndarray, dimensions: int, name: str
) -> np.ndarray:
    """Return up to `dimensions` axes as rows, leaving out any along which nothing varies."""
    shares = (weights / weights.sum()).astype(np.float32)
    spread = points - shares @ points
    spread *= np.sqrt(shares)[:, None]
    variances, axes = np.linalg.eigh((spread.T @ spread).astype(np.float64))
    rank = int(np.sum(variances > MIN_VARIANCE_SHARE * variances[-1]))
    if rank < dimensions:
        log.info(
            "%s: the descriptors span %d dimensions, so PCA keeps those and not %d. "
            "Grey pictures span at most 128.",
            *(name, rank, dimensions),
        )
    return np.ascontiguousarray(axes.T[::-1][: min(rank, dimensions)], np.float32)
