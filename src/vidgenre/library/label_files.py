"""People's labels from a table: a manifest, the page's download, or results that were edited.

Most rows of edited results are the model's own word, which must not pass for a person's. A row of
`list` tells in its `row_key` what it said. A row of `tag` tells it by its scores.
"""

from __future__ import annotations

import json
import logging
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from vidgenre.errors import InputError
from vidgenre.inputs import Columns
from vidgenre.inputs.genre_cells import read_genre_cells
from vidgenre.inputs.manifests import MANIFEST
from vidgenre.inputs.paths import Locator
from vidgenre.inputs.rows import Row, Table
from vidgenre.inputs.tables import read_table
from vidgenre.library.database import Connection, column, scalar, storable
from vidgenre.library.entries import LabelConflictError, Names, Record, RowKey
from vidgenre.library.genre_editing import spelled
from vidgenre.library.identity import Collection
from vidgenre.library.listing import lookup, read_records
from vidgenre.library.vocabulary import Vocabulary, key_of
from vidgenre.records import Video

log = logging.getLogger(__name__)

_OF_RESULTS = ("decision", "confidence", "reason", "by", "row_key")
_SCHEMA = replace(
    MANIFEST,
    synonyms={**MANIFEST.synonyms, **dict.fromkeys(_OF_RESULTS, "")},
    needed=("id", *MANIFEST.needed),
)
_NONE_OF_THESE = frozenset(map(key_of, ("none", "none of these", "(none)", "no genre")))
# Spreadsheets round what they save.
_ROUNDING = 0.006


@dataclass(frozen=True)
class Reading:
    """How to take a table; `Library.label` explains each."""

    who: str
    every_row: bool
    overwrite: bool
    new_genres: bool | None


class LabelFile:
    """A table that names videos of a library."""

    def __init__(self, path: Path, columns: Columns | None) -> None:
        self._path, self._table = path, read_table(path, _SCHEMA.headed(columns))
        self._locator = Locator(path.parent)

    def videos(self, connection: Connection, collection: Collection) -> list[int]:
        """Return the number of each row's video."""
        moved = connection.execute("SELECT number, former FROM details WHERE former != '[]'")
        former = {path: number for number, paths in moved for path in json.loads(paths)}
        return [
            self._video(connection, collection, row, name, former)
            for row, name in zip(self._table.rows, self._table.keys("id"), strict=True)
        ]

    def labels(
        self, connection: Connection, collection: Collection, reading: Reading
    ) -> dict[int, Names | None]:
        """Return the labels that the table changes; None removes one."""
        table, vocabulary = self._table, Vocabulary(connection)
        if "genre" not in table.columns:
            raise InputError(
                f"{self._path} has no column 'genre'; it has {', '.join(map(repr, table.headings))}"
                ". Name the column with the labels 'genre', or give one genre to all with --genre."
            )
        numbers = self.videos(connection, collection)
        records = {one.number: one for one in read_records(connection, collection, numbers)}
        cells = read_genre_cells(table.rows, "genre", [g.name for g in vocabulary.genres.values()])
        of_results = _are_results(table)
        wanted: dict[int, tuple[Row, Names | None]] = {}
        for row, number, cell in zip(table.rows, numbers, cells, strict=True):
            if of_results and not (reading.every_row and cell):
                if _edited(connection, vocabulary, row, cell, records[number]):
                    wanted[number] = row, _label(vocabulary, row, cell, reading)
            elif cell:  # A manifest may give a video's genres in several rows.
                earlier = wanted.get(number, (row, ()))[1] or ()
                wanted[number] = row, _label(vocabulary, row, earlier + cell, reading)

        labels: dict[int, Names | None] = {}
        outdated, conflicts = 0, []
        for number, (row, label) in wanted.items():
            record, listed = records[number], RowKey.parse(row.raw("row_key"))
            listed = listed if listed and listed.number == number else None
            stands = _keys(record.genres) if record.by == "person" else None
            if stands == (None if label is None else _keys(label)):
                continue
            if not reading.overwrite:
                since = listed.version if listed else 0
                newer = listed and stands is not None and record.version != since
                if (newer and listed and listed.by_person and listed.has(label or ())) or (
                    (listed or of_results) and _was_taken(connection, record, label, since)
                ):
                    outdated += 1
                    continue
                if newer and record.who != reading.who:
                    conflicts.append(record)
            labels[number] = label
        if conflicts:
            raise LabelConflictError(conflicts, "Delete those rows, or add --overwrite.")
        if outdated:
            log.warning("Rows passed over, as the library has a newer label: %d.", outdated)
        return labels

    def _video(
        self,
        connection: Connection,
        collection: Collection,
        row: Row,
        name: str,
        former: Mapping[str, int],
    ) -> int:
        def look(ref: int | str | Path) -> int | None:
            return lookup(connection, collection, ref)

        if (listed := RowKey.parse(row.raw("row_key"))) and look(listed.number) is not None:
            return listed.number
        typed, named = row.raw("video"), look(name) if name else None
        key = scalar(connection, "SELECT key FROM videos WHERE number = ?", named) or ""
        if typed:
            path = self._locator.find(typed)
            if named and key.partition("\n")[0] == storable(f"file:{collection.inside(path)}"):
                return named  # Its id tells it from other rows of the same file.
            tries = [look(path), look(typed), former.get(collection.inside(path)), named]
        elif name and not name.isdigit():
            path = Path(name).absolute()
            tries = [named, former.get(name) or former.get(collection.inside(path))]
        else:  # A number may be the row's, which changes when rows are added or sorted.
            files = [row.raw(one) for one in ("metadata", "transcript")]
            text = Video(
                "0",
                title=row.text("title"),
                description=row.text("description"),
                tags=row.items("tags", "|,;"),
                metadata=(self._locator.find(files[0]),) if files[0] else (),
                transcript=self._locator.find(files[1]) if files[1] else None,
            )
            query = "SELECT number FROM videos WHERE key = ? ORDER BY present DESC"
            title = read_records(connection, collection, [named])[0].title if named else ""
            agrees = not key.startswith("text:") or text.title in ("", title)
            tries = [named if agrees else None, scalar(connection, query, collection.key(text))]
        if (number := next(filter(None, tries), None)) is None:
            raise row.error(
                "video" if typed else "id",
                f"the library has no video {(typed or name or row.text('title'))[:300]!r}. Correct "
                "or delete the row, or run `vidgenre sync` if the video is new. Nothing was saved.",
            )
        return int(number)


