"""What the commands on a library share: finding it, and filtering its videos."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import vidgenre
from vidgenre.cli.console import progress_bars, say
from vidgenre.cli.parameters import Group

Input = Annotated[str, Argument(metavar="INPUT", help="The collection: a folder or a manifest.")]
State = Annotated[
    Path | None, Option(metavar="DIR", help="The library's folder, if it is not the usual one.")
]


def _filter(metavar: str, text: str) -> tuple[object, None]:
    return Annotated[str | None, Option(metavar=metavar, help=text)], None


FILTERS: Group = {
    "genre": _filter("NAME", "Only this genre and its descendants."),
    "decision": _filter("WORD", "Only accept, or review."),
    "by": _filter("WORD", "Only the answers of the model, or of a person."),
    "status": _filter("WORD", "Only ok, partial, failed, waiting or missing."),
    "folder": _filter("DIR", "Only this folder of the collection, and those below it."),
}


@contextmanager
def opened(collection: str, state: Path | None) -> Iterator[vidgenre.Library]:
    with vidgenre.Library(collection, state) as library:
        if library.note("migrated") and not library.note("synced"):
            say("These labels come from an earlier vidgenre. Finding their videos first.")
            with progress_bars() as progress:
                library.sync(progress=progress)
        yield library


def plural(count: int, noun: str = "video") -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
