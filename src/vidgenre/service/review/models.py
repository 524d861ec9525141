"""The models of a review: the one that it began with, and one for each retraining."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from vidgenre.errors import ModelError, VidgenreError
from vidgenre.extraction import Options
from vidgenre.model import Model
from vidgenre.model.spec import Spec
from vidgenre.records import Example, Genre
from vidgenre.service.answers import refusal
from vidgenre.service.review.retraining import Comparison, Trained, retrain
from vidgenre.service.review.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Version:
    """A model. Number 0 is the one that the options chose, and the others follow `earlier`."""

    number: int
    folder: str | None
    labels: int
    made: str | None = None
    earlier: int | None = None
    comparison: Comparison | None = None


@dataclass(frozen=True)
class Step:
    """How far retraining has come."""

    stage: str
    done: int
    total: int


class Models:
    """Holds the model in use, and retrains in the background. No saved model is ever replaced.

    Attributes:
        recipe: all the channels that retraining uses; a model with no labels holds only some.
        step: None unless retraining is under way.
        error: why the last retraining failed.
    """

    def __init__(
        self,
        spec: Spec,
        examples: Sequence[Example],
        store: Store,
        folder: Path,
        options: Options,
        on_change: Callable[[Model], None],
    ) -> None:
        self._store, self._folder, self._on_change = store, folder / "models", on_change
        self._options = replace(options, progress=self._advance)
        self._turn = threading.Lock()
        self.step: Step | None = None
        self.error: str | None = None

        earlier = Spec(**store.note("choice") or {})
        if spec == Spec() and earlier != spec:
            spec = earlier
            given = (f"--{name} {value}" for name, value in asdict(spec).items() if value)
            log.info("Continuing with %s.", " ".join(given))
        own = sorted({name for example in examples for name in example.genres})
        unnamed = not (spec.model or spec.genres) and len(own) > 1
        self.first = first = (replace(spec, genres=own) if unnamed else spec).resolve(options)
        if spec.model:
            self.recipe = first.recipe.only(first.recipe.channels.keys() - first.muted)
        else:
            self.recipe = spec.chosen_recipe().fitted_to([e.video for e in examples], options)

        self.versions = {
            0: Version(0, str(spec.model) if spec.model else None, sum(first.examples))
        }
        self.versions |= {n: self._version(n, result) for n, result in store.models().items()}
        # Other options ask for another model; the same ones take up where the last run stopped.
        number = (store.note("model") or 0) if spec.anchored() == earlier else 0
        self.number, self.current = self._resumed(number)
        store.set_note("model", self.number)
        store.set_note("choice", asdict(spec.anchored()))

    def use(self, number: int) -> None:
        """Go back, or forward again, to a model."""
        with self._turn:
            self._check_idle()
            if number not in self.versions:
                raise refusal(404, f"There is no model {number}.")
            self._switch(number, self._load(number))

    def retrain(self, examples: Mapping[str, Example], genres: Sequence[Genre]) -> None:
        """Begin to learn from examples by key, and use the new model once it is saved."""
        with self._turn:
            self._check_idle()
            self.step, self.error = Step("Preparing", 0, 1), None
        threading.Thread(target=self._retrain, args=(examples, genres), daemon=True).start()

    def _retrain(self, examples: Mapping[str, Example], genres: Sequence[Genre]) -> None:
        try:
            trained, comparison = retrain(
                examples, genres, self.recipe, self.current, self._options
            )
            number = max(self.versions) + 1
            while (self._folder / str(number)).exists():
                number += 1
            trained.save(self._folder / str(number))
            result = {
                "labels": len(trained.held_out),
                "made": datetime.now(UTC).isoformat(timespec="seconds"),
                "earlier": self.number,
                "comparison": asdict(comparison) if comparison else None,
            }
            self._store.add_model(number, result)
            self.versions = self.versions | {number: self._version(number, result)}
            self._switch(number, trained)
        except Exception as error:  # The page must hear of any end, or it would wait for ever.
            log.warning(
                "Retraining failed: %s", error, exc_info=not isinstance(error, VidgenreError)
            )
            self.error = str(error) or type(error).__name__
        finally:
            self.step = None

    def _switch(self, number: int, trained: Trained) -> None:
        self._store.set_note("model", number)
        self.current, self.number = trained, number
        self._on_change(trained.model)

    def _resumed(self, number: int) -> tuple[int, Trained]:
        try:
            return number, self._load(number)
        except ModelError as error:
            log.warning("Starting with the first model; Retrain makes a new one. %s", error)
            return 0, Trained(self.first)

    def _load(self, number: int) -> Trained:
        return Trained.load(self._folder / str(number)) if number else Trained(self.first)

    def _version(self, number: int, result: dict[str, Any]) -> Version:
        place = {"number": number, "folder": None}
        version = TypeAdapter(Version).validate_python(result | place)
        return replace(version, folder=str(self._folder / str(number)))

    def _advance(self, stage: str, done: int, total: int) -> None:
        self.step = Step(stage, done, total)

    def _check_idle(self) -> None:
        if self.step:
            raise refusal(409, "Retraining is under way. Wait until it ends.")
