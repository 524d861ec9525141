"""Comparing a collection with its library: what is new, changed, moved, missing or back."""

from __future__ import annotations

import json
import os
import stat
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from vidgenre.errors import MediaError
from vidgenre.extraction import Options
from vidgenre.inputs.folders import natural_key
from vidgenre.library.database import (
    AMONG,
    Connection,
    Database,
    column,
    note,
    scalar,
    set_note,
    storable,
)
from vidgenre.library.entries import Changes
from vidgenre.library.identity import Collection, insert_video
from vidgenre.library.labelling import add_labels, mark_series, settle
from vidgenre.library.listing import searchable, stored_videos
from vidgenre.library.vocabulary import Vocabulary
from vidgenre.media import fingerprint
from vidgenre.records import Example, Video
from vidgenre.store.files import digest

IsSettled = Callable[[str, str], bool]
"""Given a video's key and stamp, whether its files have stopped changing."""


@dataclass(slots=True, eq=False)
class _Sighting:
    """A video as the library last saw it, or as it is now."""

    key: str
    name: str
    stamp: str
    content: str = ""
    number: int = 0
    present: bool = True
    position: int | bytes = 0
    example: Example | None = None
    unlisted: bool = False


# The ways in which a video may be the same as an earlier one, the surest first.
_LIKENESSES: tuple[Callable[[_Sighting], Hashable], ...] = (
    lambda one: one.content and (one.content, one.name),
    lambda one: one.content and (one.content, one.key),
    lambda one: one.content and (one.content, PurePosixPath(one.key).name),
    lambda one: one.content,
    lambda one: one.key,
    lambda one: one.key.startswith("file:") and os.path.splitext(one.key)[0],  # noqa: PTH122
)


def scan(
    database: Database,
    collection: Collection,
    examples: Sequence[Example],
    options: Options,
    is_settled: IsSettled | None,
) -> Changes:
    """Bring the list of videos up to date, and mark those that must be read."""
    with database.reading() as connection:
        rows = connection.execute(
            "SELECT key, name, stamp, content, number, present, position FROM videos "
            "WHERE status != 'upload' ORDER BY present DESC, latest DESC"
        )
        earlier = [_Sighting(*row) for row in rows]
    listed = {one.key: one for one in earlier if one.present}
    changes, fresh, same, reordered = Changes(), [], {}, []
    for one in _sightings(collection, examples, {one.key for one in earlier if one.content}):
        known = listed.get(one.key)
        if known and known.stamp == one.stamp:
            same[known] = one
            if one.position and one.position != known.position:
                reordered.append((one.position, known.number))
        else:
            fresh.append(one)

    # A folder that cannot be listed is reported as failed; its videos are not known to be gone.
    locked = tuple(f"{one.key}/" for one in (*fresh, *same.values()) if one.unlisted)
    unmatched = [one for one in earlier if one not in same and not one.key.startswith(locked)]
    # Content is read here only if some earlier video could turn out to have it.
    wanted = any(one.content for one in unmatched)
    for done, one in enumerate(fresh, 1):
        assert one.example
        if wanted or not one.example.video.path:
            one.content = content_of(collection, one.example.video)
            options.advance("Comparing files", done, len(fresh))
    pairs = _match(fresh, unmatched)
    if is_settled:
        # A file with the whole content of an earlier one has been moved, and need not be awaited.
        moved = {one for one, known in pairs.items() if one.content == known.content}
        waiting = {one for one in fresh if one not in moved and not is_settled(one.key, one.stamp)}
        changes.unsettled = [one.name for one in fresh if one in waiting]
        held = {pairs.pop(one) for one in waiting if one in pairs}
        fresh = [one for one in fresh if one not in waiting]
        unmatched = [one for one in unmatched if one not in held]

    with database.writing() as connection:
        connection.executemany("UPDATE videos SET position = ? WHERE number = ?", reordered)
        matched = set(pairs.values())
        gone = [one for one in unmatched if one.present and one not in matched]
        for copy, original in _copies(connection, gone, same):
            connection.execute("DELETE FROM videos WHERE number = ?", (copy.number,))
            same[copy].content = copy.content
            fresh.append(same[copy])
            pairs[same[copy]] = original
            gone.remove(original)
        _apply(connection, collection, fresh, pairs, gone, changes)
    return changes


def content_of(collection: Collection, video: Video, media: str = "") -> str:
    """Return what is equal for a video under any name; "" if its file cannot be read."""
    if video.path is None:
        content = collection.text_digest(video)
    elif not (content := media):
        with suppress(MediaError):
            content = fingerprint(video.path)
    part = (video.start_s, video.end_s)
    return f"{content} {part}" if content and part != (None, None) else content


