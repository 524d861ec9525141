"""Keeping a library up with its collection: one sync at a time, in whichever process."""

from __future__ import annotations

import logging
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from vidgenre.errors import InputError
from vidgenre.extraction import Options
from vidgenre.inputs import read_videos
from vidgenre.inputs.catalogues import is_catalogue
from vidgenre.inputs.folders import exists
from vidgenre.library import (
    answers,
    audits,
    embeddings,
    facet_options,
    labels,
    learning,
    like_videos,
    listing,
    llm_weighing,
    precision,
    segments,
    uploads,
    videos,
)
from vidgenre.library.answers import Reading, Selection
from vidgenre.library.catalogue_rows import CatalogueRows
from vidgenre.library.database import Connection, Database, read_state, write_state
from vidgenre.library.entries import Changes
from vidgenre.library.facet_rows import FacetRows
from vidgenre.library.genres import NONE_OF_THESE, key_of
from vidgenre.library.models import Models
from vidgenre.library.reading import answer_all
from vidgenre.library.scanning import IsSettled, scan
from vidgenre.library.settings import SPEC_FIELDS
from vidgenre.library.site_rows import SiteRows
from vidgenre.library.videos import Contents
from vidgenre.model.spec import Spec
from vidgenre.remote import Address, Location, UnreachableError, locate
from vidgenre.remote.calls import ServerError
from vidgenre.remote.faults import TRY_LATER

log = logging.getLogger(__name__)


def choose(models: Models, keywords: Mapping[str, Any]) -> None:
    """Remember options as a sync does, without reading any video."""
    database = models.database
    keywords = facet_options.inherited(database, keywords)
    _check_new_facet(models, keywords)
    if database.collection.has_rows:
        _read_collection(models, keywords)  # With no other choice, its genres are the list.
    _create(models)
    models.choose(keywords)


def sync(
    models: Models,
    keywords: Mapping[str, Any],
    stop: threading.Event,
    is_settled: IsSettled | None = None,
    *,
    learn: bool = True,
) -> Changes:
    """With `is_settled`, files that still change are left, and failed ones are not tried again.

    `learn` is false where the caller chooses the moments to retrain.
    """
    database = models.database
    keywords = facet_options.inherited(database, keywords)
    _check_new_facet(models, keywords)
    # A wrong INPUT must not leave a library behind.
    rows = None if database.exists else _read_collection(models, keywords)
    with _alone(database, stop) as ours:
        if not ours:
            return Changes()
        rows = rows or _read_collection(models, keywords)
        models.choose(keywords)
        changes = scan(database, rows.labelled(database), models.options(**keywords), is_settled)
        del rows
        with database.writing() as connection:
            contents = read_state(connection, Contents)
            write_state(
                connection, replace(contents, base=str(database.collection.base), found=True)
            )
            if not is_settled:  # The cause may have passed, as a busy disk does.
                answers.expect(connection, Selection(connection, status="failed").numbers())
                segments.drop(connection, segments.failures(connection))
            else:
                answers.expect(connection, _waiting_for_servers(connection))
            uploads.drop_expired(connection)
            _forget_deleted(connection)
        return _answer(models, keywords, changes, stop, learn=learn)


def rescore(
    models: Models, keywords: Mapping[str, Any], stop: threading.Event, *, learn: bool = False
) -> Changes:
    models.in_use()
    with _alone(models.database, stop) as ours:
        return _answer(models, keywords, Changes(), stop, learn=learn) if ours else Changes()


def end_outdated_audit(models: Models) -> None:
    """Once an audit no longer speaks for the answers, its labels count as any others do."""
    models.database.update(audits.end_if_outdated)
    like_videos.inform_all(models)


def _decide(models: Models, options: Options, changes: Changes, stop: threading.Event) -> None:
    answer_all(models, options, changes, stop)
    like_videos.inform_all(models)
    if not stop.is_set():
        precision.keep_up(models)
        scorer = models.in_use()
        models.database.update(lambda connection: llm_weighing.weigh(connection, scorer))
        end_outdated_audit(models)


def _answer(
    models: Models,
    keywords: Mapping[str, Any],
    changes: Changes,
    stop: threading.Event,
    *,
    learn: bool = False,
) -> Changes:
    options = models.options(**keywords)
    _decide(models, options, changes, stop)
    if learn and not stop.is_set():
        scorer, changes.learned = models.in_use(), learning.learn(models, vars(options))
        if models.in_use() != scorer:
            changes.rescored = 0  # They are about to be counted again.
            _decide(models, options, changes, stop)
    segments.keep_up(models, options, stop)
    with models.database.reading() as connection:
        errors = segments.failures(connection)
        changes.videos = Selection(connection).count()
        changes.failed += listing.records(
            connection, Selection(connection, status="failed").numbers()
        )
        changes.failed += [
            replace(one, error=f"No timeline: {errors[one.number]}")
            for one in listing.records(connection, list(errors))
            if one.status in listing.READABLE
        ]
    return changes


