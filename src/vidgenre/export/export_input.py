"""The genres to export: a library's current answers, or what `vidgenre tag` wrote."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from vidgenre.errors import InputError
from vidgenre.inputs.columns import Columns, Schema
from vidgenre.inputs.genre_cells import read_genre_cells
from vidgenre.inputs.kinds import MEDIA, suffix_of
from vidgenre.inputs.paths import Locator
from vidgenre.inputs.tables import Row, read_table
from vidgenre.library import Library, videos
from vidgenre.library.answers import Selection

logger = logging.getLogger(__name__)

Source = str | os.PathLike[str] | Library
"""A collection that has a library, that library, or a file of results."""

_RESULTS = Schema(
    {"path": "video file", "status": "", "genres": "genre", "decision": "", "id": "", "title": ""},
    needed=("path",),
    lists=("genres",),
)
_OPTIONAL = {"id", "title"}
_NOT_ACCEPTED, _FAILED = "not accepted", "it could not be tagged"
STALE = "it has moved or changed since the last sync. Run `vidgenre sync` first"


@dataclass(frozen=True, slots=True)
class Answer:
    """What is to be exported for a video.

    Attributes:
        genres: ours are made these, so none takes ours out. With None they stay as they are.
        objection: why the video has no genres to export, where that is not a person's choice.
        former_paths: where the video was before, and may have left sidecars.
        title: the one that was read for the whole file, if any.
        is_missing: the library's last sync did not find it.
    """

    video: Path
    genres: tuple[str, ...] | None
    objection: str = ""
    former_paths: tuple[Path, ...] = ()
    title: str = ""
    is_missing: bool = False


@contextmanager
def library_of(source: Source, state: str | Path | None) -> Iterator[Library | None]:
    """Open a collection's library. A file of results has none."""
    if isinstance(source, Library):
        yield source
        return
    path = Path(source)
    with Library(os.fspath(source), state) as library:
        if not library.exists and (state or path.is_dir() or suffix_of(path.name) in MEDIA):
            raise InputError(
                f"{path} has no library yet. Make one with `vidgenre sync`, or give the results "
                "of `vidgenre tag`."
            )
        yield library if library.exists else None


def read_answers(source: Source, columns: Columns | None) -> list[Answer]:
    """Return an answer for each file of a library or of results. A file's parts pool theirs."""
    if isinstance(source, Library):
        return _pooled(_from_library(source))
    return _pooled(_from_results(Path(source), columns))


def _pooled(answers: Iterator[Answer]) -> list[Answer]:
    pooled: dict[Path, Answer] = {}
    for one in answers:
        earlier = pooled.setdefault(one.video, one)
        if earlier is not one and one.genres:
            genres = tuple(dict.fromkeys((*(earlier.genres or ()), *one.genres)))
            pooled[one.video] = replace(
                earlier, genres=genres, objection="", title=earlier.title or one.title
            )
    return list(pooled.values())


def _from_library(library: Library) -> Iterator[Answer]:
    with library.database.reading() as connection:
        current = set(videos.current(connection, Selection(connection).numbers()))
    for record in library.iter_records():
        # The label of one stretch of a programme is no genre of the whole file.
        if record.path and not record.is_cut:
            video, former = Path(record.path), tuple(map(Path, record.former_paths))
            title = "" if _part(record.id) else record.title
            if record.number not in current:
                yield Answer(video, None, STALE, former)
            elif record.status == "failed" and record.by != "person":
                yield Answer(video, None, _FAILED, former)
            elif record.decision == "accept":
                yield Answer(video, tuple(record.genres), "", former, title)
            else:
                # The library is the whole truth, so what it no longer says must go.
                yield Answer(video, (), _NOT_ACCEPTED, former)
    for record in library.iter_records(status="missing"):
        if record.path and not record.is_cut:
            former = tuple(map(Path, record.former_paths))
            yield Answer(Path(record.path), None, "", former, is_missing=True)


def _part(video_id: str) -> str:
    return video_id.partition("#t=")[2]


def _from_results(path: Path, columns: Columns | None) -> Iterator[Answer]:
    """A relative path starts at the results' own folder."""
    table = read_table(path, _RESULTS.headed(columns))
    if missing := [name for name in _RESULTS.synonyms if name not in table.columns | _OPTIONAL]:
        raise InputError(
            f"{path} has no column named {' or '.join(map(repr, missing))}. Give what `vidgenre "
            "tag` wrote with --format jsonl or csv. If it is a manifest, `vidgenre sync` it first."
        )
    rows = [row for row in table.rows if row.raw("path")]
    if pathless := len(table.rows) - len(rows):
        logger.warning("%d of the results name no file, so they are not exported.", pathless)
    known = [name.removeprefix("score:") for name in table.headings if name.startswith("score:")]
    # A list in JSON is as the program wrote it. Only a cell can hold what a person typed.
    known += {
        name
        for row in rows
        if isinstance(row.cells.get("genres"), tuple)
        for name in row.items("genres")
    }
    locator, latest = Locator(path.parent), {}
    for row, genres in zip(rows, read_genre_cells(rows, "genres", known), strict=True):
        video, objection = locator.find(row.raw("path")), _objection(row)
        part = _part(row.raw("id"))
        title = "" if part else row.text("title")
        latest[video, part] = Answer(video, None if objection else genres, objection, title=title)
    yield from latest.values()


def _objection(row: Row) -> str:
    if _word(row, "status", ("ok", "partial", "failed")) == "failed":
        return _FAILED
    # Emptying the cell is a natural way to hold a video back.
    if row.text("decision") and _word(row, "decision", ("accept", "review")) == "accept":
        return ""
    return _NOT_ACCEPTED


def _word(row: Row, column: str, allowed: Sequence[str]) -> str:
    word = row.text(column).lower()
    if word not in allowed:
        raise row.error(column, f"{word[:40]!r} is not known. Write {' or '.join(allowed)}.")
    return word
