"""Any order of changes to files, manifest, labels and genres, against a plain reference.

The reference knows each work by its number and each genre by its identity, so it cannot confuse
either. `VIDGENRE_TEST_RUNS=2000 pytest` on this file makes the long run.
"""

import os
import shutil
import tempfile
from contextlib import nullcontext, suppress
from itertools import count
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from support.collections import COLOURS, pictures, title, write_manifest
from support.media import write_video

from vidgenre import InputError
from vidgenre.export import export
from vidgenre.library import Library, scanning

WORKS, PATHS = range(6), ["a.mp4", "b.mp4", "c.mp4", "old/a.mp4", "old/b.mp4", "d  e.mp4"]
NAME = st.sampled_from([*COLOURS, "teal", "01"])
PATH, PICK = st.sampled_from(PATHS), st.integers(0, 11)
RUNS = int(os.environ.get("VIDGENRE_TEST_RUNS", 8))


def picked(options, place):
    return sorted(options)[place % len(options)]


class Reference:
    """Genres are numbers. The log holds (kind, work, genres) and (kind, genre, value)."""

    def __init__(self):
        self.log, self.cells, self.ids = [], {}, count(len(COLOURS))

    def genres(self):
        """Return each living genre's name, and what each other one has become."""
        names, fates = dict(enumerate(COLOURS)), {}
        for kind, genre, value in self.log:
            if kind in ("add", "rename"):
                names[genre] = value
            elif kind in ("merge", "delete"):
                del names[genre]
                fates[genre] = value
        return names, fates

    def now(self, genres):
        names, fates = self.genres()
        for genre in genres:
            while genre in fates:
                genre = fates[genre]
            if genre in names:
                yield names[genre]

    def id(self, name):
        return next((genre for genre, own in self.genres()[0].items() if own == name), None)

    def facts(self, work):
        return [one for one in self.log if one[0] in ("label", "cell") and one[1] == work]

    def label(self, work):
        """Return the names that stand, or None."""
        cell = self.cells.get(work)
        genres = self.facts(work)[-1][2] if self.facts(work) else cell and [cell[1]]
        return None if genres is None else set(self.now(genres)) or (None if genres else set())


