"""Syncing again and again, as files arrive."""

from __future__ import annotations

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from vidgenre.errors import VidgenreError
from vidgenre.inputs.folders import is_arriving
from vidgenre.library import rounds, sync
from vidgenre.library.models import Models
from vidgenre.remote import Address

log = logging.getLogger(__name__)

SETTLE_S = 5.0


class Settling:
    """Tells a file that is still being copied by its changing between two looks.

    Its own dates cannot tell: a copy may keep them, and a file server has its own clock.
    """

    def __init__(self, settle_s: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._settle_s, self._clock = settle_s, clock
        self._seen: dict[str, tuple[str, float]] = {}

    def __call__(self, place: str, version: str) -> bool:
        if self._seen.get(place, ("",))[0] != version:
            self._seen[place] = version, self._clock()
        elif self._clock() - self._seen[place][1] >= self._settle_s:
            del self._seen[place]
            return True
        return False


def remember(libraries: Sequence[Models], keywords: Mapping[str, Any]) -> None:
    for models, own in rounds.with_options(libraries, keywords):
        settings = models.settings()
        if not models.database.exists or settings.under(own, models.folder) != settings:
            sync.choose(models, own)


def watch(
    libraries: Callable[[], Sequence[Models]],
    keywords: Mapping[str, Any],
    interval_s: float,
    settle_s: float,
    stop: threading.Event,
) -> Iterator[rounds.Round]:
    """Sync some of one collection's libraries until told to stop. Yield each round's, by facet."""
    passing = {name: keywords.get(name) for name in ("progress", "workers", "scheduler")}
    collection = libraries()[0].database.collection
    source, state = collection.source, collection.facet.root
    settling, troubles = defaultdict[str, Settling](lambda: Settling(settle_s)), set[str]()
    while not stop.is_set():
        found, told, troubles = rounds.Round(), troubles, set()
        for models in libraries():
            facet = models.database.collection.facet.name
            try:
                found[facet] = rounds.sync_one(models, passing, stop, settling[facet])
            except VidgenreError as error:  # An unmounted disk, or a file that is being saved.
                if str(error) not in told | troubles:
                    log.warning("%s Still watching.", error)
                troubles.add(str(error))
        if found:
            yield found
        if any(changes.unsettled for changes in found.values()):
            stop.wait(settle_s)
        elif isinstance(source, Address):
            stop.wait(interval_s)
        else:
            _await_change(source, state, interval_s, stop)


def _await_change(source: Path, state: Path, interval_s: float, stop: threading.Event) -> None:
    """Wait for the system to report a change, but not for ever: a network share reports none."""
    import watchfiles

    try:
        events = watchfiles.watch(
            source if source.is_dir() else source.parent,
            watch_filter=lambda _, path: (
                not (Path(path).is_relative_to(state) or is_arriving(path))
            ),
            recursive=source.is_dir(),
            rust_timeout=max(1, int(interval_s * 1000)),
            yield_on_timeout=True,
            stop_event=stop,
            ignore_permission_denied=True,
        )
        next(events, None)
        events.close()
    except (OSError, RuntimeError):  # The folder is gone, or has more below it than can be watched.
        stop.wait(interval_s)
