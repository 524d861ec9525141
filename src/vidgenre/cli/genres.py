"""`vidgenre genres`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option, echo

import vidgenre
from vidgenre.cli import parameters as shared
from vidgenre.cli.console import say
from vidgenre.cli.terminal import plain

if TYPE_CHECKING:
    from vidgenre.api.listing_genres import ListedGenre


@shared.takes(
    shared.MODEL,
    shared.VOCABULARY,
    shared.COLUMNS,
    shared.RECIPE,
    {"device": shared.LOCAL["device"]},
)
def genres(
    listed: Annotated[
        str | None,
        Argument(metavar="[NAME|FILE]", help="general (default), form, blip, youtube or a file."),
    ] = None,
    form: Annotated[
        Literal["table", "jsonl"], Option("--format", help="Print a table, or JSON Lines.")
    ] = "table",
    **keywords: Any,
) -> None:
    """Show a genre list as it is understood, and warn of genres that are too alike."""
    found = vidgenre.list_genres(genres=listed, **keywords)
    for genre in found:
        echo(json.dumps(asdict(genre)) if form == "jsonl" else "\n".join(map(plain, _lines(genre))))

    earlier: set[str] = set()
    for genre in found:
        earlier.add(genre.name)
        if others := [repr(name) for name in genre.alike if name not in earlier]:
            say(
                f"Warning: without labels, {genre.name!r} is hard to tell from "
                f"{' and '.join(others)}. Merge them, or describe what sets each apart.",
                "yellow",
            )
    if bare := sum(not genre.description for genre in found):
        say(
            f"Known by name alone: {bare} of {len(found)} genres. A column `description`, with a "
            "few phrases separated by semicolons, helps where a name is vague."
        )


def _lines(genre: ListedGenre) -> Iterator[str]:
    named = f"{genre.name} [{genre.id}]" if genre.id else genre.name
    yield f"{named} (under {genre.parent})" if genre.parent else named
    if genre.borrowed_from:
        yield f"    as the built-in genre {genre.borrowed_from!r}: {genre.description}"
    elif genre.phrases:
        yield f"    {'; '.join(genre.phrases)}"
    if genre.completed_by:
        yield f"    and the phrases of the built-in genre {genre.completed_by!r}"
    if genre.members:
        yield f"    includes the built-in genres {', '.join(map(repr, genre.members))}"
    for one in genre.excluded:
        sent = f" (counts for {' and '.join(map(repr, one.use))})" if one.use else ""
        yield f"    not: {one.phrase}{sent}"
    if genre.received:
        yield f"    from other notes: {'; '.join(genre.received)}"
