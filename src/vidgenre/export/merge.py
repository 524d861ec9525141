"""Bringing one sidecar up to date, whatever its format."""

from __future__ import annotations

import logging
import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Protocol

from vidgenre.errors import InputError
from vidgenre.export import journal
from vidgenre.export.claim import Claim, without
from vidgenre.export.document import MAX_BYTES, Document, Encoding, decode, encode
from vidgenre.export.places import Place
from vidgenre.store.files import digest, write_whole

logger = logging.getLogger(__name__)

Action = Literal["create", "update", "delete", "unchanged", "locked", "skipped", "failed"]


@dataclass(frozen=True, slots=True)
class Change:
    """What happened to one sidecar, or would have without `write`.

    Attributes:
        video: the video that the sidecar describes.
        sidecar: None if the video was passed over before one was chosen.
        action: `locked`, `skipped` and `failed` leave the file alone, and `note` says why.
        added, removed: the genres that appear and disappear, as spelled in the sidecar.
    """

    video: Path
    sidecar: Path | None
    action: Action
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    note: str = ""


class Format(Protocol):
    """What the modules `nfo` and `xmp` offer."""

    def parse(self, text: str, encoding: Encoding, video: Path) -> Document: ...
    def bare_text(self, document: Document) -> str: ...
    def lock(self, document: Document) -> str: ...
    def read_claim(self, document: Document) -> Claim | None: ...
    def is_library_dump(self, document: Document) -> bool: ...
    def shown(self, document: Document) -> list[list[str]]: ...
    def strip(self, document: Document, claim: Claim) -> Document: ...
    def add(
        self, document: Document, genres: Sequence[str], rejected: tuple[str, ...], video: Path
    ) -> Document: ...


@dataclass(frozen=True, slots=True)
class _Plan:
    """A change, the file's new content (None for no file), and what to remember of it."""

    change: Change
    data: bytes | None = None
    entry: journal.Entry | None = None


def merge(form: Format, place: Place, genres: Sequence[str] | None, *, write: bool) -> Change:
    """Make `genres` our genres in a sidecar or, given None, undo every export to it."""
    try:
        plan = _plan(form, place, genres)
        if plan.change.action in ("create", "update", "delete"):
            _check_writable(place.sidecar)
            if write:
                _commit(place.sidecar, plan)
        elif write and genres is None and plan.change.action == "unchanged":
            journal.remember(place.sidecar, None)
        return plan.change
    except InputError as error:
        note = f"left alone: {error}. Mend it or move it away"
    except OSError as error:
        note = f"left alone: {error.strerror or error}"
    return Change(place.video, place.sidecar, "failed", note=note)


def _plan(form: Format, place: Place, genres: Sequence[str] | None) -> _Plan:
    data = _read(place.sidecar)
    template = _read(place.template) if place.template and data is None else None
    old = form.parse(*decode(data or template or b""), place.video)
    entry = journal.recall(place.sidecar) if data else None
    claim = _claim(form, old, entry)
    new = bare = form.strip(old, claim) if claim else old
    change = Change(place.video, place.sidecar, "unchanged")
    if genres is not None:
        rejected = _rejected(claim, form.shown(old)[0])
        wanted = without(genres, rejected)
        if dropped := without(genres, wanted):
            change = replace(change, note=f"somebody took out {', '.join(dropped)}: not put back")
        new = form.add(bare, wanted, rejected, place.video)
    # The note of an export is not worth a write by itself, except to take it out.
    new_claim = form.read_claim(new)
    added, removed = _difference(form, old, new, claim, new_claim)
    if not (added or removed or (genres is None and new.text != old.text)):
        return _Plan(change)
    if setting := form.lock(old):
        return _Plan(replace(change, action="locked", note=f"by <{setting}>"))

    if entry and data and entry.written == digest(data):
        earlier = entry.earlier
    elif claim and data:
        earlier = encode(text, old.encoding) if (text := form.bare_text(bare)) else None
    else:
        earlier = data
    result = encode(new.text, old.encoding) if new_claim else earlier
    action: Action = "delete" if result is None else "create" if data is None else "update"
    change = replace(change, action=action, added=added, removed=removed)
    if new_claim is None or result is None:
        return _Plan(change, result)
    return _Plan(
        change, result, journal.Entry(place.video.name, new_claim, digest(result), earlier)
    )


def _claim(form: Format, document: Document, entry: journal.Entry | None) -> Claim | None:
    """Return the file's own note or, if a server wrote the file afresh, the journal's copy."""
    claim = form.read_claim(document)
    if claim or not entry or not form.is_library_dump(document):
        return claim
    # The server may never have seen a genre that is missing, so that is no rejection.
    missing = without(entry.claim.genres, form.shown(document)[0])
    return replace(entry.claim, genres=without(entry.claim.genres, missing))


def _rejected(claim: Claim | None, present: Sequence[str]) -> tuple[str, ...]:
    return without(claim.rejected + claim.genres, present) if claim else ()


def _difference(
    form: Format, old: Document, new: Document, *claims: Claim | None
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the names that appear in any field, and those that disappear from any."""
    copied = [name for claim in claims if claim for name in claim.copied]

    def gained(before: Document, after: Document) -> tuple[str, ...]:
        fields = zip(form.shown(after), form.shown(before), strict=True)
        tags, *others = [without(now, then) for now, then in fields]
        # A genre field only repeats the tags.
        return without(tags, copied) or tuple(name for names in others for name in names)

    return gained(old, new), gained(new, old)


def _read(path: Path) -> bytes | None:
    if not os.path.lexists(path):
        return None
    if not path.is_file():
        raise InputError(f"{path.name} is not a file")
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InputError(f"it is larger than {MAX_BYTES >> 20} MB")
    return data


def _check_writable(path: Path) -> None:
    """Refuse a read-only file, which a rename would replace regardless. A dry run tells too."""
    if not os.access(path.resolve().parent, os.W_OK):
        raise PermissionError("its folder is read-only")
    if path.exists() and not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise PermissionError("it is read-only")


def _commit(path: Path, plan: _Plan) -> None:
    if plan.data is None:
        path.unlink()
    else:
        before = path.stat() if path.exists() else None
        write_whole(path, plan.data)
        # The server must still be able to save a file that an administrator has exported to.
        if before and hasattr(os, "chown"):
            with suppress(OSError):
                os.chown(path, -1, before.st_gid)
                os.chown(path, before.st_uid, -1)
    try:
        journal.remember(path, plan.entry)
    except OSError as error:
        logger.warning("Undo may not restore the exact layout of %r: %s", str(path), error)
