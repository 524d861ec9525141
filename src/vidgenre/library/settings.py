"""The options that a library remembers."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Mapping
from dataclasses import astuple, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from vidgenre.errors import InputError
from vidgenre.extraction import Options
from vidgenre.learn.threshold_choice import NEVER
from vidgenre.model import Model, save
from vidgenre.model.recipes import Recipe, recipe_from_data
from vidgenre.model.spec import VOCABULARY_FIELDS, Spec
from vidgenre.records import Genre
from vidgenre.store.files import digest

SPEC_FIELDS = tuple(one.name for one in fields(Spec))
SERIES = ("uploaders", "folders", "none")
# A cluster is not remembered: it may be gone by the next night.
_MACHINE_FIELDS = ("cache", "device", "time_limit_s")
_OWN_FIELDS = ("series", "timeline", "exports", "learning", "precision", "llm")
# An option, and the remembered ones that cannot stand beside it.
_DISPLACES = {
    "model": ("genres", "recipe", "effort", "detectors", "use", *VOCABULARY_FIELDS),
    "genres": ("model",),
    "recipe": ("effort",),
    "effort": ("recipe",),
}
# These apply to whichever model is in use. A change to any other leaves a retrained one behind.
_DECIDING = ("several", "threshold", "columns")


@dataclass(frozen=True)
class Settings:
    """
    Attributes:
        chosen, machine: the fields of `Spec` and of `Options` that were given, as JSON.
        exports: the options of each target that `vidgenre sync` exports to.
        learning: whether new labels lead to a retraining.
        precision: the share of the accepted answers that should be right; 0 if none is asked for.
        llm: the `url`, `model`, `send` and daily `count` of the language model that a sync asks.
        model: the retrained model that is wanted; 0 for the one that `chosen` stands for.
    """

    chosen: dict[str, Any] = field(default_factory=dict)
    machine: dict[str, Any] = field(default_factory=dict)
    series: str = "uploaders"
    timeline: bool = False
    exports: dict[str, dict[str, Any]] = field(default_factory=dict)
    learning: bool = True
    precision: float = 0.0
    llm: dict[str, Any] = field(default_factory=dict)
    model: int = 0

    def __post_init__(self) -> None:
        if self.series not in SERIES:
            raise InputError(f"--series takes {', '.join(SERIES)}; not {self.series!r}.")
        if not 0 <= self.precision < 1:
            raise InputError(f"--precision must be under 1, such as 0.9; not {self.precision:g}.")

    @property
    def basis(self) -> str:
        """Stand for the options that a retrained model depends on."""
        chosen = {name: value for name, value in self.chosen.items() if name not in _DECIDING}
        return digest(json.dumps(chosen, sort_keys=True))[:12]

    def spec(self) -> Spec:
        values = dict(self.chosen)
        if isinstance(values.get("genres"), list):
            values["genres"] = [Genre(*one) for one in values["genres"]]
        if isinstance(recipe := values.get("recipe"), dict):
            values["recipe"] = recipe_from_data(recipe["name"], recipe["tables"])
        return Spec(**values)

    def options(self, keywords: Mapping[str, Any]) -> Options:
        """Return the remembered options of the machine, under those among the keywords."""
        others = (*SPEC_FIELDS, *_OWN_FIELDS, "forget")
        given = {k: value for k, value in keywords.items() if value is not None and k not in others}
        return Options(**self.machine | given)

    def under(self, keywords: Mapping[str, Any], models: Path) -> Settings:
        """Lay keywords over these settings, or with `forget` over none. None is "not given".

        A model that is given as an object is saved in the folder `models`.
        """
        given = {name: value for name, value in keywords.items() if value is not None}
        kept = Settings() if given.get("forget") else self
        asked = _as_json({name: given[name] for name in SPEC_FIELDS if name in given}, models)
        new = [name for name in asked if asked[name] != kept.chosen.get(name)]
        dropped = {other for name in new for other in _DISPLACES.get(name, ())}
        Spec(threshold=given.get("threshold")).check_precision(given.get("precision", 0))
        if given.get("precision"):
            dropped.add("threshold")
        elif "threshold" in given:
            given["precision"] = 0.0
        chosen = {k: value for k, value in kept.chosen.items() if k not in dropped} | asked
        # `--depth 0` and `--branch ""` take a remembered cut back.
        chosen = {k: value for k, value in chosen.items() if value or k not in VOCABULARY_FIELDS}
        same = replace(self, chosen=chosen).basis == self.basis
        if "cache" in given:
            given["cache"] = str(Path(given["cache"]).expanduser().absolute())
        return replace(
            kept,
            chosen=chosen,
            machine=kept.machine | {k: given[k] for k in _MACHINE_FIELDS if k in given},
            model=self.model if same else 0,
            **{name: given[name] for name in _OWN_FIELDS if name in given},
        )


@dataclass(frozen=True)
class Threshold:
    """The threshold that was chosen for `Settings.precision`. Over 1, nothing is accepted.

    Attributes:
        scorer, sample, said: the model, the number of random labels, and their digest.
    """

    accept: float = NEVER
    precision: float = 0.0
    scorer: int = 0
    sample: int = 0
    said: str = ""

    def applied_to(self, model: Model) -> Model:
        own = replace(model.thresholds, accept=self.accept, precision=self.precision, share=0.0)
        return replace(model, thresholds=own)


def _as_json(given: dict[str, Any], models: Path) -> dict[str, Any]:
    spec = Spec(**given)
    values = {name: value for name, value in vars(spec.anchored()).items() if name in given}
    if isinstance(spec.model, Model):
        values["model"] = _kept(spec.model, models)
        if spec.model.muted and not spec.use:
            values["use"] = [n for n in spec.model.recipe.channels if n not in spec.model.muted]
    if isinstance(spec.recipe, Recipe):
        values["recipe"] = {"name": spec.recipe.name, "tables": spec.recipe.to_data()}
    if not isinstance(spec.genres, str | Path | None):
        spec.check_vocabulary_options()
        values["genres"] = list(map(astuple, spec.listed_genres()))
    if not isinstance(spec.use, str | None):
        values["use"] = list(spec.use)
    return dict(json.loads(json.dumps(values, default=str)))


def _kept(model: Model, models: Path) -> Path:
    """Save a model under a name that tells it from any other."""
    with tempfile.TemporaryDirectory() as draft:
        save(model, draft)
        folder = models / f"given-{digest(Path(draft, 'model.json').read_bytes())[:12]}"
    save(model, folder)
    return folder
