"""An audit, through the commands: what it draws, what it proves, and when it stops speaking."""

import pytest
from openpyxl import load_workbook
from scipy.stats import hypergeom
from support.archive import Archive, truth
from support.collections import write_manifest

import vidgenre


@pytest.fixture(scope="module")
def model(tmp_path_factory, tiny):
    folder = tmp_path_factory.mktemp("titles")
    labelled = Archive(folder, count=60, labelled=60).manifest
    vidgenre.train(labelled, folder / "model", recipe=tiny, use="metadata", validate=False)
    return folder / "model"


@pytest.fixture
def archive(tmp_path, model):
    archive = Archive(tmp_path, count=120)
    archive.run("sync", "--model", model, "--threshold", 0.34)
    return archive


def accepted(archive):
    return archive.records("--by", "model", "--decision", "accept")


def judged(row):
    return "ok" if row["suggested"] == truth(row["id"]) else truth(row["id"])


def test_the_interval_is_the_exact_one_for_the_answers_that_nobody_has_seen(archive):
    before = accepted(archive)
    assert archive.status()["audit"] is None
    rows = archive.table("audit", 30)
    assert [(r["suggested"], r["genres"]) for r in rows] == [
        (before[r["id"]]["genres"][0], "") for r in rows
    ]
    assert "95% interval" in archive.give(rows, judged).stderr
    wrong, total = sum(judged(row) != "ok" for row in rows), len(before)
    fits = [
        bad
        for bad in range(total + 1)
        if min(hypergeom.cdf(wrong, total, bad, 30), hypergeom.sf(wrong - 1, total, bad, 30))
        >= 0.025
    ]
    audit = archive.status()["audit"]
    assert (audit["checked"], audit["wrong"]) == (30, wrong)
    ends = [1 - (bad - wrong) / (total - 30) for bad in (fits[-1], fits[0])]
    assert [audit["low"], audit["high"]] == pytest.approx(ends)
    labels = archive.records("--by", "person")
    assert {id: one["genres"] for id, one in labels.items()} == {
        row["id"]: [truth(row["id"])] for row in rows
    }


def test_empty_rows_count_as_wrong_for_the_lower_end_and_come_again(archive):
    rows = archive.table("audit", 30)
    archive.give(rows[:24], lambda _: "ok")  # Deleting the hard rows is no way round it.
    skipping = archive.status()["audit"]
    assert (skipping["checked"], skipping["wrong"], skipping["skipped"]) == (24, 0, 6)
    assert skipping["low"] < 0.7 and skipping["high"] == 1
    again = archive.table("audit", 6)
    assert [row["id"] for row in again] == [row["id"] for row in rows[24:]]
    archive.give(again, lambda _: "OK.")
    assert archive.status()["audit"]["low"] > 0.85


def test_checking_as_many_more_as_it_says_shows_the_wanted_precision(archive):
    archive.give(archive.table("audit", 10), lambda _: "yes")
    first = archive.status("--precision", 0.85)
    assert first["audit"]["low"] < 0.85 and f"{first['audit']['more']} more" in first["next"]
    rows = archive.table("audit", first["audit"]["more"])
    assert archive.status()["audit"]["low"] == first["audit"]["low"]  # It is not back yet.
    archive.give(rows, lambda _: "ok")
    second = archive.status("--precision", 0.85)
    assert (second["audit"]["low"] >= 0.85, second["step"]) == (True, "export")


def test_its_labels_move_no_answer_until_other_labels_end_it(tmp_path, model):
    archive = Archive(tmp_path, count=120)
    write_manifest(archive.manifest, [row | {"uploader": "one"} for row in archive.rows])
    archive.run("sync", "--model", model, "--threshold", 0.34)
    before = accepted(archive)
    archive.give(archive.table("audit", 30), judged)
    archive.run("sync")
    after = accepted(archive)
    assert after == {id: before[id] for id in after} and len(after) == len(before) - 30
    assert archive.status()["audit"]["changed"] == 0

    archive.give(archive.table("suggest", 6))
    assert "Trained model 1 on 36 labels" in archive.run("sync").stderr
    now = archive.status()
    assert (now["audit"], now["outdated_audit"]["checked"]) == (None, 30)
    assert "answers have changed since" in archive.run("status").stdout
    archive.give(archive.table("audit", 5), judged)
    assert archive.status()["audit"]["checked"] == 5


