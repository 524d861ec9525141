import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from vidgenre.learn.folds import grouped_folds, link_groups
from vidgenre.learn.targets import Targets


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 12)), min_size=1, max_size=60))
def test_no_group_spans_folds_and_no_fold_is_empty(videos):
    genres, groups = np.array(videos).T
    folds = grouped_folds(genres[:, None] == np.arange(4), groups)
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert set(folds) == set(range(min(5, len(set(groups)))))


def test_a_rare_genre_is_spread_over_the_folds():
    labels = np.repeat(np.eye(2, dtype=bool), [95, 5], axis=0)
    assert sorted(grouped_folds(labels, np.arange(100))[95:]) == [0, 1, 2, 3, 4]


@given(st.lists(st.sets(st.integers(0, 15), max_size=3), min_size=1, max_size=20))
def test_groups_are_the_connected_parts(keys):
    linked = np.array([[bool(a & b) for b in keys] for a in keys]) | np.eye(len(keys), dtype=bool)
    reach = np.linalg.matrix_power(linked.astype(float), len(keys)) > 0
    groups = link_groups(keys)
    np.testing.assert_array_equal(groups[:, None] == groups, reach)


def test_a_genre_from_one_uploader_each_is_still_split():
    genres = np.arange(30) % 3
    targets = Targets.of(genres[:, None] == np.arange(3), genres, np.arange(30), False)
    assert all(targets.labels[~held].any(0).all() for held in targets.held_out())


def test_several_uploaders_a_genre_stay_whole():
    genres, uploaders = np.arange(36) % 3, np.arange(36) % 9
    targets = Targets.of(genres[:, None] == np.arange(3), uploaders, np.arange(36), False)
    assert len(set(zip(uploaders, targets.folds, strict=True))) == 9
