"""The one door to a collection's library."""

from __future__ import annotations

import builtins
import json
import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack, cast

import numpy as np

from vidgenre.errors import InputError, VidgenreError
from vidgenre.extraction import Extracted, Options, extract_all
from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.inputs import Columns, read_columns, read_videos
from vidgenre.inputs.folders import exists
from vidgenre.library import feedback, genre_editing, labelling, listing, migration, watching
from vidgenre.library.choosing_model import Choice
from vidgenre.library.database import Connection, Database, note, scalar, set_note
from vidgenre.library.entries import Action, Changes, Group, Hit, LabelConflictError, Record, Ref
from vidgenre.library.identity import Collection
from vidgenre.library.label_files import LabelFile, Reading
from vidgenre.library.labelling import person
from vidgenre.library.listing import Filters, Order, Selection
from vidgenre.library.lookup import Lookup
from vidgenre.library.manifest_writing import as_manifest
from vidgenre.library.scanning import IsSettled
from vidgenre.library.segments import read_segments
from vidgenre.library.syncing import Syncer
from vidgenre.library.vocabulary import Vocabulary
from vidgenre.model import Model, predict
from vidgenre.model.spec import Spec
from vidgenre.records import Example, Genre, Video
from vidgenre.results import Prediction, Reason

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
        self._lookup = Lookup(self._database, collection, self._choice)
        self._syncer = Syncer(self._database, collection, self._choice, self._lookup.vectors)
        if not str(input) or not (exists(self.source) or self.exists):
            read_videos([input])  # It words the error.
        if self.exists:
            self._syncer.check_collection()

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

    def sync(self, *, stop: threading.Event | None = None, **keywords: Any) -> Changes:
        """Find what is new, changed, moved or missing, and bring every answer up to date.

        Args:
            stop: set it to end early. What was read is kept.
            keywords: the fields of `Spec` and of `Options`, as for `tag`; `series` (`uploaders`,
                `folders` or `none`); and `timeline`. They are remembered, and laid over those
                remembered before unless `forget` is true.
        """
        return self._counted(self._syncer.sync(keywords, stop or threading.Event(), None))

    def watch(
        self,
        *,
        interval_s: float = 60.0,
        settle_s: float = 5.0,
        stop: threading.Event | None = None,
        **keywords: Any,
    ) -> Iterator[Changes]:
        """Sync whenever the collection changes, and at least every `interval_s`, until stopped.

        A file is read once it has not changed for `settle_s`.
        """
        stop, progress = stop or threading.Event(), keywords.pop("progress", None)
        self.choose(**{k: v for k, v in keywords.items() if k not in ("series", "timeline")})

        def once(is_settled: IsSettled) -> Changes:
            changes = self._syncer.sync(keywords | {"progress": progress}, stop, is_settled)
            keywords.clear()  # They are remembered now, and a later choice must not be undone.
            return self._counted(changes)

        return watching.watch(once, self.source, self.folder, interval_s, settle_s, stop)

    def rescore(self, *, stop: threading.Event | None = None, **keywords: Any) -> Changes:
        """Renew the answers that another model, an edited genre or a label has made stale."""
        self._require()
        options = self.options(**keywords)
        return self._counted(self._syncer.rescore(options, stop or threading.Event()))

    def refresh(self, numbers: Sequence[int]) -> None:
        """Have the model in use answer for these videos now, ahead of a running `rescore`."""
        self._syncer.refresh(numbers)

    def _counted(self, changes: Changes) -> Changes:
        changes.failed, changes.videos = self.list(status="failed"), self.count()
        return changes

    # The model

    def choose(self, *, forget: bool = False, **keywords: Any) -> None:
        """Remember options as `sync` does, without reading any video."""
        if self._collection.base != self.source:
            # With no other choice, a manifest's genres are the list.
            self._syncer.read_collection(keywords, forget)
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

    def renamed(self, number: int) -> dict[str, str]:
        """Return what each genre of a model is called now; "" if it was deleted."""
        model, edited = self._choice.saved(self.spec(), number, self.options())
        with self._database.reading() as connection:
            vocabulary = Vocabulary(connection)
            return {name: "".join(vocabulary.names([name], edited)) for name in model.names}

    def translate(self, record: Prediction) -> Prediction:
        """Apply the renamed, merged and deleted genres to an answer of the model in use."""
        edited = self._choice.scorer().edited
        with self._database.reading() as connection:
            vocabulary = Vocabulary(connection)
            genres = vocabulary.names(record.genres, edited)
            scores = vocabulary.scores(record.scores, edited)
        if record.genres and not genres:
            record = replace(record, decision="review", reason=Reason.NO_FIT)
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

    def ids(self, **filters: Unpack[Filters]) -> builtins.list[str]:
        with self._reading() as connection:
            numbers = Selection(connection, self._collection, filters).numbers()
            return listing.read_ids(connection, self._collection, numbers)

    def scored_genres(self) -> builtins.list[str]:
        """Return the genres that the answers have scores for."""
        with self._reading() as connection:
            return listing.scored_genres(connection)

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

    # Looking things up

    def search(self, text: str, top: int = 10, **filters: Any) -> builtins.list[Hit]:
        """Return the videos whose pictures, speech or text best match a sentence."""
        self._require()
        return self._lookup.search(text, top, cast(Filters, filters))

    def similar(self, video: Ref, top: int = 10, **filters: Unpack[Filters]) -> builtins.list[Hit]:
        """Return the copies of a video, then those most like it. It may be any media file."""
        self._require()
        return self._lookup.similar(video, top, filters)

    def discover(self, top: int = 10) -> builtins.list[Group]:
        """Return the groups of like videos that no genre fits well, the clearest first."""
        self._require()
        return self._lookup.discover(top)

    def vectors(self, numbers: Sequence[int]) -> np.ndarray:
        """Return a short vector for each video: of length 1, or 0 if it has no embedding."""
        self._require()
        return self._lookup.vectors(numbers)

    def segments(self, ref: Ref) -> builtins.list[dict[str, Any]]:
        """Return the genres along a video, as `sync(timeline=True)` kept them."""
        with self._reading() as connection:
            return read_segments(connection, listing.find(connection, self._collection, ref))

    # Labels

    def label(
        self,
        labels: str | Path | Mapping[Any, Iterable[str] | None],
        *,
        who: str | None = None,
        seen: Mapping[Any, int] | None = None,
        sampled: Iterable[Ref] = (),
        new_genres: bool | None = None,
        every_row: bool = False,
        overwrite: bool = False,
        columns: Columns | Sequence[str] | None = None,
        inform: bool = True,
    ) -> Action | None:
        """Label videos, as one action. Return it; None if there was nothing to do.

        Args:
            labels: a manifest or edited results; or each video's genres, by its number, id or
                path. No genres is "none of these", and None removes the label.
            who: by default, the user's login.
            seen: the `version` of each video's record as the person saw it.
            sampled: those of the videos that were drawn at random.
            new_genres: whether to take genres that the library lacks. By default they are taken,
                unless they look like a slip for one that it has.
            every_row: rows of results count whether or not they were changed.
            overwrite: a table also replaces labels that were given after it was written.
            columns: the table's own headings, as in `Spec`.
            inform: let the labels inform their series now, and not at the next `rescore`.

        Raises:
            LabelConflictError: a label has changed since it was seen. Nothing is saved.
        """
        table = self._table(labels, columns) if isinstance(labels, str | Path) else None
        with self._writing() as connection:
            find = partial(listing.find, connection, self._collection)
            versions = {find(ref): version for ref, version in (seen or {}).items()}
            now = listing.read_records(connection, self._collection, [*versions])
            if stale := [one for one in now if one.version != versions[one.number]]:
                raise LabelConflictError(stale, "Look again, and repeat yours if it still holds.")
            if isinstance(labels, Mapping):
                spell = partial(genre_editing.spelled, Vocabulary(connection), new=new_genres)
                given = {find(ref): None if g is None else spell(g) for ref, g in labels.items()}
            elif table:
                reading = Reading(person(who), every_row, overwrite, new_genres)
                given = table.labels(connection, self._collection, reading)
            if not given:
                return None
            action = labelling.add_labels(connection, given, person(who), set(map(find, sampled)))
        self._inform(inform)
        return action

    def _inform(self, now: bool) -> None:
        try:
            if now:
                self._syncer.weigh_series()
        except VidgenreError as error:  # The label is saved, whatever became of the model.
            log.warning("The rest of the series must wait for the next sync. %s", error)

    def videos_in(
        self, table: str | Path, columns: Columns | Sequence[str] | None = None
    ) -> builtins.list[int]:
        """Return the numbers of the videos that a manifest or some results name."""
        with self._reading() as connection:
            return self._table(table, columns).videos(connection, self._collection)

    def _table(self, path: str | Path, columns: Columns | Sequence[str] | None) -> LabelFile:
        self._require()
        return LabelFile(Path(path), read_columns(columns))

    def skip(self, refs: Iterable[Ref], *, who: str | None = None) -> Action | None:
        """Pass videos over. One that has a label keeps it, and counts as checked."""
        with self._writing() as connection:
            numbers = {listing.find(connection, self._collection, ref): None for ref in refs}
            return labelling.add_skips(connection, numbers, person(who)) if numbers else None

    def undo(
        self, action: int | None = None, *, who: str | None = None, inform: bool = True
    ) -> Action | None:
        """Take an action back and return it: by default the person's last; None if there is none.

        If `who` is given, the action must be theirs. `inform` is as for `label`.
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
        self._inform(inform)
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
        with self._reading() as connection:
            found = [*self._labelled().values(), *feedback.examples(connection)]
        return found if all(one.fold for one in found) else [replace(x, fold="") for x in found]

    def training_keywords(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Fill in what a call of `train` leaves open: the genres, the recipe and the cache."""
        spec = self.spec()
        usual: dict[str, Any] = {"cache": self.options().cache}
        if not given.get("model"):
            # An added genre with neither a label nor a description may be a slip.
            used = {*self.scored_genres(), *(g for one in self.examples() for g in one.genres)}
            usual["genres"] = [one for one in self.genres() if one.name in used or one.description]
            if not any(given.get(name) for name in ("recipe", "effort", "use", "detectors")):
                usual["recipe"] = self.model(0).recipe if spec.model else spec.chosen_recipe()
        return {**given, **{name: one for name, one in usual.items() if given.get(name) is None}}

    def manifest(self) -> bytes:
        """Return the labels as CSV that `train` and `label` read, without files that are gone."""
        labelled = self._labelled().items()
        return as_manifest({k: x for k, x in labelled if not x.video.path or exists(x.video.path)})

    def _labelled(self) -> dict[str, Example]:
        """Return the collection's videos that have genres from a person, by their row keys."""
        records = [*self.list(by="person"), *self.list(by="person", status="waiting")]
        with self._reading() as connection:
            stored = listing.stored_videos(connection, [one.number for one in records])
        return {
            one.row_key: Example(self._collection.video(video), one.genres, video.get("fold", ""))
            for one in records
            if one.genres and (video := stored[one.number])
        }

    # Feedback from a site

    def extractors(self) -> builtins.list[Extractor]:
        """Return what to extract from an upload, to answer for it and later to train on it."""
        model, spec = self.model(), self.spec()
        trained = [] if spec.model else spec.chosen_recipe().extractors.values()
        return [*dict.fromkeys([*model.extractors, *trained])]

    def keep_answer(self, upload: Extracted) -> str:
        """Keep an upload's features for a week, and return the id to give `feedback`."""
        with self._writing() as connection:
            return feedback.keep_answer(connection, upload)

    def feedback(
        self,
        answer: str,
        genres: Iterable[str],
        *,
        who: str | None = None,
        new_genres: bool = False,
    ) -> Action:
        """Keep the genres that were finally chosen for an upload, as a label to train on."""
        with self._writing() as connection:
            names = genre_editing.spelled(Vocabulary(connection), genres, new=new_genres)
            video = feedback.video_of(connection, answer)
            return labelling.add_labels(connection, {video: names}, person(who))

    def kept_features(self, extractors: Sequence[Extractor]) -> dict[str, Extracted]:
        """Return the features of the feedback among `examples`, by id."""
        with self._reading() as connection:
            return feedback.features(connection, extractors)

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
