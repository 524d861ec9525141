"""A label goes to the video that was meant, and stays with it."""

import csv
import os
import shutil

import pytest
from support.collections import pictures, run, write_manifest
from support.media import write_video

from vidgenre import InputError
from vidgenre.export import export
from vidgenre.library import LabelConflictError, Library


def people(library):
    return {one.name: one.genres for one in library.list(by="person")}


def rows_of(library, path, **options):
    assert not run(
        "list", library.source, "--state", library.folder, "-o", path, **options
    ).returncode
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def of_rows(videos, colour_model, tmp_path):
    """Write a manifest beside the videos, and sync its library."""

    def sync(rows):
        library = Library(write_manifest(videos / "all.csv", rows), tmp_path / "rows")
        library.sync(model=colour_model)
        return library

    return sync


def test_sorting_a_manifest_with_two_spellings_undoes_no_correction(of_rows):
    rows = [{"video": "0.mp4", "genre": "news"}, {"video": "1.mp4", "genre": "News"}]
    of_rows(rows).label({"0.mp4": ["blue"]})
    assert people(of_rows(rows[::-1])) == {"0.mp4": ("blue",), "1.mp4": ("news",)}


def test_a_correction_stands_when_its_file_moves_into_another_row(of_rows, videos):
    rows = [{"video": "0.mp4", "genre": "red"}, {"video": "1.mp4", "genre": "green"}]
    of_rows(rows).label({"0.mp4": ["blue"]})
    for old, new in [("0", "x"), ("1", "0"), ("x", "1")]:
        (videos / f"{old}.mp4").rename(videos / f"{new}.mp4")
    assert people(of_rows(rows))["1.mp4"] == ("blue",)


def test_a_label_follows_a_numeric_id_through_a_change_of_text(of_rows):
    of_rows([{"id": 1001, "title": "ocaen"}, {"id": 1, "title": "moss"}]).label({"1001": ["red"]})
    library = of_rows([{"id": 1, "title": "moss"}, {"id": 1001, "title": "ocean"}])
    assert people(library) == {"1001": ("red",)}


def test_an_id_is_never_read_as_a_path(of_rows, videos, monkeypatch):
    library = of_rows([{"id": "1.mp4", "video": "0.mp4"}, {"id": "b", "video": "1.mp4"}])
    assert library.get("1.mp4").path == str(videos / "0.mp4")
    monkeypatch.chdir(videos)
    with pytest.raises(InputError, match="id of one video, and the file of another"):
        library.label({"1.mp4": ["red"]})
    assert library.get("./1.mp4").id == "b"


@pytest.mark.parametrize("ids", [{}, {"id": "evening"}])
def test_rows_with_times_label_their_own_parts(of_rows, videos, tmp_path, ids):
    parts = [ids | {"video": videos / "0.mp4", "start_s": s, "end_s": s + 1} for s in (0, 1)]
    library = of_rows(parts)
    rows = [parts[1] | {"genre": "blue"}, parts[0] | {"genre": "green"}]
    library.label(write_manifest(tmp_path / "labels.csv", rows))
    assert [one.genres for one in library.list(by="person")] == [("green",), ("blue",)]
    with pytest.raises(InputError, match="listed in 2 parts"):
        library.label({videos / "0.mp4": ["red"]})


def test_a_part_of_a_whole_file_is_labelled_by_itself_and_moves_with_it(library, videos, tmp_path):
    rows = [{"video": videos / "0.mp4", "start_s": "0:01", "end_s": 2, "genre": "blue"}]
    library.label(write_manifest(tmp_path / "labels.csv", rows))
    assert people(library) == {"0.mp4#t=1,2": ("blue",)}
    (videos / "0.mp4").rename(videos / "first.mp4")
    assert not library.sync().failed
    [example] = library.examples()
    assert (example.video.path, example.video.part) == (videos / "first.mp4", (1, 2))
    assert library.get("first.mp4").by == "model"
    assert "blue" not in export(library, "nfo", force=True)[-1].added
    library.undo()
    assert library.count() == 6


def test_a_relative_path_is_read_as_the_shell_reads_it(library, videos):
    (videos / "2024").mkdir()
    (videos / "1.mp4").rename(videos / "2024/0.mp4")
    library.sync()

    def label(name):
        words = "..", name, "--genre", "blue", "--state", library.folder
        return run("label", *words, cwd=videos / "2024").returncode

    assert (label("./0.mp4"), label("0.mp4"), label("2.mp4")) == (0, 0, 2)
    assert people(library) == {"2024/0.mp4": ("blue",)}


