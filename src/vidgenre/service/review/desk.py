"""One collection under review: its labels, features, models and queue, wired together."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from vidgenre.extraction import Options
from vidgenre.inputs import read_videos
from vidgenre.model import Model
from vidgenre.model.spec import Spec
from vidgenre.service.review.catalogue import opened_store, read_catalogue, usual_folder
from vidgenre.service.review.frames import Frames
from vidgenre.service.review.labels import Labels
from vidgenre.service.review.models import Models
from vidgenre.service.review.ranking import Ranking
from vidgenre.service.review.reader import Reader

log = logging.getLogger(__name__)


class Desk:
    """Making one checks the collection and its store. `prepare` and then `start` make it usable."""

    models: Models

    def __init__(
        self,
        collection: str | Path,
        folder: Path | None,
        options: Options,
        on_model: Callable[[Model], None],
    ) -> None:
        self.source = _real(collection)
        self.catalogue = read_catalogue(self.source)
        self.numbers = {entry.key: number for number, entry in self.catalogue.items()}
        self._folder = (folder or usual_folder(self.source)).absolute()
        self._options, self._on_model = options, on_model
        with ExitStack() as stack:
            self._store = stack.enter_context(opened_store(self._folder, self.source))
            self.labels = Labels(self.catalogue, self._store)
            self.reader = stack.enter_context(closing(Reader(self.catalogue, options)))
            self.frames = stack.enter_context(closing(Frames(options.time_limit_s)))
            self.ranking = Ranking(self.reader, self.labels, lambda: self.models.current.model)
            stack.callback(self.ranking.close)
            self.close = stack.pop_all().close
        log.info("Labels and retrained models are kept in %s.", self._folder)

    def prepare(self, spec: Spec) -> Model:
        """Load the model that the review continues with, and return it."""
        examples = [entry.example for entry in self.catalogue.values()]
        self.models = Models(
            spec, examples, self._store, self._folder, self._options, self._changed
        )
        self.labels.offer([*self.models.first.genres, *self.models.current.model.genres])
        return self.models.current.model

    def start(self) -> None:
        """Begin to read the collection and to order the queue."""
        extractors = [
            *self.models.recipe.extractors.values(),
            *self.models.current.model.extractors,
        ]
        self.frames.start()
        self.ranking.start()
        self.reader.start(list(dict.fromkeys(extractors)), self.ranking.wake)

    def retrain(self) -> None:
        examples = {self.catalogue[n].key: one for n, one in self.labels.examples().items()}
        self.models.retrain(examples, self.labels.genres())

    def suspects(self) -> list[int]:
        """Return the doubted labels that nobody has looked at again."""
        doubted = (self.numbers[key] for key in self.models.current.suspects if key in self.numbers)
        return [n for n in doubted if self.labels.of(n) and not self.labels.is_checked(n)]

    def _changed(self, model: Model) -> None:
        self.labels.offer(model.genres)
        self._on_model(model)
        self.ranking.wake()


def _real(collection: str | Path) -> Path:
    """Spell a path one way. A linked manifest stays where it is, as its paths start there."""
    path = Path(collection)
    if not collection or not os.path.exists(path):  # noqa: PTH110 (Path.exists may raise)
        read_videos([collection])  # It words the error.
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name
