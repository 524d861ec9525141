"""The one door to a collection's library."""

from __future__ import annotations

import builtins
import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from vidgenre.errors import InputError, VidgenreError
from vidgenre.extraction import Options, extract_all
from vidgenre.inputs import Columns, read_columns, read_videos
from vidgenre.inputs.dataframes import DataFrame, from_dataframe, is_dataframe
from vidgenre.inputs.folders import exists
from vidgenre.library import (
    asking,
    audits,
    discover,
    editing,
    labels,
    like_videos,
    listing,
    llm_answers,
    retrained,
    retraining,
    rounds,
    search,
    segments,
    sidecar_labels,
    suggestions,
    sync,
    videos,
    watching,
)
from vidgenre.library.answers import Filters, Order, Selection
from vidgenre.library.collection import Collection
from vidgenre.library.database import Database, Revision, read_state
from vidgenre.library.entries import (
    Action,
    Asked,
    Changes,
    Group,
    Hit,
    LabelConflictError,
    Record,
    Ref,
    Retraining,
)
from vidgenre.library.facet_tables import FacetTable, check_genres
from vidgenre.library.genres import Vocabulary
from vidgenre.library.label_rows import Rules
from vidgenre.library.label_tables import read_tables
from vidgenre.library.labels import person
from vidgenre.library.manifest_writing import as_manifest
from vidgenre.library.migrations import migrate
from vidgenre.library.models import Models, genre_mapping
from vidgenre.library.naming import Finder
from vidgenre.library.query_encoder import QueryEncoder
from vidgenre.library.settings import Settings
from vidgenre.library.status import USUAL_COUNT, Status, status
from vidgenre.library.training_data import TrainingData
from vidgenre.model import Model, predict
from vidgenre.model.spec import Spec
from vidgenre.records import Example, Genre
from vidgenre.remote import Location, is_address
from vidgenre.results import Results

log = logging.getLogger(__name__)

Tables = str | Path | DataFrame | Sequence[str | Path | DataFrame]

_PAGE = 500


