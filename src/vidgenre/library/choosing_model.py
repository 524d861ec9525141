"""The options that a library remembers, and the model that they stand for."""

from __future__ import annotations

import json
import logging
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from vidgenre.errors import ModelError
from vidgenre.extraction import Options
from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.inputs import read_genres
from vidgenre.library.database import Connection, Database, column, note, scalar, set_note, storable
from vidgenre.library.embeddings import embedders, whole_texts
from vidgenre.library.labelling import settle
from vidgenre.library.signature import Signature, signature
from vidgenre.library.vocabulary import Vocabulary
from vidgenre.model import Model, load, save
from vidgenre.model.recipes import Recipe, read_recipe, recipe_from_data
from vidgenre.model.revision import renamed_genres, revise
from vidgenre.model.spec import Spec
from vidgenre.records import Genre

log = logging.getLogger(__name__)

State = dict[str, Any]
"""All in the library that its model depends on."""

SPEC_FIELDS = tuple(one.name for one in fields(Spec))
# A cluster is not remembered: it may be gone by the next night.
_MACHINE_FIELDS = ("cache", "device", "time_limit_s")
# An option, and the remembered ones that cannot stand beside it.
_DISPLACES = {
    "model": ("genres", "recipe", "effort", "detectors", "use"),
    "genres": ("model",),
    "recipe": ("effort",),
    "effort": ("recipe",),
}
# These apply to whichever model is in use. A change to any other leaves a retrained one behind.
_DECIDING = ("several", "threshold", "columns")


@dataclass(frozen=True)
class Scorer:
    """A model that answers for a library.

    Attributes:
        number: its row in the table `scorers`.
        edited: the last action on genres that its own names take in.
    """

    model: Model = field(compare=False)
    number: int
    edited: int

    @cached_property
    def embedders(self) -> dict[str, Extractor]:
        return embedders(self.model)

    @cached_property
    def texts(self) -> dict[str, Extractor]:
        return whole_texts(self.model)


class Choice:
    """Keeps the options in the library, and the model in memory until one of them changes."""

    def __init__(self, database: Database, models: Path) -> None:
        self._database, self._models = database, models
        self._turn = threading.Lock()
        self._held: tuple[State, Scorer] | None = None

    def spec(self) -> Spec:
        with self._database.reading() as connection:
            return _decoded(note(connection, "choice", {}))

    def options(self, **keywords: Any) -> Options:
        with self._database.reading() as connection:
            return Options(**note(connection, "machine", {}) | keywords)

    def choose(self, keywords: Mapping[str, Any], *, forget: bool = False) -> Options:
        """Lay options over the remembered ones, and keep them if they make a model."""
        given = {name: value for name, value in keywords.items() if value is not None}
        named = {name: given.pop(name) for name in SPEC_FIELDS if name in given}
        asked = self._encoded(Spec(**named))
        if "cache" in given:
            given["cache"] = str(Path(given["cache"]).expanduser().absolute())
        with self._database.reading() as connection:
            machine = {} if forget else note(connection, "machine", {})
        options = Options(**machine | given)

        def change(state: State) -> State:
            earlier = _set(state["choice"])
            new = [name for name in asked if asked[name] != earlier.get(name)]
            dropped = {*named, *(other for name in new for other in _DISPLACES.get(name, ()))}
            chosen = {k: v for k, v in earlier.items() if k not in dropped and not forget} | asked
            same = all(chosen.get(k) == earlier.get(k) for k in SPEC_FIELDS if k not in _DECIDING)
            return state | {"choice": chosen, "model": state["model"] if same else 0}

        self._adopt(change, options)
        with self._database.writing() as connection:
            kept = {name: given[name] for name in _MACHINE_FIELDS if name in given}
            set_note(connection, "machine", machine | kept)
        return options

    def use(self, number: int) -> None:
        self.model(number)  # A damaged one must be refused, and not quietly passed over.
        self._adopt(lambda state: state | {"model": number}, self.options())

    def scorer(self) -> Scorer:
        """Return the model in use, which another process may have changed."""
        with self._database.reading() as connection:
            current, held = (_state(connection), note(connection, "scorer")), self._held
        if held and (held[0], held[1].number) == current:
            return held[1]
        return self._adopt(None, self.options())

    def model(self, number: int) -> Model:
        return self._build(self.spec(), number, self.options())[0]

    def saved(self, spec: Spec, number: int, options: Options) -> tuple[Model, int]:
        """Return a model as it was made, and the last action on genres that it takes in."""
        if number:
            model = load(self._models / str(number))
            with self._database.reading() as connection:
                return spec.deciding(model), note(connection, f"edited before model {number}", 0)
        if spec.model:
            return spec.resolve(options), 0
        own = self._own_genres(spec)
        with self._database.reading() as connection:
            vocabulary = Vocabulary(connection)
            genres = vocabulary.described(own)
        if genres != own or not spec.genres:
            spec = replace(spec, genres=genres)
        edited = vocabulary.last_edit if genres != own else 0
        return _without_labels(spec).resolve(options), edited

    def _adopt(self, change: Callable[[State], State] | None, options: Options) -> Scorer:
        """Build the model of the library's state, or of a changed one, and record it.

        Building takes time, so it is done again if another process has chosen meanwhile.
        """
        with self._turn:
            while True:
                with self._database.reading() as connection:
                    before = _state(connection)
                state = change(before) if change else dict(before)
                spec = _decoded(state["choice"])
                try:
                    model, edited = self._build(spec, state["model"], options)
                except ModelError as error:
                    if not state["model"]:
                        raise
                    log.warning("Going back to the first model. %s", error)
                    state["model"], (model, edited) = 0, self._build(spec, 0, options)
                listed = spec.resolve(options).genres if spec.model else self._own_genres(spec)
                with self._database.writing() as connection:
                    if _state(connection) != before:
                        continue
                    # Two processes may round one model differently, and must not fight over it.
                    if change or not _is_recorded(connection, state, model):
                        _record(connection, state, model, edited, listed)
                    self._held = state, Scorer(model, note(connection, "scorer"), edited)
                    return self._held[1]

    def _build(self, spec: Spec, number: int, options: Options) -> tuple[Model, int]:
        """Return a model with the descriptions that were written since it was made."""
        model, edited = self.saved(spec, number, options)
        with self._database.reading() as connection:
            vocabulary = Vocabulary(connection)
            now = {name: "".join(vocabulary.names([name], edited)) for name in model.names}
            descriptions = vocabulary.descriptions(edited)
        renamed = {old: new for old, new in now.items() if new}
        genres = {g.name: g for g in renamed_genres(model, renamed) if g.name in renamed.values()}
        new = {
            name: replace(genres.get(name, Genre(name)), description=description)
            for name, description in descriptions.items()
        }
        if new.items() <= genres.items():
            return model, edited
        revised = revise(model, [*(genres | new).values()], options, renamed)
        return spec.deciding(revised), vocabulary.last_edit

    def _own_genres(self, spec: Spec) -> list[Genre]:
        """Return the chosen list, else the manifest's own genres if it has two, else `general`."""
        with self._database.reading() as connection:
            given = note(connection, "manifest_genres", [])
        return spec.listed_genres() or (
            [Genre(name) for name in given] if len(given) > 1 else read_genres("general")
        )

    def _encoded(self, spec: Spec) -> dict[str, Any]:
        values = _set(vars(spec.anchored()))
        if isinstance(spec.model, Model):
            folder = self._models / f"given-{signature(spec.model).exact[:12]}"
            save(spec.model, folder)
            values["model"] = str(folder)
            if spec.model.muted and not spec.use:
                values["use"] = [n for n in spec.model.recipe.channels if n not in spec.model.muted]
        if isinstance(spec.recipe, Recipe):
            values["recipe"] = {"name": spec.recipe.name, "tables": spec.recipe.to_data()}
        if not isinstance(spec.genres, str | Path | None):
            values["genres"] = list(map(astuple, spec.listed_genres()))
        if not isinstance(spec.use, str | None):
            values["use"] = list(spec.use)
        return dict(json.loads(json.dumps(values, default=str)))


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


