"""From what a person typed, or a row of a table says, to the one video that is meant."""

from __future__ import annotations

import json
import os
import re
import sqlite3
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NoReturn

from vidgenre.errors import InputError
from vidgenre.inputs.folders import is_within
from vidgenre.inputs.genre_finding import loose_key
from vidgenre.inputs.manifests import fragment
from vidgenre.library import answers, videos
from vidgenre.library.collection import file_state
from vidgenre.library.database import Connection
from vidgenre.library.entries import Ref
from vidgenre.records import Video
from vidgenre.remote import Address, Location, is_address, without_signatures

Rows = Sequence[sqlite3.Row]
Part = tuple[float | None, float | None]

_WHOLE: Part = (None, None)
_WITH_PART = re.compile(r"(.+)#t=(\d+(?:\.\d+)?)(?:,(\d+(?:\.\d+)?))?", re.DOTALL)
# Spreadsheets round the times that they save.
_ROUNDING_S = 0.05


class UnknownVideoError(InputError):
    """Nothing in the library goes by a name."""


class Finder:
    """Finds videos within one transaction.

    With `to_label`, it also checks that a file is still the one that was synced, and makes the
    part of a file that a name asks for. That takes a transaction that may write.
    """

    def __init__(self, connection: Connection, *, to_label: bool = False) -> None:
        self._connection, self._to_label = connection, to_label
        self._collection = connection.collection

    def find(self, ref: Ref) -> int:
        """Return a video by its number, its id, or its path as the shell would read it."""
        if isinstance(ref, int):
            [row] = self._numbered(ref) or self._unknown(str(ref))
            return ref if row["id"] else self._checked(ref)
        if isinstance(ref, str) and (by_id := self._with_id(ref)):
            if any(row["path"] != by_id[0]["path"] for row in self._from_here(ref)):
                raise InputError(
                    f"{ref!r} is the id of one video, and the file of another. Write ./{ref} for "
                    "the file, or give the path of the video with that id."
                )
            return int(by_id[0]["number"])
        if found := self._at(str(ref)):
            by_name = [row for row in found if row["name"] == ref]
            return self._checked(self._one(found, _WHOLE, str(ref), by_path=not by_name))
        name, part = _split(str(ref))
        return self._checked(self._one(self._with_id(name) or self._at(name), part, str(ref)))

    def find_part(self, number: int, start_s: float, end_s: float) -> int:
        """Return a part of a video's file, to label it. The part is made if it is new."""
        [row] = self._numbered(number) or self._unknown(str(number))
        if not row["path"] or end_s <= start_s:
            raise InputError(
                f"{row['name']!r} has no part from {start_s:g} to {end_s:g} seconds. "
                "Give a video with a file, and an end that comes after the start."
            )
        return self._cut(row, (start_s, end_s))

    def find_row(self, said: Video, typed_path: str, key: int | None) -> int:
        """Return the video of a table's row, whose id, path and key must not name different ones.

        Args:
            said: the row as a manifest's video; its id is "" if it has none.
            key: the number in its `row_key`.
        """
        name, in_name = _split(said.id)
        part = (said.start_s, said.end_s) if said.is_part else in_name
        by_id = (
            self._with_id(name + fragment(*part)) or self._with_id(said.id) or self._with_id(name)
        )
        if said.path:
            by_path = self._with_path(said.path) or (
                [] if is_address(said.path) or said.path.exists() else self._at(typed_path)
            )
        else:
            by_path = [] if by_id or name.isdigit() else self._at(said.id) or self._at(name)

        if sure := self._numbered(key) or by_id:
            named = [(typed_path or name, by_path), (name, [] if by_id else self._at(name))]
            if (
                by_id and sure[0]["id"] and loose_key(sure[0]["id"]) != loose_key(by_id[0]["id"])
            ) or any(rows and not self._goes_by(sure[0], typed, rows) for typed, rows in named):
                raise InputError(
                    "its id, its path and its row_key do not all name the same video. Were the "
                    "columns sorted apart? Mend the row, or write the table again."
                )
            return self._one(sure, part, said.id) if said.is_part or not key else sure[0]["number"]
        if by_path:
            return self._checked(self._one(by_path, part, typed_path or said.id, by_path=True))
        if said.path or not name.isdigit():
            moved = self._former.get(self._collection.inside(said.path or Path(name).absolute()))
            by_path = [*videos.read(self._connection, moved or self._former.get(name, [])).values()]
        return self._one(
            by_path or self._with_text(said), part, typed_path or said.id or said.title
        )

    def namesakes(self, number: int) -> tuple[list[int], float]:
        """Return the other videos that had a video's path or have its text's title.

        Also return when its file came to that path. An id always means one video.
        """
        [row] = self._numbered(number)
        if row["id"]:
            return [], 0
        title = json.loads(row["fields"]).get("title", "")
        if row["path"]:
            found = {
                *videos.ever_at(self._connection, row["path"]),
                *self._former.get(row["path"], ()),
            }
        else:
            found = set(self._titled.get(title, ()))
        others = (
            videos.read(self._connection, found - {number}).values() if found - {number} else ()
        )
        changed_ns = json.loads(row["file"])[2:3]
        return [one["number"] for one in others if one["part"] == row["part"]], sum(
            changed_ns
        ) / 1e9

    @cached_property
    def _titled(self) -> dict[str, list[int]]:
        return videos.texts_by_title(self._connection)

    def _numbered(self, number: int | None) -> Rows:
        if number is None or not 0 <= number < 1 << videos.NUMBER_BITS:
            return []
        return [
            row for row in videos.read(self._connection, [number]).values() if not row["is_upload"]
        ]

    def _with_id(self, id: str) -> Rows:
        return [row for row in videos.having(self._connection, "name", id) if row["id"]]

    def _with_path(self, path: Location | str) -> Rows:
        return videos.having(self._connection, "path", self._collection.inside(path))

    def _from_here(self, typed: str) -> Rows:
        if not typed or "\0" in typed:
            return []
        if is_address(typed):
            return self._with_path(Address(typed))
        path = Path(os.path.abspath(typed))  # noqa: PTH100 (a linked file goes by its own name)
        return self._with_path(Path(typed).parent.resolve() / path.name) or self._with_path(path)

    def _at(self, typed: str) -> Rows:
        """A name that means no file here may be one that `list` shows, from the collection on."""
        base, here = self._collection.base, Path.cwd()
        is_below = self._collection.source == base and here != base and is_within(here, base)
        found = self._from_here(typed)
        if (
            found
            or is_address(typed)
            or is_below
            or os.path.lexists(typed)
            or re.match(r"\.\.?[/\\]", typed)
        ):
            return found
        return self._with_path(base / typed) or videos.having(self._connection, "name", typed)

    def _with_text(self, said: Video) -> Rows:
        """A row of text with no id goes by its text. Its number changes when rows are sorted."""
        if said.path:
            return []
        whole = self._collection.content(said).partition(" ")[0]
        by_text = videos.having(self._connection, "content", self._collection.content(said))
        by_number = videos.having(self._connection, "name", said.id)
        agreeing = [
            row
            for row in by_number
            if said.title in ("", json.loads(row["fields"]).get("title", said.title))
        ]
        same = [row for row in agreeing if not by_text or row["content"] == by_text[0]["content"]]
        return same or by_text or videos.having(self._connection, "content", whole)

    @cached_property
    def _former(self) -> dict[str, list[int]]:
        return videos.by_former_path(self._connection)

    def _goes_by(self, video: sqlite3.Row, typed: str, found: Rows) -> bool:
        """Whether a name that has found some videos is, or once was, this video's too."""
        ends = (f"/{path}" for path in (video["path"], *json.loads(video["former"])))
        is_row_number = typed.isdigit() and not video["id"]
        is_same = any(row["path"] == video["path"] for row in found)
        return is_row_number or is_same or f"/{typed}".replace("\\", "/").endswith(tuple(ends))

    def _unknown(self, typed: str) -> NoReturn:
        shown = without_signatures(typed)[:300]
        raise UnknownVideoError(
            f"The library of {self._collection.typed} has no video {shown!r}. "
            "Check the name, or run `vidgenre sync` if it is new."
        )

    def _one(self, found: Rows, part: Part, typed: str, *, by_path: bool = False) -> int:
        """Pick a part among the videos of one file or id. A bare path is not one of its parts."""
        found = found or self._unknown(typed)
        meant = [row for row in found if _is_part(row, part)]
        if not meant and part != _WHOLE and self._to_label:
            return self._cut(found[0], part)
        if not meant and part != _WHOLE:
            self._unknown(typed)
        is_vague = by_path and self._to_label and not meant
        if (len(meant := meant or list(found)) > 1 or is_vague) and meant[0]["present"]:
            names = ", ".join(repr(row["name"]) for row in meant[:5])
            raise InputError(
                f"{typed[:300]!r} is listed in {len(meant)} parts or rows, such as {names}. "
                "Give the id of one, or its start_s and end_s."
            )
        return int(meant[0]["number"])

    def _cut(self, row: sqlite3.Row, part: Part) -> int:
        whole = self._checked(row["cut_from"] or row["number"])
        number = videos.part_of(self._connection, whole, *part)
        answers.expect(
            self._connection, [number], answers.read(self._connection, [whole])[whole]["status"]
        )
        return number

    def _checked(self, number: int) -> int:
        """Make sure that a label will not land on the video that had this file's name before."""
        if not self._to_label or not (row := self._numbered(number)[0])["path"]:
            return number
        video = self._collection.video(json.loads(row["fields"]))
        if not row["content"]:  # It is not read yet, and must be known again if it moves first.
            videos.note_reading(self._connection, number, self._collection.content(video), "", None)
        elif file_state(video.path) and not videos.is_current(self._collection, row):
            raise InputError(
                f"{video.path} is not the file that was synced: it was replaced or renamed since. "
                "Run `vidgenre sync`, and try again."
            )
        return number


def _split(name: str) -> tuple[str, Part]:
    """Return what comes before a part's times in its id, and those times."""
    if not (found := _WITH_PART.fullmatch(name)):
        return name, _WHOLE
    return found[1], (float(found[2]), float(found[3]) if found[3] else None)


def _is_part(row: sqlite3.Row, part: Part) -> bool:
    (start_s, end_s), (wanted_start_s, wanted_end_s) = _split(f"_{row['part']}")[1], part
    ends_s = abs((end_s or -1) - (wanted_end_s or -1))
    return max(abs((start_s or 0) - (wanted_start_s or 0)), ends_s) <= _ROUNDING_S
