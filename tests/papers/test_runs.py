import json
from urllib.parse import unquote

import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st
from support.collections import run, write_manifest
from support.patterns import write_videos

import vidgenre
from vidgenre import InputError
from vidgenre.evaluation.runs import escaped
from vidgenre.inputs import read_examples

IDS = st.text("abé0Z", min_size=1, max_size=2)
SCORES = st.sampled_from([0.0, 0.5, 0.25, -1.0, 1.0, 1 - 1e-12, 1e-60]) | st.floats(-9, 9)
TOPICS = st.sampled_from(["news", "sport", "art"])


def write_lines(path, table, layout):
    rows = ((topic, *pair) for topic, own in table.items() for pair in own.items())
    path.write_text("".join(layout.format(*row) for row in rows), encoding="utf-8")
    return path


@given(
    ranked=st.dictionaries(TOPICS, st.dictionaries(IDS, SCORES, min_size=1)),
    judged=st.dictionaries(TOPICS, st.dictionaries(IDS, st.integers(0, 2), min_size=1)),
)
def test_map_is_trec_evals_ties_included(ranked, judged, tmp_path):
    ranked = ranked | {"tied": {"a": 1.0, "b": 1.0, "c": 1 - 1e-12, "Z": 1.0}}
    judged = judged | {"tied": {"a": 1, "b": 0, "unranked": 1}}
    theirs = pytrec_eval.RelevanceEvaluator(judged, {"map"}).evaluate(ranked)
    ours = vidgenre.score_run(
        write_lines(tmp_path / "run", ranked, "{} Q0 {} 1 {!r} name\n"),
        write_lines(tmp_path / "qrels", judged, "{} 0 {} {}\n"),
    )
    assert ours.genres == pytest.approx({topic: own["map"] for topic, own in theirs.items()})
    assert ours.map == pytest.approx(sum(own["map"] for own in theirs.values()) / len(theirs))


@given(st.text(" \t\n\xa0%20#/é_a", min_size=1))
def test_any_name_becomes_one_field_and_comes_back(name):
    assert escaped(name).split() == [escaped(name)]
    assert unquote(escaped(name)) == name


@pytest.mark.slow
def test_a_run_file_scores_as_the_model_does(small, striped, tmp_path):
    model, examples = tmp_path / "model", read_examples(striped)
    vidgenre.train(
        write_videos(tmp_path, first=15), model, recipe=small["visapp2012"], use="dense8-sift"
    )
    assert not run("tag", striped, "--model", model, "-o", tmp_path / "a.trec").returncode
    lines = [line.split() for line in (tmp_path / "a.trec").read_text().splitlines()]
    assert len(lines) == 3 * len(examples)
    assert [line[3] for line in lines[:3]] == ["1", "2", "3"]
    assert {unquote(line[0]) for line in lines} == {"up right", "level", "slanted"}

    # One label is wrong, so that MAP is under 1. Underscores are how others write spaces.
    genres = ["level", *(example.genres[0].replace(" ", "_") for example in examples[1:])]
    qrels = tmp_path / "qrels"
    pairs = zip(genres, examples, strict=True)
    qrels.write_text("".join(f"{genre} 0 {escaped(e.video.id)} 1\n" for genre, e in pairs))
    scored = run("evaluate", "--run", tmp_path / "a.trec", "--qrels", qrels, "--format", "json")
    direct = vidgenre.evaluate(striped, model=model, qrels=qrels)
    assert json.loads(scored.stdout)["map"] == pytest.approx(direct.map)
    assert 0.7 < direct.map < 1


def test_qrels_label_a_manifest_by_file_names(small, striped, tmp_path):
    examples = read_examples(striped)
    rows = [{"video": e.video.path, "title": e.video.title} for e in examples]
    qrels = tmp_path / "qrels"
    qrels.write_text(
        "".join(f"{escaped(e.genres[0])} 0 {escaped(e.video.path.stem)} 1\n" for e in examples)
        + "level 0 clip%200 0\n"
    )
    bare = write_manifest(tmp_path / "bare.csv", rows)
    result = vidgenre.evaluate(bare, qrels=qrels, recipe=small["visapp2012"], use="metadata")
    assert result.genre_videos == {"level": 5, "slanted": 5, "up right": 5}


def test_files_that_do_not_meet_are_refused(striped, tmp_path):
    (tmp_path / "run").write_text("news Q0 a.mp4 1 0.5 name\n")
    for line, cause in (("art 0 a.mp4 1", "no genre in common"), ("news 0 b 1", "none of the")):
        (tmp_path / "qrels").write_text(line)
        with pytest.raises(InputError, match=cause):
            vidgenre.score_run(tmp_path / "run", tmp_path / "qrels")
    with pytest.raises(InputError, match="none of these videos"):
        vidgenre.evaluate(striped, qrels=tmp_path / "qrels")
    refused = run("evaluate", "--run", tmp_path / "run")
    assert (refused.returncode, "needs --qrels" in refused.stderr) == (2, True)
