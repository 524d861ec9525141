"""The options that a collection's libraries share, so that all read the same rows and features."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import closing
from dataclasses import fields
from typing import Any

from vidgenre.errors import InputError
from vidgenre.extraction import Options
from vidgenre.inputs import read_columns
from vidgenre.inputs.manifests import MANIFEST
from vidgenre.library.collection import Collection
from vidgenre.library.database import Database
from vidgenre.library.migrations import migrate
from vidgenre.library.settings import Settings

Keywords = dict[str, Any]

_OF_RECIPE = ("recipe", "effort", "use", "detectors")
_SHARED = (*(one.name for one in fields(Options)), "series", "learning", "columns", *_OF_RECIPE)


def settings_of(collection: Collection, facet: str) -> Settings:
    """Return what another of a collection's libraries remembers."""
    other = Collection(collection.typed, collection.facet.root, facet)
    with closing(Database(other.facet.folder, other, migrate)) as database:
        return database.read(Settings)


def inherited(database: Database, keywords: Mapping[str, Any]) -> Keywords:
    """Lay a new library's options over those of the collection's first. Refuse a mistyped facet."""
    facet, given = database.collection.facet, _given(keywords)
    if database.exists:
        return given
    if facet.name and not given.keys() & {"genres", "model"}:
        raise facet.unknown()
    if not (others := facet.existing()):
        return given
    first = settings_of(database.collection, others[0])
    spec = first.spec()
    theirs = vars(spec) | first.machine | {"series": first.series, "learning": first.learning}
    if given.keys() & {"model", "recipe", "effort"}:
        theirs |= dict.fromkeys(_OF_RECIPE)
    elif spec.model:  # It brings its own recipe.
        model = spec.resolve(first.options(given))
        recipe = model.recipe.only([x for x in model.recipe.channels if x not in model.muted])
        theirs |= dict.fromkeys(_OF_RECIPE) | {"recipe": recipe}
    columns = _of_videos(spec.columns) | read_columns(given.get("columns"))
    return _given(_shared(theirs) | given | {"columns": columns or None})


def for_another(database: Database, keywords: Mapping[str, Any]) -> Keywords:
    """Return those options of a command without --facet that also apply to a further library."""
    shared, chosen = _shared(keywords), database.read(Settings).chosen
    if chosen.get("model"):
        shared |= dict.fromkeys(_OF_RECIPE)
    columns = _of_videos(keywords.get("columns"))
    shared["columns"] = read_columns(chosen.get("columns")) | columns if columns else None
    return _given(shared)


def check_shared(database: Database, keywords: Mapping[str, Any]) -> None:
    """Refuse to guess which facet an option is for, where the collection has only named ones."""
    own = [name for name, value in keywords.items() if value and name not in (*_SHARED, "exports")]
    own += ["column genre"] * ("genre" in read_columns(keywords.get("columns")))
    facet = database.collection.facet
    if own and facet.name:
        options = " or ".join(f"--facet {name}" for name in facet.existing())
        raise InputError(
            f"--{own[0]} is for one facet. Add {options}, or name a new one. Nothing was changed."
        )


def _shared(keywords: Mapping[str, Any]) -> Keywords:
    return {name: keywords[name] for name in _SHARED if name in keywords}


def _given(keywords: Mapping[str, Any]) -> Keywords:
    return {name: value for name, value in keywords.items() if value is not None}


def _of_videos(columns: Any) -> dict[str, str]:
    """Leave out the headings of one library's own labels and genre list."""
    given = read_columns(columns)
    return {name: given[name] for name in given if MANIFEST.column_of(name) not in (None, "genre")}
