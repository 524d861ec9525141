import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from vidgenre.learn.selection import covering
from vidgenre.model.channels.channel import unit


def clusters(*sizes):
    which = np.repeat(np.arange(len(sizes)), sizes)
    noise = np.random.default_rng(0).normal(0, 0.02, (len(which), 8))
    return unit(np.eye(8)[which] + noise).astype(np.float32), which


def test_each_cluster_gets_a_pick_the_largest_first():
    vectors, which = clusters(10, 50, 25)
    assert which[covering(vectors, vectors[:0], np.ones(85), 3)].tolist() == [1, 2, 0]


def test_what_is_labelled_or_weighs_little_waits():
    vectors, which = clusters(10, 50, 25)
    weights = np.where(which == 2, 0.1, 1)
    assert which[covering(vectors, vectors[10:11], weights, 2)].tolist() == [0, 2]


def test_a_large_collection_is_covered_in_rounds():
    vectors, which = clusters(30_000, 15_000, 5_000)
    picked = covering(vectors, vectors[:0], np.ones(50_000), 800)
    assert len(set(picked)) == 800
    assert which[picked[:3]].tolist() == [0, 1, 2]


@given(st.integers(1, 20), st.integers(0, 25), st.integers(0, 99))
def test_picks_are_distinct_and_asking_for_more_only_adds(videos, count, seed):
    random = np.random.default_rng(seed)
    vectors = unit(random.integers(-1, 2, (videos, 3)).astype(np.float32))
    weights = random.random(videos)
    every = covering(vectors, vectors[:1], weights, videos)
    assert sorted(every) == list(range(videos))
    assert covering(vectors, vectors[:1], weights, count) == every[:count]
