"""The one door to a collection's library."""

from __future__ import annotations

import builtins
import json
import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from filelock import FileLock, Timeout

from vidgenre.errors import InputError
from vidgenre.extraction import Extracted, Options, extract_all
from vidgenre.inputs import read_videos
from vidgenre.inputs.folders import exists
from vidgenre.library import genre_editing, labelling, listing, migration
from vidgenre.library.answering import answer_all
from vidgenre.library.choosing_model import Choice
from vidgenre.library.database import Connection, Database, note, scalar, set_note
from vidgenre.library.entries import Action, Changes, LabelConflictError, Record, Ref
from vidgenre.library.identity import Collection
from vidgenre.library.labelling import person
from vidgenre.library.listing import Filters, Order, Selection
from vidgenre.library.manifest_writing import as_manifest
from vidgenre.library.scanning import IsSettled, scan
from vidgenre.library.vocabulary import Vocabulary
from vidgenre.model import Model, predict
from vidgenre.model.spec import Spec
from vidgenre.records import Example, Genre, Video
from vidgenre.results import Prediction

log = logging.getLogger(__name__)

_PAGE = 500


class Library:
    """A collection's videos with the model's answers, under people's labels.

    Any thread may call it, and several processes may have it open. A change is on the disk before
    its call returns. `docs/library.md` describes it.

    Args:
        input: a folder, a manifest or a media file.
        state: the library's folder; by default one for each input in the user's data folder.
    """

    def __init__(self, input: str | Path, state: str | Path | None = None) -> None:
        self._collection = collection = Collection(input)
        self.source = collection.source
        self.folder = Path(state).absolute() if state else collection.usual_folder()
        prepare = partial(migration.prepare, folder=self.folder, collection=collection)
        self._database = Database(self.folder / "labels.sqlite", prepare)
        self._choice = Choice(self._database, self.folder / "models")
        if not str(input) or not (exists(self.source) or self.exists):
            read_videos([input])  # It words the error.
        if self.exists:
            self._check_collection()

    def __enter__(self) -> Library:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    @property
    def exists(self) -> bool:
        return exists(self._database.path)

    def revision(self) -> int:
        """Return a number that rises with every change, by any process."""
        return int(self.note("revision") or 0)

    def note(self, name: str) -> Any:
        """Return a remembered JSON value, or None."""
        if not self.exists:
            return None
        with self._database.reading() as connection:
            return note(connection, name)

    def set_note(self, name: str, value: Any) -> None:
        with self._database.writing() as connection:
            set_note(connection, name, value)

    # Keeping up

    def sync(
        self,
        *,
        forget: bool = False,
        stop: threading.Event | None = None,
        is_settled: IsSettled | None = None,
        **keywords: Any,
    ) -> Changes:
        """Find what is new, changed, moved or missing, and bring every answer up to date.

        Args:
            forget: start from the default options, not from the remembered ones.
            stop: set it to end early. What was read is kept.
            is_settled: for `watch`. Videos that failed are then tried again only if they change.
            keywords: the fields of `Spec` and of `Options`, as for `tag`. They are remembered.
        """
        stop = stop or threading.Event()
        # A wrong INPUT must not leave a library behind.
        examples = [] if self.exists else self._read_collection(keywords, forget)
        with self._sole_reader(stop) as ours:
            if not ours:
                return Changes()
            examples = examples or self._read_collection(keywords, forget)
            options = self._choice.choose(keywords, forget=forget)
            changes = scan(self._database, self._collection, examples, options, is_settled)
            del examples
            with self._database.writing() as connection:
                set_note(connection, "base", str(self._collection.base))
                set_note(connection, "synced", True)
                if not is_settled:  # The cause may have passed, as a busy disk does.
                    connection.execute("UPDATE videos SET due = 1 WHERE status = 'failed'")
            return self._answer(options, changes, stop)

    def rescore(self, *, stop: threading.Event | None = None, **keywords: Any) -> Changes:
        """Renew the answers that another model, an edited genre or a label has made stale."""
        stop = stop or threading.Event()
        with self._sole_reader(stop) as ours:
            return self._answer(self.options(**keywords), Changes(), stop) if ours else Changes()

    def _answer(self, options: Options, changes: Changes, stop: threading.Event) -> Changes:
        answer_all(self._database, self._collection, self._choice, options, changes, stop)
        changes.failed, changes.videos = self.list(status="failed"), self.count()
        return changes

    def _read_collection(self, keywords: Mapping[str, Any], forget: bool) -> builtins.list[Example]:
        remembered = self.spec().columns if self.exists and not forget else None
        try:
            examples = read_videos([self.source], keywords.get("columns") or remembered)
        except InputError as error:
            if self.note("synced"):
                raise InputError(f"{error} The library is left as it was.") from error
            raise
        self.set_note("manifest_genres", sorted({g for one in examples for g in one.genres}))
        return examples

    @contextmanager
    def _sole_reader(self, stop: threading.Event) -> Iterator[bool]:
        """Wait for any other sync to end. Yield False if told to stop meanwhile."""
        with self._database.reading():
            lock, told = FileLock(self.folder / "sync.lock", timeout=0.5), False
        while not stop.is_set() and not lock.is_locked:
            try:
                lock.acquire()
            except Timeout:
                log.log(logging.DEBUG if told else logging.INFO, "Waiting for another sync to end.")
                told = True
        try:
            yield lock.is_locked
        finally:
            lock.release()

    def _check_collection(self) -> None:
        """Keys are relative, so that a collection can move; but another's could match them."""
        earlier, collection = Path(self.note("base") or self._collection.base), self._collection
        if not exists(self.source):  # Its disk is not mounted, so it cannot say what it is.
            if earlier == self.source.parent:
                collection.base = earlier
        elif _holds_anything(earlier) and not collection.base.samefile(earlier):
            raise InputError(
                f"{self.folder} is the library of the collection in {earlier}. Give each "
                "collection its own --state; if this one has moved, rename the old folder."
            )

    # The model

    def choose(self, *, forget: bool = False, **keywords: Any) -> None:
        """Remember options as `sync` does, without reading any video."""
        if self._collection.base != self.source or not self.exists:
            # With no other choice, a manifest's genres are the list.
            self._read_collection(keywords, forget)
        self._choice.choose(keywords, forget=forget)

    def spec(self) -> Spec:
        return self._choice.spec()

    def options(self, **keywords: Any) -> Options:
        """Return the remembered options, with these laid over them."""
        return self._choice.options(**keywords)

    def model(self, number: int | None = None) -> Model:
        """Return the model in use, or a given one: 0 is what the options choose."""
        return self._choice.scorer().model if number is None else self._choice.model(number)

    @property
    def model_number(self) -> int:
        return int(self.note("model") or 0)

    def retrained(self) -> dict[int, dict[str, Any]]:
        """Return what was noted of each model in the folder `models`."""
        with self._database.reading() as connection:
            rows = connection.execute("SELECT number, result FROM models ORDER BY number")
            return {number: json.loads(result) for number, result in rows}

    def add_model(self, save: Callable[[Path], None], result: Mapping[str, Any]) -> int:
        """Have `save` write a retrained model to a new folder, and return its number."""
        number = max(self.retrained(), default=0) + 1
        while exists(self.folder / "models" / str(number)):
            number += 1
        save(self.folder / "models" / str(number))
        with self._database.writing() as connection:
            connection.execute("INSERT INTO models VALUES (?, ?)", (number, json.dumps(result)))
            edited = scalar(connection, "SELECT max(action) FROM genre_edits") or 0
            set_note(connection, f"edited before model {number}", edited)
        return number

    def use_model(self, number: int) -> None:
        """Switch to a model. `rescore` or the next `sync` renews the answers."""
        if number and number not in self.retrained():
            raise InputError(f"There is no model {number}. Choose one of the library's.")
        self._choice.use(number)

    def translate(self, record: Prediction) -> Prediction:
        """Apply the renamed, merged and deleted genres to an answer of the model in use."""
        edited = self._choice.scorer().edited
        with self._database.reading() as connection:
            vocabulary = Vocabulary(connection)
            genres = vocabulary.names(record.genres, edited)
            scores = vocabulary.scores(record.scores, edited)
        if record.genres and not genres:
            record = replace(record, decision="review", reason="fits no genre")
        return replace(record, genres=genres, scores=scores)

    # Reading

    def list(
        self,
        *,
        order: Order = "name",
        offset: int = 0,
        limit: int | None = None,
        **filters: Unpack[Filters],
    ) -> builtins.list[Record]:
        """Return the current answers, or a page of them."""
        with self._reading() as connection:
            numbers = Selection(connection, self._collection, filters).numbers(order, offset, limit)
            return listing.read_records(connection, self._collection, numbers)

    def iter_records(
        self, *, order: Order = "name", **filters: Unpack[Filters]
    ) -> Iterator[Record]:
        """Do as `list` does, in flat memory."""
        with self._reading() as connection:
            numbers = Selection(connection, self._collection, filters).numbers(order)
        pages = (numbers[start : start + _PAGE] for start in range(0, len(numbers), _PAGE))
        return (record for page in pages for record in self.records(page))

    def count(self, **filters: Unpack[Filters]) -> int:
        with self._reading() as connection:
            return Selection(connection, self._collection, filters).count()

    def counts(self, **filters: Unpack[Filters]) -> dict[str, int]:
        """Count the videos of each genre, the most first. "" stands for those with none."""
        with self._reading() as connection:
            return Selection(connection, self._collection, filters).counts()

    def get(self, ref: Ref) -> Record:
        """Return a video's record by its number, id or path, even if the file is missing."""
        with self._reading() as connection:
            number = listing.find(connection, self._collection, ref)
            return listing.read_records(connection, self._collection, [number])[0]

    def records(self, numbers: Sequence[int]) -> builtins.list[Record]:
        with self._reading() as connection:
            return listing.read_records(connection, self._collection, numbers)

    def missing(self) -> builtins.list[Record]:
        """Return the labelled videos whose files are gone."""
        return self.list(status="missing", by="person")

    def video(self, ref: Ref) -> Video:
        with self._reading() as connection:
            return self._videos([listing.find(connection, self._collection, ref)])[0]

    def features(self, numbers: Sequence[int], model: Model | None = None) -> Iterator[Extracted]:
        """Yield what a model reads of these videos, from the cache if it is still there."""
        extractors = (model or self.model()).extractors
        return extract_all(self._videos(numbers), extractors, self.options())

    def explain(self, records: Iterable[Record]) -> Iterator[Record]:
        """Yield the records with the model's evidence, which is not stored."""
        records, model = builtins.list(records), self.model()
        found = self.features([one.number for one in records if one.used], model)
        for one in records:
            yield replace(one, evidence=predict(model, next(found)).evidence) if one.used else one

    def _videos(self, numbers: Sequence[int]) -> builtins.list[Video]:
        with self._reading() as connection:
            stored = listing.stored_videos(connection, numbers)
        return [self._collection.video(stored[number]) for number in numbers]

    @contextmanager
    def _reading(self) -> Iterator[Connection]:
        self._require()
        with self._database.reading() as connection:
            yield connection

    @contextmanager
    def _writing(self) -> Iterator[Connection]:
        self._require()
        with self._database.writing() as connection:
            yield connection

    def _require(self) -> None:
        if not self.exists:
            raise InputError(
                f"{self._collection.typed} has no library in {self.folder}. Run `vidgenre sync` "
                "first; or, if the collection has moved, give its earlier library as --state."
            )

    # Labels

    def label(
        self,
        labels: Mapping[Any, Iterable[str] | None],
        *,
        who: str | None = None,
        seen: Mapping[Any, int] | None = None,
        sampled: Iterable[Ref] = (),
        new_genres: bool = False,
    ) -> Action | None:
        """Label videos, as one action. Return it; None if there was nothing to do.

        Args:
            labels: each video's genres, by its number, id or path. No genres is "none of these",
                and None removes the label.
            who: by default, the user's login.
            seen: the `version` of each video's record as the person saw it.
            sampled: those of the videos that were drawn at random.
            new_genres: take genres that the library does not have yet.

        Raises:
            LabelConflictError: a label has changed since it was seen. Nothing is saved.
        """
        with self._writing() as connection:
            find = partial(listing.find, connection, self._collection)
            versions = {find(ref): version for ref, version in (seen or {}).items()}
            now = listing.read_records(connection, self._collection, [*versions])
            if stale := [one for one in now if one.version != versions[one.number]]:
                raise LabelConflictError(stale, "Look again, and repeat yours if it still holds.")
            spell = partial(genre_editing.spelled, Vocabulary(connection), new=new_genres)
            given = {
                find(ref): None if names is None else spell(_several(names))
                for ref, names in labels.items()
            }
            if not given:
                return None
            return labelling.add_labels(connection, given, person(who), set(map(find, sampled)))

    def skip(self, refs: Iterable[Ref], *, who: str | None = None) -> Action | None:
        """Pass videos over. One that has a label keeps it, and counts as checked."""
        with self._writing() as connection:
            numbers = {listing.find(connection, self._collection, ref): None for ref in refs}
            return labelling.add_skips(connection, numbers, person(who)) if numbers else None

    def undo(self, action: int | None = None, *, who: str | None = None) -> Action | None:
        """Take an action back and return it: by default the person's last; None if there is none.

        If `who` is given, the action must be theirs.
        """
        with self._writing() as connection:
            if action is None:
                found = labelling.history(connection, None, person(who), 1)
            else:
                found = [labelling.read_action(connection, action)]
            for one in found:
                if who is not None and one.who not in (person(who), ""):
                    raise InputError(f"That was {one.who}'s action. Only they can undo it.")
                labelling.remove_action(connection, one)
            return found[0] if found else None

    def history(
        self, ref: Ref | None = None, *, who: str | None = None, limit: int = 50
    ) -> builtins.list[Action]:
        """Return the latest actions first: all, or those on one video, or one person's."""
        with self._reading() as connection:
            video = None if ref is None else listing.find(connection, self._collection, ref)
            return labelling.history(connection, video, who and person(who), limit)

    def labels_since(self, action: int) -> int:
        """Count the videos that were labelled, corrected or cleared after an action."""
        query = "SELECT count(DISTINCT +video) FROM decisions WHERE action > ? AND NOT skip"
        with self._reading() as connection:
            return int(scalar(connection, query, action))

    def examples(self) -> builtins.list[Example]:
        """Return the labelled videos to train on, with folds only if all have one."""
        records = [*self.list(by="person"), *self.list(by="person", status="waiting")]
        with self._reading() as connection:
            stored = listing.stored_videos(connection, [one.number for one in records])
        own = [(stored[one.number], one.genres) for one in records if one.genres]
        folded = all("fold" in video for video, _ in own)
        return [
            Example(self._collection.video(video), genres, video["fold"] if folded else "")
            for video, genres in own
        ]

    def manifest(self) -> bytes:
        """Return the labels as CSV that `train` and `label` read, without files that are gone."""
        there = (one for one in self.examples() if not one.video.path or exists(one.video.path))
        return as_manifest(there)

    # Genres

    def genres(self) -> builtins.list[Genre]:
        """Return the model's genres, the added ones, and any others that a label uses."""
        with self._reading() as connection:
            return [*Vocabulary(connection).genres.values()]

    def add_genre(self, name: str, description: str = "", *, who: str | None = None) -> Action:
        with self._writing() as connection:
            return genre_editing.add(connection, name, description, person(who))

    def describe_genre(self, name: str, description: str, *, who: str | None = None) -> Action:
        with self._writing() as connection:
            return genre_editing.describe(connection, name, description, person(who))

    def rename_genre(self, old: str, new: str, *, who: str | None = None) -> Action:
        """Rename a genre, or merge it if another has the new name."""
        with self._writing() as connection:
            return genre_editing.rename(connection, old, new, person(who))

    def merge_genres(self, old: str, into: str, *, who: str | None = None) -> Action:
        with self._writing() as connection:
            return genre_editing.merge(connection, old, into, person(who))

    def delete_genre(self, name: str, *, who: str | None = None) -> Action:
        """Take a genre out of the list and of every label. A label of it alone lapses."""
        with self._writing() as connection:
            return genre_editing.delete(connection, name, person(who))


def _several(names: Iterable[str]) -> Iterable[str]:
    return [names] if isinstance(names, str) else names


def _holds_anything(folder: Path) -> bool:
    """An empty folder may be where a disk used to be mounted."""
    with suppress(OSError):
        return any(folder.iterdir())
    return False