def test_another_work_at_the_same_path_does_not_get_the_label(library, videos, tmp_path):
    library.label({"0.mp4": ["blue"]})
    (videos / "0.mp4").rename(tmp_path / "away.mp4")
    write_video(videos / "0.mp4", pictures("red", 77), fps=2)
    library.sync()
    assert (people(library), [one.genres for one in library.missing()]) == ({}, [("blue",)])
    (tmp_path / "away.mp4").rename(videos / "back.mp4")
    library.sync()
    assert people(library) == {"back.mp4": ("blue",)}


@pytest.mark.parametrize("copy_was_known", [True, False])
def test_the_original_has_its_label_when_its_share_returns(
    library, videos, tmp_path, copy_was_known
):
    (videos / "share").mkdir()
    (videos / "0.mp4").rename(videos / "share/0.mp4")
    library.sync()
    library.label({"share/0.mp4": ["blue"]})
    shutil.copy2(videos / "share/0.mp4", videos / "copy.mp4")
    if copy_was_known:
        library.sync()
    for _ in range(2):
        (videos / "share").rename(tmp_path / "away")
        library.sync()
        assert people(library) == {"copy.mp4": ("blue",)}
        (tmp_path / "away").rename(videos / "share")
        library.sync()
        assert (people(library), library.count()) == ({"share/0.mp4": ("blue",)}, 7)
        assert not library.sync()


def test_a_second_download_does_not_take_the_label_of_a_file_that_was_moved(library, videos):
    library.label({"0.mp4": ["blue"]})
    (videos / "0.mp4").rename(videos / "sorted.mp4")
    library.sync()
    shutil.copy2(videos / "sorted.mp4", videos / "0.mp4")
    library.sync()
    assert people(library) == {"sorted.mp4": ("blue",)}


def test_nothing_trusts_a_path_whose_file_has_changed_since_the_sync(library, videos):
    library.label({"0.mp4": ["blue"], "2.mp4": ["blue"]})
    for old, new in [("0", "x"), ("1", "0"), ("x", "1")]:
        (videos / f"{old}.mp4").rename(videos / f"{new}.mp4")
    with pytest.raises(InputError, match="vidgenre sync"):
        library.label({videos / "1.mp4": ["green"]})
    changes = export(library, "nfo", write=True, force=True)
    assert [one.action for one in changes[:2]] == ["failed", "failed"]
    assert not (videos / "0.nfo").exists()
    assert [one.video.path.name for one in library.examples()] == ["2.mp4"]
    library.add_genre("owls", "birds")
    library.rescore()
    library.sync()
    assert people(library) == {"1.mp4": ("blue",), "2.mp4": ("blue",)}


def test_a_row_whose_path_and_key_disagree_is_refused(library, tmp_path):
    rows = rows_of(library, tmp_path / "list.csv")
    rows[0] |= {"id": rows[1]["id"], "path": rows[1]["path"], "genres": "blue"}
    with pytest.raises(InputError, match="same video"):
        library.label(write_manifest(tmp_path / "list.csv", rows))


def test_an_older_table_of_ones_own_undoes_no_newer_work(library, videos, tmp_path):
    rows = rows_of(library, tmp_path / "list.csv")
    old = write_manifest(tmp_path / "old.csv", [{"video": videos / "1.mp4", "genre": "red"}])
    os.utime(old, (0, 0))
    library.label({"0.mp4": ["green"], "1.mp4": ["blue"]})
    edited = write_manifest(tmp_path / "list.csv", [rows[0] | {"genres": "blue"}])
    assert (library.label(edited), library.label(old)) == (None, None)
    assert people(library) == {"0.mp4": ("green",), "1.mp4": ("blue",)}


def test_a_table_can_be_corrected_and_taken_again(library, tmp_path):
    first, *_ = rows_of(library, path := tmp_path / "list.csv")
    for genre in ("blue", "green", "blue"):
        library.label(write_manifest(path, [first | {"genres": genre}]))
        assert people(library) == {"0.mp4": (genre,)}


def test_two_tables_are_saved_whole_or_not_at_all(library, videos, tmp_path):
    good = write_manifest(tmp_path / "a.csv", [{"video": videos / "0.mp4", "genre": "blue"}])
    bad = write_manifest(tmp_path / "b.csv", [{"video": videos / "9.mp4", "genre": "blue"}])
    assert run("label", videos, good, bad, "--state", library.folder).returncode == 2
    assert people(library) == {}


