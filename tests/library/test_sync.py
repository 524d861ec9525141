import os
import shutil
import threading

import pytest
from support.collections import pictures, write_manifest
from support.media import write_video

import vidgenre
from vidgenre import InputError
from vidgenre.library import Library, reading


def people(library):
    return {one.name: one.genres for one in library.list(by="person")}


def names(ids):
    return sorted(os.path.basename(one) for one in ids)  # noqa: PTH119


def test_the_answers_are_those_of_tag(library, videos, colour_model):
    tagged = vidgenre.tag(videos, model=colour_model)
    for ours, theirs in zip(library.explain(library.list()), tagged, strict=True):
        ours, theirs = ours.to_dict(), theirs.to_dict()
        for name in ("scores", "confidence"):
            assert ours.get(name) == pytest.approx(theirs.pop(name, None), abs=1e-5)
        assert {name: ours[name] for name in theirs} == theirs
        assert (ours["by"], ours["model"]) == ("model", str(colour_model))


def test_a_sync_with_nothing_new_reads_and_writes_nothing(library, videos, monkeypatch):
    monkeypatch.setattr(reading, "extract_all", None)
    revision = library.revision()
    with Library(videos, library.folder) as again:
        changes = again.sync()
    assert (bool(changes), changes.videos, library.revision()) == (False, 6, revision)


def test_it_says_what_changed(library, videos, colours):
    shutil.copy(colours.with_name("6.mp4"), videos)
    (videos / "0.mp4").rename(videos / "first.mp4")
    (videos / "1.mp4").unlink()
    (videos / "2.info.json").write_text('{"title": "ocean wave"}')
    (videos / "3.mp4").touch()
    (videos / "broken.mp4").write_text("no video")
    changes = library.sync()
    assert names(changes.added) == ["6.mp4", "broken.mp4"]
    assert changes.moved == [(str(videos / "0.mp4"), str(videos / "first.mp4"))]
    assert (names(changes.missing), names(changes.changed)) == (["1.mp4"], ["2.mp4"])
    assert [one.name for one in changes.failed] == ["broken.mp4"]
    assert library.get("2.mp4").title == "ocean wave"
    assert library.get("first.mp4").former_paths == (str(videos / "0.mp4"),)
    assert not library.sync()


def test_labels_follow_the_content_when_names_shift(library, videos):
    library.label({"0.mp4": ["blue"], "1.mp4": ["red"]})
    for old, new in [("0", "x"), ("1", "0"), ("x", "1")]:
        (videos / f"{old}.mp4").rename(videos / f"{new}.mp4")
    library.sync()
    assert people(library) == {"1.mp4": ("blue",), "0.mp4": ("red",)}


def test_a_new_video_under_a_renamed_ones_name_does_not_take_its_label(library, videos, colours):
    library.label({"0.mp4": ["blue"]})
    (videos / "old").mkdir()
    (videos / "0.mp4").rename(videos / "old/0.mp4")
    shutil.copy(colours.with_name("7.mp4"), videos / "0.mp4")
    library.sync()
    assert people(library) == {"old/0.mp4": ("blue",)}


@pytest.mark.parametrize("name", ["0.mp4", "0.mkv"])
def test_a_label_stays_through_a_reencoding(library, videos, name):
    library.label({"0.mp4": ["blue"]})
    (videos / "0.mp4").unlink()
    write_video(videos / name, [one for one in pictures("red", 0) for _ in range(2)], fps=4)
    assert not library.sync().added
    assert people(library) == {name: ("blue",)}


def test_a_label_passes_to_a_copy_when_the_original_goes(library, videos):
    library.label({"0.mp4": ["blue"]})
    shutil.copy(videos / "0.mp4", videos / "copy.mp4")
    library.sync()
    (videos / "0.mp4").unlink()
    library.sync()
    assert (people(library), library.count()) == ({"copy.mp4": ("blue",)}, 6)


def test_a_missing_video_leaves_the_lists_and_returns_with_its_label(library, videos, tmp_path):
    library.label({"0.mp4": ["blue"]})
    (videos / "0.mp4").rename(tmp_path / "away")
    library.sync()
    assert (library.count(), library.examples()) == (5, [])
    assert [one.name for one in library.missing()] == ["0.mp4"]
    (tmp_path / "away").rename(videos / "0.mp4")
    assert names(library.sync().returned) == ["0.mp4"]
    assert people(library) == {"0.mp4": ("blue",)}


