"""Showing a genre list as it is understood."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Unpack

from vidgenre.api.arguments import Keywords, split_keywords
from vidgenre.inputs import read_genres
from vidgenre.model.genre_descriptions import look_alikes, namesakes
from vidgenre.networks import Runtime, usable_cores


@dataclass(frozen=True)
class ListedGenre:
    """A genre as a model knows it.

    Attributes:
        borrowed_from: the built-in genre that lends the description, if the list gives none.
        alike: the genres that it can hardly be told from without labels.
    """

    name: str
    description: str
    parent: str
    borrowed_from: str | None
    alike: tuple[str, ...]


def list_genres(**keywords: Unpack[Keywords]) -> list[ListedGenre]:
    """Return the genres that `tag` would use with these arguments."""
    spec, options = split_keywords(keywords)
    runtime = Runtime(options.device, usable_cores())
    if spec.model is None:
        genres, recipe = spec.listed_genres() or read_genres("general"), spec.chosen_recipe()
        lenders = namesakes(genres, recipe, runtime)
    else:
        model = spec.resolve(options)
        genres, recipe, lenders = list(model.genres), model.recipe, {}
    # Only one of two synonyms borrows a description, which must not hide that they are synonyms.
    alike = look_alikes(genres, recipe, runtime)
    return [
        ListedGenre(
            genre.name,
            lenders.get(genre.name, genre).description,
            genre.parent,
            lenders[genre.name].name if genre.name in lenders else None,
            tuple(alike[genre.name]),
        )
        for genre in genres
    ]
