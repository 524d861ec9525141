import itertools
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vidgenre import Genre, InputError
from vidgenre.inputs import read_examples
from vidgenre.library import LabelConflictError, answers


def shown(library, name):
    one = library.get(name)
    return one.by, one.genres


def test_a_label_outranks_the_model_and_has_who_and_when(library):
    action = library.label({"0.mp4": ["BLUE"], "1.mp4": []}, who="ann")
    one = library.get("0.mp4")
    assert (one.genres, one.suggested, one.decision) == (("blue",), ("red",), "accept")
    assert (one.by, one.who, one.when) == ("person", "ann", action.when)
    assert shown(library, "1.mp4") == ("person", ())
    assert library.counts() == {"blue": 3, "": 1, "green": 1, "red": 1}
    library.label({"0.mp4": None})
    assert shown(library, "0.mp4") == ("model", ("red",))


def test_each_person_undoes_their_own(library):
    library.label({"0.mp4": ["blue"]}, who="ann")
    bobs = library.label({"1.mp4": ["blue"]}, who="bob")
    with pytest.raises(InputError, match="bob's action"):
        library.undo(bobs.number, who="ann")
    assert library.undo(who="ann").videos == (library.get("0.mp4").number,)
    assert library.undo(who="ann") is None
    assert [one.name for one in library.list(who="bob")] == ["1.mp4"]


def test_of_those_who_saw_one_version_only_one_succeeds(library):
    def label(who):
        try:
            return library.label({"0.mp4": ["blue"], "1.mp4": []}, who=who, seen={"0.mp4": 0}).who
        except LabelConflictError as error:
            return error.records[0].who

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(label, "abcd"))) == 1
    assert len(library.history()) == 1


def test_skipping_sampling_and_checking(library):
    library.skip(["0.mp4"])
    library.label({"1.mp4": ["red"]}, sampled=["1.mp4"])
    assert [one.name for one in library.list(skipped=True)] == ["0.mp4"]
    assert (library.get("1.mp4").sampled, library.get("1.mp4").checked) == (True, False)
    library.skip(["1.mp4"])
    assert (shown(library, "1.mp4"), library.get("1.mp4").checked) == (("person", ("red",)), True)


def test_an_unknown_genre_or_video_saves_nothing(library):
    with pytest.raises(InputError, match="Did you mean 'green'"):
        library.label({"0.mp4": ["red"], "1.mp4": ["grean"]})
    with pytest.raises(InputError, match=r"no video '9\.mp4'"):
        library.label({"0.mp4": ["red"], "9.mp4": ["red"]})
    assert library.history() == []


def test_genres_are_renamed_merged_and_deleted_with_undo(library):
    before = library.list()
    library.add_genre("teel")
    library.label({"0.mp4": ["teel"], "1.mp4": ["teel", "red"]})
    library.rename_genre("teel", "teal")
    library.merge_genres("green", "blue")
    assert library.counts() == {"blue": 3, "red": 2, "teal": 2}
    assert sum(library.get("4.mp4").scores.values()) == pytest.approx(1)
    library.delete_genre("teal")
    assert shown(library, "0.mp4") == ("model", ("red",))
    assert shown(library, "1.mp4") == ("person", ("red",))
    assert {genre.name for genre in library.genres()} == {"red", "blue"}
    with pytest.raises(InputError, match="two genres"):
        library.delete_genre("red")
    while library.undo():
        pass
    assert library.list() == before


def test_later_labels_follow_an_undone_renaming(library):
    renaming = library.rename_genre("red", "rot")
    library.label({"1.mp4": ["rot"]})
    library.undo(renaming.number)
    assert library.counts() == {"red": 3, "blue": 2, "green": 1}


def test_an_added_genre_joins_an_untrained_model_once_it_is_described(library, tiny):
    library.sync(genres=["cats", "dogs"], recipe=tiny)
    library.add_genre("owls")
    assert library.rescore().rescored == 0
    library.describe_genre("owls", "birds at night")
    library.rename_genre("cats", "felines")
    assert library.rescore().rescored == 6
    assert list(library.list()[0].scores) == ["felines", "dogs", "owls"]


def test_a_genre_lists_its_descendants(library, tiny):
    tree = [
        Genre("sport"),
        Genre("ball", parent="sport"),
        Genre("golf", parent="ball"),
        Genre("art"),
    ]
    library.sync(genres=tree, recipe=tiny)
    library.label({"0.mp4": ["golf"], "1.mp4": ["Sport"], "2.mp4": ["art"]})
    assert library.count(genre="sport", by="person") == 2
    library.merge_genres("sport", "golf")
    assert {g.name: g.parent for g in library.genres()} == {"ball": "", "golf": "ball", "art": ""}


def test_folders_words_and_pages(library, videos, monkeypatch):
    for folder, name in [("news", "0.mp4"), ("news2", "1.mp4")]:
        (videos / folder).mkdir()
        (videos / name).rename(videos / folder / f'Ü "Straße" {name}')
    library.sync()
    for folder in ("news", "news/", videos / "news"):
        assert library.counts(folder=folder) == {"red": 1}
    assert library.count(folder=videos) == 6
    assert library.count(text='ü "STRASSE"') == 2
    assert library.count(text="strasse 1.") == 1
    for order, few in itertools.product(("name", "surest", "unsure", "latest", "random"), (0, 9)):
        monkeypatch.setattr(answers, "_FEW", few)
        pages = [library.list(order=order, offset=start, limit=4) for start in (0, 4)]
        assert pages[0] + pages[1] == library.list(order=order)


def test_the_download_is_a_manifest_without_missing_files(library, videos, tmp_path):
    library.label({"0.mp4": ["red", "blue"], "1.mp4": ["green"], "2.mp4": []})
    (videos / "1.mp4").unlink()
    (tmp_path / "labels.csv").write_bytes(library.manifest())
    [example] = read_examples(tmp_path / "labels.csv")
    assert (example.video.path, example.genres) == (videos / "0.mp4", ("red", "blue"))


GENRE = st.sampled_from(["red", "green", "blue", "teal"])
STEP = st.one_of(
    st.tuples(st.just("label"), st.integers(0, 2), st.none() | st.lists(GENRE, max_size=2)),
    st.tuples(st.just("rename_genre"), GENRE, GENRE),
    st.tuples(st.sampled_from(["add_genre", "delete_genre"]), GENRE),
)


@settings(max_examples=15)
@given(st.lists(STEP, max_size=6))
def test_undoing_retraces_every_state_and_counts_match_lists(library, steps):
    states = []
    for name, *values in steps:
        state = library.list(), library.genres()
        assert library.counts() == Counter(g for one in state[0] for g in one.genres or [""])
        try:
            if name == "label":
                library.label({f"{values[0]}.mp4": values[1]}, new_genres=False)
            else:
                getattr(library, name)(*values)
            states.append(state)
        except InputError:
            assert (library.list(), library.genres()) == state
    for state in reversed(states):
        library.undo()
        assert (library.list(), library.genres()) == state
