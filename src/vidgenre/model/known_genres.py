"""The genres that vidgenre has phrases for, and finding them by name."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import chain
from pathlib import Path

from vidgenre.inputs import builtin_lists, genre_key, read_genres
from vidgenre.records import Genre


@cache
def builtin_genres() -> dict[str, Genre]:
    """Return the genres of the glossary and the built-in lists, by `genre_key`."""
    # Of two with one name, the later is kept.
    lists = sorted(set(builtin_lists()) - {"form"}, key=lambda name: (name == "general", name))
    files: list[str | Path] = ["form", Path(__file__).with_name("genre_glossary.tsv"), *lists]
    return {genre_key(genre.name): genre for file in files for genre in read_genres(file)}


def members(genres: Sequence[Genre]) -> list[list[Genre]]:
    """Return, for each genre, the built-in genres named by it and the terms that `--depth` cut.

    They tell what a broad term holds: "arts and culture" says little, and "cinema" says much.
    One that is named under several genres, as "sport" may be under fiction too, tells none apart.
    The built-in genres themselves, which stand beside a list as its background, name nothing.
    """
    known = _by_any_name()
    named = [
        dict.fromkeys(
            known[key]
            for name in (genre.name, *genre.other_names, *genre.narrower)
            if known.get(key := _singular(name), genre) != genre
        )
        for genre in genres
    ]
    claims = Counter(chain.from_iterable(named))
    return [
        [one for one in own if genre.narrower and claims[one] == 1]
        for genre, own in zip(genres, named, strict=True)
    ]


@cache
def _by_any_name() -> dict[str, Genre]:
    known = builtin_genres().values()
    others = {_singular(name): one for one in known for name in one.other_names}
    return others | {_singular(one.name): one for one in known}


def _singular(name: str) -> str:
    """Some vocabularies write their terms in the plural, and others in the singular."""
    return genre_key(name).removesuffix("s")
