"""Where results go: standard output, or a file that is replaced only by a whole one."""

from __future__ import annotations

import codecs
import io
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from enum import StrEnum
from pathlib import Path
from typing import IO, Annotated

import typer

from vidgenre.cli import formats
from vidgenre.errors import InputError, SetupError
from vidgenre.remote import Location, locate
from vidgenre.results import Prediction
from vidgenre.store import parquet
from vidgenre.store.files import replacing
from vidgenre.store.outputs import PAGE, RESULTS, Kind, check_replaceable

Write = Callable[[str], object]
# As a shell reports a process that SIGPIPE ended.
_PIPE_CLOSED = 141


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    TSV = "tsv"
    XLSX = "xlsx"
    JSON = "json"
    JSONL = "jsonl"
    PARQUET = "parquet"
    TREC = "trec"


Form = Annotated[
    Format | None,
    typer.Option(
        "--format", case_sensitive=False, help="By default the output file's ending decides."
    ),
]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write the results here.")
]
Explain = Annotated[bool, typer.Option("--explain", help="Show why each genre was given.")]
KeepColumns = Annotated[
    bool, typer.Option("--keep-columns", help="Copy a manifest's other columns into the results.")
]


def check_place(output: Path | None, *others: str | Location | None, kind: Kind = RESULTS) -> None:
    """Refuse, before any heavy work, a file that cannot be written or must not be replaced."""
    if output is None or str(output) == "-":
        return
    if output.is_dir() or not output.absolute().parent.is_dir():
        raise InputError(f"Cannot write {output}. Name a file in a folder that exists.")
    if any(other and locate(other).resolve() == output.resolve() for other in others):
        raise InputError(f"{output} is named twice, and would be overwritten. Choose another file.")
    check_replaceable(output, kind)


def checked_format(
    form: Format | None, output: Path | None, *inputs: str | Path | None, report: Path | None = None
) -> Format:
    """Return the format that was asked for, else the one that the file's name promises.

    The results and the report must each be writable, and overwrite none of the `inputs`.
    """
    ending = output.suffix.lower()[1:] if output else ""
    if not form and ending in ("xls", "xlsm", "ods", "numbers", "html", "xml", "pdf"):
        raise InputError(f"Cannot write {output}. End its name in .csv, .xlsx, .jsonl or .parquet.")
    form = form or next((known for known in Format if known == ending), Format.TABLE)
    if form == Format.XLSX and (output is None or str(output) == "-"):
        raise InputError("A workbook needs a file. Add -o FILE.xlsx.")
    if form == Format.PARQUET:
        check_parquet(output)
    check_place(output, *inputs)
    check_place(report, *inputs, output, kind=PAGE)
    return form


def check_parquet(output: Path | None) -> None:
    if output is None or str(output) == "-":
        raise InputError("Parquet needs a file. Add -o FILE.parquet.")
    parquet.arrow()


def write_records(
    records: Iterable[Prediction],
    layout: formats.Layout,
    form: Format,
    output: Path | None,
    *,
    explain: bool = False,
    run: str = "vidgenre",
) -> None:
    """Write records as they come. `run` names them in TREC's format."""
    match form:
        case Format.TABLE:
            write_all(formats.table(records, layout, explain), output)
        case Format.TREC:
            from vidgenre.evaluation.runs import run_lines

            write_all(run_lines(records, layout.genres, run), output)
        case _:
            write_table(formats.rows(records, layout), formats.jsonl(records, layout), form, output)


def write_table(
    rows: Iterable[Sequence[formats.Cell]],
    lines: Iterable[str],
    form: Format,
    output: Path | None,
    kind: Kind = RESULTS,
) -> None:
    """Write `rows` for a format with columns, and the JSON `lines` for any other."""
    if form in (Format.XLSX, Format.PARQUET):
        assert output
        with writing_bytes(output, kind) as file:
            (formats.write_workbook if form == Format.XLSX else parquet.write_rows)(rows, file)
    elif form in (Format.CSV, Format.TSV):
        separator = "," if form == Format.CSV else "\t"
        write_all(formats.delimited(rows, separator), output, kind, for_spreadsheet=True)
    else:
        write_all(formats.json_array(lines) if form == Format.JSON else lines, output)


def write_all(
    pieces: Iterable[str], path: Path | None, kind: Kind = RESULTS, *, for_spreadsheet: bool = False
) -> None:
    with writing(path, kind, for_spreadsheet=for_spreadsheet) as write:
        for piece in pieces:
            write(piece)


@contextmanager
def writing(
    path: Path | None, kind: Kind = RESULTS, *, for_spreadsheet: bool = False
) -> Iterator[Write]:
    """Yield a function that writes text. Files and pipes get UTF-8."""
    with _reporting(path):
        if path is None or str(path) == "-":
            if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
                sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
            yield _write_and_flush
            return
        with _opened(path, kind) as file:
            if for_spreadsheet:
                file.write(codecs.BOM_UTF8)  # Without it, Excel misreads accents.
            yield lambda text: file.write(text.encode("utf-8", "backslashreplace"))


@contextmanager
def writing_bytes(path: Path, kind: Kind) -> Iterator[IO[bytes]]:
    with _reporting(path), _opened(path, kind) as file:
        yield file


def _opened(path: Path, kind: Kind) -> AbstractContextManager[IO[bytes]]:
    # A device or a pipe, such as /dev/null, must be written to and not replaced.
    return path.open("wb") if path.exists() and not path.is_file() else _spooled(path, kind)


@contextmanager
def _reporting(path: Path | None) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # The reader has had enough, as `head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Or Python's last flush would complain.
        raise typer.Exit(_PIPE_CLOSED) from None
    except OSError as error:
        raise SetupError(
            f"Cannot write {path or 'the results'}: {error.strerror or error}. Check the folder "
            "and its free space, and run the same command again; an earlier file is untouched."
        ) from error


@contextmanager
def _spooled(path: Path, kind: Kind) -> Iterator[IO[bytes]]:
    """Gather hours of results in a file without a name, which even a killed run cannot leave."""
    with tempfile.TemporaryFile(dir=path.resolve().parent) as spool:
        yield spool
        spool.seek(0)
        check_replaceable(path, kind)  # It may have arrived since the run began.
        with replacing(path) as file:
            shutil.copyfileobj(spool, file)


def _write_and_flush(text: str) -> None:
    sys.stdout.write(text)
    sys.stdout.flush()
