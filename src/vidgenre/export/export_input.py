"""The genres to export: a library's current answers, or what `vidgenre tag` wrote."""

from __future__ import annotations

import logging
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from vidgenre.errors import InputError
from vidgenre.inputs.catalogues import is_catalogue
from vidgenre.inputs.columns import Columns, Schema
from vidgenre.inputs.genre_cells import read_genre_cells
from vidgenre.inputs.kinds import MEDIA, suffix_of
from vidgenre.inputs.paths import Locator
from vidgenre.inputs.tables import Row, read_table
from vidgenre.library import Library, Record, videos
from vidgenre.library.answers import Selection
from vidgenre.library.facets import Facet
from vidgenre.records import Genre
from vidgenre.remote import Address, Location, is_address, locate

logger = logging.getLogger(__name__)

Source = str | os.PathLike[str] | Library
"""A collection that has a library, that library, or a file of results."""

_Part = tuple[float | None, float | None]

_OPTIONAL = {"id", "title", "genre_ids", "by", "who", "model"}
_RESULTS = Schema(
    {"path": "video file", "status": "", "genres": "genre", "decision": ""}
    | dict.fromkeys(sorted(_OPTIONAL), ""),
    needed=("path",),
    lists=("genres", "genre_ids"),
)
_NOT_ACCEPTED, _FAILED = "not accepted", "it could not be tagged"
STALE = "it has moved or changed since the last sync. Run `vidgenre sync` first"


@dataclass(frozen=True, slots=True)
class Assigned:
    """A genre with who or what gave it, as in a `Record`, and its times if it is a segment's."""

    genre: Genre
    by: str = "model"
    who: str = ""
    part: _Part | None = None


@dataclass(frozen=True, slots=True)
class Answer:
    """What is to be exported for a video.

    Attributes:
        genres: ours are made these, so none takes ours out. With None they stay as they are.
        objection: why the video has no genres to export, where that is not a person's choice.
        former_paths: where the video was before, and may have left sidecars.
        title: the one that was read for the whole file, if any.
        is_missing: the library's last sync did not find it.
        id: that of the whole video.
        has_file: it is a local file. Otherwise `video` only repeats its id.
        address: where it is, if it is a remote file.
        assigned: its genres in full, and those of its segments.
    """

    video: Path
    genres: tuple[str, ...] | None
    objection: str = ""
    former_paths: tuple[Path, ...] = ()
    title: str = ""
    is_missing: bool = False
    id: str = ""
    has_file: bool = True
    address: Address | None = None
    description: str = ""
    facet: str = ""
    assigned: tuple[Assigned, ...] = ()

    @property
    def location(self) -> Location | None:
        return self.video if self.has_file else self.address


@contextmanager
def library_of(
    source: Source, state: str | Path | None, facet: str | None = None
) -> Iterator[Library | None]:
    """Open a collection's library. A file of results has none."""
    if isinstance(source, Library):
        yield source
        return
    path = locate(os.fspath(source))
    with Library(os.fspath(source), state, facet) as library:
        is_collection = is_address(path) or path.is_dir() or suffix_of(path.name) in MEDIA
        is_collection = is_collection or is_catalogue(path)
        if facet and not library.exists:
            raise library.database.collection.facet.unknown()
        if not library.exists and (state or is_collection):
            raise InputError(
                f"{path} has no library yet. Make one with `vidgenre sync`, or give the results "
                "of `vidgenre tag`."
            )
        yield library if library.exists else None


def chosen_facets(library: Library, facet: str | None) -> list[Library]:
    """Return the facet that is named, or that was opened in place of the first; else all."""
    every = library.facets()
    if facet is None:
        return every if library is every[0] else [library]
    wanted = Facet.named(library.database.collection.facet.root, facet)
    if not (chosen := [one for one in every if one.facet == wanted.name]):
        raise wanted.unknown()
    return chosen


def read_answers(
    source: Source | list[Library], columns: Columns | None, *, in_full: bool = False
) -> list[Answer]:
    """Return an answer for each video, or part of one, in each library or in a file of results.

    With `in_full`, they have what a catalogue also takes: a description, and segments.
    """
    if isinstance(source, str | os.PathLike):
        return list(_from_results(Path(source), columns))
    facets = [source] if isinstance(source, Library) else source
    return [answer for facet in facets for answer in _from_library(facet, in_full)]


