"""Several libraries of one collection: making, syncing, listing and labelling them."""

import csv
import json
import re
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.collections import run, write_manifest

from vidgenre.errors import InputError
from vidgenre.export import export
from vidgenre.library import Library
from vidgenre.library.facets import Facet, facet_name

LISTS = {"form": "interview,lecture,advert", "subject": "sport,music,food"}


class Archive:
    """Four rows of text, with a library for each of `facets`."""

    def __init__(self, folder, tiny, facets=LISTS, options=(), **columns):
        self.folder, self.state, self.source = folder, folder / "state", folder / "rows.csv"
        self.rows = [
            {"id": f"v{n}", "title": f"tomato ocean {n}", **{k: v[n] for k, v in columns.items()}}
            for n in range(4)
        ]
        write_manifest(self.source, self.rows)
        options = ("--recipe", tiny, "--use", "metadata", "--no-learning", *options)
        for name in facets:
            self.run("sync", "--facet", name, "--genres", LISTS.get(name, "red,blue"), *options)
            options = ()

    def run(self, command, *words, status=0):
        done = run(command, self.source, *words, "--state", self.state)
        assert done.returncode == status, done.stderr
        return done.stdout if command in ("list", "status") and not status else done.stderr

    def table(self, command, *words):
        (self.folder / "table.csv").unlink(missing_ok=True)
        self.run(command, *words, "-o", self.folder / "table.csv")
        with (self.folder / "table.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def give(self, rows, *words, status=0):
        table = write_manifest(self.folder / "table.csv", rows)
        return self.run("label", table, *words, status=status)

    def labels(self):
        with Library(self.source, self.state) as library:
            return {
                one.facet: {x.id: x.genres for x in one.list(by="person")}
                for one in library.facets()
            }


def another(facet, row):
    return next(name for name in LISTS[facet].split(",") if name != row[f"{facet}_genres"])


def test_a_facet_inherits_how_to_read_and_decodes_nothing(library, videos, monkeypatch):
    monkeypatch.setattr("vidgenre.media.Decoder.decode", lambda *_, **__: pytest.fail("decoded"))
    with Library(videos, library.folder, facet="Form") as form:
        changes = form.sync(genres=["interview", "lecture"])
        assert (len(changes.added), changes.failed) == (6, [])
        assert all("frames" in one.used for one in form.list())
        assert form.folder == library.folder / "facets" / "form"
    assert [one.facet for one in library.facets()] == ["", "form"]


def test_plain_commands_keep_all_up_and_make_no_unnamed_library(tmp_path, tiny):
    archive = Archive(tmp_path, tiny, options=("--cache", tmp_path / "cache"))
    write_manifest(archive.source, [*archive.rows, {"id": "v9", "title": "new"}])
    assert archive.run("sync").count("5 videos: 1 new") == 2
    archive.run("search", "ocean")
    assert "Facet subject: " in archive.run("status")
    told = json.loads(archive.run("status", "--facet", "SUBJECT", "--format", "json"))
    assert (told["facet"], [*told["facets"]]) == ("subject", [*LISTS])
    assert "--facet subject" in told["command"]
    assert archive.run("list").split()[:6:5] == ["video", "subject"]
    last = json.loads(archive.run("list", "--format", "json"))[-1]
    assert (last["id"], [*last["facets"]]) == ("v9", [*LISTS])
    assert {line.split()[-1] for line in archive.run("list", "--format", "trec").splitlines()} == {
        *LISTS
    }
    assert {row["facet"] for row in archive.table("list", "--counts")} == {*LISTS}
    assert "--facet form or --facet subject" in archive.run("sync", "--genres", "a,b", status=2)
    assert "--facet form or --facet subject" in archive.run("retrain", status=2)
    for command in ("sync", "list", "audit"):
        assert "Did you mean 'form'?" in archive.run(command, "--facet", "forms", status=2)
    archive.run("sync", "--facet", "mood", "--genres", tmp_path / "absent.csv", status=2)
    with Library(archive.source, archive.state) as library:
        assert [one.facet for one in library.facets()] == [*LISTS]
        assert {str(one.options().cache) for one in library.facets()} == {str(tmp_path / "cache")}


@pytest.mark.parametrize("facets", [[*LISTS], ["", *LISTS]])
def test_each_correction_in_a_table_goes_to_its_facet(tmp_path, tiny, facets):
    archive, none = Archive(tmp_path, tiny, facets), {name: {} for name in facets}
    rows = archive.table("list")
    assert ("genres" in rows[0], "form_genre_ids" in rows[0]) == ("" in facets, True)
    assert "ignored" not in archive.give(rows)
    archive.run("list", "-o", tmp_path / "table.csv")
    form, subject = another("form", rows[0]), another("subject", rows[1])
    rows[0]["form_genres"], rows[1]["subject_genres"] = form, "advert"
    assert "'advert' is a genre of the facet 'form'" in archive.give(rows, status=2)
    assert archive.labels() == none
    assert "has edits" in archive.run("list", "-o", tmp_path / "table.csv", status=2)
    rows[1]["subject_genres"] = subject
    archive.give(rows)
    assert archive.labels() == none | {"form": {"v0": (form,)}, "subject": {"v1": (subject,)}}
    assert [row["id"] for row in archive.table("list", "--by", "person")] == ["v0", "v1"]
    assert "v1" in archive.run("list", "--genre", subject)

    records = json.loads(archive.run("list", "--format", "json"))
    records[0]["facets"]["subject"]["genres"] = ["sport", "food"]
    (tmp_path / "edited.json").write_text(json.dumps(records))
    assert "edits here are not read" in archive.run("label", tmp_path / "edited.json", status=2)


def test_a_facets_table_lands_in_no_other(tmp_path, tiny):
    archive = Archive(tmp_path, tiny, ["", *LISTS])
    [row] = archive.table("suggest", "--facet", "form", "--count", 1)
    row["genre"] = "ok"
    for lost in ("facet", "row_key"):
        kept = {name: cell for name, cell in row.items() if name != lost}
        assert "made for the facet 'form'" in archive.give([kept], "--facet", "subject", status=2)
    assert "facet 'form'" in archive.give([{"id": "v0", "genre": "lecture"}], status=2)
    archive.give([row])
    assert archive.labels() == {"": {}, "form": {row["id"]: (row["guess"],)}, "subject": {}}
    archive.give([{"id": "v3", "Subject": "food"}])
    assert archive.labels()["subject"] == {"v3": ("food",)}


def test_a_manifests_labels_go_to_the_facet_that_they_belong_to(tmp_path, tiny):
    archive = Archive(
        tmp_path,
        tiny,
        genre=["sport", "lecture|food", "advert", "other"],
        Form=["", "", "interview", ""],
        keywords=["red", "", "", "blue"],
        facets=[*LISTS, "keywords"],
    )
    assert archive.labels() == {
        "form": {"v1": ("lecture",), "v2": ("interview",)},
        "subject": {"v0": ("sport",), "v1": ("food",)},
        "keywords": {"v0": ("red",), "v3": ("blue",)},
    }
    with Library(archive.source, archive.state, "keywords") as library:
        assert [one.video.tags for one in library.examples()] == [(), ()]
    wrong = ("--facet", "form", "--column", "genre=Gattung")
    assert "no column 'Gattung'" in archive.run("sync", *wrong, status=2)


def test_ids_go_to_their_own_facet_too(tmp_path, tiny):
    archive = Archive(tmp_path, tiny, [], genre_ids=["F1", "S2", "", ""])
    for name, genres in LISTS.items():
        terms = [
            {"id": f"{name[0].upper()}{n}", "name": x} for n, x in enumerate(genres.split(","))
        ]
        listed = write_manifest(tmp_path / f"{name}.csv", terms)
        archive.run("sync", "--facet", name, "--genres", listed, "--recipe", tiny, "--no-learning")
    assert archive.labels() == {"form": {"v0": ("lecture",)}, "subject": {"v1": ("food",)}}
    rows = archive.table("list")
    assert (rows[0]["form_genre_ids"], rows[1]["subject_genre_ids"]) == ("F1", "S2")
    rows[0]["form_genre_ids"], rows[1]["subject_genres"] = "F2", "S0"
    archive.give(rows)
    assert archive.labels() == {"form": {"v0": ("advert",)}, "subject": {"v1": ("sport",)}}


def test_watching_keeps_every_facet_up(library, videos, colours):
    with Library(videos, library.folder, "form") as form:
        form.sync(genres=["interview", "lecture"])
    shutil.copy(colours.with_name("6.mp4"), videos)
    rounds = library.watch(interval_s=0.1, settle_s=0)
    first, second = next(rounds), next(rounds)
    assert len(first.unsettled) == len(first.facets["form"].unsettled) == 1
    assert len(second.added) == len(second.facets["form"].added) == 1


def test_python_syncs_every_facet_unless_one_is_named(tmp_path, tiny):
    archive = Archive(tmp_path, tiny)
    write_manifest(archive.source, [*archive.rows, {"id": "v8", "title": "new"}])
    with Library(archive.source, archive.state) as library:
        changes = library.sync(series="none")
        assert (changes.added, changes.facets["subject"].added) == (["v8"], ["v8"])
        assert [one.models.settings().series for one in library.facets()] == ["none"] * 2
        with pytest.raises(InputError, match="for one facet"):
            library.sync(genres=["a", "b"])
    write_manifest(archive.source, [*archive.rows[:1], {"id": "v9", "title": "newer"}])
    with Library(archive.source, archive.state, "form") as form:
        assert form.sync().facets == {}
        assert [one.count() for one in form.facets()] == [2, 5]


def test_a_facet_that_fails_holds_up_no_other(tmp_path, tiny):
    archive = Archive(tmp_path, tiny, Gattung=["advert"] * 4)
    archive.run("sync", "--facet", "form", "--column", "genre=Gattung")
    write_manifest(archive.source, [{"id": "v9", "title": "new"}])
    with Library(archive.source, archive.state) as library:
        with pytest.raises(InputError, match="no column 'Gattung'"):
            library.sync()
        assert [one.count() for one in library.facets()] == [4, 1]
    told = archive.run("sync", status=2)
    assert "Could not sync the facet 'form'" in told and "1 video: nothing new" in told


@pytest.mark.parametrize("facets", [[*LISTS], ["", *LISTS]])
def test_results_side_by_side_export_as_the_libraries_do(tmp_path, tiny, facets):
    archive = Archive(tmp_path, tiny, facets)

    def exported(source, **keywords):
        (file := tmp_path / "records.xml").unlink(missing_ok=True)
        export(source, "pbcore", True, output=file, **keywords)
        return re.findall(r'annotation="(.*?, from a person)', file.read_text())

    with Library(archive.source, archive.state) as library:
        for one in library.facets():
            one.label({"v0": [one.genres()[0].name], "v1": [one.genres()[1].name]})
        whole, one_facet = exported(library), exported(library, facet="subject")
    assert (len(whole), len(one_facet)) == (2 * len(facets), 2)
    for ending in ("csv", "xlsx", "jsonl"):
        archive.run("list", "-o", table := tmp_path / f"both.{ending}")
        assert (exported(table), exported(table, facet="subject")) == (whole, one_facet)
    with pytest.raises(InputError, match="Did you mean 'form'"):
        exported(table, facet="forms")


@given(st.text(max_size=8) | st.text("./\\:aB", max_size=5))
def test_a_name_is_one_folder_in_one_spelling(tmp_path_factory, typed):
    root = tmp_path_factory.getbasetemp()
    try:
        name = facet_name(typed)
    except InputError:
        return
    assert facet_name(name) == name
    assert Facet(root, name).folder.resolve().parent == (root / "facets" if name else root.parent)


def test_a_part_that_one_facet_has_labelled_is_no_reason_to_sync(library, videos):
    with Library(videos, library.folder, facet="form") as form:
        form.sync(genres=["interview", "lecture"])
    library.label({f"{library.list()[0].id}#t=0,1": ["red"]})
    done = run("list", videos, "--state", library.folder)
    assert "#t=0,1" in done.stdout and "differ" not in done.stderr