def _are_results(table: Table) -> bool:
    """A manifest may have a column `decision` of its own, but not with our words in it."""
    return any(row.text("decision").lower() in ("accept", "review") for row in table.rows) or any(
        _scores(row) or (row.raw("row_key") and row.raw("by")) for row in table.rows
    )


def _keys(names: Iterable[str]) -> set[str]:
    return set(map(key_of, names))


def _edited(
    connection: Connection, vocabulary: Vocabulary, row: Row, cell: Names, record: Record
) -> bool:
    """Whether a person changed a row of results, or confirmed it by accepting it."""
    accepted = row.text("decision").lower() == "accept"
    if listed := RowKey.parse(row.raw("row_key")):
        confirmed = accepted and not listed.accepted and bool(cell)
        by_changed = row.text("by").lower() not in ("", "person" if listed.by_person else "model")
        return not listed.has(cell) or confirmed or by_changed
    if accepted and cell and row.text("reason"):
        return True

    scores, confidence = _scores(row), _number(row.raw("confidence"))
    own = _own_answer(connection, record.number)
    if own and (scores or confidence is not None):
        ours = [own["scores"].get(name, math.inf) for name in scores] or [own["confidence"]]
        if np.allclose([*scores.values()] or [confidence or 0], ours, rtol=0, atol=_ROUNDING):
            return _keys(cell) != _keys(own["genres"])
    if scores and cell:
        return not _follows(vocabulary, cell, scores)
    if cell and _keys(cell) != _keys(own["genres"] if own else ()):
        raise row.error(
            "genre",
            "this is not the library's answer, and without the columns of scores nothing tells "
            "whether a person or another model wrote it. Edit the results of `vidgenre list`, or "
            "add --all to take every row as a label.",
        )
    return accepted and not cell


def _own_answer(connection: Connection, number: int) -> dict[str, Any] | None:
    """Return what `tag` says of a video with the library's model."""
    query = """SELECT answer, own_scores, genres FROM videos JOIN details USING (number)
        JOIN scorers ON scorers.number = scorer WHERE videos.number = ?"""
    row = connection.execute(query, (number,)).fetchone()
    if not row or not (answer := json.loads(row["answer"]))["used"]:
        return None
    scores = zip(json.loads(row["genres"]), np.frombuffer(row["own_scores"]), strict=True)
    return {**answer["own"], "scores": dict(scores)}


def _follows(vocabulary: Vocabulary, cell: Names, scores: Mapping[str, float]) -> bool:
    """Whether some model could have given these genres for these scores."""
    keyed = {key_of(name): score for name, score in scores.items()}
    if not _keys(cell) <= keyed.keys():
        return False
    if abs(sum(keyed.values()) - 1) > _ROUNDING * 2:  # Each genre was judged by itself.
        others = [score for key, score in keyed.items() if key not in _keys(cell)]
        return min(keyed[key] for key in _keys(cell)) >= max(others, default=0)
    branch = [keyed.get(key, 0) for key in vocabulary.with_descendants(cell[0])]
    return len(cell) == 1 and (max(branch) == max(keyed.values()) or sum(branch) > 0.5)


def _scores(row: Row) -> dict[str, float]:
    cells = {
        heading.partition(":")[2].strip(): cell
        for heading, cell in row.extra.items()
        if heading.strip().lower().startswith("score:")
    }
    with suppress(ValueError, TypeError, RecursionError):
        cells |= json.loads(row.extra.get("scores", "{}"))
    numbers = {name: _number(str(cell)) for name, cell in cells.items()}
    return {name: number for name, number in numbers.items() if number is not None}


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", ".").rstrip("% ")) / (100 if "%" in cell else 1)
    except ValueError:
        return None


def _label(vocabulary: Vocabulary, row: Row, cell: Names, reading: Reading) -> Names | None:
    listed = RowKey.parse(row.raw("row_key"))
    if listed and listed.by_person and listed.has(cell) and row.text("by").lower() == "model":
        return None
    if _keys(cell) <= _NONE_OF_THESE - vocabulary.genres.keys():
        return ()
    # The table may be older than a renaming.
    cell = tuple(next(iter(vocabulary.names([name], 0)), name) for name in cell)
    try:
        return spelled(vocabulary, cell, new=reading.new_genres)
    except InputError as error:
        raise row.error("genre", f"{error} Nothing was saved.") from error


def _was_taken(connection: Connection, record: Record, label: Names | None, since: int) -> bool:
    """Whether the same label was given after an action, and has been replaced since."""
    query = "SELECT genres FROM decisions WHERE video = ? AND action > ? AND NOT skip"
    given = column(connection, query, record.number, since)
    return (None if label is None else json.dumps(label)) in given
