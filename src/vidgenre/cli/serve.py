"""`vidgenre serve`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vidgenre.cli import options as shared
from vidgenre.errors import InputError


def serve(
    collection: Annotated[
        str | None, Argument(metavar="[INPUT]", help="A folder or manifest to review and label.")
    ] = None,
    model: shared.Model = None,
    genres: shared.Genres = None,
    host: Annotated[
        str, Option(metavar="H", help="The address to listen on; any but loopback needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", help="0 takes any free port.")] = 8000,
    token: Annotated[
        str | None,
        Option(metavar="TEXT", envvar="VIDGENRE_TOKEN", help="What every client must show."),
    ] = None,
    max_upload: Annotated[float, Option(metavar="MB", help="The largest video to take.")] = 2048,
    queue: Annotated[
        int, Option(metavar="N", help="The most uploads in hand; further ones get 503.")
    ] = 16,
    upload_timeout: Annotated[
        float, Option(metavar="SECONDS", help="Drop an upload that stalls for this long.")
    ] = 30,
    state: Annotated[
        Path | None,
        Option(metavar="DIR", help="Keep INPUT's labels and retrained models here."),
    ] = None,
    recipe: shared.Recipe = None,
    detectors: shared.Detectors = None,
    use: shared.Use = None,
    cache: shared.Cache = None,
    device: shared.Device = "auto",
    time_limit: shared.TimeLimit = shared.TIME_LIMIT_S,
) -> None:
    """Tag uploads over HTTP and, given INPUT, review and label it in a browser."""
    from vidgenre import service
    from vidgenre.batch import Options

    if state and collection is None:
        raise InputError("--state keeps a collection's labels. Name the collection, as INPUT.")
    settings = service.Settings(
        host=host,
        port=port,
        token=token,
        max_upload_mb=max_upload,
        queue=queue,
        stall_s=upload_timeout,
    )
    given = (model, genres, recipe, use, detectors)
    choice = service.Choice(*(None if one is None else str(one) for one in given))
    options = Options(cache=cache, device=device, time_limit_s=time_limit)
    service.serve(settings, choice, options, collection, state)
