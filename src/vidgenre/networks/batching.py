"""Joining the calls of several threads into one batch.

That keeps a GPU full, and spares a processor fetching a network's weights for each short text.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any

import numpy as np


class Batcher:
    """Calls `compute` on the inputs of the threads that wait.

    At most `turns` batches run at once. Each joins at most `most` calls, or one would take all
    the work and leave the other cores idle.
    """

    def __init__(
        self, compute: Callable[[list[Any]], np.ndarray], turns: int = 1, most: int = 64
    ) -> None:
        self._compute, self._most = compute, most
        self._waiting: dict[Future[np.ndarray], Sequence[Any]] = {}
        self._turns, self._lock = threading.Semaphore(turns), threading.Lock()

    def __call__(self, inputs: Sequence[Any]) -> np.ndarray:
        """Return a row for each input."""
        answer: Future[np.ndarray] = Future()
        with self._lock:
            self._waiting[answer] = inputs
        with self._turns:
            calls: dict[Future[np.ndarray], Sequence[Any]] = {}
            with self._lock:
                if answer in self._waiting:
                    taken = list(dict.fromkeys([answer, *self._waiting]))[: self._most]
                    calls = {call: self._waiting.pop(call) for call in taken}
            if calls:
                self._serve(calls)
        return answer.result()

    def _serve(self, calls: dict[Future[np.ndarray], Sequence[Any]]) -> None:
        try:
            rows = self._compute([one for inputs in calls.values() for one in inputs])
        except BaseException as error:
            for answer in calls:
                answer.set_exception(error)
            return
        for answer, inputs in calls.items():
            answer.set_result(rows[: len(inputs)])
            rows = rows[len(inputs) :]
