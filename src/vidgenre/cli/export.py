"""`vidgenre export`."""

from __future__ import annotations

from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vidgenre.cli.terminal import plain

if TYPE_CHECKING:
    from vidgenre.export import Change


class Sidecar(StrEnum):
    NFO = "nfo"
    XMP = "xmp"


def export(
    results: Annotated[Path, typer.Argument(help="What `vidgenre tag` wrote: JSON Lines or CSV.")],
    to: Annotated[
        Sidecar,
        typer.Option(
            case_sensitive=False, help="nfo for Jellyfin and Kodi, xmp for Immich and digiKam."
        ),
    ],
    write: Annotated[
        bool, typer.Option("--write", help="Change the files, instead of showing what would.")
    ] = False,
    undo: Annotated[
        bool, typer.Option("--undo", help="Take out what earlier exports put in.")
    ] = False,
) -> None:
    """Write accepted genres to the sidecars that media servers read."""
    from vidgenre.export import export as export_genres

    changes = export_genres(results, to.value, write=write, undo=undo)
    for change in changes:
        if change.action != "skipped" and (change.note or change.action != "unchanged"):
            typer.echo(plain(_line(change)), err=change.action == "failed")
    counts = Counter(f"skipped ({c.note})" if c.action == "skipped" else c.action for c in changes)
    summary = ", ".join(f"{action}: {count}" for action, count in counts.items())
    typer.echo(plain(summary) or "The results name no video.", err=True)
    if not write and counts.keys() & {"create", "update", "delete"}:
        typer.echo("Nothing was changed. Add --write to make these changes.", err=True)
    if counts["failed"]:
        raise typer.Exit(1)


def _line(change: Change) -> str:
    cells = [f"{change.action:<9}", str(change.sidecar or change.video)]
    cells += [f"+{genre}" for genre in change.added]
    cells += [f"-{genre}" for genre in change.removed]
    if change.note:
        cells.append(f"({change.note})")
    return "  ".join(cells)
