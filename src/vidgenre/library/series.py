"""Letting the videos of one uploader or group inform each other."""

from __future__ import annotations

import json
from pathlib import PurePosixPath

from vidgenre.errors import InputError
from vidgenre.library.choosing_model import Choice
from vidgenre.library.database import Connection, Database, note, set_note, storable

GROUPINGS = ("uploaders", "folders", "none")


def check_grouping(grouping: str | None) -> None:
    if grouping not in (None, *GROUPINGS):
        raise InputError(f"--series takes {', '.join(GROUPINGS)}; not {grouping!r}.")


def series_of(grouping: str | None, key: str, group: str, uploader: str) -> str:
    """Name a video's series: the narrowest of its group, its folder and its uploader."""
    folder = str(PurePosixPath(key.partition("\n")[0]).parent) if key.startswith("file:") else "."
    if grouping == "none":
        return ""
    if group:
        return storable(f"group:{group}")
    if grouping == "folders" and folder != ".":
        return folder
    return storable(f"uploader:{uploader.casefold()}") if uploader else ""


def regroup(connection: Connection, grouping: str | None) -> None:
    if note(connection, "series") == grouping:
        return
    set_note(connection, "series", grouping)
    query = "SELECT number, key, video, answer FROM videos JOIN details USING (number)"
    named = [
        (
            series_of(
                grouping, key, json.loads(v).get("group", ""), json.loads(a).get("uploader", "")
            ),
            n,
        )
        for n, key, v, a in connection.execute(query)
    ]
    connection.executemany("UPDATE videos SET series = ? WHERE number = ?", named)
    set_note(connection, "series_due", True)


def weigh_due(database: Database, choice: Choice) -> None:
    pass