def _sightings(
    collection: Collection, examples: Sequence[Example], once_read: set[str]
) -> list[_Sighting]:
    in_rows, found = collection.base != collection.source, dict[str, _Sighting]()
    for row, example in enumerate(examples, 1):
        video = example.video
        if (key := collection.key(video)) in found:  # One file or text in several rows.
            key = storable(f"{key}\n{video.id}")
        files = [_file_state(path) for path in (video.path, video.transcript, *video.metadata)]
        # A manifest's row whose file never existed stays, to be reported as failed.
        if video.path and not files[0] and key in once_read:
            continue
        stored = collection.stored(example)
        stamp = digest(json.dumps([stored, example.genres, files]))
        found[key] = _Sighting(
            key, storable(stored["id"]), stamp, position=row if in_rows else 0, example=example
        )
        found[key].unlisted = bool(video.path) and not files[0]
    return list(found.values())


def _file_state(path: Path | None) -> list[object]:
    """Return what changes when a file does. Programs can set the time of writing, but not ctime."""
    try:
        if path is None:
            return []
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            return [_file_state(each) for each in sorted(path.iterdir()) if not each.is_dir()] or [
                0
            ]
        return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    except (OSError, ValueError):
        return []


def _match(fresh: list[_Sighting], earlier: list[_Sighting]) -> dict[_Sighting, _Sighting]:
    """Pair new or changed videos with the earlier ones that they are."""
    pairs: dict[_Sighting, _Sighting] = {}
    for likeness in _LIKENESSES if earlier else ():
        taken, free = set(pairs.values()), defaultdict(list)
        for one in reversed(earlier):
            if one not in taken and (mark := likeness(one)):
                free[mark].append(one)
        for one in fresh:
            if one not in pairs and (alike := free.get(likeness(one))):
                pairs[one] = alike.pop()
    return pairs


def _copies(
    connection: Connection, gone: list[_Sighting], same: dict[_Sighting, _Sighting]
) -> list[tuple[_Sighting, _Sighting]]:
    """Find the labelled videos that were moved by copying first, and deleting some syncs later."""
    if not gone:
        return []
    decided = set(column(connection, "SELECT DISTINCT video FROM decisions"))
    originals = {one.content: one for one in gone if one.content and one.number in decided}
    return [
        (one, originals.pop(one.content))
        for one in same
        if one.content in originals and one.number not in decided
    ]


def _apply(
    connection: Connection,
    collection: Collection,
    fresh: list[_Sighting],
    pairs: dict[_Sighting, _Sighting],
    gone: list[_Sighting],
    changes: Changes,
) -> None:
    numbers = [one.number for one in gone]
    before = stored_videos(connection, numbers + [one.number for one in pairs.values()])
    changes.missing = [collection.id(before[number]) for number in numbers]
    connection.execute(
        f"UPDATE videos SET present = 0 WHERE number {AMONG}", (json.dumps(numbers),)
    )
    relabelled = {}
    for one in fresh:
        assert one.example
        stored, known = collection.stored(one.example), pairs.get(one)
        given = json.dumps(one.example.genres) if one.example.genres else None
        number = known.number if known else insert_video(connection, one.key, stored)
        if not known or not known.stamp:
            changes.added.append(collection.id(stored))
        else:
            if known.key != one.key:
                changes.moved.append((collection.id(before[number]), collection.id(stored)))
            elif not known.present:
                changes.returned.append(collection.id(stored))
            if "path" in before[number] and before[number]["path"] != stored.get("path"):
                connection.execute(
                    "UPDATE details SET former = json_insert(former, '$[#]', json(?)) "
                    "WHERE number = ?",
                    (json.dumps(before[number]["path"]["path"]), number),
                )
            # A label changed in the manifest is newer than any given here.
            query = "SELECT version AND given IS NOT ? FROM videos WHERE number = ?"
            if given and scalar(connection, query, given, number):
                relabelled[number] = Vocabulary(connection).names(one.example.genres, 0) or None
        position = one.position or natural_key(stored["id"])[0].encode(errors="surrogatepass")
        connection.execute(
            "UPDATE videos SET (key, name, position, stamp, given, present, due) = "
            "(?, ?, ?, ?, ?, 1, 1), content = coalesce(nullif(?, ''), content) WHERE number = ?",
            (one.key, one.name, position, one.stamp, given, one.content, number),
        )
        if known:
            query = "UPDATE details SET video = ? WHERE number = ?"
            connection.execute(query, (json.dumps(stored), number))
        index_title(connection, number, one.name, one.example.video.title)
        numbers.append(number)
    if numbers:
        set_note(connection, "scans", note(connection, "scans", 0) + 1)
    settle(connection, numbers)
    mark_series(connection, numbers)
    if relabelled:
        add_labels(connection, relabelled, storable(collection.source.name))


def index_title(connection: Connection, number: int, name: str, title: str) -> None:
    text = searchable(f"{name}\n{title[:1000]}")
    if scalar(connection, "SELECT text FROM titles WHERE rowid = ?", number) != text:
        connection.execute("REPLACE INTO titles (rowid, text) VALUES (?, ?)", (number, text))
