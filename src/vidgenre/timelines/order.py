"""Weighing each segment's genres by its neighbours, where labelled parts showed a usual order."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vidgenre.model import Model
from vidgenre.model.prediction import answer
from vidgenre.results import Reason, Segment


def in_usual_order(segments: list[Segment], model: Model) -> list[Segment]:
    """Decide again on each segment, given how often its genres come after and before the others'.

    Blanks lie between items, so they are passed over. What fits no genre says nothing.
    """
    places = [place for place, one in enumerate(segments) if one.reason != Reason.GAP]
    if not model.items.successions or model.multi_label or len(places) < 2:
        return segments
    chances = np.ones((len(places), len(model.genres)))
    telling = [bool(segments[p].genres) and segments[p].reason != Reason.NO_FIT for p in places]
    for row in np.flatnonzero(telling):
        chances[row] = [*segments[places[row]].scores.values()]
    chances, segments = in_context(chances, model.items.successions), list(segments)
    for row in np.flatnonzero(telling):
        one = segments[places[row]]
        segments[places[row]] = decided_again(one, chances[row], one.reason, model)
    return segments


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

    One is added to every count, so that no order is ruled out, and few items say little. Items
    do not show how often a genre goes on, so that has the weight 1.
    """
    counts = np.ones((genres, genres))
    for first, second, count in successions:
        counts[first, second] += count
    np.fill_diagonal(counts, 0)
    weights = _shares(counts) * (genres - 1)
    np.fill_diagonal(weights, 1)
    return weights


def _shares(amounts: np.ndarray) -> np.ndarray:
    shares: np.ndarray = amounts / amounts.sum(-1, keepdims=True)
    return shares
