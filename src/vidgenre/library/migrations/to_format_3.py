"""From format 2, in which a genre was its name, to format 3, in which it has an id."""

from __future__ import annotations

import json
import secrets
import sqlite3
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from vidgenre.errors import ModelError
from vidgenre.inputs import genre_key
from vidgenre.inputs.manifests import fragment
from vidgenre.library.database import Connection, array
from vidgenre.model.channels.setup import Networks
from vidgenre.model.recipes import read_recipe
from vidgenre.store.saved_folder import Format

Tables = dict[str, list[sqlite3.Row]]

REPLACED = (
    *("actions", "decisions", "genre_edits", "models", "notes", "scorers", "tallies", "videos"),
    *("series_due", "details", "timelines"),
)
_HELD_OUT = Format("review", version=1, command="vidgenre serve")
# The manifest's own labels get an action before all others, so that they do not count as new.
_MANIFEST_ACTION = -1


def fill(connection: Connection, old: Tables, folder: Path) -> None:
    notes = {name: json.loads(value) for name, value in old["notes"]}
    genres = _Genres(connection, notes.get("listed", []), old["genre_edits"])
    _state(connection, notes)
    _labels(connection, old, genres)
    for number, digest, name, names, edited in old["scorers"]:
        ids = genres.ids(names, edited)
        query = "INSERT INTO scorers VALUES (?, ?, ?, ?, ?)"
        connection.execute(query, (number, digest, name, names, ids))
        if number == notes.get("scorer"):
            query = "UPDATE genres SET in_model = id IN (SELECT value FROM json_each(?))"
            connection.execute(query, (ids,))
    details = {row["number"]: row for row in old["details"]}
    edited_at = {row["number"]: row["edited"] for row in old["scorers"]}
    for row in old["videos"]:
        _video(connection, row, details[row["number"]])
        if row["status"] != "upload":
            _answer(
                connection, row, details[row["number"]], genres, edited_at.get(row["scorer"], 0)
            )
    # Format 2 did not tell a timeline that failed from an empty one, so those are made again.
    timelines = (tuple(row) for row in old["timelines"] if row["segments"] != "[]")
    connection.executemany("INSERT INTO timelines VALUES (?, ?, ?, ?, NULL)", timelines)
    # Format 1's models named the videos by their keys.
    numbers = {row[way]: row["number"] for row in old["videos"] for way in ("key", "number")}
    for number, result in old["models"]:
        _model(connection, folder / "models" / str(number), result, genres, numbers)
    _copy_upload_features(connection)


def _copy_upload_features(connection: Connection) -> None:
    """File uploads' features under today's extractors too. Their videos cannot be read again.

    The built-in recipes now run the same networks approximately, and may put off listening.
    """
    if not connection.execute("SELECT 1 FROM upload_features LIMIT 1").fetchone():
        return
    for recipe in map(read_recipe, ("default", "quick")):
        exact = {k: replace(v, approximate=False) for k, v in vars(recipe.setup.networks).items()}
        look = replace(recipe.setup.first_look, listen_later=False)
        setup = replace(recipe.setup, networks=Networks(**exact), first_look=look)
        before = replace(recipe, setup=setup).extractors
        connection.executemany(
            """INSERT OR IGNORE INTO upload_features
            SELECT upload, ?, features FROM upload_features WHERE extractor = ?""",
            ((now.identity, before[name].identity) for name, now in recipe.extractors.items()),
        )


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
        # For each name, from which action on it meant which genre. 0 is "free".
        self._meanings: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for name, _, _ in listed:
            self._id(name, 0)
        for name, description, parent in listed:
            values = description, name, self._id(parent, 0) if parent else None, self._id(name, 0)
            query = "UPDATE genres SET (description, listed_as, parent, listed) = (?, ?, ?, 1)"
            connection.execute(f"{query} WHERE id = ?", values)
        for edit in edits:
            self._replay(*edit)

    def ids(self, names: str | None, action: int) -> str | None:
        """Return the ids of a JSON list of names that were given just after an action."""
        return names and array(self._id(name, action) for name in json.loads(names))

    def _replay(self, action: int, kind: str, name: str, value: str) -> None:
        id, edits = self._id(name, action), dict[str, object]({kind: value})
        if kind == "add":  # Only format 1 had no separate edit for the description.
            edits = {"add": ""} | ({"describe": value} if value and not action else {})
        elif kind != "describe":
            self._meanings[genre_key(name)].append((action, 0))
            successor = self._meanings[genre_key(value)]
            # A list that has since taken up a new name has a genre of its own for it.
            if kind == "merge" or (kind == "rename" and successor and successor[-1][1]):
                edits = {"merge": self._id(value, action)}
            elif kind == "rename":
                successor.append((action, id))
        for edit in edits.items():
            query = "INSERT INTO genre_edits VALUES (?, ?, ?, ?)"
            self._connection.execute(query, (action, id, *edit))

    def _id(self, name: str, action: int) -> int:
        meanings = self._meanings[genre_key(name)]
        if not meanings:
            meanings.append((0, 0))
        # A manifest's names have no age, and may be ones that a later edit gave.
        place = max(sum(since <= action for since, _ in meanings) - 1, 0)
        if not meanings[place][1]:
            self._count += 1
            values = {"id": 1 + secrets.randbits(52), "position": self._count, "name": name}
            meanings[place] = meanings[place][0], _insert(self._connection, "genres", **values)
        return meanings[place][1]


