"""`vidgenre detectors`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

import vidgenre
from vidgenre.cli import parameters as shared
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
            "subfolders do. With --annotate, any videos.",
        ),
    ],
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="Save the detectors here.")
    ],
    annotate: Annotated[
        bool,
        Option("--annotate", help="Let a pretrained network annotate frames with concepts."),
    ] = False,
    concepts: Annotated[
        Path | None,
        Option(metavar="FILE", help="The concepts to mark, in place of the built-in ones."),
    ] = None,
    marks: Annotated[
        Path | None,
        Option(metavar="DIR", help="Keep the key frames and their marks here, to correct them."),
    ] = None,
    relations: Annotated[
        Path | None, Option(metavar="FILE", help='Lines of "A implies B" and "A excludes B".')
    ] = None,
    recipe: Annotated[
        str | None,
        Option(
            metavar="NAME|FILE", help="By default visapp2012, whose detectors suit both papers."
        ),
    ] = None,
    **keywords: Any,
) -> None:
    """Learn a detector for each concept of an annotated collection of images, shots or sounds."""
    with progress_bars() as progress:
        done = vidgenre.train_detectors(
            annotated,
            output,
            annotate=annotate,
            concepts=concepts,
            marks=marks,
            relations=relations,
            recipe=recipe,
            progress=progress,
            **keywords,
        )
    print_table(
        ("Channel", "items", "concepts", "C", "by chance", "cross-validated MAP"),
        [
            (
                name,
                str(own.items),
                str(len(own.concepts)),
                f"{own.c:g}",
                f"{own.chance:.3f}",
                f"{own.map:.3f}",
            )
            for name, own in done.channels.items()
        ],
    )
    kept = len(done.concepts)
    say(f"{kept} of {kept + len(done.dropped)} concepts had enough examples.")
    if annotate:
        say("The marks are model-labelled, so MAP is the agreement with the image-text network.")
    if marks:
        say(f"To improve them, correct {marks / 'marks.csv'} and train on it without --annotate.")
    say(f"Saved the detectors in {output}.")
    if done.failed:
        raise Exit(1)
