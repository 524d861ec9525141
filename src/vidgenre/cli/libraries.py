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
from vidgenre.errors import InputError

Input = Annotated[
    str, Argument(metavar="INPUT", help="The collection: a folder, manifest or site.")
]
State = Annotated[
    Path | None, Option(metavar="DIR", help="The library's folder, if it is not the usual one.")
]
Facet = Annotated[
    str | None,
    Option(
        metavar="NAME", help="Use the collection's library of this name, such as form or subject."
    ),
]
Learning = Annotated[
    bool | None,
    Option(help="Retrain when there are new labels, as by default.", show_default=False),
]


def _filter(metavar: str, text: str) -> tuple[object, None]:
    return Annotated[str | None, Option(metavar=metavar, help=text)], None


FILTERS: Group = {
    "genre": _filter("NAME", "Only this genre and its descendants."),
    "decision": _filter("WORD", "Keep only this decision: accept or review."),
    "by": _filter("WORD", "Keep only the answers from this source: model, llm or person."),
    "status": _filter("WORD", "Keep only this status: ok, partial, failed, waiting or missing."),
    "folder": _filter("DIR", "Only this folder of the collection, and those below it."),
}


@contextmanager
def opened(
    collection: str, state: Path | None, facet: str | None, *, any_facet: bool = False
) -> Iterator[vidgenre.Library]:
    """Open a library. Where all have names, the first may stand in only with `any_facet`."""
    from vidgenre.library.videos import Contents

    with vidgenre.Library(collection, state, facet) as library:
        if facet is None and not any_facet:
            check_named(library)
        if not library.database.read(Contents).found:
            say("These labels come from an earlier vidgenre. Finding their videos first.")
            with progress_bars() as progress:
                library.sync(progress=progress)
        yield library


def check_named(library: vidgenre.Library) -> None:
    """Refuse to guess which of several named facets a command without --facet means."""
    if library.facet and len(names := library.database.collection.facet.existing()) > 1:
        options = " or ".join(f"--facet {name}" for name in names)
        raise InputError(f"This collection has several facets. Add {options}.")


def heading(facet: str) -> str:
    return f"Facet {facet}:" if facet else "The unnamed library:"


def totals(library: vidgenre.Library) -> str:
    return (
        f"Labelled by people: {library.count(by='person'):,}; "
        f"accepted: {library.count(labelled=False, decision='accept'):,}; "
        f"to review: {library.count(decision='review'):,}."
    )


def scored_genres(library: vidgenre.Library) -> list[str]:
    """Return the genres that the answers have scores for, without loading the model."""
    from vidgenre.library.models import genre_mapping

    with library.database.reading() as connection:
        return list(dict.fromkeys(filter(None, genre_mapping(connection).names)))


def plural(count: int, noun: str = "video") -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
