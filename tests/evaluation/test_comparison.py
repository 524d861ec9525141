import json
from dataclasses import replace

import pytest
from support.collections import run, title, write_manifest

import vidgenre

SHIFTED = {"red": "green", "green": "blue", "blue": "red"}


@pytest.fixture(scope="module")
def titles(tmp_path_factory):
    rows = [{"title": title(genre, n), "genre": genre} for n, genre in enumerate([*SHIFTED] * 20)]
    return write_manifest(tmp_path_factory.mktemp("titles") / "titles.csv", rows)


@pytest.fixture(scope="module")
def models(titles, tiny):
    """One learns wrong genres from rows 1 to 30, and one the right genres from rows 16 to 45."""
    folder, examples = titles.parent, vidgenre.find_examples(titles)
    wrong = [replace(one, genres=(SHIFTED[one.genres[0]],)) for one in examples[:30]]
    for name, own in (("wrong", wrong), ("right", examples[15:45])):
        vidgenre.train(own, folder / name, recipe=tiny, use="metadata", validate=False)
    return [folder / "wrong", folder / "right"]


def test_both_judge_the_videos_that_trained_neither(titles, models):
    found = vidgenre.evaluate(titles, model=models)
    for one in found.evaluations:
        assert [row["id"] for row in one.answers()] == [str(n) for n in range(46, 61)]
    a, b = found.evaluations
    assert found.accuracy_difference == pytest.approx(b.accuracy - a.accuracy)
    assert found.map_difference == pytest.approx(b.map - a.map)
    assert found.differ and found.verdict.startswith("B is more accurate")
    assert found.map_difference_interval[0] > 0
    assert vidgenre.evaluate(titles, model=models[::-1]).p_value == pytest.approx(found.p_value)


def test_one_uploaders_videos_count_once(titles, models):
    examples = [
        replace(one, video=replace(one.video, uploader=one.genres[0]))
        for one in vidgenre.find_examples(titles)
    ]
    found = vidgenre.evaluate(examples, model=models)
    assert (found.groups, found.differ) == (3, False) and found.p_value == pytest.approx(0.25)
    assert "fewer than 6 uploaders" in found._repr_html_()


def test_a_model_does_not_differ_from_itself(titles, models):
    found = vidgenre.evaluate(titles, model=[models[1]] * 2)
    assert (found.p_value, found.map_difference_interval) == (1, (0, 0))


def test_the_command_takes_two_models_and_no_more(titles, models, tmp_path):
    words = ("evaluate", titles, "--model", models[0], "--model")
    assert "more than chance explains" in run(*words, models[1]).stdout
    record = json.loads(run(*words, models[1], "--format", "json").stdout)
    assert record["differ"] and [one["left_out"] for one in record["evaluations"]] == [45, 45]
    assert "two to compare" in run(*words, models[1], "--model", models[1]).stderr
    seen = tmp_path / "seen.csv"
    seen.write_text("".join(titles.read_text().splitlines(True)[:46]))
    assert "neither has learned from" in run("evaluate", seen, *words[2:], models[1]).stderr
