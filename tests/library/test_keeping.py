"""What a library remembers, what it lets go of, and who can read it."""

import os
import sqlite3
import threading
from contextlib import closing

import pytest
from support.collections import run

from vidgenre import SetupError, Timeline
from vidgenre.library import Library, segments, watching
from vidgenre.library.models import Models


def test_options_are_remembered_before_anything_can_be_killed(videos, colour_model, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Models, "_build", lambda *_: 1 / 0)
        run("sync", videos, "--model", colour_model, "--several", "--export", "xmp")
    assert run("sync", videos).returncode == 0
    with Library(videos) as library:
        assert library.model().multi_label
    assert list(videos.glob("*.xmp"))


def test_a_timeline_that_fails_is_reported_and_tried_again(library, monkeypatch):
    def failing(found, *_, **wanted):
        return (Timeline(video.id, None, "failed", "the disk is busy") for video in found)

    with monkeypatch.context() as patch:
        patch.setattr(segments, "iter_timelines", failing)
        failed = library.sync(timeline=True).failed
    assert [one.error for one in failed] == ["No timeline: the disk is busy"] * 6
    assert not library.sync().failed
    assert library.segments("0.mp4")


def test_a_read_only_library_can_be_read_but_not_changed(library, videos, monkeypatch):
    library.label({"0.mp4": ["blue"]})
    library.close()
    before = {path: path.stat().st_mtime_ns for path in library.folder.iterdir()}
    monkeypatch.setattr(os, "access", lambda _, mode: mode != os.W_OK)  # Root may write anything.
    with Library(videos, library.folder) as again:
        assert (again.count(), again.get("0.mp4").genres) == (6, ("blue",))
        assert len(again.similar("0.mp4")) == 5
        with pytest.raises(SetupError, match="read-only"):
            again.label({"1.mp4": ["blue"]})
    assert {path: path.stat().st_mtime_ns for path in library.folder.iterdir()} == before


def test_an_empty_file_is_called_damaged(library, videos):
    library.close()
    (library.folder / "labels.sqlite").write_bytes(b"")
    assert "damaged" in run("list", videos, "--state", library.folder).stderr


def test_an_old_sqlite_is_named(videos, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    assert "needs SQLite 3.34" in run("sync", videos).stderr


def test_a_library_is_private_in_a_folder_that_is_not(videos, colour_model, tmp_path):
    (state := tmp_path / "open").mkdir(0o777)
    with Library(videos, state) as library:
        library.sync(model=colour_model)
        library.label({"0.mp4": ["red"], "1.mp4": ["green"]})
        library.retrain()
        filled = [path for path in state.iterdir() if path.stat().st_size]
        assert len(filled) > 2 and not any(path.stat().st_mode & 0o077 for path in filled)


def test_the_text_of_a_deleted_video_goes_unless_it_has_a_label(library, videos):
    for number, word in enumerate(["quixotic", "zanzibar"]):
        (videos / f"{number}.info.json").write_text(f'{{"title": "{word}", "uploader": "{word}"}}')
    library.sync()
    library.label({"1.mp4": ["blue"]})
    for path in videos.glob("[01].*"):
        path.unlink()
    library.sync()
    library.close()
    stored = (library.folder / "labels.sqlite").read_bytes()
    assert (b"quixot" in stored, b"zanzibar" in stored) == (False, True)
    assert library.count(status="missing") == 2
    with closing(sqlite3.connect(library.folder / "labels.sqlite")) as database:
        assert database.execute("PRAGMA foreign_key_check").fetchall() == []


def test_watching_outlives_a_missing_model(videos, colour_model, tmp_path, monkeypatch, caplog):
    (model := tmp_path / "model").symlink_to(colour_model)
    monkeypatch.setattr("vidgenre.model.spec.Spec.anchored", lambda spec: spec)
    with Library(videos, tmp_path / "state") as library:
        library.sync(model=model)
        model.unlink()
        monkeypatch.setattr(watching, "_await_change", lambda *_: model.symlink_to(colour_model))
        assert next(library.watch(settle_s=0)).videos == 6
    assert "Still watching" in caplog.text


def test_a_growing_download_wakes_no_watcher(videos, tmp_path):
    stop, woken = threading.Event(), threading.Event()

    def wait():
        watching._await_change(videos, tmp_path / "state", 60, stop)
        woken.set()

    (thread := threading.Thread(target=wait)).start()
    for size in range(8):
        (videos / "new.mp4.part").write_bytes(bytes(size))
        assert not woken.wait(0.1)
    (videos / "new.mp4.part").rename(videos / "new.mp4")
    thread.join(30)
    assert woken.is_set()
