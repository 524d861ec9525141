"""`vidgenre extract`."""

from __future__ import annotations

from collections import deque
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import vidgenre
from vidgenre.cli import embedding_files
from vidgenre.cli import parameters as shared
from vidgenre.cli.console import RunSummary, progress_bars


@shared.takes(shared.MODEL, shared.RECIPE, shared.COLUMNS, shared.MACHINE)
def extract(
    inputs: shared.Inputs,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write the embeddings: .npz or .parquet."),
    ] = None,
    **keywords: Any,
) -> None:
    """Read videos ahead of later commands, or write their embeddings to a file.

    Without -o, this fills the feature cache. With it, every source of every video is read, for a
    classifier of your own. A .npz has the arrays ids, frames, sound, speech and metadata, with a
    row a video. A .parquet has the column id and those four. A row is NaN where the video lacks
    the source or cannot be read.
    """
    if output:
        embedding_files.check_place(output, *inputs, keywords["recipe"])
    summary = RunSummary()
    with progress_bars() as progress:
        if output:
            found = vidgenre.embed(inputs, progress=progress, **keywords)
            embedding_files.write(found, output)
        records = (
            found.records if output else vidgenre.extract(inputs, progress=progress, **keywords)
        )
        deque(summary.count(records), maxlen=0)
    summary.finish()
