"""Finding, filtering and counting a library's videos."""

from __future__ import annotations

import json
import os
import sqlite3
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict

import numpy as np

from vidgenre.errors import InputError
from vidgenre.inputs.folders import fold
from vidgenre.library.database import AMONG, Connection, column, note, scalar, storable
from vidgenre.library.entries import Record, Ref
from vidgenre.library.genre_editing import known
from vidgenre.library.identity import NUMBER_BITS, Collection
from vidgenre.library.vocabulary import Vocabulary, key_of
from vidgenre.results import Reason

Order = Literal["name", "surest", "unsure", "latest", "random"]

# Each order's column, and the direction. Ties fall as that column's index has them.
_ORDERS = {
    "name": ("position", "ASC"),
    "surest": ("confidence", "DESC"),
    "unsure": ("confidence", "ASC"),
    "latest": ("latest", "DESC"),
    "random": ("number", "ASC"),
}
_CHOICES = {
    "decision": ("accept", "review"),
    "by": ("model", "person"),
    "status": ("ok", "partial", "failed", "waiting", "missing"),
}
# Up to so many videos are fetched and sorted. More are found sooner by walking the order's index.
_FEW = 1000


class Filters(TypedDict, total=False):
    """What a list is limited to.

    Attributes:
        genre: it or one of its descendants; "" for videos with no genre.
        status: also `waiting` (found, and not yet read) or `missing`; other lists leave those out.
        folder: a folder of the collection, with those below it.
        text: words that are all in the name or title.
        who: the author of the label.
    """

    genre: str | None
    decision: str | None
    by: str | None
    status: str | None
    folder: str | Path | None
    text: str | None
    who: str | None
    skipped: bool | None


class Selection:
    """The videos that pass some filters."""

    def __init__(self, connection: Connection, collection: Collection, filters: Filters) -> None:
        if unknown := filters.keys() - Filters.__annotations__.keys():
            raise TypeError(f"There is no filter {unknown.pop()!r}.")
        self._connection = connection
        self._tallies = _tallies(connection, filters)
        self._tests, self._values = _tests(collection, filters)
        self._values.append(json.dumps([tally["number"] for tally in self._tallies]))

    def count(self) -> int:
        return sum(self._sizes().values())

    def counts(self) -> dict[str, int]:
        """Count the videos of each genre, the most first. "" stands for those with none."""
        sizes, counts = self._sizes(), Counter[str]()
        for tally in self._tallies:
            for name in json.loads(tally["genres"]) or [""]:
                counts[name] += sizes.get(tally["number"], 0)
        return dict(sorted((+counts).items(), key=lambda pair: (-pair[1], pair[0])))

    def numbers(
        self, order: Order = "name", offset: int = 0, limit: int | None = None
    ) -> list[int]:
        if order not in _ORDERS:
            raise InputError(f"There is no order {order!r}. Choose {', '.join(_ORDERS)}.")
        name, way = _ORDERS[order]
        few = not self._tests and self.count() <= _FEW
        keys = [name] if name == "number" else [name, "tally", "number"]
        query = (
            f"SELECT number FROM videos WHERE {self._where(by_tally=few)} "
            f"ORDER BY {', '.join(f'{key} {way}' for key in keys)} LIMIT ? OFFSET ?"
        )
        return column(
            self._connection, query, *self._values, -1 if limit is None else limit, offset
        )

    def _sizes(self) -> dict[int, int]:
        if not self._tests:
            return {tally["number"]: tally["videos"] for tally in self._tallies}
        query = f"SELECT tally, count(*) FROM videos WHERE {self._where()} GROUP BY +tally"
        return dict(self._connection.execute(query, self._values).fetchall())

    def _where(self, *, by_tally: bool = False) -> str:
        # A plus keeps SQLite from using that column's index.
        return " AND ".join([*self._tests, f"{'' if by_tally else '+'}tally {AMONG}"])


def _tallies(connection: Connection, filters: Filters) -> list[sqlite3.Row]:
    wanted: dict[str, Any] = {name: filters.get(name) for name in (*_CHOICES, "skipped")}
    for name, choices in _CHOICES.items():
        if wanted[name] not in (None, *choices):
            raise InputError(f"--{name} takes {', '.join(choices)}; not {wanted[name]!r}.")
    wanted["present"] = wanted["status"] != "missing"
    if not wanted["present"]:
        wanted["status"] = None
    if filters.get("who") is not None:
        wanted["by"] = wanted["by"] or "person"
    wanted = {name: value for name, value in wanted.items() if value is not None}
    tests = [f'"{name}" = ?' for name in wanted]
    if "status" not in wanted:
        tests.append("status != 'waiting'" if wanted["present"] else "status != 'upload'")
    query = f"SELECT number, genres, videos FROM tallies WHERE videos AND {' AND '.join(tests)}"
    tallies = connection.execute(query, list(wanted.values())).fetchall()
    if (genre := filters.get("genre")) is None:
        return tallies
    vocabulary = Vocabulary(connection)
    keys = vocabulary.with_descendants(known(vocabulary, genre)) if genre else {""}
    return [t for t in tallies if keys & set(map(key_of, json.loads(t["genres"]) or [""]))]


