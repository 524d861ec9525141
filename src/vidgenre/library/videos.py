"""What is in the collection. `matching` says which video a file is, and `naming` a typed name."""

from __future__ import annotations

import json
import re
import secrets
import sqlite3
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from vidgenre.features import Features
from vidgenre.inputs.folders import fold, is_within
from vidgenre.inputs.manifests import fragment
from vidgenre.library.collection import Collection, Stored, file_state, storable
from vidgenre.library.database import (
    AMONG,
    Connection,
    array,
    column,
    read_state,
    rows,
    scalar,
    write_state,
)
from vidgenre.records import Example, Video
from vidgenre.store.feature_cache import from_bytes, to_bytes

# JavaScript's numbers are exact up to 2**53.
NUMBER_BITS = 52
_SNAPSHOT = "id, name, path, part, content, row_digest, file, position"


@dataclass(frozen=True)
class Contents:
    """What the last sync found of the collection as a whole.

    Attributes:
        base: its folder.
        headings, genres: a manifest's own columns, and the genres of its rows.
        categories: a site's own genres, by their ids.
        scans: rises whenever videos come or go.
        found: False for format 1's labels, whose videos only a sync can find.
    """

    base: str = ""
    headings: list[str] = field(default_factory=list)
    genres: list[str] = field(default_factory=list)
    categories: dict[str, str] = field(default_factory=dict)
    scans: int = 0
    found: bool = True


@dataclass(slots=True, eq=False)
class Snapshot:
    """A video as it is now, with its `example`; or as the library last saw it, with its `number`.

    The table `videos` explains the other fields.
    """

    id: str
    name: str
    path: str
    part: str
    content: str
    row_digest: str
    file: str
    position: int | bytes
    number: int = 0
    present: bool = True
    original: str = ""
    cut_from: int | None = None
    encodings: str = ""
    example: Example | None = None

    @property
    def written_ns(self) -> int | None:
        return self._of_file(1)

    @property
    def inode(self) -> int | None:
        return self._of_file(3)

    def _of_file(self, place: int) -> int | None:
        return next(iter(json.loads(self.file)[place:]), None)

    @property
    def place(self) -> str:
        """Where the collection has it: under its id, at its path, or else as its text."""
        return f"id:{self.id}" if self.id else self.path + self.part if self.path else self.content


def snapshots(connection: Connection) -> list[Snapshot]:
    """Return every video as it was last seen, those that are present first."""
    query = f"SELECT {_SNAPSHOT}, number, present, original, cut_from, encodings FROM videos"
    found = connection.execute(f"{query} WHERE NOT is_upload")
    return sorted((Snapshot(*row) for row in found), key=lambda one: not one.present)


def add(connection: Connection, stored: Stored, *, is_upload: bool = False) -> int:
    """Add a video that is not yet present, and return its number.

    The number is random, so a page left open on another collection cannot label the wrong video.
    """
    number = secrets.randbits(NUMBER_BITS)
    query = "INSERT INTO videos (number, name, fields, is_upload) VALUES (?, ?, ?, ?)"
    connection.execute(query, (number, storable(stored["id"]), json.dumps(stored), is_upload))
    return number


def update(connection: Connection, number: int, now: Snapshot, stored: Stored) -> None:
    """Note where and how a video is now. It keeps its content if that cannot be read."""
    old = read(connection, [number])[number]
    former, before = json.loads(old["former"]), json.loads(old["fields"]).get("path")
    if before and before != stored.get("path"):
        former.append(before["path"])
    seen = replace(now, content=now.content or old["content"])
    if old["content"] not in ("", seen.content) and not seen.id:
        query = "UPDATE videos SET encodings = encodings || ? || char(10) WHERE number = ?"
        connection.execute(query, (old["content"], number))
    connection.execute(
        f"UPDATE videos SET ({_SNAPSHOT}, original, cut_from, former, fields, present, has_text) "
        "= (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 1, 1) WHERE number = ?",
        (
            *(getattr(seen, name) for name in f"{_SNAPSHOT}, original, cut_from".split(", ")),
            *(array(former), json.dumps(stored), number),
        ),
    )
    if old["row_digest"] == seen.row_digest:  # Any other is indexed when it has been read.
        _index_title(connection, number, stored.get("title", ""))


