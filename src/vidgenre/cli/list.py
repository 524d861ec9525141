"""`vidgenre list`."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from vidgenre.cli import facet_formats, formats, libraries, sheets
from vidgenre.cli import output as out
from vidgenre.cli import parameters as shared
from vidgenre.cli.console import progress_bars, say
from vidgenre.cli.libraries import plural
from vidgenre.cli.output import Format
from vidgenre.errors import InputError

if TYPE_CHECKING:
    from vidgenre.library import Library, Record

OWN_COLUMNS = ("by", "who", "when", "row_key")
_RECORDS = (Format.JSON, Format.JSONL)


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
    with libraries.opened(collection, state, facet, any_facet=not (explain or report)) as library:
        sheets.check_taken(library, output)
        every = library.facets() if facet is None and not (explain or report) else [library]
        carried = library.database.read(Contents).headings if keep_columns else ()
        layout = formats.Layout(
            (), libraries.scored_genres(library), OWN_COLUMNS, carried, lambda one: one.columns
        )
        layout = replace(layout, is_titled=library.database.collection.site is not None)
        total = None
        if counts:
            total = _write_counts(every, filters, form, output)
        elif every[1:] or (
            facet is None and library.facet and form in _RECORDS and not (explain or report)
        ):
            total = _write_side_by_side(every, filters, layout, form, output)
        else:
            records: Iterable[Record] = library.iter_records(**filters)
            if explain or report:
                records = library.explain(records)
            records = list(records) if report else records
            if form == Format.TABLE:
                layout = replace(layout, ids=_ids(library, filters))
            out.write_records(records, layout, form, output, explain=explain)
            if report:
                from vidgenre.report import write_tag_report

                with progress_bars() as progress:
                    options = library.options(progress=progress)
                    write_tag_report(report, list(records), library.model(), options)
        say(f"{plural(library.count(**filters) if total is None else total)}.")
        if waiting := library.count(status="waiting"):
            say(f"Not read yet: {plural(waiting)}. `vidgenre sync` reads them.", "yellow")


def _ids(library: Library, filters: dict[str, Any]) -> list[str]:
    from vidgenre.library import answers, listing

    with library.database.reading() as connection:
        return listing.ids(connection, answers.Selection(connection, **filters).numbers())


def _write_side_by_side(
    every: Sequence[Library],
    filters: dict[str, Any],
    layout: formats.Layout,
    form: Format,
    output: Path | None,
) -> int:
    """Write the videos that pass the filters in any library, and return how many they are."""
    from vidgenre.library import listing, side_by_side

    databases = [one.database for one in every]
    numbers = side_by_side.selected(databases, filters)
    videos = side_by_side.records(databases, numbers)
    genres = {one.facet: libraries.scored_genres(one) for one in every}
    if form == Format.TABLE:
        with databases[0].reading() as connection:
            ids = listing.ids(connection, numbers)
        out.write_all(facet_formats.table(videos, replace(layout, ids=ids), genres), output)
    elif form == Format.TREC:
        from vidgenre.evaluation.runs import run_lines

        found = [{"": first, **others} for first, others in videos]
        runs = (
            run_lines([one[name] for one in found if name in one], own, name or "vidgenre")
            for name, own in genres.items()
        )
        out.write_all(chain.from_iterable(runs), output)
    else:
        rows = facet_formats.rows(videos, layout, [*genres])
        out.write_table(rows, facet_formats.jsonl(videos, layout), form, output)
    if side_by_side.differ(databases):
        say("The facets differ in their videos. `vidgenre sync` brings all up to date.", "yellow")
    return len(numbers)


def _write_counts(
    every: Sequence[Library], filters: dict[str, Any], form: Format, output: Path | None
) -> int:
    """Write each library's counts, and return how many videos pass the filters in any."""
    from vidgenre.library import side_by_side

    total = len(side_by_side.selected([one.database for one in every], filters))
    counts: list[dict[str, Any]] = []
    for library in every:
        ids = {genre.name: genre.id for genre in library.genres()}
        with suppress(InputError):  # The genre to filter by is another facet's.
            counts += (
                {"genre": name or None, "videos": n, "facet": library.facet}
                | {"genre_id": ids.get(name) or None}
                for name, n in library.counts(**filters).items()
            )
    header = ["genre", "videos", *["facet"] * bool(every[1:])]
    header += ["genre_id"] * any(one["genre_id"] for one in counts)
    if form in (Format.TABLE, Format.TREC):
        shown = (x | {"genre": x["genre"] or "-", "videos": f"{x['videos']:>6,}"} for x in counts)
        rows = [header, *([one[name] or "" for name in header] for one in shown)]
        widths = [formats.width("", cells) for cells in zip(*rows, strict=True)]
        out.write_all((formats.aligned(row, widths) for row in rows), output)
    else:
        rows = [[one[name] for name in header] for one in counts]
        lines = (json.dumps(dict(zip(header, row, strict=True))) + "\n" for row in rows)
        out.write_table([header, *rows], lines, form, output)
    return total
