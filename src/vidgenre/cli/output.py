"""Where results go: standard output, or a file that is replaced only by a whole one."""

from __future__ import annotations

import codecs
import io
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import typer

from vidgenre.errors import InputError, SetupError
from vidgenre.store.files import replacing

Write = Callable[[str], object]
# As a shell reports a process that SIGPIPE ended.
_PIPE_CLOSED = 141


def check_place(output: Path | None, *others: str | Path | None) -> None:
    """Refuse, before any heavy work, a file that cannot be written or that the call also names."""
    if output is None or str(output) == "-":
        return
    if output.is_dir() or not output.absolute().parent.is_dir():
        raise InputError(f"Cannot write {output}. Name a file in a folder that exists.")
    if any(other and Path(other).resolve() == output.resolve() for other in others):
        raise InputError(f"{output} is named twice, and would be overwritten. Choose another file.")


@contextmanager
def writing(path: Path | None, *, for_spreadsheet: bool = False) -> Iterator[Write]:
    """Yield a function that writes text. Files and pipes get UTF-8."""
    try:
        if path is None or str(path) == "-":
            if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
                sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
            yield _write_and_flush
            return
        # A device or a pipe, such as /dev/null, must be written to and not replaced.
        special = path.exists() and not path.is_file()
        with path.open("wb") if special else _spooled(path) as file:
            if for_spreadsheet:
                file.write(codecs.BOM_UTF8)  # Without it, Excel misreads accents.
            yield lambda text: file.write(text.encode("utf-8", "backslashreplace"))
    except BrokenPipeError:  # The reader has had enough, as `head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Or Python's last flush would complain.
        raise typer.Exit(_PIPE_CLOSED) from None
    except OSError as error:
        raise SetupError(
            f"Cannot write {path or 'the results'}: {error.strerror or error}. Check the folder "
            "and its free space, and run the same command again; an earlier file is untouched."
        ) from error


@contextmanager
def _spooled(path: Path) -> Iterator[IO[bytes]]:
    """Gather hours of results in a file without a name, which even a killed run cannot leave."""
    with tempfile.TemporaryFile(dir=path.resolve().parent) as spool:
        yield spool
        spool.seek(0)
        with replacing(path) as file:
            shutil.copyfileobj(spool, file)


def _write_and_flush(text: str) -> None:
    sys.stdout.write(text)
    sys.stdout.flush()
