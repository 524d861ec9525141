"""The files of `extract -o`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from vidgenre.cli import output as out
from vidgenre.errors import InputError
from vidgenre.store import parquet
from vidgenre.store.outputs import EMBEDDINGS

if TYPE_CHECKING:
    from vidgenre import Embeddings


def check_place(output: Path, *inputs: str | None) -> None:
    if output.suffix.lower() not in EMBEDDINGS.endings:
        raise InputError(f"Cannot write {output}. End its name in .npz or .parquet.")
    if output.suffix.lower() == ".parquet":
        parquet.arrow()
    out.check_place(output, *inputs, kind=EMBEDDINGS)


def write(found: Embeddings, output: Path) -> None:
    import numpy as np

    with out.writing_bytes(output, EMBEDDINGS) as file:
        if output.suffix.lower() == ".npz":
            np.savez(file, allow_pickle=False, ids=np.array(found.ids, str), **found)
        else:
            as_lists = parquet.arrow().FixedSizeListArray.from_arrays
            columns = {name: as_lists(rows.ravel(), rows.shape[1]) for name, rows in found.items()}
            parquet.write_columns({"id": list(map(parquet.storable, found.ids)), **columns}, file)
