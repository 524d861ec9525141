"""People's labels from a table: a manifest, the page's download, or results that were edited."""

from __future__ import annotations

import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from vidgenre.errors import InputError
from vidgenre.inputs import Columns
from vidgenre.inputs.dataframes import TypedTable
from vidgenre.inputs.genre_cells import read_genre_cells
from vidgenre.inputs.genre_finding import ids_in, is_id_heading
from vidgenre.inputs.manifests import MANIFEST, row_videos
from vidgenre.inputs.paths import Locator
from vidgenre.inputs.rows import Row
from vidgenre.inputs.tables import read_table
from vidgenre.library import labels, listing
from vidgenre.library.collection import storable
from vidgenre.library.database import Connection, Database
from vidgenre.library.entries import LabelConflictError, Names, RowKey
from vidgenre.library.label_rows import RowReader, Rules, are_results
from vidgenre.library.labels import Ids, Standing
from vidgenre.library.naming import Finder, UnknownVideoError

log = logging.getLogger(__name__)

_OF_RESULTS = ("decision", "confidence", "reason", "by", "row_key")
_OF_SHEETS = {"suggested": "guess", "suggested_ids": "guessids"}
_SCHEMA = replace(
    MANIFEST,
    synonyms={**MANIFEST.synonyms, **dict.fromkeys(_OF_RESULTS, ""), **_OF_SHEETS},
    lists=(*MANIFEST.lists, *_OF_SHEETS),
    needed=("id", *MANIFEST.needed),
    may_be_empty=True,
)
# A file's time lags the clock by up to this.
_TICK_S = 0.01

Labels = dict[int, Ids | None]


