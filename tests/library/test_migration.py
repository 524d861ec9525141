import csv
import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from filelock import FileLock
from support.collections import run, write_manifest

from vidgenre import Genre, InputError, SetupError
from vidgenre.library import Library, labels, retrained
from vidgenre.library.migrations import to_format_3

FORMAT_1 = Path(__file__).with_name("format_1.sql").read_text()
FORMAT_2 = Path(__file__).with_name("format_2")


def execute(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)
        return list(database.iterdump())


@pytest.fixture
def old(tmp_path, videos, colour_model, tiny):
    """A manifest, and its folder as format 1 left it, with a retrained model in use."""
    (videos / "films").mkdir()
    (videos / "0.mp4").rename(videos / "films/a.mp4")
    rows = [{"video": "films/a.mp4"}, {"id": "note", "title": "ruby"}, {"title": "moss"}]
    manifest = write_manifest(videos / "videos.csv", [*rows, {"title": "ocean", "genre": "Blue"}])
    state = tmp_path / "state"
    shutil.copytree(colour_model, state / "models/1")
    choice = {"model": None, "genres": "blip", "recipe": str(tiny), "use": None, "detectors": None}
    notes = {"base": str(videos), "model": 1, "choice": choice}
    script = "".join(
        f"INSERT INTO notes VALUES ('{k}', '{json.dumps(v)}');" for k, v in notes.items()
    )
    execute(
        state / "labels.sqlite",
        FORMAT_1 + script + """INSERT INTO models VALUES (1, '{"labels": 18}')""",
    )
    return manifest, state


def test_format_1_opens_whole(old):
    manifest, state = old
    before = execute(state / "labels.sqlite", "")
    with Library(manifest, state) as library:
        library.sync(learning=False)
        assert [(one.by, one.genres, one.skipped) for one in library.list()] == [
            ("person", ("blue", "teal"), False),
            ("model", library.get("note").suggested, True),
            ("person", ("green",), False),
            ("person", ("blue",), False),
        ]
        assert Genre("teal", "Between blue and green.") in library.genres()
        assert (library.spec().genres, library.models.in_use().retrained) == ("blip", 1)
        assert library.list()[0].model == "retrained 1"
        assert [action.number for action in library.history()] == [3, 1]
        library.undo(who="anybody")
        assert library.list()[0].genres == ("red",)
        assert library.label({"note": ["red"]}).number > 3
    assert execute(state / "labels.format-1.sqlite", "") == before


def test_other_options_leave_the_retrained_model(old, tiny):
    with Library(*old) as library:
        library.sync(genres="blip", recipe=tiny, learning=False)
        assert library.models.in_use().retrained == 1
        library.sync(genres="youtube")
        assert (library.models.in_use().retrained, library.count(by="person")) == (0, 3)


