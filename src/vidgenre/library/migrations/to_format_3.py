"""From format 2, in which a genre was its name, to format 3, in which it has an id."""

from __future__ import annotations

import json
import secrets
import sqlite3
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from vidgenre.errors import ModelError
from vidgenre.inputs import genre_key
from vidgenre.inputs.manifests import fragment
from vidgenre.library.database import Connection, array
from vidgenre.store.saved_folder import Format

Tables = dict[str, list[sqlite3.Row]]

REPLACED = (
    *("actions", "decisions", "genre_edits", "models", "notes", "scorers", "tallies", "videos"),
    *("series_due", "details", "timelines"),
)
_HELD_OUT = Format("review", version=1, command="vidgenre serve")


def fill(connection: Connection, old: Tables, folder: Path) -> None:
    notes = {name: json.loads(value) for name, value in old["notes"]}
    _state(connection, notes)
    for number, made, who, kind, text in old["actions"]:
        said_s = datetime.fromisoformat(made).timestamp()
        _insert(
            connection,
            "actions",
            number=number,
            made=made,
            who=who,
            kind=kind,
            text=text,
            said_s=said_s,
        )
    genres = _Genres(connection, notes.get("listed", []), old["genre_edits"])
    for action, video, names, skip, sampled in old["decisions"]:
        ids = genres.ids(names, action)
        _insert(
            connection, "labels", action=action, video=video, genres=ids, skip=skip, sampled=sampled
        )
    edited = {row["number"]: row["edited"] for row in old["scorers"]}
    for number, digest, name, names, at in old["scorers"]:
        ids = genres.ids(names, at)
        _insert(
            connection, "scorers", number=number, digest=digest, name=name, names=names, genres=ids
        )
        if number == notes.get("scorer"):
            query = "UPDATE genres SET in_model = id IN (SELECT value FROM json_each(?))"
            connection.execute(query, (ids,))
    details = {row["number"]: row for row in old["details"]}
    for row in old["videos"]:
        _video(connection, row, details[row["number"]], genres, edited.get(row["scorer"], 0))
    if given := {row["number"]: row["given"] for row in old["videos"] if row["given"]}:
        action = _insert(connection, "actions", who="", kind="manifest", text="", source="manifest")
        for video, names in given.items():
            _insert(connection, "labels", action=action, video=video, genres=genres.ids(names, 0))
    # Format 2 did not tell a timeline that failed from an empty one, so those are made again.
    timelines = (tuple(row) for row in old["timelines"] if row["segments"] != "[]")
    connection.executemany("INSERT INTO timelines VALUES (?, ?, ?, ?, NULL)", timelines)
    numbers = {row["key"]: row["number"] for row in old["videos"]}
    for number, result in old["models"]:
        at = notes.get(f"edited before model {number}", 0)
        _model(connection, folder / "models" / str(number), json.loads(result), genres, at, numbers)


def _insert(connection: Connection, table: str, **values: object) -> int:
    query = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
    return connection.execute(query, list(values.values())).lastrowid or 0


def _state(connection: Connection, notes: dict[str, Any]) -> None:
    records = {
        "Revision": {"number": notes.get("revision", 0) + 1},
        "InUse": {"scorer": notes.get("scorer")},
        "Contents": {
            "base": notes.get("base", ""),
            "headings": notes.get("headings", []),
            "genres": notes.get("manifest_genres", []),
            "found": bool(notes.get("synced") or not notes.get("migrated")),
        },
        "Settings": {
            "chosen": {k: v for k, v in (notes.get("choice") or {}).items() if v is not None},
            "machine": notes.get("machine", {}),
            "series": notes.get("series") or "uploaders",
            "timeline": notes.get("timeline", False),
            "exports": notes.get("export", {}),
            "model": notes.get("model") or 0,
        },
    }
    for kind, value in records.items():
        _insert(connection, "state", kind=kind, value=json.dumps(value))


