"""`vidgenre tag`."""

from __future__ import annotations

from dataclasses import replace
from enum import StrEnum
from itertools import tee
from pathlib import Path
from typing import Annotated

from typer import Option

from vidgenre.cli import formats
from vidgenre.cli import options as shared
from vidgenre.cli.console import Tally, progress_bars
from vidgenre.cli.output import check_place, writing


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSONL = "jsonl"
    TREC = "trec"


def tag(
    inputs: shared.Inputs,
    model: shared.Model = None,
    genres: shared.Genres = None,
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
    recipe: shared.Recipe = None,
    use: shared.Use = None,
    detectors: shared.Detectors = None,
    cache: shared.Cache = None,
    device: shared.Device = "auto",
    workers: shared.Workers = None,
    scheduler: shared.Scheduler = None,
    time_limit: shared.TimeLimit = shared.TIME_LIMIT_S,
) -> None:
    """Give each video a genre, from descriptions alone or from a trained model."""
    from vidgenre.batch import Options
    from vidgenre.choosing import ready_model
    from vidgenre.runs import run_lines
    from vidgenre.tagging import tag_videos, videos_of

    ending = output.suffix.lower()[1:] if output else ""
    form = form or next((known for known in Format if known == ending), Format.TABLE)
    check_place(output, *inputs, genres, recipe)
    check_place(report, *inputs, genres, recipe, output)
    videos, tally = videos_of(inputs), Tally()
    with progress_bars() as progress, writing(output, for_spreadsheet=form == "csv") as write:
        options = Options(**shared.machine(cache, device, workers, scheduler, time_limit, progress))
        judge = ready_model(model, genres, recipe, use, options, detectors)
        evidence = explain or bool(report) or form == Format.JSONL
        records = tally.count(tag_videos(videos, judge, options, evidence=evidence))
        records, kept = tee(records) if report else (records, iter(()))
        match form:
            case Format.TABLE:
                pieces = formats.table(records, (v.id for v in videos), judge.names, explain)
            case Format.CSV:
                pieces = formats.spreadsheet(records, judge.names)
            case Format.JSONL:
                pieces = formats.jsonl(records)
            case Format.TREC:
                pieces = run_lines(records, judge.names, judge.recipe.name)
        for piece in pieces:
            write(piece)
    if report:
        from vidgenre.report import write_tag_report

        with progress_bars() as progress:
            write_tag_report(report, list(kept), judge, replace(options, progress=progress))
    tally.finish()
