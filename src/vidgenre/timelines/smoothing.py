"""The best way to cut a row of scored cells into segments of a least length."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

_ROUNDING_S = 1e-6


def best_runs(
    edges_s: np.ndarray,
    gains: Iterable[np.ndarray],
    edge_costs: np.ndarray,
    state_costs: np.ndarray,
    shortest_s: float,
    usual_s: np.ndarray | float = 0.0,
    short_costs: np.ndarray | float = 0.0,
) -> list[tuple[int, int, int]]:
    """Return the segments, as (first edge, last edge, state), whose gains less costs are greatest.

    This is Viterbi's algorithm for a semi-Markov model. Time grows with cells × states × the cells
    in `usual_s`. If the whole is shorter than `shortest_s`, it is one segment.

    Args:
        edges_s: the times between which the cells lie, rising, (cells + 1,).
        gains: for each cell in turn, what each state gains by covering it, (states,).
        edge_costs: what it costs to start a segment at each edge.
        state_costs: what it costs to start a segment of each state.
        short_costs: what a segment of each state costs besides if it has no length. This falls
            evenly to 0 at that state's length of `usual_s`.
    """
    count = len(edges_s)
    starts, states = np.zeros(count, int), np.zeros(count, int)
    covered = np.zeros(len(state_costs))  # Each state's gains over all the cells so far.
    # The edges at which a segment may start, and for each state the score there less `covered`.
    open_edges, scores = np.zeros(1, int), -state_costs[None]
    # Of the starts that lie too far back to cost anything, only each state's best is kept.
    far_edges, far_scores = np.zeros(len(covered), int), np.full(len(covered), -np.inf)
    far_s, usual_s = max(np.max(usual_s), shortest_s), np.maximum(usual_s, _ROUNDING_S)
    for edge, gain in enumerate(gains, 1):
        covered = covered + gain
        while len(open_edges) and edges_s[edge] - edges_s[open_edges[0]] > far_s:
            far_edges[scores[0] > far_scores] = open_edges[0]
            far_scores = np.maximum(far_scores, scores[0])
            open_edges, scores = open_edges[1:], scores[1:]
        lengths_s = edges_s[edge] - edges_s[open_edges, None]
        near = scores - short_costs * (1 - lengths_s / usual_s).clip(0)
        allowed = np.where(lengths_s >= shortest_s - _ROUNDING_S, near, -np.inf)
        totals = np.vstack([far_scores, allowed]) + covered
        row, state = divmod(int(totals.argmax()), len(covered))
        if totals[row, state] == -np.inf:  # No segment can end here yet, unless the whole does.
            states[edge] = (covered + near[0]).argmax()
            continue
        states[edge], starts[edge] = state, open_edges[row - 1] if row else far_edges[state]
        open_edges = np.append(open_edges, edge)
        scores = np.vstack([scores, totals[row, state] - edge_costs[edge] - state_costs - covered])

    runs, edge = [], count - 1
    while edge:
        runs.append((int(starts[edge]), edge, int(states[edge])))
        edge = runs[-1][0]
    return runs[::-1]