def _labels(connection: Connection, old: Tables, genres: _Genres) -> None:
    uploads = {row["number"] for row in old["videos"] if row["status"] == "upload"}
    feedback = {row["action"] for row in old["decisions"] if row["video"] in uploads}
    for row in old["actions"]:
        source = "site" if row["number"] in feedback else "person"
        said_s = datetime.fromisoformat(row["made"]).timestamp()
        _insert(connection, "actions", **dict(row), source=source, said_s=said_s)
    for row in old["decisions"]:
        ids = genres.ids(row["genres"], row["action"])
        _insert(connection, "labels", **dict(row) | {"genres": ids})
    query = """INSERT INTO actions (number, who, kind, text, source)
        VALUES (?, '', 'manifest', '', 'manifest')"""
    connection.execute(query, (_MANIFEST_ACTION,))
    for row in old["videos"]:
        if ids := genres.ids(row["given"], 0):
            _insert(connection, "labels", action=_MANIFEST_ACTION, video=row["number"], genres=ids)


def _video(connection: Connection, row: sqlite3.Row, details: sqlite3.Row) -> None:
    # A key is file:PATH, id:ID, text:DIGEST or upload:ID. A repeated one ends in a line of its id.
    first_line, _, id = row["key"].partition("\n")
    kind, _, key = first_line.partition(":")
    stored, name = json.loads(details["video"]), row["name"]
    part = fragment(stored.get("start_s"), stored.get("end_s"))
    if row["stamp"] or kind == "id":
        # Format 2 did not note whether a name was an id, a path or the number of a row. After a
        # wrong guess, the next sync still knows the video by its content.
        is_path = kind == "file" and name.removesuffix(part).endswith(Path(key).name)
        is_row_number = kind == "text" and name == str(row["position"])
        id = "" if is_path or is_row_number else name
    _insert(
        connection,
        "videos",
        **{column: row[column] for column in ("number", "name", "position", "present")},
        id=id,
        path=key if kind == "file" else "",
        part=part,
        content=row["content"] or (key if kind == "text" else ""),
        row_digest=row["stamp"],
        is_upload=kind == "upload",
        former=details["former"],
        fields=json.dumps(stored | {"genres": json.loads(row["given"] or "[]")}),
    )


def _answer(
    connection: Connection, row: sqlite3.Row, details: sqlite3.Row, genres: _Genres, edited: int
) -> None:
    answer = json.loads(details["answer"])
    own = answer.get("own", {"genres": []})
    reading = {key: answer[key] for key in ("title", "uploader", "used", "error") if key in answer}
    reading |= own | {"genres": json.loads(genres.ids(array(own["genres"]), edited) or "")}
    _insert(
        connection,
        "answers",
        **{name: row[name] for name in ("due", "status", "scorer", "accepted", "confidence")},
        video=row["number"],
        suggested=genres.ids(row["suggested"], edited),
        reason=answer.get("reason"),
        reading=json.dumps(reading | {"digest": answer.get("read", "")}),
        own=details["own_scores"],
        informed=details["scores"],
        shown=details["scores"],
    )


def _model(
    connection: Connection, folder: Path, result: str, genres: _Genres, numbers: dict[Any, int]
) -> None:
    """A model's folder knew its genres, and held what cross-validation said of its videos."""
    model, action, names = int(folder.name), json.loads(result).get("action") or 0, []
    with suppress(OSError, ValueError, LookupError):  # Using it will tell that it is damaged.
        names = [one["name"] for one in json.loads((folder / "model.json").read_bytes())["genres"]]
    ids = genres.ids(array(names), action)
    _insert(connection, "models", number=model, genres=ids, action=action, result=result)
    with suppress(ModelError):
        content, arrays = _HELD_OUT.load(folder)
        doubted = {video: place for place, video in enumerate(content["suspects"])}
        for video, scores in zip(content["videos"], arrays["held_out"], strict=True):
            if video in numbers:
                values = {"scores": scores.astype("f4").tobytes(), "suspect": doubted.get(video)}
                _insert(connection, "held_out", model=model, video=numbers[video], **values)
