import csv
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.collections import run, write_manifest
from support.media import tone
from support.patterns import SLANTS, small_recipe

import vidgenre
from vidgenre import InputError
from vidgenre.inputs import read_examples
from vidgenre.media import decode
from vidgenre.model.recipes import read_recipe
from vidgenre.networks import Runtime
from vidgenre.papers.detectors import annotating, detector_training
from vidgenre.papers.detectors.annotations import read_annotations
from vidgenre.papers.detectors.marking import Marker
from vidgenre.papers.detectors.relations import Relations
from vidgenre.papers.extractors.key_frames import _wav
from vidgenre.records import SoundPlan

CONCEPTS = ("cat", "animal", "indoor", "outdoor")


@pytest.fixture
def relations(tmp_path):
    path = tmp_path / "relations.txt"
    path.write_text("cat implies animal\nindoor excludes outdoor\nanimal excludes indoor\n")
    return path


def marks_of(likeness, relations=None, mean=0):
    """Mark one picture whose likeness to each concept, in standard deviations, is given."""
    picture = np.array([[*likeness, 1.0]])
    background = np.outer([1, -1], np.eye(5)[4])
    marker = Marker(CONCEPTS, np.eye(5)[:4], background, Relations(relations))
    return marker.marks(picture, mean)[0].tolist()


def test_a_concept_is_present_absent_or_not_judged():
    assert marks_of([3, 2.5, 1, -4]) == [1, 0, -1, -1]


def test_a_caption_that_suits_the_whole_collection_needs_more_likeness():
    assert marks_of([3, 3, 6, 0], mean=np.array([3, 0, 6, 0, 0])) == [-1, 1, 1, -1]


def test_relations_overrule_the_network_and_the_likelier_concept_wins(relations):
    assert marks_of([3, 0, 2, 2], relations) == [1, 1, -1, 0]
    assert marks_of([3, 2, 4, 3], relations) == [-1, -1, 1, -1]
    assert marks_of([2, 0, 0, 0], relations) == [-1, -1, -1, -1]


@given(st.lists(st.floats(0, 5), min_size=4, max_size=4))
def test_marks_never_contradict_the_relations(relations, likeness):
    cat, animal, indoor, outdoor = marks_of(likeness, relations)
    assert cat <= animal
    assert indoor < 1 or outdoor == animal == -1
    assert indoor == -1 or max(outdoor, animal) < 1


def test_a_concept_file_gives_captions_parents_and_implied_concepts(recipe, relations, tmp_path):
    (listed := tmp_path / "concepts.csv").write_text(
        "Concept;Description;Parent\ncat;;\nTabby;a grey cat;cat\ngrey_cat;;\na grey cat;;\n"
    )
    marker = Marker.of(listed, Relations(relations), read_recipe(recipe).setup, Runtime("cpu"))
    assert marker.concepts == ["cat", "Tabby", "grey_cat", "a grey cat", "animal"]
    assert marker.captions[1] == pytest.approx(marker.captions[3])
    assert marker.relations.spread({"tabby"}, set())[0] == {"tabby", "cat", "animal"}


@pytest.fixture
def seeing(striped, recipe, monkeypatch):
    """Stand in for a network that can see: mark each frame with the slant of its video."""
    key_frames = annotating._key_frames(read_recipe(recipe))
    examples = read_examples(striped)
    found, _ = annotating.read_all(
        [e.video for e in examples], [key_frames.embedding], vidgenre.Options()
    )
    genres = {}
    for example, one in zip(examples, found, strict=True):
        for row in one.features[key_frames.embedding].arrays["embeddings"]:
            genres[row.tobytes()] = example.genres[0]

    def marks(self, embeddings, mean):
        seen = [genres[row.tobytes()] for row in embeddings]
        return np.array(
            [[1 if c == g else 0 if c == "=vague" else -1 for c in self.concepts] for g in seen]
        )

    monkeypatch.setattr(Marker, "marks", marks)