class LabelTable:
    """A table that names videos of a library.

    Attributes:
        file, saved_s: where it is and when it was saved, which tell it from newer work.
    """

    def __init__(
        self, path: Path | TypedTable, columns: Columns | None, further: Sequence[str] = ()
    ) -> None:
        schema = replace(_SCHEMA, synonyms={**_SCHEMA.synonyms, **dict.fromkeys(further, "")})
        self._path, self._table = path, read_table(path, schema.headed(columns))
        if isinstance(path, TypedTable):
            self.file, self.saved_s = path.identity, time.time()
        else:
            self.file, self.saved_s = storable(str(path.resolve())), path.stat().st_mtime

    def is_edited_copy(self, reader: RowReader) -> bool:
        """Tell by their keys whether any rows differ from what the library wrote."""
        keyed = ((row, RowKey.parse(row.raw("row_key"))) for row in self._table.rows)
        return any(
            not key.has(reader.with_ids(row, row.items("genre"), key.number, is_result=True))
            or row.text("decision").lower() == ("review" if key.accepted else "accept")
            or reader.suggestion(row, key.number)[1]
            for row, key in keyed
            if key
        )

    def videos(self, connection: Connection, among: Sequence[bool] | None = None) -> list[int]:
        """Return the number of each row's video; 0 for the rows that `among` leaves out."""
        finder, table, found = Finder(connection, to_label=True), self._table, []
        said = row_videos(table, Locator(self._path.parent))
        for place, (row, video) in enumerate(zip(table.rows, said, strict=True)):
            key = RowKey.parse(row.raw("row_key"))
            try:
                wanted = among is None or among[place]
                found.append(
                    wanted and finder.find_row(video, row.raw("video"), key.number if key else None)
                )
            except InputError as error:
                remedy = " Or delete the row." if isinstance(error, UnknownVideoError) else ""
                column = "video" if video.path else "id"
                raise row.error(column, f"{error}{remedy} Nothing was saved.") from error
        return found

    def labels(self, connection: Connection, rules: Rules) -> Labels:
        """Return the labels that the table changes; None removes one."""
        table, reader = self._table, RowReader(connection, rules, self.saved_s)
        if table.rows and not ("genre" in table.columns or any(map(is_id_heading, table.headings))):
            raise InputError(
                f"{self._path} has no column 'genre'; it has {', '.join(map(repr, table.headings))}"
                ". Name the column with the labels 'genre', or give one genre to all with --genre."
            )
        wanted, changed = self._wanted(connection, reader, rules), Labels()
        standing, outdated, conflicts = labels.standing(connection, wanted), 0, []
        for number, (key, label) in wanted.items():
            now = standing[number]
            if reader.as_set(now.genres) == reader.as_set(label):
                continue
            if rules.overwrite or not self._is_outdated(reader, number, label, now, key):
                changed[number] = label
            elif key and now.who != rules.who and not reader.was_taken(number, label, key):
                conflicts.append(number)
            else:
                outdated += 1
        if conflicts:
            records = listing.records(connection, conflicts)
            raise LabelConflictError(records, "Delete those rows, or add --overwrite.")
        if outdated:
            log.warning(
                "%s: rows passed over, as the library has a newer label: %d. "
                "--overwrite takes them.",
                *(self._path.name, outdated),
            )
        return changed

    def _wanted(
        self, connection: Connection, reader: RowReader, rules: Rules
    ) -> dict[int, tuple[RowKey | None, Ids | None]]:
        """Return what the person says of each video, with its row's key if that is ours."""
        rows, of_results = self._table.rows, are_results(self._table)
        cells = read_genre_cells(rows, "genre", reader.vocabulary.every_name())
        keys = [RowKey.parse(row.raw("row_key")) for row in rows]
        counted = [
            bool(of_results or cell or key or ids_in(row.extra))
            for row, cell, key in zip(rows, cells, keys, strict=True)
        ]
        numbers, finder = self.videos(connection, counted), Finder(connection)
        standing = labels.standing(connection, numbers)
        wanted: dict[int, tuple[RowKey | None, Ids | None]] = {}
        for row, number, cell, key in zip(rows, numbers, cells, keys, strict=True):
            key = key if key and key.number == number else None
            if number and not key and not rules.overwrite:
                number = self._among_namesakes(finder, reader, row, cell, number)
            cell = reader.with_ids(row, cell, number, is_result=of_results)
            cell = reader.verdict(row, cell, number, is_asked="suggested" in self._table.columns)
            is_forced = cell and (rules.every_row or (rules.overwrite and key and key.by_person))
            if not (of_results or key):  # A manifest may give a video's genres in several rows.
                if cell:
                    earlier = wanted.get(number, (None, ()))[1] or ()
                    ids = earlier + (reader.label(row, cell, number) or ())
                    wanted[number] = None, tuple(dict.fromkeys(ids))
            elif is_forced or reader.is_edited(row, cell, number):
                wanted[number] = key, reader.label(row, cell, number)
            elif key and self._gave(standing[number], key, rules.who):  # An edit was taken back.
                wanted[number] = key, reader.label(row, cell, number) if key.by_person else None
        return wanted

    def _among_namesakes(
        self, finder: Finder, reader: RowReader, row: Row, cell: Names, number: int
    ) -> int:
        """Without a key, a row names whichever video had its path or title when it was written."""
        others, arrived_s = finder.namesakes(number)
        if not others:
            return number
        if scored := reader.by_scores(row, [number, *others]):
            return scored
        given = (one for one in reader.standing(others) if self.file in one.from_file.split("\n"))
        said = set(map(reader.vocabulary.meant, cell))
        if self.saved_s + _TICK_S < arrived_s or any(set(x.genres or ()) == said for x in given):
            raise row.error(
                "video",
                "another video has taken this name since the row was written. Correct or delete "
                "the row, or add --overwrite if the new video is meant. Nothing was saved.",
            )
        return number

    def _gave(self, now: Standing, key: RowKey | None, who: str) -> bool:
        """Whether the label that stands came from an earlier state of this person's table."""
        is_ours = self.file in now.from_file.split("\n") and now.who == who
        return is_ours and now.version > (key.version if key else 0) and self.saved_s >= now.said_s

    def _is_outdated(
        self, reader: RowReader, number: int, label: Ids | None, now: Standing, key: RowKey | None
    ) -> bool:
        """Whether the label that stands is newer work than a row."""
        if now.version <= (key.version if key else 0) or self._gave(now, key, reader.who):
            return False
        return bool(key) or self.saved_s + _TICK_S < now.said_s or reader.was_taken(number, label)


def has_new_labels(database: Database, table: LabelTable) -> bool:
    """Tell whether a table of ours, with row keys, holds edits that the library has not taken."""
    rules = Rules(labels.person(None), False, False, True)
    with database.reading() as connection:
        try:  # Reading a table may add genres and parts, which must not last.
            is_edited = table.is_edited_copy(RowReader(connection, rules, table.saved_s))
            return is_edited and bool(table.labels(connection, rules))
        finally:
            connection.rollback()


def read_tables(
    connection: Connection, tables: Sequence[LabelTable], rules: Rules
) -> tuple[Labels, dict[str, Any]]:
    """Return the labels that some tables change, and their origin for `labels.begin`."""
    found = Labels()
    for table in tables:
        own = table.labels(connection, rules)
        if clash := [
            n for n in own.keys() & found.keys() if set(own[n] or ()) != set(found[n] or ())
        ]:
            raise InputError(
                f"Two tables disagree on {listing.ids(connection, clash)[0]}. "
                "Make them agree, or give one at a time. Nothing was saved."
            )
        found |= own
    files, saved_s = (one.file for one in tables), max((one.saved_s for one in tables), default=0)
    return found, {"from_file": "\n".join(files), "said_s": saved_s}