def _tests(collection: Collection, filters: Filters) -> tuple[list[str], list[object]]:
    tests, values = [], list[object]()
    if (folder := filters.get("folder")) is not None:
        inside = collection.base / folder
        path = Path(folder).resolve() if not inside.is_dir() and Path(folder).is_dir() else inside
        start = storable(f"file:{collection.inside(os.path.join(path, ''))}")  # noqa: PTH118
        tests.append("key >= ? AND key < ?")
        values += [start, start[:-1] + chr(ord(start[-1]) + 1)]
    words = searchable(filters.get("text") or "").replace("\0", " ").split()[:20]
    # The index knows every run of three characters, and no shorter one.
    if long := " ".join('"{}"'.format(w.replace('"', '""')) for w in words if len(w) >= 3):
        tests.append("number IN (SELECT rowid FROM titles WHERE titles MATCH ?)")
        values.append(long)
    for word in (word for word in words if len(word) < 3):
        tests.append("instr((SELECT text FROM titles WHERE rowid = number), ?)")
        values.append(word)
    if (who := filters.get("who")) is not None:
        tests.append("version IN (SELECT number FROM actions WHERE who = ?)")
        values.append(storable(who))
    return tests, values


def searchable(text: str) -> str:
    return storable(fold(storable(text)))


def lookup(connection: Connection, collection: Collection, ref: Ref) -> int | None:
    """Return a video's number. A listed video comes before a missing one of the same name."""
    if isinstance(ref, int):
        query = "SELECT number FROM videos WHERE number = ?"
        return scalar(connection, query, ref) if 0 <= ref < 1 << NUMBER_BITS else None
    path = Path(ref)
    tries = [("name", str(ref)), ("key", f"file:{collection.inside(collection.base / path)}")]
    if "\0" not in str(ref):
        real = Path(os.path.realpath(path.parent), path.name)
        tries += [("key", f"file:{collection.inside(one)}") for one in (path.absolute(), real)]
    for present in (1, 0):
        for name, value in tries:
            query = f"SELECT number FROM videos WHERE {name} = ? AND present = ?"
            if (number := scalar(connection, query, storable(value), present)) is not None:
                return int(number)
    return None


def find(connection: Connection, collection: Collection, ref: Ref) -> int:
    if (number := lookup(connection, collection, ref)) is None:
        raise InputError(
            f"The library of {collection.typed} has no video {str(ref)[:300]!r}. "
            "Check the name, or run `vidgenre sync` if it is new."
        )
    return number


def read_records(
    connection: Connection, collection: Collection, numbers: Sequence[int]
) -> list[Record]:
    """Return the records of those videos that exist, in the order asked."""
    vocabulary = Vocabulary(connection)
    rows = connection.execute(
        f"""SELECT videos.*, video, former, answer, scores, genres, decision, "by", skipped,
        who, made
        FROM videos JOIN details USING (number) JOIN tallies ON tallies.number = tally
        LEFT JOIN actions ON actions.number = version AND version > 0
        WHERE videos.number {AMONG}""",
        (json.dumps(list(numbers)),),
    ).fetchall()
    query = f"SELECT number, name, genres, edited FROM scorers WHERE number {AMONG}"
    used = connection.execute(query, (json.dumps(list({row["scorer"] for row in rows})),))
    scorers = {number: (name, json.loads(names), edited) for number, name, names, edited in used}

    def record(row: sqlite3.Row) -> Record:
        stored, answer = json.loads(row["video"]), json.loads(row["answer"])
        model, names, edited = scorers.get(row["scorer"], (None, [], 0))
        scores = np.frombuffer(row["scores"] or b"").tolist()
        by_person = row["by"] == "person"
        status: Any = row["status"] if row["present"] else "missing"
        reason = answer.get("reason") or (Reason.NO_FIT if row["accepted"] else None)
        return Record(
            id=collection.id(stored),
            path=str(collection.base / stored["path"]["path"]) if "path" in stored else None,
            status=status,
            genres=tuple(json.loads(row["genres"])),
            scores=vocabulary.scores(dict(zip(names, scores, strict=False)), edited),
            used=tuple(answer.get("used", ())),
            decision=row["decision"],
            error=answer.get("error"),
            title=answer.get("title") or stored.get("title", ""),
            reason=reason if row["decision"] == "review" else None,
            confidence=row["confidence"],
            by=row["by"],
            who=row["who"] or None if by_person else None,
            when=row["made"] if by_person else None,
            suggested=vocabulary.names(json.loads(row["suggested"]), edited),
            model=model,
            columns=stored.get("columns", {}),
            number=row["number"],
            name=stored["id"],
            key=row["key"],
            version=row["version"],
            skipped=bool(row["skipped"]),
            sampled=bool(row["sampled"]),
            checked=bool(row["checked"]),
            former_paths=tuple(str(collection.base / one) for one in json.loads(row["former"])),
        )

    found = {row["number"]: record(row) for row in rows}
    return [found[number] for number in numbers if number in found]


def read_ids(connection: Connection, collection: Collection, numbers: Sequence[int]) -> list[str]:
    # With several paths, SQLite gives a JSON array and so leaves the text escaped.
    query = "SELECT number, json_extract(video, '$.id', '$.named_by_path') FROM details"
    rows = connection.execute(f"{query} WHERE number {AMONG}", (json.dumps(list(numbers)),))
    found = {number: json.loads(pair) for number, pair in rows}
    return [collection.id({"id": found[n][0], "named_by_path": found[n][1]}) for n in numbers]


def scored_genres(connection: Connection) -> list[str]:
    query = "SELECT genres, edited FROM scorers WHERE number = ?"
    row = connection.execute(query, (note(connection, "scorer"),)).fetchone()
    return list(Vocabulary(connection).names(json.loads(row[0]), row[1])) if row else []


def stored_videos(connection: Connection, numbers: Sequence[int]) -> dict[int, dict[str, Any]]:
    query = f"SELECT number, video FROM details WHERE number {AMONG}"
    rows = connection.execute(query, (json.dumps(list(numbers)),))
    return {number: json.loads(video) for number, video in rows}
