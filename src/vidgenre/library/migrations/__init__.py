"""Bringing a library to the present format, with one step for each released version.

A step writes the tables of its own format itself, so that later changes to the library cannot
change what it does. All steps share one transaction, so a kill leaves the file as it was.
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
        with FileLock(folder / "labels.lock", timeout=0), connection:
            if version:
                _keep_copy(connection, folder / f"labels.format-{version}.sqlite")
            connection.execute("BEGIN IMMEDIATE")
            if version:
                for target in range(version + 1, FORMAT_VERSION + 1):
                    _step(connection, folder, target)
            else:
                _create_tables(connection, FORMAT_VERSION)
            # What follows from the facts is worked out by today's rules.
            labels.add_up(connection, column(connection, "SELECT DISTINCT video FROM labels"))
            answers.settle(connection, None)
            connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    except Timeout:
        raise SetupError(f"An older `vidgenre serve` is using {folder}. Stop it first.") from None


def _step(connection: Connection, folder: Path, target: int) -> None:
    step, old = _STEPS[target], {}
    for trigger in column(connection, "SELECT name FROM sqlite_master WHERE type = 'trigger'"):
        connection.execute(f"DROP TRIGGER {trigger}")
    # An undone action's number must not be given out again: a table may hold it.
    last = scalar(connection, "SELECT seq FROM sqlite_sequence WHERE name = 'actions'") or 0
    for table in column(connection, "SELECT name FROM sqlite_master WHERE type = 'table'"):
        if table in step.REPLACED:
            old[table] = connection.execute(f"SELECT * FROM {table} ORDER BY rowid").fetchall()
            connection.execute(f"DROP TABLE {table}")
    _create_tables(connection, target)
    connection.execute("INSERT INTO sqlite_sequence VALUES ('actions', ?)", (last,))
    step.fill(connection, old, folder)


def _create_tables(connection: Connection, version: int) -> None:
    """Run a format's statements one by one, since `executescript` would end the transaction."""
    script, statement = Path(__file__).with_name(f"format_{version}.sql").read_text("utf-8"), ""
    for line in script.splitlines(keepends=True):
        if sqlite3.complete_statement(statement := statement + line):
            connection.execute(statement)
            statement = ""


def _keep_copy(connection: Connection, path: Path) -> None:
    draft = private_file(path.with_suffix(".tmp"))
    with closing(sqlite3.connect(draft)) as copy:
        connection.backup(copy)
    draft.replace(path)
