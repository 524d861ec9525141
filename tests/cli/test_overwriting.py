"""An output replaces an earlier one of its kind, and no other file."""

import json
import shutil

import pytest
from openpyxl import Workbook
from support.collections import run

import vidgenre
from vidgenre.cli.output import writing
from vidgenre.report import write_discovery_report
from vidgenre.store.outputs import RESULTS, is_replaceable

THEIRS = {
    "empty.mp4": "",
    "a.srt": "1\n00:00:01,000 --> 00:00:02,000\nHello\n",
    "a.txt": "Hello",
    "a.nfo": "<movie><title>Mine</title></movie>",
    "a.info.json": '{"id": "a", "title": "Mine"}',
    "labels.csv": "id,path,genre\n1,a.mp4,news\n",
    "labels.jsonl": '{"id": "1", "path": "a.mp4", "genre": "news"}\n',
    "qrels.trec": "news 0 a 1\n",
    "index.html": "<!doctype html>\n<html>\n<title>My videos</title>",
}


@pytest.fixture
def theirs(colours, tmp_path):
    (folder := tmp_path / "theirs").mkdir()
    shutil.copy(colours.parent / "0.mp4", folder / "a.mp4")
    (folder / "link.csv").symlink_to("a.mp4")
    book = Workbook()
    book.active.append(["video", "genre"])
    book.save(folder / "labels.xlsx")
    for name, text in THEIRS.items():
        (folder / name).write_text(text)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    yield list(before)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize(
    "words",
    [
        *(f"{command} -o" for command in ("tag", "timeline", "list", "discover", "suggest")),
        *(f"{one} --report" for one in ("tag", "timeline", "list", "discover", "evaluate")),
        "search --like x -o",
        "tag --format trec -o",
        "timeline --format vtt -o",
        "timeline --format edl --skip news -o",
        "train -o",
    ],
)
@pytest.mark.slow
def test_no_command_writes_over_another_file(words, theirs, colours):
    for path in theirs:
        done = run(*words.split(), path, colours.parent / "0.mp4")
        assert (done.returncode, str(path) in done.stderr) == (2, True), done.stderr


def test_nor_does_a_report_from_python(theirs):
    for path in theirs:
        with pytest.raises(vidgenre.InputError, match="would be overwritten"):
            write_discovery_report(path, [], vidgenre.Options())


def test_nor_a_model_over_a_file_that_is_not_json(colour_model, tmp_path):
    (tmp_path / "model.json").write_text("// Mine\n{}")
    with pytest.raises(vidgenre.SetupError, match="another program's"):
        vidgenre.train("labels.csv", tmp_path, model=colour_model)


def test_a_file_that_arrives_during_the_run_is_kept(tmp_path):
    path = tmp_path / "labels.csv"
    with pytest.raises(vidgenre.InputError, match="would be overwritten"), writing(path):
        path.write_text("video,genre\n")
    assert path.read_text() == "video,genre\n"


def test_every_output_replaces_an_earlier_one(colours, colour_model, tmp_path):
    (videos := tmp_path / "videos").mkdir()
    shutil.copy(colours.parent / "0.mp4", videos)
    model, state = ("--model", colour_model), ("--state", tmp_path / "state")
    assert run("sync", videos, *model, *state).returncode == 0
    every = ("table", "csv", "tsv", "xlsx", "json", "jsonl", "trec")
    page = ("--report", tmp_path / "page")
    for words, forms in {
        ("tag", videos, *model): every,
        ("timeline", videos, *model): ("table", "csv", "jsonl"),
        ("list", videos, *state): ("table", "csv", "jsonl"),
        ("list", videos, *state, "--counts"): ("table", "csv", "tsv", "xlsx", "json"),
        ("search", videos, "moss", *state): ("table", "jsonl"),
        ("discover", videos, *state, *page): ("csv", "json", "table"),
    }.items():
        for form in forms:
            done = run(*words, "--format", form, "-o", tmp_path / "out")
            assert done.returncode == 0, (words, form, done.stderr)


@pytest.mark.parametrize(
    "text",
    [
        '"id";"path";"status";"genres";"confidence"\r\n',
        json.dumps([{"id": 'a"b', "path": None, "status": "ok"}], indent=2),
        '{"size": 12, "words": ["moss"]}\n',
        "1. 12 videos, now mostly news\n   words    moss\n",
        "a.mp4 (failed)\n",
    ],
)
def test_rarer_and_resaved_results_are_known_too(text, tmp_path):
    (tmp_path / "out").write_text(text)
    assert is_replaceable(tmp_path / "out", RESULTS)
