"""The note in a sidecar that says which of its genres are ours, and how names are compared."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields

from vidgenre.errors import InputError
from vidgenre.inputs import genre_key

# Jellyfin splits a genre at "/", and Immich and digiKam nest tags there. This look-alike is inert.
_DIVISION_SLASH = "\u2215"


@dataclass(frozen=True, slots=True)
class Claim:
    """What an export put in a sidecar.

    Attributes:
        genres: the genres or tags that it added, as written.
        rejected: those that it once added and somebody took out. They are not put back.
        copied: people's keywords that it copied into a new tag list, which would have hidden them.
        field: the value that it gave `xmpDM:genre`, if any.
        elsewhere: those of `genres` that other programs' keyword lists already had.
    """

    genres: tuple[str, ...] = ()
    rejected: tuple[str, ...] = ()
    copied: tuple[str, ...] = ()
    field: tuple[str, ...] = ()
    elsewhere: tuple[str, ...] = ()

    def dumps(self) -> str:
        """Return the claim as one line of JSON, which survives any re-serialising of the XML."""
        return json.dumps({name: value for name, value in asdict(self).items() if value})

    @classmethod
    def loads(cls, text: str) -> Claim:
        """Undo `dumps`."""
        try:
            stored = json.loads(text)
            lists = [stored.get(field.name, []) for field in fields(cls)]
            if all(isinstance(v, list) and all(isinstance(n, str) for n in v) for v in lists):
                return cls(*map(tuple, lists))
        except (ValueError, AttributeError, RecursionError):
            pass
        raise InputError("vidgenre's note in it is damaged, so whose genres it holds is unknown")


def unsplittable(name: str) -> str:
    """Return a genre's name in a form that a server keeps in one piece."""
    return name.replace("/", _DIVISION_SLASH)


def key(name: str) -> str:
    """Return what is the same in all spellings of a name that a person would call the same."""
    return genre_key(name).replace(_DIVISION_SLASH, "/")


def without(names: Iterable[str], others: Iterable[str]) -> tuple[str, ...]:
    """Return the names that are not among `others`, in order and each once."""
    seen = {key(other) for other in others}
    kept = []
    for name in names:
        if key(name) not in seen:
            seen.add(key(name))
            kept.append(name)
    return tuple(kept)