def by_file(answers: Sequence[Answer]) -> list[Answer]:
    """Return one answer for each file, with the genres of all its parts and facets."""
    if fileless := len({one.id for one in answers if not one.has_file}):
        logger.warning("%d of the results name no local file, so they are not exported.", fileless)
    pooled: dict[Path, Answer] = {}
    for one in (one for one in answers if one.has_file):
        earlier = pooled.setdefault(one.video, one)
        if one.objection == STALE:  # To export the other facets would take out this one's genres.
            pooled[one.video] = one
        elif earlier is not one and one.genres and earlier.objection != STALE:
            genres = tuple(dict.fromkeys((*(earlier.genres or ()), *one.genres)))
            title, assigned = earlier.title or one.title, earlier.assigned + one.assigned
            pooled[one.video] = replace(
                earlier, genres=genres, objection="", title=title, assigned=assigned
            )
    return list(pooled.values())


def _from_library(library: Library, in_full: bool) -> Iterator[Answer]:
    with library.database.reading() as connection:
        numbers = videos.current(connection, Selection(connection).numbers())
        stored = videos.stored_fields(connection, numbers) if in_full else {}
    current, terms = set(numbers), {genre.name: genre for genre in library.genres()}
    has_timelines = in_full and library.models.settings().timeline
    for record in library.iter_records():
        answer = _blank(record, library.facet)
        part = (record.start_s, record.end_s) if record.start_s or record.end_s else None
        given = _assigned(
            record.genres, terms, record.by, record.who or _model(record.by, record.model), part
        )
        if record.is_cut:
            # The label of one stretch of a programme is no genre of the whole file.
            if in_full and record.by == "person" and not has_timelines:
                yield replace(answer, objection=_NOT_ACCEPTED, assigned=given)
        elif record.number not in current:
            yield replace(answer, objection=STALE)
        elif record.status == "failed" and record.by != "person":
            yield replace(answer, objection=_FAILED)
        else:
            along = _segments(library, record, terms) if has_timelines else ()
            description = stored.get(record.number, {}).get("description", "")
            answer = replace(answer, title="" if part else record.title, description=description)
            if record.decision == "accept":
                yield replace(answer, genres=tuple(record.genres), assigned=given + along)
            else:
                # The library is the whole truth, so what it no longer says must go.
                yield replace(answer, genres=(), objection=_NOT_ACCEPTED, assigned=along)
    for record in library.iter_records(status="missing"):
        if not record.is_cut:
            yield replace(_blank(record, library.facet), is_missing=True)


def _blank(record: Record, facet: str) -> Answer:
    id, former = _whole(record.name), tuple(map(Path, record.former_paths))
    address = Address(record.path) if record.path and is_address(record.path) else None
    has_file = bool(record.path) and not address
    video = Path(record.path or id) if has_file else Path(id)
    return Answer(
        video, None, former_paths=former, id=id, has_file=has_file, address=address, facet=facet
    )


def _model(by: str, name: str | None) -> str:
    """Return a model's name without its folders, which a catalogue's readers need not see."""
    return re.sub(r"\S*[/\\].*[/\\]", "", name or "") if by == "model" else ""


def _segments(library: Library, record: Record, terms: Mapping[str, Genre]) -> tuple[Assigned, ...]:
    """Return the accepted genres along a video. A lone segment would only repeat the whole."""
    segments = library.segments(record.number)
    return tuple(
        assigned
        for one in segments
        if one["decision"] == "accept" and (len(segments) > 1 or one["by"] == "person")
        for assigned in _assigned(
            one["genres"], terms, one["by"], one["who"] or "", (one["start_s"], one["end_s"])
        )
    )


def _assigned(
    names: Iterable[str], terms: Mapping[str, Genre], by: str, who: str, part: _Part | None
) -> tuple[Assigned, ...]:
    return tuple(Assigned(terms.get(name, Genre(name)), by, who, part) for name in names)


def _whole(video_id: str) -> str:
    return video_id.partition("#t=")[0]


def _times(video_id: str) -> _Part | None:
    found = re.fullmatch(r"(\d+\.?\d*)(?:,(\d+\.?\d*))?", _part(video_id))
    return (float(found[1]), float(found[2]) if found[2] else None) if found else None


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
        video = found if isinstance(found, Path) else Path(_whole(id))
        by = row.text("by") if row.text("by") in ("person", "llm") else "model"
        who = row.text("who") or _model(by, row.text("model"))
        latest[video, _part(id)] = Answer(
            video,
            None if objection else genres,
            objection,
            title="" if _part(id) else row.text("title"),
            id=_whole(id),
            has_file=video is found,
            address=found if isinstance(found, Address) else None,
            assigned=() if objection else _assigned(genres, terms, by, who, _times(id)),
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
