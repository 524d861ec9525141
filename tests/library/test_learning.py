"""A library learns by itself, asks for the looks that count, and keeps a wanted precision."""

import json

import pytest
from support.archive import Archive, truth
from support.collections import COLOURS

import vidgenre


@pytest.fixture
def start(tmp_path, tiny):
    def synced(*options, **sizes):
        archive = Archive(tmp_path, **sizes)
        words = "--genres", ",".join(COLOURS), "--recipe", tiny, "--use", "metadata"
        archive.said = archive.run("sync", *words, *options).stderr
        return archive

    return synced


def share_right(records):
    return sum(one["genres"] == [truth(id)] for id, one in records.items()) / len(records)


def test_sync_learns_a_manifests_labels_and_then_only_new_ones(start):
    archive = start(labelled=30)
    assert "Trained model 1 on 30 labels" in archive.said
    assert share_right(archive.records("--by", "model")) > 0.8
    assert "Trained" not in archive.run("sync").stderr
    archive.run("label", "red-30", "--genre", "red")
    assert archive.status()["step"] == "sync"
    assert "Trained model 2 on 31 labels" in archive.run("sync").stderr


def test_no_learning_is_remembered(start):
    archive = start("--no-learning", labelled=30)
    assert "Trained" not in archive.said + archive.run("sync").stderr
    assert "Trained model 1" in archive.run("sync", "--learning").stderr


@pytest.mark.slow
def test_a_model_does_not_outlast_its_labels_and_old_ones_are_deleted(start):
    archive = start(count=24)
    before = archive.records()
    with vidgenre.Library(archive.manifest, archive.folder / "state") as library:
        for ids in zip(*[iter(before)] * 3, strict=True):
            library.label({id: [truth(id)] for id in ids})
            library.sync()
        assert sorted(path.name for path in library.models.folder.iterdir()) == list("45678")
        while library.undo():
            pass
        library.sync()
    assert archive.records() == before


def test_the_least_sure_come_first_with_a_few_at_random(start):
    archive = start()
    sureness = sorted(one["confidence"] for one in archive.records().values())
    confidence = {id: one["confidence"] for id, one in archive.records().items()}
    rows = archive.table("suggest", 24)
    assert {row["genre"] for row in rows} == {""}
    assert sum(confidence[row["id"]] <= sureness[23] for row in rows) >= 21
    archive.give(rows, lambda row: "ok" if row["guess"] == truth(row["id"]) else truth(row["id"]))
    assert share_right(labels := archive.records("--by", "person")) == 1 and len(labels) == 24
    with vidgenre.Library(archive.manifest, archive.folder / "state") as library:
        assert sum(one.sampled for one in library.list(by="person")) == 3
    assert not {row["id"] for row in archive.table("suggest", 24)} & labels.keys()


@pytest.mark.slow
def test_a_threshold_rests_on_random_labels_alone(start):
    archive = start("--precision", 0.8, count=240)
    with vidgenre.Library(archive.manifest, archive.folder / "state") as library:
        last = sorted(library.list(), key=lambda one: one.number)[-60:]
        library.label({one.id: [truth(one.id)] for one in last})
        assert not vidgenre.train(library, precision=0.8, validate=False).model.thresholds.reachable
    assert "nothing is accepted until" in archive.run("sync").stderr
    assert (archive.status()["accepted"], archive.status()["random_labels"]) == (0, 0)

    archive.give(archive.table("suggest", 100))
    archive.run("sync")
    now = archive.status()
    assert now["random_labels"] >= 50 and now["accepted"] > 20
    accepted = archive.records("--by", "model", "--decision", "accept")
    assert min(one["confidence"] for one in accepted.values()) >= now["threshold"]
    # A tenth of the titles mislead, so no threshold gives 99.5%.
    archive.run("sync", "--precision", 0.995)
    assert archive.status()["accepted"] == 0
    archive.run("sync", "--threshold", 0.5)
    assert archive.status()["precision"] is None and archive.status()["accepted"] > 20


def test_the_categories_of_sidecars_are_offered_and_taken_only_on_request(videos, colour_model):
    for name, categories in (("0", ["Blue"]), ("1", ["Pets & Animals"])):
        details = {"title": "a clip", "categories": categories}
        (videos / f"{name}.info.json").write_text(json.dumps(details))
    with vidgenre.Library(videos, videos.parent / "state") as library:
        library.sync(model=colour_model, threshold=1)
        assert (library.status().step, library.count(by="person")) == ("sidecars", 0)
        library.label_from_sidecars()
        assert [(one.name, one.genres) for one in library.list(by="person")] == [
            ("0.mp4", ("blue",))
        ]
        assert library.status().step == "sync"
        library.label_from_sidecars(new_genres=True)
        assert library.get("1.mp4").genres == ("Pets & Animals",)


def test_the_labels_of_one_genre_do_not_tilt_the_rest_unasked(start):
    archive = start("--series", "none")
    before = archive.records("--by", "model")
    rarest = min(COLOURS, key=lambda name: sum(name in one["genres"] for one in before.values()))
    archive.run("label", *[id for id in before if truth(id) == rarest][:20], "--genre", rarest)
    assert "Nearly all are of one genre" in archive.run("sync").stderr
    assert all(one == before[id] for id, one in archive.records("--by", "model").items())
    assert "now in use" in archive.run("retrain").stderr
