"""What sidecars held before an export, and what is ours on a server, in the user's state folder.

The note inside a sidecar is enough to take our genres out on any machine. The journal adds what a
note cannot hold: the earlier bytes, and the note itself in case a server drops it.
"""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from pathlib import Path

from vidgenre.errors import InputError
from vidgenre.export.export_note import ExportNote
from vidgenre.export.spliced_xml import MAX_BYTES
from vidgenre.store import journal
from vidgenre.store.files import digest, write_whole


@dataclass(frozen=True, slots=True)
class Entry:
    """One sidecar's last export.

    Attributes:
        video: the file name of the video that it was for.
        note: the note that it wrote.
        written: the digest of the file that it wrote.
        earlier: the file without our genres; None if there would be no file.
    """

    video: str
    note: ExportNote
    written: str
    earlier: bytes | None

    def is_of(self, sidecar: Path) -> bool:
        """Tell whether a file is the very one that was written."""
        try:
            is_small = sidecar.is_file() and sidecar.stat().st_size <= MAX_BYTES
            return is_small and digest(sidecar.read_bytes()) == self.written
        except OSError:
            return False


def recall(sidecar: Path) -> Entry | None:
    """Return a sidecar's entry. One that cannot be read counts as none."""
    try:
        stored = json.loads(_path(sidecar).read_bytes())
        earlier = None if stored["earlier"] is None else stored["earlier"].encode("latin-1")
        return Entry(stored["video"], ExportNote.loads(stored["claim"]), stored["written"], earlier)
    except (OSError, ValueError, KeyError, TypeError, AttributeError, InputError):
        return None


def remember(sidecar: Path, entry: Entry | None) -> None:
    """Store a sidecar's entry or, given None, forget it."""
    if entry is None:
        _path(sidecar).unlink(missing_ok=True)
        return
    stored = {
        "video": entry.video,
        "claim": entry.note.dumps(),
        "written": entry.written,
        "earlier": None if entry.earlier is None else entry.earlier.decode("latin-1"),
    }
    write_whole(_path(sidecar), json.dumps(stored).encode(), durable=False)


def recall_item(server: str, item: str) -> ExportNote:
    """Return what earlier exports gave an item on a server, which has no room for a note.

    `item` is its id, or the path of its video, which is all that leads to it after a renaming.
    """
    try:
        return ExportNote.loads(journal.read(journal.item_path("jellyfin", server, item)))
    except InputError:
        return ExportNote()


def remember_item(server: str, item: str, note: ExportNote) -> None:
    """Store an item's note, which is all that undo has to go by."""
    entry = "" if note == ExportNote() else note.dumps()
    journal.write(journal.item_path("jellyfin", server, item), entry)


def _path(sidecar: Path) -> Path:
    return journal.folder() / f"{digest(os.path.realpath(sidecar))}.json"
