"""DataFrames and Parquet files, as rows of plain Python values.

Neither pandas nor Polars is imported here: whoever holds a frame has imported its library.
"""

from __future__ import annotations

import math
import os
import sys
import uuid
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeGuard

from vidgenre.errors import InputError
from vidgenre.inputs import grids
from vidgenre.inputs.text import MAX_TABLE_MB
from vidgenre.remote import Location
from vidgenre.store import parquet

_KINDS = (("pandas", "DataFrame"), ("polars", "DataFrame"), ("polars", "LazyFrame"))
_ROWS_AT_ONCE = 1000
# By Python's id of each living DataFrame, a name that no later one will have.
_IDENTITIES: dict[int, str] = {}


class DataFrame(Protocol):
    """A DataFrame of pandas or Polars, or a LazyFrame, with a manifest's columns."""

    @property
    def columns(self) -> Any: ...

    def head(self, n: int = ..., /) -> Any: ...


@dataclass(frozen=True, eq=False)
class TypedTable:
    """The cells of a DataFrame or a Parquet file: text, numbers, lists, dictionaries or None.

    It stands where a manifest's path would, so it has a name for messages and a `parent`.

    Attributes:
        identity: equal for the states of one DataFrame, as a path is for those of one file.
        parent: the folder that relative paths start from.
    """

    headings: tuple[str, ...]
    rows: list[list[Any]] = field(repr=False)
    identity: str = ""
    name: str = "The DataFrame"
    parent: Path = Path()

    def __str__(self) -> str:
        return self.name


def is_dataframe(given: object) -> TypeGuard[DataFrame]:
    kinds = (getattr(sys.modules.get(library), name, None) for library, name in _KINDS)
    return isinstance(given, tuple(filter(None, kinds)))


def from_dataframe(given: DataFrame) -> TypedTable:
    """Copy a DataFrame's cells. Each named level of a pandas index counts as a column."""
    if id(given) not in _IDENTITIES:
        _IDENTITIES[id(given)] = f"DataFrame {uuid.uuid4().hex}"
        weakref.finalize(given, _IDENTITIES.pop, id(given))
    frame = given.head(grids.MAX_ROWS + 1)
    if hasattr(type(frame), "itertuples"):
        levels = [name for name in frame.index.names if name is not None and name not in frame]
        frame = frame.reset_index(levels) if levels else frame
        rows = frame.itertuples(index=False, name=None)
    else:
        frame = frame.lazy().collect()
        rows = frame.iter_rows()
    if len(frame) > grids.MAX_ROWS:
        raise grids.too_many_rows(TypedTable.name)
    return TypedTable(tuple(map(str, frame.columns)), _plain_rows(rows), _IDENTITIES[id(given)])


def from_parquet(data: bytes, path: Location) -> TypedTable:
    """Read a Parquet file's cells. A named index that pandas saved counts as a column."""
    pa = parquet.arrow()
    try:
        file = pa.parquet.ParquetFile(pa.BufferReader(data))
        schema = file.schema_arrow
        kept = [at for at, name in enumerate(schema.names) if not name.startswith("__index_level_")]
        rows = [
            row
            for batch in _batches(file, path)
            for row in _plain_rows(zip(*(batch[at].to_pylist() for at in kept), strict=True))
        ]
        headings = [schema.names[at] for at in kept]
        for index in (schema.pandas_metadata or {}).get("index_columns", ()):
            # pandas saves an index of evenly spaced numbers as a note, and not as a column.
            if isinstance(index, dict) and index["name"] not in (None, *headings):
                numbers = range(index["start"], index["stop"], index["step"])
                if len(numbers) == len(rows):
                    headings.append(str(index["name"]))
                    rows = [[*row, number] for row, number in zip(rows, numbers, strict=True)]
    except (pa.ArrowException, OSError, ValueError, LookupError, OverflowError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"{path} is not a readable Parquet file ({cause}). Write it again, or save it as CSV."
        ) from error
    return TypedTable(tuple(headings), rows)


def _batches(file: Any, path: Location) -> Iterator[Any]:
    """Yield a file's rows in pieces, up to the limits: a small file can unpack to any size."""
    about, limit = file.metadata, MAX_TABLE_MB << 20
    groups = map(about.row_group, range(about.num_row_groups))
    chunks = [group.column(at) for group in groups for at in range(group.num_columns)]
    sizes = [chunk.total_uncompressed_size for chunk in chunks]
    too_large = InputError(
        f"{path} unpacks to more than the limit of {MAX_TABLE_MB} MB or "
        f"{grids.MAX_SHEET_CELLS:,} values. Split it, or delete the columns that are not needed."
    )
    if about.num_rows > grids.MAX_ROWS:
        raise grids.too_many_rows(path)
    if sum(sizes) > limit or sum(chunk.num_values for chunk in chunks) > grids.MAX_SHEET_CELLS:
        raise too_large
    # A long text that is stored once may stand in every row.
    unpacked, at_once = 0, min(_ROWS_AT_ONCE, 4 * limit // max([1, *sizes]))
    for batch in file.iter_batches(at_once, use_threads=False):
        if (unpacked := unpacked + batch.nbytes) > limit:
            raise too_large
        yield batch


def _plain_rows(rows: Iterable[Sequence[Any]]) -> list[list[Any]]:
    return [list(map(_plain, row)) for row in rows]


def _plain(value: Any) -> Any:
    """Return a cell as JSON would hold it, with None for each library's way to say "missing"."""
    if isinstance(value, bytes | os.PathLike):
        return os.fsdecode(value)
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    is_nan = isinstance(value, float) and math.isnan(value)
    return None if is_nan or type(value).__name__ in ("NAType", "NaTType") else value
