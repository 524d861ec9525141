"""Which of a manifest's labels are a facet's."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

from vidgenre.errors import InputError
from vidgenre.inputs import Columns, read_columns, read_videos
from vidgenre.inputs.columns import Schema
from vidgenre.inputs.kinds import MANIFESTS, suffix_of
from vidgenre.inputs.manifests import MANIFEST
from vidgenre.inputs.tables import read_table
from vidgenre.library.collection import Collection
from vidgenre.library.database import Database
from vidgenre.library.facet_options import settings_of
from vidgenre.library.genres import Vocabulary
from vidgenre.records import Example
from vidgenre.remote import Location


@dataclass(frozen=True)
class FacetRows:
    """A collection's videos with one library's own labels.

    Attributes:
        general: by each video's id, its row with the labels that are for no facet in particular.
    """

    examples: list[Example]
    general: dict[str, Example]

    @classmethod
    def read(cls, collection: Collection, given: Columns | Sequence[str] | None) -> FacetRows:
        source, facet, columns = collection.source, collection.facet.name, read_columns(given)
        if not facet or columns.get("genre") == "":
            return cls(read_videos([source], columns), {})
        own = columns.pop("genre", facet)
        unnamed = read_columns(settings_of(collection, "").chosen.get("columns"))
        usual = columns | {name: unnamed[name] for name in unnamed.keys() & {"genre"}}
        if not _has_column(source, columns, own, is_asked_for=own != facet):
            general = read_videos([source], usual)
            examples = [replace(one, genres=()) for one in general]
        else:
            examples, general = read_videos([source], columns | {"genre": own}), []
            with suppress(InputError):  # Such as two facets' columns, of which neither is general.
                general = read_videos([source], usual)
        examples = [replace(one, genre_ids=()) for one in examples]
        return cls(examples, {one.video.id: one for one in general if one.genres or one.genre_ids})

    def labelled(self, database: Database) -> list[Example]:
        """Give a video with no label of its own those general genres that the library lists."""
        if not self.general:
            return self.examples
        with database.reading() as connection:
            vocabulary = Vocabulary(connection)
            is_ours = cache(lambda name: is_listed(vocabulary, name))
            ours = {
                id: tuple(filter(is_ours, vocabulary.finder.labels(one)))
                for id, one in self.general.items()
            }
        return [replace(x, genres=x.genres or ours.get(x.video.id, ())) for x in self.examples]


def is_listed(vocabulary: Vocabulary, name: str) -> bool:
    """Tell whether a label means a genre of a library's list, or could mean several."""
    if vocabulary.finder.candidates(name)[1:]:
        return True
    id = vocabulary.meant(name)
    return id is not None and vocabulary.now(id) in vocabulary.modelled


def heading_like(name: str, headings: Iterable[str]) -> str | None:
    """Return the heading that spells a name, as loosely as any column's may."""
    return next(filter(Schema({name: ""}, needed=()).column_of, headings), None)


def _has_column(source: Location, columns: Columns, heading: str, *, is_asked_for: bool) -> bool:
    if not (source.is_file() and suffix_of(source.name) in MANIFESTS):
        return False
    headings = read_table(source, MANIFEST.headed({**columns, "genre": heading})).headings
    if not (found := heading_like(heading, headings)) and is_asked_for:
        raise InputError(
            f"{source} has no column {heading!r}; it has {', '.join(map(repr, headings))}. "
            f"Correct `--column genre={heading}`."
        )
    return bool(found)
