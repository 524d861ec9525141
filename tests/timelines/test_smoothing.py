from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidgenre.results import Segment
from vidgenre.timelines.agreement import agreement
from vidgenre.timelines.smoothing import best_runs


@given(
    st.integers(0, 10**6), st.integers(1, 8), st.sampled_from([0, 1, 2.5, 4, 50]), st.floats(0, 6)
)
def test_no_other_segmentation_is_better(seed, cells, shortest_s, usual_s):
    draw = np.random.default_rng(seed)
    edges_s = np.append(0, draw.uniform(0.2, 2, cells).cumsum())
    gains, edge_costs, costs = draw.normal(0, 2, (cells, 3)), draw.random(cells + 1), draw.random(3)
    short_costs, usual_s = 3 * draw.random(3), usual_s * draw.uniform(0.5, 1, 3)

    def worth(first, last):
        lacking = (1 - (edges_s[last] - edges_s[first]) / np.maximum(usual_s, 0.1)).clip(0)
        paid = costs + lacking * short_costs + (edge_costs[first] if first else 0)
        return gains[first:last].sum(0) - paid

    splits = ((0, *s, cells) for n in range(cells) for s in combinations(range(1, cells), n))
    allowed = (s for s in splits if len(s) == 2 or np.diff(edges_s[list(s)]).min() >= shortest_s)
    best = max(sum(worth(*pair).max() for pair in pairwise(split)) for split in allowed)
    runs = best_runs(edges_s, gains, edge_costs, costs, shortest_s, usual_s, short_costs)
    assert [first for first, _, _ in runs] + [cells] == [0] + [last for _, last, _ in runs]
    assert sum(worth(first, last)[state] for first, last, state in runs) == pytest.approx(best)


def test_agreement_counts_labelled_time_and_pairs_each_change_once():
    def segments(*rows):
        return [
            Segment(start, end, (genre,), decision=decision) for start, end, genre, decision in rows
        ]

    parts = segments((0, 40, "News", ""), (40, 60, "advert", ""), (60, 100, "News", ""))
    found = segments(
        (0, 38, "news", "accept"),
        (38, 42, "sport", "review"),
        (42, 70, "advert", "accept"),
        (70, 150, "news", "review"),
        (150, 200, "sport", "accept"),
    )
    result = agreement([(parts, found)])
    assert (result.seconds, result.changes, result.changes_found) == (100, 2, 3)
    assert result.time_right == pytest.approx(0.38 + 0.18 + 0.30)
    assert (result.accepted, result.precision) == pytest.approx((0.66, 56 / 66))
    assert result.changes_f1 == pytest.approx(2 * 1 / 5)
    assert result.genres == pytest.approx({"advert": 36 / 48, "News": 136 / 148})
