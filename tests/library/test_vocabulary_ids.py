"""The user's own ids of genres: in every output, as labels, and across editions of a list."""

import csv
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.archive import Archive, truth
from support.collections import COLOURS, run, write_manifest

import vidgenre
from vidgenre import Genre, InputError, Library
from vidgenre.inputs.genre_finding import GenreFinder, in_terms_of
from vidgenre.model import save
from vidgenre.records import Example, Video

A, B, C = COLOURS
IDS = {A: "S01", B: "S02", C: "S03"}


def terms(ids=IDS):
    return [Genre(name, id=id, scheme="subjects") for name, id in ids.items()]


@pytest.fixture
def archive(tmp_path):
    return Archive(tmp_path, 12)


@pytest.fixture
def library(archive):
    with Library(archive.manifest, archive.folder / "state") as library:
        library.sync(genres=terms(), learning=False)
        yield library


def listed(archive):
    archive.run("list", "-o", path := archive.folder / "list.csv")
    with path.open(encoding="utf-8-sig", newline="") as file:
        return path, list(csv.DictReader(file))


def said(library):
    return {one.id: (one.genres, one.genre_ids) for one in library.list(by="person")}


def test_ids_are_in_records_and_tables(archive, library, tmp_path):
    for record in (*vidgenre.tag(archive.manifest, genres=terms()), *library.list()):
        assert record.genre_ids == (IDS[record.genres[0]],)
    assert all(row["genre_ids"] == IDS[row["genres"]] for row in listed(archive)[1])
    save(library.model(), tmp_path / "model")
    done = run("tag", archive.manifest, "--model", tmp_path / "model", "--format", "jsonl")
    assert json.loads(done.stdout.splitlines()[0])["genre_ids"] == ["S01"]
    assert vidgenre.tag(archive.manifest, genres=list(COLOURS))[0].genre_ids == ()


def test_a_label_may_give_an_id(archive, library):
    archive.run("label", f"{A}-0", "--genre", "s02")
    assert said(library) == {f"{A}-0": ((B,), ("S02",))}
    assert library.count(genre="S02") == library.count(genre=B)
    assert (
        "No genre has the id" in archive.run("label", f"{A}-0", "--genre", "S77", status=2).stderr
    )
    assert len(library.genres()) == 3


@pytest.mark.parametrize("column", ["genre", "genre_ids", "Genre ID"])
@pytest.mark.slow
def test_a_manifest_may_give_ids(tmp_path, column):
    archive = Archive(tmp_path, 12)
    rows = [{"id": r["id"], "title": r["title"], column: IDS[truth(r["id"])]} for r in archive.rows]
    write_manifest(archive.manifest, rows)
    with Library(archive.manifest, tmp_path / "state") as library:
        library.sync(genres=terms(), learning=False)
        assert said(library) == {r["id"]: ((truth(r["id"]),), (r[column],)) for r in rows}
    model = vidgenre.train(archive.manifest, genres=terms(), validate=False).model
    assert [(g.name, g.id) for g in model.genres] == [*IDS.items()]
    assert model.examples == (4, 4, 4)
    assert vidgenre.evaluate(archive.manifest, genres=terms(), zero_shot=True).accuracy > 0.8


def test_ids_that_were_labels_before_the_list_came_join_their_terms(tmp_path):
    archive = Archive(tmp_path, 6)
    write_manifest(archive.manifest, [r | {"genre": IDS[truth(r["id"])]} for r in archive.rows])
    with Library(archive.manifest, tmp_path / "state") as library:
        library.sync(learning=False)
        library.sync(genres=terms())
        assert [one.name for one in library.genres()] == [A, B, C]
        assert said(library)[f"{B}-1"] == ((B,), ("S02",))


def test_either_cell_of_a_listed_row_may_be_corrected(archive, library):
    path, rows = listed(archive)
    rows[0]["genre_ids"], rows[1]["genres"] = "S03", A
    rows[2] |= {"genres": B, "genre_ids": "S02"}
    rows[3]["genres"] = ""
    write_manifest(path, rows)
    archive.run("label", path)
    assert [said(library)[row["id"]][0] for row in rows[:4]] == [(C,), (A,), (B,), ()]
    assert len(said(library)) == 4

    rows[4] |= {"genres": A, "genre_ids": "S03"}
    write_manifest(path, rows)
    assert "disagree" in archive.run("label", path, status=2).stderr


def test_an_edited_id_is_not_written_over(archive, library):
    path, rows = listed(archive)
    listed(archive)
    write_manifest(path, [rows[0] | {"genre_ids": "S03"}, *rows[1:]])
    assert "has edits" in archive.run("list", "-o", path, status=2).stderr


