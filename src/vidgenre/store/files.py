"""Files: hashed, read as text, locked, and written whole or not at all."""

from __future__ import annotations

import atexit
import hashlib
import io
import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TextIO

# Windows refuses to rename over a file that a reader or a virus scanner has open for a moment.
_RENAME_WAITS_S = (0.01, 0.05, 0.2, 0.5, 1.0, 2.0) if os.name == "nt" else ()
_cleanups: set[Callable[[], object]] = set()


def digest(*parts: str | bytes) -> str:
    """Return 32 hexadecimal digits that depend on every part and on where each ends."""
    state = hashlib.sha256()
    for part in parts:
        data = part.encode("utf-8", "surrogatepass") if isinstance(part, str) else part
        state.update(len(data).to_bytes(8, "little"))
        state.update(data)
    return state.hexdigest()[:32]


def as_text_file(data: bytes, errors: str = "strict") -> TextIO:
    """Open bytes as text, whatever their encoding. `errors` is as for `bytes.decode`."""
    return io.TextIOWrapper(io.BytesIO(data), _encoding(data), errors, newline="\n")


def _encoding(data: bytes) -> str:
    # Loading the detector takes longer than reading a small file. UTF-16 and ISO 2022 can pass
    # for UTF-8, but have zeros or escapes.
    if len(data) < 2**20 and b"\0" not in data and b"\x1b" not in data:
        with suppress(UnicodeError):
            return "utf-8-sig" if data.decode().startswith("\ufeff") else "utf-8"

    from chardet import EncodingEra, detect

    # All of it: the first accent may be in the last row.
    found = detect(
        data, encoding_era=EncodingEra.MODERN_WEB, max_bytes=len(data) + 1, prefer_superset=True
    )
    return found["encoding"] or "utf-8"


@contextmanager
def cleaning_up(cleanup: Callable[[], object]) -> Iterator[None]:
    """Call `cleanup` when the block ends, or when the process does while a thread is inside it."""
    _cleanups.add(cleanup)
    try:
        yield
    finally:
        _cleanups.discard(cleanup)
        cleanup()


@atexit.register
def clean_up_now() -> None:
    """Remove what threads have half written, before the process ends without waiting for them."""
    for cleanup in _cleanups.copy():
        with suppress(OSError):
            cleanup()


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only if the block ends without an error.

    An earlier file's permissions are kept, and a link is written through. With `durable`, the
    bytes reach the disk before the rename, so that a power cut leaves one version whole.
    """
    path = path.resolve()
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    with cleaning_up(lambda: draft.unlink(missing_ok=True)):
        with draft.open("xb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(path, draft)
        _rename_over(draft, path)


def write_whole(path: Path, data: bytes, *, durable: bool = True) -> None:
    """Write `data` to `path`, whole or not at all."""
    with replacing(path, durable=durable) as file:
        file.write(data)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait for the lock of this name, which processes share and a killed one gives up."""
    from filelock import FileLock

    with FileLock(path):
        try:
            yield
        finally:
            # A waiter notices that the file which it locked is gone, and makes a new one.
            with suppress(OSError):
                path.unlink()


def _rename_over(draft: Path, path: Path) -> None:
    for wait_s in _RENAME_WAITS_S:
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(wait_s)
    draft.replace(path)
