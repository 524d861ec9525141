"""The model that answers for a library: the one that its options choose, or a retrained one."""

from __future__ import annotations

import json
import logging
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from vidgenre.errors import InputError, ModelError, VidgenreError
from vidgenre.extraction import Options
from vidgenre.inputs import read_genres
from vidgenre.inputs.peertube.site import as_genres
from vidgenre.library import answers, editions, genres, retrained
from vidgenre.library.collection import file_state, storable
from vidgenre.library.database import Connection, Database, read_state, write_state
from vidgenre.library.genres import Vocabulary, key_of
from vidgenre.library.index import Index, IndexCache
from vidgenre.library.labels import Ids
from vidgenre.library.scorer import GenreMapping, Scorer, record_scorer
from vidgenre.library.settings import Settings, Threshold
from vidgenre.library.videos import Contents
from vidgenre.model import Model, load, revise
from vidgenre.model.recipes import read_recipe
from vidgenre.model.spec import Spec
from vidgenre.records import Genre
from vidgenre.store.files import digest

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class InUse:
    """The scorer that was last made, for those who need only its genres and not its networks."""

    scorer: int | None = None


class Models:
    """Keeps the model in memory until something that it depends on changes, in any process."""

    def __init__(self, database: Database) -> None:
        self.database, self.folder = database, database.folder / "models"
        self._turn, self._indexes = threading.Lock(), IndexCache()
        self._held: tuple[object, Scorer] | None = None

    def settings(self) -> Settings:
        return self.database.read(Settings)

    def options(self, **keywords: Any) -> Options:
        return self.settings().options(keywords)

    def choose(self, keywords: Mapping[str, Any]) -> None:
        """Remember options, unless they make no model.

        They are stored first. Making the model may take a long download, and a run that is killed
        meanwhile must not leave the next one with other options.
        """
        before = self.settings()
        options = (after := before.under(keywords, self.folder)).options(keywords)
        self._store(after)
        try:
            self.in_use(options)
        except VidgenreError:
            if after != before:
                self._store(before)
                with suppress(VidgenreError):
                    self._list_genres(before.spec(), options)
            raise

    def use(self, number: int) -> None:
        with self.database.reading() as connection:
            if number and number not in retrained.entries(connection):
                raise InputError(f"There is no model {number}. Choose one of the library's.")
            if retrained.usable(connection, number) != number:
                raise InputError(
                    f"Model {number} learned a change of the genres that was undone since. Retrain."
                )
        if number:
            load(self.folder / str(number))  # A damaged one is refused, not quietly passed over.
        self._store(replace(self.settings(), model=number))
        self.in_use()

    def in_use(self, options: Options | None = None) -> Scorer:
        with self._turn:
            while True:
                with self.database.reading() as connection:
                    state, settings = _state(connection), read_state(connection, Settings)
                    recorded = read_state(connection, InUse).scorer
                if self._held and (self._held[0], self._held[1].number) == (state, recorded):
                    return self._held[1]
                # Building takes time, so it is done again if anybody has chosen meanwhile.
                if scorer := self._build(state, settings, options or settings.options({})):
                    self._held = state, scorer
                    return scorer

    def index(self, connection: Connection, scorer: Scorer) -> Index:
        return self._indexes.get(connection, scorer.model)

    def _store(self, settings: Settings) -> None:
        with self.database.writing() as connection:
            write_state(connection, settings)

    def _list_genres(self, spec: Spec, options: Options) -> tuple[Model | None, Ids]:
        """Make the chosen genres the listed ones. Return the given model, if any, and their ids."""
        given = spec.resolve(options) if spec.model else None
        contents = self.database.read(Contents)
        own = as_genres(contents.categories) or [Genre(name) for name in contents.genres]
        listed = given.genres if given else spec.listed_genres() or (own if own[1:] else ())
        listed, ids = listed or read_genres("general"), given.library_ids if given else ()

        def take_up(connection: Connection) -> tuple[Ids, str]:
            edition = editions.set_list(connection, listed, ids)
            if not edition.dropped:
                return edition.ids, ""
            answers.settle(connection, None)  # A retired term is no longer an answer.
            return edition.ids, editions.warning(connection, edition.dropped)

        listed_ids, warning = self.database.update(take_up)
        if warning:
            log.warning("%s", warning)
        return given, listed_ids

    def _build(self, state: object, settings: Settings, options: Options) -> Scorer | None:
        spec = settings.spec()
        (model, ids), folder = self._list_genres(spec, options), spec.model
        given_labels = sum(model.examples) if model else 0
        with self.database.reading() as connection:
            vocabulary, number = (
                Vocabulary(connection),
                retrained.usable(connection, settings.model),
            )
            learned = retrained.genres(connection, number)
        if number:
            try:
                model, ids = spec.deciding(load(self.folder / str(number))), learned
                folder = self.folder / str(number)
            except ModelError as error:
                log.warning("Going back to the first model. %s", error)
                number = 0
        if model is None:
            # A merged genre keeps its column, so that the same videos get the other's name.
            ids = tuple(t.id for t in vocabulary.wanted() if vocabulary.now(t.id))
            spec = replace(spec, genres=_as_described(vocabulary, ids, []))
            model = _without_labels(spec).resolve(options)
        else:
            model, ids = _brought_up_to_date(model, ids, vocabulary, options)
            model = spec.deciding(model)
        # A threshold that is chosen for a precision changes no score, and so makes no new scorer.
        scoring = Threshold().applied_to(model) if settings.precision else model
        model = self.database.read(Threshold).applied_to(model) if settings.precision else model
        name = storable(f"retrained {number}" if number else _name(settings.spec()))
        saved = Path(str(folder), "model.json").read_bytes() if folder else b""

        def record(connection: Connection) -> Scorer | None:
            if _state(connection) != state:
                return None
            row = record_scorer(connection, _digest(scoring, name, ids, saved), name, model, ids)
            write_state(connection, InUse(row))
            genres.set_in_model(connection, ids)
            return Scorer(model, ids, row, number, given_labels)

        return self.database.update(record)


