"""Descriptions that genres borrow from the built-in ones, and genres that are too alike."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress

from vidgenre.inputs import genre_key, read_genres
from vidgenre.model.channels.channel import unit
from vidgenre.model.channels.description import Description, is_code, plain_name
from vidgenre.model.known_genres import builtin_genres
from vidgenre.model.recipes import Recipe
from vidgenre.model.scope_notes import is_phrase_list
from vidgenre.networks import Runtime
from vidgenre.records import TEXT_SOURCES, Genre

# Both are cosines, measured from the centre of the built-in genres.
_SAME_MEANING = 0.45
_HARD_TO_TELL_APART = 0.68
# A form is narrower than a subject ("news bulletin", "news"), so it must be clearly nearer.
_FORM_MARGIN = 0.05


def with_descriptions(genres: Sequence[Genre], lenders: Mapping[str, Genre]) -> list[Genre]:
    """Return the genres, each with its own description or else that of its namesake."""
    return [
        replace(genre, description=genre.description or lenders.get(genre.name, genre).description)
        for genre in genres
    ]


def with_borrowed(genres: Sequence[Genre], lenders: Mapping[str, Genre]) -> list[Genre]:
    """Return the genres as the channels get them, with a namesake's phrases beside their own.

    A definition seldom says what is seen and heard. If it took the place of the phrases that the
    bare name would borrow, writing one would make the answers worse.
    """
    return [
        replace(genre, description=f"{lenders[genre.name].description}\n{genre.description}")
        if genre.name in lenders
        else genre
        for genre in genres
    ]


def namesakes(genres: Sequence[Genre], recipe: Recipe, runtime: Runtime) -> dict[str, Genre]:
    """Return the built-in genre that each genre's name means, where there is one.

    Other spellings and languages are matched by the sentence encoder, if the recipe uses it.
    A genre that has a list of phrases of its own borrows nothing.
    """
    borrowers = [genre for genre in genres if not is_phrase_list(genre)]
    found = _by_meaning(borrowers, genres, recipe, runtime)
    # Last, so that "TV film" does not take the description of "drama" away from "Dramas".
    taken = {genre.description for genre in (*genres, *found.values())}
    forms = {
        genre_key(name): form
        for form in read_genres("form")
        for name in form.other_names
        if form.description not in taken
    }
    return found | {g.name: forms[key] for g in borrowers if (key := genre_key(g.name)) in forms}


def _by_meaning(
    borrowers: Sequence[Genre], genres: Sequence[Genre], recipe: Recipe, runtime: Runtime
) -> dict[str, Genre]:
    known = builtin_genres()
    found = {
        genre.name: known[key]
        for genre in borrowers
        for name in reversed((genre.name, *genre.other_names))
        if (key := genre_key(name)) in known
    }
    # A subgenre is narrower than the built-in genre that its name is nearest to.
    rest = {g.name for g in borrowers if not (g.parent or is_code(plain_name(g)))} - found.keys()
    channel = _text_channel(recipe)
    if not (rest and channel):
        return found

    lenders, forms = list(known.values()), read_genres("form")
    names = [Genre(genre.name) for genre in (*genres, *lenders)]
    vectors = channel.vectors(names, recipe.setup, runtime)
    vectors = unit(vectors - vectors[len(genres) :].mean(0))
    cosines = vectors[: len(genres)] @ vectors[len(genres) :].T
    nearest = (cosines - [_FORM_MARGIN * (lender in forms) for lender in lenders]).argmax(1)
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
