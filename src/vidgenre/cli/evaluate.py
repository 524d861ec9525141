"""`vidgenre evaluate`."""

from __future__ import annotations

import json
from enum import StrEnum
from typing import Annotated

from typer import Exit, Option, echo

import vidgenre
from vidgenre.cli import options as shared
from vidgenre.cli.console import progress_bars
from vidgenre.cli.figures import print_evaluation


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"


def evaluate(
    labelled: shared.Labelled,
    model: shared.Model = None,
    zero_shot: Annotated[
        bool, Option("--zero-shot", help="Judge by the genres' descriptions alone.")
    ] = False,
    genres: shared.Genres = None,
    precision: shared.Precision = None,
    form: Annotated[Format, Option("--format", case_sensitive=False)] = Format.TABLE,
    recipe: shared.Recipe = None,
    use: shared.Use = None,
    cache: shared.Cache = None,
    device: shared.Device = "auto",
    workers: shared.Workers = None,
    scheduler: shared.Scheduler = None,
    time_limit: shared.TimeLimit = shared.TIME_LIMIT_S,
) -> None:
    """Measure accuracy on labelled videos: by cross-validation, or of a given model."""
    with progress_bars() as progress:
        result = vidgenre.evaluate(
            labelled,
            model=model,
            zero_shot=zero_shot,
            genres=genres,
            recipe=recipe,
            use=use,
            precision=precision,
            **shared.machine(cache, device, workers, scheduler, time_limit, progress),
        )
    if form == Format.JSON:
        echo(json.dumps(result.to_dict(), indent=2))
    else:
        print_evaluation(result, in_full=True)
    if result.failed:
        raise Exit(1)
