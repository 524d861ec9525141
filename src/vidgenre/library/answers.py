"""The model's probabilities for each video, its decision, and what the video shows in a list."""

from __future__ import annotations

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal, TypedDict, Unpack

import numpy as np

from vidgenre.errors import InputError
from vidgenre.library import labels, llm_answers, videos
from vidgenre.library.database import AMONG, Connection, array, column, rows, scalar
from vidgenre.library.genres import Vocabulary
from vidgenre.library.scorer import Scorer

Order = Literal["name", "surest", "unsure", "latest", "random"]

# Each order's column, and the direction. Ties fall as that column's index has them.
_ORDERS = {
    "name": ("position", "ASC"),
    "surest": ("confidence", "DESC"),
    "unsure": ("confidence", "ASC"),
    "latest": ("latest", "DESC"),
    "random": ("video", "ASC"),
}
_CHOICES = {
    "decision": ("accept", "review"),
    "by": ("model", "llm", "person"),
    "status": ("ok", "partial", "failed", "waiting", "missing"),
}
# Up to so many videos are fetched and sorted. More are found sooner by walking the order's index.
_FEW = 1000
_PRESENT = "+bucket IN (SELECT number FROM buckets WHERE present)"


@dataclass(frozen=True)
class Reading:
    """What reading a video gave, besides probabilities.

    Attributes:
        digest: of its content and its texts. An export touches a sidecar, but does not change it.
        folder: the one that it lies in, within the collection.
        genres, confidence, reason: the model's decision on the video alone, as `tag` gives it.
    """

    digest: str = ""
    title: str = ""
    uploader: str = ""
    group: str = ""
    folder: str = ""
    used: Sequence[str] = ()
    error: str | None = None
    genres: Sequence[int] = field(default_factory=list)
    confidence: float = 0.0
    reason: str | None = None

    @classmethod
    def of(cls, row: sqlite3.Row) -> Reading:
        return cls(**json.loads(row["reading"]))


def expect(connection: Connection, numbers: Iterable[int], status: str = "waiting") -> None:
    """Note that videos must be read, or read again. `status` is that of a new one."""
    query = """INSERT INTO answers (video, status) VALUES (?, ?)
        ON CONFLICT (video) DO UPDATE SET due = 1"""
    connection.executemany(query, ((number, status) for number in numbers))


def due(connection: Connection, scorer: int) -> list[int]:
    """Return the videos to answer for, in the random order of their numbers: a fair sample."""
    query = f"SELECT video FROM answers WHERE {_PRESENT} AND (due OR scorer IS NOT ?)"
    return column(connection, f"{query} ORDER BY due DESC, video", scorer)


def store(
    connection: Connection,
    number: int,
    scorer: int | None,
    status: str,
    reading: Reading,
    probabilities: Iterable[float] = (),
) -> None:
    """Keep the model's answer for a video alone. It is shown until like videos have their say."""
    connection.execute(
        """UPDATE answers SET (scorer, status, suggested, accepted, confidence, reason, reading,
        own, informed, shown, due, series) = (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?8, ?8, 0, '')
        WHERE video = ?9""",
        (
            *(scorer, status, array(reading.genres), bool(reading.genres) and not reading.reason),
            *(reading.confidence, reading.reason, json.dumps(vars(reading))),
            *(np.array(list(probabilities), float).tobytes(), number),
        ),
    )


def keep_due(connection: Connection, number: int) -> None:
    """Have a video that has its answer read once more."""
    connection.execute("UPDATE answers SET due = 1 WHERE video = ?", (number,))


def scored(
    connection: Connection, scorer: int, near: Iterable[int] | None = None
) -> list[sqlite3.Row]:
    """Return the listed videos that a model has scored: all, or the series of those `near`."""
    query = f"""SELECT video, series, reading, own, informed, shown FROM answers
        WHERE {_PRESENT} AND scorer = ? AND length(own)"""
    if near is None:
        return connection.execute(f"{query} ORDER BY +position", (scorer,)).fetchall()
    query += f" AND series != '' AND series IN (SELECT series FROM answers WHERE video {AMONG})"
    return connection.execute(query, (scorer, array(near))).fetchall()


def commonest_scorer(connection: Connection) -> int:
    query = f"SELECT scorer FROM answers WHERE {_PRESENT} GROUP BY scorer ORDER BY count(*) DESC"
    return int(scalar(connection, query) or 0)


