"""`vidgenre cache`."""

from __future__ import annotations

import math
import re
from typing import Annotated

from typer import Context, Option, Typer, echo

from vidgenre.cli import parameters as shared
from vidgenre.cli.terminal import plain
from vidgenre.errors import InputError

app = Typer(rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def show(context: Context, cache: shared.Cache = None) -> None:
    """Show the feature cache's size, or prune it."""
    from vidgenre.store.feature_cache import Cache

    context.obj = cache
    if context.invoked_subcommand is None:
        found = Cache.of_videos(cache)
        usage = found.usage()
        echo(plain(f"{found.root}: {usage.entries} entries, {usage.bytes / 1e6:.1f} MB"))


@app.command()
def prune(
    context: Context,
    keep: Annotated[
        str | None,
        Option(metavar="SIZE", help="Keep this much, most recently used first: 500MB, 2GB, 0."),
    ] = None,
    unused_days: Annotated[
        float | None, Option(metavar="N", min=0, help="Remove entries unused for this long.")
    ] = None,
    cache: shared.Cache = None,
) -> None:
    """Remove entries. They are computed again when they are next needed."""
    from vidgenre.store.feature_cache import Cache

    if keep is None and unused_days is None:
        raise InputError("Say what to remove: --keep SIZE, --unused-days N, or --keep 0 for all.")
    removed = Cache.of_videos(cache or context.obj).prune(
        keep_bytes=math.inf if keep is None else _bytes(keep),
        unused_days=math.inf if unused_days is None else unused_days,
    )
    echo(f"Removed {removed.entries} entries, {removed.bytes / 1e6:.1f} MB.")


def _bytes(size: str) -> float:
    match = re.fullmatch(r"0|(\d+(?:\.\d+)?) ?([kmgt])(i?)b?", size.strip().lower())
    if not match:
        raise InputError(f"--keep {size!r} is not a size. Write it as 500MB, 2GB or 0.")
    if not match[1]:
        return 0
    return float(match[1]) * float(1024 if match[3] else 1000) ** (1 + "kmgt".index(match[2]))