def test_ids_that_a_spreadsheet_respelled_are_no_corrections(archive, library):
    library.sync(genres=terms({A: "2.10", B: "2.1", C: "2.1.1"}))
    path, rows = listed(archive)
    respelled = {"2.10": "2.1", "2.1": "02. Jan", "2.1.1": "02.01.2001"}
    write_manifest(path, [row | {"genre_ids": respelled[row["genre_ids"]]} for row in rows])
    archive.run("label", path)
    assert said(library) == {}


def test_a_new_edition_keeps_labels_by_id(archive, library, caplog):
    library.label({f"{name}-{n}": [name] for n, name in enumerate(COLOURS)})
    library.retrain()
    # Two names are swapped, and the third passes to a new term.
    library.sync(genres=terms({B: "S01", A: "S02", C: "S09"}), learning=True)
    assert said(library) == {
        f"{A}-0": ((B,), ("S01",)),
        f"{B}-1": ((A,), ("S02",)),
        f"{C}-2": ((f"{C} (S03)",), ("S03",)),
    }
    assert "no longer has" in caplog.text and "S03, 1 label" in caplog.text
    assert {one.id for one in library.model().genres} == {"S01", "S02", "S09"}
    library.merge_genres("S03", "S09")
    assert said(library)[f"{C}-2"] == ((C,), ("S09",))


def test_a_trained_model_stops_giving_a_term_that_its_file_retires(archive, library, tmp_path):
    def edition(ids):
        write_manifest(tmp_path / "list.csv", [{"name": n, "id": i} for n, i in ids.items()])
        return tmp_path / "list.csv"

    library.sync(genres=edition(IDS))
    library.label({row["id"]: [truth(row["id"])] for row in archive.rows[:6]})
    library.retrain()
    assert library.count(genre=C, by="model")
    edition({"first": "S01", B: "S02"})
    library.sync()
    assert {one.genre_ids for one in library.list(by="model")} <= {("S01",), ("S02",), ()}
    assert said(library)[f"{A}-0"] == (("first",), ("S01",))


@pytest.mark.parametrize(
    ("later", "kept"),
    [
        ({"new": "1", A: "2", B: "3", C: "4"}, (A,)),  # A row was added, and the rest renumbered.
        ({"first": "1", B: "2", C: "3"}, ("first",)),
        ({"lecture": "1", "drama": "2", "advert": "3"}, (A,)),  # It is another list altogether.
    ],
)
def test_row_numbers_do_not_move_a_label_to_another_term(library, later, kept):
    library.sync(genres=terms({A: "1", B: "2", C: "3"}))
    library.label({f"{A}-0": ["1"]})
    library.sync(genres=terms(later))
    assert said(library)[f"{A}-0"][0] == kept


def test_a_list_that_the_labels_do_not_belong_to_gets_a_warning(archive, library):
    library.label({f"{A}-0": [A], f"{B}-1": [B]})
    warned = archive.run("sync", "--genres", "lecture,drama").stderr
    assert "2 of the 2 labels do not belong" in " ".join(warned.split()) and "--facet" in warned
    assert "belong" not in archive.run("sync").stderr
    library.sync(genres=terms())
    assert said(library)[f"{A}-0"] == ((A,), ("S01",))


def test_a_label_below_the_depth_teaches_its_ancestor(library):
    library.sync(genres=[*terms(), Genre("dark", parent=A, id="S11")])
    library.label({f"{A}-0": ["S11"], f"{B}-1": [B]})
    cut = [Genre(A, id="S01", narrower=("S11", "dark")), *terms()[1:]]
    library.sync(genres=cut)
    assert said(library)[f"{A}-0"] == (("dark",), ("S11",))
    assert {one.video.id: one.genres for one in library.examples()}[f"{A}-0"] == (A,)


TOPICS = [
    Genre("Other (a)", id="http://x.example/t/01000", other_names=("Other",), narrower=("Golf",)),
    Genre("Other (b)", id="2.1", other_names=("Other", "Rest"), scheme="urn:cs:2011"),
]


@pytest.mark.parametrize(
    ("label", "place"),
    [
        *((one, 0) for one in ("https://x.example/t/01000/", "01000", "1000", "t:01000", "golf")),
        *((one, 1) for one in ("2.1", "2,1", "urn:cs:2011:2.1", "rest")),
        ("2.2", None),
    ],
)
def test_the_spellings_of_a_term(label, place):
    assert GenreFinder(TOPICS).find(label) == place


def test_a_shared_name_needs_its_id():
    with pytest.raises(InputError, match=r"could be 'Other \(a\)' or 'Other \(b\)'"):
        in_terms_of([Example(Video("v"), ("other",))], TOPICS)
    [found] = in_terms_of([Example(Video("v"), ("other",), genre_ids=("2.1",))], TOPICS)
    assert found.genres == ("Other (b)",)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.from_regex(r"[A-Z]?[0-9]{1,3}(\.[0-9]{1,2})?", fullmatch=True), unique=True))
