"""`vidgenre serve`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import vidgenre
from vidgenre.cli import libraries
from vidgenre.cli import parameters as shared
from vidgenre.errors import InputError


@shared.takes(shared.SPEC, shared.LOCAL)
def serve(
    collection: Annotated[
        str | None, Argument(metavar="[INPUT]", help="A folder or manifest to review and label.")
    ] = None,
    host: Annotated[
        str, Option(metavar="H", help="The address to listen on; any but loopback needs a token.")
    ] = "127.0.0.1",
    port: Annotated[
        int, Option(metavar="N", help="The port to listen on; 0 takes any free one.")
    ] = 8000,
    token: Annotated[
        str | None,
        Option(
            metavar="TEXT",
            envvar="VIDGENRE_TOKEN",
            help="The secret that clients must send. With INPUT, the default is random.",
        ),
    ] = None,
    base_path: Annotated[
        str, Option(metavar="/PATH", help="A prefix that a reverse proxy leaves on each path.")
    ] = "",
    max_upload: Annotated[float, Option(metavar="MB", help="The largest video to take.")] = 2048,
    queue: Annotated[
        int, Option(metavar="N", help="The most uploads at once; further ones get status 503.")
    ] = 16,
    upload_timeout: Annotated[
        float, Option(metavar="SECONDS", help="Drop an upload that stalls for this long.")
    ] = 30,
    state: Annotated[
        Path | None,
        Option(metavar="DIR", help="Keep INPUT's labels and retrained models here."),
    ] = None,
    facet: libraries.Facet = None,
    learning: libraries.Learning = None,
    **keywords: Any,
) -> None:
    """Tag uploads over HTTP and, given INPUT, review and label it in a browser."""
    from vidgenre import service

    if state and collection is None:
        raise InputError("--state keeps a collection's labels. Name the collection, as INPUT.")
    if facet and collection is None:
        raise InputError("--facet names a collection's library. Name the collection, as INPUT.")
    settings = service.Settings(
        host=host,
        port=port,
        token=token,
        base_path=base_path,
        max_upload_mb=max_upload,
        queue=queue,
        stall_s=upload_timeout,
    )
    spec = vidgenre.Spec(**shared.only(shared.SPEC, keywords)).anchored()
    options = vidgenre.Options(**shared.only(shared.LOCAL, keywords))
    service.serve(settings, spec, options, collection, state, learning, facet)
