import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from vidgenre.learn.likelihood import probabilities
from vidgenre.learn.neighbours import informed, nearest, pulled, reduced

seeds, sizes = st.integers(0, 999), st.integers(1, 60)
quick = settings(max_examples=25)


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def collection(count, seed=0, multi_label=False, genres=5, bias=0.0):
    """Videos around a centre a genre: their genres, a noisy model's answers, and their vectors."""
    random = np.random.default_rng(seed)
    truth = np.arange(count) % genres
    logits = 1.5 * np.eye(5)[truth] + random.normal(size=(count, 5)) + [0, 0, 0, 0, bias]
    vectors = unit(np.eye(32)[truth] + 0.2 * random.normal(size=(count, 32)))
    return truth, probabilities(logits, multi_label), vectors


def inform(chances, vectors, series=-1, multi_label=False, **keywords):
    everyone = np.ones(len(chances), bool)
    return informed(chances, vectors, everyone * series, everyone, multi_label, **keywords)


def accuracy(truth, chances):
    return (chances.argmax(1) == truth).mean()


@pytest.mark.parametrize("trained", [False, True])
@pytest.mark.parametrize("multi_label", [False, True])
def test_like_videos_correct_each_other_and_get_no_surer(multi_label, trained):
    truth, chances, vectors = collection(300, multi_label=multi_label)
    moved = inform(chances, vectors, multi_label=multi_label, trained=trained)
    assert accuracy(truth, moved) > accuracy(truth, chances) + 0.05
    assert (moved.max(1) <= chances.max(1) + 1e-9).all()


def test_a_genre_that_fits_every_video_wins_less_often():
    truth, chances, _ = collection(1000, bias=1.0)
    moved = inform(chances, np.eye(1000, dtype=np.float32))
    assert (moved.argmax(1) == 4).sum() < (chances.argmax(1) == 4).sum()
    assert accuracy(truth, moved) > accuracy(truth, chances)


def test_a_collection_of_one_genre_keeps_it():
    truth, chances, vectors = collection(300, genres=1)
    assert accuracy(truth, inform(chances, reduced(vectors))) >= accuracy(truth, chances)


def test_like_episodes_outvote_a_doubtful_one_and_unlike_ones_do_not():
    chances = np.array([[0.45, 0.55], [0.9, 0.1], [0.9, 0.1]])
    assert inform(chances, unit(np.eye(3) + 1), 0)[0, 0] > 0.7
    assert (inform(chances, unit(np.eye(3)), 0) == chances).all()


@pytest.mark.parametrize("series", [-1, 0])
def test_copies_do_not_confirm_each_other(series):
    chances, vectors = np.tile([0.7, 0.3], (40, 1)), unit(np.ones((40, 4)))
    assert (inform(chances, vectors, series) == chances).all()


def test_copies_count_once_as_neighbours():
    _, chances, vectors = collection(50)
    rows = np.r_[:50, [0] * 30]
    assert inform(chances[rows], vectors[rows])[:50] == pytest.approx(inform(chances, vectors))


@pytest.mark.parametrize("count", [0, 1, 19])
def test_a_small_collection_with_no_series_stays(count):
    _, chances, vectors = collection(count)
    assert (inform(chances, vectors) == chances).all()
    assert (inform(chances, vectors[:, :0], 0) == chances).all()


@quick
@given(sizes, seeds, st.booleans())
def test_the_order_of_videos_does_not_matter(count, seed, multi_label):
    _, chances, vectors = collection(count, seed, multi_label)
    random = np.random.default_rng(seed)
    series, order = random.integers(-1, 4, count), random.permutation(count)
    moved = inform(chances, vectors, series, multi_label)
    again = inform(chances[order], vectors[order], series[order], multi_label)
    assert again == pytest.approx(moved[order])
    assert multi_label or moved.sum(1) == pytest.approx(1)


def test_a_sampled_collection_does_not_depend_on_its_order_either():
    truth, chances, vectors = collection(2500)
    moved = inform(chances, vectors, 0)
    assert accuracy(truth, moved) > accuracy(truth, chances) + 0.1
    np.testing.assert_allclose(inform(chances[::-1], vectors[::-1], 0)[::-1], moved)


@quick
@given(sizes, seeds)
def test_videos_that_are_not_heard_stay_and_inform_nobody(count, seed):
    _, chances, vectors = collection(count, seed)
    heard = np.random.default_rng(seed).random(count) < 0.8
    moved = informed(chances, vectors, np.zeros(count, int), heard, False)
    assert (moved[~heard] == chances[~heard]).all()
    assert moved[heard] == pytest.approx(inform(chances[heard], vectors[heard], 0))


@pytest.mark.parametrize("multi_label", [False, True])
def test_a_label_turns_like_episodes_and_no_others(multi_label):
    chances, labels = np.tile([0.7, 0.3], (3, 1)), np.zeros((3, 2), bool)
    assert pulled(chances, unit(np.eye(3) + 1), labels, multi_label) is chances
    labels[0, 1] = True
    assert pulled(chances, unit(np.eye(3) + 1), labels, multi_label)[1].argmax() == 1
    assert (pulled(chances, unit(np.eye(3)), labels, multi_label) == chances).all()


@quick
@given(sizes, seeds, st.floats(0, 1))
def test_the_pull_of_any_number_of_labels_is_bounded(count, seed, share):
    _, chances, vectors = collection(count, seed, genres=1)
    labels = np.zeros(chances.shape, bool)
    labels[: round(share * count), 1] = True
    ratios = np.log(pulled(chances, vectors, labels, False) / chances)
    assert np.ptp(ratios, axis=1).max() <= 5


def test_labels_of_one_genre_leave_the_rest_of_a_mixed_series():
    truth, chances, vectors = collection(300)
    labels = np.eye(5, dtype=bool)[truth] & (truth == 0)[:, None]
    moved, rest = pulled(chances, vectors, labels, False), truth != 0
    assert accuracy(truth[rest], moved[rest]) > accuracy(truth[rest], chances[rest]) - 0.03


@pytest.mark.parametrize("kind", [np.array, csr_array])
def test_the_nearest_are_neither_copies_nor_opposites(kind):
    vectors = unit(np.array([[1, 0], [1, 1], [1, 3], [-1, 0]]))
    rows, cosines = nearest(kind(vectors[:1]), kind(vectors), 9)
    assert sorted(rows[cosines > 0]) == [1, 2]


def test_reduced_embeddings_are_centred_and_short():
    short = reduced(unit(np.random.default_rng(0).normal(3, 1, (100, 80))), 8)
    assert short.shape == (100, 8)
    assert np.linalg.norm(short, axis=1) == pytest.approx(1, abs=1e-5)
    assert np.abs(short.mean(0)).max() < 0.1
    assert not reduced(unit(np.ones((3, 80)))).any()
