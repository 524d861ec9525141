from dataclasses import replace

import numpy as np
import pytest
from support.collections import COLOURS, title

import vidgenre
from vidgenre import Example, Genre, InputError, Video
from vidgenre.model.prediction import answer


def texts(each):
    """Every seventh label is wrong."""
    names = list(COLOURS)
    return [
        Example(Video(f"v{n}", title=title(colour, n)), (names[(n + (n % 7 == 0)) % 3],))
        for n, colour in enumerate(names * each)
    ]


def test_the_table_says_what_tagging_with_each_threshold_does(tiny):
    examples = texts(10)
    model = vidgenre.train(examples[:12], recipe=tiny, validate=False).model
    examples = examples[12:]
    rows = vidgenre.evaluate(examples, model=model).thresholds
    assert len({row.accepted for row in rows}) > 2
    for row in rows[::3]:
        records = vidgenre.tag([e.video for e in examples], model=model, threshold=row.threshold)
        pairs = zip(records, examples, strict=True)
        taken = [(r.genres, e.genres) for r, e in pairs if r.decision == "accept"]
        assert row.accepted == pytest.approx(len(taken) / len(examples))
        assert row.precision == (np.mean([a == b for a, b in taken]) if taken else None)
        assert row.genres["red"].accepted == sum(given == ("red",) for given, _ in taken)


def test_training_keeps_a_threshold_but_not_beside_a_precision(tiny, tmp_path):
    vidgenre.train(texts(2), tmp_path, recipe=tiny, threshold=0.6, several=True, validate=False)
    model = vidgenre.load(tmp_path)
    assert (model.thresholds.accept, model.multi_label) == (0.6, True)
    with pytest.raises(InputError, match="not both"):
        vidgenre.train(texts(2), recipe=tiny, threshold=0.6, precision=0.9)
    with pytest.raises(InputError, match="from 0 to 1"):
        vidgenre.tag([], threshold=80)


def test_a_label_on_a_child_is_one_on_its_parent(tiny):
    tree = [
        Genre("cool"),
        Genre("green", parent="cool"),
        Genre("blue", parent="cool"),
        Genre("red"),
    ]
    examples = [
        Example(Video(f"v{n}", title=title(colour, n)), (colour, *["cool"] * (colour == "blue")))
        for n, colour in enumerate(list(COLOURS) * 10)
    ]
    # The stand-in networks know no meanings, so only the words are heard.
    settings = {"recipe": tiny, "use": "metadata-words", "validate": False}
    model = vidgenre.train(examples, genres=tree, **settings).model
    assert not model.multi_label
    (sure,) = vidgenre.tag(Video("1", title="fern moss clover"), model=model)
    chances = np.array([0.0, 0.5, 0.4, 0.1])
    torn = replace(sure, **answer(model, chances, model.decide(chances[None]), 0))
    assert (sure.genres, torn.genres, torn.decision) == (("green",), ("cool",), "accept")
    assert torn.confidence == pytest.approx(1 - torn.scores["red"])

    # The same words, but other texts, or they would be left out as training videos.
    coarse = [
        Example(replace(e.video, title=f"{e.video.title}!"), "red" if "red" in e.genres else "cool")
        for e in examples
    ]
    result = vidgenre.evaluate(coarse, model=model)
    assert (result.accuracy, result.precision, result.genres["cool"]) == (1, 1, pytest.approx(1))


def test_few_labels_get_balanced_folds_and_a_caveat(tiny):
    few = vidgenre.evaluate(texts(3)[1:7], recipe=tiny)
    assert few.method == "2 grouped folds"
    assert "too few labels" in few.caveat
    assert vidgenre.evaluate(texts(6), recipe=tiny).caveat is None
