"""`vidgenre download`."""

from __future__ import annotations

from typing import Any

from typer import echo

import vidgenre
from vidgenre.cli import parameters as shared
from vidgenre.cli.terminal import plain


@shared.takes(shared.MODEL, shared.RECIPE)
def download(**keywords: Any) -> None:
    """Fetch the networks now, so that later commands work offline."""
    sizes = vidgenre.download(**keywords)
    for name, size in sizes.items():
        echo(plain(f"{size / 1e6:7,.0f} MB  {name}"))
    echo("All that is needed is on this machine.")
