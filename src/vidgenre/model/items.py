"""What labelled parts show of a recording's items: how long they last, and in what order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, product
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from vidgenre.records import Video

_LEAST_ITEMS = 3
_TOUCHING_S = 3.0


@dataclass(frozen=True)
class Items:
    """What a timeline expects of items. Genres are given by their columns.

    Attributes:
        lengths_s: each genre of which enough items were seen, with their median length.
        successions: a genre, another, and how often an item of the second followed the first.
    """

    lengths_s: tuple[tuple[int, float], ...] = ()
    successions: tuple[tuple[int, int, int], ...] = ()

    def renumbered(self, columns: np.ndarray) -> Items:
        """Return the same for another list of genres, given each one's new column or -1.

        Genres that become one keep the shortest of their lengths, which rules out no item.
        """
        lengths_s: dict[int, float] = {}
        counts: Counter[tuple[int, int]] = Counter()
        new = {old: column for old, column in enumerate(columns.tolist()) if column >= 0}
        for old, length_s in sorted(self.lengths_s, key=itemgetter(1)):
            if old in new:
                lengths_s.setdefault(new[old], length_s)
        for first, second, count in self.successions:
            if first in new and second in new:
                counts[new[first], new[second]] += count
        return _items(lengths_s, counts)

    def updated(self, later: Items) -> Items:
        """Add what later labels show. They may be the same labels, so counts are not summed."""
        ours, theirs = (Counter({(a, b): n for a, b, n in x.successions}) for x in (self, later))
        return _items(dict(self.lengths_s) | dict(later.lengths_s), ours | theirs)


def _items(lengths_s: Mapping[int, float], counts: Mapping[tuple[int, int], int]) -> Items:
    successions = tuple((a, b, count) for (a, b), count in sorted(counts.items()) if a != b)
    return Items(tuple(sorted(lengths_s.items())), successions)


class _Stretch(NamedTuple):
    file: str
    start_s: float
    end_s: float
    columns: tuple[int, ...]


def items_of(videos: Sequence[Video], labels: np.ndarray) -> Items:
    """Measure the items among labelled videos. An item is a run of parts with the same genres."""
    lengths_s: dict[int, list[float]] = {}
    successions: Counter[tuple[int, int]] = Counter()
    for chain in _chains(videos, labels):
        runs = [list(run) for _, run in groupby(chain, lambda part: part.columns)]
        # An item counts only if it borders on another, since a lone part may be a mere excerpt.
        items = [run[0]._replace(end_s=run[-1].end_s) for run in runs if len(runs) > 1]
        for item in items:
            for column in item.columns:
                lengths_s.setdefault(column, []).append(item.end_s - item.start_s)
        for one, following in pairwise(items):
            successions.update(product(one.columns, following.columns))
    often = {column: own for column, own in lengths_s.items() if len(own) >= _LEAST_ITEMS}
    return _items({column: float(np.median(own)) for column, own in often.items()}, successions)


def _chains(videos: Sequence[Video], labels: np.ndarray) -> Iterator[list[_Stretch]]:
    """Yield the labelled parts of each file in order, and begin anew wherever they do not touch."""
    parts = sorted(
        _Stretch(str(video.path or video.transcript), *video.part, tuple(row.nonzero()[0].tolist()))
        for video, row in zip(videos, labels, strict=True)
        if video.end_s is not None
    )
    chain: list[_Stretch] = []
    for part in parts:
        if chain and (
            chain[-1].file != part.file or abs(part.start_s - chain[-1].end_s) > _TOUCHING_S
        ):
            yield chain
            chain = []
        chain.append(part)
    yield chain
