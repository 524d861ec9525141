"""`vidgenre search`."""

from __future__ import annotations

from typing import Annotated, Any

from typer import Argument, Option

from vidgenre.cli import formats, libraries
from vidgenre.cli import output as out
from vidgenre.cli import parameters as shared
from vidgenre.cli.list import OWN_COLUMNS
from vidgenre.errors import InputError


@shared.takes(libraries.FILTERS)
def search(
    collection: libraries.Input,
    text: Annotated[
        list[str] | None, Argument(metavar="[TEXT]", help="What is seen, said or written.")
    ] = None,
    like: Annotated[
        str | None,
        Option(metavar="VIDEO", help="Find videos like this one, from the collection or not."),
    ] = None,
    top: Annotated[int, Option(metavar="N", help="How many videos to list.")] = 10,
    form: out.Form = None,
    output: out.Output = None,
    state: libraries.State = None,
    facet: libraries.Facet = None,
    **filters: Any,
) -> None:
    """Find a library's videos by a sentence, or by another video."""
    if bool(text) == (like is not None):
        raise InputError("Give a sentence to search for, or --like VIDEO.")
    form = out.checked_format(form, output, collection, like)
    with libraries.opened(collection, state, facet, any_facet=True) as library:
        if like is None:
            hits = library.search(" ".join(text or ()), top, **filters)
        else:
            hits = library.similar(like, top, **filters)
        if form == out.Format.TABLE:
            out.write_all(formats.hit_table(hits), output)
        else:
            own = (*OWN_COLUMNS, "score", "source", "time_s", "passage", "copy")
            out.write_records(
                hits, formats.Layout((), libraries.scored_genres(library), own), form, output
            )
