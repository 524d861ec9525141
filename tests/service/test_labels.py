import sqlite3
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.collections import write_manifest

from vidgenre import Genre, InputError, SetupError
from vidgenre.inputs import read_examples
from vidgenre.service.review.catalogue import opened_store, read_catalogue
from vidgenre.service.review.labels import Labels
from vidgenre.service.review.manifest import as_manifest
from vidgenre.service.review.store import Store

VERSION_1 = Path(__file__).with_name("labels_v1.sql").read_text()
ROWS = [
    {"video": "films/a.mp4"},
    {"id": "note", "title": "ruby"},
    {"title": "moss"},
    {"title": "ocean", "genre": "Blue"},
]


def collection(folder, rows=ROWS):
    (folder / "films").mkdir(parents=True, exist_ok=True)
    (folder / "films/a.mp4").touch()
    return write_manifest(folder / "videos.csv", rows)


@contextmanager
def labelling(manifest, state):
    catalogue = read_catalogue(manifest)
    with opened_store(state, manifest) as store:
        labels = Labels(catalogue, store)
        labels.offer(map(Genre, ("red", "green", "blue")))
        yield labels, list(catalogue)


def execute(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)
        return database.execute("SELECT sql FROM sqlite_master ORDER BY name").fetchall()


def test_version_1_is_read_and_is_what_we_write(tmp_path):
    layout = execute(tmp_path / "labels.sqlite", VERSION_1)
    with labelling(collection(tmp_path), tmp_path) as (labels, (film, note, moss, ocean)):
        assert labels.labelled() == {film: ("blue", "teal"), moss: ("green",), ocean: ("Blue",)}
        assert labels.skipped() == [note]
        assert labels.genres()[-1] == Genre("teal", "Between blue and green.")
        assert labels.undo(labels.last_action()) == [film] and labels.of(film) == ("red",)
    Store(tmp_path / "new.sqlite").close()
    assert execute(tmp_path / "new.sqlite", "") == layout


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (VERSION_1 + "PRAGMA user_version = 2;", "version 2, newer .* Upgrade"),
        ("CREATE TABLE other (a);", "another program's"),
        (None, "not a database"),
    ],
    ids=["newer", "foreign", "damaged"],
)
def test_a_store_that_cannot_be_read_is_left_alone(tmp_path, script, message):
    path = tmp_path / "labels.sqlite"
    execute(path, script) if script else path.write_bytes(b"something else" * 100)
    before = path.read_bytes()
    with pytest.raises((InputError, SetupError), match=message):
        Store(path)
    assert path.read_bytes() == before


def test_labels_follow_a_collection_that_is_moved_and_sorted(tmp_path):
    with labelling(collection(tmp_path / "old"), tmp_path / "state") as (labels, numbers):
        labels.decide(dict(zip(numbers, (["red"], ["GREEN"], ["blue", "red"]), strict=False)))
    (tmp_path / "old").rename(tmp_path / "new")
    with labelling(collection(tmp_path / "new", ROWS[::-1]), tmp_path / "state") as (labels, now):
        assert list(map(labels.of, now)) == [("Blue",), ("blue", "red"), ("green",), ("red",)]


def test_a_store_serves_one_collection_and_one_server(tmp_path):
    first, second = collection(tmp_path / "first"), collection(tmp_path / "second")
    with labelling(first, tmp_path), pytest.raises(SetupError, match="Another `vidgenre serve`"):
        labelling(first, tmp_path).__enter__()
    with pytest.raises(InputError, match="its own --state"):
        labelling(second, tmp_path).__enter__()


def test_a_label_that_cannot_be_stored_is_not_taken(tmp_path):
    with labelling(collection(tmp_path), tmp_path) as (labels, numbers):
        with pytest.raises(InputError, match="no genre 'pink'"):
            labels.decide({numbers[0]: ["red"], numbers[1]: ["pink"]})
        execute(tmp_path / "labels.sqlite", "DROP TABLE decisions;")
        with pytest.raises(SetupError, match="Nothing was changed"):
            labels.decide({numbers[0]: ["red"]})
        assert labels.is_open(numbers[0]) and labels.last_action() is None


@pytest.mark.parametrize("name", ["a|b", " ", "N/A", "['a']"])
def test_a_genre_that_a_manifest_cannot_hold_is_refused(tmp_path, name):
    with labelling(collection(tmp_path), tmp_path) as (labels, _), pytest.raises(InputError):
        labels.add_genre(name, "")


def test_the_download_is_safe_in_a_spreadsheet_and_reads_back_the_same(tmp_path):
    rows = [
        {"id": "=1+1", "video": "films/a.mp4", "title": '@all, "é"', "tags": "a, b|", "fold": "1"},
        {"id": "b", "description": "-x\ny", "tags": "c,d", "uploader": "+u", "group": "g"},
    ]
    with labelling(collection(tmp_path / "own", rows), tmp_path) as (labels, numbers):
        assert labels.add_genre(" RED ", "").name == "red"
        labels.decide({numbers[0]: [labels.add_genre("=sum", "").name, "red"], numbers[1]: ["red"]})
        examples = list(labels.examples().values())
    (tmp_path / "saved.csv").write_bytes(as_manifest(examples))
    assert read_examples(tmp_path / "saved.csv") == examples
    text = (tmp_path / "saved.csv").read_text("utf-8-sig")
    assert all(f"'{cell}" in text for cell in ("=1+1", "=sum", "@all", "-x", "+u"))


DECISIONS = st.dictionaries(
    st.integers(0, 3), st.lists(st.sampled_from(["red", "green"]), max_size=2), min_size=1
)


@given(st.lists(DECISIONS, max_size=4))
def test_a_restart_changes_nothing_and_undoing_retraces_each_step(actions):
    def seen(labels):
        return labels.labelled(), set(labels.skipped()), list(map(labels.is_checked, numbers))

    with tempfile.TemporaryDirectory() as name:
        manifest, steps = collection(Path(name)), []
        with labelling(manifest, Path(name)) as (labels, numbers):
            for action in actions:
                steps.append(seen(labels))
                labels.decide({numbers[row]: genres for row, genres in action.items()})
            last = seen(labels)
        with labelling(manifest, Path(name)) as (labels, _):
            assert seen(labels) == last
            for step in reversed(steps):
                labels.undo(labels.last_action())
                assert seen(labels) == step
            assert labels.last_action() is None
