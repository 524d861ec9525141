"""The order of work, kept up in the background so that no key press waits for it."""

from __future__ import annotations

import logging
import random
import threading
from collections.abc import Callable, Sequence

import numpy as np

from vidgenre.advice import worth_labelling
from vidgenre.model import Model
from vidgenre.model.model import VideoFeatures
from vidgenre.service.review.labels import Labels
from vidgenre.service.review.reader import Reader

log = logging.getLogger(__name__)

_ROUND, _RUNNING_LOW = 36, 12
# A random sample this large holds nearly as good a round as the whole collection does.
_CANDIDATES, _RECENT_LABELS = 2000, 1000


class Ranking:
    """Chooses a round of unlabelled videos, again when the model changes or the round runs low.

    Attributes:
        version: rises whenever the lists are chosen again.
    """

    def __init__(self, reader: Reader, labels: Labels, model: Callable[[], Model]) -> None:
        self.version = 0
        self._reader, self._labels, self._model = reader, labels, model
        self._worthwhile: list[int] = []
        self._surest: list[int] = []
        self._ranked_by: Model | None = None
        self._read = 0
        self._more = False  # Whether there were open videos beyond the round.
        self._woken, self._turn, self._stopped = threading.Event(), threading.Lock(), False

    def start(self) -> None:
        threading.Thread(target=self._keep_up, daemon=True).start()

    def close(self) -> None:
        self._stopped = True
        self.wake()

    def wake(self) -> None:
        """Say that the model, the labels or the videos read have changed."""
        self._woken.set()

    def worthwhile(self) -> list[int]:
        return list(filter(self._labels.is_open, self._worthwhile))

    def surest(self) -> list[int]:
        return list(filter(self._labels.is_open, self._surest))

    def put_first(self, numbers: Sequence[int]) -> None:
        with self._turn:
            self._worthwhile = list(dict.fromkeys([*numbers, *self._worthwhile]))

    def _keep_up(self) -> None:
        while self._woken.wait() and not self._stopped:
            self._woken.clear()
            try:
                self._update()
            except Exception:  # The earlier order stays, and the next change tries again.
                if not self._stopped:
                    log.exception("The queue could not be ordered.")

    def _update(self) -> None:
        model, read = self._model(), len(self._reader.readable)
        grown = read > self._read and (read >= 2 * self._read or self._reader.finished)
        stale = model is not self._ranked_by or (grown and self._read < _CANDIDATES)
        low = min(len(self.worthwhile()), len(self.surest())) < _RUNNING_LOW
        if stale or (low and (self._more or read > self._read)):
            self._choose(model, self._reader.readable[:read], [] if stale else self.worthwhile())
            self._ranked_by, self._read = model, read
            self.version += 1

    def _choose(self, model: Model, readable: list[int], kept: list[int]) -> None:
        numbers = list(filter(self._labels.is_open, readable))
        self._more = len(numbers) > _ROUND
        if len(numbers) > _CANDIDATES:
            numbers = random.Random(self.version).sample(numbers, _CANDIDATES)
        found = self._features(numbers, model)
        fresh = [number for number in found if number not in kept]
        known = self._features([*list(self._labels.labelled())[-_RECENT_LABELS:], *kept], model)
        count, chosen, surest = min(len(fresh), _ROUND - len(kept)), [], []
        if count > 0:
            chosen = worth_labelling(model, [found[n] for n in fresh], list(known.values()), count)
        if found:
            judged, rows = model.judge(list(found.values())), list(found)
            trust = judged.confidence * ~judged.blank * ~judged.misfit
            surest = [rows[row] for row in np.argsort(-trust, kind="stable")]
        with self._turn:
            self._worthwhile, self._surest = kept + [fresh[row] for row in chosen], surest

    def _features(self, numbers: Sequence[int], model: Model) -> dict[int, VideoFeatures]:
        return {n: one.features for n in numbers if (one := self._reader.get(n, model))}
