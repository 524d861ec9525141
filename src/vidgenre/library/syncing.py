"""Keeping a library up with its collection: one sync at a time, in whichever process."""

from __future__ import annotations

import logging
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from vidgenre.errors import InputError
from vidgenre.extraction import Options
from vidgenre.inputs import read_videos
from vidgenre.inputs.folders import exists
from vidgenre.library import feedback, segments, series
from vidgenre.library.answering import answer_all
from vidgenre.library.choosing_model import Choice
from vidgenre.library.database import Database, note, scalar, set_note
from vidgenre.library.entries import Changes
from vidgenre.library.identity import Collection
from vidgenre.library.scanning import IsSettled, scan
from vidgenre.records import Example

log = logging.getLogger(__name__)


class Syncer:
    def __init__(
        self, database: Database, collection: Collection, choice: Choice, vectors: series.Vectors
    ) -> None:
        self._database, self._collection, self._choice = database, collection, choice
        self._vectors = vectors

    def sync(
        self, keywords: Mapping[str, Any], stop: threading.Event, is_settled: IsSettled | None
    ) -> Changes:
        keywords = dict(keywords)
        forget, grouping = keywords.pop("forget", False), keywords.pop("series", None)
        timeline = keywords.pop("timeline", None)
        series.check_grouping(grouping)
        # A wrong INPUT must not leave a library behind.
        examples = [] if exists(self._database.path) else self.read_collection(keywords, forget)
        with self._alone(stop) as ours:
            if not ours:
                return Changes()
            examples = examples or self.read_collection(keywords, forget)
            options = self._choice.choose(keywords, forget=forget)
            changes = scan(self._database, self._collection, examples, options, is_settled)
            del examples
            with self._database.writing() as connection:
                set_note(connection, "base", str(self._collection.base))
                set_note(connection, "synced", True)
                if timeline is not None or forget:
                    set_note(connection, "timeline", bool(timeline))
                if grouping or forget:
                    series.regroup(connection, grouping)
                if not is_settled:  # The cause may have passed, as a busy disk does.
                    connection.execute("UPDATE videos SET due = 1 WHERE status = 'failed'")
                feedback.drop_expired(connection)
            return self._answer(options, changes, stop)

    def rescore(self, options: Options, stop: threading.Event) -> Changes:
        with self._alone(stop) as ours:
            return self._answer(options, Changes(), stop) if ours else Changes()

    def refresh(self, numbers: Sequence[int]) -> None:
        options, stop = self._choice.options(), threading.Event()
        answer_all(
            self._database, self._collection, self._choice, options, Changes(), stop, numbers
        )

    def weigh_series(self) -> None:
        series.weigh_due(self._database, self._choice, self._vectors)

    def _answer(self, options: Options, changes: Changes, stop: threading.Event) -> Changes:
        answer_all(self._database, self._collection, self._choice, options, changes, stop)
        self.weigh_series()
        segments.keep_up(self._database, self._collection, self._choice.scorer(), options, stop)
        return changes

    def read_collection(self, keywords: Mapping[str, Any], forget: bool) -> list[Example]:
        source, is_new = self._collection.source, not exists(self._database.path)
        remembered = None if is_new or forget else self._choice.spec().columns
        try:
            examples = read_videos([source], keywords.get("columns") or remembered)
        except InputError as error:
            if is_new:
                raise
            with self._database.reading() as connection:
                listed = scalar(connection, "SELECT sum(videos) FROM tallies WHERE present")
            # A folder may run out of videos. One with nothing at all is likelier a mount point.
            if not source.is_dir() or (listed and not _holds_anything(source)):
                raise InputError(f"{error} The library is left as it was.") from error
            examples = []
        genres = sorted({name for one in examples for name in one.genres})
        headings = list(dict.fromkeys(heading for one in examples for heading in one.extra))
        with self._database.writing() as connection:
            set_note(connection, "manifest_genres", genres)
            set_note(connection, "headings", headings)
        return examples

    def check_collection(self) -> None:
        """Refuse another collection's library. Keys are relative, and so could match."""
        collection = self._collection
        with self._database.reading() as connection:
            earlier = Path(note(connection, "base") or collection.base)
        if not exists(collection.source):  # Its disk is not mounted, so it cannot say what it is.
            if earlier == collection.source.parent:
                collection.base = earlier
        elif _holds_anything(earlier) and not collection.base.samefile(earlier):
            raise InputError(
                f"{self._database.path.parent} is the library of the collection in {earlier}. Give "
                "each collection its own --state; if this one has moved, rename the old folder."
            )

    @contextmanager
    def _alone(self, stop: threading.Event) -> Iterator[bool]:
        """Wait for any other sync to end. Yield False if told to stop meanwhile."""
        lock, level = FileLock(self._database.path.with_name("sync.lock"), 0.5), logging.INFO
        while not stop.is_set() and not lock.is_locked:
            try:
                lock.acquire()
            except Timeout:
                log.log(level, "Waiting for another sync of this library to end.")
                level = logging.DEBUG
        try:
            yield lock.is_locked
        finally:
            lock.release()


def _holds_anything(folder: Path) -> bool:
    with suppress(OSError):
        return any(folder.iterdir())
    return False
