"""The numbers behind an evaluation's charts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vidgenre.evaluation.thresholds import ThresholdRow

_MOST_GENRES, _MOST_PAIRS = 40, 8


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


def confusion(
    labels: np.ndarray, probabilities: np.ndarray, right: np.ndarray, names: Sequence[str]
) -> Confusion:
    """Count a right answer once, and a wrong one against each of the video's labels."""
    top = probabilities.argmax(1)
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


def lowest_reaching(rows: Sequence[ThresholdRow], precision: float) -> ThresholdRow | None:
    """Return the threshold that accepts the most videos at a precision; None if none reaches it."""
    reaching = (row for row in rows if (row.precision or 0) >= precision)
    return max(reaching, key=lambda row: (row.accepted, row.threshold), default=None)