def _set(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that differ from their defaults."""
    usual = vars(Spec())
    return {name: value for name, value in values.items() if value != usual.get(name)}


def _decoded(values: Mapping[str, Any]) -> Spec:
    spec = dict(values)
    if isinstance(spec.get("genres"), list):
        spec["genres"] = [Genre(*one) for one in spec["genres"]]
    if isinstance(spec.get("recipe"), dict):
        spec["recipe"] = recipe_from_data(spec["recipe"]["name"], spec["recipe"]["tables"])
    return Spec(**spec)


def _state(connection: Connection) -> State:
    return {
        "choice": note(connection, "choice") or {},
        "model": note(connection, "model") or 0,
        "manifest_genres": note(connection, "manifest_genres"),
        "edits": column(connection, "SELECT action FROM genre_edits"),
    }


def _is_recorded(connection: Connection, state: State, model: Model) -> bool:
    query = "SELECT genres FROM scorers WHERE number = ?"
    names = scalar(connection, query, note(connection, "scorer"))
    return note(connection, "scorer_state") == state and names == json.dumps(model.names)


def _record(
    connection: Connection, state: State, model: Model, edited: int, listed: Sequence[Genre]
) -> None:
    """Make a model the one in use. If it is a new one, every answer is now stale."""
    number, earlier = state["model"], note(connection, "scorer")
    name = storable(f"retrained {number}" if number else _name(_decoded(state["choice"])))
    own = signature([model, name, edited, [one.identity for one in model.extractors]])
    last = note(connection, "signature")
    if last and own.is_close(Signature(*last)):
        own = Signature(*last)
    mark = own.exact
    connection.execute(
        "INSERT OR IGNORE INTO scorers (digest, name, genres, edited) VALUES (?, ?, ?, ?)",
        (mark, name, json.dumps(model.names), edited),
    )
    notes = {
        "choice": state["choice"],
        "model": number,
        "scorer": scalar(connection, "SELECT number FROM scorers WHERE digest = ?", mark),
        "scorer_state": state,
        "signature": astuple(own),
        "listed": list(map(astuple, listed)),
        "learned": {"genres": [astuple(one) for one in model.genres if number], "edited": edited},
    }
    for key, value in notes.items():
        set_note(connection, key, value)
    if notes["scorer"] != earlier:  # The new list may spell labels in another way.
        query = "SELECT number FROM videos WHERE version OR given IS NOT NULL"
        settle(connection, column(connection, query))


def _name(spec: Spec) -> str:
    if spec.model:
        return str(spec.model)
    return f"descriptions of {spec.genres}" if isinstance(spec.genres, str) else "descriptions"