def set_missing(connection: Connection, numbers: Iterable[int]) -> None:
    connection.execute(f"UPDATE videos SET present = 0 WHERE number {AMONG}", (array(numbers),))


def count_scan(connection: Connection) -> None:
    contents = read_state(connection, Contents)
    write_state(connection, replace(contents, scans=contents.scans + 1))


def part_of(connection: Connection, whole: int, start_s: float | None, end_s: float | None) -> int:
    """Return a part of a video's file, which is added if it is new. It goes where that one goes."""
    query = "SELECT number FROM videos WHERE cut_from = ? AND part = ?"
    number: int = scalar(connection, query, whole, fragment(start_s, end_s)) or add(
        connection, {"id": "", "start_s": start_s, "end_s": end_s}
    )
    _cut(connection, number, whole)
    return number


def cut_from(connection: Connection, whole: int) -> list[int]:
    """Return the parts that labels have named in a video."""
    return column(connection, "SELECT number FROM videos WHERE cut_from = ?", whole)


def parts(connection: Connection) -> list[int]:
    """Return the parts that labels have cut from files."""
    return column(connection, "SELECT number FROM videos WHERE cut_from IS NOT NULL")


def follow(connection: Connection, changed: Sequence[int]) -> list[int]:
    """Bring the parts that were cut from these videos up to date, and return them."""
    query = f"SELECT number, cut_from FROM videos WHERE cut_from {AMONG}"
    parts = rows(connection, query, array(changed))
    for number, whole in parts.values():
        _cut(connection, number, whole)
    return list(parts)


def _cut(connection: Connection, number: int, whole: int) -> None:
    found = read(connection, [number, whole])
    row, own = found[whole], json.loads(found[number]["fields"])
    times = {name: own.get(name) for name in ("start_s", "end_s")}
    stored, part = json.loads(row["fields"]) | times | {"genres": []}, fragment(*times.values())
    stored["id"] = stored["id"].removesuffix(row["part"]) + part
    media = row["content"].partition(" ")[0]
    content = connection.collection.content(connection.collection.video(stored), media)
    seen = Snapshot("", storable(stored["id"]), row["path"], part, content, "", row["file"], 0)
    update(connection, number, replace(seen, position=row["position"], cut_from=whole), stored)
    set_missing(connection, [] if row["present"] else [number])


def note_reading(
    connection: Connection, number: int, content: str, title: str, appearance: Features | None
) -> None:
    """Keep what only reading a video tells."""
    query = """UPDATE videos SET content = ?, appearance = coalesce(?, appearance)
        WHERE number = ?"""
    connection.execute(query, (content, to_bytes(appearance) if appearance else None, number))
    _index_title(connection, number, title)


def appearance(connection: Connection, number: int) -> Features | None:
    packed = scalar(connection, "SELECT appearance FROM videos WHERE number = ?", number)
    return from_bytes(packed) if packed else None


def any_file(connection: Connection) -> bool:
    return bool(scalar(connection, "SELECT 1 FROM videos WHERE path > '' AND present"))


def gone_with_text(connection: Connection) -> list[int]:
    query = "SELECT number FROM videos WHERE NOT present AND has_text AND NOT is_upload"
    return column(connection, query)


def drop_text(connection: Connection, numbers: Sequence[int]) -> None:
    """Keep only what it takes to know these videos again."""
    names = ("id", "named_by_path", "path", "start_s", "end_s")
    for number, stored in stored_fields(connection, numbers).items():
        kept = json.dumps({name: stored[name] for name in names if name in stored})
        query = "UPDATE videos SET (fields, appearance, has_text) = (?, NULL, 0) WHERE number = ?"
        connection.execute(query, (kept, number))
        _index_title(connection, number, "")
    # Until its segments are merged, a full-text index still holds deleted words.
    connection.execute("INSERT INTO titles (titles) VALUES ('optimize')")


def read(connection: Connection, numbers: Iterable[int]) -> dict[int, sqlite3.Row]:
    wanted = f"number, {_SNAPSHOT}, present, cut_from, is_upload, former, fields"
    return rows(connection, f"SELECT {wanted} FROM videos WHERE number {AMONG}", array(numbers))


def presence(connection: Connection, numbers: Iterable[int]) -> dict[int, sqlite3.Row]:
    query = f"SELECT number, present, position, cut_from FROM videos WHERE number {AMONG}"
    return rows(connection, query, array(numbers))


