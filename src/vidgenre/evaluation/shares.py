"""The share of answers that are right, and its 95% interval where videos come in groups."""

from __future__ import annotations

import numpy as np

from vidgenre.learn.intervals import exact_interval
from vidgenre.model.training_set import TrainingSet

Interval = tuple[float, float]


def share_right(given: np.ndarray, right: np.ndarray) -> float | None:
    """Return the share of the given genres that are right, or None if none is given."""
    return float((given & right).sum() / given.sum()) if given.any() else None


def share_interval(given: np.ndarray, right: np.ndarray, groups: np.ndarray) -> Interval | None:
    """Return the 95% interval of `share_right`, or None if no genre is given.

    Args:
        given, right: bool, (videos,) or (videos, genres).
        groups: int (videos,), from `independent_groups`.
    """
    share = share_right(given, right)
    return None if share is None else grouped_interval(share, groups[np.nonzero(given)[0]])


def grouped_interval(share: float, groups: np.ndarray) -> Interval:
    """Return the 95% interval of a share of answers, given the group of each answer.

    A group's answers are taken to be right or wrong together. That is the worst case, and a
    sample with few mistakes cannot rule it out.
    """
    sizes = np.bincount(groups)
    # Kish's effective sample size: so many lone answers would give a share that varies as much.
    worth = float(sizes.sum() ** 2 / (sizes**2).sum())
    return exact_interval(share * worth, worth)


def independent_groups(collection: TrainingSet) -> np.ndarray:
    """Number the sets of videos that intervals take to be independent of each other.

    If all are of one uploader or group, the result is about that one, and only copies are tied.
    """
    groups = collection.groups
    return groups if (groups != groups[0]).any() else collection.copies
