"""Retraining in the background."""

from __future__ import annotations

import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from starlette.exceptions import HTTPException

from vidgenre.errors import InputError, VidgenreError
from vidgenre.library import Library, asking, learning
from vidgenre.service.answers import refusal

log = logging.getLogger(__name__)

# New labels are learned once there are this many, and a tenth of all; or when people pause.
_ENOUGH_LABELS, _ENOUGH_SHARE, _PAUSE_S = 10, 0.1, 30.0
# A new model would end the audit that somebody is in the middle of.
_AUDIT_PAUSE_S = 180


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
        self._revision, self._new_labels, self._due_s, self._audit_until_s = -1, 0, 0.0, 0.0

    def note_auditing(self) -> None:
        self._audit_until_s = time.monotonic() + _AUDIT_PAUSE_S

    def start_if_due(self) -> None:
        """Begin to learn from the new labels, if there are enough or no more are coming."""
        library, now_s = self._library, time.monotonic()
        if self.step or now_s < self._audit_until_s or not library.models.settings().learning:
            return
        if self._revision != (revision := library.revision()):
            with library.database.reading() as connection:
                count = learning.new_labels(connection)
            if count != self._new_labels:
                enough = max(_ENOUGH_LABELS, _ENOUGH_SHARE * library.count(by="person"))
                self._due_s = now_s + _PAUSE_S * (count < enough)
            self._revision, self._new_labels = revision, count
        if self._new_labels and now_s >= self._due_s:
            self._due_s = math.inf  # If it fails, it is tried again only after another label.
            with suppress(HTTPException):  # Somebody has just asked for it.
                self._start(lambda: learning.learn(library.models, {"progress": self._advance}))

    def start(self) -> None:
        self._start(lambda: self._library.retrain(rescore=False, progress=self._advance))

    def start_asking(self) -> None:
        if not self._library.models.settings().llm:
            raise refusal(409, "The library has no language model. Name one with `sync --llm`.")
        self._start(self._ask)

    def _ask(self) -> None:
        keywords = {"progress": self._advance}
        done = asking.ask_within_budget(self._library.models, keywords, threading.Event())
        if done and (done.error or not done.answered):
            raise InputError(
                done.error or "No doubted video is left, or the day's budget is spent."
            )

    def _start(self, work: Callable[[], object]) -> None:
        with self._lock:
            self.check_idle()
            self.step, self.error = Step("Preparing", 0, 1), None
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    def check_idle(self) -> None:
        if self.step:
            raise refusal(409, "Retraining is under way. Wait until it ends.")

    def _run(self, work: Callable[[], object]) -> None:
        try:
            work()
            self._on_end()
        except Exception as error:  # The page must hear of any end, or it would wait for ever.
            unexpected = not isinstance(error, VidgenreError)
            log.warning("Retraining failed: %s", error, exc_info=unexpected)
            self.error = str(error) or type(error).__name__
        finally:
            self._revision, self._new_labels = -1, self._new_labels if self.error else 0
            self.ended += 1
            self.step = None

    def _advance(self, stage: str, done: int, total: int) -> None:
        self.step = Step(stage, done, total)