@pytest.mark.parametrize("command", ["list", "tag"])
def test_a_spreadsheet_that_drops_a_zero_edits_nothing(library, videos, tiny, tmp_path, command):
    options = "--genres", "01,02,1-3", "--recipe", tiny
    place, path = (videos, "--state", library.folder), tmp_path / "results.csv"
    run("sync", *place, *options)
    run(*(("list", *place) if command == "list" else ("tag", videos, *options)), "-o", path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = [row | {"genres": row["genres"].lstrip("0")} for row in csv.DictReader(file)]
    assert {"1", "2"} & {row["genres"] for row in rows}
    assert library.label(write_manifest(path, rows)) is None
    other = "1" if rows[0]["genres"] != "1" else "2"
    library.label(write_manifest(path, [rows[0] | {"genres": other}]))
    assert people(library) == {"0.mp4": (f"0{other}",)}
    with pytest.raises(InputError, match="spreadsheet"):
        library.label(write_manifest(path, [rows[1] | {"genres": "03-Jan"}]))


def test_a_name_with_two_spaces_can_be_piped(library, videos):
    (videos / "0.mp4").rename(videos / "1.mp4  b.mp4")
    library.sync()
    place = videos, "--state", library.folder
    found = run("search", *place, "--like", videos / "3.mp4", "--top", 1).stdout
    assert run("label", *place, "-", "--genre", "blue", input=found).returncode == 0
    assert people(library) == {"1.mp4  b.mp4": ("blue",)}


@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx", "json", "jsonl"])
def test_a_list_with_no_rows_is_taken_back(library, videos, tmp_path, ending):
    place, path = (videos, "--state", library.folder), tmp_path / f"empty.{ending}"
    run("list", *place, "--by", "person", "-o", path)
    assert run("label", *place, path).returncode == 0


def test_undo_says_that_a_later_label_stands(library, videos):
    library.label({"0.mp4": ["blue"]}, who="ann")
    library.label({"0.mp4": ["green"]}, who="bob")
    said = run("label", videos, "--state", library.folder, "--undo", "--who", "ann").stderr
    assert "changed since by bob" in said
    assert people(library) == {"0.mp4": ("green",)}


def test_an_edit_that_is_taken_back_in_the_table_is_taken_back_here(library, tmp_path):
    first, *_ = rows_of(library, path := tmp_path / "list.csv")
    library.label(write_manifest(path, [first | {"genres": "blue"}]), who="ann")
    with pytest.raises(LabelConflictError):
        library.label(write_manifest(path, [first | {"genres": "green"}]), who="bob")
    library.label(write_manifest(path, [first]), who="ann")
    assert people(library) == {}


def test_an_untouched_download_changes_nothing(library, tmp_path):
    library.label({"0.mp4": ["jazz"]})
    library.label({"1.mp4": ["blue"]})
    (path := tmp_path / "labels.csv").write_bytes(library.manifest())
    library.undo()
    library.delete_genre("jazz")
    assert library.label(path) is None


def test_two_tables_that_disagree_are_refused(library, videos, tmp_path):
    rows = [{"video": videos / "0.mp4", "genre": genre} for genre in ("blue", "green")]
    with pytest.raises(InputError, match="disagree"):
        library.label([write_manifest(tmp_path / f"{n}.csv", [row]) for n, row in enumerate(rows)])


def test_a_row_without_a_key_does_not_label_the_next_holder_of_its_path(
    library, videos, colour_model, tmp_path
):
    run("tag", videos, "--model", colour_model, "-o", results := tmp_path / "tag.csv")
    results.write_bytes(results.read_bytes().replace(b"0.mp4,ok,red", b"0.mp4,ok,blue"))
    plain = write_manifest(tmp_path / "plain.csv", [{"video": videos / "0.mp4", "genre": "green"}])
    os.utime(plain, (0, 0))
    for old, new in [("0", "x"), ("1", "0"), ("x", "1")]:
        (videos / f"{old}.mp4").rename(videos / f"{new}.mp4")
    library.sync()
    with pytest.raises(InputError, match="another video has taken this name"):
        library.label(plain)
    library.label(results)
    assert people(library) == {"1.mp4": ("blue",)}


def test_a_label_passes_to_a_transcoded_copy_and_back_to_a_restored_original(
    library, videos, tmp_path
):
    library.label({"0.mp4": ["blue"]})
    write_video(videos / "0.mkv", pictures("red", 0), fps=2)
    library.sync()
    (videos / "0.mp4").rename(tmp_path / "backup.mp4")
    library.sync()
    assert people(library) == {"0.mkv": ("blue",)}
    (videos / "0.mkv").unlink()
    (tmp_path / "backup.mp4").rename(videos / "master.mp4")
    library.sync()
    assert people(library) == {"master.mp4": ("blue",)}


def test_a_stranger_does_not_inherit_the_label_of_an_unreadable_file(library, videos, colours):
    (videos / "broken.mp4").write_text("no video")
    library.sync()
    library.label({"broken.mp4": ["blue"]})
    shutil.copy(colours.with_name("7.mp4"), videos / "broken.mp4")
    library.sync()
    assert people(library) == {}


def test_none_in_the_manifest_is_none_of_these(of_rows):
    library = of_rows([{"video": "0.mp4", "genre": "None"}])
    assert people(library) == {"0.mp4": ()}
