"""Syncing again and again, as files arrive."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from vidgenre.errors import VidgenreError
from vidgenre.inputs.folders import is_arriving
from vidgenre.library import asking, sync
from vidgenre.library.entries import Changes
from vidgenre.library.models import Models

log = logging.getLogger(__name__)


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


def watch(
    models: Models,
    keywords: Mapping[str, Any],
    interval_s: float,
    settle_s: float,
    stop: threading.Event,
) -> Iterator[Changes]:
    """Remember the options at once. Then yield what each sync finds, until told to stop."""
    passing = {name: keywords.get(name) for name in ("progress", "workers", "scheduler")}
    settings = models.settings()
    if not models.database.exists or settings.under(keywords, models.folder) != settings:
        sync.choose(models, keywords)
    return _rounds(models, passing, interval_s, settle_s, stop)


def _rounds(
    models: Models,
    keywords: Mapping[str, Any],
    interval_s: float,
    settle_s: float,
    stop: threading.Event,
) -> Iterator[Changes]:
    source, state = models.database.collection.source, models.database.folder
    settling, trouble = Settling(settle_s), None
    while not stop.is_set():
        try:
            changes, trouble = sync.sync(models, keywords, stop, settling), None
        except VidgenreError as error:  # An unmounted disk, or a file that is being saved.
            if trouble != str(error):
                log.warning("%s Still watching.", error)
            changes, trouble = Changes(), str(error)
        else:
            changes.asked = asking.ask_within_budget(models, keywords, stop)
            yield changes
        if changes.unsettled:
            stop.wait(settle_s)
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
