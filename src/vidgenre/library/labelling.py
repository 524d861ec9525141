"""The log of people's actions, and what it adds up to for each video."""

from __future__ import annotations

import getpass
import json
import sqlite3
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache

from vidgenre.errors import InputError
from vidgenre.inputs.text import tidy
from vidgenre.library.database import AMONG, Connection, column, scalar, storable
from vidgenre.library.entries import Action, Names
from vidgenre.library.vocabulary import Vocabulary, key_of

_LONGEST_NAME = 100


def person(who: str | None) -> str:
    """Return the name to record; by default the user's login."""
    if who is None:
        with suppress(KeyError, OSError):  # A container's user may have no name.
            who = getpass.getuser()
    return storable(tidy(who or ""))[:_LONGEST_NAME]


def begin_action(connection: Connection, kind: str, who: str, text: str) -> int:
    query = "INSERT INTO actions (who, kind, text) VALUES (?, ?, ?)"
    number = connection.execute(query, (who, kind, storable(text))).lastrowid
    assert number
    return number


def add_labels(
    connection: Connection,
    labels: Mapping[int, Names | None],
    who: str,
    sampled: Collection[int] = (),
) -> Action:
    """Give videos genres, or with None take their labels away."""
    action = begin_action(connection, "label", who, _summary(list(labels.values())))
    connection.executemany(
        "INSERT INTO decisions (action, video, genres, sampled) VALUES (?, ?, ?, ?)",
        (
            (action, video, None if names is None else json.dumps(names), video in sampled)
            for video, names in labels.items()
        ),
    )
    _settle_labels(connection, labels)
    return read_action(connection, action)


def add_skips(connection: Connection, videos: Collection[int], who: str) -> Action:
    action = begin_action(connection, "skip", who, f"skip {len(videos)}")
    connection.executemany(
        "INSERT INTO decisions (action, video, skip) VALUES (?, ?, 1)",
        ((action, video) for video in videos),
    )
    settle(connection, videos)
    return read_action(connection, action)


def read_action(connection: Connection, number: int) -> Action:
    query = "SELECT number, kind, who, made, text FROM actions WHERE number = ? AND number > 0"
    if (row := connection.execute(query, (number,)).fetchone()) is None:
        raise InputError(f"There is no action {number}. It may have been undone already.")
    videos = column(
        connection, "SELECT video FROM decisions WHERE action = ? ORDER BY rowid", number
    )
    return Action(row["number"], row["kind"], row["who"], row["made"], row["text"], tuple(videos))


def history(connection: Connection, video: int | None, who: str | None, limit: int) -> list[Action]:
    """Return the latest actions first. Those without a name count as anybody's."""
    query, values = "SELECT number FROM actions WHERE number > 0", list[object]()
    if video is not None:
        query += " AND number IN (SELECT action FROM decisions WHERE video = ?)"
        values.append(video)
    if who is not None:
        query += " AND who IN (?, '')"
        values.append(who)
    numbers = column(connection, f"{query} ORDER BY number DESC LIMIT ?", *values, limit)
    return [read_action(connection, number) for number in numbers]


def remove_action(connection: Connection, action: Action) -> None:
    edits = connection.execute("SELECT * FROM genre_edits WHERE action = ?", (action.number,))
    if renames := [edit for edit in edits.fetchall() if edit["kind"] == "rename"]:
        _rename_since(connection, action.number, renames[0]["value"], renames[0]["name"])
    for table in ("decisions", "genre_edits"):
        connection.execute(f"DELETE FROM {table} WHERE action = ?", (action.number,))
    connection.execute("DELETE FROM actions WHERE number = ?", (action.number,))
    if action.videos:
        _settle_labels(connection, action.videos)
    else:
        settle_all(connection)


