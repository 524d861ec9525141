"""Keeping a library up with its collection while it is served."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable

from vidgenre.errors import VidgenreError
from vidgenre.library import Library, sync
from vidgenre.library.watching import Settling
from vidgenre.remote import is_address

log = logging.getLogger(__name__)

_STOP_WITHIN_S, _SETTLE_S = 5, 3
# Looking for changed files takes at most a twentieth of the time, however many there are.
_SHORTEST_REST_S, _REST_A_SECOND = 2.0, 20
# A server has a rate limit to share with its other clients, or charges for each listing.
_SHORTEST_REMOTE_REST_S = 60.0


class BackgroundSync:
    """Syncs at once and then now and again, and renews the answers after this service's changes.

    `on_answers` is called once the model's answers have changed, and not for a mere label.
    `on_rest` is called after each round of that, about once a second. A collection's facets
    share the lock `reading`, so that one reads a new video and the others find it in the cache.

    Attributes:
        error: why the last run stopped early, if it did.
    """

    def __init__(
        self,
        library: Library,
        follow_model: Callable[[], None],
        on_answers: Callable[[], None],
        on_rest: Callable[[], None],
        reading: threading.Lock,
    ) -> None:
        self.error: str | None = None
        self._library, self._follow_model, self._on_answers = library, follow_model, on_answers
        self._on_rest, self._reading = on_rest, reading
        self._scan_due, self._rescore_due, self._working = True, False, False
        self._next_look_s, self._settling = 0.0, Settling(_SETTLE_S)
        self._woken, self._stop = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._keep_up, daemon=True)

    @property
    def busy(self) -> bool:
        return self._scan_due or self._rescore_due or self._working

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._stop.set()
        self._woken.set()
        if self._thread.is_alive():
            self._thread.join(_STOP_WITHIN_S)

    def rescore(self) -> None:
        """Have the stale answers renewed."""
        self._rescore_due = True
        self._woken.set()

    def _keep_up(self) -> None:
        while not self._stop.is_set():
            self._woken.clear()
            try:
                self._step()
                if not self._stop.is_set():
                    self._on_rest()
            except Exception as error:  # Such as a full disk. What has been read stays usable.
                if str(error) != self.error and not self._stop.is_set():
                    unexpected = not isinstance(error, VidgenreError)
                    log.warning("Reading the collection stopped: %s", error, exc_info=unexpected)
                self.error = str(error)
            self._working = False
            self._woken.wait(1)

    def _step(self) -> None:
        is_due = self._scan_due or time.monotonic() >= self._next_look_s
        may_look = is_due and self._reading.acquire(blocking=False)
        try:
            self._work(may_look)
        finally:
            if may_look:
                self._reading.release()

    def _work(self, may_look: bool) -> None:
        # Set before what is due is ticked off, so that `busy` has no gap.
        scan, rescore = self._scan_due and may_look, self._rescore_due
        self._working = scan or rescore
        self._scan_due = self._scan_due and not scan
        self._rescore_due = self._rescore_due and not rescore
        self._follow_model()  # A `vidgenre sync` elsewhere may have chosen another.
        if rescore and not scan:
            renewed = bool(self._library.rescore(stop=self._stop))
        elif may_look:
            started_s, renewed = time.monotonic(), scan
            try:
                settling = None if scan else self._settling
                changes = sync.sync(self._library.models, {}, self._stop, settling, learn=False)
                renewed, self.error = renewed or bool(changes), None
            finally:
                # Reading new videos says nothing of how long a mere look takes.
                rest_s = 0 if renewed else _REST_A_SECOND * (time.monotonic() - started_s)
                is_remote = is_address(self._library.source)
                least_s = _SHORTEST_REMOTE_REST_S if is_remote else _SHORTEST_REST_S
                self._next_look_s = time.monotonic() + min(max(rest_s, least_s), 600)
        else:
            return
        if renewed and not self._stop.is_set():
            self._on_answers()
