import csv
import shutil
from dataclasses import replace

import pytest
from support.collections import pictures, run, write_manifest
from support.media import solid, write_video
from typer.testing import CliRunner

import vidgenre
from vidgenre import Example, InputError, Video
from vidgenre.advice import suggest
from vidgenre.cli import app
from vidgenre.inputs import read_examples


def command(*arguments):
    return CliRunner().invoke(app, ["suggest", *map(str, arguments)], catch_exceptions=False)


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def ids(advice):
    return [one.example.video.id for one in advice.suggestions]


@pytest.mark.parametrize("labelled", [0, 3, 9])
@pytest.mark.slow
def test_the_least_sure_videos_come_first(colours, tiny, labelled):
    given = [one if n < labelled else one.video for n, one in enumerate(read_examples(colours))]
    advice = suggest(given, count=99, recipe=tiny)
    confidence = [one.prediction.confidence for one in advice.suggestions]
    assert confidence == sorted(confidence)
    assert len(set(confidence)) == 18 - len(advice.labelled) == 18 - labelled
    assert ids(suggest(given, count=3, recipe=tiny)) == ids(advice)[:3]


def test_mixed_sources_and_a_blank_video_last(tmp_path, colour_model):
    write_video(tmp_path / "1.mp4", solid((0, 0, 0), 4))
    write_video(tmp_path / "2.mp4", pictures("red", 1))
    videos = [Video(n, tmp_path / f"{n}.mp4") for n in "12"] + [Video("3", title="ocean")]
    advice = suggest(videos, model=colour_model)
    assert ids(advice) in (["2", "3", "1"], ["3", "2", "1"])
    assert advice.suggestions[-1].prediction.confidence == 0


def test_copies_and_unreadable_files_are_not_suggested(tmp_path, colours, colour_model):
    for name, source in {"a": 0, "b": 1, "c": 1}.items():
        shutil.copy(colours.parent / f"{source}.mp4", tmp_path / f"{name}.mp4")
    (tmp_path / "d.mp4").write_bytes(b"broken")
    advice = suggest([tmp_path, read_examples(colours)[0]], model=colour_model)
    assert ids(advice) == [str(tmp_path / "b.mp4")]
    assert [one.id for one in advice.failed] == [str(tmp_path / "d.mp4")]


@pytest.mark.parametrize("place", ["next.csv", "real/deep/next.tsv", "link/next.csv"])
def test_the_manifest_reads_back_as_the_same_videos(tmp_path, colour_model, place):
    (tmp_path / "real/deep").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "real/deep")
    write_video(tmp_path / "=é.mp4", pictures("red", 1))
    (tmp_path / "=é.info.json").write_text('{"title": "ruby"}')
    (tmp_path / "=é.nfo").write_text("<movie><plot>brick</plot></movie>")
    (tmp_path / "said.txt").write_text("ocean wave")
    (tmp_path / "about.json").write_text('{"title": "denim"}')
    rows = [
        {"video": "=é.mp4", "group": "g", "fold": "1"},
        {"title": '=1+1, "fern"', "description": "@moss", "tags": "a, b|", "uploader": "+u"},
        {"transcript": "said.txt", "metadata": "about.json", "tags": "x|y"},
    ]
    source, output = write_manifest(tmp_path / "all.csv", rows), tmp_path / place
    assert command(source, "--model", colour_model, "-o", output).exit_code == 0
    before, after = (read_examples(path, labelled=False) for path in (source, output))
    assert set(after) == {replace(one, fold="") for one in before}
    text = output.read_text("utf-8-sig")
    assert str(tmp_path) not in text
    cells = csv.reader(text.splitlines(), delimiter="\t" if ".tsv" in place else ",")
    assert not any(cell.startswith(("=", "+", "@")) for row in cells for cell in row)


@pytest.mark.parametrize("real", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_two_rounds_of_labelling_train_a_model(tmp_path, colours, tiny, real):
    truth = {one.video.path.name: one.genres[0] for one in read_examples(colours)}
    folder = tmp_path / "videos"
    shutil.copytree(colours.parent, folder, ignore=shutil.ignore_patterns("*.csv"))
    inputs = [folder]
    # Like videos come together, so it takes over 12 labels to be sure of meeting all three colours.
    for output in (tmp_path / "1.csv", tmp_path / "2.csv"):
        command(*inputs, "--recipe", tiny, "--count", 8, "--with-labelled", "-o", output)
        rows = rows_of(output)
        assert [bool(row["guess"]) for row in rows] == [not row["genre"] for row in rows]
        filled = [row | {"genre": truth[row["video"].split("/")[-1]]} for row in rows]
        inputs = [folder, write_manifest(output, filled)]
    assert len({row["video"] for row in rows}) == len(rows) == 16
    # The stand-ins know no meanings, so only the real networks are heard on every channel.
    learned = {} if real else {"recipe": tiny, "use": "frames-embedding,metadata-words"}
    model = vidgenre.train(output, **learned).model
    assert [one.genres[0] for one in vidgenre.tag(colours, model=model)] == list(truth.values())


def test_standard_output_has_whole_paths_and_no_label(colours, colour_model):
    done = run("suggest", ".", "--model", colour_model, "--count", 2, cwd=colours.parent)
    rows = list(csv.DictReader(done.stdout.splitlines()))
    assert [(row["genre"], row["video"]) for row in rows] == [
        ("", str(colours.parent / row["id"])) for row in rows
    ]
    assert (done.returncode, len(rows)) == (0, 2)


def test_no_file_is_overwritten(tmp_path, colours):
    (mine := tmp_path / "mine.csv").write_text("hours of work")
    with pytest.raises(InputError, match="may hold your labels"):
        command(colours.parent, "-o", mine)
    assert mine.read_text() == "hours of work"
    with pytest.raises(InputError, match=r"\.csv or \.tsv"):
        command(colours.parent, "-o", tmp_path / "next.xlsx")


def test_wrong_calls():
    with pytest.raises(InputError, match="at least 1"):
        suggest(Video("a", title="a"), count=0)
    with pytest.raises(InputError, match="has a genre already"):
        suggest(Example(Video("a", title="a"), ("red",)))


def test_the_parts_of_one_file_are_suggested_as_parts(tmp_path, colours, colour_model):
    video = colours.with_name("0.mp4")
    rows = [{"id": f"p{n}", "video": video, "start_s": n, "end_s": n + 1} for n in (0, 1)]
    parts = write_manifest(tmp_path / "parts.csv", rows)
    assert command(parts, "--model", colour_model, "-o", tmp_path / "next.csv").exit_code == 0
    found = {row["id"]: float(row["end_s"]) for row in rows_of(tmp_path / "next.csv")}
    assert found == {"p0": 1, "p1": 2}
