"""A library's genres: the model's list under people's edits.

Labels and answers keep the names that they were given. The edits made since then are applied
when they are shown, so undoing an edit only has to forget it.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from vidgenre.inputs import genre_key
from vidgenre.library.database import Connection, column, note
from vidgenre.library.entries import Names
from vidgenre.records import Genre

key_of = lru_cache(16384)(genre_key)


@dataclass(frozen=True, slots=True)
class Edit:
    """`value` is the description for `add` and `describe`, else the name that replaces `name`."""

    action: int
    kind: str
    name: str
    value: str

    @property
    def replaces(self) -> bool:
        return self.kind in ("rename", "merge", "delete")


class Vocabulary:
    """The genres as one transaction sees them."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        rows = connection.execute("SELECT * FROM genre_edits ORDER BY action, rowid")
        self.edits = [Edit(*row) for row in rows]
        self.last_edit = max((edit.action for edit in self.edits), default=0)
        self._renamed: dict[tuple[str, int], str] = {}

    @cached_property
    def listed(self) -> dict[str, Genre]:
        """The model's genres and the added ones, by key."""
        found = self.edited(Genre(*one) for one in note(self._connection, "listed", []))
        learned = note(self._connection, "learned", {"genres": [], "edited": 0})
        for name, description, parent in learned["genres"]:
            if now := self._follow(name, learned["edited"]):
                found.setdefault(key_of(now), Genre(now, description, parent))
        return found

    @cached_property
    def genres(self) -> dict[str, Genre]:
        """The listed genres and any others that a label uses, by key."""
        found = dict(self.listed)
        query = """SELECT genres FROM tallies WHERE "by" = 'person' AND videos"""
        for names in column(self._connection, query):
            for name in json.loads(names):
                found.setdefault(key_of(name), Genre(name))
        return found

    def edited(self, genres: Iterable[Genre]) -> dict[str, Genre]:
        """Apply every edit to a list."""
        found = {key_of(genre.name): genre for genre in genres}
        for edit in self.edits:
            key = key_of(edit.name)
            if edit.kind == "add":
                found.setdefault(key, Genre(edit.name, edit.value))
            elif edit.kind == "describe":
                found[key] = replace(found.get(key, Genre(edit.name)), description=edit.value)
            elif key in found:
                found = _without(found, key, edit.value)
        return found

    def described(self, genres: Sequence[Genre]) -> list[Genre]:
        """Return the list for a model without labels.

        An added genre joins it only once it is described, so that a slip of the pen draws no video.
        """
        names = self.names([genre.name for genre in genres], 0)
        keys = set(map(key_of, (*names, *self.descriptions(0))))
        return [genre for key, genre in self.edited(genres).items() if key in keys]

    def descriptions(self, since: int) -> dict[str, str]:
        """Return the descriptions that were written after an action, by their genres' names now."""
        return {
            name: self.listed[key_of(name)].description
            for edit in self.edits
            if edit.kind == "describe" and edit.action > since
            for name in self.names([edit.name], edit.action)
            if self.listed.get(key_of(name), Genre("")).description
        }

    def names(self, names: Iterable[str], given_at: int) -> Names:
        """Return what names given at an action are called now. 0 is for a file's or a model's."""
        now = (self._now(name, given_at) for name in names)
        return tuple(dict.fromkeys(filter(None, now)))

    def scores(self, scores: Mapping[str, float], given_at: int) -> dict[str, float]:
        """Return a model's scores under the present names; merged genres add up."""
        found: dict[str, float] = {}
        for name, score in scores.items():
            if now := self._now(name, given_at):
                found[now] = min(1.0, found.get(now, 0.0) + score)
        return found

    def with_descendants(self, name: str) -> set[str]:
        keys, size = {key_of(name)}, 0
        while len(keys) > size:
            size = len(keys)
            keys |= {key for key, genre in self.listed.items() if key_of(genre.parent) in keys}
        return keys

    def _now(self, name: str, given_at: int) -> str:
        if (name, given_at) not in self._renamed:
            now = self._follow(name, given_at)
            listed = self.listed.get(key_of(now))
            self._renamed[name, given_at] = listed.name if listed else now
        return self._renamed[name, given_at]

    def _follow(self, name: str, given_at: int) -> str:
        if not given_at:  # Of unknown age: a name that was taken up again means the newer genre.
            for edit in self.edits:
                made = {"add": edit.name, "rename": edit.value}.get(edit.kind, "")
                given_at = edit.action if key_of(made) == key_of(name) else given_at
        for edit in self.edits:
            if edit.action > given_at and edit.replaces and key_of(edit.name) == key_of(name):
                name = edit.value
        return name


def _without(genres: dict[str, Genre], key: str, successor: str) -> dict[str, Genre]:
    """Rename a genre, merge it into a listed one, or with no successor delete it."""
    gone, found = genres[key], {}
    merged = key_of(successor) != key and key_of(successor) in genres
    # A genre merged into its own descendant must not leave a cycle of parents.
    ancestor = genres.get(key_of(successor)) if merged else None
    while ancestor and ancestor is not gone:
        ancestor = genres.get(key_of(ancestor.parent))
    new_parent = successor if successor and not ancestor else gone.parent
    for genre in genres.values():
        if genre is gone:
            if merged or not successor:
                continue
            genre = replace(genre, name=successor)
        elif key_of(genre.parent) == key:
            genre = replace(genre, parent=new_parent)
        found[key_of(genre.name)] = genre
    return found
