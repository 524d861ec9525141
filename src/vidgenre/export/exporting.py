"""An export over a whole collection."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from vidgenre.errors import InputError
from vidgenre.export import journal, nfo, xmp
from vidgenre.export.change import Change
from vidgenre.export.export_input import STALE, Answer, Source, read_answers
from vidgenre.export.jellyfin import export_to_jellyfin
from vidgenre.export.jellyfin_client import Jellyfin
from vidgenre.export.merge import Format, merge
from vidgenre.export.places import Folder, Place, unfit
from vidgenre.inputs import Columns

_FORMATS: dict[str, Format] = {"nfo": nfo, "xmp": xmp}


def export(
    results: Source,
    to: str,
    write: bool = False,
    undo: bool = False,
    *,
    state: str | Path | None = None,
    columns: Columns | None = None,
    force: bool = False,
    server: str | None = None,
    paths: Mapping[str, str] | Iterable[str] | None = None,
) -> list[Change]:
    """Merge accepted genres into the sidecars beside the videos, or into a server's items.

    Args:
        results: a collection that has a library, a `Library`, or what `vidgenre tag` wrote.
        to: "nfo", "xmp" or "jellyfin".
        write: make the changes. Otherwise the same changes are only worked out.
        undo: take out what earlier exports put in, for every video named, accepted or not.
        state: the library's folder, if it is not the usual one.
        columns: other headings for the columns of the results.
        force: write an NFO even where it may hide genres that a server holds.
        server: Jellyfin's address. Its key is in the environment, as JELLYFIN_API_KEY.
        paths: for each folder here, the server's name for it; or texts of the form "HERE=THERE".

    Returns:
        A record for each sidecar or item, and for each video passed over, in the videos' order.
        One that cannot be read or written is a `failed` record, not an error.
    """
    if to not in (*_FORMATS, "jellyfin"):
        raise InputError(f"Cannot export to {to!r}. Choose jellyfin, nfo or xmp.")
    if (to == "jellyfin") != bool(server) or (paths and not server):
        raise InputError("--to jellyfin needs --server URL. Nothing else takes --server or --map.")
    answers = read_answers(results, state, columns)
    if undo:
        answers = [replace(answer, genres=(), objection="") for answer in answers]
    if write:
        journal.prepare()
    if server:
        with Jellyfin(server) as client:
            changes = export_to_jellyfin(answers, client, paths or (), write=write, undo=undo)
    else:
        changes = _to_sidecars(answers, to, write=write, undo=undo, force=force)
    return [replace(one, action="failed") if one.note == STALE else one for one in changes]


def _to_sidecars(
    answers: list[Answer], to: str, *, write: bool, undo: bool, force: bool
) -> list[Change]:
    folder = cache(Folder)
    steps: list[Change | tuple[Answer, Place, dict[Path, tuple[str, ...]]]] = []
    # Several videos may share a sidecar. It is written once, with the genres of them all.
    shared: dict[str, dict[Path, tuple[str, ...]]] = {}
    for answer in answers:
        places = _locate(answer, to, folder, undo=undo, force=force)
        if isinstance(places, Change):
            steps.append(places)
            continue
        for place in places:
            real = os.path.realpath(place.sidecar)
            if real not in shared:
                steps.append((answer, place, shared.setdefault(real, {})))
            if place.video == answer.video:
                shared[real][place.video] = answer.genres or ()
            else:
                shared[real].setdefault(place.video, ())

    def carry_out(answer: Answer, place: Place, wanted: dict[Path, tuple[str, ...]]) -> Change:
        change = merge(_FORMATS[to], place, wanted, write=write, undo=undo, force=force)
        # A sidecar that cannot be read does not matter if it never had, nor needs, genres of ours.
        is_idle = change.action == "unchanged" or not journal.recall(place.sidecar)
        if answer.objection and not any(wanted.values()) and is_idle and not change.removed:
            return Change(answer.video, None, "skipped", note=answer.objection)
        return change

    return [step if isinstance(step, Change) else carry_out(*step) for step in steps]


def _locate(
    answer: Answer, to: str, folder: Callable[[Path], Folder], *, undo: bool, force: bool
) -> list[Place] | Change:
    """Return the sidecars to change for an answer, or the record of why there are none."""
    video = answer.video
    try:
        if reason := unfit(video, to) or (answer.objection if answer.genres is None else ""):
            return Change(video, None, "skipped", note=reason)
        # Undo does without the video, but not without a name that the file system can spell.
        with suppress(FileNotFoundError) if undo else nullcontext():
            video.stat()
        places = folder(video.parent).places(video, to, force=force)
    except (OSError, ValueError) as error:
        note = f"{getattr(error, 'strerror', error)}. If the video has moved, tag it again"
        return Change(video, None, "failed", note=note)
    if not answer.genres:
        places = [replace(place, template=None) for place in places]
        places += _used_before(video, to, folder)
    for former in answer.former_paths:
        with suppress(OSError):
            places += [] if former.exists() else _used_before(former, to, folder)
    return places


def _used_before(video: Path, to: str, folder: Callable[[Path], Folder]) -> list[Place]:
    """Return the sidecars exported to for a video, whatever has joined or left its folder since."""
    found = []
    for place in folder(video.parent).possible(video, to):
        entry = journal.recall(place.sidecar)
        if entry and place.name_of(video) in (entry.note.videos or [entry.video]):
            found.append(place)
    return found
