"""How a library names its collection and videos, so that both can move."""

from __future__ import annotations

import json
import os
import re
import secrets
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import Any

import platformdirs

from vidgenre.library.database import Connection, storable
from vidgenre.records import Example, Video
from vidgenre.store.files import digest

# JavaScript's numbers are exact up to 2**53.
NUMBER_BITS = 52

Stored = dict[str, Any]
"""A video's fields as JSON, with its id and paths as seen from the collection's folder."""

_VIDEO_FIELDS = {field.name: field.default for field in fields(Video)}


class Collection:
    """An INPUT: a folder, a manifest or one file. It need not be there at the moment.

    Attributes:
        typed: as the caller spelled it, which is how the ids of its files begin.
        source: spelled one way. A linked manifest stays where it is, as its paths start there.
    """

    def __init__(self, typed: str | Path) -> None:
        self.typed = path = Path(typed)
        is_file = os.path.isfile(path)  # noqa: PTH113 (Path.is_file may raise)
        self.source = path.parent.resolve() / path.name if is_file else path.resolve()
        self.base = self.source.parent if is_file else self.source

    def usual_folder(self) -> Path:
        name = re.sub(r"[^\w.-]+", "-", self.source.name)[:40]
        data = platformdirs.user_data_path("vidgenre", appauthor=False)
        return data / "reviews" / f"{name}-{digest(str(self.source))[:12]}"

    @cached_property
    def _prefix(self) -> str:
        return os.path.join(self.base, "")  # noqa: PTH118 (for the final separator)

    def inside(self, path: Path | str) -> str:
        """Spell an absolute path from the collection's folder, if it lies below that."""
        return str(path).removeprefix(self._prefix).replace(os.sep, "/")

    def key(self, video: Video) -> str:
        if video.path:
            return storable(f"file:{self.inside(video.path)}")
        # A number may be the row's, which changes when rows are added or sorted.
        return f"text:{self.text_digest(video)}" if video.id.isdigit() else f"id:{video.id}"

    def text_digest(self, video: Video) -> str:
        files = [self.inside(path) for path in (*video.metadata, video.transcript) if path]
        return digest(video.title, video.description, *video.tags, *files)

    def stored(self, example: Example) -> Stored:
        """Return what to keep of a video that was read from `source`."""
        video = example.video
        stored = {
            name: self._encoded(value)
            for name, usual in _VIDEO_FIELDS.items()
            if (value := getattr(video, name)) != usual
        }
        if video.path and video.id == str(video.path) and self.source in (self.base, video.path):
            stored |= {"id": self.inside(video.path), "named_by_path": True}
        extras = {"fold": example.fold, "columns": dict(example.extra)}
        return stored | {name: value for name, value in extras.items() if value}

    def placeholder(self, key: str) -> Stored:
        """Return what can be told of a video from its key alone."""
        kind, _, name = key.partition("\n")[0].partition(":")
        if kind != "file":
            return {"id": name}
        return {"id": name, "path": {"path": name}, "named_by_path": True}

    def id(self, stored: Stored) -> str:
        """Return the id that `tag` would give."""
        if not stored.get("named_by_path"):
            return str(stored["id"])
        folder = self.typed if self.base == self.source else self.typed.parent
        return str(folder / stored["id"])

    def video(self, stored: Stored) -> Video:
        values = {name: self._decoded(stored[name]) for name in _VIDEO_FIELDS if name in stored}
        values["id"] = self.id(stored)
        return Video(**values)

    def _encoded(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return [self._encoded(each) for each in value]
        return {"path": self.inside(value)} if isinstance(value, Path) else value

    def _decoded(self, value: Any) -> Any:
        if isinstance(value, list):
            return tuple(map(self._decoded, value))
        return self.base / value["path"] if isinstance(value, dict) else value


def insert_video(connection: Connection, key: str, stored: Stored) -> int:
    """Add a video that is not yet present, and return its number.

    The number is random, so a page left open on another collection cannot label the wrong video.
    """
    number = secrets.randbits(NUMBER_BITS)
    connection.execute(
        "INSERT INTO videos (number, key, name) VALUES (?, ?, ?)",
        (number, key, storable(stored["id"])),
    )
    connection.execute(
        "INSERT INTO details (number, video) VALUES (?, ?)", (number, json.dumps(stored))
    )
    return number