class Library:
    """A collection's videos with the model's answers, under people's labels.

    Any thread may call it, and several processes may have it open. A change is on the disk before
    its call returns. A video is named by its `Record.number`, its id or its path.

    Args:
        input: a folder, a manifest or a media file.
        state: the library's folder; by default one for each input in the user's data folder.
        facet: the name of another library of the collection, with its own genres, labels and
            model. "" is the unnamed one. By default it is the first of `facets`, and then a sync,
            a watch or an export covers them all.
    """

    def __init__(
        self, input: str | Location, state: str | Path | None = None, facet: str | None = None
    ) -> None:
        collection = Collection(input, state, facet)
        self.source = collection.source
        self.facet, self.folder = collection.facet.name, collection.facet.folder
        self._others: dict[str, Library] = {}
        self.database = Database(self.folder, collection, migrate)
        self.models = Models(self.database)
        self._queries = QueryEncoder()
        collection.signatures.read_again = partial(sync.note_signatures, self.models)
        if not str(input) or not (is_address(self.source) or exists(self.source) or self.exists):
            read_videos([input])  # It words the error.
        sync.check_collection(self.database)

    def __enter__(self) -> Library:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for other in self._others.values():
            other.close()
        self.database.close()

    def facets(self) -> builtins.list[Library]:
        """Return all the collection's libraries that exist, the unnamed one first.

        This one is among them as itself, and closing it closes the others.
        """
        collection = self.database.collection
        names = collection.facet.existing()
        for name in {*names} - {self.facet, *self._others}:
            self._others[name] = Library(collection.typed, collection.facet.root, name)
        return [self._others.get(name, self) for name in names]

    def covered(self) -> builtins.list[Library]:
        """Return the libraries that a sync or an export of this one covers, this one first."""
        every = self.facets() if self.database.collection.facet.is_default else []
        return [*dict.fromkeys([self, *every])]

    def _covered_models(self) -> builtins.list[Models]:
        return [one.models for one in self.covered()]

    @property
    def exists(self) -> bool:
        return self.database.exists

    def revision(self) -> int:
        """Return a number that rises with every change, by any process."""
        return self.database.read(Revision).number

    # Keeping up

    def sync(self, *, stop: threading.Event | None = None, **keywords: Any) -> Changes:
        """Find what is new, changed, moved or missing, and bring every answer up to date.

        Unless a facet was named, all are synced, and the result's `facets` has the others' changes.

        Args:
            stop: set it to end early. What was read is kept.
            keywords: the fields of `Spec` and of `Options`, as for `tag`; `series` (`uploaders`,
                `folders` or `none`); `timeline`; `learning` (false stops retraining on new
                labels); `precision`; and `llm`, as in `Settings`. They are remembered, and laid
                over those remembered before unless `forget` is true.
        """
        [found] = rounds.once(self._covered_models(), keywords, stop or threading.Event())
        return rounds.seen_from(self.facet, found)

    def watch(
        self,
        *,
        interval_s: float = 60.0,
        settle_s: float = watching.SETTLE_S,
        stop: threading.Event | None = None,
        **keywords: Any,
    ) -> Iterator[Changes]:
        """Sync whenever the collection changes, and at least every `interval_s`, until stopped.

        A file is read once it has not changed for `settle_s`.
        """
        watching.remember(self._covered_models(), keywords)
        stop = stop or threading.Event()
        each = watching.watch(self._covered_models, keywords, interval_s, settle_s, stop)
        return (rounds.seen_from(self.facet, found) for found in each)

    def rescore(self, *, stop: threading.Event | None = None, **keywords: Any) -> Changes:
        """Renew the answers that another model or an edited genre has made stale."""
        return sync.rescore(self.models, keywords, stop or threading.Event())

    # The model

    def retrain(self, *, rescore: bool = True, **keywords: Any) -> Retraining:
        """Learn from every label, and use the new model unless there is evidence that it is worse.

        Args:
            rescore: renew the answers now, and not at the next `rescore` or `sync`.
            keywords: the fields of `Options`.
        """
        Options(**keywords)  # Only these may be given: the rest are the library's own.
        done = retraining.retrain(self.models, keywords)
        if rescore:
            self.rescore(**keywords)
        return done

    def spec(self) -> Spec:
        """Return the remembered options that decide the answers."""
        return self.models.settings().spec()

    def options(self, **keywords: Any) -> Options:
        """Return the remembered options of the machine, with these laid over them."""
        return self.models.options(**keywords)

    def model(self) -> Model:
        """Return the model in use, under today's names. It still has what was merged or deleted."""
        scorer = self.models.in_use()
        with self.database.reading() as connection:
            return scorer.renamed(Vocabulary(connection))

    def use_model(self, number: int) -> None:
        """Switch to a retrained model, or with 0 to the one that the options choose.

        `rescore` or the next `sync` renews the answers.
        """
        self.models.use(number)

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
        with self.database.reading() as connection:
            numbers = Selection(connection, **filters).numbers(order, offset, limit)
            return Results(listing.records(connection, numbers))

    def iter_records(
        self, *, order: Order = "name", **filters: Unpack[Filters]
    ) -> Iterator[Record]:
        """Do as `list` does, in flat memory."""
        with self.database.reading() as connection:
            numbers = Selection(connection, **filters).numbers(order)
        pages = (numbers[start : start + _PAGE] for start in range(0, len(numbers), _PAGE))
        return (record for page in pages for record in self.records(page))

    def records(self, numbers: Sequence[int]) -> builtins.list[Record]:
        """Return the records of those videos that exist, by their numbers."""
        with self.database.reading() as connection:
            return listing.records(connection, numbers)

    def get(self, video: Ref) -> Record:
        """Return a video's record, even if its file is missing."""
        with self.database.reading() as connection:
            return listing.records(connection, [Finder(connection).find(video)])[0]

    def count(self, **filters: Unpack[Filters]) -> int:
        with self.database.reading() as connection:
            return Selection(connection, **filters).count()

    def counts(self, **filters: Unpack[Filters]) -> dict[str, int]:
        """Count the videos of each genre, the most first. "" stands for those with none."""
        with self.database.reading() as connection:
            return Selection(connection, **filters).counts()

    def missing(self) -> builtins.list[Record]:
        """Return the labelled videos whose files are gone."""
        return self.list(status="missing", by="person")

    def explain(self, records: Iterable[Record]) -> Iterator[Record]:
        """Yield the records with the model's evidence, which is not stored."""
        records, scorer = builtins.list(records), self.models.in_use()
        with self.database.reading() as connection:
            read = videos.as_videos(connection, [one.number for one in records if one.used])
            today = genre_mapping(connection, scorer)
        found = extract_all(read, scorer.model.extractors, self.options())
        for one in records:
            explained = today.answer(predict(scorer.model, next(found))) if one.used else one
            yield replace(one, evidence=explained.evidence)

    def segments(self, video: Ref) -> builtins.list[dict[str, Any]]:
        """Return the genres along a video, as `sync(timeline=True)` kept them.

        Where a person has labelled a part of the video, that part is a segment with `by` "person".
        """
        with self.database.reading() as connection:
            return [
                *map(asdict, segments.read_segments(connection, Finder(connection).find(video)))
            ]

    def search(self, text: str, top: int = 10, **filters: Any) -> builtins.list[Hit]:
        """Return the videos whose pictures, speech or text best match a sentence."""
        return Results(search.by_sentence(self.models, self._queries, text, top, filters))

    def similar(self, video: Ref, top: int = 10, **filters: Any) -> builtins.list[Hit]:
        """Return the copies of a video, then those most like it. `video` may be any media file."""
        return Results(search.by_video(self.models, video, top, filters))

    def discover(self, top: int = 10) -> builtins.list[Group]:
        """Return the groups of like videos that no genre fits well, the clearest first."""
        return discover.discover(self.models, top)

    # Finishing

    def status(self, precision: float | None = None, *, advice: bool = True) -> Status:
        """Say how much is tagged, what the audit showed, and what to do next.

        `precision` is the one that an audit should show: by default the library's, or 0.9.
        Without `advice` the next step, which takes the longest to find, is left out.
        """
        Settings(precision=precision or 0)
        with self.database.reading() as connection:
            return status(connection, precision, advice)

    def suggest(self, count: int = USUAL_COUNT) -> builtins.list[Record]:
        """Return the videos that most need a person: the least sure, and a few at random."""
        with self.database.writing() as connection:
            # What an audit has drawn is answered in the audit's own table.
            looks = suggestions.next_looks(
                connection, _checked(count), audits.held_back(connection)
            )
            suggestions.note_drawn(connection, filter(looks.get, looks))
            return listing.records(connection, [*looks])

    def audit(self, count: int = USUAL_COUNT, *, one_by_one: bool = False) -> builtins.list[Record]:
        """Draw accepted answers at random. Label each, and `status` has the result.

        Each record's `suggested` is the answer to check. Unanswered ones come again. With
        `one_by_one`, those after the last that is labelled or skipped do not count as unanswered.
        """
        sync.end_outdated_audit(self.models)
        with self.database.writing() as connection:
            drawn = audits.draw(connection, _checked(count), one_by_one=one_by_one)
            names, found = Vocabulary(connection).names, listing.records(connection, [*drawn])
        return [replace(one, suggested=names(drawn[one.number])) for one in found]

    # A language model

    def ask(
        self,
        llm: str | None = None,
        llm_model: str | None = None,
        *,
        count: int | None = None,
        send: str | Iterable[str] | None = None,
        stop: threading.Event | None = None,
        **keywords: Any,
    ) -> Asked:
        """Ask a language model about the videos that are hardest to settle, and learn from it.

        Args:
            llm, llm_model: a server with OpenAI's chat protocol, and its model. By default those
                that a sync was given. The key is read from VIDGENRE_LLM_KEY.
            count: the most requests; by default a quarter of the videos, from 20 to 1,000.
            send: some of `text`, `speech` and `frames`. Frames leave this machine only if named.
            keywords: the fields of `Options`.

        Raises:
            SetupError: the server fails, or the model does badly on videos whose genres are known.
        """
        server = asking.server_of(self.models.settings().llm, llm, llm_model, send)
        return asking.ask(self.models, server, count, keywords, stop or threading.Event())

    def preview_asking(
        self,
        llm: str | None = None,
        llm_model: str | None = None,
        *,
        count: int | None = None,
        send: str | Iterable[str] | None = None,
    ) -> asking.Preview:
        """Return what `ask` would send, and send nothing."""
        server = asking.server_of(self.models.settings().llm, llm, llm_model, send)
        return asking.preview(self.models, server, count)

    def forget_llm(self, llm_model: str | None = None) -> int:
        """Take back the answers of one language model, or of all, and return how many they were."""
        with self.database.reading() as connection:
            known = sorted({row["model"] for row in llm_answers.every(connection).values()})
        if llm_model and llm_model not in known:
            raise InputError(
                f"{llm_model!r} gave no answer. These did: {', '.join(known) or 'none'}."
            )
        return asking.forget(self.models, {}, llm_model)

    # Labels

    def label_from_sidecars(
        self, *, who: str | None = None, new_genres: bool = False
    ) -> Action | None:
        """Give unlabelled videos the categories in their sidecars that are among the genres."""
        with self.database.reading() as connection:
            numbers = Selection(connection, labelled=False).numbers()
            found = sidecar_labels.categories(connection, numbers, new=new_genres)
        return self.label(found, who=who, new_genres=new_genres)

    def label(
        self,
        labels: Tables | Mapping[Any, Iterable[str] | None],
        *,
        who: str | None = None,
        seen: Mapping[Any, int] | None = None,
        sampled: Iterable[Ref] = (),
        new_genres: bool | None = None,
        every_row: bool = False,
        overwrite: bool = False,
        columns: Columns | Sequence[str] | None = None,
        inform: bool = True,
        dry_run: bool = False,
    ) -> Action | None:
        """Label videos, as one action. Return it; None if there was nothing to do.

        Args:
            labels: a manifest or edited results, as a file or a DataFrame, or several; or each
                video's genres. No genres is "none of these", and None removes the label. Of
                results, such as `pandas.DataFrame(library.list())`, only the edited rows count.
            who: by default, the user's login.
            seen: the `version` of each video's record as the person saw it.
            sampled: those of the videos that were drawn at random.
            new_genres: whether to take genres that the library lacks. By default they are taken,
                unless they look like a slip for one that it has.
            every_row: rows of results count whether or not they were changed.
            overwrite: a table also replaces labels that were given after it was written.
            columns: the table's own headings, as in `Spec`.
            inform: let the labels inform their series now, and not at the next `rescore`.
            dry_run: only check the labels, and save none.

        Raises:
            InputError: a video or a genre is unknown, or (`LabelConflictError`) a label has
                changed since it was seen. Nothing is saved.
        """
        named: Any = [labels] if isinstance(labels, str | Path) or is_dataframe(labels) else labels
        named = () if isinstance(labels, Mapping) else named
        tables = [from_dataframe(one) if is_dataframe(one) else Path(one) for one in named]
        libraries = [one.database for one in self.facets()]
        whole = [FacetTable(path, read_columns(columns), libraries) for path in tables]
        read = [table.of(self.facet) for table in whole]
        for table in whole:
            table.check_records()
        if isinstance(labels, Mapping):
            labels = {
                ref: g if g is None or isinstance(g, str) else [*g] for ref, g in labels.items()
            }
        if not new_genres and libraries[1:]:
            said = labels.values() if isinstance(labels, Mapping) else ()
            names = [*said, *(table.names(self.facet) for table in whole)]
            check_genres(self.database, libraries, (x for one in names for x in one or ()))
        with self.database.writing() as connection:
            find, given = Finder(connection, to_label=True).find, {}
            versions = {find(ref): version for ref, version in (seen or {}).items()}
            now = listing.records(connection, [*versions])
            if stale := [one for one in now if one.version != versions[one.number]]:
                raise LabelConflictError(stale, "Look again, and repeat yours if it still holds.")
            if isinstance(labels, Mapping):
                ids = partial(editing.genre_ids, Vocabulary(connection), new=new_genres)
                given = {find(ref): None if g is None else ids(g) for ref, g in labels.items()}
            rules, origin = Rules(person(who), every_row, overwrite, new_genres), dict[str, Any]()
            if read:
                given, origin = read_tables(connection, read, rules)
            if dry_run:
                connection.rollback()
            if dry_run or not given:
                return None
            at_random = {*map(find, sampled), *suggestions.drawn(connection)}
            action = editing.label(connection, given, person(who), at_random, **origin)
        return self._informing(action, inform)

    def skip(self, videos: Iterable[Ref], *, who: str | None = None) -> Action | None:
        """Pass videos over. One that has a label keeps it, and counts as checked."""
        with self.database.writing() as connection:
            numbers = dict.fromkeys(map(Finder(connection).find, videos))
            return editing.skip(connection, numbers, person(who)) if numbers else None

    def undo(
        self, action: int | None = None, *, who: str | None = None, inform: bool = True
    ) -> Action | None:
        """Take an action back and return it: by default the person's last; None if there is none.

        If `who` is given, the action must be theirs. `inform` is as for `label`.
        """
        with self.database.writing() as connection:
            last = labels.history(connection, None, person(who), 1)
            if action is None and not last:
                return None
            found = last[0] if action is None else labels.read_action(connection, action)
            if who is not None and found.who not in (person(who), ""):
                raise InputError(f"That was {found.who}'s action. Only they can undo it.")
            model = read_state(connection, Settings).model
            before, found = (
                retrained.usable(connection, model),
                editing.undo(connection, found, person(who)),
            )
            is_other_model = retrained.usable(connection, model) != before
        if is_other_model and inform:  # The answers must not outlast the edit that they learned.
            self.rescore()
        return self._informing(found, inform)

    def history(
        self, video: Ref | None = None, *, who: str | None = None, limit: int = 50
    ) -> builtins.list[Action]:
        """Return the latest actions first: all, or those on one video, or one person's."""
        with self.database.reading() as connection:
            number = None if video is None else Finder(connection).find(video)
            return labels.history(connection, number, who and person(who), limit)

    def examples(self) -> builtins.list[Example]:
        """Return the videos that people have labelled, with folds only if all have one."""
        with self.database.reading() as connection:
            data = TrainingData.of(connection)
        return [one for number, one in data.examples.items() if number not in data.stated]

    def manifest(self) -> bytes:
        """Return the labels as CSV that `train` and `label` read, without files that are gone."""
        with self.database.reading() as connection:
            examples = listing.examples(connection)
            return as_manifest(listing.records(connection, [*examples]), examples)

    # Genres

    def genres(self) -> builtins.list[Genre]:
        """Return the model's genres, the added ones, and any others that a label uses."""
        with self.database.reading() as connection:
            vocabulary = Vocabulary(connection)
            return vocabulary.genres(term.id for term in vocabulary.shown.values())

    def add_genre(self, name: str, description: str = "", *, who: str | None = None) -> Action:
        return self._edit(editing.add_genre, name, description, person(who))

    def describe_genre(self, name: str, description: str, *, who: str | None = None) -> Action:
        return self._edit(editing.describe_genre, name, description, person(who))

    def rename_genre(self, old: str, new: str, *, who: str | None = None) -> Action:
        """Rename a genre, or merge it if another has the new name."""
        return self._edit(editing.rename_genre, old, new, person(who))

    def merge_genres(self, old: str, into: str, *, who: str | None = None) -> Action:
        return self._edit(editing.merge_genres, old, into, person(who))

    def delete_genre(self, name: str, *, who: str | None = None) -> Action:
        """Take a genre out of the list and of every label. A label of it alone lapses."""
        return self._edit(editing.delete_genre, name, person(who))

    def _edit(self, edit: Callable[..., Action], *values: str) -> Action:
        with self.database.writing() as connection:
            return edit(connection, *values)

    def _informing(self, action: Action, now: bool) -> Action:
        try:
            if now:
                like_videos.follow_labels(self.models)
        except VidgenreError as error:  # The action is saved, whatever became of the model.
            log.warning("The rest of the series must wait for the next sync. %s", error)
        return action


def _checked(count: int) -> int:
    if count < 1:
        raise InputError(f"--count must be at least 1, not {count}.")
    return count
