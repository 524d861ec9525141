"""Which term of a vocabulary a label means: by its name, its id or a synonym."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cache, lru_cache

from vidgenre.errors import InputError
from vidgenre.inputs.names import genre_key
from vidgenre.inputs.rows import split_cell
from vidgenre.records import Example, Genre

key_of = lru_cache(16384)(genre_key)

_ID_HEADING = re.compile(r"\s*genre[\s_-]*ids?\s*", re.IGNORECASE)


@lru_cache(16384)
def loose_key(name: str) -> str:
    """Return what is also equal for numbers that a spreadsheet respells, as it does 01 or 2.50."""
    key = key_of(name)
    is_number = re.fullmatch(r"\d{1,15}([.,]\d{1,15})?", key, re.ASCII)
    return f"{Decimal(key.replace(',', '.')).normalize():f}" if is_number else key


def id_key(id: str) -> str:
    """Return what is equal for the spellings of an id. Browsers show http addresses as https."""
    return re.sub("^https:", "http:", key_of(id)).rstrip("/")


def ids_of(genres: Iterable[Genre]) -> tuple[str, ...]:
    """Return a record's `genre_ids`: "" for a genre without an id, and none if all are without."""
    ids = tuple(genre.id for genre in genres)
    return ids if any(ids) else ()


def is_id_heading(heading: str) -> bool:
    return bool(_ID_HEADING.fullmatch(heading))


def ids_in(cells: Mapping[str, str]) -> tuple[str, ...]:
    """Return the ids in a row's column `genre_ids`, given its cells by their headings."""
    cell = next((cell for heading, cell in cells.items() if is_id_heading(heading)), "")
    typed = "|".join(split_cell(cell.strip(), "|"))
    return tuple(filter(None, map(str.strip, re.split(r"[|;]|,\s", typed))))


def _short(id: str) -> str:
    """Return the end of an address or a prefixed code, which is how people often quote it."""
    return re.split("[/#:]", id.rstrip("/"))[-1]


def _full_ids(genre: Genre) -> tuple[str, ...]:
    return genre.id, genre.id and f"{genre.scheme}:{genre.id}"


def _narrower(genre: Genre) -> Iterable[str]:
    return genre.narrower


def _short_narrower(genre: Genre) -> list[str]:
    return [_short(one) for one in genre.narrower if re.search(r"\d$", one)]


# What a label may give, the surest first: each genre's texts, and how texts are compared.
_WAYS: tuple[tuple[Callable[[Genre], Iterable[str]], Callable[[str], str]], ...] = (
    (lambda genre: [genre.name], key_of),
    (_full_ids, id_key),
    (lambda genre: genre.other_names, key_of),
    (_narrower, id_key),
    (lambda genre: [_short(genre.id)], loose_key),
    (_short_narrower, loose_key),
)


class GenreFinder:
    """Finds the genres of a list. A term below the list's depth counts as its ancestor."""

    def __init__(self, genres: Sequence[Genre]) -> None:
        self._genres = genres
        self._index = cache(self._indexed)
        self.has_ids = any(genre.id for genre in genres)

    def _indexed(self, way: int) -> dict[str, list[int]]:
        (texts, key), found = _WAYS[way], dict[str, list[int]]()
        for place, genre in enumerate(self._genres):
            for one in set(map(key, filter(None, texts(genre)))):
                found.setdefault(one, []).append(place)
        return found

    def candidates(self, label: str, *, below_depth: bool = True) -> list[int]:
        """Return the places of the genres that a label could mean."""
        for way, (texts, key) in enumerate(_WAYS):
            if texts in (_narrower, _short_narrower) and not below_depth:
                continue
            if found := self._index(way).get(key(label)):
                return found
        # A code such as "medtop:01000000" abbreviates the address of its vocabulary.
        code = re.fullmatch(r"[a-z][\w-]*:(\d{4,})", label.strip())
        return self.candidates(code[1], below_depth=below_depth) if code else []

    def find(self, label: str) -> int | None:
        """Return the place of the genre that a label means.

        Raises:
            InputError: it could mean several.
        """
        found = [self._genres[place] for place in self.candidates(label)]
        if len(found) > 1:
            choices = " or ".join(repr(one.name) for one in found[:5])
            remedy = "that name, or its id" if found[0].id else "that name"
            raise InputError(f"The genre {label!r} could be {choices}. Write {remedy}.")
        return next(iter(self.candidates(label)), None)

    def labels(self, example: Example) -> tuple[str, ...]:
        """Return a row's labels, for which its column `genre_ids` stands in where names fail.

        A name outranks an id, since whoever corrects a table of results changes the name alone.
        """
        ids = {place: id for id in example.genre_ids for place in self.candidates(id)[:1]}
        if not example.genres:
            return tuple(ids.values())

        def plain(name: str) -> str:
            places = self.candidates(name)
            return next((ids[one] for one in places if one in ids and places[1:]), name)

        return tuple(map(plain, example.genres))


def in_terms_of(examples: Sequence[Example], genres: Sequence[Genre]) -> list[Example]:
    """Give each label that is an id or a synonym of one of the genres that genre's name."""
    finder = GenreFinder(genres)

    @cache
    def named(label: str) -> str:
        place = finder.find(label)
        is_name = place is None or key_of(genres[place].name) == key_of(label)
        return label if is_name else genres[place or 0].name

    return [
        replace(one, genres=tuple(dict.fromkeys(map(named, finder.labels(one)))))
        for one in examples
    ]
