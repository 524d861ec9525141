"""Which genres in a collection's PBCore records are a library's labels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from vidgenre.inputs.catalogues import CatalogueRecord, as_examples, read_records
from vidgenre.inputs.formats.pbcore import CatalogueGenre
from vidgenre.library import labels, videos
from vidgenre.library.database import Database
from vidgenre.library.genres import Vocabulary, key_of
from vidgenre.library.settings import Settings
from vidgenre.records import Example, Genre


def chosen_list(database: Database) -> Sequence[Genre]:
    """Return a library's genres if its options chose them, and none if its collection did."""
    spec = database.read(Settings).spec()
    if not (spec.genres or spec.model):
        return ()
    with database.reading() as connection:
        vocabulary = Vocabulary(connection)
        return vocabulary.genres(vocabulary.modelled)


class CatalogueRows:
    """Does for PBCore records what `FacetRows` does for a manifest.

    A label that was given here and exported must not come back as the catalogue's. It would
    outlast its own undoing, and look like a newer word than the next correction.
    """

    def __init__(self, database: Database) -> None:
        self._collection, stored = database.collection, {}
        if database.exists:
            with database.reading() as connection:
                stored = videos.stored_fields(connection, labels.ever_spoken_of(connection))
        # What the records last said of the videos that people have labelled here.
        self._earlier = {one["id"]: tuple(one.get("genres", ())) for one in stored.values()}
        self._records = read_records(self._collection.source)
        self.examples = self._among(())

    def labelled(self, database: Database) -> list[Example]:
        """Return the videos with only those genres that are on the list, if one was chosen."""
        listed = chosen_list(database)
        return self._among(listed) if listed else self.examples

    def _without_ours(self, record: CatalogueRecord) -> list[CatalogueGenre]:
        counted = None if record.id in self._earlier else self._collection.facet.name
        return [one for one in record.labels if not one.by or one.facet == counted]

    def _among(self, genres: Sequence[Genre]) -> list[Example]:
        found = as_examples(self._records, self._collection.source, genres, self._without_ours)
        return [*map(self._as_before, found)]

    def _as_before(self, example: Example) -> Example:
        # An export may have replaced a genre that another library wrote, which is no news either.
        before = self._earlier.get(example.video.id, ())
        is_old = {*map(key_of, example.genres)} <= {*map(key_of, before)}
        return replace(example, genres=before) if is_old else example
