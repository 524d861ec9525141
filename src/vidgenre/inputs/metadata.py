"""The uploader's text from a sidecar of any format, and apart from it the sidecar's genres."""

from __future__ import annotations

from vidgenre.inputs.formats import FORMATS
from vidgenre.inputs.formats.entry import Entry, unknown
from vidgenre.inputs.formats.own_exports import EXPORT_NOTE
from vidgenre.inputs.kinds import suffix_of
from vidgenre.inputs.text import MAX_SIDECAR_MB, ascii_start, read_text
from vidgenre.records import Metadata
from vidgenre.remote import Location, locate

__all__ = ["EXPORT_NOTE", "read_metadata", "read_sidecar_genres"]


def read_metadata(path: Location | str) -> Metadata:
    """Read a sidecar. One that describes no video, such as a playlist's, gives empty text."""
    return _read(locate(path)).text


def read_sidecar_genres(path: Location | str) -> tuple[str, ...]:
    """Return a sidecar's own genres or categories, less those that an export of ours added.

    They are labels, and `read_metadata` never gives them.
    """
    return _read(locate(path)).genres


def _read(path: Location) -> Entry:
    start, suffix = ascii_start(path), suffix_of(path.name)
    if not start.strip() and not read_text(path, MAX_SIDECAR_MB).strip():
        return Entry()
    candidates = (
        *(one for one in FORMATS if one.has_name(path.name)),
        *(one for one in FORMATS if one.recognises(start)),
        # A broken file's reader can say what is wrong with it.
        *(
            one
            for one in FORMATS
            if suffix in {f".{e.split('.')[-1]}" for e in one.endings + one.shared}
        ),
    )
    if not candidates:
        raise unknown(path)
    return candidates[0].read(path)
