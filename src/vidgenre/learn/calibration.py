"""Honest probabilities whichever sources a video has: a temperature for each set of sources."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from vidgenre.learn.fusion import Fusion, Member, Scores, Terms, keeping, sources_present
from vidgenre.learn.lesson import Lesson, State
from vidgenre.learn.likelihood import log_loss
from vidgenre.records import SOURCES

# The precision of the prior that holds a log-temperature and a shift at 0 when videos are few.
_PULL = 4.0


class HeldOutFusion:
    """The fusion fitted without each fold, so that it can score the training videos fairly."""

    def __init__(
        self, fusion: Fusion, scores: Scores, members: Mapping[str, Member], lesson: Lesson
    ) -> None:
        self._fusion, self._members = fusion, members
        self._folds = [
            (held, fusion.fit(_rows(scores, ~held), members, lesson.only(~held)))
            for held in lesson.held_out()
        ]

    def terms(self, scores: Scores) -> Terms:
        shape = next(iter(scores.values())).shape
        found = Terms({name: np.zeros(shape) for name in scores}, np.zeros(shape))
        for held, state in self._folds:
            own = self._fusion.terms(_rows(scores, held), self._members, state)
            found.bias[held] = own.bias
            for name, term in own.channels.items():
                found.channels[name][held] = term
        return found


def fit_calibration(
    fusion: HeldOutFusion, scores: Scores, members: Mapping[str, Member], lesson: Lesson
) -> State:
    """Fit each set of sources on all the videos that have it, with their other sources hidden."""
    having = sources_present(scores, members)
    table = np.tile([1.0, 0.0], (2 ** len(SOURCES), 1))
    # A genre's only example teaches nothing here: the fold that scores it has never seen one.
    known = lesson.labels[:, lesson.labels.sum(0) > 1].any(1)
    for size in range(1, len(having) + 1):
        for sources in combinations(having, size):
            rows = np.all([known, *(having[source] for source in sources)], axis=0)
            if rows.any():
                names = {name for name, member in members.items() if member.source in sources}
                terms = fusion.terms(keeping(scores, names))
                evidence = terms.logits() - terms.bias
                table[sum(map(_bit, sources))] = _fit(
                    evidence[rows], terms.bias[rows], lesson.only(rows)
                )
    return {"table": table}


def calibrated(terms: Terms, having: Mapping[str, np.ndarray], state: State) -> Terms:
    """Scale each video's terms for the sources that it has. An empty state changes nothing."""
    if not state:
        return terms
    scale, shift = state["table"][sum(_bit(name) * has for name, has in having.items())].T
    scaled = {name: term * scale[:, None] for name, term in terms.channels.items()}
    return Terms(scaled, terms.bias + shift[:, None])


def _fit(evidence: np.ndarray, bias: np.ndarray, lesson: Lesson) -> tuple[float, float]:
    from scipy.optimize import minimize

    counts = lesson.weights()

    def objective(at: np.ndarray) -> tuple[float, np.ndarray]:
        scaled = evidence * np.exp(at[0])
        loss, slope = log_loss(scaled + bias + at[1], lesson.labels, counts, lesson.multi_label)
        gradient = np.array([(slope * scaled).sum(), slope.sum()])
        return loss + _PULL * at @ at / 2, gradient + _PULL * at

    best = minimize(objective, np.zeros(2), jac=True, bounds=[(-5, 5), (-20, 20)]).x
    return float(np.exp(best[0])), float(best[1])


def _bit(source: str) -> int:
    return 1 << SOURCES.index(source)


def _rows(scores: Scores, rows: np.ndarray) -> Scores:
    return {name: own[rows] for name, own in scores.items()}
