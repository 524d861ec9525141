"""From format 1, which knew a video only by its key, to format 2."""

from __future__ import annotations

import json
import secrets
import sqlite3
from pathlib import Path

from vidgenre.library.database import Connection

REPLACED = ("decisions", "actions", "genres", "models", "notes")


def fill(connection: Connection, old: dict[str, list[sqlite3.Row]], _folder: Path) -> None:
    """The videos count as missing until a sync finds them."""
    run = connection.execute
    connection.executemany("INSERT INTO models VALUES (?, ?)", map(tuple, old["models"]))
    connection.executemany(
        "INSERT INTO notes VALUES (?, ?)", [*map(tuple, old["notes"]), ("migrated", "true")]
    )
    # Added genres had no undo, so they belong to an action that no history shows.
    run("INSERT INTO actions (number, who, kind, text) VALUES (0, '', 'add', '')")
    for name, description in old["genres"]:
        run("INSERT INTO genre_edits VALUES (0, 'add', ?, ?)", (name, description))
    made = {number: when.replace(" ", "T") + "Z" for number, when in old["actions"]}
    by_action: dict[int, dict[str, list[str]]] = {}
    for action, key, genres in old["decisions"]:
        by_action.setdefault(action, {})[key] = json.loads(genres)

    numbers = {key: secrets.randbits(52) for _, key, _ in old["decisions"]}
    for key, number in numbers.items():
        kind, _, name = key.partition("\n")[0].partition(":")
        stored = {"id": name} | (
            {"path": {"path": name}, "named_by_path": True} if kind == "file" else {}
        )
        run("INSERT INTO videos (number, key, name) VALUES (?, ?, ?)", (number, key, name))
        run("INSERT INTO details (number, video) VALUES (?, ?)", (number, json.dumps(stored)))
    for action, decisions in sorted(by_action.items()):
        kind = "label" if any(decisions.values()) else "skip"
        values = action, made[action], kind, f"{kind} {len(decisions)}"
        run("INSERT INTO actions VALUES (?, ?, '', ?, ?)", values)
        for key, genres in decisions.items():
            row = action, numbers[key], json.dumps(genres) if genres else None, not genres
            run("INSERT INTO decisions (action, video, genres, skip) VALUES (?, ?, ?, ?)", row)
