"""The command line: one thin file a command. Only this package prints."""

from __future__ import annotations

import atexit
import gc
import io
import os
import sys
import traceback
from typing import Annotated

import typer

from vidgenre.cli import (
    ask,
    audit,
    cache,
    detectors,
    discover,
    download,
    evaluate,
    export,
    extract,
    genres,
    label,
    retrain,
    search,
    serve,
    status,
    suggest,
    sync,
    tag,
    timeline,
    train,
)
from vidgenre.cli.console import leaving_at_once, say, show_log
from vidgenre.cli.help_sections import SectionedCommand, SectionedGroup
from vidgenre.cli.list import list_videos
from vidgenre.errors import VidgenreError
from vidgenre.remote import without_signatures

# Python's own status for a crash is 1, which here means that the run finished. This is EX_SOFTWARE.
CRASHED = 70

app = typer.Typer(
    cls=SectionedGroup,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    tag.tag,
    timeline.timeline,
    sync.sync,
    status.status,
    audit.audit,
    ask.ask,
    label.label,
    retrain.retrain,
    search.search,
    discover.discover,
    train.train,
    evaluate.evaluate,
    suggest.suggest,
    genres.genres,
    extract.extract,
    download.download,
    serve.serve,
    export.export,
):
    app.command(cls=SectionedCommand)(command)
app.command("list", cls=SectionedCommand)(list_videos)
app.add_typer(cache.app, name="cache")
app.add_typer(detectors.app, name="detectors")


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"vidgenre {version('vidgenre')}")
        raise typer.Exit


@app.callback()
def _start(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Tell the genre of a video from its pictures, sound, speech and uploader's text."""
    show_log()


def main() -> None:
    """Run a command. `docs/reference/records.md` lists the exit statuses."""
    # Threads that spin while they wait can slow a shared machine a hundredfold.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # Importing PyTorch makes a million lasting objects, which Python would search again and again.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # Nor need it search them as it ends.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with leaving_at_once():
            _run()
    except VidgenreError as error:
        say(without_signatures(f"Error: {error}"), "red")
        sys.exit(2)
    except Exception as error:
        traceback.print_exc()
        raise SystemExit(CRASHED) from error


def _run() -> None:
    try:
        app(prog_name="vidgenre")
    except SystemExit as stop:
        # Typer takes any EOFError for a person who left, and exits with 1.
        if isinstance(stop.__context__, typer.Abort):
            raise stop.__context__ from stop.__context__.__cause__
        raise
