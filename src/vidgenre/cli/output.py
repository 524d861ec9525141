"""Where results go: standard output, or a file that is replaced only by a whole one."""

from __future__ import annotations

import codecs
import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from vidgenre.errors import InputError, SetupError
from vidgenre.files import replacing

Write = Callable[[str], object]


def refuse_overwriting(output: Path | None, *inputs: str | Path | None) -> None:
    """Keep a slip of the hand from putting results in the place of a manifest or a video."""
    if output is None or not output.is_file():
        return
    for one in inputs:
        if one and Path(one).is_file() and output.samefile(one):
            raise InputError(f"{output} is also an input. Choose another file for the results.")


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
        with path.open("wb") if special else replacing(path) as file:
            if for_spreadsheet:
                file.write(codecs.BOM_UTF8)  # Without it, Excel misreads accents.
            yield lambda text: file.write(text.encode("utf-8", "backslashreplace"))
    except BrokenPipeError:
        raise
    except OSError as error:
        raise SetupError(
            f"Cannot write {path or 'the results'}: {error.strerror or error}. Check the folder "
            "and its free space, and run the same command again; an earlier file is untouched."
        ) from error


def _write_and_flush(text: str) -> None:
    sys.stdout.write(text)
    sys.stdout.flush()
