"""The labels as they stand: the manifest's own, overlaid with the decisions in the store."""

from __future__ import annotations

import logging
import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from vidgenre.errors import InputError
from vidgenre.inputs import genre_key
from vidgenre.inputs.rows import Row
from vidgenre.inputs.text import tidy
from vidgenre.records import Example, Genre
from vidgenre.service.review.catalogue import Catalogue
from vidgenre.service.review.store import Store

log = logging.getLogger(__name__)

Names = tuple[str, ...]

_MOST_GENRES = 2000


class Labels:
    """Every change goes to the store first. Safe to call from several threads."""

    def __init__(self, catalogue: Catalogue, store: Store) -> None:
        self._catalogue, self._store, self._turn = catalogue, store, threading.RLock()
        self._genres: dict[str, Genre] = {}
        self._actions: dict[int, list[int]] = {}
        self._history: dict[int, dict[int, Names]] = defaultdict(dict)
        self._skipped: dict[int, None] = {}
        self._labelled = {
            number: entry.example.genres
            for number, entry in reversed(catalogue.items())
            if entry.example.genres
        }
        numbers, absent = {entry.key: number for number, entry in catalogue.items()}, set()
        for action, key, genres in store.decisions():
            if key in numbers:
                self._remember(action, numbers[key], genres)
            elif genres:
                absent.add(key)
        if absent:
            log.warning(
                "%d labelled videos are no longer in the collection. Their labels are kept, and "
                "count again if the files return under the same names.",
                len(absent),
            )

    def labelled(self) -> dict[int, Names]:
        """Return each labelled video's genres, the most recently changed last."""
        with self._turn:
            return dict(self._labelled)

    def skipped(self) -> list[int]:
        """Return the videos that were passed over and have no label, the latest last."""
        with self._turn:
            return list(self._skipped)

    def of(self, number: int) -> Names:
        return self._labelled.get(number, ())

    def is_open(self, number: int) -> bool:
        """Whether a video is neither labelled nor skipped."""
        with self._turn:
            return number not in self._labelled and number not in self._skipped

    def is_checked(self, number: int) -> bool:
        """Whether a video was looked at again after it had a label."""
        with self._turn:
            earlier = list(self._history.get(number, {}).values())
        return any([self._catalogue[number].example.genres, *earlier][:-1])

    def last_action(self) -> int | None:
        with self._turn:
            return next(reversed(self._actions), None)

    def examples(self) -> dict[int, Example]:
        """Return the labelled videos in the collection's order, with folds only if all have one."""
        labelled = self.labelled()
        found = {n: entry.example for n, entry in self._catalogue.items() if n in labelled}
        folded = all(example.fold for example in found.values())
        spelled = {names: self.spelled(names) for names in set(labelled.values())}
        return {
            number: replace(one, genres=spelled[labelled[number]], fold=one.fold if folded else "")
            for number, one in found.items()
        }

    def decide(self, decisions: Mapping[int, Sequence[str]]) -> int:
        """Label videos, or skip those with no genres, as one action. Return its number."""
        with self._turn:
            spelled = {number: self.spelled(names) for number, names in decisions.items()}
            action = self._store.add_action({self._catalogue[n].key: g for n, g in spelled.items()})
            for number, genres in spelled.items():
                self._remember(action, number, genres)
            return action

    def undo(self, action: int) -> list[int]:
        """Take an action back, and return its videos; none if there is no such action."""
        with self._turn:
            if action not in self._actions:
                return []
            self._store.remove_action(action)
            numbers = self._actions.pop(action)
            for number in numbers:
                del self._history[number][action]
                self._settle(number)
            return numbers

    def genres(self) -> list[Genre]:
        with self._turn:
            return list(self._genres.values())

    def offer(self, genres: Iterable[Genre]) -> None:
        """Offer these genres, those added in the page, and any others that a label uses."""
        with self._turn:
            given = [entry.example.genres for entry in self._catalogue.values()]
            given += [names for own in self._history.values() for names in own.values()]
            used = dict.fromkeys(name for names in given for name in names)
            for genre in (*genres, *self._store.genres(), *map(Genre, used)):
                self._genres.setdefault(genre_key(genre.name), genre)

    def add_genre(self, name: str, description: str) -> Genre:
        """Add a genre, or return the one that differs from it only in spelling."""
        genre = Genre(tidy(name), tidy(description))
        if Row(Path(), "", {"genre": genre.name}).items("genre") != (genre.name,):
            raise InputError(
                f"A manifest cannot hold the genre {name!r}: '|' separates genres, and the likes "
                "of 'N/A' mean none. Choose another name."
            )
        with self._turn:
            if genre_key(genre.name) not in self._genres:
                if len(self._genres) >= _MOST_GENRES:
                    raise InputError(f"There are {_MOST_GENRES} genres already. Use one of them.")
                self._store.add_genre(genre)
            return self._genres.setdefault(genre_key(genre.name), genre)

    def spelled(self, names: Iterable[str]) -> Names:
        """Return the names as the list of genres spells them, each once."""
        found = {name: self._genres.get(genre_key(name)) for name in names}
        if unknown := [name for name, genre in found.items() if genre is None]:
            raise InputError(f"There is no genre {unknown[0]!r}. Add it first.")
        return tuple(dict.fromkeys(genre.name for genre in found.values() if genre))

    def _remember(self, action: int, number: int, genres: Names) -> None:
        self._actions.setdefault(action, []).append(number)
        self._history[number][action] = genres
        self._settle(number)

    def _settle(self, number: int) -> None:
        given = [self._catalogue[number].example.genres, *self._history[number].values()]
        self._labelled.pop(number, None)
        self._skipped.pop(number, None)
        if latest := next(filter(None, reversed(given)), None):
            self._labelled[number] = latest
        elif self._history[number]:
            self._skipped[number] = None
