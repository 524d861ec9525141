"""Tables that a person fills in and gives to `vidgenre label`."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from vidgenre.cli import output as out
from vidgenre.errors import InputError, VidgenreError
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
    records: Sequence[Record], first: Sequence[Mapping[str, str]], output: Path | None, facet: str
) -> None:
    """Write each video's id, its `first` cells, and what helps a person to find it."""
    rows = [
        {"id": one.id, **cells, "title": one.title, "video": one.path or "", "facet": facet}
        | {name: "" if (at := getattr(one, name)) is None else at for name in ("start_s", "end_s")}
        # The key says that the cell of genres was empty, so only what is typed there counts.
        | {"row_key": replace(one, genres=(), decision="review").row_key}
        for one, cells in zip(records, first, strict=True)
    ]
    columns = [c for c in rows[0] if c in first[0] or any(row[c] != "" for row in rows)]
    form = out.Format(output.suffix.lower()[1:]) if output and output.suffix else out.Format.CSV
    table = [columns, *([row[name] for name in columns] for row in rows)]
    out.write_table(table, map(json.dumps, rows), form, output, SHEET)
