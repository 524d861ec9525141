"""Who said what of which video, and when. No label is ever edited: an undo is one more action."""

from __future__ import annotations

import getpass
import json
import sqlite3
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from vidgenre.errors import InputError
from vidgenre.inputs.text import tidy
from vidgenre.library.collection import storable
from vidgenre.library.database import AMONG, Connection, array, column, scalar
from vidgenre.library.entries import Action

Ids = tuple[int, ...]
"""Genres, by the library's ids."""
Source = Literal["person", "manifest", "site"]

_LONGEST_NAME = 100
# A manifest's labels and the undoing of an action are no steps that anybody could take back.
_UNDOABLE = "number > 0 AND undone_by IS NULL AND kind NOT IN ('manifest', 'undo')"
_FACTS = "labels JOIN actions ON number = action WHERE undone_by IS NULL"
# A manifest's cells and a site's categories. What a site sends as feedback is said here.
_OF_COLLECTION = "(source = 'manifest' OR kind = 'manifest')"


@dataclass(frozen=True, slots=True)
class Standing:
    """What a video's labels add up to; the tables `standing` and `actions` explain each field."""

    genres: Ids | None = None
    version: int = 0
    latest: int = 0
    skipped: bool = False
    sampled: bool = False
    checked: bool = False
    who: str = ""
    when: str = ""
    from_file: str = ""
    said_s: float = 0.0


def person(who: str | None) -> str:
    """Return the name to record; by default the user's login."""
    if who is None:
        with suppress(KeyError, OSError):  # A container's user may have no name.
            who = getpass.getuser()
    return storable(tidy(who or ""))[:_LONGEST_NAME]


def begin(
    connection: Connection,
    kind: str,
    who: str,
    text: str,
    *,
    source: Source = "person",
    from_file: str = "",
    said_s: float | None = None,
) -> int:
    """Record an action, and return its number."""
    query = """INSERT INTO actions (kind, who, text, source, from_file, said_s)
        VALUES (?, ?, ?, ?, ?, ?)"""
    values = kind, who, storable(text), source, from_file, said_s or time.time()
    return connection.execute(query, values).lastrowid or 0


def add(
    connection: Connection,
    action: int,
    labels: Mapping[int, Ids | None],
    sampled: Collection[int] = (),
    *,
    skip: bool = False,
) -> None:
    """Give videos genres, or with None take their labels away."""
    connection.executemany(
        "INSERT INTO labels (action, video, genres, skip, sampled) VALUES (?, ?, ?, ?, ?)",
        (
            (action, video, None if ids is None else array(ids), skip, video in sampled)
            for video, ids in labels.items()
        ),
    )
    add_up(connection, labels)


def undo(connection: Connection, action: Action, who: str) -> int:
    """Record that an action no longer counts, and return the number of that record."""
    number = begin(connection, "undo", who, f"undo {action.text}")
    connection.execute("UPDATE actions SET undone_by = ? WHERE number = ?", (number, action.number))
    add_up(connection, action.videos)
    return number


def add_up(connection: Connection, videos: Iterable[int]) -> None:
    """Work out which label stands for each of these videos."""
    facts: dict[int, list[sqlite3.Row]] = {video: [] for video in videos}
    query = f"""SELECT labels.*, kind, {_OF_COLLECTION} AS is_cell FROM {_FACTS}
        AND video {AMONG} ORDER BY action"""
    for fact in connection.execute(query, (array(facts),)):
        facts[fact["video"]].append(fact)
    query = "REPLACE INTO standing VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
    connection.executemany(query, ((video, *_added_up(own)) for video, own in facts.items()))


def _added_up(facts: Sequence[sqlite3.Row]) -> tuple[object, ...]:
    # A manifest says one thing of a video at a time, and an emptied cell removes no other label.
    cell = next((fact for fact in reversed(facts) if fact["is_cell"]), None)
    said = [f for f in facts if not f["is_cell"] or (f is cell and f["genres"])]
    # What people say here outranks what a manifest had all along.
    said.sort(key=lambda fact: fact["kind"] != "manifest")
    last = next((fact for fact in reversed(said) if not fact["skip"]), None)
    here = [fact for fact in said if fact["kind"] != "manifest"]
    return (
        last and last["action"],
        last and last["genres"],
        last["action"] if last and last["kind"] != "manifest" else 0,
        here[-1]["action"] if here else 0,
        bool(here and here[-1]["skip"]),
        any(fact["sampled"] for fact in said),
        any(fact["genres"] for fact in said[:-1]),
    )