@pytest.mark.parametrize("mount_point_stays", [True, False])
def test_an_unmounted_disk_loses_nothing(library, videos, tmp_path, mount_point_stays):
    videos.rename(tmp_path / "away")
    if mount_point_stays:
        videos.mkdir()
    with Library(videos, library.folder) as again:
        with pytest.raises(InputError, match="left as it was"):
            again.sync()
        assert len(again.list()) == 6


def test_a_moved_collection_needs_only_its_state(library, videos, tmp_path):
    library.label({"0.mp4": ["blue"]})
    moved = videos.rename(tmp_path / "moved")
    with Library(moved, library.folder) as again:
        assert not again.sync(learning=False)
        assert [one.path for one in again.list(by="person")] == [str(moved / "0.mp4")]


def test_another_collections_state_is_refused(library, colours):
    with pytest.raises(InputError, match="its own --state"):
        Library(colours, library.folder)


def test_options_are_remembered_and_an_edited_list_rescores(library, videos, tiny, tmp_path):
    listed = tmp_path / "genres.txt"
    listed.write_text("cats\ndogs\n")
    assert library.sync(genres=listed, recipe=tiny).rescored == 6
    library.sync(threshold=0.0)
    listed.write_text("cats\ndogs\nowls\n")
    with Library(videos, library.folder) as again:
        assert again.sync().rescored == 6
        assert list(again.list()[0].scores) == ["cats", "dogs", "owls"]
        assert again.spec().threshold == 0
    assert library.model().names == ["cats", "dogs", "owls"]


def test_wrong_options_are_not_remembered(library, colour_model):
    with pytest.raises(InputError):
        library.sync(genres="no such list")
    assert library.spec().model == str(colour_model)


def test_a_model_object_is_kept_in_the_library(videos, colour_model, tmp_path):
    model = vidgenre.load(colour_model).using("frames")
    with Library(videos, tmp_path / "state") as library:
        library.sync(model=model)
    with Library(videos, tmp_path / "state") as library:
        assert not library.sync()
        assert library.model().muted == model.muted


def test_a_stopped_sync_goes_on_later(videos, colour_model, tmp_path):
    stop = threading.Event()
    with Library(videos, tmp_path / "state") as library:
        library.sync(
            model=colour_model, stop=stop, progress=lambda _, done, __: done and stop.set()
        )
        assert (library.count(), library.count(status="waiting")) == (1, 5)
        assert library.sync().videos == 6


def test_a_manifests_labels_count_and_the_later_word_wins(videos, colour_model, tmp_path):
    rows = [{"video": "0.mp4", "genre": "Red"}, {"title": "moss"}, {"title": "ocean"}]
    manifest = write_manifest(videos / "all.csv", rows)
    with Library(manifest, tmp_path / "state") as library:
        library.sync(model=colour_model)
        assert people(library) == {"0.mp4": ("red",)}
        library.label({"0.mp4": ["green"], "2": ["blue"]})
        write_manifest(manifest, rows[::-1][1:] + rows[2:])
        library.sync()
        assert [(one.title, one.genres) for one in library.list(by="person")] == [
            ("moss", ("blue",)),
            ("", ("green",)),
        ]
        write_manifest(manifest, [{"video": "0.mp4", "genre": "blue"}])
        library.sync()
        assert people(library) == {"0.mp4": ("blue",)}


def test_a_name_that_is_not_utf8(library, videos):
    odd = videos / os.fsdecode(b"caf\xe9.mp4")
    (videos / "0.mp4").rename(odd)
    library.sync()
    library.label({odd: ["blue"]})
    assert [one.path for one in library.list(by="person", text="caf")] == [str(odd)]
    odd.rename(videos / "0.mp4")
    library.sync()
    assert library.get("0.mp4").former_paths[-1] == str(odd)


def test_a_wrong_input_leaves_no_library(tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="holds no video"):
        Library(tmp_path / "empty", tmp_path / "state").sync()
    with pytest.raises(InputError, match="vidgenre sync"):
        Library(tmp_path / "empty", tmp_path / "state").list()
    assert not (tmp_path / "state").exists()
