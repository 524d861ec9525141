"""A library's sidecars over time: which are made, and that undo finds them all."""

import shutil

import pytest
from support.collections import pictures, run
from support.media import write_video

import vidgenre
from vidgenre.export import export


@pytest.fixture
def library(videos, tmp_path, colour_model):
    (videos.folder / "trip").mkdir()
    write_video(videos.folder / "trip/a.mp4", pictures("red", 0), tags={"title": "At sea"})
    with vidgenre.Library(videos.folder, tmp_path / "library") as library:
        library.sync(model=colour_model, threshold=0.01)
        yield library


def sync(library, *options):
    return run("sync", library.source, "--state", library.folder, *options)


def nfos_after_a_new_video(library, name, *options):
    write_video(library.source / f"{name}.mp4", pictures("red", ord(name)))
    sync(library, *options)
    return sorted(path.stem for path in library.source.rglob("*.nfo"))


def test_sync_remembers_whether_to_create(library):
    assert nfos_after_a_new_video(library, "b", "--export", "nfo") == []
    sync(library, "--create")
    assert library.models.settings().exports == {"nfo": {"create": True}}
    assert "<title>At sea</title>" in (library.source / "trip/a.nfo").read_text()
    assert nfos_after_a_new_video(library, "c") == ["a", "b", "c"]
    assert nfos_after_a_new_video(library, "d", "--no-create") == ["a", "b", "c"]
    assert nfos_after_a_new_video(library, "e") == ["a", "b", "c"]


@pytest.mark.parametrize("has_journal", [True, False])
def test_a_library_from_before_create_goes_on_making_them(
    library, videos, move_machine, has_journal
):
    videos.export("nfo", "red", video="trip/a.mp4")
    library.sync(exports={"nfo": {}})
    if not has_journal:
        move_machine()
    assert nfos_after_a_new_video(library, "b") == ["a", "b"]


def test_a_library_makes_them_until_an_undo_even_if_none_is_left(library):
    def actions(**options):
        return [one.action for one in export(library, "nfo", True, **options)]

    assert actions(create=True) == ["create"]
    library.label({"trip/a.mp4": []})
    assert actions() == ["delete"]
    library.label({"trip/a.mp4": ["blue"]})
    assert actions() + actions(undo=True) + actions() == ["create", "delete", "skipped"]


def rename_both(folder):
    (folder / "a.mp4").rename(folder / "b.mp4")
    folder.rename(folder.with_name("journey"))


@pytest.mark.parametrize("is_synced", [True, False])
@pytest.mark.parametrize(
    "happening",
    [
        lambda folder: (folder / "a.mp4").unlink(),
        lambda folder: folder.rename(folder.with_name("journey")),
        lambda folder: (folder / "a.mp4").rename(folder.with_name("b.mp4")),
        rename_both,
        shutil.rmtree,
    ],
)
def test_undo_leaves_no_sidecar(library, videos, happening, is_synced):
    write_video(videos.folder / "stays.mp4", pictures("red", 1))
    library.sync()
    export(library, "nfo", True, create=True)
    export(library, "xmp", True)
    happening(videos.folder / "trip")
    if is_synced:
        library.sync()
    for to in ("nfo", "xmp"):
        assert "failed" not in [one.action for one in export(library, to, True, True)]
    assert [name for name in videos.snapshot() if not name.endswith(".mp4")] == []


def test_an_export_clears_the_old_name_in_a_renamed_folder(library, videos):
    export(library, "nfo", True, create=True)
    rename_both(videos.folder / "trip")
    library.sync()
    export(library, "nfo", True)
    assert sorted(videos.snapshot()) == ["b.mp4", "b.nfo"]
