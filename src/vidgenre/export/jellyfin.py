"""Genres written straight to a Jellyfin server, and merged with those that it holds."""

from __future__ import annotations

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath

from vidgenre.errors import InputError
from vidgenre.export import dropped, journal
from vidgenre.export.answer import Answer
from vidgenre.export.change import FAILURES_IN_A_ROW, NOT_TRIED, Change
from vidgenre.export.export_note import RESTORE, ExportNote, Wanted, pooled, updated, without
from vidgenre.export.jellyfin_client import Item, Jellyfin
from vidgenre.export.mode import Mode
from vidgenre.inputs import works
from vidgenre.remote.calls import ServerError


def export_to_jellyfin(
    answers: list[Answer],
    server: Jellyfin,
    paths: Mapping[str, str] | Iterable[str],
    mode: Mode,
) -> list[Change]:
    """Make each answer's genres ours on the items that have its path."""
    by_path = _ItemsByPath(_folders(paths), server.items())
    steps: list[Change | tuple[Answer, Item]] = []
    # The parts and versions of a film are one item.
    wanted: dict[str, dict[str, tuple[str, ...]]] = {}
    for answer in answers:
        items = by_path.find(answer.video)
        if answer.is_missing and not items:
            continue
        if answer.genres is None or not items:
            reason = answer.objection or "Jellyfin has no item with this path"
            steps.append(Change(answer.video, None, "skipped", note=reason))
            continue
        for item in items:
            if item["Id"] not in wanted:
                steps.append((answer, item))
            wanted.setdefault(item["Id"], {})[str(answer.video)] = answer.genres
    if answers and not any(by_path.find(answer.video) for answer in answers):
        raise InputError(f"Jellyfin has none of these videos. {by_path.advice(answers)}")

    changes, failures = [], 0
    for step in steps:
        if isinstance(step, Change):
            changes.append(step)
            continue
        answer, item = step
        change = Change(answer.video, None, "failed", note=NOT_TRIED)
        if failures < FAILURES_IN_A_ROW:
            try:
                change = _merge(server, item, answer, wanted[item["Id"]], mode)
                failures = 0
            except ServerError as error:
                change = replace(change, note=f"{error} Running this again is safe")
                failures += error.status not in (400, 404)  # These are about the one item.
        if change.action == "unchanged" and answer.objection:
            change = replace(change, action="skipped", note=answer.objection)
        changes.append(change)
    return changes


def _merge(server: Jellyfin, item: Item, answer: Answer, wanted: Wanted, mode: Mode) -> Change:
    stored = journal.recall_item(server.id, item["Id"])
    old = stored if stored != ExportNote() else _inherited(server, answer)
    genres, new = _plan(item, old, wanted, mode)
    if genres != _genres(item):
        # The listing may be minutes old, and lacks fields that the update must repeat.
        item = server.item(item["Id"])
        genres, new = _plan(item, old, wanted, mode)
    added, removed = without(genres, _genres(item)), without(_genres(item), genres)
    change = Change(answer.video, None, "unchanged", note=_withheld(new, genres))
    if added or removed:
        if item.get("LockData") or "Genres" in (item.get("LockedFields") or ()):
            return replace(change, action="locked", note="in Jellyfin")
        change = replace(change, action="update", added=added, removed=removed)
        if mode.write:
            # If the answer is lost, the server may hold the old genres or the new. Both are ours.
            either = replace(new, genres=(), unconfirmed=new.genres + removed)
            journal.remember_item(server.id, item["Id"], either)
            server.update(item | {"Genres": genres})
    if mode.write and (new != stored or added or removed):
        for name in (item["Id"], str(answer.video)):
            journal.remember_item(server.id, name, new)
        for former in _left(answer):
            journal.remember_item(server.id, former, ExportNote())
    return change


def _inherited(server: Jellyfin, answer: Answer) -> ExportNote:
    """A renamed file is a new item, which may have got our genres through a saved NFO."""
    notes = (journal.recall_item(server.id, former) for former in reversed(_left(answer)))
    old = next((note for note in notes if note != ExportNote()), ExportNote())
    return replace(old, genres=(), unconfirmed=old.genres, videos={})


def _left(answer: Answer) -> list[str]:
    return [str(former) for former in answer.former_paths if not os.path.lexists(former)]


