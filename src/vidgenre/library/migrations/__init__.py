"""Bringing a library to the present format, with one step for each released version.

A step writes the tables of its own format itself, so that later changes to the library cannot
change what it does. Each is one transaction.
"""

from __future__ import annotations

import sqlite3
from contextlib import closing
from pathlib import Path

from filelock import FileLock, Timeout

from vidgenre.errors import SetupError
from vidgenre.library import answers, labels
from vidgenre.library.database import (
    APPLICATION_ID,
    FORMAT_VERSION,
    Connection,
    column,
    private_file,
    scalar,
)
from vidgenre.library.migrations import to_format_2, to_format_3

_STEPS = {2: to_format_2, 3: to_format_3}


def migrate(connection: Connection, folder: Path) -> None:
    """Make the tables of a new library, or migrate an earlier one and keep a copy of it."""
    version = scalar(connection, "PRAGMA user_version")
    connection.execute("PRAGMA foreign_keys = OFF")
    try:
        # A server of format 1 holds this lock, and would go on writing in its own way.
        with FileLock(folder / "labels.lock", timeout=0):
            if version:
                _keep_copy(connection, folder / f"labels.format-{version}.sqlite")
            for target in range(version + 1 if version else FORMAT_VERSION, FORMAT_VERSION + 1):
                with connection:
                    _step(connection, folder, target, is_new=not version)
    except Timeout:
        raise SetupError(f"An older `vidgenre serve` is using {folder}. Stop it first.") from None


def _step(connection: Connection, folder: Path, target: int, *, is_new: bool) -> None:
    step, old = _STEPS[target], {}
    connection.execute("BEGIN IMMEDIATE")
    if not is_new:
        for trigger in column(connection, "SELECT name FROM sqlite_master WHERE type = 'trigger'"):
            connection.execute(f"DROP TRIGGER {trigger}")
        tables = column(connection, "SELECT name FROM sqlite_master WHERE type = 'table'")
        # An undone action's number must not be given out again: a table may hold it.
        last = scalar(connection, "SELECT seq FROM sqlite_sequence WHERE name = 'actions'") or 0
        for table in filter(tables.__contains__, step.REPLACED):
            old[table] = connection.execute(f"SELECT * FROM {table} ORDER BY rowid").fetchall()
            connection.execute(f"DROP TABLE {table}")
    statement = ""
    for line in (
        Path(__file__).with_name(f"format_{target}.sql").read_text("utf-8").splitlines(True)
    ):
        if sqlite3.complete_statement(statement := statement + line):
            connection.execute(statement)
            statement = ""
    if not is_new:
        connection.execute("INSERT INTO sqlite_sequence VALUES ('actions', ?)", (last,))
        step.fill(connection, old, folder)
    if target == FORMAT_VERSION:  # What follows from the facts is worked out by today's rules.
        labels.add_up(connection, column(connection, "SELECT DISTINCT video FROM labels"))
        answers.settle(connection, None)
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {target}")


def _keep_copy(connection: Connection, path: Path) -> None:
    draft = private_file(path.with_suffix(".tmp"))
    with closing(sqlite3.connect(draft)) as copy:
        connection.backup(copy)
    draft.replace(path)
