"""A library's SQLite file. A change is on the disk before its transaction ends."""

from __future__ import annotations

import json
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from vidgenre.errors import InputError, SetupError
from vidgenre.library.schema import APPLICATION_ID, FORMAT_VERSION

Connection = sqlite3.Connection

_WAIT_S = 120
AMONG = "IN (SELECT value FROM json_each(?))"
"""SQL to test against a JSON array, which unlike a list of parameters has no longest length."""


class Database:
    """Hands out transactions to any thread. Readers never wait for a writer.

    `prepare` is called once, before the first of them, with the format version of the file (0 for
    a new one) if that is not the present one.
    """

    def __init__(self, path: Path, prepare: Callable[[Connection, int], None]) -> None:
        self.path, self._prepare = path, prepare
        self._idle: list[Connection] = []
        self._ready, self._opening = False, threading.Lock()
        # SQLite makes a waiting writer poll; threads of one process can take fair turns instead.
        self._writer = threading.Lock()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Yield a view that later changes do not reach."""
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Yield the one transaction that may write. An error undoes all of it."""
        with self._writer, self._transaction("BEGIN IMMEDIATE") as connection:
            before = connection.total_changes
            yield connection
            if connection.total_changes != before:
                set_note(connection, "revision", note(connection, "revision", 0) + 1)

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        try:
            self._open()
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self._connect()
            try:
                with connection:
                    connection.execute(begin)
                    yield connection
            finally:
                self._idle.append(connection)
        except sqlite3.DatabaseError as error:
            raise SetupError(
                f"Cannot use {self.path}: {error}. Earlier labels are kept. Check its disk's free "
                "space and permissions, or restore it from a copy."
            ) from error

    def _connect(self) -> Connection:
        connection = sqlite3.connect(
            self.path, _WAIT_S, isolation_level=None, check_same_thread=False
        )
        connection.row_factory = sqlite3.Row
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute(f"PRAGMA journal_size_limit = {64 << 20}")
        return connection

    def _open(self) -> None:
        with self._opening:
            if self._ready:
                return
            try:
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with FileLock(self.path.with_name("open.lock")), closing(self._connect()) as first:
                    if (version := self._version(first)) < FORMAT_VERSION:
                        self._prepare(first, version)
                    first.execute("PRAGMA journal_mode = WAL")
            except OSError as error:
                raise SetupError(
                    f"Cannot keep a library in {self.path.parent}: {error.strerror}. "
                    "Choose another --state."
                ) from error
            self._ready = True

    def _version(self, connection: Connection) -> int:
        if not scalar(connection, "SELECT count(*) FROM sqlite_master"):
            return 0
        if scalar(connection, "PRAGMA application_id") != APPLICATION_ID:
            raise InputError(f"{self.path} is another program's. Choose another --state.")
        version: int = scalar(connection, "PRAGMA user_version")
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self.path} has format version {version}, newer than the {FORMAT_VERSION} that "
                "this vidgenre reads. Upgrade vidgenre; the labels are untouched."
            )
        return version


def scalar(connection: Connection, query: str, *values: object) -> Any:
    """Return the first value of a query's first row; None if it has no row."""
    row = connection.execute(query, values).fetchone()
    return None if row is None else row[0]


def column(connection: Connection, query: str, *values: object) -> list[Any]:
    return [row[0] for row in connection.execute(query, values)]


def note(connection: Connection, name: str, default: Any = None) -> Any:
    """Return a remembered JSON value."""
    value = scalar(connection, "SELECT value FROM notes WHERE name = ?", name)
    return default if value is None else json.loads(value)


def set_note(connection: Connection, name: str, value: Any) -> None:
    connection.execute(
        "INSERT INTO notes VALUES (?1, ?2) "
        "ON CONFLICT (name) DO UPDATE SET value = ?2 WHERE value != ?2",
        (name, json.dumps(value)),
    )


def storable(text: str) -> str:
    """Escape the bytes of a file's name that are not UTF-8, which SQLite's text cannot hold."""
    return text.encode(errors="backslashreplace").decode()
