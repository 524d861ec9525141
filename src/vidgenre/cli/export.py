"""`vidgenre export`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from vidgenre.cli import parameters as shared
from vidgenre.cli.libraries import Facet, State
from vidgenre.cli.terminal import plain

if TYPE_CHECKING:
    from vidgenre.export import Change


class Target(StrEnum):
    NFO = "nfo"
    XMP = "xmp"
    JELLYFIN = "jellyfin"
    PEERTUBE = "peertube"
    PBCORE = "pbcore"


Server = Annotated[
    str | None,
    Option(metavar="URL", help="Jellyfin's address. Put its API key in JELLYFIN_API_KEY."),
]
Paths = Annotated[
    list[str] | None,
    Option(
        "--map",
        metavar="HERE=THERE",
        help="A folder here, and the server's name for it, as in a container. May be repeated.",
    ),
]
Output = Annotated[
    str | None,
    Option(
        "--output",
        "-o",
        metavar="FILE",
        help="The file of PBCore records to add to, or to make. By default it is INPUT itself.",
    ),
]
Create = Annotated[
    bool | None,
    Option(
        help="Also make new NFOs, except for films, episodes and extras. "
        "A library that has made some goes on doing so.",
        show_default=False,
    ),
]
_NO_AUDIT = "No audit has measured how many of these are right. A library can have one."
SERVER: shared.Group = {"server": (Server, None), "paths": (Paths, None)}


@shared.takes(SERVER, shared.COLUMNS)
def export(
    results: Annotated[
        str,
        Argument(
            metavar="INPUT|RESULTS",
            help="A collection that has been synced, or what `tag` or `list` wrote.",
        ),
    ],
    to: Annotated[
        Target,
        Option(
            case_sensitive=False,
            help="nfo for Kodi and Jellyfin, xmp for Immich and digiKam, jellyfin or peertube for "
            "those servers, pbcore for an archive's catalogue.",
        ),
    ],
    write: Annotated[
        bool, Option("--write", help="Make the changes, instead of showing them.")
    ] = False,
    undo: Annotated[bool, Option("--undo", help="Take out what earlier exports put in.")] = False,
    output: Output = None,
    create: Create = None,
    force: Annotated[
        bool, Option("--force", help="Write every NFO, even where it may hide a server's genres.")
    ] = False,
    restore: Annotated[
        bool, Option("--restore", help="Put back genres that a server's refresh may have dropped.")
    ] = False,
    state: State = None,
    facet: Facet = None,
    **keywords: Any,
) -> None:
    """Write accepted genres to a media server, to its sidecars, or to PBCore records."""
    from vidgenre.export import export as export_genres
    from vidgenre.export.export_input import chosen_facets, library_of

    keywords |= {
        "output": output,
        "facet": facet,
        "create": create,
        "force": force,
        "restore": restore,
    }
    with library_of(results, state, facet) as library:
        changes = export_genres(library or results, to.value, write, undo, **keywords)
        show_changes(changes, write)
        if not (undo or library):
            typer.echo(_NO_AUDIT, err=True)
        for one in chosen_facets(library, facet) if library and not undo else ():
            typer.echo(
                (one.facet and f"{one.facet}: ") + one.status(advice=False).audit_text, err=True
            )
    if any(change.action == "failed" for change in changes):
        raise typer.Exit(1)


def show_changes(changes: Sequence[Change], write: bool) -> None:
    """Print a line for each change, then the counts, and what to do next."""
    from vidgenre.export.merge import HIDES_GENRES, NO_NFO

    held_back = {one for one in changes if one.note.endswith(HIDES_GENRES)}
    for one in changes:
        if one in held_back or (
            one.action != "skipped" and (one.note or one.action != "unchanged")
        ):
            typer.echo(plain(_line(one)), err=one.action == "failed")
    counts = Counter(
        f"skipped ({one.note})" if one.action == "skipped" and one not in held_back else one.action
        for one in changes
    )
    summary = ", ".join(f"{action}: {count}" for action, count in counts.items())
    typer.echo(plain(summary) or "There is no video to export.", err=True)
    if held_back:
        typer.echo(
            f"A server may already hold genres for {len(held_back):,} of these. To add to them, "
            "use --to jellyfin, or have the server save its NFO files and export again (in Kodi: "
            "Export library, separate files). If it holds none, add --force.",
            err=True,
        )
    if any(one.note == NO_NFO for one in changes):
        typer.echo(
            "A new NFO replaces any title and genres that a server holds for its video, so none "
            "is made without --create.",
            err=True,
        )
    if not write and counts.keys() & {"create", "update", "delete"}:
        typer.echo("Nothing was changed. Add --write to make these changes.", err=True)


def _line(change: Change) -> str:
    cells = [f"{change.action:<9}", str(change.sidecar or change.video)]
    cells += filter(None, (change.record, change.title))
    cells += [f"+{genre}" for genre in change.added]
    cells += [f"-{genre}" for genre in change.removed]
    if change.note:
        cells.append(f"({change.note})")
    return "  ".join(cells)
