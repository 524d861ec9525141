"""What `vidgenre export` wrote into a sidecar, which is neither text nor a person's label."""

from __future__ import annotations

import json
from collections.abc import Iterable

from vidgenre.inputs.names import genre_key

EXPORT_NOTE = "vidgenre"
"""The element of an NFO that lists what `vidgenre export` put there."""

# Jellyfin splits a genre at "/", and Immich and digiKam nest tags there. This look-alike is inert.
_DIVISION_SLASH = "\u2215"


class Note:
    """The lists of names in an export's note.

    Attributes:
        damaged: there is a note but it cannot be read, so any genre in the file may be ours.
    """

    def __init__(self, text: str) -> None:
        try:
            stored = json.loads(text.strip() or "{}")
        except (ValueError, RecursionError):
            stored = None
        self.damaged = not isinstance(stored, dict)
        self._stored = stored if isinstance(stored, dict) else {}

    def names(self, *fields: str) -> list[str]:
        """Return the names that these fields list."""
        lists = (found for field in fields if isinstance(found := self._stored.get(field), list))
        return [name for names in lists for name in names if isinstance(name, str)]

    def theirs(self, genres: Iterable[str], *fields: str) -> tuple[str, ...]:
        """Return the genres that none of these fields claims."""
        return () if self.damaged else without(genres, self.names(*fields))


def without(names: Iterable[str], others: Iterable[str]) -> tuple[str, ...]:
    """Return the names that are not among `others`, however they are spelled."""
    unwanted = set(map(key, others))
    return tuple(name for name in names if key(name) not in unwanted)


def unsplittable(name: str) -> str:
    """Return a genre's name in a form that a server keeps in one piece."""
    return name.replace("/", _DIVISION_SLASH)


def key(name: str) -> str:
    """Return what is the same in all spellings of a name that a person would call the same."""
    return genre_key(name).replace(_DIVISION_SLASH, "/")
