"""The numbers behind an evaluation's charts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vidgenre.learn.metrics import top_is_right

_MOST_GENRES, _MOST_PAIRS, _MOST_POINTS = 40, 8, 200


@dataclass(frozen=True)
class Confusion:
    """Labels against top genres.

    Attributes:
        names: the genres shown: all that occur, or those most often confused if there are many.
        counts: a row a label and a column a top genre, then a last column for those not shown.
        hidden: how many genres are not shown.
        pairs: the commonest mistakes, as (label, top genre, videos).
    """

    names: list[str]
    counts: list[list[int]]
    hidden: int
    pairs: list[tuple[str, str, int]]


def confusion(labels: np.ndarray, probabilities: np.ndarray, names: Sequence[str]) -> Confusion:
    """Count a right answer once, and a wrong one against each of the video's labels."""
    top, right = probabilities.argmax(1), top_is_right(labels, probabilities)
    rows, missed = np.nonzero(labels & ~right[:, None])
    wrong = Counter(zip(missed.tolist(), top[rows].tolist(), strict=True))
    cells = wrong + Counter((genre, genre) for genre in top[right].tolist())
    trouble = np.bincount(np.append(missed, top[rows]), minlength=len(names))
    occurring = sorted({genre for cell in cells for genre in cell})
    shown = sorted(sorted(occurring, key=lambda genre: -trouble[genre])[:_MOST_GENRES])
    places = {genre: place for place, genre in enumerate(shown)}
    counts = np.zeros((len(shown), len(shown) + 1), int)
    for (label, guess), count in cells.items():
        if label in places:
            counts[places[label], places.get(guess, -1)] += count
    return Confusion(
        [names[genre] for genre in shown],
        counts.tolist(),
        len(occurring) - len(shown),
        [(names[a], names[b], count) for (a, b), count in wrong.most_common(_MOST_PAIRS)],
    )


def precision_curve(confidence: np.ndarray, right: np.ndarray) -> list[tuple[float, float]]:
    """Return (share accepted, precision) as the threshold falls. Equals are accepted together."""
    order = np.argsort(-confidence, kind="stable")
    ranked = confidence[order]
    ends = np.flatnonzero(np.append(ranked[1:] < ranked[:-1], True))
    ends = ends[np.unique(np.linspace(0, len(ends) - 1, _MOST_POINTS).round().astype(int))]
    precisions = np.cumsum(right[order])[ends] / (ends + 1)
    return list(zip(((ends + 1) / len(order)).tolist(), precisions.tolist(), strict=True))