def in_series(connection: Connection, numbers: Iterable[int]) -> bool:
    query = f"SELECT 1 FROM answers WHERE series != '' AND video {AMONG}"
    return bool(scalar(connection, query, array(numbers)))


def probabilities(found: Sequence[sqlite3.Row], stage: str) -> np.ndarray:
    """Return the rows' probabilities `own`, `informed` or `shown`, as (videos, genres)."""
    return np.frombuffer(b"".join(row[stage] for row in found)).reshape(len(found), -1).copy()


def set_informed(connection: Connection, changed: Iterable[tuple[str, np.ndarray, int]]) -> None:
    """Keep videos' series and their probabilities after like videos."""
    query = "UPDATE answers SET series = ?, informed = ? WHERE video = ?"
    connection.executemany(query, ((series, row.tobytes(), n) for series, row, n in changed))


def show(
    connection: Connection, scorer: Scorer, found: Sequence[sqlite3.Row], shown: np.ndarray
) -> None:
    """Decide again for videos whose probabilities have moved, by the model's one rule."""
    decided = scorer.model.decide(shown, np.array([Reading.of(row).reason or "" for row in found]))
    query = """UPDATE answers SET (shown, suggested, accepted, confidence, reason) = (?, ?, ?, ?, ?)
        WHERE video = ? AND own = ?"""
    for place, (row, own) in enumerate(zip(found, shown, strict=True)):
        ids = (scorer.genres[c] for c in scorer.model.rule.ranked(own, decided.given[place]))
        decision = bool(decided.accepted[place]), float(decided.confidence[place])
        reason = str(decided.reasons[place]) or None
        values = own.tobytes(), array(ids), *decision, reason, row["video"], row["own"]
        connection.execute(query, values)
    settle(connection, (row["video"] for row in found))


def settle(connection: Connection, numbers: Iterable[int] | None) -> None:
    """Work out what videos show, or all: a person's label, a language model's, or our answer."""
    query = """SELECT video, bucket, position, latest, confidence, status, suggested, accepted
        FROM answers"""
    if numbers is None:
        found = rows(connection, query)
    else:
        found = rows(connection, f"{query} WHERE video {AMONG}", array(numbers))
    vocabulary, standing = Vocabulary(connection), labels.standing(connection, found)
    suggested = cache(lambda stored: vocabulary.answered(json.loads(stored)))

    @cache
    def bucket(present: bool, ids: labels.Ids, *rest: object) -> int:
        fields, marks = '(present, genres, decision, "by", status, skipped)', "(?, ?, ?, ?, ?, ?)"
        values = present, array(ids), *rest
        connection.execute(f"INSERT OR IGNORE INTO buckets {fields} VALUES {marks}", values)
        return int(
            scalar(connection, f"SELECT number FROM buckets WHERE {fields} = {marks}", *values)
        )

    updates, asked = [], llm_answers.usable(connection, found)
    for number, present, position, cut_from in videos.presence(connection, found).values():
        row, label, own = found[number], standing[number], None
        said, confidence = asked.get(number), row["confidence"]
        # A label whose genres were all deleted is no label; it never meant "none of these".
        if (ids := vocabulary.ids(label.genres or ())) or label.genres == ():
            own = bucket(present, ids, "accept", "person", row["status"], False)
        elif said and (
            (ids := vocabulary.ids(json.loads(said["genres"]))) or said["genres"] == "[]"
        ):
            decision, confidence = (
                "accept" if said["accepted"] else "review",
                said["confidence"] or 0,
            )
            own = bucket(present, ids, decision, "llm", row["status"], label.skipped)
        elif not cut_from:
            ids = suggested(row["suggested"])
            decision = "accept" if row["accepted"] and ids else "review"
            own = bucket(present, ids, decision, "model", row["status"], label.skipped)
        if (own, position, label.latest, confidence) != tuple(row)[1:5]:
            updates.append((own, position, label.latest, confidence, number))
    query = (
        "UPDATE answers SET (bucket, position, latest, confidence) = (?, ?, ?, ?) WHERE video = ?"
    )
    connection.executemany(query, updates)


def read(connection: Connection, numbers: Iterable[int]) -> dict[int, sqlite3.Row]:
    query = f"""SELECT answers.*, genres, decision, "by", skipped FROM answers
        LEFT JOIN buckets ON number = bucket WHERE video {AMONG}"""
    return rows(connection, query, array(numbers))


