"""`vidgenre tag`."""

from __future__ import annotations

from enum import StrEnum
from itertools import tee
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import vidgenre
from vidgenre.cli import formats
from vidgenre.cli import options as shared
from vidgenre.cli.console import Tally, progress_bars
from vidgenre.cli.output import check_place, writing


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSONL = "jsonl"
    TREC = "trec"


@shared.takes(shared.SPEC, shared.MACHINE)
def tag(
    inputs: shared.Inputs,
    form: Annotated[
        Format | None,
        Option(
            "--format", case_sensitive=False, help="By default a table, or as FILE's name ends."
        ),
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write the results here.")
    ] = None,
    explain: Annotated[bool, Option("--explain", help="Show the evidence in the table.")] = False,
    report: shared.Report = None,
    **keywords: Any,
) -> None:
    """Give each video a genre, from descriptions alone or from a trained model."""
    from vidgenre.evaluation.runs import run_lines

    ending = output.suffix.lower()[1:] if output else ""
    form = form or next((known for known in Format if known == ending), Format.TABLE)
    read = (*inputs, keywords["genres"], keywords["recipe"])
    check_place(output, *read)
    check_place(report, *read, output)
    videos, tally = vidgenre.find_videos(inputs, keywords["columns"]), Tally()
    machine = shared.only(shared.MACHINE, keywords)
    with progress_bars() as progress, writing(output, for_spreadsheet=form == "csv") as write:
        model = vidgenre.get_model(progress=progress, **keywords)
        evidence = explain or bool(report) or form == Format.JSONL
        records = tally.count(
            vidgenre.iter_tags(videos, model=model, evidence=evidence, progress=progress, **machine)
        )
        records, kept = tee(records) if report else (records, iter(()))
        match form:
            case Format.TABLE:
                pieces = formats.table(records, (v.id for v in videos), model.names, explain)
            case Format.CSV:
                pieces = formats.spreadsheet(records, model.names)
            case Format.JSONL:
                pieces = formats.jsonl(records)
            case Format.TREC:
                pieces = run_lines(records, model.names, model.recipe.name)
        for piece in pieces:
            write(piece)
    if report:
        from vidgenre.report import write_tag_report

        with progress_bars() as progress:
            write_tag_report(
                report, list(kept), model, vidgenre.Options(progress=progress, **machine)
            )
    tally.finish()
