"""Descriptions for genres that have only a name, and genres that are too alike."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import compress
from pathlib import Path

from vidgenre.inputs import builtin_lists, genre_key, read_genres
from vidgenre.model.channels.channel import unit
from vidgenre.model.channels.description import Description, is_code, plain_name
from vidgenre.model.recipes import Recipe
from vidgenre.networks import Runtime
from vidgenre.records import TEXT_SOURCES, Genre

# Both are cosines, measured from the centre of the built-in genres.
_SAME_MEANING = 0.45
_HARD_TO_TELL_APART = 0.68


@cache
def builtin_genres() -> dict[str, Genre]:
    """Return the genres of the glossary and the built-in lists, by `genre_key`."""
    lists = sorted(builtin_lists(), key=lambda name: name == "general")
    files: list[str | Path] = [Path(__file__).with_name("genre_glossary.tsv"), *lists]
    return {genre_key(genre.name): genre for file in files for genre in read_genres(file)}


def with_descriptions(genres: Sequence[Genre], recipe: Recipe, runtime: Runtime) -> list[Genre]:
    """Return the genres, each with its own description or else its built-in namesake's."""
    found = namesakes(genres, recipe, runtime)
    return [
        replace(genre, description=found[genre.name].description) if genre.name in found else genre
        for genre in genres
    ]


def namesakes(genres: Sequence[Genre], recipe: Recipe, runtime: Runtime) -> dict[str, Genre]:
    """Return the built-in genre that each undescribed genre's name means, where there is one.

    Other spellings and languages are matched by the sentence encoder, if the recipe uses it.
    """
    known = builtin_genres()
    bare = [genre for genre in genres if not genre.description]
    found = {g.name: known[key] for g in bare if (key := genre_key(g.name)) in known}
    # A subgenre is narrower than the built-in genre that its name is nearest to.
    rest = {g.name for g in bare if not (g.name in found or g.parent or is_code(plain_name(g)))}
    channel = _text_channel(recipe)
    if not (rest and channel):
        return found

    lenders = list(known.values())
    names = [Genre(genre.name) for genre in (*genres, *lenders)]
    vectors = channel.vectors(names, recipe.setup, runtime)
    vectors = unit(vectors - vectors[len(genres) :].mean(0))
    cosines = vectors[: len(genres)] @ vectors[len(genres) :].T
    nearest = cosines.argmax(1)
    taken = {genre.description for genre in (*genres, *found.values())}
    for row, (genre, column) in enumerate(zip(genres, nearest, strict=True)):
        # If "football" and "tennis" are both near "sports", neither of them means it.
        claims = (nearest == column) | (cosines[:, column] >= _SAME_MEANING)
        is_near = cosines[row, column] >= _SAME_MEANING and claims.sum() == 1
        # Nor would the description of "comedy" do for all of "film/comedy".
        is_whole = _is_compound(lenders[column]) or not _is_compound(genre)
        if genre.name in rest and is_near and is_whole and lenders[column].description not in taken:
            found[genre.name] = lenders[column]
            taken.add(lenders[column].description)
    return found


def look_alikes(genres: Sequence[Genre], recipe: Recipe, runtime: Runtime) -> dict[str, list[str]]:
    """Return, for each genre, the others that its name and description hardly set it apart from."""
    channel = _text_channel(recipe) or Description(source="frames")
    vectors = channel.vectors([*genres, *read_genres("general")], recipe.setup, runtime)
    vectors = unit(vectors[: len(genres)] - vectors[len(genres) :].mean(0))
    return {
        genre.name: [
            other.name
            for other in compress(genres, vectors @ own >= _HARD_TO_TELL_APART)
            if other.name not in (genre.name, genre.parent) and other.parent != genre.name
        ]
        for genre, own in zip(genres, vectors, strict=True)
    }


def _is_compound(genre: Genre) -> bool:
    return bool(re.search("[&/,]| and ", genre.name))


def _text_channel(recipe: Recipe) -> Description | None:
    described = (c for c in recipe.channels.values() if isinstance(c, Description))
    return next((c for c in described if c.source in TEXT_SOURCES), None)
