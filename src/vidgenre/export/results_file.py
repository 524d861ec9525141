"""The genres to export, from what `vidgenre tag` wrote and people may have corrected."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from vidgenre.errors import InputError
from vidgenre.export.answer import (
    FAILED,
    NOT_ACCEPTED,
    Answer,
    Times,
    assigned_genres,
    model_name,
    whole_id,
)
from vidgenre.inputs.columns import Columns, Schema
from vidgenre.inputs.genre_cells import read_genre_cells
from vidgenre.inputs.paths import Locator
from vidgenre.inputs.tables import Row, read_table
from vidgenre.records import Genre
from vidgenre.remote import Address

_OPTIONAL = {"id", "title", "genre_ids", "by", "who", "model"}
_RESULTS = Schema(
    {"path": "video file", "status": "", "genres": "genre", "decision": ""}
    | dict.fromkeys(sorted(_OPTIONAL), ""),
    needed=("path",),
    lists=("genres", "genre_ids"),
)


def read_results(path: Path, columns: Columns | None) -> Iterator[Answer]:
    """A relative path starts at the results' own folder."""
    table = read_table(path, _RESULTS.headed(columns))
    if missing := [name for name in _RESULTS.synonyms if name not in table.columns | _OPTIONAL]:
        raise InputError(
            f"{path} has no column named {' or '.join(map(repr, missing))}. Give what `vidgenre "
            "tag` wrote with --format jsonl or csv. If it is a manifest, `vidgenre sync` it first."
        )
    rows = [row for row in table.rows if row.raw("path") or row.raw("id")]
    known = [name.removeprefix("score:") for name in table.headings if name.startswith("score:")]
    # A list in JSON is as the program wrote it. Only a cell can hold what a person typed.
    known += {
        name
        for row in rows
        if isinstance(row.cells.get("genres"), tuple)
        for name in row.items("genres")
    }
    cells = read_genre_cells(rows, "genres", known)
    locator, terms, latest = Locator(path.parent), _terms(rows, cells), {}
    for row, genres in zip(rows, cells, strict=True):
        id, objection = row.raw("id") or row.raw("path"), _objection(row)
        found = locator.find(row.raw("path")) if row.raw("path") else None
        video = found if isinstance(found, Path) else Path(whole_id(id))
        by = row.text("by") if row.text("by") in ("person", "llm") else "model"
        who = row.text("who") or model_name(by, row.text("model"))
        latest[video, _fragment(id)] = Answer(
            video,
            None if objection else genres,
            objection,
            title="" if _fragment(id) else row.text("title"),
            id=whole_id(id),
            has_file=video is found,
            address=found if isinstance(found, Address) else None,
            assigned=() if objection else assigned_genres(genres, terms, by, who, _times(id)),
        )
    yield from latest.values()


def _terms(rows: Sequence[Row], cells: Sequence[Sequence[str]]) -> dict[str, Genre]:
    """Return each name's id. A corrected row still has the old one, so the usual pairing counts."""
    pairs = Counter[tuple[str, str]]()
    for row, names in zip(rows, cells, strict=True):
        cell = row.cells.get("genre_ids", "")
        ids = [id.strip() for id in (cell.split("|") if isinstance(cell, str) else cell)]
        if len(ids) == len(names):
            pairs.update(zip(names, ids, strict=True))
    terms: dict[str, Genre] = {}
    taken = set()
    for (name, id), _ in pairs.most_common():
        if name not in terms and id not in taken:
            terms[name] = Genre(name, id=id)
            taken.add(id)
    return terms


def _objection(row: Row) -> str:
    if _word(row, "status", ("ok", "partial", "failed")) == "failed":
        return FAILED
    # Emptying the cell is a natural way to hold a video back.
    if row.text("decision") and _word(row, "decision", ("accept", "review")) == "accept":
        return ""
    return NOT_ACCEPTED


def _word(row: Row, column: str, allowed: Sequence[str]) -> str:
    word = row.text(column).lower()
    if word not in allowed:
        raise row.error(column, f"{word[:40]!r} is not known. Write {' or '.join(allowed)}.")
    return word


def _times(video_id: str) -> Times | None:
    found = re.fullmatch(r"(\d+\.?\d*)(?:,(\d+\.?\d*))?", _fragment(video_id))
    return (float(found[1]), float(found[2]) if found[2] else None) if found else None


def _fragment(video_id: str) -> str:
    return video_id.partition("#t=")[2]
