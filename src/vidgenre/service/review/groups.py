"""The groups of `discover`, kept ready: finding them takes seconds in a large collection."""

from __future__ import annotations

import threading
from contextlib import suppress
from dataclasses import replace
from itertools import compress

from vidgenre.errors import InputError
from vidgenre.library import Group, Library
from vidgenre.library.answers import Selection
from vidgenre.library.database import read_state
from vidgenre.library.discover import SMALLEST
from vidgenre.library.videos import NUMBER_BITS, Contents
from vidgenre.store.files import digest

# So many groups can still be opened after newer ones have taken their place.
_REMEMBERED = 500


class Groups:
    """Finds the groups again when the model's answers change. A label only takes its video out."""

    def __init__(self, library: Library) -> None:
        self._library, self._turn = library, threading.Lock()
        self._found_in: object = None
        self._groups: list[Group] = []
        self._labelled_then: set[int] = set()
        self._offered: dict[int, tuple[int, ...]] = {}

    def renew(self) -> None:
        """Find them now, ahead of any request."""
        with self._turn:
            self._found_in = None
        with suppress(InputError):  # The recipe has no embeddings, as a request will be told.
            self._current()

    def listed(self) -> dict[int, Group]:
        """Return the groups that labelling has not used up, each under a lasting number."""
        listed = {n: one for n, one in self._current().items() if one.size >= SMALLEST}
        earlier = [pair for pair in self._offered.items() if pair[0] not in listed]
        self._offered = dict(earlier[-_REMEMBERED:]) | {n: one.numbers for n, one in listed.items()}
        return listed

    def videos(self, number: int) -> tuple[int, ...]:
        """Return a group's videos as it was last listed.

        Making it a genre, or retraining, may dissolve it while somebody is still looking at it.
        """
        if number not in self._offered:
            self.listed()
        return self._offered.get(number, ())

    def _current(self) -> dict[int, Group]:
        with self._turn:
            with self._library.database.reading() as connection:
                labelled = set(Selection(connection, by="person").numbers())
                scans = read_state(connection, Contents).scans
                all_read = not Selection(connection, status="waiting").count()
            # Another process may have chosen another model, or synced.
            state = self._library.models.in_use(), scans, all_read
            if state != self._found_in:
                self._groups, self._labelled_then = self._library.discover(), labelled
                self._found_in = state
            done = labelled - self._labelled_then
            return {_number(group): _without(group, done) for group in self._groups}


def _number(group: Group) -> int:
    """Return a number that only a group of the same videos has."""
    return int(digest(*map(str, sorted(group.numbers))), 16) % (1 << NUMBER_BITS)


def _without(group: Group, numbers: set[int]) -> Group:
    kept = [number not in numbers for number in group.numbers]
    return replace(
        group,
        ids=tuple(compress(group.ids, kept)),
        numbers=tuple(compress(group.numbers, kept)),
        records=tuple(compress(group.records, kept)),
    )
