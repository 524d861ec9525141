"""`vidgenre list`."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from vidgenre.cli import formats, libraries, sheets
from vidgenre.cli import output as out
from vidgenre.cli import parameters as shared
from vidgenre.cli.console import progress_bars, say
from vidgenre.cli.libraries import plural
from vidgenre.cli.output import Format

if TYPE_CHECKING:
    from vidgenre.library import Library, Record

OWN_COLUMNS = ("by", "who", "when", "row_key")


@shared.takes(libraries.FILTERS)
def list_videos(
    collection: libraries.Input,
    form: out.Form = None,
    output: out.Output = None,
    counts: Annotated[bool, Option("--counts", help="Only count the videos by genre.")] = False,
    explain: out.Explain = False,
    keep_columns: out.KeepColumns = False,
    report: shared.Report = None,
    state: libraries.State = None,
    facet: libraries.Facet = None,
    **filters: Any,
) -> None:
    """List a library's current answers: a person's where there is one, else the model's."""
    from vidgenre.library.videos import Contents

    form = out.checked_format(form, output, collection, report=report)
    with libraries.opened(collection, state, facet, any_facet=True) as library:
        sheets.check_taken(library, output)
        if counts:
            _write_counts(library.counts(**filters), form, output)
        else:
            records: Iterable[Record] = library.iter_records(**filters)
            if explain or report:
                records = library.explain(records)
            records = list(records) if report else records
            layout = formats.Layout(
                ids=_ids(library, filters) if form == Format.TABLE else (),
                genres=libraries.scored_genres(library),
                own=OWN_COLUMNS,
                carried=library.database.read(Contents).headings if keep_columns else (),
                cells=lambda record: record.columns,
            )
            out.write_records(records, layout, form, output, explain=explain)
            if report:
                from vidgenre.report import write_tag_report

                with progress_bars() as progress:
                    options = library.options(progress=progress)
                    write_tag_report(report, list(records), library.model(), options)
        say(f"{plural(library.count(**filters))}.")
        if waiting := library.count(status="waiting"):
            say(f"Not read yet: {plural(waiting)}. `vidgenre sync` reads them.", "yellow")


def _ids(library: Library, filters: dict[str, Any]) -> list[str]:
    from vidgenre.library import answers, listing

    with library.database.reading() as connection:
        return listing.ids(connection, answers.Selection(connection, **filters).numbers())


def _write_counts(counts: dict[str, int], form: Format, output: Path | None) -> None:
    if form in (Format.TABLE, Format.TREC):
        rows = [("genre", "videos"), *((name or "-", f"{n:>6,}") for name, n in counts.items())]
        widths = [formats.width("", (name for name, _ in rows))]
        out.write_all((formats.aligned(row, widths) for row in rows), output)
    else:
        lines = (
            json.dumps({"genre": name or None, "videos": n}) + "\n" for name, n in counts.items()
        )
        out.write_table([("genre", "videos"), *counts.items()], lines, form, output)
