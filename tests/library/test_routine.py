"""A week of an archivist's work, through the commands."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

import vidgenre
from vidgenre import Video
from vidgenre.cli import app
from vidgenre.extraction import Options, extract_all
from vidgenre.library import uploads


def command(*words):
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def genres_in(nfo):
    return [part.partition("<")[0] for part in nfo.read_text().split("<genre>")[1:]]


def test_a_correction_stands_through_a_renaming_and_a_new_model(
    videos, colour_model, tiny, tmp_path
):
    command("sync", videos, "--model", colour_model, "--threshold", 0.5)
    listed = command("list", videos, "--decision", "accept", "--format", "jsonl")
    first = json.loads(listed.splitlines()[0])
    video, [wrong] = Path(first["path"]), first["genres"]
    right = "red" if wrong == "blue" else "blue"
    command("export", videos, "--to", "nfo", "--create", "--write")
    assert genres_in(video.with_suffix(".nfo")) == [wrong]

    sheet = tmp_path / "sheet.csv"
    command("list", videos, "-o", sheet)
    sheet.write_bytes(
        sheet.read_bytes().replace(*(f"{video.name},ok,{g},".encode() for g in (wrong, right)))
    )
    command("label", videos, sheet, "--who", "ann")
    command("export", videos, "--to", "nfo", "--write")
    assert genres_in(video.with_suffix(".nfo")) == [right]

    video.rename(videos / "first.mp4")
    command("sync", videos, "--genres", "cats,dogs", "--recipe", tiny, "--export", "nfo")
    [record] = map(
        json.loads, command("list", videos, "--by", "person", "--format", "jsonl").splitlines()
    )
    assert (record["id"], record["genres"]) == (str(videos / "first.mp4"), [right])
    assert (record["who"], list(record["scores"])) == ("ann", ["cats", "dogs", right])
    assert genres_in(videos / "first.nfo") == [right]

    command("label", videos, "first.mp4", "--genre", "cats")
    command("sync", videos)
    assert genres_in(videos / "first.nfo") == ["cats"]


def test_train_learns_from_the_labels_and_the_feedback(library, videos, colours, tmp_path):
    library.label({f"{n}.mp4": [("red", "green")[n % 3]] for n in (0, 1, 3, 4)})
    library.add_genre("sea")
    sent = [Video("upload", colours.with_name(f"{n}.mp4")) for n in (8, 11, 14)]
    for upload in list(extract_all(sent, library.model().extractors, Options())):
        with library.database.writing() as connection:
            uploads.give_feedback(connection, uploads.keep_answer(connection, upload), ["sea"], "")
    library.delete_genre("blue")
    command("train", videos, "--library", "--state", library.folder, "-o", tmp_path / "model")
    model = vidgenre.load(tmp_path / "model")
    assert dict(zip(model.names, model.examples, strict=True)) == {"red": 2, "green": 2, "sea": 3}
    library.sync(model=tmp_path / "model")
    assert library.get("2.mp4").genres == ("sea",)


def test_a_description_reaches_a_trained_model_and_can_be_undone(library):
    before = library.get("0.mp4").scores
    library.rename_genre("red", "rot")
    library.add_genre("owls", "birds at night")
    assert library.rescore().rescored == 6
    assert library.get("0.mp4").scores.keys() == {"rot", "green", "blue", "owls"}
    assert library.get("0.mp4").genres == ("rot",)
    assert set(library.model().names) == {"rot", "green", "blue", "owls"}
    while library.undo():
        library.rescore()
    assert library.get("0.mp4").scores == pytest.approx(before, abs=1e-5)