def test_a_few_new_videos_widen_it_and_many_end_it(archive):
    archive.run("sync", "--series", "none")
    archive.give(archive.table("audit", 30), lambda _: "ok")
    before = archive.status()["audit"]
    archive.add(4)
    archive.run("sync")
    after = archive.status()["audit"]
    assert 0 < after["changed"] == after["unseen"] - before["unseen"]
    assert after["low"] < before["low"]
    archive.add(30)
    archive.run("sync")
    assert archive.status()["audit"] is None


def test_a_renamed_genre_and_a_workbook_change_nothing(archive):
    archive.run("audit", "--count", 20, "-o", path := archive.folder / "audit.xlsx")
    with vidgenre.Library(archive.manifest, archive.folder / "state") as library:
        library.rename_genre("red", "crimson")
    book = load_workbook(path)
    for row in book.active.iter_rows(min_row=2):
        row[2].value = " Ok"
    book.save(path)
    assert "has edits" in archive.run("audit", "-o", path, status=2).stderr
    archive.run("label", path)
    audit = archive.status()["audit"]
    assert (audit["checked"], audit["wrong"], audit["changed"]) == (20, 0, 0)
    archive.run("audit", "-o", path)


def test_a_word_that_is_no_genre_does_not_become_one(archive):
    rows = archive.table("audit", 3)
    assert "names no genre" in archive.give(rows, lambda _: "Wrong", status=2).stderr
    words = iter(["ok", "skip", "none"])
    archive.give([{"id": row["id"], "genres": ""} for row in rows], lambda _: next(words))
    audit = archive.status()["audit"]
    assert (audit["checked"], audit["wrong"], audit["skipped"]) == (2, 1, 1)


def test_the_report_and_the_export_give_the_audited_figure_or_say_that_there_is_none(archive):
    report = archive.folder / "status.html"
    archive.run("status", "--report", report)
    assert "Not known" in report.read_text()
    assert "No audit yet" in archive.run("export", "--to", "nfo").stderr
    archive.give(archive.table("audit", 30), lambda _: "ok")
    figure = f"{int(archive.status()['audit']['low'] * 100)}% to 100%"
    archive.run("status", "--report", report)
    assert figure in report.read_text() and "hypergeometric" in report.read_text()
    assert figure in archive.run("export", "--to", "nfo").stderr


def test_a_list_is_not_written_over_edits_that_were_not_taken(archive):
    archive.run("list", "-o", path := archive.folder / "review.csv")
    archive.run("list", "-o", path)
    edited = path.read_text("utf-8").replace(",ok,red,", ",ok,teal,", 1)
    path.write_text(edited, "utf-8")
    assert "has edits" in archive.run("list", "-o", path, status=2).stderr
    assert path.read_text("utf-8") == edited
    archive.run("label", path)
    archive.run("list", "-o", path)


def test_an_unanswered_audit_is_named_and_its_rows_are_not_suggested(archive):
    drawn = {row["id"] for row in archive.table("audit", 30)}
    assert "none of it is answered" in archive.run("status").stdout
    assert not drawn & {row["id"] for row in archive.table("suggest", 200)}


def test_a_row_whose_video_is_gone_still_counts_but_is_not_asked_for(archive):
    archive.run("sync", "--series", "none")
    *rows, last = archive.table("audit", 20)
    archive.give(rows, lambda _: "ok")
    write_manifest(archive.manifest, [row for row in archive.rows if row["id"] != last["id"]])
    archive.run("sync")
    now = archive.status()
    assert (now["audit"]["skipped"], now["audit"]["gone"]) == (1, 1)
    assert "left empty" not in now["next"]
