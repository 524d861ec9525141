"""Which videos each person labels next. No two people are given the same one."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from vidgenre.library import listing, suggestions
from vidgenre.library.library import Library

BATCH = 24
# A browser asks about once a minute even from a tab in the background.
_RESERVED_FOR_S = 180


@dataclass
class _Batch:
    """The videos reserved for one person."""

    asked_s: float
    numbers: list[int] = field(default_factory=list)
    in_view: int | None = None

    def spare(self) -> list[int]:
        """Return those that can go to somebody else: not the first, nor the one in view."""
        return [number for number in self.numbers[1:] if number != self.in_view]


class ReviewQueue:
    """Hands out open videos in the order of `suggestions`. Any thread may call it."""

    def __init__(self, library: Library, clock: Callable[[], float] = time.monotonic) -> None:
        self._library, self._clock = library, clock
        self._batches: dict[str, _Batch] = {}
        self._random: set[int] = set()
        self._lock = threading.Lock()

    def count(self) -> int:
        return sum(
            self._library.count(labelled=False, skipped=False, status=s) for s in listing.READABLE
        )

    def batch(self, who: str, in_view: int | None = None) -> list[int]:
        """Return a person's videos, and reserve them for a few minutes more."""
        with self._lock:
            now_s = self._clock()
            own = self._batches.pop(who, _Batch(now_s))
            others = {n: b for n, b in self._batches.items() if now_s - b.asked_s < _RESERVED_FOR_S}
            self._batches = others | {who: own}
            own.asked_s, own.in_view = now_s, in_view
            if in_view is not None and in_view not in own.numbers:
                _put_first(in_view, own, others.values())
            own.numbers = self._still_open(own.numbers)
            if len(own.numbers) < BATCH:
                self._top_up(own)
            if len(own.numbers) < BATCH:
                self._share(own, list(others.values()))
            return list(own.numbers)

    def release(self, who: str) -> None:
        """Give a person's videos back, as they have turned to another list."""
        with self._lock:
            self._batches.pop(who, None)

    def drawn_at_random(self, who: str, numbers: Iterable[int]) -> list[int]:
        """Return those of a person's videos that chance chose, and not the model or the person."""
        with self._lock:
            own = self._batches[who].numbers if who in self._batches else []
            return [number for number in numbers if number in own and number in self._random]

    def _still_open(self, numbers: list[int]) -> list[int]:
        found = (one for one in self._library.records(numbers) if one.status in listing.READABLE)
        return [one.number for one in found if one.by != "person" and not one.skipped]

    def _top_up(self, own: _Batch) -> None:
        reserved = {number for batch in self._batches.values() for number in batch.numbers}
        with self._library.database.reading() as connection:
            looks = suggestions.next_looks(connection, BATCH - len(own.numbers), reserved)
        for number, at_random in looks.items():
            (self._random.add if at_random else self._random.discard)(number)
            own.numbers.append(number)

    def _share(self, own: _Batch, others: list[_Batch]) -> None:
        """When no video is free, take from the ends of the longest batches until they are even."""
        for batch in others:
            batch.numbers = self._still_open(batch.numbers)
        while givers := [b for b in others if len(b.numbers) > len(own.numbers) + 1 and b.spare()]:
            giver = max(givers, key=lambda batch: len(batch.numbers))
            own.numbers.append(giver.spare()[-1])
            giver.numbers.remove(own.numbers[-1])


def _put_first(number: int, own: _Batch, others: Iterable[_Batch]) -> None:
    """Give a person the video that they look at, as after an undo, unless another is on it."""
    for batch in others:
        if number in batch.spare():
            batch.numbers.remove(number)
        elif number in batch.numbers:
            return
    own.numbers.insert(0, number)
