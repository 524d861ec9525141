"""`vidgenre audit`."""

from __future__ import annotations

from typing import Annotated

from typer import Option

from vidgenre.cli import libraries, sheets
from vidgenre.cli.console import say
from vidgenre.cli.libraries import plural
from vidgenre.errors import InputError


def audit(
    collection: libraries.Input,
    count: Annotated[int, Option(metavar="N", help="How many answers to check.")] = 50,
    output: sheets.Output = None,
    state: libraries.State = None,
    facet: libraries.Facet = None,
) -> None:
    """Draw accepted answers at random, for a person to check."""
    with libraries.opened(collection, state, facet) as library:
        sheets.check_place(library, output)
        if not (drawn := library.audit(count)):
            raise InputError(
                "People have checked every answer of this audit. See `vidgenre status`."
            )
        sheets.write(library, drawn, ("suggested", "genres"), "suggested", output)
    say(
        f"Drawn: {plural(len(drawn), 'answer')}. In the column 'genres', type ok, the right genre "
        "or none, and give the table to `vidgenre label`. Empty rows count against the result."
    )