def test_a_migration_that_fails_changes_nothing(old, monkeypatch):
    before = execute(old[1] / "labels.sqlite", "")
    monkeypatch.setattr(to_format_3, "fill", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        Library(*old)
    assert execute(old[1] / "labels.sqlite", "") == before


def test_a_running_server_of_format_1_is_not_migrated_under(old):
    with FileLock(old[1] / "labels.lock"), pytest.raises(SetupError, match="older"):
        Library(*old)


@pytest.mark.parametrize(
    ("pragma", "message"), [("user_version = 4", "Upgrade"), ("application_id = 1", "another")]
)
def test_a_newer_or_foreign_file_is_refused_untouched(old, pragma, message):
    path = old[1] / "labels.sqlite"
    execute(path, f"PRAGMA {pragma}")
    before = path.read_bytes()
    with pytest.raises(InputError, match=message):
        Library(*old)
    assert path.read_bytes() == before


def test_format_1_tells_the_rows_of_one_file_apart(old):
    manifest, state = old
    write_manifest(manifest, [{"id": id, "video": "1.mp4"} for id in ("first", "second")])
    execute(
        state / "labels.sqlite",
        """INSERT INTO decisions VALUES (3, 'file:1.mp4\nsecond', '["red"]')""",
    )
    with Library(manifest, state) as library:
        library.sync()
        assert [one.id for one in library.list(by="person")] == ["second"]


@pytest.fixture
def stored(tmp_path, tiny):
    """A function that reads a file of the library that `format_2/make.py` stored."""
    shutil.copytree(FORMAT_2 / "videos", tmp_path / "videos")

    def read(name):
        text = (FORMAT_2 / name).read_text("utf-8").replace("FOLDER", str(tmp_path / "videos"))
        return text.replace("NETWORKS", str(tiny.parent))

    return read


@pytest.fixture
def released(tmp_path, stored, colour_model):
    """The manifest and the folder of that library. A model of the same genres stands in."""
    shutil.copytree(colour_model, tmp_path / "state/models/1")
    shutil.copytree(FORMAT_2 / "held_out", tmp_path / "state/models/1", dirs_exist_ok=True)
    execute(tmp_path / "state/labels.sqlite", stored("labels.sql"))
    return tmp_path / "videos/videos.csv", tmp_path / "state"


def labelled(library):
    records = library.list(by="person") + library.missing()
    return {one.id: (one.genres, one.who, one.when) for one in records}


@pytest.mark.parametrize("may_write", [True, False])
def test_format_2_shows_what_it_showed(released, stored, may_write, monkeypatch):
    path, shown = released[1] / "labels.sqlite", json.loads(stored("shown.json"))
    before = execute(path, "")
    monkeypatch.setattr(os, "access", lambda *_: may_write)  # Root may write to any file.
    with Library(*released) as library:
        for record, then in zip(library.list() + library.missing(), shown["records"], strict=True):
            now = json.loads(json.dumps(record.to_dict()))
            assert now["row_key"].split("-")[:3] == then.pop("row_key").split("-")[:3]
            # Format 2 gave the model's and the manifest's "green" to the new genre of that name.
            for name in ("scores", "suggested", *([] if then["who"] else ["genres"])):
                then[name] = json.loads(json.dumps(then[name]).replace("green", "lime"))
            assert {name: now[name] for name in then} == then
        assert [one["genres"] for one in library.segments("film.mp4")] == [
            tuple(one["genres"]) for one in shown["segments"]
        ]
    assert execute(path.with_name("labels.format-2.sqlite") if may_write else path, "") == before


def test_format_2_keeps_its_history_options_models_and_feedback(released):
    with Library(*released) as library:
        assert [(one.number, one.who, one.kind) for one in library.history()][::-1] == [
            *[(1, "Ann", "label"), (2, "Bob", "label"), (3, "site", "label"), (4, "Bob", "label")],
            *[(5, "Ann", "skip"), (6, "Ann", "rename"), (7, "Ann", "add"), (8, "Ann", "label")],
            *[(9, "Ann", "merge"), (10, "Ann", "delete")],
        ]
        assert [one.name for one in library.genres()] == ["blue", "lime", "red", "green"]
        assert (library.get("7").genres, library.get("1004").genres) == (("lime",), ("green",))
        assert [one.id for one in library.list(skipped=True)] == ["skipped"]
        feedback = library.examples()[-1]
        assert (feedback.video.title, feedback.genres) == ("ruby", ("red",))
        kept = library.models.settings()
        assert (kept.series, kept.timeline, kept.exports) == ("none", True, {"xmp": {}})
        assert (kept.model, library.spec().threshold) == (1, 0.4)
        with library.database.reading() as connection:
            assert retrained.entries(connection)[1].labels == 16
            assert library.get("1012").number in retrained.suspects(connection, 1)
            assert library.get("film.mp4").number not in labels.changed_since(connection, 2)
        assert library.skip(["1006"]).number == 12  # Action 11 was undone.


@pytest.mark.parametrize(
    ("action", "video", "genres"),
    [
        (4, "1002", ("lime",)),
        (8, "1004", ("blue",)),
        (9, "1007", ("navy",)),
        (10, "1006", ("slip",)),
    ],
)
def test_an_action_of_format_2_is_undone(released, action, video, genres):
    with Library(*released) as library:
        library.undo(action, inform=False)
        assert labelled(library)[video][:2] == (genres, "Ann")


def test_format_2_syncs_and_retrains_with_every_label(released):
    manifest, _ = released
    manifest.write_text(manifest.read_text().replace("clover moss moss no4", "a mended title"))
    with Library(*released) as library:
        before, changes = labelled(library), library.sync(learning=False)
        assert (changes.added, changes.moved, changes.missing) == ([], [], [])
        assert library.get("1005").model == "retrained 1"
        assert library.retrain().labels == 13
        assert labelled(library) == before


def test_a_table_of_format_2_gives_only_its_edits(released, stored, tmp_path):
    rows = list(csv.DictReader(stored("review.csv").lstrip("\ufeff").splitlines()))
    edited = [row | {"genres": "lime"} if row["id"] == "skipped" else row for row in rows]
    table = write_manifest(tmp_path / "review.csv", edited)
    assert run("label", released[0], table, "--state", released[1]).returncode == 0
    with Library(*released) as library:
        assert library.history()[0].text == "label 1 as lime"


def test_a_list_that_took_up_a_new_name_has_that_genre_once(released):
    script = """UPDATE notes SET value = replace(value, 'green', 'lime')
        WHERE name IN ('listed', 'choice')"""
    execute(released[1] / "labels.sqlite", script)
    with Library(*released) as library:
        assert len(library.list(genre="lime", by="person")) == 4
        assert [one.name for one in library.genres()] == ["blue", "lime", "red", "green"]
