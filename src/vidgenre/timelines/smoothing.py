"""The best way to cut a row of scored cells into segments of a least length."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable

import numpy as np

_ROUNDING_S = 1e-6


def best_runs(
    edges_s: np.ndarray,
    gains: Iterable[np.ndarray],
    edge_costs: np.ndarray,
    state_costs: np.ndarray,
    shortest_s: float,
) -> list[tuple[int, int, int]]:
    """Return the segments, as (first edge, last edge, state), whose gains less costs are greatest.

    This is Viterbi's algorithm for a semi-Markov model. Time grows with cells × states, and
    memory with the cells alone. If the whole is shorter than `shortest_s`, it is one segment.

    Args:
        edges_s: the times between which the cells lie, rising, (cells + 1,).
        gains: for each cell in turn, what each state gains by covering it, (states,).
        edge_costs: what it costs to start a segment at each edge.
        state_costs: what it costs to start a segment of each state.
    """
    count = len(edges_s)
    starts, states = np.zeros(count, int), np.zeros(count, int)
    covered = np.zeros(len(state_costs))  # Each state's gains over all the cells so far.
    # The best start for a segment of each state, and the score before it less `covered` there.
    best_start, best = np.zeros(len(covered), int), np.full(len(covered), -np.inf)
    too_near = deque([(0, -state_costs)])
    for edge, gain in enumerate(gains, 1):
        covered = covered + gain
        latest_s = edges_s[edge] - shortest_s + _ROUNDING_S
        while too_near and edges_s[too_near[0][0]] <= latest_s:
            start, score = too_near.popleft()
            best_start[score > best] = start
            best = np.maximum(best, score)
        totals = best + covered if best[0] > -np.inf else covered - state_costs
        states[edge] = state = totals.argmax()
        starts[edge] = best_start[state]
        if best[0] > -np.inf:
            too_near.append((edge, totals[state] - edge_costs[edge] - state_costs - covered))

    runs, edge = [], count - 1
    while edge:
        runs.append((int(starts[edge]), edge, int(states[edge])))
        edge = runs[-1][0]
    return runs[::-1]
