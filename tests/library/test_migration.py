import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from filelock import FileLock
from support.collections import write_manifest

from vidgenre import Genre, InputError, SetupError
from vidgenre.library import Library
from vidgenre.library.migrations import to_format_2

FORMAT_1 = Path(__file__).with_name("format_1.sql").read_text()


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
        library.sync()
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
        library.sync(genres="blip", recipe=tiny)
        assert library.models.in_use().retrained == 1
        library.sync(genres="youtube")
        assert (library.models.in_use().retrained, library.count(by="person")) == (0, 3)


def test_a_migration_that_fails_changes_nothing(old, monkeypatch):
    before = execute(old[1] / "labels.sqlite", "")
    monkeypatch.setattr(to_format_2, "fill", lambda *_: 1 / 0)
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
