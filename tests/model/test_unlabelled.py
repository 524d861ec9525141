from dataclasses import replace

import numpy as np
import pytest
from support.collections import COLOURS, run, title, write_manifest

import vidgenre
from vidgenre import Example, InputError, Video
from vidgenre.features import Features
from vidgenre.learn.targets import Targets
from vidgenre.model.channels.neighbours import Neighbours

GENRES = list(COLOURS) * 12
VIDEOS = [Video(f"{n}", title=title(genre, n)) for n, genre in enumerate(GENRES)]


def clusters(count, seed):
    """Videos around three centres, as embeddings and as words."""
    noise = np.random.default_rng(seed).normal(size=(count, 1, 16)) * 0.15
    return [
        Features({"embeddings": (np.eye(16)[n % 3] + noise[n]).astype("f4")}, (text,))
        for n, text in enumerate(title(GENRES[n % 3], seed * 100 + n) for n in range(count))
    ]


@pytest.mark.parametrize("by", ["embedding", "words"])
def test_neighbours_outvote_a_wrong_guess(by):
    # Enough videos that none has the wrongly guessed one as half of its neighbours.
    channel, videos = Neighbours(source="metadata", by=by), clusters(60, 0)
    guesses = np.eye(3)[np.arange(60) % 3] * 0.7 + 0.1
    guesses[0] = guesses[1]
    state = channel.remember(videos, guesses)
    scores = channel.score(videos, state)
    assert scores.argmax(1).tolist() == [0, 1, 2] * 20
    np.testing.assert_allclose(channel.score(videos[5:6], state), scores[5:6], atol=1e-4)


@pytest.mark.parametrize("by", ["embedding", "words"])
def test_a_held_out_score_does_not_depend_on_the_labels_of_its_fold(by):
    channel, rows = Neighbours(source="metadata", by=by), np.arange(12)
    state = channel.remember(clusters(30, 0), np.full((30, 3), 1 / 3))
    targets = Targets(np.eye(3, dtype=bool)[rows % 3], rows, rows % 4, False)
    held = targets.folds == 0
    swapped = np.where(held[:, None], np.roll(targets.labels, 1, axis=1), targets.labels)
    usual, changed = (
        channel.learn(clusters(12, 1), one, state, None)[1]
        for one in (targets, replace(targets, labels=swapped))
    )
    np.testing.assert_allclose(usual[held], changed[held])
    assert not np.allclose(usual[~held], changed[~held])


@pytest.mark.parametrize("real", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_labelled_videos_among_the_unlabelled_count_once(tiny, tmp_path, real):
    # Unlabelled videos vote by the descriptions, which are noise on the stand-in networks.
    recipe, least = ("default", 0.9) if real else (tiny, 0.75)
    labelled = [Example(video, genre) for video, genre in zip(VIDEOS[:9], GENRES, strict=False)]
    settings = {"unlabelled": VIDEOS, "recipe": recipe, "validate": False}
    model = vidgenre.train(labelled, tmp_path, **settings).model
    assert len(model.channels["metadata-word-neighbours"]["votes"]) == len(VIDEOS)
    stored = vidgenre.tag(VIDEOS, model=tmp_path)
    assert [one.scores for one in stored] == [o.scores for o in vidgenre.tag(VIDEOS, model=model)]
    assert np.mean([one.genres == (g,) for one, g in zip(stored, GENRES, strict=True)]) > least


def test_a_collection_with_no_label_makes_a_model(tiny, tmp_path):
    texts = write_manifest(tmp_path / "all.csv", [{"id": v.id, "title": v.title} for v in VIDEOS])
    done = run("train", "--unlabelled", texts, "--recipe", tiny, "-o", tmp_path / "model")
    assert done.returncode == 0, done.stderr
    before = vidgenre.tag(VIDEOS[0], recipe=tiny)[0].scores
    after = vidgenre.tag(VIDEOS[0], model=tmp_path / "model")[0].scores
    assert after.keys() == before.keys()
    assert after != pytest.approx(before)


def test_what_needs_labels_is_refused_without_them(tiny):
    with pytest.raises(InputError, match="need labels"):
        vidgenre.train(unlabelled=VIDEOS, recipe=tiny, precision=0.9)
    with pytest.raises(InputError, match="Label some"):
        vidgenre.train(recipe=tiny)
