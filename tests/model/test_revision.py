from dataclasses import replace

import numpy as np
import pytest
from support.collections import COLOURS, title

import vidgenre
from vidgenre import Example, Genre, InputError, Options, Video
from vidgenre.model import revise, save

CODES = dict(zip(COLOURS, ("k1", "k2", "k3"), strict=True))


def texts(each, first_seed, names=CODES):
    return [
        Example(Video(f"v{seed}", title=title(colour, seed)), (names[colour],))
        for seed, colour in enumerate(list(names) * each, first_seed)
    ]


def accuracy(model, names=CODES):
    examples = texts(10, 1000, names)
    records = vidgenre.tag([example.video for example in examples], model=model)
    return np.mean([r.genres == e.genres for r, e in zip(records, examples, strict=True)])


def train(examples, **keywords):
    return vidgenre.train(examples, validate=False, **keywords).model


@pytest.fixture(scope="module")
def first(tiny):
    return train(texts(12, 0), recipe=tiny, precision=0.8)


def test_a_few_labels_keep_what_the_model_knew(first, tmp_path):
    done = vidgenre.train(texts(2, 100, {"red": "k1"}), tmp_path, model=first)
    assert accuracy(done.model) >= accuracy(first) > 0.9
    assert done.model.thresholds.accept == first.thresholds.accept

    videos = [example.video for example in texts(1, 200)]
    records = vidgenre.tag(videos, model=tmp_path)
    assert records == vidgenre.tag(videos, model=done.model)
    assert [record.evidence.genre for record in records] == ["k1", "k2", "k3"]


def test_many_labels_overrule_it(first):
    swapped = {"red": "k2", "green": "k1", "blue": "k3"}
    assert accuracy(train(texts(25, 100, swapped), model=first), swapped) > 0.9


def test_a_new_genre_is_learned_beside_the_old_ones(tiny):
    two = train(texts(12, 0, {"red": "k1", "green": "k2"}), recipe=tiny)
    three = train(texts(8, 100), model=two)
    assert three.names == ["k1", "k2", "k3"]
    assert accuracy(three) > 0.9


def test_genres_are_renamed_and_merged(first):
    model = train(texts(1, 100, {"red": "k1"}), model=first, renamed={"K1": "warm", "k3": "k2"})
    assert model.names == ["warm", "k2"]
    assert accuracy(model, {"red": "warm", "green": "k2", "blue": "k2"}) > 0.9
    with pytest.raises(InputError, match="Cannot rename 'k9'"):
        train(texts(1, 100), model=first, renamed={"k9": "warm"})


def test_without_labels_only_what_was_revised_changes(first):
    video = Video("1", title="poppy brick")

    def scores(model):
        return vidgenre.tag(video, model=model)[0].scores

    assert scores(revise(first, first.genres, Options())) == pytest.approx(scores(first))
    fewer = scores(revise(first, [Genre("k2"), Genre("k1")], Options()))
    assert fewer["k1"] / fewer["k2"] == pytest.approx(scores(first)["k1"] / scores(first)["k2"])
    described = [replace(first.genres[0], description="poppy brick"), *first.genres[1:]]
    assert scores(revise(first, described, Options())) != pytest.approx(scores(first))


def test_the_earlier_models_own_videos_do_not_flatter_the_estimate(first):
    done = vidgenre.train(texts(12, 0)[:9] + texts(3, 100), model=first)
    assert {one.video.id for one in done.evaluation.trial.collection.videos} == {
        example.video.id for example in texts(3, 100)
    }
    assert len(train(texts(13, 0), model=first).generations) == 1


@pytest.mark.parametrize("built_on_another", [False, True])
def test_other_names_change_no_score_and_library_ids_are_saved(first, tmp_path, built_on_another):
    model = train(texts(2, 100), model=first) if built_on_another else first
    save(model.with_genres([Genre("k2"), Genre("k1"), Genre("cold")], [7, 4, 9]), tmp_path)
    renamed, video = vidgenre.load(tmp_path), texts(1, 200)[0].video
    before, after = (vidgenre.tag(video, model=one)[0] for one in (model, renamed))
    assert list(after.scores.values()) == list(before.scores.values())
    assert (before.genres, after.genres, after.evidence.genre) == (("k1",), ("k2",), "k2")
    assert (model.library_ids, renamed.library_ids) == ((), (7, 4, 9))
    assert revise(renamed, renamed.genres, Options()).library_ids == ()
    assert train(texts(1, 300, {"red": "k2"}), model=renamed).library_ids == ()
    with pytest.raises(ValueError, match="3 genres"):
        model.with_genres(model.genres[:2])


def test_a_model_keeps_its_several_unless_the_option_is_given(tiny):
    model = train(texts(3, 0), recipe=tiny, several=True)
    found = [vidgenre.get_model(model=model, several=one) for one in (None, True, False)]
    assert [one.multi_label for one in found] == [True, True, False]