def _plan(item: Item, old: ExportNote, wanted: Wanted, mode: Mode) -> tuple[list[str], ExportNote]:
    """Return the item's genres as they should be, and the note of which are ours."""
    shown, videos = _genres(item), updated(old.videos, wanted, Path(), mode.kept)
    gone = ExportNote() if mode.undo and not videos else dropped.account_for(old, item, shown)
    lost = () if mode.restore else gone.lost
    theirs = [name for name in shown if without([name], old.genres + old.unconfirmed)]
    ours = without(pooled(videos), (*theirs, *gone.rejected, *lost))
    kept = [name for name in shown if name in theirs or not without([name], ours)]
    stamp = dropped.refresh_digest(item) if ours or gone.rejected or lost else ()
    return [*kept, *without(ours, kept)], ExportNote(
        ours, gone.rejected, lost, stamp, videos=videos
    )


def _withheld(note: ExportNote, genres: list[str]) -> str:
    """Say which of the wanted genres are not put back, and why."""
    absent = without(pooled(note.videos), genres)
    reasons = {
        "somebody took out {}: not put back": without(absent, note.lost),
        f"a refresh or a person took out {{}}: {RESTORE}": without(absent, note.rejected),
    }
    return "; ".join(text.format(", ".join(names)) for text, names in reasons.items() if names)


def _genres(item: Item) -> list[str]:
    return list(item.get("Genres") or ())


def _folders(paths: Mapping[str, str] | Iterable[str]) -> dict[str, str]:
    """Return each folder's name on the server, the deepest folder first."""
    given = [paths] if isinstance(paths, str) else paths
    pairs = paths.items() if isinstance(paths, Mapping) else (one.split("=", 1) for one in given)
    folders: dict[str, str] = {}
    for here, *there in pairs:
        if not (here and there and there[0]):
            raise InputError(f"--map {here!r} is not HERE=THERE, such as /srv/videos=/media.")
        local = Path(here).expanduser()
        folders |= {
            _spelled(way): _spelled(there[0]) for way in (local.absolute(), local.resolve())
        }
    return dict(sorted(folders.items(), key=lambda pair: -len(pair[0])))


def _spelled(path: str | Path) -> str:
    """Spell a path one way, whichever system it comes from."""
    return unicodedata.normalize("NFC", str(path)).replace("\\", "/").rstrip("/")


class _ItemsByPath:
    """The server's items, found by the paths that their files have here."""

    def __init__(self, folders: dict[str, str], items: Iterable[Item]) -> None:
        self._folders = folders
        self._by_path: dict[str, list[Item]] = defaultdict(list)
        self._by_work: dict[str, list[Item]] = defaultdict(list)
        for item in items:
            if item.get("Path"):
                path = _spelled(item["Path"])
                kept = {name: item.get(name) for name in ("Id", "Genres", *dropped.REFRESHED)}
                self._by_path[path].append(kept)
                if work := _work(path):
                    self._by_work[work].append(kept)

    def find(self, video: Path) -> list[Item]:
        """Return the items of a file; else of its disc's folder, or of its work's first file."""
        ways = [video, Path(os.path.realpath(video))] if video.is_symlink() else [video]
        ways.append(Path(os.path.realpath(video.parent), video.name))
        if works.is_disc(video):
            ways += works.work_folders(video.parent)
        paths = [self._on_server(way) for way in ways]
        exact = next(filter(None, map(self._by_path.get, paths)), None)
        # Where the server lists the parts one by one, a missing one is no part of the others.
        shared = self._by_work.get(_work(paths[0]), [])
        return exact or (shared if len(shared) == 1 else [])

    def advice(self, answers: list[Answer]) -> str:
        """Say how to map the paths, by a file that has the same name on both sides."""
        there = {path.rpartition("/")[2]: PurePosixPath(path) for path in self._by_path}
        for here in (answer.video for answer in answers if answer.video.name in there):
            theirs = there[here.name]
            while here.name and here.name == theirs.name and len(theirs.parts) > 2:
                here, theirs = here.parent, theirs.parent
            return f"It sees their folder under another name: try --map '{here}={theirs}'."
        return "Scan its library first. If it runs in a container, give --map HERE=THERE."

    def _on_server(self, local: Path) -> str:
        path = _spelled(local)
        for here, there in self._folders.items():
            if f"{path}/".startswith(f"{here}/"):
                return there + path[len(here) :]
        return path


def _work(path: str) -> str:
    """Return what a film's parts or versions have in common; nothing for any other file."""
    file = PurePosixPath(path)
    if works.is_extra(file.stem):
        return ""
    if file.stem == file.parent.name or file.stem.startswith(f"{file.parent.name} - "):
        return str(file.parent)
    whole = works.without_part(file.stem)
    return f"{file.parent}/{whole}/" if whole != file.stem else ""