def standing(connection: Connection, videos: Iterable[int]) -> defaultdict[int, Standing]:
    query = f"""SELECT video, genres, version, latest, skipped, sampled, checked,
        who, made, from_file, said_s FROM standing LEFT JOIN actions ON number = action
        WHERE video {AMONG}"""
    found = defaultdict[int, Standing](Standing)
    for video, ids, version, *rest in connection.execute(query, (array(videos),)):
        # A manifest's own label has no author and no time.
        found[video] = Standing(_ids(ids), version, *(rest if version else rest[:4]))
    return found


def _ids(stored: str | None) -> Ids | None:
    return None if stored is None else tuple(json.loads(stored))


def spoken_of(connection: Connection) -> set[int]:
    """Return the videos whose label was given or removed here, and not only in a manifest."""
    return set(column(connection, "SELECT video FROM standing WHERE version"))


def ever_spoken_of(connection: Connection) -> list[int]:
    """Return the videos that were labelled here, even if that was undone since."""
    query = f"""SELECT DISTINCT video FROM labels JOIN actions ON number = action
        WHERE NOT {_OF_COLLECTION} AND NOT skip"""
    return column(connection, query)


def labelled(connection: Connection) -> dict[int, Ids]:
    query = "SELECT video, genres FROM standing WHERE genres IS NOT NULL"
    return {video: tuple(json.loads(ids)) for video, ids in connection.execute(query)}


def count_sampled(connection: Connection) -> int:
    query = "SELECT count(*) FROM standing WHERE sampled AND genres IS NOT NULL"
    return int(scalar(connection, query))


def by_author(connection: Connection, who: str) -> list[int]:
    query = "SELECT video FROM actions JOIN standing ON action = number WHERE who = ? AND version"
    return column(connection, query, storable(who))


def used_genres(connection: Connection) -> set[int]:
    lists = column(connection, "SELECT DISTINCT genres FROM standing WHERE genres IS NOT NULL")
    return {id for ids in lists for id in json.loads(ids)}


def of_manifest(connection: Connection, video: int) -> Ids:
    """Return what the manifest last said of a video."""
    query = f"SELECT genres FROM {_FACTS} AND {_OF_COLLECTION} AND video = ? ORDER BY action DESC"
    return _ids(scalar(connection, query, video)) or ()


def from_tables(connection: Connection, video: int, since: int) -> list[Ids | None]:
    """Return the labels that tables gave a video after an action."""
    query = f"SELECT genres FROM {_FACTS} AND from_file != '' AND video = ? AND action > ?"
    return [_ids(ids) for ids in column(connection, query, video, since)]


def last_action(connection: Connection) -> int:
    return int(scalar(connection, "SELECT max(number) FROM actions") or 0)


def last_before(connection: Connection, actions: Iterable[int], time_s: float) -> int:
    """Return the last of some actions that was taken before a time and still counts; else 0."""
    query = (
        f"SELECT max(number) FROM actions WHERE undone_by IS NULL AND said_s < ? AND number {AMONG}"
    )
    return int(scalar(connection, query, time_s, array(actions)) or 0)


def changed_since(connection: Connection, action: int) -> list[int]:
    """Return the videos whose labels were given, removed or undone after an action."""
    query = """SELECT DISTINCT +video FROM labels WHERE NOT skip AND action IN (
        SELECT number FROM actions WHERE number > ?1 AND undone_by IS NULL
        UNION ALL SELECT number FROM actions WHERE undone_by > ?1 AND number <= ?1)"""
    return column(connection, query, action)


def undone(connection: Connection, actions: Iterable[int]) -> dict[int, int]:
    """Return, for those of these actions that were undone, the action that did it."""
    query = f"SELECT number, undone_by FROM actions WHERE undone_by IS NOT NULL AND number {AMONG}"
    return dict(connection.execute(query, (array(actions),)).fetchall())


def read_action(connection: Connection, number: int) -> Action:
    query = f"SELECT number, kind, who, made, text FROM actions WHERE number = ? AND {_UNDOABLE}"
    if (row := connection.execute(query, (number,)).fetchone()) is None:
        raise InputError(f"There is no action {number}. It may have been undone already.")
    videos = column(connection, "SELECT video FROM labels WHERE action = ? ORDER BY rowid", number)
    return Action(row["number"], row["kind"], row["who"], row["made"], row["text"], tuple(videos))


def history(connection: Connection, video: int | None, who: str | None, limit: int) -> list[Action]:
    """Return the latest actions first. Those without a name count as anybody's."""
    query, values = f"SELECT number FROM actions WHERE {_UNDOABLE}", list[object]()
    if video is not None:
        query += " AND number IN (SELECT action FROM labels WHERE video = ?)"
        values.append(video)
    if who is not None:
        query += " AND who IN (?, '')"
        values.append(who)
    numbers = column(connection, f"{query} ORDER BY number DESC LIMIT ?", *values, limit)
    return [read_action(connection, number) for number in numbers]
