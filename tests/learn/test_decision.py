import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidgenre.learn import decision
from vidgenre.learn.decision import Rule, Thresholds
from vidgenre.learn.hierarchy import Hierarchy
from vidgenre.learn.threshold_choice import threshold_for

# sports (football (women's), tennis), music (jazz)
TREE = Hierarchy([-1, 0, 1, 0, -1, 4])
FLAT = Hierarchy([-1] * 4)


def decided(chances, hierarchy=TREE, several=False, reason=None, **thresholds):
    rule = Rule(hierarchy, several, Thresholds(**{"accept": 0.8, "genre": 0.5, **thresholds}))
    found = rule.decide(np.array([chances]), reason and np.array([reason]))
    return np.flatnonzero(found.given[0]).tolist(), round(found.confidence[0], 3), found.reasons[0]


def test_the_deepest_sure_genre_is_given():
    assert decided([0.05, 0.05, 0.85, 0.05, 0, 0]) == ([2], 0.85, "")
    assert decided([0.05, 0.45, 0.4, 0.05, 0.05, 0]) == ([1], 0.85, "")
    assert decided([0.1, 0.2, 0.2, 0.4, 0.1, 0]) == ([0], 0.9, "")


def test_an_unsure_video_is_offered_its_likely_genre():
    assert decided([0, 0.05, 0, 0.6, 0, 0.35]) == ([3], 0.6, "unsure")
    assert decided([0.1, 0.3, 0.4, 0.2], FLAT) == ([2], 0.4, "unsure")


def test_of_several_genres_only_the_sure_ones_are_accepted():
    assert decided([0.9, 0.6, 0.85, 0.1], FLAT, several=True) == ([0, 2], 0.9, "")
    assert decided([0.7, 0.6, 0.3, 0.1], FLAT, several=True) == ([0, 1], 0.7, "unsure")
    assert decided([0.95, 0.9, 0.2, 0.1, 0.85, 0.6], several=True) == ([1, 4], 0.9, "")


def test_no_adjusted_probability_lifts_a_veto():
    sure = [0.97, 0.01, 0.01, 0.01]
    assert decided(sure, FLAT, reason="unsure") == ([0], 0.97, "")
    assert decided(sure, FLAT, reason="fits no genre") == ([0], 0.97, "fits no genre")
    for reason in ("nothing to judge by", "blank or test picture"):
        assert decided(sure, FLAT, reason=reason, accept=0) == ([], 0, reason)


def test_two_genres_that_share_a_video_do_not_hold_each_other_down():
    shared, one, none = decision.as_independent(
        np.array([[0.49, 0.49, 0.01, 0.01], [0.91, 0.03, 0.03, 0.03], [0.25] * 4]), FLAT, 0.2
    )
    assert shared[:2].min() > 0.7
    assert one[0] > 0.9 > 0.3 > one[1:].max()
    assert none.max() < 0.5


def test_a_deeper_answer_is_right_only_where_no_label_goes_so_deep():
    labels = np.eye(6, dtype=bool)[[0, 3, 4]]
    right = [np.flatnonzero(row).tolist() for row in decision.right_answers(labels, TREE)]
    assert right == [[0], [0, 3], [4, 5]]


@given(st.data(), st.integers(2, 12), st.floats(0, 1), st.booleans())
def test_in_any_forest_the_threshold_is_met_by_every_accepted_genre(data, count, accept, several):
    parents = [data.draw(st.integers(-1, column - 1)) for column in range(count)]
    chances = np.random.default_rng(data.draw(st.integers(0, 99))).dirichlet([0.3] * count, 20)
    hierarchy = Hierarchy(parents)
    totals = chances.copy()
    for column in reversed(range(count)):
        if parents[column] >= 0:
            totals[:, parents[column]] += totals[:, column]
    np.testing.assert_allclose(hierarchy.totals(chances), totals)

    if several:
        chances = decision.as_independent(chances, hierarchy, 0.2)
    rule = Rule(hierarchy, several, Thresholds(accept=accept))
    found = rule.decide(chances)
    assert chances.max() <= 1 + 1e-9
    assert (found.accepted == (found.confidence >= accept)).all()
    assert (rule.totals(chances)[found.given & found.accepted[:, None]] >= accept).all()
    assert (hierarchy.deepest(found.given) == found.given).all()
    assert found.given.sum(1).min() == 1 or several


def chosen(precision, confidence, right, groups=None):
    chances = np.column_stack([confidence, 1 - confidence])
    groups = np.arange(len(right)) if groups is None else groups
    rule = Rule(Hierarchy([-1, -1]), False, Thresholds())
    reasons = np.full(len(right), "")
    return threshold_for(precision, rule, chances, reasons, np.c_[right, ~right], groups)


def test_the_threshold_keeps_its_promise_on_new_videos():
    random, reached = np.random.default_rng(0), []
    for _ in range(40):
        confidence = random.uniform(0.5, 1, 300)
        reached.append((chosen(0.85, confidence, random.uniform(size=300) < confidence) + 1) / 2)
    assert 0.85 <= np.mean(reached) < 0.88


def test_a_few_right_answers_do_not_prove_a_high_precision():
    assert chosen(0.95, np.full(5, 0.99), np.ones(5, bool)) > 1
    assert chosen(0.99, np.full(50, 0.99), np.ones(50, bool), np.zeros(50, int)) > 1
    assert chosen(0.99, np.full(50, 0.99), np.ones(50, bool)) == pytest.approx(0.99)


@given(st.lists(st.tuples(st.floats(0.51, 1), st.booleans()), min_size=1), st.floats(0.5, 0.95))
def test_what_is_accepted_in_the_sample_reaches_the_precision(videos, precision):
    confidence, right = (np.array(column) for column in zip(*videos, strict=True))
    accepted = confidence >= chosen(precision, confidence, right)
    assert right[accepted].sum() >= precision * accepted.sum()
