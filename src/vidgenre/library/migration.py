"""Making a library's tables, and carrying format 1 over into them."""

from __future__ import annotations

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from filelock import FileLock, Timeout

from vidgenre.errors import SetupError
from vidgenre.library import schema
from vidgenre.library.database import Connection, set_note
from vidgenre.library.identity import Collection, insert_video
from vidgenre.library.labelling import settle

COPY = "labels.format-1.sqlite"
_OLD_TABLES = ("decisions", "actions", "genres", "models", "notes")


def prepare(connection: Connection, version: int, folder: Path, collection: Collection) -> None:
    """Bring a file to the present format in one transaction."""
    try:
        # A server of format 1 holds this lock, and would go on writing in its own way.
        with FileLock(folder / "labels.lock", timeout=0), connection:
            if version:
                _keep_copy(connection, folder / COPY)
            connection.execute("BEGIN IMMEDIATE")
            old = _take_tables(connection) if version else None
            for statement in schema.STATEMENTS:
                connection.execute(statement)
            set_note(connection, "base", str(collection.base))
            if old:
                _fill(connection, old, collection)
    except Timeout:
        raise SetupError(f"An older `vidgenre serve` is using {folder}. Stop it first.") from None


def _keep_copy(connection: Connection, path: Path) -> None:
    draft = path.with_suffix(".tmp")
    draft.unlink(missing_ok=True)
    with closing(sqlite3.connect(draft)) as copy:
        connection.backup(copy)
    draft.replace(path)


def _take_tables(connection: Connection) -> dict[str, list[sqlite3.Row]]:
    old = {}
    for table in _OLD_TABLES:
        old[table] = connection.execute(f"SELECT * FROM {table} ORDER BY rowid").fetchall()
        connection.execute(f"DROP TABLE {table}")
    return old


def _fill(
    connection: Connection, old: dict[str, list[sqlite3.Row]], collection: Collection
) -> None:
    """Videos are known only by their keys, and count as missing until a sync finds them."""
    set_note(connection, "migrated", True)
    connection.executemany("INSERT INTO models VALUES (?, ?)", map(tuple, old["models"]))
    connection.executemany("INSERT OR REPLACE INTO notes VALUES (?, ?)", map(tuple, old["notes"]))
    # Added genres had no undo, so they belong to an action that no history shows.
    connection.execute("INSERT INTO actions (number, who, kind, text) VALUES (0, '', 'add', '')")
    connection.executemany(
        "INSERT INTO genre_edits VALUES (0, 'add', ?, ?)", map(tuple, old["genres"])
    )
    made = {number: when.replace(" ", "T") + "Z" for number, when in old["actions"]}
    by_action: dict[int, dict[str, list[str]]] = {}
    for action, key, genres in old["decisions"]:
        by_action.setdefault(action, {})[key] = json.loads(genres)

    numbers: dict[str, int] = {}
    for action, decisions in sorted(by_action.items()):
        kind = "label" if any(decisions.values()) else "skip"
        connection.execute(
            "INSERT INTO actions VALUES (?, ?, '', ?, ?)",
            (action, made[action], kind, f"{kind} {len(decisions)}"),
        )
        for key, genres in decisions.items():
            if key not in numbers:
                numbers[key] = insert_video(connection, key, collection.placeholder(key))
            connection.execute(
                "INSERT INTO decisions (action, video, genres, skip) VALUES (?, ?, ?, ?)",
                (action, numbers[key], json.dumps(genres) if genres else None, not genres),
            )
    settle(connection, numbers.values())