def test_each_id_finds_its_own_term(ids):
    finder = GenreFinder([Genre(f"term {n}", id=id) for n, id in enumerate(ids)])
    assert [finder.find(id) for id in ids] == [*range(len(ids))]


SHEETS = pytest.mark.parametrize(
    ("command", "guess", "answer"),
    [("suggest", "guess", "genre"), ("audit", "suggested", "genres")],
)


def sheet(archive, library, command):
    """Return a table to fill in. The stand-in networks need labels before they accept answers."""
    archive.add(48)
    library.sync(threshold=0.34)
    library.label({row["id"]: [truth(row["id"])] for row in archive.rows[:30]})
    library.retrain()
    return archive.table(command, 6)


def said_of(library, rows):
    return {id: said(library)[id] for id in said(library).keys() & {row["id"] for row in rows}}


def another(name):
    return A if name != A else B


@SHEETS
@pytest.mark.slow
def test_ok_means_the_term_that_was_shown_even_after_a_new_edition(
    archive, library, command, guess, answer
):
    rows = sheet(archive, library, command)
    assert all(row[f"{guess}_ids"] == IDS[row[guess]] for row in rows)
    library.sync(genres=terms({B: "S01", C: "S02", A: "S03"}))
    archive.give(rows, lambda _: "ok")
    assert {id: ids for id, (_, ids) in said_of(library, rows).items()} == {
        row["id"]: (row[f"{guess}_ids"],) for row in rows
    }


def test_an_accepted_row_and_a_table_that_was_taken_keep_their_terms_in_a_new_edition(
    archive, library
):
    library.sync(threshold=1.0)
    path, rows = listed(archive)
    rows[0]["genres"] = C
    archive.run("label", write_manifest(path, rows))
    library.sync(genres=terms({B: "S01", C: "S02", A: "S03"}))
    rows[1]["decision"] = "accept"
    archive.run("label", write_manifest(path, rows))
    assert {id: ids for id, (_, ids) in said(library).items()} == {
        rows[0]["id"]: ("S03",),
        rows[1]["id"]: (rows[1]["genre_ids"],),
    }


def test_ids_that_an_edition_renumbered_are_no_corrections(archive, library):
    library.sync(genres=terms({A: "1", B: "2", C: "3"}))
    (path, _), rows = listed(archive), archive.table("suggest", 3)
    library.sync(genres=terms({"new": "1", A: "2", B: "3", C: "4"}))
    archive.run("label", path)
    archive.give(rows, lambda _: "")
    assert said(library) == {}


@SHEETS
@pytest.mark.slow
def test_a_guess_that_is_typed_over_is_a_label(archive, library, command, guess, answer):
    rows = sheet(archive, library, command)
    wanted = {row["id"]: another(row[guess]) for row in rows[:4]}
    rows[0][guess] = wanted[rows[0]["id"]]
    rows[1] |= {guess: wanted[rows[1]["id"]], answer: "ok"}
    rows[2][f"{guess}_ids"] = IDS[wanted[rows[2]["id"]]]
    rows[3] |= {guess: "wrong", answer: wanted[rows[3]["id"]]}
    rows[4][guess] = ""
    path = write_manifest(archive.folder / "table.csv", rows[:1])
    words = ("--library",) * (command == "suggest")
    assert "has edits" in archive.run(command, *words, "-o", path, status=2).stderr
    archive.give(rows, lambda row: row[answer])
    assert {id: name for id, ((name,), _) in said_of(library, rows).items()} == wanted
    rows[5][guess] = "wrong"
    assert "names no genre" in archive.give(rows, lambda row: row[answer], status=2).stderr


def test_a_model_is_retrained_after_an_edition_has_added_a_term(archive, library):
    listed = [{"name": name, "id": id} for name, id in (IDS | {"new": "S04"}).items()]
    archive.add(12)
    library.sync(genres=write_manifest(archive.folder / "terms.csv", listed[:3]))
    library.label({row["id"]: [truth(row["id"])] for row in archive.rows[:18]})
    library.retrain()
    library.label({row["id"]: [truth(row["id"])] for row in archive.rows[18:]})
    write_manifest(archive.folder / "terms.csv", listed)
    library.sync()
    assert library.retrain().labels == 24


def test_a_manifests_label_that_the_vocabulary_lacks_gets_one_warning(archive, library):
    rows = [archive.rows[0] | {"genre": "S77"}, archive.rows[1] | {"genre": "S02"}]
    write_manifest(archive.manifest, rows)
    assert "so each is a new genre: S77. Correct" in " ".join(archive.run("sync").stderr.split())
    assert "new genre" not in archive.run("sync").stderr
