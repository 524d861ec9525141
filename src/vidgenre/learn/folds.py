"""Folds that keep related videos together and spread every genre as evenly as that allows."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

FOLDS = 5


def link_groups(keys: Sequence[Iterable[Hashable]]) -> np.ndarray:
    """Number the groups of items, where items that share any key, even indirectly, are one."""
    parent = list(range(len(keys)))

    def root(item: int) -> int:
        while parent[item] != item:
            parent[item] = parent[parent[item]]
            item = parent[item]
        return item

    first: dict[Hashable, int] = {}
    for item, own in enumerate(keys):
        for key in own:
            low, high = sorted((root(item), root(first.setdefault(key, item))))
            parent[high] = low
    return np.unique([root(item) for item in range(len(keys))], return_inverse=True)[1]


def grouped_folds(labels: np.ndarray, groups: np.ndarray, count: int = FOLDS) -> np.ndarray:
    """Return a fold for each item, numbered from 0; fewer than `count` if there are fewer groups.

    Groups are placed largest first, each in the fold that so far has least of its genres.

    Args:
        labels: bool (items, genres).
        groups: int (items,).
    """
    members = np.unique(groups, return_inverse=True)[1]
    held = np.zeros((members.max() + 1, labels.shape[1]))
    np.add.at(held, members, labels)
    shares = held / np.maximum(held.sum(0), 1)
    sizes = np.bincount(members)
    order = np.random.default_rng(0).permutation(len(held))
    order = order[np.argsort(-shares[order].max(1), kind="stable")]

    filled = np.zeros((min(count, len(held)), labels.shape[1]))
    items = np.zeros(len(filled))
    fold_of = np.empty(len(held), dtype=int)
    for group in order:
        fold = np.lexsort((items, (filled @ shares[group]).round(12)))[0]
        fold_of[group] = fold
        filled[fold] += shares[group]
        items[fold] += sizes[group]
    return fold_of[members]
