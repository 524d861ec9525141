"""Reading back what `vidgenre tag` wrote."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from vidgenre.errors import InputError
from vidgenre.inputs.columns import Schema
from vidgenre.inputs.paths import Locator
from vidgenre.inputs.tables import Row, read_table

logger = logging.getLogger(__name__)

_SCHEMA = Schema(
    {"path": "video file", "status": "", "genres": "genre", "decision": ""},
    needed=("path",),
    lists=("genres",),
)


@dataclass(frozen=True, slots=True)
class Result:
    """A video's genres. `objection` says why they must not be exported, if they must not."""

    video: Path
    genres: tuple[str, ...]
    objection: str


def read_results(path: Path) -> list[Result]:
    """Return the results that name a file. A relative path starts at the results' own folder."""
    table = read_table(path, _SCHEMA)
    if missing := [column for column in _SCHEMA.synonyms if column not in table.columns]:
        raise InputError(
            f"{path} has no column named {' or '.join(map(repr, missing))}. "
            "Give what `vidgenre tag` wrote with --format jsonl or csv."
        )
    locator = Locator(path.parent)
    results = [
        Result(locator.find(row.raw("path")), row.items("genres"), _objection(row))
        for row in table.rows
        if row.raw("path")
    ]
    if pathless := len(table.rows) - len(results):
        logger.warning("%d of the results name no file, so they have no sidecar.", pathless)
    return results


def _objection(row: Row) -> str:
    if _word(row, "status", ("ok", "partial", "failed")) == "failed":
        return "it could not be tagged"
    # Emptying the cell is a natural way to hold a video back.
    if row.text("decision") and _word(row, "decision", ("accept", "review")) == "accept":
        return ""
    return "not accepted"


def _word(row: Row, column: str, allowed: Sequence[str]) -> str:
    word = row.text(column).lower()
    if word not in allowed:
        raise row.error(column, f"{word[:40]!r} is not known. Write {' or '.join(allowed)}.")
    return word
