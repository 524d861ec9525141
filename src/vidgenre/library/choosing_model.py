"""The options that a library remembers, and the model that they stand for."""

from __future__ import annotations

import json
import logging
import threading
from collections.abc import Mapping
from dataclasses import astuple, dataclass, field, fields, is_dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from vidgenre.errors import ModelError
from vidgenre.extraction import Options
from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.inputs import read_genres
from vidgenre.library.database import Connection, Database, column, note, scalar, set_note, storable
from vidgenre.library.embeddings import embedders
from vidgenre.library.labelling import settle
from vidgenre.library.vocabulary import Vocabulary
from vidgenre.model import Model, load, save
from vidgenre.model.recipes import Recipe, read_recipe, recipe_from_data
from vidgenre.model.spec import Spec
from vidgenre.records import Genre
from vidgenre.store.files import digest

log = logging.getLogger(__name__)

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
        """The extractors of the whole texts, which the embedded passages are taken from."""
        return {s: one.upstream()[0] for s, one in self.embedders.items() if s != "frames"}


class Choice:
    """Keeps the options in the library, and the model in memory until one of them changes."""

    def __init__(self, database: Database, models: Path) -> None:
        self._database, self._models = database, models
        self._turn = threading.RLock()
        self._held: tuple[object, Scorer] | None = None

    def spec(self) -> Spec:
        with self._database.reading() as connection:
            return _decoded(note(connection, "choice", {}))

    def options(self, **keywords: Any) -> Options:
        with self._database.reading() as connection:
            return Options(**note(connection, "machine", {}) | keywords)

    def choose(self, keywords: Mapping[str, Any], *, forget: bool = False) -> Options:
        """Lay options over the remembered ones, and keep them if they make a model."""
        given = {name: value for name, value in keywords.items() if value is not None}
        spec = Spec(**{name: given.pop(name) for name in SPEC_FIELDS if name in given})
        asked = self._encoded(spec)
        if "cache" in given:
            given["cache"] = str(Path(given["cache"]).expanduser().absolute())
        with self._turn:
            with self._database.reading() as connection:
                earlier = _set(note(connection, "choice", {}))
                machine = {} if forget else note(connection, "machine", {})
                number = note(connection, "model") or 0
            displaced = {name for one in asked for name in _DISPLACES.get(one, ())}
            if asked.get("model", object()) == earlier.get("model"):
                displaced = set()
            chosen = {k: v for k, v in earlier.items() if k not in displaced and not forget} | asked
            if any(chosen.get(k) != earlier.get(k) for k in SPEC_FIELDS if k not in _DECIDING):
                number = 0
            options = Options(**machine | given)
            machine |= {name: given[name] for name in _MACHINE_FIELDS if name in given}
            self._adopt(chosen, number, options, machine=machine)
        return options

    def use(self, number: int) -> None:
        with self._turn:
            with self._database.reading() as connection:
                chosen = note(connection, "choice", {})
            self._adopt(chosen, number, self.options(), strictly=True)

    def scorer(self) -> Scorer:
        """Return the model in use, which another process may have changed."""
        with self._database.reading() as connection:
            state, held = _state(connection), self._held
        if held and held[0] == state:
            return held[1]
        with self._turn:
            with self._database.reading() as connection:
                state = _state(connection)
            if not self._held or self._held[0] != state:
                self._adopt(state["choice"] or {}, state["model"] or 0, self.options())
            assert self._held
            return self._held[1]

    def model(self, number: int) -> Model:
        return self._build(self.spec(), number, self.options())[0]

    def saved(self, number: int) -> tuple[Model, int]:
        """Return a model as it was trained, and the last action on genres that it takes in."""
        spec = self.spec()
        if number or not spec.model:
            return self._build(spec, number, self.options())
        return spec.resolve(self.options()), 0

    def _adopt(
        self,
        chosen: dict[str, Any],
        number: int,
        options: Options,
        *,
        machine: dict[str, Any] | None = None,
        strictly: bool = False,
    ) -> None:
        spec = _decoded(chosen)
        with self._database.reading() as connection:
            before = _state(connection)
        try:
            model, edited = self._build(spec, number, options)
        except ModelError as error:
            if strictly or not number:
                raise
            log.warning("Going back to the first model; retraining makes a new one. %s", error)
            number, (model, edited) = 0, self._build(spec, 0, options)
        name = storable(f"retrained {number}" if number else _name(spec))
        mark = digest(_content(model), name, str(edited), *(e.identity for e in model.extractors))
        first = spec.resolve(options).genres if spec.model and number else model.genres
        listed = first if spec.model else self._own_genres(spec)
        learned = {"genres": [astuple(one) for one in model.genres if number], "edited": edited}
        with self._database.writing() as connection:
            connection.execute(
                "INSERT OR IGNORE INTO scorers (digest, name, genres, edited) VALUES (?, ?, ?, ?)",
                (mark, name, json.dumps(model.names), edited),
            )
            row = scalar(connection, "SELECT number FROM scorers WHERE digest = ?", mark)
            notes = {"choice": chosen, "model": number, "scorer": row}
            notes |= {"listed": list(map(astuple, listed)), "learned": learned}
            for key, value in (notes | ({} if machine is None else {"machine": machine})).items():
                set_note(connection, key, value)
            if row != before["scorer"]:  # The new list may spell labels in another way.
                query = "SELECT number FROM videos WHERE version OR given IS NOT NULL"
                settle(connection, column(connection, query))
            self._held = _state(connection) | {"edits": before["edits"]}, Scorer(model, row, edited)

    def _build(self, spec: Spec, number: int, options: Options) -> tuple[Model, int]:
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
        edited = max((edit.action for edit in vocabulary.edits), default=0) if genres != own else 0
        if genres != own or not spec.genres:
            spec = replace(spec, genres=genres)
        return _without_labels(spec).resolve(options), edited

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
            folder = self._models / f"given-{_content(spec.model)[:12]}"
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


def _state(connection: Connection) -> dict[str, Any]:
    """Return all in the library that the model depends on."""
    state = {key: note(connection, key) for key in ("choice", "model", "scorer", "manifest_genres")}
    return state | {"edits": column(connection, "SELECT action FROM genre_edits")}


def _name(spec: Spec) -> str:
    if spec.model:
        return str(spec.model)
    return f"descriptions of {spec.genres}" if isinstance(spec.genres, str) else "descriptions"


def _content(value: Any) -> str:
    """Return a digest of everything in a model, so that any change to it is noticed."""
    if isinstance(value, np.ndarray):
        return digest(str(value.shape), np.ascontiguousarray(value).tobytes())
    if is_dataclass(value):
        value = {one.name: getattr(value, one.name) for one in fields(value)}
    if isinstance(value, Mapping):
        return digest(*sorted(f"{key} {_content(each)}" for key, each in value.items()))
    if isinstance(value, frozenset | set):
        value = sorted(value)
    return digest(*map(_content, value)) if isinstance(value, list | tuple) else repr(value)
