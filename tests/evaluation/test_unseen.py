"""A saved model is judged only on videos that it has not learned from."""

import json
import shutil
from dataclasses import replace

import pytest
from support.collections import COLOURS, pictures, run, title, write_manifest
from support.media import write_video

import vidgenre
from vidgenre import Example, InputError, Video
from vidgenre.inputs import read_examples


def texts(first, last):
    names = list(COLOURS)
    return [
        Example(Video(f"v{n}", title=title(names[n % 3], n)), (names[n % 3],))
        for n in range(first, last)
    ]


def judged(result):
    return [one.video.id for one in result.trial.collection.videos]


@pytest.fixture(scope="module")
def model(tiny):
    return vidgenre.train(texts(0, 12), recipe=tiny, validate=False).model


def test_training_rows_change_no_figure_under_any_id(model):
    again = [replace(e, video=replace(e.video, id=f"again {e.video.id}")) for e in texts(0, 12)]
    mixed = vidgenre.evaluate(again + texts(12, 21), model=model).to_dict()
    alone = vidgenre.evaluate(texts(12, 21), model=model).to_dict()
    assert (mixed.pop("left_out"), alone.pop("left_out"), mixed["videos"]) == (12, 0, 9)
    assert mixed.pop("notes") == ("Videos left out because they trained the model: 12.",)
    assert alone.pop("notes") == ()
    assert mixed == alone


def test_copies_and_parts_of_training_files_are_left_out(colours, colour_model, tmp_path):
    shutil.copy(colours.parent / "0.mp4", tmp_path / "copy.mp4")
    write_video(tmp_path / "new.mp4", pictures("red", 99), fps=2)
    rows = [
        {"video": "copy.mp4", "genre": "red"},
        {"video": colours.parent / "1.mp4", "genre": "green", "start_s": 0, "end_s": 1},
        {"video": "new.mp4", "genre": "red"},
    ]
    call = ("evaluate", write_manifest(tmp_path / "test.csv", rows), "--model", colour_model)
    result = json.loads(run(*call, "--format", "json").stdout)
    assert (result["videos"], result["left_out"], result["timeline"]) == (1, 2, None)
    assert "left out because they trained the model: 2." in run(*call).stdout


def test_rows_with_only_a_transcript_are_known_again(tiny, tmp_path):
    examples = []
    for one in texts(0, 15):
        (said := tmp_path / f"{one.video.id}.txt").write_text(one.video.title)
        examples.append(Example(Video(one.video.id, transcript=said), one.genres))
    model = vidgenre.train(examples[:12], recipe=tiny, validate=False).model
    assert judged(vidgenre.evaluate(examples, model=model)) == ["v12", "v13", "v14"]


def test_the_videos_of_an_earlier_model_are_left_out_too(model):
    done = vidgenre.train(texts(9, 21), model=model)
    assert (done.evaluation.videos, done.evaluation.left_out) == (9, 3)
    result = vidgenre.evaluate(texts(0, 24), model=done.model)
    assert (judged(result), result.left_out) == (["v21", "v22", "v23"], 21)


def test_training_videos_alone_are_refused(colours, colour_model):
    done = run("evaluate", colours, "--model", colour_model)
    assert (done.returncode, done.stdout) == (2, "")
    unknown = Example(Video("new", title="quartz"), ("mineral",))
    with pytest.raises(InputError, match=r"18 of these 19 videos.*leave out --model"):
        vidgenre.evaluate([*read_examples(colours), unknown], model=colour_model)


def test_a_model_with_no_record_of_its_videos_says_so(model):
    old = replace(model, contents=frozenset())
    built_on = vidgenre.train(texts(12, 18), model=old, validate=False).model
    for one, left_out in ((old, 0), (built_on, 6)):
        result = vidgenre.evaluate(texts(0, 21), model=one)
        assert (result.left_out, result.training_recorded) == (left_out, False)
        assert "cannot be left out" in result.notes[-1]
