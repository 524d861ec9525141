"""Choosing which videos to label: those that stand for many that no labelled video resembles."""

from __future__ import annotations

import heapq

import numpy as np

# Likeness is held for every pair of this many videos; a larger collection is sampled in rounds.
_POOL = 3000
_PICKS_A_ROUND = _POOL // 4
_CHUNK = 2000


def covering(vectors: np.ndarray, known: np.ndarray, weights: np.ndarray, count: int) -> list[int]:
    """Pick `count` rows, each the one that adds most to the weighted cover of all the rows.

    A row is covered as far as it is like its nearest known or picked row. The sum is submodular
    (facility location), so every prefix of the greedy list is a good choice too.

    Args:
        vectors: float32 (videos, dimensions), of length 1.
        known: the same for the videos that have a label already.
        weights: (videos,), how much it matters to cover each.
    """
    random, picked = np.random.default_rng(0), list[int]()
    left, cover = np.ones(len(vectors), bool), _nearest(vectors, known)
    count = min(count, len(vectors))
    while len(picked) < count:
        pool, wanted = np.flatnonzero(left), count - len(picked)
        if len(pool) > _POOL:
            pool, wanted = random.choice(pool, _POOL, replace=False), min(wanted, _PICKS_A_ROUND)
        new = pool[_greedy(vectors[pool], cover[pool], weights[pool], wanted)]
        picked += new.tolist()
        left[new] = False
        if len(picked) < count:
            cover = np.maximum(cover, _nearest(vectors, vectors[new]))
    return picked


def _likeness(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    cosines: np.ndarray = a @ b.T
    return cosines.clip(0, out=cosines)


def _nearest(vectors: np.ndarray, known: np.ndarray) -> np.ndarray:
    cover = np.zeros(len(vectors), np.float32)
    for rows in (slice(start, start + _CHUNK) for start in range(0, len(vectors), _CHUNK)):
        for start in range(0, len(known), _CHUNK):
            near = _likeness(vectors[rows], known[start : start + _CHUNK]).max(1)
            cover[rows] = np.maximum(cover[rows], near)
    return cover


def _greedy(vectors: np.ndarray, cover: np.ndarray, weights: np.ndarray, count: int) -> list[int]:
    """Gains only fall, so one that is still the largest once refreshed needs no rival refreshed."""
    likeness, picked = _likeness(vectors, vectors), list[int]()

    def loss(row: int) -> float:
        return -round(float(np.maximum(likeness[row] - cover, 0) @ weights), 5)

    queue = sorted((loss(row), row) for row in range(len(vectors)))
    while len(picked) < count:
        _, row = heapq.heappop(queue)
        fresh = (loss(row), row)
        if queue and fresh > queue[0]:
            heapq.heappush(queue, fresh)
        else:
            picked.append(row)
            cover = np.maximum(cover, likeness[row])
    return picked
