"""Retraining in the background, and choosing among the models that it has made."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

import vidgenre
from vidgenre.errors import InputError, ModelError, VidgenreError
from vidgenre.library import Library, Record
from vidgenre.library.review_comparison import (
    LEAST_FAIR_VIDEOS,
    Comparison,
    HeldOut,
    compare,
    fair_sample,
)
from vidgenre.model import save
from vidgenre.records import Example, Genre
from vidgenre.service.answers import refusal

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ModelEntry:
    """A model. Number 0 is the one that the options chose, and the others follow `earlier`.

    Attributes:
        comparison: with `earlier`, on a random sample of the collection; null if it is too small.
        sample: how many labelled videos that sample had.
        withheld: why it did not replace `earlier` by itself.
        action: the last action that it took in.
    """

    number: int
    folder: str | None
    labels: int
    made: str | None = None
    earlier: int | None = None
    comparison: Comparison | None = None
    sample: int | None = None
    withheld: Literal["worse", "unmeasured"] | None = None
    action: int | None = None


_ENTRY = TypeAdapter(ModelEntry)


@dataclass(frozen=True)
class Step:
    """How far retraining has come."""

    stage: str
    done: int
    total: int


class Retrainer:
    """Makes a library's models, one at a time. No saved model is ever replaced.

    Attributes:
        step: None unless retraining is under way.
        ended: how many retrainings have ended since the service started.
        error: why the last one failed.
    """

    def __init__(self, library: Library, on_switch: Callable[[], None]) -> None:
        self._library, self._on_switch, self._lock = library, on_switch, threading.Lock()
        self._held_out = lru_cache(1)(partial(_held_out, library))
        # The library makes a new `Model` whenever its genres change.
        self._renamed = lru_cache(1)(lambda _model: library.renamed(library.model_number))
        self._given_labels = lru_cache(1)(lambda _folder: sum(library.model(0).examples))
        self.step: Step | None = None
        self.ended = 0
        self.error: str | None = None

    def models(self) -> list[ModelEntry]:
        given, folder = self._library.spec().model, self._library.folder / "models"
        first = ModelEntry(0, str(given), self._given_labels(given)) if given else None
        return [first or ModelEntry(0, None, 0)] + [
            _ENTRY.validate_python(result | {"number": n, "folder": str(folder / str(n))})
            for n, result in self._library.retrained().items()
        ]

    def fair_scores(self, records: Sequence[Record]) -> list[dict[str, float] | None]:
        """Return what the model in use says of videos, each by a fit that had not learned it."""
        held_out = self.held_out()
        renamed = self._renamed(self._library.model()) if held_out.scores else {}
        return [held_out.fair_scores(one, renamed) for one in records]

    def held_out(self) -> HeldOut:
        """Return what cross-validation said of the training videos of the model in use."""
        return self._held_out(self._library.model_number)

    def use(self, number: int) -> None:
        """Go back, or forward again, to a model."""
        with self._lock:
            self._check_idle()
            if number and number not in self._library.retrained():
                raise refusal(404, f"There is no model {number}.")
            self._switch(number)
            self.error = None

    def start(self) -> None:
        with self._lock:
            self._check_idle()
            self.step, self.error = Step("Preparing", 0, 1), None
        threading.Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        try:
            self._retrain()
        except Exception as error:  # The page must hear of any end, or it would wait for ever.
            unexpected = not isinstance(error, VidgenreError)
            log.warning("Retraining failed: %s", error, exc_info=unexpected)
            self.error = str(error) or type(error).__name__
        finally:
            self.ended += 1
            self.step = None

    def _retrain(self) -> None:
        library = self._library
        action = next((one.number for one in library.history(limit=1)), 0)
        labelled = [one for one in library.iter_records(by="person") if one.genres]
        sample, examples = fair_sample(library, labelled), library.examples()
        done = self._train(examples)
        after = HeldOut.of(done.model.names, done.evaluation, labelled)
        method = done.evaluation.method if done.evaluation else ""
        on = partial(compare, self._present_scores(labelled), after, labelled, method=method)
        fair = on(sample)
        measured = fair if fair and fair.videos >= LEAST_FAIR_VIDEOS else None
        # Labels that were not drawn at random give no figure, but a loss on them is a warning.
        check = measured or on(after.scores)
        withheld = "unmeasured" if not measured and library.spec().model else None
        result = {
            "labels": len(examples) - len(done.failed),
            "made": datetime.now(UTC).isoformat(timespec="seconds"),
            "earlier": library.model_number,
            "comparison": measured and asdict(measured),
            "sample": fair.videos if fair else 0,
            "withheld": "worse" if check and check.is_worse else withheld,
            "action": action,
        }

        def write(folder: Path) -> None:
            save(done.model, folder)
            after.save(folder)

        number = library.add_model(write, result)
        if not result["withheld"]:
            self._switch(number)

    def _train(self, examples: Sequence[Example]) -> vidgenre.Training:
        """Learn from every label, on top of the model that the options chose."""
        library = self._library
        if not examples:
            raise InputError("There is no label to learn from. Label some videos first.")
        names = library.renamed(0)
        used = {*names.values(), *chain.from_iterable(one.genres for one in examples)}
        # A genre that was added, and has neither a label nor a description, may be a slip.
        genres: list[Genre] = [g for g in library.genres() if g.name in used or g.description]
        spec = replace(library.spec(), genres=genres)
        options = library.options(progress=self._advance)
        renamed = {old: new for old, new in names.items() if spec.model and new}
        return vidgenre.train(library, renamed=renamed, **vars(spec), **vars(options))

    def _present_scores(self, records: Sequence[Record]) -> dict[int, dict[str, float] | None]:
        numbers = [one.number for one in records]
        self._library.refresh(numbers)
        now = self._library.records(numbers)
        found = zip((one.number for one in now), self.fair_scores(now), strict=True)
        return dict.fromkeys(numbers) | dict(found)

    def _switch(self, number: int) -> None:
        self._library.use_model(number)
        self._on_switch()

    def _advance(self, stage: str, done: int, total: int) -> None:
        self.step = Step(stage, done, total)

    def _check_idle(self) -> None:
        if self.step:
            raise refusal(409, "Retraining is under way. Wait until it ends.")


def _held_out(library: Library, model: int) -> HeldOut:
    try:
        return HeldOut.load(library, model)
    except ModelError as error:
        log.warning("Suspect labels cannot be shown until the next retraining. %s", error)
        return HeldOut()
