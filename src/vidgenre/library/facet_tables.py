"""Which facet each label of a table is meant for."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from pathlib import Path

from vidgenre.errors import InputError
from vidgenre.inputs import Columns
from vidgenre.inputs.dataframes import TypedTable
from vidgenre.inputs.genre_finding import ids_in
from vidgenre.inputs.rows import Row, Table
from vidgenre.library import videos
from vidgenre.library.database import Database
from vidgenre.library.entries import RowKey
from vidgenre.library.facet_rows import heading_like, is_listed
from vidgenre.library.facets import called
from vidgenre.library.genres import Vocabulary
from vidgenre.library.label_tables import LabelTable

FIELDS = ("genres", "genre_ids", "confidence", "decision", "by", "row_key")
"""What a table with facets side by side has of each, in columns such as `form_genres`."""

_OF_ONE_LIBRARY = {"genre", "suggested", "suggested_ids", "reason", *FIELDS}


class FacetTable(LabelTable):
    """A table of labels for any of a collection's `libraries`."""

    def __init__(
        self, path: Path | TypedTable, columns: Columns | None, libraries: Sequence[Database]
    ) -> None:
        self._libraries = {one.collection.facet.name: one for one in libraries}
        named = [*filter(None, self._libraries)]
        super().__init__(path, columns, [f"{name}_{field}" for name in named for field in FIELDS])
        table = self._table
        self._beside = [name for name in named if f"{name}_genres" in table.columns]
        # Results may carry a manifest's columns along, which are then nobody's corrections.
        is_manifest = not (self._beside or table.columns & {"row_key", "confidence"})
        headings = [*{heading: None for row in table.rows for heading in row.extra}]
        self._headings = {
            name: heading
            for name in named
            if is_manifest and "genre" not in (columns or {})
            if (heading := heading_like(name, headings))
        }

    def facets(self) -> list[str | None]:
        """Return those that it has labels for. None stands for a column that does not tell."""
        found: list[str | None] = [*self._beside, *self._headings]
        if "genre" in self._table.columns or not found:
            found.insert(0, self._made_by())
        return found

    def of(self, facet: str) -> LabelTable:
        """Return the table as one library must read it, or refuse it as another's."""
        own = copy(self)
        if facet in self._beside:
            columns = {("genre" if x == "genres" else x): f"{facet}_{x}" for x in FIELDS}
            own._table = self._with(facet, columns)
        elif facet in self._headings:
            own._table = self._with(facet, {"genre": self._headings[facet]})
        elif not {facet, None} & {*(meant := self.facets())}:
            raise InputError(
                f"{self._path} was made for {' and '.join(called(x or '') for x in meant)}, not "
                f"for {called(facet)}. Give it to `vidgenre label` without --facet. "
                "Nothing was saved."
            )
        return own

    def names(self, facet: str) -> set[str]:
        """Return the genres that it names for one library."""
        rows = self.of(facet)._table.rows
        typed = (name for row in rows for name in row.items("genre") or ids_in(row.extra))
        return {*typed, *(name for row in rows for name in row.items("suggested"))}

    def check_records(self) -> None:
        """Refuse edits within the `facets` of JSON records, which would pass unnoticed."""
        for row in self._table.rows if self._libraries.keys() - {""} else ():
            with suppress(ValueError, TypeError, LookupError, AttributeError, RecursionError):
                for facet, said in json.loads(row.extra["facets"]).items():
                    key = RowKey.parse(said["row_key"])
                    is_accepted = said["decision"] == "accept"
                    if key and not (key.has(said["genres"]) and is_accepted == key.accepted):
                        raise row.error(
                            "facets",
                            f"edits here are not read. Edit a .csv or .xlsx of `vidgenre list`, "
                            f"or the records of `list --facet {facet}`. Nothing was saved.",
                        )

    def _with(self, facet: str, columns: dict[str, str]) -> Table:
        """Return the table with other columns in the place of those that hold an answer."""
        table, key = self._table, columns.get("row_key")
        if key and key not in table.columns:
            raise InputError(
                f"{self._path} has lost its column {key!r}, which tells your edits from the "
                "model's answers. Write the table again. Nothing was saved."
            )

        def moved(row: Row) -> Row:
            cells = {name: cell for name, cell in row.cells.items() if name not in _OF_ONE_LIBRARY}
            said = {x: row.cells.get(y) or row.extra.get(y, "") for x, y in columns.items()}
            ids = row.items(columns["genre_ids"]) if key else ()
            place = f"{row.place}, facet {facet!r}"
            return replace(row, place=place, cells=cells | said, extra={"genre_ids": "|".join(ids)})

        rows = [row for row in map(moved, table.rows) if row.items("genre") or row.raw("row_key")]
        return replace(table, rows=rows, columns=table.columns - _OF_ONE_LIBRARY | {*columns})

    def _made_by(self) -> str | None:
        """Each library gives its videos random numbers of its own, and a row's key holds one."""
        if len(self._libraries) < 2:
            return None
        rows = self._table.rows
        numbers = [key.number for row in rows if (key := RowKey.parse(row.raw("row_key")))]
        found = {row.extra.get("facet", "").strip().casefold() for row in rows} - {""}
        found &= self._libraries.keys()
        for name, library in self._libraries.items():
            with library.reading() as connection:
                found |= {name} if videos.read(connection, numbers) else set()
        if len(found) > 1:
            raise InputError(
                f"{self._path} mixes rows of {' and '.join(map(called, sorted(found)))}. "
                "Give each its own table. Nothing was saved."
            )
        return next(iter(found), None)


def check_genres(library: Database, libraries: Sequence[Database], names: Iterable[str]) -> None:
    """Refuse to add another facet's genre to a library, as the label was surely meant for that."""
    if not (others := [one for one in libraries if one is not library]):
        return
    with library.reading() as connection:
        vocabulary = Vocabulary(connection)
        new = sorted(
            name
            for name in set(names)
            if not (is_listed(vocabulary, name) or vocabulary.meant(name))
        )
    for other in others if new else ():
        with other.reading() as connection:
            vocabulary = Vocabulary(connection)
            if name := next((one for one in new if is_listed(vocabulary, one)), None):
                raise InputError(
                    f"{name!r} is a genre of {called(other.collection.facet.name)}, not of "
                    f"{called(library.collection.facet.name)}. Check --facet and the column, or "
                    "add --new-genres to have it in both. Nothing was saved."
                )
