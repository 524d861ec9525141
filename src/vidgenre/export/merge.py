"""Bringing one sidecar up to date, whatever its format."""

from __future__ import annotations

import logging
import os
import stat
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from vidgenre.errors import InputError
from vidgenre.export import journal
from vidgenre.export.change import Action, Change
from vidgenre.export.export_note import RESTORE, ExportNote, pooled, updated, without
from vidgenre.export.mode import Mode
from vidgenre.export.places import Place
from vidgenre.export.spliced_xml import MAX_BYTES, Document, Encoding, decode, encode
from vidgenre.store.files import digest, write_whole

logger = logging.getLogger(__name__)

HIDES_GENRES = "this may hide a server's genres: use --to jellyfin, or --force"
NO_NFO = "no NFO to add to: use --create, or --to jellyfin"
# Kodi shows a series' genres on every episode, so one episode's genre does not belong there.
_LEAST_SHARE_OF_EPISODES = 0.5


class Format(Protocol):
    """What the modules `nfo` and `xmp` offer."""

    def parse(self, text: str, encoding: Encoding, place: Place) -> Document: ...
    def bare_text(self, document: Document) -> str: ...
    def lock(self, document: Document) -> str: ...
    def hazard(self, document: Document, place: Place) -> str: ...
    def unread(self, document: Document, genres: Sequence[str]) -> str: ...
    def read_note(self, document: Document) -> ExportNote | None: ...
    def is_library_dump(self, document: Document) -> bool: ...
    def shown(self, document: Document) -> list[list[str]]: ...
    def strip(self, document: Document, note: ExportNote) -> Document: ...
    def add(
        self, document: Document, genres: Sequence[str], note: ExportNote, place: Place
    ) -> Document: ...


@dataclass(frozen=True, slots=True)
class _Plan:
    """A change, the file's new content (None for no file), and what to remember of it."""

    change: Change
    data: bytes | None = None
    entry: journal.Entry | None = None


def merge(form: Format, place: Place, wanted: Mapping[Path, tuple[str, ...]], mode: Mode) -> Change:
    """Give some of a sidecar's videos these genres. With `undo`, forget what was rejected too."""
    try:
        plan = _plan(form, place, wanted, mode)
        if plan.change.action in ("create", "update", "delete"):
            check_writable(place.sidecar)
            if mode.write:
                commit(place.sidecar, plan.data, plan.entry)
        elif mode.write and mode.undo and not plan.entry and plan.change.action == "unchanged":
            journal.remember(place.sidecar, None)
        return plan.change
    except InputError as error:
        note = f"left alone: {error}. Mend it or move it away"
    except OSError as error:
        note = f"left alone: {error.strerror or error}"
    return Change(place.video, place.sidecar, "failed", note=note)


def noted_videos(form: Format, place: Place) -> tuple[str, ...] | None:
    """Return the videos that a sidecar has genres of ours for; None if it has no note."""
    if entry := journal.recall(place.sidecar):
        return tuple(entry.note.videos or [entry.video])
    try:
        note = form.read_note(form.parse(*decode(read_whole(place.sidecar) or b""), place))
    except (InputError, OSError):
        return None
    return tuple(note.videos) if note else None


