import csv
import json

import openpyxl
import pytest
from support.collections import write_manifest
from typer.testing import CliRunner

from vidgenre import InputError
from vidgenre.cli import app
from vidgenre.library import LabelConflictError


def command(*words, **options):
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False, **options)
    return result.stdout


def people(library):
    return {one.name: one.genres for one in library.list(by="person")}


def edit(path, changes, drop=()):
    """Change cells as a spreadsheet would: semicolons, decimal commas, fewer digits, reordered."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for number, cells in changes.items():
        rows[number] |= cells
    for row in rows:
        for name in [name for name in row if name.startswith(("score:", "confidence"))]:
            row[name] = row[name] and f"{float(row[name]):.4f}".replace(".", ",")
    with path.open("w", encoding="cp1252", newline="") as file:
        kept = [name for name in rows[0] if not name.startswith(drop)]
        writer = csv.DictWriter(file, kept, delimiter=";", extrasaction="ignore")
        writer.writeheader()
        writer.writerows(reversed(rows))
    return path


@pytest.fixture
def listed(library, videos, tmp_path):
    def write(name="list.csv"):
        command("list", videos, "--state", library.folder, "-o", tmp_path / name)
        return tmp_path / name

    return write


@pytest.fixture
def tagged(videos, colour_model, tmp_path):
    def write(name="tag.csv", *options):
        command("tag", videos, "--model", colour_model, "-o", tmp_path / name, *options)
        return tmp_path / name

    return write


@pytest.mark.parametrize("source", ["listed", "tagged"])
@pytest.mark.parametrize("model_changed", [False, True])
def test_only_edited_rows_of_results_become_labels(library, tiny, source, model_changed, request):
    results = request.getfixturevalue(source)()
    if model_changed:
        library.sync(genres=["blue", "red", "green"], recipe=tiny)
    assert library.label(results) is None
    edit(results, {0: {"genres": "Blue"}, 1: {"genres": "green; red"}, 2: {"genres": "none"}})
    library.label(results)
    assert people(library) == {"0.mp4": ("blue",), "1.mp4": ("green", "red"), "2.mp4": ()}
    assert library.label(results) is None


@pytest.mark.parametrize("source", ["listed", "tagged"])
def test_accepting_a_row_confirms_it(library, listed, tagged, source):
    library.sync(threshold=1.0)
    results = listed() if source == "listed" else tagged("tag.csv", "--threshold", 1)
    library.label(edit(results, {3: {"decision": "Accept"}}))
    assert people(library) == {"3.mp4": ("red",)}


def test_emptying_a_cell_is_none_of_these_and_by_model_removes_a_label(library, listed):
    library.label({"1.mp4": ["blue"]})
    library.label(edit(listed(), {0: {"genres": ""}, 1: {"by": "model"}}))
    assert people(library) == {"0.mp4": ()}


def test_results_of_another_model_without_their_scores_are_refused(library, tagged, tiny):
    results = edit(tagged(), {0: {"genres": "blue"}}, drop=("score:",))
    library.label(results)
    assert people(library) == {"0.mp4": ("blue",)}
    library.undo()
    library.sync(genres=["cats", "dogs"], recipe=tiny)
    with pytest.raises(InputError, match="--all"):
        library.label(results)
    assert len(library.label(results, every_row=True).videos) == 6


def test_an_old_table_does_not_undo_newer_labels(library, listed, tmp_path):
    library.label({"0.mp4": ["blue"]})
    download = tmp_path / "download.csv"
    download.write_bytes(library.manifest())
    results = edit(listed(), {1: {"genres": "red"}})
    library.label(results)
    library.label({"0.mp4": ["green"], "1.mp4": ["blue"]})
    assert (library.label(download), library.label(results)) == (None, None)
    library.label({"0.mp4": None})
    assert library.label(download) is None
    library.label(download, overwrite=True)
    assert people(library) == {"0.mp4": ("blue",), "1.mp4": ("blue",)}


def test_a_row_that_another_person_has_labelled_since_is_refused(library, listed):
    results = edit(listed(), {0: {"genres": "blue"}, 1: {"genres": "blue"}})
    library.label({"0.mp4": ["green"]}, who="bob")
    with pytest.raises(LabelConflictError, match="'green' by bob"):
        library.label(results, who="ann")
    assert len(library.label(results, who="ann", overwrite=True).videos) == 2


@pytest.mark.parametrize("source", ["listed", "tagged"])
def test_a_row_finds_a_video_that_was_renamed_since(library, videos, source, request):
    results = edit(request.getfixturevalue(source)(), {0: {"genres": "blue"}})
    (videos / "0.mp4").rename(videos / "first.mp4")
    library.sync()
    library.label(results)
    assert people(library) == {"first.mp4": ("blue",)}


def test_a_workbook_and_json_go_round(library, listed, tagged):
    book = openpyxl.load_workbook(path := listed("list.xlsx"))
    book.active["D2"] = "blue"
    book.save(path)
    library.label(path)
    records = json.loads((path := tagged("tag.json")).read_text())
    records[1]["genres"] = ["red"]
    path.write_text(json.dumps(records))
    library.label(path)
    assert people(library) == {"0.mp4": ("blue",), "1.mp4": ("red",)}


def test_a_manifest_names_videos_in_any_usual_way(library, videos, tmp_path):
    rows = [
        {"File": "videos/0.mp4", "Category": "teal"},
        {"File": "1.mp4", "Category": "red"},
        {"File": str(videos / "1.mp4"), "Category": "blue"},
        {"File": "videos\\2.MP4", "Category": "None of these"},
        {"File": "3.mp4", "Category": ""},
    ]
    library.label(write_manifest(tmp_path / "labels.csv", rows))
    assert people(library) == {"0.mp4": ("teal",), "1.mp4": ("red", "blue"), "2.mp4": ()}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"video": "9.mp4", "genre": "red"}, r"row 3.*no video '9\.mp4'"),
        ({"video": "1.mp4", "genre": "gren"}, r"row 3.*Did you mean 'green'"),
    ],
)
def test_a_wrong_row_is_named_and_nothing_is_saved(library, tmp_path, row, message):
    path = write_manifest(tmp_path / "labels.csv", [{"video": "0.mp4", "genre": "blue"}, row])
    with pytest.raises(InputError, match=message):
        library.label(path)
    assert people(library) == {}


def test_rows_of_text_are_found_by_their_text_after_sorting(library, colour_model, videos):
    rows = [{"title": "ruby"}, {"title": "moss"}]
    with type(library)(write_manifest(videos / "all.csv", rows), videos / ".state") as texts:
        texts.sync(model=colour_model)
        texts.label(write_manifest(videos / "l.csv", [{"id": 1, "title": "moss", "genre": "blue"}]))
        assert [one.title for one in texts.list(by="person")] == ["moss"]


@pytest.mark.parametrize("form", ["table", "csv", "jsonl"])
def test_a_list_can_be_piped_to_label(library, videos, form):
    place = (videos, "--state", library.folder)
    reds = command("list", *place, "--genre", "red", "--format", form)
    command("label", *place, "-", "--genre", "teal", input=reds)
    assert people(library) == {"0.mp4": ("teal",), "3.mp4": ("teal",)}
    command("label", *place, videos / "0.mp4", "--remove")
    assert people(library) == {"3.mp4": ("teal",)}
    assert "label 2 as teal" in command("label", *place, "--history")
    command("label", *place, "--undo")
    assert len(people(library)) == 2


def test_a_manifests_columns_are_carried_and_text_stays_text(videos, colour_model, tmp_path):
    rows = [{"video": "0.mp4", "title": "=1+1 ruby", "Shelf": "=A1", "status": "lent"}]
    manifest, state = write_manifest(videos / "all.csv", rows), ("--state", tmp_path / "state")
    command("sync", manifest, *state, "--model", colour_model)
    for words in (("list", manifest, *state), ("tag", manifest, "--model", colour_model)):
        command(*words, "--keep-columns", "-o", tmp_path / "out.xlsx")
        header, row = openpyxl.load_workbook(tmp_path / "out.xlsx").active
        cells = {
            name.value: (cell.value, cell.data_type) for name, cell in zip(header, row, strict=True)
        }
        assert [name.value for name in header][11:13] == ["title", "reason"]
        assert (cells["title"], cells["Shelf"]) == (("=1+1 ruby", "s"), ("=A1", "s"))
        assert (cells["status"][0], cells["manifest:status"][0]) == ("ok", "lent")
