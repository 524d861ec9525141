"""A library as the service holds it: with its queue, its retraining and its background sync."""

from __future__ import annotations

import logging
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from vidgenre.extraction import Options
from vidgenre.library import Library, Record
from vidgenre.library.review_queue import ReviewQueue
from vidgenre.model import Model
from vidgenre.model.spec import Spec
from vidgenre.service.answers import refusal
from vidgenre.service.review.background_sync import BackgroundSync
from vidgenre.service.review.groups import Groups
from vidgenre.service.review.previews import Previews
from vidgenre.service.review.retraining import Retrainer

log = logging.getLogger(__name__)


class ServedLibrary:
    """Making one checks the collection. `load_model` and then `start` make it usable.

    Attributes:
        options: those given, over those that the library remembers.
    """

    def __init__(self, collection: str | Path, state: Path | None, options: Options) -> None:
        self.library = library = Library(collection, state)
        usual = vars(Options())
        self._given = {name: value for name, value in vars(options).items() if value != usual[name]}
        self.options = library.options(**self._given) if library.exists else options
        self.queue = ReviewQueue(library)
        self.previews = Previews(self.options.time_limit_s)
        self.retrainer = Retrainer(library, self.model_changed)
        self.groups = Groups(library)
        self.sync = BackgroundSync(library, self._follow_model, self.groups.renew)
        self._use_model: Callable[[Model], None] = lambda _: None
        self._suspects = lru_cache(1)(self._find_suspects)
        log.info("Labels and retrained models are kept in %s.", library.folder)

    def load_model(self, spec: Spec) -> Model:
        """Lay the options over the remembered ones, as `sync` does, and return their model."""
        self.library.choose(**vars(spec), **self._given)
        return self.library.model()

    def start(self, use_model: Callable[[Model], None]) -> None:
        """Begin to read the collection. `use_model` is told of the model whenever it changes."""
        self._use_model = use_model
        self.previews.start()
        self.sync.start()

    def close(self) -> None:
        self.sync.close()
        self.previews.close()
        self.library.close()

    def model_changed(self) -> None:
        self._follow_model()
        self.sync.rescore()

    def records(self, numbers: list[int]) -> list[Record]:
        """Return these videos' records, or refuse the request."""
        found = self.library.records(numbers)
        if len(found) < len(numbers):
            raise refusal(404, "This collection has no such video. Reload the page.")
        return found

    def suspects(self) -> list[int]:
        """Return the doubted labels that nobody has looked at again."""
        return self._suspects(self.library.revision())

    def _find_suspects(self, _revision: int) -> list[int]:
        doubted = self.library.records(self.retrainer.held_out().suspects)
        return [one.number for one in doubted if one.by == "person" and not one.checked]

    def _follow_model(self) -> None:
        self._use_model(self.library.model())