def _plan(form: Format, place: Place, wanted: Mapping[Path, tuple[str, ...]], mode: Mode) -> _Plan:
    data = read_whole(place.sidecar)
    change = Change(place.video, place.sidecar, "unchanged")
    template = read_whole(place.template) if place.template and data is None else None
    old = form.parse(*decode(data or template or b""), place)
    entry = journal.recall(place.sidecar) if data else None
    note = _note(form, old, entry)
    new = bare = form.strip(old, note) if note else old
    before = note.videos if note else {}
    if note and entry and not before:  # Format 1 names the video in the journal alone.
        before = {entry.video: note.genres} if note.genres else {}
    videos = updated(
        before, {place.name_of(v): genres for v, genres in wanted.items()}, place.folder, mode.kept
    )
    if videos and not (note or mode.force):
        if sign := form.hazard(old, place):
            return _Plan(replace(change, action="skipped", note=f"{sign}, so {HIDES_GENRES}"))
        if place.needs_consent and not form.bare_text(old).strip():
            return _Plan(replace(change, action="skipped", note=NO_NFO))
    genres = pooled(videos, _LEAST_SHARE_OF_EPISODES if place.kind == "show" else 0)
    if videos or not mode.undo:
        rejected = note.taken_out(form.shown(old)[0]) if note and not mode.restore else ()
        carried = ExportNote(rejected=rejected, title=note.title if note else (), videos=videos)
        new = form.add(bare, without(genres, rejected), carried, place)
        dropped = ", ".join(without(genres, without(genres, rejected)))
        remarks = (dropped and f"somebody took out {dropped}: {RESTORE}", form.unread(new, genres))
        change = replace(change, note="; ".join(filter(None, remarks)))
    new_note = form.read_note(new)
    added, removed = _difference(form, old, new, note, new_note)
    # The note is worth a write by itself only to take it out, or to say who shares the genres.
    is_shared = new_note and videos != before and max(len(videos), len(before)) > 1
    is_moved_up = form.unread(old, genres) and not form.unread(new, genres)
    if not (added or removed or is_shared or is_moved_up or (mode.undo and new.text != old.text)):
        return _Plan(change, entry=entry if new_note else None)
    if setting := form.lock(old):
        return _Plan(replace(change, action="locked", note=f"by <{setting}>"))

    if entry and data and entry.written == digest(data):
        earlier = entry.earlier
    elif note and data:
        earlier = encode(text, old.encoding) if (text := form.bare_text(bare)) else None
    else:
        earlier = data
    result = encode(new.text, old.encoding) if new_note else earlier
    action: Action = "delete" if result is None else "create" if data is None else "update"
    change = replace(change, action=action, added=added, removed=removed)
    if new_note is None or result is None:
        return _Plan(change, result)
    return _Plan(change, result, journal.Entry(place.video.name, new_note, digest(result), earlier))


def _note(form: Format, document: Document, entry: journal.Entry | None) -> ExportNote | None:
    """Return the file's own note or, if a server wrote the file afresh, the journal's copy."""
    note = form.read_note(document)
    if note or not entry or not form.is_library_dump(document):
        return note
    # The server may never have seen a genre that is missing, so that is no rejection.
    missing = without(entry.note.genres, form.shown(document)[0])
    return replace(entry.note, genres=without(entry.note.genres, missing))


def _difference(
    form: Format, old: Document, new: Document, *notes: ExportNote | None
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the names that appear in any field, and those that disappear from any."""
    copied = [name for note in notes if note for name in note.copied]

    def gained(before: Document, after: Document) -> tuple[str, ...]:
        fields = zip(form.shown(after), form.shown(before), strict=True)
        tags, *others = [without(now, then) for now, then in fields]
        # A genre field only repeats the tags.
        return without(tags, copied) or tuple(name for names in others for name in names)

    return gained(old, new), gained(new, old)


def read_whole(path: Path, limit: int = MAX_BYTES) -> bytes | None:
    """Return a file's bytes, or None if there is no such file."""
    if not os.path.lexists(path):
        return None
    if not path.is_file():
        raise InputError(f"{path.name} is not a file")
    with path.open("rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise InputError(f"it is larger than {limit >> 20} MB")
    return data


def check_writable(path: Path) -> None:
    """Refuse a read-only file, which a rename would replace regardless. A dry run tells too."""
    if not os.access(path.resolve().parent, os.W_OK):
        raise PermissionError("its folder is read-only")
    if path.exists() and not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise PermissionError("it is read-only")


def commit(path: Path, data: bytes | None, entry: journal.Entry | None) -> None:
    """Replace a file, or with no data delete it, and tell the journal."""
    if data is None:
        path.unlink()
    else:
        before = path.stat() if path.exists() else None
        write_whole(path, data)
        # The server must still be able to save a file that an administrator has exported to.
        if before and hasattr(os, "chown"):
            with suppress(OSError):
                os.chown(path, -1, before.st_gid)
                os.chown(path, before.st_uid, -1)
    try:
        journal.remember(path, entry)
    except OSError as error:
        logger.warning("Undo may not restore the exact layout of %r: %s", str(path), error)
