"""Joining the calls of several threads into one batch, to keep a GPU full."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Future

import numpy as np


class Batcher:
    """Calls `compute` on the rows of all the threads that are waiting for it."""

    def __init__(self, compute: Callable[[np.ndarray], np.ndarray]) -> None:
        self._compute = compute
        self._waiting: list[tuple[np.ndarray, Future[np.ndarray]]] = []
        self._turn = threading.Lock()

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        answer: Future[np.ndarray] = Future()
        self._waiting.append((rows, answer))
        with self._turn:
            if not answer.done():
                self._serve([self._waiting.pop(0) for _ in range(len(self._waiting))])
        return answer.result()

    def _serve(self, calls: list[tuple[np.ndarray, Future[np.ndarray]]]) -> None:
        try:
            results = self._compute(np.concatenate([rows for rows, _ in calls]))
        except BaseException as error:
            for _, answer in calls:
                answer.set_exception(error)
            return
        for rows, answer in calls:
            answer.set_result(results[: len(rows)])
            results = results[len(rows) :]