def _rename_since(connection: Connection, action: int, old: str, new: str) -> None:
    """When a renaming is undone, what was done under the new name follows it back."""

    def back(name: str) -> str:
        return new if key_of(name) == key_of(old) else name

    query = "SELECT rowid, genres FROM decisions WHERE action > ? AND genres IS NOT NULL"
    for row, names in connection.execute(query, (action,)).fetchall():
        renamed = json.dumps([back(name) for name in json.loads(names)])
        connection.execute("UPDATE decisions SET genres = ? WHERE rowid = ?", (renamed, row))
    query = "SELECT rowid, kind, name, value FROM genre_edits WHERE action > ?"
    for row, kind, name, value in connection.execute(query, (action,)).fetchall():
        connection.execute(
            "UPDATE genre_edits SET name = ?, value = ? WHERE rowid = ?",
            (back(name), back(value) if kind == "merge" else value, row),
        )


def settle_all(connection: Connection) -> None:
    _settle_labels(connection, column(connection, "SELECT number FROM videos"))


def _settle_labels(connection: Connection, videos: Collection[int]) -> None:
    settle(connection, videos)
    mark_series(connection, videos)


def mark_series(connection: Connection, videos: Iterable[int]) -> None:
    """Note that the other episodes of these videos' series must be weighed again."""
    connection.execute(
        f"""INSERT INTO series_due SELECT DISTINCT series, 0 FROM videos
        WHERE series != '' AND number {AMONG} ON CONFLICT (series) DO UPDATE SET mark = mark + 1""",
        (json.dumps([*videos]),),
    )


def settle(connection: Connection, videos: Iterable[int]) -> None:
    """Work out what each video shows, from its label if it has one, and else from its answer."""
    vocabulary, numbers = Vocabulary(connection), json.dumps(list(videos))
    edited = dict(connection.execute("SELECT number, edited FROM scorers").fetchall())
    decisions: dict[int, list[sqlite3.Row]] = {}
    query = f"SELECT * FROM decisions WHERE video {AMONG} ORDER BY action"
    for decision in connection.execute(query, (numbers,)):
        decisions.setdefault(decision["video"], []).append(decision)

    @cache
    def names(stored: str, given_at: int) -> str:
        return json.dumps(vocabulary.names(json.loads(stored), given_at))

    @cache
    def tally(*values: object) -> int:
        fields = 'present, genres, decision, "by", status, skipped'
        marks = "(?, ?, ?, ?, ?, ?)"
        connection.execute(f"INSERT OR IGNORE INTO tallies ({fields}) VALUES {marks}", values)
        query = f"SELECT number FROM tallies WHERE ({fields}) = {marks}"
        return int(scalar(connection, query, *values))

    updates = []
    for row in connection.execute(f"SELECT * FROM videos WHERE number {AMONG}", (numbers,)):
        own = decisions.get(row["number"], [])
        last = next((decision for decision in reversed(own) if not decision["skip"]), None)
        label, version = (last["genres"], last["action"]) if last else (row["given"], 0)
        # A label whose genres were all deleted is no label; it never meant "none of these".
        if label and (label == "[]" or names(label, version) != "[]"):
            shown = (names(label, version), "accept", "person", row["status"], False)
        else:
            genres = names(row["suggested"], edited.get(row["scorer"], 0))
            decision = "accept" if row["accepted"] and genres != "[]" else "review"
            shown = (genres, decision, "model", row["status"], bool(own and own[-1]["skip"]))
        state = (
            tally(row["present"], *shown),
            version,
            own[-1]["action"] if own else 0,
            any(decision["sampled"] for decision in own),
            any([row["given"], *(decision["genres"] for decision in own)][:-1]),
        )
        if state != tuple(row[name] for name in _SETTLED):
            updates.append((*state, row["number"]))
    connection.executemany(
        f"UPDATE videos SET ({', '.join(_SETTLED)}) = (?, ?, ?, ?, ?) WHERE number = ?", updates
    )


_SETTLED = ("tally", "version", "latest", "sampled", "checked")


def _summary(labels: Sequence[Names | None]) -> str:
    if len(set(labels)) > 1:
        return f"label {len(labels)}"
    if labels[0] is None:
        return f"remove the label of {len(labels)}"
    return f"label {len(labels)} as {' | '.join(labels[0]) or 'none of these'}"
