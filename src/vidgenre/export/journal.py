"""What each sidecar held before an export, kept in the user's state folder.

The note inside a sidecar is enough to take our genres out on any machine. The journal adds what a
note cannot hold: the earlier bytes, and the note itself in case a server drops it.
"""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from vidgenre.errors import InputError, SetupError
from vidgenre.export.claim import Claim
from vidgenre.store.files import digest, write_whole


@dataclass(frozen=True, slots=True)
class Entry:
    """One sidecar's last export.

    Attributes:
        video: the file name of the video that it was for.
        claim: the note that it wrote.
        written: the digest of the file that it wrote.
        earlier: the file without our genres; None if there would be no file.
    """

    video: str
    claim: Claim
    written: str
    earlier: bytes | None


def prepare() -> None:
    """Make sure that entries can be stored, before any sidecar is touched."""
    folder = _folder()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK):
            raise PermissionError
    except OSError as error:
        raise SetupError(
            f"Cannot write to {folder}, where what --undo needs is kept. "
            "Make it writable, or set XDG_STATE_HOME to a folder that is."
        ) from error


def recall(sidecar: Path) -> Entry | None:
    """Return a sidecar's entry. One that cannot be read counts as none."""
    try:
        stored = json.loads(_path(sidecar).read_bytes())
        earlier = None if stored["earlier"] is None else stored["earlier"].encode("latin-1")
        return Entry(stored["video"], Claim.loads(stored["claim"]), stored["written"], earlier)
    except (OSError, ValueError, KeyError, TypeError, AttributeError, InputError):
        return None


def remember(sidecar: Path, entry: Entry | None) -> None:
    """Store a sidecar's entry or, given None, forget it."""
    if entry is None:
        _path(sidecar).unlink(missing_ok=True)
        return
    stored = {
        "video": entry.video,
        "claim": entry.claim.dumps(),
        "written": entry.written,
        "earlier": None if entry.earlier is None else entry.earlier.decode("latin-1"),
    }
    write_whole(_path(sidecar), json.dumps(stored).encode(), durable=False)


def _folder() -> Path:
    return platformdirs.user_state_path("vidgenre") / "exports-1"


def _path(sidecar: Path) -> Path:
    return _folder() / f"{digest(os.path.realpath(sidecar))}.json"
