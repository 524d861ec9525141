"""A genre is the same genre under any name, in labels, answers and models."""

import pytest
from support.collections import COLOURS, run, title, write_manifest

import vidgenre
from vidgenre import InputError
from vidgenre.library import Library, retraining


@pytest.fixture
def texts(tmp_path, tiny):
    """A library of 36 titles, whose ids begin with their true genres, with no label."""
    rows = [{"id": f"{g}-{n}", "title": title(g, n)} for n, g in enumerate(list(COLOURS) * 12)]
    with Library(write_manifest(tmp_path / "all.csv", rows), tmp_path / "state") as library:
        library.sync(genres=list(COLOURS), recipe=tiny, use="metadata")
        yield library


def label_truly(library, count=18):
    return library.label({one.id: [one.id.split("-")[0]] for one in library.list(limit=count)})


def answers(library):
    library.sync()
    return {one.id: (one.genres, one.decision, one.confidence) for one in library.list()}


def names(library):
    return {genre.name for genre in library.genres()}


def test_labels_stay_when_a_freed_name_is_used_again(videos, colour_model, tmp_path):
    rows = [{"video": "0.mp4", "genre": "red"}, {"video": "3.mp4", "genre": ""}]
    with Library(write_manifest(videos / "all.csv", rows), tmp_path / "state") as library:
        library.sync(model=colour_model)
        library.label({"3.mp4": ["red"]})
        (tmp_path / "download.csv").write_bytes(library.manifest())
        renaming = library.rename_genre("red", "rot")
        library.add_genre("red", "something else")
        library.sync()
        assert library.label(tmp_path / "download.csv") is None
        assert library.counts() == {"rot": 2}
        assert set(library.get("0.mp4").scores) == {"red", "rot", "green", "blue"}
        with pytest.raises(InputError, match="two genres named 'red'"):
            library.undo(renaming.number)


@pytest.mark.parametrize("new", ["teal", "blue"])
def test_a_renaming_or_a_merge_changes_no_answer(texts, new):
    before = answers(texts)
    old = max(COLOURS.keys() - {"blue"}, key=lambda name: texts.count(genre=name))
    texts.rename_genre(old, new)
    assert answers(texts) == {
        id: (tuple(new if genre == old else genre for genre in genres), *rest)
        for id, (genres, *rest) in before.items()
    }


@pytest.mark.parametrize(
    "edit",
    [
        ("rename_genre", "red", "rot"),
        ("merge_genres", "red", "blue"),
        ("delete_genre", "red"),
        ("add_genre", "owls", "birds at night"),
    ],
)
@pytest.mark.parametrize("during", [False, True])
@pytest.mark.slow
def test_an_edit_is_undone_whole_though_the_model_was_retrained(texts, edit, during):
    label_truly(texts)
    edits = []

    def make_it(*_):
        edits.extend(() if edits else [getattr(texts, edit[0])(*edit[1:])])

    texts.retrain(progress=make_it if during else make_it())
    for undone in (False, True):
        today = names(texts)
        texts.sync()
        for one in texts.explain(texts.list()):
            assert set(one.scores) == today
            assert {*one.genres, *one.suggested} <= today
            assert not one.evidence or one.evidence.genre in today
        if not undone:
            texts.undo(edits[0].number)
    assert today == set(COLOURS)
    assert texts.counts(by="person") == dict.fromkeys(COLOURS, 6)


def test_a_trained_model_keeps_its_genres_though_two_swap_their_names(texts, tmp_path):
    label_truly(texts)
    vidgenre.train(texts, tmp_path / "model", validate=False)
    for old, new in [("red", "x"), ("blue", "red"), ("x", "blue")]:
        texts.rename_genre(old, new)
    texts.sync(model=tmp_path / "model")
    assert (texts.get("red-33").genres, texts.get("red-0").genres) == (("blue",), ("blue",))


def test_a_list_may_take_up_the_new_names(texts, tiny):
    label_truly(texts)
    texts.rename_genre("red", "rot")
    texts.sync(genres=["rot", "green", "blue", "red"])
    assert (texts.count(genre="rot", by="person"), texts.count(genre="red", by="person")) == (6, 0)


def test_train_takes_the_librarys_model_and_options(library, videos, colour_model, tmp_path):
    library.sync(several=True, threshold=0.3)
    library.label({"0.mp4": ["red"], "1.mp4": ["green"]})
    library.rename_genre("blue", "sea")
    run("train", videos, "--library", "--state", library.folder, "-o", tmp_path / "model")
    model = vidgenre.load(tmp_path / "model")
    assert (model.multi_label, model.thresholds.accept) == (True, 0.3)
    assert vidgenre.tag(videos / "2.mp4", model=model)[0].genres[0] == "sea"


def test_retrain_compares_the_models_own_scores(tmp_path, tiny):
    genres = enumerate(list(COLOURS) * 12)
    rows = [{"title": title(g, n), "genre": g, "uploader": f"{g} {n // 12}"} for n, g in genres]
    source, state = write_manifest(tmp_path / "all.csv", rows), tmp_path / "state"
    with Library(source, state) as library:
        library.sync(recipe=tiny, use="metadata", learning=False)
        alone = vidgenre.tag(source, model=library.model())
        right = [one.genres == (row["genre"],) for one, row in zip(alone, rows, strict=True)]
        done = library.retrain()
        assert done.comparison.before.accuracy == pytest.approx(sum(right) / len(rows))
        assert done.withheld is None
    assert "Trained model 2 on 36 labels" in run("retrain", source, "--state", state).stderr


@pytest.mark.parametrize(
    ("gained", "lost", "worse"),
    [(0, 0, False), (0, 1, False), (3, 6, False), (0, 5, True), (10, 22, True), (900, 950, False)],
)
def test_a_model_is_withheld_only_on_evidence(gained, lost, worse):
    assert retraining.is_worse(gained, lost) == worse


def test_undoing_a_merge_that_was_learned_renews_the_answers_at_once(texts):
    label_truly(texts)
    texts.retrain()
    before = texts.counts()
    merge = texts.merge_genres("red", "green")
    texts.retrain()
    texts.undo(merge.number)
    assert texts.counts() == before


def test_a_table_that_grows_keeps_its_earlier_rows_on_a_renamed_genre(texts, tmp_path):
    rows = [{"id": "red-0", "genre": "red"}, {"id": "blue-2", "genre": "blue"}]
    texts.label(write_manifest(tmp_path / "labels.csv", rows[:1]))
    texts.rename_genre("red", "rot")
    texts.add_genre("red")
    texts.label(write_manifest(tmp_path / "labels.csv", rows))
    assert texts.counts(by="person") == {"rot": 1, "blue": 1}


def test_a_list_may_follow_a_swap_of_names_and_list_a_deleted_genre_again(texts):
    texts.sync(genres={"red": "tomato", "green": "fern", "blue": "wave"})
    texts.label({"red-0": ["red"]})
    for old, new in [("red", "x"), ("green", "red"), ("x", "green")]:
        texts.rename_genre(old, new)
    texts.delete_genre("blue")
    texts.sync(genres=(listed := {"green": "tomato", "red": "fern"}))
    texts.sync(genres=(listed := listed | {"blue": "wave"}))
    assert {genre.name: genre.description for genre in texts.genres()} == listed
    assert texts.get("red-0").genres == ("green",)
