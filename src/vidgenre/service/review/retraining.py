"""Retraining in the background."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass

from vidgenre.errors import VidgenreError
from vidgenre.library import Library
from vidgenre.service.answers import refusal

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Step:
    """How far retraining has come."""

    stage: str
    done: int
    total: int


class Retrainer:
    """Runs a library's retraining, one at a time. `on_end` is called after each that succeeds.

    Attributes:
        step: None unless retraining is under way.
        ended: how many retrainings have ended since the service started.
        error: why the last one failed.
    """

    def __init__(self, library: Library, on_end: Callable[[], None]) -> None:
        self._library, self._on_end, self._lock = library, on_end, threading.Lock()
        self.step: Step | None = None
        self.ended = 0
        self.error: str | None = None

    def start(self) -> None:
        with self._lock:
            self.check_idle()
            self.step, self.error = Step("Preparing", 0, 1), None
        threading.Thread(target=self._run, daemon=True).start()

    def check_idle(self) -> None:
        if self.step:
            raise refusal(409, "Retraining is under way. Wait until it ends.")

    def _run(self) -> None:
        try:
            self._library.retrain(rescore=False, progress=self._advance)
            self._on_end()
        except Exception as error:  # The page must hear of any end, or it would wait for ever.
            unexpected = not isinstance(error, VidgenreError)
            log.warning("Retraining failed: %s", error, exc_info=unexpected)
            self.error = str(error) or type(error).__name__
        finally:
            self.ended += 1
            self.step = None

    def _advance(self, stage: str, done: int, total: int) -> None:
        self.step = Step(stage, done, total)