class _Genres:
    """Replays the edits, to learn which genre each name stood for after each of them."""

    def __init__(
        self, connection: Connection, listed: list[list[str]], edits: list[sqlite3.Row]
    ) -> None:
        self._connection, self._count = connection, 0
        # A name that no edit has touched yet stands for the same genre at all earlier times.
        self._first: dict[str, int] = {}
        self._since: dict[str, list[tuple[int, int | None]]] = {}
        for name, description, parent in listed:
            values = description, name, self._id(parent, 0) if parent else None, self._id(name, 0)
            query = "UPDATE genres SET (description, listed_as, parent, listed) = (?, ?, ?, 1)"
            connection.execute(f"{query} WHERE id = ?", values)
        for action, kind, name, value in sorted(edits, key=lambda edit: edit[0]):
            id = self._id(name, action)
            if kind == "add" and value and not action:
                _insert(connection, "genre_edits", action=0, genre=id, kind="describe", value=value)
            other = self._id(value, action) if kind == "merge" else "" if kind == "add" else value
            _insert(connection, "genre_edits", action=action, genre=id, kind=kind, value=other)
            if kind in ("rename", "merge", "delete"):
                self._since.setdefault(genre_key(name), []).append((action, None))
            if kind == "rename":
                self._since.setdefault(genre_key(value), []).append((action, id))

    def ids(self, names: str | None, action: int) -> str | None:
        """Return the ids of a JSON list of names that were given just after an action."""
        return names and array(self._id(name, action) for name in json.loads(names))

    def _id(self, name: str, action: int) -> int:
        key = genre_key(name)
        history = self._since.get(key, [])
        past = [place for place, (at, _) in enumerate(history) if at <= action]
        if past:
            at, id = history[past[-1]]
            history[past[-1]] = at, id or self._new(name)  # A freed name is taken up again.
            return history[past[-1]][1] or 0
        if key not in self._first:
            # A list or a manifest may already use the name that an edit gave later.
            renamed = history[0][1] if history else None
            self._first[key] = renamed or self._new(name)
        return self._first[key]

    def _new(self, name: str) -> int:
        self._count += 1
        id = 1 + secrets.randbits(52)
        return _insert(self._connection, "genres", id=id, position=self._count, name=name)


def _video(
    connection: Connection, row: sqlite3.Row, details: sqlite3.Row, genres: _Genres, edited: int
) -> None:
    stored, answer = json.loads(details["video"]), json.loads(details["answer"])
    kind, _, key = row["key"].partition("\n")[0].partition(":")
    name, path = row["name"], key if kind == "file" else ""
    part = fragment(stored.get("start_s"), stored.get("end_s"))
    # Format 2 did not note whether a name was an id, a path or the number of a row.
    is_path = stored.get("named_by_path") or (
        path and name.removesuffix(part).endswith(Path(path).name)
    )
    is_row_number = kind == "text" and (name == str(row["position"]) or not row["stamp"])
    _insert(
        connection,
        "videos",
        **{column: row[column] for column in ("number", "name", "position", "present")},
        id="" if is_path or is_row_number or kind == "upload" else name,
        path=path,
        part=part,
        content=row["content"] or (key if kind == "text" else ""),
        version=row["stamp"],
        is_upload=kind == "upload",
        former=details["former"],
        fields=json.dumps(stored | {"genres": json.loads(row["given"] or "[]")}),
    )
    own = answer.get("own", {"genres": []})
    reading = {
        name: answer[name] for name in ("title", "uploader", "used", "error") if name in answer
    }
    reading |= own | {"genres": json.loads(genres.ids(array(own["genres"]), edited) or "")}
    if kind != "upload":
        _insert(
            connection,
            "answers",
            **{
                column: row[column]
                for column in ("due", "status", "scorer", "accepted", "confidence")
            },
            video=row["number"],
            suggested=genres.ids(row["suggested"], edited),
            reason=answer.get("reason"),
            reading=json.dumps(reading | {"digest": answer.get("read", "")}),
            own=details["own_scores"],
            informed=details["scores"],
            shown=details["scores"],
        )


def _model(
    connection: Connection,
    folder: Path,
    result: dict[str, Any],
    genres: _Genres,
    edited: int,
    numbers: dict[str, int],
) -> None:
    """A model's folder knew its genres, and held what cross-validation said of its videos."""
    model, names = int(folder.name), []
    with suppress(OSError, ValueError, LookupError):  # Using it will tell that it is damaged.
        names = [one["name"] for one in json.loads((folder / "model.json").read_bytes())["genres"]]
    ids, action = genres.ids(array(names), edited), max(result.get("action") or 0, edited)
    _insert(
        connection, "models", number=model, genres=ids, action=action, result=json.dumps(result)
    )
    with suppress(ModelError):
        content, arrays = _HELD_OUT.load(folder)
        doubted = {video: place for place, video in enumerate(content["suspects"])}
        for video, scores in zip(content["videos"], arrays["held_out"], strict=True):
            # Format 1 named the videos by their keys.
            if number := video if isinstance(video, int) else numbers.get(video):
                values = {"scores": scores.astype("f4").tobytes(), "suspect": doubted.get(video)}
                _insert(connection, "held_out", model=model, video=number, **values)
