import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.svm import LinearSVC

from vidgenre.learn.svm import fit_svms
from vidgenre.learn.svm_search import SvmSettings, search_svms
from vidgenre.learn.targets import Targets


def clusters(rows, width, genres=3, spread=1.5):
    random = np.random.default_rng(0)
    classes = np.arange(rows) % genres
    x = random.normal(size=(genres, width))[classes] + spread * random.normal(size=(rows, width))
    return (x / np.sqrt(width)).astype(np.float32), classes[:, None] == np.arange(genres)


def lesson_of(labels):
    own = np.arange(len(labels))
    return Targets.of(labels, own, own, multi_label=False)


def reference(x, labels, c):
    svms = LinearSVC(C=c, intercept_scaling=100, dual=False, tol=1e-9, max_iter=10_000)
    return svms.fit(x, labels.argmax(1)).decision_function(x)


@pytest.mark.parametrize("c", [0.01, 1, 30])
@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_the_solver_agrees_with_liblinear(c, form):
    x, labels = clusters(150, 10)
    svms = fit_svms(form(x), np.where(labels, 1, -1), np.full(labels.shape, c))
    np.testing.assert_allclose(svms(x), reference(x, labels, c), atol=0.08)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_wide_data_with_repeated_rows_gives_the_same_svms(form):
    x, labels = clusters(30, 200)
    x[3] = x[0]
    found = search_svms(form(x), lesson_of(labels), SvmSettings((1.0,)))
    np.testing.assert_allclose(found.svms(x), reference(x, labels, 1), atol=0.05)


@pytest.mark.parametrize("balanced", [False, True])
def test_a_folds_labels_do_not_reach_its_own_responses(balanced):
    x, labels = clusters(60, 100)
    targets, settings = lesson_of(labels), SvmSettings((1.0,), balanced)
    held = targets.folds == 0
    wrong = np.where(held[:, None], np.roll(labels, 1, axis=1), labels)
    changed = search_svms(
        x, Targets(wrong, targets.groups, targets.folds, False), settings
    ).responses
    responses = search_svms(x, targets, settings).responses
    np.testing.assert_allclose(changed[held], responses[held], atol=0.02)
    assert np.abs(changed[~held] - responses[~held]).max() > 0.1


def test_c_is_chosen_on_map():
    # The genre lies in a small difference between two noisy columns, which a small C cannot see.
    random = np.random.default_rng(0)
    labels = (np.arange(200) % 2)[:, None] == np.arange(2)
    noise = random.normal(size=200)
    x = np.column_stack([noise + 0.05 * labels[:, 0], noise]).astype(np.float32)
    assert search_svms(x, lesson_of(labels), SvmSettings((1e-3, 100.0))).c == 100


def test_a_genre_without_examples_responds_zero():
    x, labels = clusters(30, 8)
    labels = np.column_stack([labels, np.zeros(30, bool)])
    found = search_svms(x, lesson_of(labels), SvmSettings((1.0,), balanced=True))
    assert not found.svms(x)[:, 3].any()