def accepted(connection: Connection) -> dict[int, list[int]]:
    """Return the genres of each video that is accepted and that no person has labelled."""
    buckets = _buckets(connection, {"labelled": False, "decision": "accept"})
    genres = {number: json.loads(row["genres"]) for number, row in buckets.items()}
    query = f"SELECT video, bucket FROM answers WHERE bucket {AMONG}"
    return {n: genres[bucket] for n, bucket in connection.execute(query, (array(buckets),))}


def digests(connection: Connection) -> Mapping[int, str]:
    """Return `Reading.digest` of each listed video that could be read."""
    query = f"""SELECT video, json_extract(reading, '$.digest') FROM answers
        WHERE {_PRESENT} AND status IN ('ok', 'partial')"""
    return dict(connection.execute(query).fetchall())


class Filters(TypedDict, total=False):
    """What a list is limited to.

    Attributes:
        genre: it or one of its descendants; "" for videos with no genre.
        status: also `waiting` (found, and not yet read) or `missing`; other lists leave those out.
        folder: a folder of the collection, with those below it.
        text: words that are all in the id, the path or the title.
        who: the author of the label.
        labelled: whether a person has labelled it.
    """

    genre: str | None
    decision: str | None
    by: str | None
    status: str | None
    folder: str | Path | None
    text: str | None
    who: str | None
    skipped: bool | None
    labelled: bool | None


class Selection:
    """The videos that pass some filters."""

    def __init__(self, connection: Connection, **filters: Unpack[Filters]) -> None:
        if unknown := filters.keys() - Filters.__annotations__.keys():
            raise TypeError(f"There is no filter {unknown.pop()!r}.")
        self._connection, self._buckets = connection, _buckets(connection, filters)
        ways = {"folder": videos.in_folder, "text": videos.with_words, "who": labels.by_author}
        given = ((way, filters.get(name)) for name, way in ways.items())
        among = [set(way(connection, str(value))) for way, value in given if value is not None]
        self._values = [array(self._buckets), *([array(set.intersection(*among))] if among else [])]
        self._among = f"AND video {AMONG}" if among else ""

    def count(self) -> int:
        return sum(self._sizes().values())

    def counts(self, *, with_descendants: bool = False) -> dict[str, int]:
        """Count the videos of each genre, the most first. "" stands for those with none."""
        vocabulary, counts = Vocabulary(self._connection), Counter[str]()
        for bucket, size in self._sizes().items():
            ids = json.loads(self._buckets[bucket]["genres"])
            for name in vocabulary.names(
                vocabulary.with_ancestors(ids) if with_descendants else ids
            ) or [""]:
                counts[name] += size
        return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))

    def numbers(
        self, order: Order = "name", offset: int = 0, limit: int | None = None
    ) -> list[int]:
        if order not in _ORDERS:
            raise InputError(f"There is no order {order!r}. Choose {', '.join(_ORDERS)}.")
        name, way = _ORDERS[order]
        keys = [name] if name == "video" else [name, "bucket", "video"]
        # A plus keeps SQLite from using that column's index.
        plus = "" if not self._among and self.count() <= _FEW else "+"
        query = f"""SELECT video FROM answers WHERE {plus}bucket {AMONG} {self._among}
            ORDER BY {", ".join(f"{key} {way}" for key in keys)} LIMIT ? OFFSET ?"""
        return column(
            self._connection, query, *self._values, -1 if limit is None else limit, offset
        )

    def _sizes(self) -> dict[int, int]:
        if not self._among:
            return {number: bucket["videos"] for number, bucket in self._buckets.items()}
        query = f"SELECT bucket, count(*) FROM answers WHERE +bucket {AMONG} {self._among}"
        return dict(self._connection.execute(f"{query} GROUP BY +bucket", self._values).fetchall())


def _buckets(connection: Connection, filters: Filters) -> dict[int, sqlite3.Row]:
    wanted: dict[str, object] = {name: filters.get(name) for name in (*_CHOICES, "skipped")}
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
    tests += ["status != 'waiting'"] * bool(wanted["present"] and "status" not in wanted)
    if (labelled := filters.get("labelled")) is not None:
        tests.append(f""" "by" {"=" if labelled else "!="} 'person' """)
    query = f"SELECT number, genres, videos FROM buckets WHERE videos AND {' AND '.join(tests)}"
    found = rows(connection, query, *wanted.values())
    if (genre := filters.get("genre")) is None:
        return found
    vocabulary = Vocabulary(connection)
    ids = vocabulary.with_descendants(vocabulary.known(genre).id) if genre else {0}
    return {n: one for n, one in found.items() if ids & set(json.loads(one["genres"]) or [0])}
