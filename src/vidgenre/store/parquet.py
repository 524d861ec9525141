"""Parquet files, which need the extra `parquet`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import IO, Any

from vidgenre.errors import SetupError

MAGIC = b"PAR1"
# This key in a file's metadata says that we wrote it.
_MARK = b"vidgenre"
_ROWS_AT_ONCE = 5000


def arrow() -> ModuleType:
    """Return `pyarrow` with its module `parquet`, or say how to install it."""
    try:
        import pyarrow.parquet
    except ImportError as error:
        raise SetupError(
            "Parquet files need the extra `parquet`. "
            'In a clone of vidgenre, run: pip install ".[parquet]"'
        ) from error
    return pyarrow


def write_columns(columns: Mapping[str, Any], file: IO[bytes]) -> None:
    """Write Arrow arrays, or lists, under their headings."""
    _write(arrow().table(dict(columns)), file)


def write_rows(rows: Iterable[Sequence[Any]], file: IO[bytes]) -> None:
    """Write a header and its rows. A tuple becomes a list, and a number stays a number."""
    pa, rows = arrow(), iter(rows)
    headings = [storable(heading) for heading in next(rows)]
    pieces = [pa.table([pa.nulls(0)] * len(headings), headings)]
    while some := list(islice(rows, _ROWS_AT_ONCE)):
        columns = [pa.array(list(map(storable, cells))) for cells in zip(*some, strict=True)]
        pieces.append(pa.table(columns, headings))
    table = pa.concat_tables(pieces, promote_options="permissive")
    # A column with no value gets its usual type, so that the files of two runs can be joined.
    untyped = (pa.null(), pa.list_(pa.null()))
    fields = [(f.name, _usual_type(f.name)) if f.type in untyped else f for f in table.schema]
    _write(table.cast(pa.schema(fields)), file)


def own_headings(path: Path) -> list[str]:
    """Return the headings of a file that we wrote; none for any other file."""
    pa = arrow()
    try:
        with path.open("rb") as file:
            schema = pa.parquet.read_schema(file)
    except (pa.ArrowException, OSError):
        return []
    return schema.names if _MARK in (schema.metadata or {}) else []


def storable(cell: Any) -> Any:
    """Spell out the bytes of a file's name that are not UTF-8, as our CSV does."""
    if isinstance(cell, tuple):
        return list(map(storable, cell))
    return cell.encode("utf-8", "backslashreplace").decode() if isinstance(cell, str) else cell


def _usual_type(heading: str) -> Any:
    pa = arrow()
    if heading.startswith("score:") or heading.endswith(("confidence", "score", "_s")):
        return pa.float64()
    is_list = heading.endswith(("genres", "genre_ids", "used"))
    return pa.list_(pa.string()) if is_list else pa.string()


def _write(table: Any, file: IO[bytes]) -> None:
    arrow().parquet.write_table(table.replace_schema_metadata({_MARK: b"1"}), file)