@pytest.mark.slow
def test_marks_are_saved_corrected_and_trained_on_again(seeing, striped, recipe, tmp_path):
    (listed := tmp_path / "concepts.txt").write_text("\n".join([*SLANTS, "=vague", "never"]))
    use, marks = "dense8-sift,spectrum-dense8-sift", tmp_path / "marks/marks.csv"
    keywords = {"recipe": recipe, "use": use}
    marking = {"annotate": True, "concepts": listed, "marks": marks.parent, **keywords}
    first = vidgenre.train_detectors(striped.parent, tmp_path / "first", **marking)
    assert (set(first.concepts), first.dropped) == (set(SLANTS), ("=vague", "never"))
    assert [own.items for own in first.channels.values()] == [45, 45]
    assert all(own.map > 0.8 > 0.5 > own.chance for own in first.channels.values())
    assert json.loads((tmp_path / "first/detectors.json").read_text())["model_labelled"]

    again = vidgenre.train_detectors(marks, tmp_path / "again", **keywords)
    for name, own in first.channels.items():
        assert again.channels[name].concepts == pytest.approx(own.concepts, abs=0.02)
    assert "=vague" in read_annotations(marks).concepts

    rows = list(csv.DictReader(marks.read_text("utf-8-sig").splitlines()))
    assert {(row["marked by"], row["unjudged"]) for row in rows} == {("model", "'=vague")}
    write_manifest(marks, [r | {"present": r["present"].replace("level", "flat")} for r in rows])
    corrected = marks.read_bytes()
    assert "flat" in vidgenre.train_detectors(marks, tmp_path / "again", **keywords).concepts
    with pytest.raises(InputError, match="may hold corrections"):
        vidgenre.train_detectors(striped, tmp_path / "first", **marking)
    assert marks.read_bytes() == corrected


@pytest.mark.slow
def test_a_videos_frames_share_a_fold_even_with_one_uploader(
    seeing, striped, recipe, tmp_path, monkeypatch
):
    rows = [{"video": e.video.path, "uploader": "one"} for e in read_examples(striped)]
    (listed := tmp_path / "concepts.txt").write_text("\n".join(SLANTS))
    search, seen = detector_training.search_detectors, []
    monkeypatch.setattr(
        detector_training, "search_detectors", lambda *a: seen.append(a[2]) or search(*a)
    )
    manifest = write_manifest(tmp_path / "one.csv", rows)
    vidgenre.train_detectors(
        manifest, tmp_path, annotate=True, concepts=listed, recipe=recipe, use="dense8-sift"
    )
    by_video = seen[0].reshape(len(rows), 3)
    assert (by_video == by_video[:, :1]).all()
    assert len(np.unique(by_video)) == 5


@pytest.mark.slow
def test_the_command_marks_the_built_in_concepts_and_says_who_did(striped, recipe, tmp_path):
    (tmp_path / "broken.mp4").write_bytes(b"not a video")
    paths = [*(e.video.path for e in read_examples(striped)), tmp_path / "broken.mp4"]
    manifest = write_manifest(tmp_path / "videos.csv", [{"video": path} for path in paths])
    done = run(
        *("detectors", "train", manifest, "-o", tmp_path / "out", "--annotate"),
        *("--recipe", recipe, "--use", "dense8-sift"),
    )
    assert done.returncode == 1, done.stderr
    assert all(w in done.stderr for w in ("broken.mp4", "model-labelled", "had enough examples"))
    assert sorted(path.suffix for path in (tmp_path / "out").iterdir()) == [".json", ".safetensors"]
    # The detectors need no network when they run.
    plain = small_recipe(tmp_path / "plain.toml")
    trained = vidgenre.train(striped, recipe=plain, detectors=tmp_path / "out", use="detectors")
    assert list(trained.model.channels) == ["detectors-dense8-sift"]


def test_what_cannot_be_annotated_is_refused(recipe, tmp_path):
    with pytest.raises(InputError, match="options of --annotate"):
        vidgenre.train_detectors(tmp_path, tmp_path / "out", concepts="c.txt")
    (sound := tmp_path / "a.wav").write_bytes(_wav(tone(1)))
    assert decode(sound, None, SoundPlan(1, 1)).windows[0] == pytest.approx(tone(1), abs=1e-4)
    with pytest.raises(InputError, match="mark them with --annotate"):
        vidgenre.train_detectors(tmp_path, tmp_path / "out", recipe=recipe)
    with pytest.raises(InputError, match="has a picture"):
        vidgenre.train_detectors(tmp_path, tmp_path / "out", recipe=recipe, annotate=True)
