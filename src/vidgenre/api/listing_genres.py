"""Showing a genre list as it is understood."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Unpack

from vidgenre.api.arguments import Keywords, split_keywords
from vidgenre.inputs import read_genres
from vidgenre.model.genre_descriptions import look_alikes, namesakes, with_descriptions
from vidgenre.model.known_genres import members
from vidgenre.model.scope_notes import Exclusion, read_notes
from vidgenre.networks import Runtime, usable_cores


@dataclass(frozen=True)
class ListedGenre:
    """A genre as a model knows it.

    Attributes:
        borrowed_from: the built-in genre that lends the description, if the list gives none.
        alike: the genres that it can hardly be told from without labels.
        id: its id in the user's vocabulary, if that has ids.
        phrases: the parts of the description that count for it.
        excluded: the parts that do not, each with the genres that the note points to.
        received: what other genres' notes send to it.
        completed_by: the built-in genre whose phrases count beside its own description.
        members: the built-in genres, named by it or by the terms cut below it, that count for it.
    """

    name: str
    description: str
    parent: str
    borrowed_from: str | None
    alike: tuple[str, ...]
    id: str
    phrases: tuple[str, ...]
    excluded: tuple[Exclusion, ...]
    received: tuple[str, ...]
    completed_by: str | None
    members: tuple[str, ...]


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
    described = with_descriptions(genres, lenders)
    lent = {name: lender.name for name, lender in lenders.items()}
    bare = {genre.name for genre in genres if not genre.description}
    return [
        ListedGenre(
            genre.name,
            genre.description,
            genre.parent,
            lent.get(genre.name) if genre.name in bare else None,
            tuple(alike[genre.name]),
            genre.id,
            note.phrases,
            note.excluded,
            note.received,
            None if genre.name in bare else lent.get(genre.name),
            tuple(one.name for one in own),
        )
        for genre, note, own in zip(described, read_notes(described), members(genres), strict=True)
    ]