def genre_mapping(connection: Connection, scorer: Scorer | None = None) -> GenreMapping:
    """Return today's names for a scorer's columns; by default for the one that was last in use."""
    number = scorer.number if scorer else read_state(connection, InUse).scorer
    return GenreMapping(connection, Vocabulary(connection), number)


def _state(connection: Connection) -> object:
    """Return all that the model in use depends on."""
    settings, vocabulary = read_state(connection, Settings), Vocabulary(connection)
    named = (settings.chosen.get(name) for name in ("genres", "recipe", "model"))
    paths = [Path(one) for one in named if isinstance(one, str)]
    files = [file_state(path / "model.json") or file_state(path) for path in paths]
    edits = len(vocabulary.edits), vocabulary.undone
    number = retrained.usable(connection, settings.model)
    accept = read_state(connection, Threshold).accept if settings.precision else None
    contents = read_state(connection, Contents)
    return settings.chosen, number, contents.categories or contents.genres, edits, files, accept


def _digest(model: Model, name: str, ids: Ids, saved: bytes) -> str:
    """Name what a model is made from. Its arrays would not do: they round with the threads."""
    decides = astuple(model.thresholds), model.multi_label
    reads = [one.identity for one in model.extractors], model.recipe.to_data()
    made_of = version("vidgenre"), name, ids, list(map(astuple, model.genres)), decides, reads
    return digest(json.dumps(made_of, default=str), saved)


def _as_described(vocabulary: Vocabulary, ids: Ids, others: Sequence[Genre]) -> list[Genre]:
    """Return genres as a model reads them, under names that differ from each other's."""
    names, taken = dict[int, str](), {key_of(genre.name) for genre in others}
    for id in ids:
        names[id] = vocabulary.terms[id].described_as
        while key_of(names[id]) in taken:  # It was renamed, and a new genre has its name.
            names[id] += "_"  # A model reads this as a space.
        taken.add(key_of(names[id]))

    def parent(id: int) -> str:
        above = vocabulary.terms[id].listed_parent
        return names.get(above) or parent(above) if above else ""

    return [vocabulary.terms[id].as_genre(names[id], parent(id)) for id in ids]


def _brought_up_to_date(
    model: Model, ids: Ids, vocabulary: Vocabulary, options: Options
) -> tuple[Model, Ids]:
    """Give a saved model the genres and the descriptions that have come since it was made."""
    own = [
        replace(genre, description=vocabulary.terms[id].description or genre.description)
        for genre, id in zip(model.genres, ids, strict=True)
    ]
    known = vocabulary.ids(ids)
    new = tuple(id for id in vocabulary.ids(t.id for t in vocabulary.wanted()) if id not in known)
    if not new and own == list(model.genres):
        return model, ids
    return revise(model, own + _as_described(vocabulary, new, own), options), ids + new


def _without_labels(spec: Spec) -> Spec:
    """Let the default recipe answer, until retraining, for one that needs labels throughout."""
    chosen = spec.chosen_recipe()
    if spec.recipe is None or not all(one.needs_labels for one in chosen.channels.values()):
        return replace(spec, recipe=chosen, effort=None)
    log.info("%s needs labels, so the default recipe answers until it is trained.", chosen.name)
    usual, sources = read_recipe("default"), {one.source for one in chosen.channels.values()}
    usual = replace(usual, setup=replace(usual.setup, networks=chosen.setup.networks))
    kept = [name for name, one in usual.channels.items() if one.on and one.source in sources]
    return replace(spec, recipe=usual.only(kept))


def _name(spec: Spec) -> str:
    if spec.model:
        return str(spec.model)
    return f"descriptions of {spec.genres}" if isinstance(spec.genres, str) else "descriptions"
