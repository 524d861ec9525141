"""`vidgenre detectors`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

import vidgenre
from vidgenre.cli import options as shared
from vidgenre.cli.console import progress_bars, say
from vidgenre.cli.figures import print_table

app = Typer(
    help="Train the papers' semantic detectors.", no_args_is_help=True, rich_markup_mode=None
)


@app.command()
@shared.takes({"use": shared.RECIPE["use"]}, shared.COLUMNS, shared.MACHINE)
def train(
    annotated: Annotated[
        str,
        Argument(
            metavar="INPUT",
            help="A manifest whose column `genre` names each item's concepts, or a folder whose "
            "subfolders do.",
        ),
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="Save them here.")],
    relations: Annotated[
        Path | None, Option(metavar="FILE", help='Lines of "A implies B" and "A excludes B".')
    ] = None,
    recipe: Annotated[
        str | None,
        Option(metavar="NAME|FILE", help="By default visapp2012; those serve mediaeval2011 too."),
    ] = None,
    **keywords: Any,
) -> None:
    """Learn a detector for each concept of an annotated collection of images, shots or sounds."""
    with progress_bars() as progress:
        done = vidgenre.train_detectors(
            annotated, output, relations=relations, recipe=recipe, progress=progress, **keywords
        )
    print_table(
        ("Channel", "items", "concepts", "C", "cross-validated MAP"),
        [
            (name, str(own.items), str(len(own.concepts)), f"{own.c:g}", f"{own.map:.3f}")
            for name, own in done.channels.items()
        ],
    )
    say(f"Saved the detectors in {output}.")
    if done.failed:
        raise Exit(1)
