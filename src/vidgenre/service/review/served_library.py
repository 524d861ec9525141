"""A library as the service holds it: with its queue, its retraining and its background sync."""

from __future__ import annotations

import logging
import threading
from dataclasses import asdict
from pathlib import Path
from typing import Any

from vidgenre.errors import InputError, VidgenreError
from vidgenre.extraction import Extracted, Options
from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.library import Library, Record, answers, facet_options, retrained, sync, uploads
from vidgenre.library.facets import did_you_mean, facet_name
from vidgenre.library.genres import Vocabulary
from vidgenre.library.models import genre_mapping
from vidgenre.library.review_queue import ReviewQueue
from vidgenre.library.scorer import Scorer
from vidgenre.model import Model
from vidgenre.model.spec import Spec
from vidgenre.records import Genre
from vidgenre.results import Prediction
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
        scorer: the model in use. No request waits while the next one is being made.
        facets: all the collection's libraries by name, with this one. The one that was made first
            loads, starts and closes the others.
    """

    scorer: Scorer

    def __init__(
        self,
        collection: str | Path,
        state: Path | None,
        options: Options,
        facet: str | None = None,
        first: ServedLibrary | None = None,
    ) -> None:
        self.library = library = Library(collection, state, facet)
        self._is_named = facet is not None
        usual = vars(Options())
        self._given = {name: value for name, value in vars(options).items() if value != usual[name]}
        self.options = library.options(**self._given)
        self.queue = ReviewQueue(library)
        self.previews: Previews = first.previews if first else Previews(self.options.time_limit_s)
        self._reading: threading.Lock = first._reading if first else threading.Lock()
        self.retrainer = Retrainer(library, self.model_changed)
        self.groups = Groups(library)
        self.sync = BackgroundSync(
            library,
            self._follow_model,
            self.groups.renew,
            self.retrainer.start_if_due,
            self._reading,
        )
        self.facets: dict[str, ServedLibrary] = first.facets if first else {}
        self.facets[library.facet] = self
        self._others: list[ServedLibrary] = []
        if not first:
            log.info("Labels and retrained models are kept in %s.", library.folder)
            names = {*library.database.collection.facet.existing()} - {library.facet}
            self._others = [ServedLibrary(collection, state, options, x, self) for x in names]

    def facet(self, typed: str) -> ServedLibrary:
        if (name := facet_name(typed)) not in self.facets:
            raise InputError(
                f"No facet {name!r} is served.{did_you_mean(name, sorted(self.facets))} "
                "One that is new is served after a restart."
            )
        return self.facets[name]

    def load_model(self, spec: Spec, learning: bool | None = None) -> Model:
        """Lay the options over the remembered ones, as `sync` does, and return their model."""
        keywords = vars(spec) | self._given | {"learning": learning}
        if not self._is_named:
            facet_options.check_shared(self.library.database, keywords)
        sync.choose(self.library.models, keywords)
        self._follow_model()
        for other in self._others:
            library = other.library
            shared = {} if self._is_named else facet_options.for_another(library.database, keywords)
            try:
                sync.choose(library.models, shared)
                other._follow_model()
            except VidgenreError as error:
                log.warning("The facet %r is not served. %s", library.facet, error)
                del self.facets[library.facet]
        return self.scorer.model

    def start(self) -> None:
        """Begin to read the collection."""
        self.previews.start()
        for one in self.facets.values():
            one.sync.start()

    def close(self) -> None:
        for one in (self, *self._others):
            one.sync.close()
            one.library.close()
        self.previews.close()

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
        """Return the collection's doubted labels, without those that a site's feedback gave."""
        with self.library.database.reading() as connection:
            doubted = retrained.suspects(connection, self.scorer.retrained)
            return list(filter(answers.read(connection, doubted).__contains__, doubted))

    def genres(self) -> list[Genre]:
        """Return the genres that an upload can get."""
        with self.library.database.reading() as connection:
            return Vocabulary(connection).genres(self.scorer.genres)

    def extractors(self) -> list[Extractor]:
        """Return what training may read of an upload, beyond what the model in use does."""
        spec = self.library.spec()
        return [] if spec.model else [*spec.chosen_recipe().extractors.values()]

    def answer(self, scorer: Scorer, record: Prediction, keep: Extracted | None) -> dict[str, Any]:
        """Return an upload's record in today's genres, and keep its features if they are given."""
        database = self.library.database
        with database.writing() if keep else database.reading() as connection:
            kept = {"answer": uploads.keep_answer(connection, keep)} if keep else {}
            return asdict(genre_mapping(connection, scorer).answer(record)) | kept

    def _follow_model(self) -> None:
        self.scorer = self.library.models.in_use()
