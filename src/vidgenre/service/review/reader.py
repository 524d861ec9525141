"""The collection's features: extracted in the background, and fetched from the cache at need."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Sequence
from functools import lru_cache

from vidgenre.extraction import Extracted, Lanes, Options
from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.model import Model
from vidgenre.service.review.catalogue import Catalogue
from vidgenre.store.feature_cache import Cache

log = logging.getLogger(__name__)

# About 30 kB each, so memory does not follow the collection's size.
_KEPT = 4000


class Reader:
    """Reads every video once, in an order that makes each beginning a fair sample.

    Attributes:
        readable: the videos read so far. It only grows.
        failed: why each of the others cannot be read.
        error: why reading stopped early, if it did.
    """

    def __init__(self, catalogue: Catalogue, options: Options) -> None:
        self.readable: list[int] = []
        self.failed: dict[int, str] = {}
        self.error: str | None = None
        self._catalogue, self._known = catalogue, set[int]()
        self._extractors: Sequence[Extractor] = ()
        cache = Cache.of_videos(options.cache)
        # The page's own lanes, which find everything cached, never wait behind a decode.
        self._behind, self._in_front = (
            Lanes(cache, options.device, options.time_limit_s) for _ in range(2)
        )
        self._stopped = threading.Event()
        self._fetch = lru_cache(_KEPT)(self._extract)

    @property
    def done(self) -> int:
        return len(self.readable) + len(self.failed)

    @property
    def finished(self) -> bool:
        return self.done == len(self._catalogue) or self.error is not None

    def start(self, extractors: Sequence[Extractor], on_read: Callable[[], None]) -> None:
        self._extractors = extractors
        threading.Thread(target=self._read_all, args=(on_read,), daemon=True).start()

    def get(self, number: int, model: Model) -> Extracted | None:
        """Return what a model needs of a video; None if it is unreadable or not read yet."""
        if number not in self._known:
            return None
        one = self._fetch(number, tuple(model.extractors))
        return None if one.status == "failed" else one

    def close(self) -> None:
        self._stopped.set()
        self._behind.close()
        self._in_front.close()

    def _extract(self, number: int, extractors: tuple[Extractor, ...]) -> Extracted:
        return self._in_front.extract(self._catalogue[number].example.video, extractors)

    def _read_all(self, on_read: Callable[[], None]) -> None:
        numbers = sorted(self._catalogue)
        videos = (self._catalogue[number].example.video for number in numbers)
        try:
            results = self._behind.extract_all(videos, self._extractors)
            for number, one in zip(numbers, results, strict=True):
                if self._stopped.is_set():
                    return
                if one.status == "failed":
                    self.failed[number] = one.error or ""
                else:
                    self._known.add(number)
                    self.readable.append(number)
                on_read()
        except Exception as error:  # Such as a full disk. What has been read stays usable.
            if not self._stopped.is_set():
                log.warning("Reading the collection stopped: %s", error)
                self.error = str(error)
                on_read()
