import csv
import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.collections import COLOURS, pictures, run, write_manifest
from support.media import cut_off, write_video

EXAMPLES = Path(__file__).parents[2] / "examples" / "videos"


def test_help_loads_nothing_heavy():
    code = "import sys, vidgenre.cli; print({'numpy', 'torch', 'av', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
    assert "evaluate" in run("--help").stdout


def test_the_readme_example_gives_sensible_genres():
    lines = run("tag", EXAMPLES, "--format", "jsonl").stdout.splitlines()
    genres = [json.loads(line)["genres"][0] for line in lines]
    assert genres == ["food and cooking", "sports", "news and politics", "gaming"]


def test_an_unreadable_video_fails_alone(colours, colour_model, tmp_path):
    (tmp_path / "bad.mp4").write_text("<html>Not found</html>")
    inputs = [colours.parent / "0.mp4", tmp_path / "bad.mp4", colours.parent / "1.mp4"]
    done = run("tag", *inputs, "--model", colour_model, "--format", "jsonl")
    first, bad, last = map(json.loads, done.stdout.splitlines())
    assert done.returncode == 1
    assert "2 ok, 0 partial, 1 failed" in done.stderr
    assert (bad["status"], bad["genres"], bad["scores"]) == ("failed", [], {})
    assert "bad.mp4" in bad["error"]
    assert (first["genres"], last["genres"]) == (["red"], ["green"])
    assert (first["id"], first["used"], first["error"]) == (str(inputs[0]), ["frames"], None)
    assert sum(first["scores"].values()) == pytest.approx(1)


def test_a_damaged_video_is_named_and_tagged(colour_model, tmp_path):
    path = cut_off(write_video(tmp_path / "cut.mkv", pictures("red", 0, count=200)))
    done = run("tag", path, "--model", colour_model, "--format", "jsonl")
    assert (done.returncode, json.loads(done.stdout)["genres"]) == (0, ["red"])
    assert done.stderr.startswith(f"partial: {path}: ")


def test_users_text_stays_text(colour_model, tmp_path):
    rows = [{"id": "=1+1", "title": "poppy"}, {"id": "[red]x[/red]", "title": "\x1b]0;x\x07 moss"}]
    manifest, output = write_manifest(tmp_path / "in.csv", rows), tmp_path / "out.csv"
    assert run("tag", manifest, "--model", colour_model, "-o", output).returncode == 0
    first, _ = csv.DictReader(io.StringIO(output.read_text("utf-8-sig")))
    assert (first["id"], first["genres"]) == ("'=1+1", "red")
    assert float(first["score:red"]) == float(first["confidence"])

    table = run("tag", manifest, "--model", colour_model, "--explain").stdout
    assert "[red]x[/red]" in table
    assert "moss (+" in table
    assert table.replace("\n", "").isprintable()


@pytest.mark.parametrize("real", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_train_from_folders_then_evaluate_the_model(colours, tiny, tmp_path, real):
    for seed, genre in enumerate(list(COLOURS) * 4, 50):
        (tmp_path / "set" / genre).mkdir(parents=True, exist_ok=True)
        write_video(tmp_path / "set" / genre / f"{seed}.mp4", pictures(genre, seed), fps=2)
    # The stand-ins know no meanings, so only the real networks are heard on every channel.
    learned = () if real else ("--recipe", tiny, "--use", "frames-embedding")
    trained = run("train", tmp_path / "set", "-o", tmp_path / "model", *learned)
    assert trained.returncode == 0
    assert "12 videos in 12 groups, judged by 4 grouped folds" in trained.stdout

    done = run("evaluate", colours, "--model", tmp_path / "model", "--format", "json")
    result = json.loads(done.stdout)
    assert result["map"] > 0.95
    assert result["map_interval"][0] <= result["map"] <= result["map_interval"][1]
    assert set(result["genres"]) == set(COLOURS)
    assert result["channels"]["frames-embedding"] > 0.95


def test_a_wrong_manifest_is_refused_before_any_work(colours, tmp_path):
    shutil.copy(colours.parent / "0.mp4", tmp_path)
    rows = [{"video": "0.mp4", "genre": "a"}, {"video": "gone.mp4", "genre": "b"}]
    manifest = write_manifest(tmp_path / "labels.csv", rows)
    done = run("train", manifest, "-o", tmp_path / "model", "--cache", tmp_path / "cache")
    assert done.returncode == 2
    assert "row 3" in done.stderr
    assert "'video'" in done.stderr
    assert {path.name for path in tmp_path.iterdir()} == {"0.mp4", "labels.csv"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--genres", "nothing"], "general"),
        (["--model", "."], "holds no model.json"),
        (["--use", "speech-words"], "need labels"),
        (["-o", "labels.csv"], "would be overwritten"),
    ],
)
def test_a_wrong_call_exits_with_2(colours, arguments, message):
    before = colours.read_bytes()
    done = run("tag", "labels.csv", *arguments, cwd=colours.parent)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert colours.read_bytes() == before
