"""The usual order of genres: learned from labelled parts, stored, and used."""

from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import vidgenre
from vidgenre import Genre, Video
from vidgenre.model.items import Items, items_of
from vidgenre.model.revision import revise
from vidgenre.model.saving import FORMAT, save
from vidgenre.results import Reason, Segment
from vidgenre.timelines.order import decided_again, in_context, in_usual_order


def test_only_items_that_touch_in_one_file_follow_each_other(tmp_path):
    parts = [
        *(("a", 0, 10, 0), ("a", 10, 30, 0), ("a", 31, 40, 1), ("a", 40, 50, 0), ("a", 50, 70, 1)),
        *(("a", 90, 100, 2), ("b", 100, 120, 0), ("b", 120, 125, 2)),
    ][::-1]
    videos = [Video(f"{f}{a}", tmp_path / f, start_s=a, end_s=b) for f, a, b, _ in parts]
    found = items_of(videos, np.eye(3, dtype=bool)[[part[3] for part in parts]])
    assert found == Items(((0, 20.0),), ((0, 1, 2), (0, 2, 1), (1, 0, 1)))


@given(
    arrays(float, st.tuples(st.integers(1, 4), st.just(3)), elements=st.floats(0.01, 1)),
    st.integers(3, 50),
)
def test_the_chances_are_those_of_all_orders_counted_out(chances, count):
    weights = np.ones((3, 3))
    weights[0, 1:] = 2 * np.array([count + 1, 1]) / (count + 2)
    expected, rows = np.zeros_like(chances), range(len(chances))
    for order in product(range(3), repeat=len(chances)):
        steps = [weights[step] for step in pairwise(order)]
        expected[rows, order] += chances[rows, order].prod() * np.prod(steps)
    expected /= expected.sum(1, keepdims=True)
    assert in_context(chances, [(0, 1, count)]) == pytest.approx(expected)


def test_the_order_settles_a_doubt_across_a_blank_but_overrules_nothing(colour_model):
    model = replace(vidgenre.load(colour_model), items=Items(successions=((0, 1, 10),)))
    first, usual, other = model.names

    def last(*chances, reason=None):
        sure = decided_again(Segment(0, 30), np.array([0.98, 0.01, 0.01]), reason, model)
        blank = Segment(30, 40, decision="accept", reason=Reason.GAP)
        after = decided_again(Segment(40, 70), np.array(chances), None, model)
        assert (sure.genres, after.genres) == ((first,), (other,))
        found = in_usual_order([sure, blank, after], model)
        assert (found[0].genres, found[1]) == ((first,), blank)
        return found[2].genres

    assert last(0.05, 0.4, 0.55) == (usual,)
    assert last(0.01, 0.01, 0.98) == (other,)
    assert last(0.05, 0.4, 0.55, reason=Reason.NO_FIT) == (other,)


def test_items_are_stored_and_follow_their_genres_into_another_list(colour_model, tmp_path):
    items = Items(((0, 30.0), (1, 60.0)), ((0, 1, 4), (2, 0, 5)))
    save(replace(vidgenre.load(colour_model), items=items), tmp_path / "model")
    model = vidgenre.load(tmp_path / "model")
    assert model.items == items
    genres = [model.genres[2], Genre("yellow"), model.genres[0]]
    assert revise(model, genres, vidgenre.Options()).items == Items(((2, 30.0),), ((0, 2, 5),))


def test_counts_that_differ_only_by_chance_change_nothing():
    chances = np.array([[0.8, 0.1, 0.1], [0.2, 0.5, 0.3]])
    counts = [(0, 1, 4), (0, 2, 6), (1, 0, 5), (1, 2, 3), (2, 0, 4), (2, 1, 5)]
    assert in_context(chances, counts) == pytest.approx(chances, abs=1e-3)


def test_genres_that_become_one_add_up_and_do_not_follow_themselves():
    items = Items(((0, 30.0), (1, 10.0)), ((0, 1, 4), (2, 0, 5), (2, 1, 1)))
    assert items.renumbered(np.array([0, 0, 1])) == Items(((0, 10.0),), ((1, 0, 6),))


def test_a_few_more_labels_erase_nothing():
    items = Items(((0, 30.0), (1, 60.0)), ((0, 1, 4), (1, 0, 5)))
    later = Items(((1, 50.0),), ((0, 1, 1), (0, 2, 1)))
    assert items.updated(later) == Items(((0, 30.0), (1, 50.0)), ((0, 1, 4), (0, 2, 1), (1, 0, 5)))
    assert items.updated(items) == items


def test_a_model_that_stored_lengths_alone_opens_with_them(colour_model, tmp_path):
    content, stored = FORMAT.load(colour_model)
    del content["items"]
    content["item_lengths_s"] = [30.0, 0.0, 60.0]
    content["recipe"]["timeline"]["clear_majority"] = 2.0
    FORMAT.save(tmp_path / "model", content, stored)
    model = vidgenre.load(tmp_path / "model")
    assert model.items == Items(((0, 30.0), (2, 60.0)))
    assert model.recipe.setup.timeline.clear_majority == 2
