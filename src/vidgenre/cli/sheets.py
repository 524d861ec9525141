"""Tables that a person fills in and gives to `vidgenre label`."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from vidgenre.cli import output as out
from vidgenre.errors import InputError, VidgenreError
from vidgenre.records import Genre
from vidgenre.store.outputs import SHEET

if TYPE_CHECKING:
    from vidgenre.library import Library, Record

Output = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="Write this .csv, .tsv or .xlsx file."),
]

_TABLES = (out.Format.CSV, out.Format.TSV, out.Format.XLSX)


def check_place(library: Library, output: Path | None) -> None:
    if output and str(output) != "-":
        if output.suffix.lower()[1:] not in _TABLES:
            raise InputError(f"Cannot write {output}. End its name in .csv, .tsv or .xlsx.")
        out.check_place(output, library.source, kind=SHEET)
        check_taken(library, output)


def check_taken(library: Library, output: Path | None) -> None:
    """Refuse to write over a table in which a person has typed labels that the library lacks."""
    if not (output and output.is_file() and output.suffix.lower()[1:] in (*_TABLES, "parquet")):
        return
    from vidgenre.library.facet_tables import FacetTable
    from vidgenre.library.label_tables import has_new_labels

    libraries = {one.facet: one.database for one in library.facets()}
    try:
        table = FacetTable(output, None, [*libraries.values()])
    except InputError:  # It is some other output, such as the counts.
        return
    try:
        facets = (library.facet if name is None else name for name in table.facets())
        is_edited = any(has_new_labels(libraries[name], table.of(name)) for name in facets)
    except VidgenreError:
        is_edited = True
    if is_edited:
        raise InputError(
            f"{output} has edits that this library has not taken. Give it to `vidgenre label` "
            "first, or delete it, or name another file."
        )


def write(
    library: Library,
    records: Sequence[Record],
    first: Sequence[str],
    guess: str,
    output: Path | None,
) -> None:
    """Write each video's id, the `first` columns, and what helps a person to find the video.

    Of those columns, `guess` gets the record's `suggested`, and that of the genres stays empty.
    """
    from vidgenre.inputs.genre_finding import ids_of
    from vidgenre.library.entries import RowKey

    terms = {genre.name: genre for genre in library.genres()}

    def cells(one: Record) -> dict[str, str | float]:
        ids = ids_of(terms.get(name, Genre(name)) for name in one.suggested)
        said = {guess: "|".join(one.suggested), "confidence": f"{one.confidence:.0%}"}
        return {
            "id": one.id,
            **{name: said.get(name, "") for name in first},
            "title": one.title,
            "video": one.path or "",
            f"{guess}_ids": "|".join(ids),
            "facet": library.facet,
            **{x: "" if (at := getattr(one, x)) is None else at for x in ("start_s", "end_s")},
            "row_key": RowKey.to_fill_in(one, one.suggested, ids),
        }

    rows = [*map(cells, records)]
    columns = [c for c in rows[0] if c in first or any(row[c] != "" for row in rows)]
    form = out.Format(output.suffix.lower()[1:]) if output and output.suffix else out.Format.CSV
    table: list[Sequence[str | float]] = [
        columns,
        *([row[name] for name in columns] for row in rows),
    ]
    out.write_table(table, map(json.dumps, rows), form, output, SHEET)