class AnyOrder(RuleBasedStateMachine):
    def __init__(self, encodings, recipe):
        super().__init__()
        self.folder, self.encodings, self.recipe = Path(tempfile.mkdtemp()), encodings, recipe
        self.videos, self.reference = self.folder / "videos", Reference()
        (self.videos / "old").mkdir(parents=True)
        self.files, self.synced, self.last_at, self.encoding = {}, {}, {}, dict.fromkeys(WORKS, 0)
        self.order, self.typos, self.rows, self.retrainings = list(WORKS), 0, [], 0

    def teardown(self):
        with suppress(AttributeError):
            self.library.close()
        shutil.rmtree(self.folder)

    @initialize(kind=st.sampled_from(["folder", "manifest", "ids"]))
    def start(self, kind):
        self.kind = kind
        for work, path in zip(range(4), PATHS, strict=False):
            self.put(path, work)
        self.source = self.videos if kind == "folder" else self.videos / "all.csv"
        self.library = Library(self.source, self.folder / "state")
        use = "frames-description,metadata-words"
        self.library.sync(genres=list(COLOURS), recipe=self.recipe, use=use, threshold=0.3)
        self.sync()

    def put(self, path, work):
        (self.videos / path).unlink(missing_ok=True)
        shutil.copy(self.encodings[work][self.encoding[work]], self.videos / path)
        self.files[path] = work
        self.write_manifest()

    def write_manifest(self):
        def row(path, work):
            own = {"id": 1000 + work} if self.kind == "ids" else {}
            text = title(list(COLOURS)[work % 3], work) + "!" * (self.typos % 2)
            name = self.reference.cells.get(work, [""])[0]
            cell = name.title() if work % 2 else name
            return own | {"video": path, "title": text, "genre": cell}

        listed = sorted(self.files.items(), key=lambda pair: self.order.index(pair[1]))
        if self.kind != "folder":
            write_manifest(self.videos / "all.csv", [row(*pair) for pair in listed])

    # Files and the manifest

    @rule(path=PATH, pick=PICK)
    def add_replace_or_restore(self, path, pick):
        if absent := set(WORKS) - set(self.files.values()):
            self.put(path, picked(absent, pick))

    @rule(pick=PICK, path=PATH)
    def rename_or_swap(self, pick, path):
        old, spare = picked(self.files, pick), self.videos / "spare"
        (self.videos / old).rename(spare)
        work = self.files.pop(old)
        if path in self.files:
            (self.videos / path).rename(self.videos / old)
            self.files[old] = self.files[path]
        spare.rename(self.videos / path)
        self.files[path] = work
        self.write_manifest()

    @precondition(lambda self: len(self.files) > 1)
    @rule(pick=PICK)
    def remove(self, pick):
        (self.videos / (path := picked(self.files, pick))).unlink()
        del self.files[path]
        self.write_manifest()

    @precondition(lambda self: self.files == self.synced)
    @rule(pick=PICK)
    def encode_again(self, pick):
        work = self.files[path := picked(self.files, pick)]
        self.encoding[work] ^= 1
        self.put(path, work)
        self.sync()

    @precondition(lambda self: self.kind != "folder")
    @rule(order=st.permutations(WORKS), typos=st.integers(0, 1))
    def sort_and_mend_the_manifest(self, order, typos):
        self.order, self.typos = order, typos
        self.write_manifest()

    @precondition(lambda self: self.kind != "folder" and self.files == self.synced)
    @rule(pick=PICK, name=st.sampled_from(list(COLOURS)))
    def fill_in_the_manifest(self, pick, name):
        reference, work = self.reference, self.files[picked(self.files, pick)]
        # Only a listed genre, which no undo can take away from under the cell.
        if (genre := reference.id(name)) not in range(len(COLOURS)):
            return
        old = reference.cells.get(work)
        if old and (old[0] == name or name in reference.now([old[1]])):
            return
        reference.cells[work] = name, genre
        if reference.facts(work):
            reference.log.append(("cell", work, [genre]))
        self.write_manifest()
        self.sync()

    @rule()
    def sync(self):
        assert not self.library.sync().failed
        self.synced = dict(self.files)
        self.last_at |= {work: path for path, work in self.files.items()}

    # Labels

    @rule(pick=PICK, names=st.none() | st.lists(NAME, max_size=2, unique=True))
    def label(self, pick, names):
        work = self.files[path := picked(self.files, pick)]
        names = names and [name for name in names if self.reference.id(name) is not None]
        is_known = work in self.last_at if self.kind == "ids" else self.synced.get(path) == work
        try:
            self.library.label(
                {str(1000 + work) if self.kind == "ids" else self.videos / path: names}
            )
        except InputError:
            assert not is_known
        else:
            self.reference.log.append(("label", work, names and [*map(self.reference.id, names)]))

    @rule(pick=PICK)
    def list_a_row(self, pick):
        work = self.synced[path := picked(self.synced, pick)]
        record = self.library.get(self.videos / path)
        row = {"id": record.id, "path": record.path, "by": record.by, "row_key": record.row_key}
        self.rows.append((work, row, list(self.reference.log), self.reference.genres()[0]))

    @precondition(lambda self: self.rows)
    @rule(name=NAME)
    def label_that_row(self, name):
        (work, row, known, then), genre = self.rows.pop(0), self.reference.id(name)
        newer = [
            fact for fact in self.reference.facts(work) if all(fact is not old for old in known)
        ]
        path = Path(tempfile.mkdtemp(dir=self.folder), "review.csv")
        table = write_manifest(path, [row | {"genres": name}])
        # A newer label, or a name that has passed to another genre since, may be refused.
        with suppress(InputError) if newer or then.get(genre) != name else nullcontext():
            if genre is not None and self.library.label(table):
                assert not newer
                self.reference.log.append(("label", work, [genre]))

    @rule()
    def undo(self):
        own = [entry for entry in self.reference.log if entry[0] != "cell"]
        assert bool(self.library.undo()) == bool(own)
        self.reference.log = [
            entry for entry in self.reference.log if not own or entry is not own[-1]
        ]

    # Genres and the model

    @rule(kind=st.sampled_from(["add", "rename", "delete", "describe"]), pick=PICK, name=NAME)
    def edit_a_genre(self, kind, pick, name):
        reference, library = self.reference, self.library
        names = reference.genres()[0]
        genre, other = picked(names, pick), reference.id(name)
        if kind == "add" and other is None:
            library.add_genre(name, f"videos of {name}")
            reference.log.append(("add", next(reference.ids), name))
        elif kind == "describe":
            library.describe_genre(names[genre], f"videos of {name}")
            reference.log.append(("describe", genre, None))
        elif kind == "rename" and other is None:
            library.rename_genre(names[genre], name)
            reference.log.append(("rename", genre, name))
        elif kind != "add" and len(names) > 2 and other != genre:
            if kind == "rename":
                library.merge_genres(names[genre], name)
            else:
                library.delete_genre(names[genre])
            reference.log.append(("merge", genre, other if kind == "rename" else None))

    @precondition(lambda self: self.retrainings < 2)
    @rule()
    def retrain(self):
        current = [work for path, work in self.synced.items() if self.files.get(path) == work]
        if sum(bool(self.reference.label(work)) for work in current) > 1:
            self.retrainings += 1
            learned = self.library.retrain().labels
            assert learned == sum(bool(self.reference.label(work)) for work in current)

    @rule()
    def export(self):
        export(self.library, "nfo", write=True, force=True)
        names = set(self.reference.genres()[0].values())
        for path, work in self.files.items():
            if self.synced.get(path) == work:
                nfo = (self.videos / path).with_suffix(".nfo")
                tags = nfo.read_text().split("<genre>")[1:] if nfo.exists() else []
                written, label = {tag.partition("<")[0] for tag in tags}, self.reference.label(work)
                assert written <= names if label is None else written == label

    @invariant()
    def every_label_is_on_its_own_video_and_genre_under_todays_names(self):
        names, reference = set(self.reference.genres()[0].values()), self.reference
        assert {genre.name for genre in self.library.genres()} == names
        records = self.library.list()
        found = {r.path: set(r.genres) if r.by == "person" else None for r in records}
        assert found == {str(self.videos / p): reference.label(w) for p, w in self.synced.items()}
        assert all({*one.genres, *one.suggested, *one.scores} <= names for one in records)
        assert self.library.counts().keys() <= {*names, ""}
        away = self.last_at.keys() - self.synced.values()
        waiting = [(self.last_at[work], reference.label(work)) for work in away]
        missing = [(one.path, sorted(one.genres)) for one in self.library.missing()]
        assert sorted(missing) == sorted(
            (str(self.videos / path), sorted(label)) for path, label in waiting if label is not None
        )


@pytest.fixture
def encodings(tmp_path):
    """Two files of each work, which differ in their frame rate."""

    def encode(work, times):
        frames = [one for one in pictures(list(COLOURS)[work % 3], work) for _ in range(times)]
        write_video(path := tmp_path / f"{work}-{times}.mp4", frames, fps=2 * times)
        return path

    return [[encode(work, 1), encode(work, 2)] for work in WORKS]


def test_labels_and_genres_hold_in_any_order(encodings, tiny, monkeypatch):
    compared, same_work = {}, scanning.same_work

    def remembering(before, video, decoder):
        """Comparing two files takes a decoder, and the same few are compared again and again."""
        pair = before.arrays["thumbnails"].tobytes(), video.path.read_bytes()
        if pair not in compared:
            compared[pair] = same_work(before, video, decoder)
        return compared[pair]

    monkeypatch.setattr(scanning, "same_work", remembering)
    steps = settings(max_examples=RUNS, stateful_step_count=40)
    run_state_machine_as_test(lambda: AnyOrder(encodings, tiny), settings=steps)