def stored_fields(connection: Connection, numbers: Iterable[int]) -> dict[int, Stored]:
    query = f"SELECT number, fields FROM videos WHERE number {AMONG}"
    return {n: json.loads(text) for n, text in connection.execute(query, (array(numbers),))}


def as_videos(connection: Connection, numbers: Sequence[int]) -> list[Video]:
    stored = stored_fields(connection, numbers)
    return [connection.collection.video(stored[number]) for number in numbers]


def having(connection: Connection, name: str, value: str) -> list[sqlite3.Row]:
    """Return the videos with a `name`, `path` or `content`. Missing ones only if all are."""
    query = f"SELECT number FROM videos WHERE {name} = ? AND NOT is_upload"
    found = read(connection, column(connection, query, storable(value)) if value else ()).values()
    return [row for row in found if row["present"]] or list(found)


def by_former_path(connection: Connection) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for number, paths in connection.execute(
        "SELECT number, former FROM videos WHERE former != '[]'"
    ):
        for path in set(json.loads(paths)):
            found.setdefault(path, []).append(number)
    return found


def ever_at(connection: Connection, path: str) -> list[int]:
    """Return the videos that are at a path, or were when they went missing."""
    return column(connection, "SELECT number FROM videos WHERE path = ?", path)


def texts_by_title(connection: Connection) -> dict[str, list[int]]:
    """Return the rows of text that have no id."""
    query = "SELECT number FROM videos WHERE present AND path = '' AND id = ''"
    found: dict[str, list[int]] = {}
    for number, stored in stored_fields(connection, column(connection, query)).items():
        found.setdefault(stored.get("title", ""), []).append(number)
    return {title: numbers for title, numbers in found.items() if title and len(numbers) < 100}


def is_current(collection: Collection, row: sqlite3.Row) -> bool:
    """Tell whether the file at a video's path is still the one that was synced."""
    if not row["path"]:
        return True
    video = collection.video(json.loads(row["fields"]))
    if (now := file_state(video.path))[:3] == json.loads(row["file"])[:3]:
        return True
    return bool(now) and (not row["content"] or row["content"] == collection.content(video))


def current(connection: Connection, numbers: Sequence[int]) -> list[int]:
    """Return those of some videos whose files are still the ones that were synced."""
    known = read(connection, numbers)
    return [number for number in numbers if is_current(connection.collection, known[number])]


def in_folder(connection: Connection, folder: str | Path) -> list[int]:
    """Return the videos in or below a folder, named from here or from the collection."""
    collection, typed = connection.collection, Path(folder).resolve()
    below = collection.outside(str(folder))
    is_typed = typed.is_dir() and isinstance(below, Path)
    is_typed = is_typed and (is_within(typed, collection.base) or not below.is_dir())
    start = storable(collection.inside((typed if is_typed else below) / "_")[:-1])
    query = "SELECT number FROM videos WHERE path != '' AND substr(path, 1, ?) = ?"
    return column(connection, query, len(start), start)


def with_words(connection: Connection, text: str) -> list[int]:
    """Return the videos whose id, path or title has all the words."""
    words = _searchable(text).replace("\0", " ").split()[:20]
    # The index knows every run of three characters, and no shorter one.
    long = " ".join('"{}"'.format(word.replace('"', '""')) for word in words if len(word) >= 3)
    short = [word for word in words if len(word) < 3]
    tests = ["titles MATCH ?"] * bool(long) + ["instr(text, ?)"] * len(short)
    query = f"SELECT rowid FROM titles WHERE {' AND '.join(tests) or 1}"
    return column(connection, query, *filter(None, [long, *short]))


def _index_title(connection: Connection, number: int, title: str) -> None:
    row = connection.execute("SELECT name, path FROM videos WHERE number = ?", (number,)).fetchone()
    text = _searchable("\n".join([*dict.fromkeys(row), title[:1000]]))
    if scalar(connection, "SELECT text FROM titles WHERE rowid = ?", number) != text:
        connection.execute("REPLACE INTO titles (rowid, text) VALUES (?, ?)", (number, text))


def _searchable(text: str) -> str:
    """Return text without its case and its accents."""
    if text.isascii():
        return text.lower()
    apart = unicodedata.normalize("NFD", storable(fold(storable(text))))
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", apart))
