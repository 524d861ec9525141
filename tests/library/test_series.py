import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.collections import write_manifest

from vidgenre.library import Library, series


def informed(chances, vectors, labels=(), multi_label=False):
    chances, given = np.array(chances), np.zeros(np.shape(chances), bool)
    for row, genre in labels:
        given[row, genre] = True
    return series.informed(chances, vectors, given, np.ones(len(given), bool), multi_label)


CHANCES = [[0.45, 0.55], [0.9, 0.1], [0.9, 0.1]]


def test_like_episodes_outvote_a_doubtful_one_and_unlike_ones_do_not():
    assert informed(CHANCES, np.ones((3, 1)))[0, 0] > 0.7
    assert informed(CHANCES, np.eye(3)) == pytest.approx(np.array(CHANCES))


@pytest.mark.parametrize("multi_label", [False, True])
def test_a_label_turns_like_episodes_and_barely_moves_unlike_ones(multi_label):
    chances = [[0.7, 0.3]] * 3
    assert informed(chances, np.ones((3, 1)), [(0, 1)], multi_label)[1].argmax() == 1
    assert 0.3 < informed(chances, np.eye(3), [(0, 1)], multi_label)[1, 1] < 0.4


@given(st.integers(2, 30), st.integers(0, 99))
def test_the_order_of_episodes_does_not_matter(count, seed):
    random = np.random.default_rng(seed)
    chances, order = random.dirichlet(np.ones(3), count), random.permutation(count)
    vectors = np.eye(3)[random.integers(3, size=count)]
    moved = informed(chances, vectors)
    assert moved.sum(1) == pytest.approx(1)
    assert informed(chances[order], vectors[order]) == pytest.approx(moved[order])


def test_a_label_informs_its_uploaders_videos_until_it_is_undone(videos, colour_model, tmp_path):
    rows = [{"video": f"{n}.mp4", "uploader": "Ann" if n in (0, 3) else ""} for n in range(6)]
    with Library(write_manifest(videos / "all.csv", rows), tmp_path / "state") as library:
        library.sync(model=colour_model, series="none")
        own = library.list()
        library.sync(series="uploaders")
        before = library.list()
        library.label({"0.mp4": ["blue"], "1.mp4": ["blue"]})
        assert library.get("3.mp4").scores["blue"] > 5 * before[3].scores["blue"]
        assert library.get("4.mp4") == own[4]
        library.undo()
        assert library.get("3.mp4").scores == pytest.approx(before[3].scores)
        assert not library.sync(series="none")
        assert library.get("3.mp4").scores == pytest.approx(own[3].scores, abs=1e-5)


def test_folders_are_series_only_if_asked(library, videos):
    (videos / "show").mkdir()
    for name in ("0.mp4", "3.mp4"):
        (videos / name).rename(videos / "show" / name)
    library.sync()
    before = library.get("show/3.mp4").scores["blue"]
    library.label({"show/0.mp4": ["blue"]})
    assert library.get("show/3.mp4").scores["blue"] == before
    library.sync(series="folders")
    assert library.get("show/3.mp4").scores["blue"] > 2 * before
