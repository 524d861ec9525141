"""The folder where exports note what they wrote, to undo it and to tell it from a person's."""

from __future__ import annotations

import os
from pathlib import Path

import platformdirs

from vidgenre.errors import SetupError
from vidgenre.store.files import digest, write_whole


def folder() -> Path:
    return platformdirs.user_state_path("vidgenre") / "exports-1"


def prepare() -> None:
    """Make sure that entries can be stored, before anything is changed."""
    try:
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        if not os.access(folder(), os.W_OK):
            raise PermissionError("it is read-only")
    except OSError as error:
        raise _unusable(error) from error


def item_path(kind: str, *names: str) -> Path:
    """Return the file for an item on a kind of server."""
    return folder() / f"{kind}-{digest(*names)}.json"


def read(path: Path) -> str:
    """Return an entry; "" if there is none."""
    try:
        return path.read_text(errors="replace")
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise _unusable(error) from error


def write(path: Path, entry: str) -> None:
    """Store an entry so that it outlasts a power cut or, given "", forget it."""
    try:
        if entry:
            write_whole(path, entry.encode())
        else:
            path.unlink(missing_ok=True)
    except OSError as error:
        raise _unusable(error) from error


def _unusable(error: OSError) -> SetupError:
    return SetupError(
        f"Cannot use {folder()}, where what --undo needs is kept ({error.strerror or error}). "
        "Make it writable, or set XDG_STATE_HOME to a folder that is."
    )
