"""Syncing again and again, as files arrive."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from vidgenre.errors import InputError
from vidgenre.library.entries import Changes
from vidgenre.library.scanning import IsSettled

log = logging.getLogger(__name__)


class Settling:
    """Tells a file that is still being copied by its changing between two looks.

    Its own dates cannot tell: a copy may keep them, and a file server has its own clock.
    """

    def __init__(self, settle_s: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._settle_s, self._clock = settle_s, clock
        self._seen: dict[str, tuple[str, float]] = {}

    def __call__(self, key: str, stamp: str) -> bool:
        if self._seen.get(key, ("",))[0] != stamp:
            self._seen[key] = stamp, self._clock()
        elif self._clock() - self._seen[key][1] >= self._settle_s:
            del self._seen[key]
            return True
        return False


def watch(
    sync: Callable[[IsSettled], Changes],
    source: Path,
    state: Path,
    interval_s: float,
    settle_s: float,
    stop: threading.Event,
) -> Iterator[Changes]:
    """Yield what each sync finds, until told to stop."""
    settling, trouble = Settling(settle_s), None
    while not stop.is_set():
        try:
            changes, trouble = sync(settling), None
        except InputError as error:  # An unmounted disk, or a manifest that is being saved.
            if trouble != str(error):
                log.warning("%s Still watching.", error)
            changes, trouble = Changes(), str(error)
        else:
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
            watch_filter=lambda _, path: not Path(path).is_relative_to(state),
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
