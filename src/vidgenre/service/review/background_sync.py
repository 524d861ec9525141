"""Keeping a library's answers up to date while it is served."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable

from vidgenre.errors import VidgenreError
from vidgenre.library import Library

log = logging.getLogger(__name__)

_LOOK_EVERY_S = 1
_STOP_WITHIN_S = 5


class BackgroundSync:
    """Syncs once, and then renews the answers after each change that this service makes.

    `on_answers` is called once the model's answers have changed, and not for a mere label.

    Attributes:
        error: why the last run stopped early, if it did.
    """

    def __init__(
        self, library: Library, follow_model: Callable[[], None], on_answers: Callable[[], None]
    ) -> None:
        self.error: str | None = None
        self._library, self._follow_model, self._on_answers = library, follow_model, on_answers
        self._scan_due, self._rescore_due, self._working = True, False, False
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

    def scan(self) -> None:
        """Have the collection searched for new, changed and missing files."""
        self._scan_due = True
        self._woken.set()

    def rescore(self) -> None:
        """Have the stale answers renewed."""
        self._rescore_due = True
        self._woken.set()

    def _keep_up(self) -> None:
        while not self._stop.is_set():
            self._woken.clear()
            try:
                self._step()
            except Exception as error:  # Such as a full disk. What has been read stays usable.
                if str(error) != self.error and not self._stop.is_set():
                    unexpected = not isinstance(error, VidgenreError)
                    log.warning("Reading the collection stopped: %s", error, exc_info=unexpected)
                self.error = str(error)
            self._working = False
            self._woken.wait(_LOOK_EVERY_S)

    def _step(self) -> None:
        self._follow_model()  # A `vidgenre sync` elsewhere may have chosen another.
        if not self.busy:
            return
        self._working = True  # Before what is due is ticked off, so that `busy` has no gap.
        if self._scan_due:
            self._scan_due = self._rescore_due = False
            self._library.sync(stop=self._stop)
            self.error, renewed = None, True
        else:
            self._rescore_due = False
            renewed = bool(self._library.rescore(stop=self._stop))
        if renewed and not self._stop.is_set():
            self._on_answers()
