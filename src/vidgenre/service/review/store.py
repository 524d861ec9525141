"""A review's record in SQLite. Each change is on the disk before its call returns."""

from __future__ import annotations

import json
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vidgenre.errors import InputError, SetupError
from vidgenre.records import Genre

FORMAT_VERSION = 1
_APPLICATION_ID = 0x56474E52  # "VGNR"
_LAYOUT = f"""
BEGIN;
CREATE TABLE actions (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    made TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE TABLE decisions (
    action INTEGER NOT NULL REFERENCES actions,
    video TEXT NOT NULL,
    genres TEXT NOT NULL,
    PRIMARY KEY (action, video)
);
CREATE TABLE genres (name TEXT PRIMARY KEY, description TEXT NOT NULL);
CREATE TABLE models (number INTEGER PRIMARY KEY, result TEXT NOT NULL);
CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class Store:
    """A log of actions, each with a decision for one video or several; no genres is a skip.

    Safe to call from several threads.
    """

    def __init__(self, path: Path) -> None:
        self._path, self._turn = path, threading.Lock()
        try:
            self._database = sqlite3.connect(path, check_same_thread=False)
        except sqlite3.Error as error:
            raise SetupError(f"Cannot open {path}: {error}. Choose another --state.") from error
        try:
            self._check_format()
        except BaseException:
            self._database.close()
            raise

    def close(self) -> None:
        with self._turn:
            self._database.close()

    def decisions(self) -> list[tuple[int, str, tuple[str, ...]]]:
        """Return every action's number, video and genres, the oldest first."""
        rows = self._run("SELECT action, video, genres FROM decisions ORDER BY action, rowid")
        return [(action, video, tuple(json.loads(genres))) for action, video, genres in rows]

    def add_action(self, decisions: Mapping[str, tuple[str, ...]]) -> int:
        with self._transaction() as database:
            action = database.execute("INSERT INTO actions DEFAULT VALUES").lastrowid
            rows = [(action, video, json.dumps(genres)) for video, genres in decisions.items()]
            database.executemany("INSERT INTO decisions VALUES (?, ?, ?)", rows)
        assert action
        return action

    def remove_action(self, action: int) -> None:
        with self._transaction() as database:
            database.execute("DELETE FROM decisions WHERE action = ?", (action,))
            database.execute("DELETE FROM actions WHERE number = ?", (action,))

    def genres(self) -> list[Genre]:
        """Return the genres that were added in the page."""
        rows = self._run("SELECT name, description FROM genres ORDER BY rowid")
        return [Genre(*row) for row in rows]

    def add_genre(self, genre: Genre) -> None:
        self._run("INSERT OR REPLACE INTO genres VALUES (?, ?)", genre.name, genre.description)

    def models(self) -> dict[int, dict[str, Any]]:
        rows = self._run("SELECT number, result FROM models ORDER BY number")
        return {number: json.loads(result) for number, result in rows}

    def add_model(self, number: int, result: Mapping[str, Any]) -> None:
        self._run("INSERT INTO models VALUES (?, ?)", number, json.dumps(result))

    def note(self, name: str) -> Any:
        """Return a remembered JSON value, or None."""
        rows = self._run("SELECT value FROM notes WHERE name = ?", name)
        return json.loads(rows[0][0]) if rows else None

    def set_note(self, name: str, value: Any) -> None:
        self._run("INSERT OR REPLACE INTO notes VALUES (?, ?)", name, json.dumps(value))

    def _check_format(self) -> None:
        # EXTRA also syncs the journal's removal, without which a power cut could undo a commit.
        self._run("PRAGMA synchronous = EXTRA")
        if not self._run("SELECT 1 FROM sqlite_master"):
            with self._transaction() as database:
                database.executescript(_LAYOUT)
        if self._run("PRAGMA application_id") != [(_APPLICATION_ID,)]:
            raise InputError(f"{self._path} is another program's. Choose another --state.")
        [(found,)] = self._run("PRAGMA user_version")
        if found > FORMAT_VERSION:
            raise InputError(
                f"{self._path} has format version {found}, newer than the {FORMAT_VERSION} that "
                "this vidgenre reads. Upgrade vidgenre; the labels are untouched."
            )

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._transaction() as database:
            return database.execute(statement, values).fetchall()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._turn, self._database:
                yield self._database
        except sqlite3.Error as error:
            raise SetupError(
                f"Cannot use {self._path}: {error}. Nothing was changed. Check its disk's free "
                "space and permissions, or restore it from a copy."
            ) from error
