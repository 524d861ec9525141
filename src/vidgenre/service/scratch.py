"""Temporary files that do not outlive their request, nor for long a killed server."""

from __future__ import annotations

import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from vidgenre.store.playlists import is_playlist

_PREFIX = "vidgenre-upload-"


def try_lock(file: BinaryIO) -> bool:
    """Lock a file until it is closed or this process dies; False if another process has it."""
    if sys.platform != "win32":  # There an open file cannot be deleted anyway.
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:  # Some network disks have no locks; that stops nobody.
            return not isinstance(error, BlockingIOError)
    return True


@contextmanager
def scratch_file(name: str) -> Iterator[tuple[Path, BinaryIO]]:
    """Open a private file. It takes only the suffix from `name`, as some formats need theirs."""
    suffix = re.search(r"\.[A-Za-z0-9]{1,8}\Z", name)
    # Under its own suffix, a playlist would be followed to the other files in the folder.
    number, where = tempfile.mkstemp(suffix[0] if suffix and not is_playlist(name) else "", _PREFIX)
    path = Path(where)
    try:
        with os.fdopen(number, "wb") as file:
            try_lock(file)
            yield path, file
    finally:
        path.unlink(missing_ok=True)


def delete_abandoned_uploads() -> None:
    """Delete the uploads of servers that were killed. Those of running ones are locked."""
    for path in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if path.is_file() and not path.is_symlink():
                with path.open("r+b") as file:
                    abandoned = try_lock(file)
                if abandoned:
                    path.unlink()