def _waiting_for_servers(connection: Connection) -> list[int]:
    failed = answers.read(connection, Selection(connection, status="failed").numbers())
    return [n for n, row in failed.items() if (Reading.of(row).error or "").endswith(TRY_LATER)]


def _forget_deleted(connection: Connection) -> None:
    """Drop what was said and written in the videos that are gone, unless a label waits for them."""
    gone = videos.gone_with_text(connection)
    standing = labels.standing(connection, gone)
    if gone := [number for number in gone if standing[number].genres is None]:
        for number in gone:
            answers.store(connection, number, None, "waiting", Reading())
        answers.settle(connection, gone)
        segments.drop(connection, gone)
        embeddings.drop(connection, gone)
        videos.drop_text(connection, gone)


def _check_new_facet(models: Models, keywords: Mapping[str, Any]) -> None:
    """Refuse wrong options at once, or a new facet would be left behind without its list."""
    if models.database.collection.facet.name and not models.database.exists:
        spec = Spec(**{name: keywords[name] for name in SPEC_FIELDS if name in keywords})
        if spec.model:
            spec.resolve(models.options(**keywords))
        else:
            spec.listed_genres()
            spec.chosen_recipe()


def _create(models: Models) -> None:
    if not models.database.exists:
        models.database.create()
    with suppress(OSError):  # Saving a model will name the cause.
        models.folder.mkdir(0o700, exist_ok=True)


def _read_collection(
    models: Models, keywords: Mapping[str, Any]
) -> FacetRows | CatalogueRows | SiteRows:
    database, source = models.database, models.database.collection.source
    remembered = None if keywords.get("forget") else models.settings().chosen.get("columns")
    rows: FacetRows | CatalogueRows | SiteRows
    try:
        if site := database.collection.site:
            rows = SiteRows(database, site)
        elif database.collection.base != source and is_catalogue(source):
            rows = CatalogueRows(database)
        else:
            rows = FacetRows.read(database.collection, keywords.get("columns") or remembered)
    except (InputError, UnreachableError, ServerError) as error:
        if not database.exists:
            raise
        with database.reading() as connection:
            listed = Selection(connection).count()
        # A folder may run out of videos. One with nothing at all is likelier a mount point.
        if (
            isinstance(source, Address)
            or not source.is_dir()
            or (listed and not _holds_anything(source))
        ):
            raise InputError(f"{error} The library is left as it was.") from error
        rows = FacetRows([], {})
    _create(models)
    examples = rows.examples
    with database.writing() as connection:
        contents = read_state(connection, Contents)
        # Sorting the rows may change which spelling of a genre comes first, but not the genre.
        spelled = {key_of(name): name for name in contents.genres}
        genres = {spelled.get(key_of(name), name) for one in examples for name in one.genres}
        genres = {
            name for name in genres if key_of(name) not in NONE_OF_THESE or name in contents.genres
        }
        headings = list(dict.fromkeys(heading for one in examples for heading in one.extra))
        if isinstance(rows, SiteRows):
            contents = replace(contents, categories={one.id: one.name for one in rows.categories})
        write_state(connection, replace(contents, genres=sorted(genres), headings=headings))
    return rows


def note_signatures(models: Models) -> None:
    """Read the collection for its signed addresses alone."""
    collection = models.database.collection
    for example in read_videos([collection.source], models.settings().chosen.get("columns")):
        collection.stored(example)


def check_collection(database: Database) -> None:
    """Refuse another collection's library. Paths are relative, and so could match."""
    collection = database.collection
    earlier = locate(database.read(Contents).base or collection.base)
    if not (isinstance(earlier, Path) and isinstance(collection.base, Path)):
        is_other = str(earlier) != str(collection.base) and _holds_anything(earlier)
    elif not exists(collection.source):  # Its disk is not mounted, so it cannot say what it is.
        if earlier == collection.source.parent:
            collection.base = earlier
        return
    else:
        is_other = _holds_anything(earlier) and not collection.base.samefile(earlier)
    if is_other:
        raise InputError(
            f"{database.folder} is the library of the collection in {earlier}. Give each "
            "collection its own --state; if this one has moved, rename the old folder."
        )


@contextmanager
def _alone(database: Database, stop: threading.Event) -> Iterator[bool]:
    """Wait for any other sync to end. Yield False if told to stop meanwhile."""
    lock, level = FileLock(database.folder / "sync.lock", 0.5), logging.INFO
    while not stop.is_set() and not lock.is_locked:
        try:
            lock.acquire()
        except Timeout:
            log.log(level, "Waiting for another sync of this library to end.")
            level = logging.DEBUG
        except OSError as error:
            raise database.unusable(error) from error
    try:
        yield lock.is_locked
    finally:
        lock.release()


def _holds_anything(folder: Location) -> bool:
    """A web server lists nothing, so its folders are never known to be empty."""
    if isinstance(folder, Address):
        try:
            return not folder.is_s3 or bool(folder.listed(recursive=False).entries())
        except UnreachableError as error:
            return error.may_pass
    with suppress(OSError):
        return any(folder.iterdir())
    return False
