"""The genres to export: a library's current answers, or what `vidgenre tag` wrote."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from vidgenre.errors import InputError
from vidgenre.export.answer import (
    FAILED,
    NOT_ACCEPTED,
    STALE,
    Answer,
    Assigned,
    assigned_genres,
    model_name,
    whole_id,
)
from vidgenre.export.results_file import read_results
from vidgenre.inputs.catalogues import is_catalogue
from vidgenre.inputs.columns import Columns
from vidgenre.inputs.kinds import MEDIA, suffix_of
from vidgenre.library import Library, Record, videos
from vidgenre.library.answers import Selection
from vidgenre.library.facets import Facet, called, did_you_mean, facet_name
from vidgenre.records import Genre
from vidgenre.remote import Address, is_address, locate

logger = logging.getLogger(__name__)

Source = str | os.PathLike[str] | Library
"""A collection that has a library, that library, or a file of results."""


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
        has_libraries = bool(library.database.collection.facet.existing())
        if facet and not library.exists and (is_collection or has_libraries):
            raise library.database.collection.facet.unknown()
        if not library.exists and (state or is_collection):
            raise InputError(
                f"{path} has no library yet. Make one with `vidgenre sync`, or give the results "
                "of `vidgenre tag`."
            )
        yield library if library.exists else None


def chosen_facets(library: Library, facet: str | None) -> list[Library]:
    """Return the facet that is named, here or when the library was opened; else all."""
    if facet is None:
        return library.covered()
    wanted = Facet.named(library.database.collection.facet.root, facet)
    if not (chosen := [one for one in library.facets() if one.facet == wanted.name]):
        raise wanted.unknown()
    return chosen


def of_facet(answers: Sequence[Answer], facet: str) -> tuple[list[Answer], list[Genre]]:
    """Return one facet's answers in a file of results, and the genres that the others have."""
    name, known = facet_name(facet), [*dict.fromkeys(one.facet for one in answers)]
    if name not in known:
        raise InputError(
            f"These results have no columns of {called(name)}.{did_you_mean(name, known)} "
            "Correct --facet, or leave it out."
        )
    others = [given.genre for one in answers if one.facet != name for given in one.assigned]
    return [one for one in answers if one.facet == name], others


def read_answers(
    source: Source | list[Library], columns: Columns | None, *, in_full: bool = False
) -> list[Answer]:
    """Return an answer for each video, or part of one, in each library or in a file of results.

    With `in_full`, they have what a catalogue also takes: a description, and segments.
    """
    if isinstance(source, str | os.PathLike):
        return list(read_results(Path(source), columns))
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
        given = assigned_genres(
            record.genres, terms, record.by, record.who or model_name(record.by, record.model), part
        )
        if record.is_cut:
            # The label of one stretch of a programme is no genre of the whole file.
            if in_full and record.by == "person" and not has_timelines:
                yield replace(answer, objection=NOT_ACCEPTED, assigned=given)
        elif record.number not in current:
            yield replace(answer, objection=STALE)
        elif record.status == "failed" and record.by != "person":
            yield replace(answer, objection=FAILED)
        else:
            along = _segments(library, record, terms) if has_timelines else ()
            description = stored.get(record.number, {}).get("description", "")
            answer = replace(answer, title="" if part else record.title, description=description)
            if record.decision == "accept":
                yield replace(answer, genres=tuple(record.genres), assigned=given + along)
            else:
                # The library is the whole truth, so what it no longer says must go.
                yield replace(answer, genres=(), objection=NOT_ACCEPTED, assigned=along)
    for record in library.iter_records(status="missing"):
        if not record.is_cut:
            yield replace(_blank(record, library.facet), is_missing=True)


def _blank(record: Record, facet: str) -> Answer:
    id, former = whole_id(record.name), tuple(map(Path, record.former_paths))
    address = Address(record.path) if record.path and is_address(record.path) else None
    has_file = bool(record.path) and not address
    video = Path(record.path or id) if has_file else Path(id)
    return Answer(
        video, None, former_paths=former, id=id, has_file=has_file, address=address, facet=facet
    )


def _segments(library: Library, record: Record, terms: Mapping[str, Genre]) -> tuple[Assigned, ...]:
    """Return the accepted genres along a video. A lone segment would only repeat the whole."""
    segments = library.segments(record.number)
    return tuple(
        assigned
        for one in segments
        if one["decision"] == "accept" and (len(segments) > 1 or one["by"] == "person")
        for assigned in assigned_genres(
            one["genres"], terms, one["by"], one["who"] or "", (one["start_s"], one["end_s"])
        )
    )
