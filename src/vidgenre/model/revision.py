"""Building on a trained model whose training videos may be gone."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from vidgenre.errors import InputError
from vidgenre.extraction import Options
from vidgenre.inputs import genre_key
from vidgenre.model.blend import Blend, redescribed_as
from vidgenre.model.fitting import describe
from vidgenre.model.model import Model
from vidgenre.model.recipes import Recipe
from vidgenre.records import Genre

log = logging.getLogger(__name__)

Renamed = Mapping[str, str]
"""New names by old ones. Genres that end up with one name are merged."""


def revise(
    model: Model,
    genres: Sequence[Genre],
    options: Options,
    renamed: Renamed | None = None,
    recipe: Recipe | None = None,
) -> Model:
    """Return a model for another list of genres that keeps what `model` has learned.

    A new genre is known by its description until `fit` gives the result more labels.

    Args:
        genres: the whole new list. One with no description keeps the one that it had.
        recipe: for what is learned from now on; by default the model's own.
    """
    runtime, renamed = options.runtime(), {**_renamed_by_id(model, genres), **(renamed or {})}
    described = {genre_key(one.name): one.description for one in renamed_genres(model, renamed)}
    genres = [
        replace(one, description=one.description or described.get(genre_key(one.name), ""))
        for one in genres
    ]
    start = describe(genres, recipe or model.recipe, runtime)
    start = replace(
        start,
        thresholds=replace(model.thresholds, misfit=start.thresholds.misfit),
        several=model.multi_label,
        blanks=start.blanks if model.blanks else {},
        muted=frozenset() if recipe else model.muted,
    )
    places = {genre_key(genre.name): column for column, genre in enumerate(genres)}
    names = _new_names(model, renamed)
    columns = np.array([places.get(genre_key(name), -1) for name in names])
    if not model.trained or columns.max() < 0:
        return start
    if dropped := [name for name, column in zip(names, columns, strict=True) if column < 0]:
        log.info("These genres of the model are not in the list, and go: %s", ", ".join(dropped))
    start = replace(start, items=model.items.renumbered(columns))
    return Blend.of(start, redescribed_as(model, genres, columns, runtime), columns)


def _renamed_by_id(model: Model, genres: Sequence[Genre]) -> Renamed:
    """Return the new names that another edition of a vocabulary gives a model's genres."""
    names = {genre.id: genre.name for genre in genres if genre.id and not genre.id.isdigit()}
    return {genre.name: names[genre.id] for genre in model.genres if genre.id in names}


def renamed_genres(model: Model, renamed: Renamed | None) -> list[Genre]:
    """Return a model's genres under their new names. A merged one has all their descriptions."""
    names = dict(zip(model.names, _new_names(model, renamed), strict=True))
    merged: dict[str, Genre] = {}
    for genre in model.genres:
        name, parent = names[genre.name], names.get(genre.parent, "")
        own = replace(genre, name=name, description="", parent="" if parent == name else parent)
        first = merged.get(genre_key(name), own)
        description = "; ".join(filter(None, (first.description, genre.description)))
        merged[genre_key(name)] = replace(first, description=description)
    return list(merged.values())


def _new_names(model: Model, renamed: Renamed | None) -> list[str]:
    known = set(map(genre_key, model.names))
    for old, new in (renamed or {}).items():
        if genre_key(old) not in known or not new.strip():
            raise InputError(
                f"Cannot rename {old!r} to {new!r}. Give one of the model's genres "
                f"({', '.join(model.names)}) and a new name."
            )
    new_names = {genre_key(old): new.strip() for old, new in (renamed or {}).items()}
    return [new_names.get(genre_key(name), name) for name in model.names]
