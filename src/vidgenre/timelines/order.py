"""Weighing each segment's genres by its neighbours, where labelled parts showed a usual order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from math import lgamma

import numpy as np

from vidgenre.model import Model
from vidgenre.model.prediction import answer
from vidgenre.results import Reason, Segment

# Whichever of these explains the counts best is added to each, so that no order is ruled out.
# If the genres come in no order, it is a large one, and the counts then change next to nothing.
_PSEUDOCOUNTS = (1.0, 3.0, 10.0, 100.0, 10_000.0)


def in_usual_order(segments: list[Segment], model: Model) -> list[Segment]:
    """Decide again on each segment, given how often its genres come after and before the others'.

    Blanks lie between items, so they are passed over. What fits no genre breaks the order.
    """
    if not model.items.successions or model.multi_label:
        return segments
    found = list(segments)
    items = [(place, one) for place, one in enumerate(segments) if one.reason != Reason.GAP]
    for has_genre, run in groupby(items, lambda item: _has_genre(item[1])):
        if has_genre and len(chain := dict(run)) > 1:
            own = np.array([[*one.scores.values()] for one in chain.values()])
            for place, chances in zip(chain, in_context(own, model.items.successions), strict=True):
                found[place] = decided_again(chain[place], chances, chain[place].reason, model)
    return found


def _has_genre(segment: Segment) -> bool:
    return bool(segment.genres) and segment.reason != Reason.NO_FIT


def decided_again(
    segment: Segment, chances: np.ndarray, reason: Reason | None, model: Model
) -> Segment:
    """Return a segment with the decision that follows from other chances, or another reason."""
    decided = model.decide(chances[None], np.array([reason or ""]))
    return replace(segment, **answer(model, chances, decided, 0))


def in_context(chances: np.ndarray, successions: Sequence[tuple[int, int, int]]) -> np.ndarray:
    """Return the chances of consecutive segments' genres, a row a segment, given all the rows.

    This is the forward-backward algorithm of a hidden Markov model.
    """
    weights = _weights(successions, chances.shape[1])
    before, after = np.ones_like(chances), np.ones_like(chances)
    for row in range(1, len(chances)):
        before[row] = _shares((before[row - 1] * chances[row - 1]) @ weights)
        after[-1 - row] = _shares(weights @ (after[-row] * chances[-row]))
    return _shares(before * chances * after)


def _weights(successions: Sequence[tuple[int, int, int]], genres: int) -> np.ndarray:
    """Return how many times as often as by chance each genre (column) follows another (row).

    Items do not show how often a genre goes on, so that has the weight 1.
    """
    counts = np.full((genres, genres), max(_PSEUDOCOUNTS, key=partial(_fit, successions, genres)))
    for first, second, count in successions:
        counts[first, second] += count
    np.fill_diagonal(counts, 0)
    weights = _shares(counts) * (genres - 1)
    np.fill_diagonal(weights, 1)
    return weights


def _fit(successions: Sequence[tuple[int, int, int]], genres: int, pseudocount: float) -> float:
    """Return the counts' log likelihood under a Dirichlet prior, less a constant."""
    totals: Counter[int] = Counter()
    for first, _, count in successions:
        totals[first] += count
    whole = pseudocount * (genres - 1)
    pairs = sum(lgamma(count + pseudocount) - lgamma(pseudocount) for *_, count in successions)
    return pairs - sum(lgamma(total + whole) - lgamma(whole) for total in totals.values())


def _shares(amounts: np.ndarray) -> np.ndarray:
    shares: np.ndarray = amounts / amounts.sum(-1, keepdims=True)
    return shares
