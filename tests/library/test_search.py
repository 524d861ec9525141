import json
import shutil

import numpy as np
import pytest
from support.collections import pictures, write_manifest
from support.media import write_video

from vidgenre import InputError, Options, Video
from vidgenre.extraction import extract_all
from vidgenre.library import Library, discover, search


def subtitles(path, lines):
    cues = (
        f"{n + 1}\n00:{n:02}:00,000 --> 00:{n:02}:50,000\n{line}\n" for n, line in enumerate(lines)
    )
    path.write_text("\n".join(cues))


def test_a_name_is_found_anywhere_in_a_long_transcript_with_its_moment(library, videos):
    lines = ["and so we go on talking about this and that " * 8] * 40
    subtitles(videos / "1.srt", lines)
    subtitles(videos / "2.srt", [*lines[:17], "Here comes Señora Quixotes " * 12, *lines[18:]])
    library.sync()
    hit = library.search("senora quixote")[0]
    assert (hit.name, hit.source, hit.time_s) == ("2.mp4", "speech", 17 * 60)
    assert hit.passage.startswith("Here comes")
    assert json.loads(json.dumps(hit.to_dict()))["id"] == str(videos / "2.mp4")

    (videos / "2.srt").unlink()
    library.sync()
    assert not any("Quix" in (one.passage or "") for one in library.search("senora quixote"))


def test_the_frame_that_matches_gives_the_moment(library, videos, monkeypatch):
    write_video(videos / "mixed.mp4", pictures("red", 50, 8) + pictures("blue", 51, 8), fps=2)
    library.sync()
    [blue] = extract_all([Video("2", videos / "2.mp4")], library.model().extractors, Options())
    frames = next(f for f in blue.features.values() if "indices" in f.arrays)
    query = {"frames": frames.arrays["embeddings"][0].astype(np.float32)}
    monkeypatch.setattr(search.QueryEncoder, "embed", lambda *_: query)
    hits = library.search("the sea", top=3)
    assert {one.name for one in hits} == {"2.mp4", "5.mp4", "mixed.mp4"}
    assert next(one.time_s for one in hits if one.name == "mixed.mp4") >= 4
    assert {one.name for one in library.search("the sea", genre="green")} == {"1.mp4", "4.mp4"}


def test_a_search_follows_the_collection_and_takes_any_text(library, videos):
    assert len(library.search('" OR NEAR( * \0 \udce9 हिन्दी', top=99)) == 6
    (videos / "0.mp4").unlink()
    library.sync()
    assert len(library.search("tomato", top=99)) == 5
    with pytest.raises(InputError, match="sentence"):
        library.search(" ")


def test_like_gives_copies_first_and_takes_a_file_from_outside(library, videos, colours):
    shutil.copy(videos / "0.mp4", videos / "copy.mp4")
    library.sync()
    hits = library.similar(videos / "0.mp4", top=2)
    assert [one.name for one in hits] == ["copy.mp4", "3.mp4"]
    assert hits[0].copy
    assert {one.name for one in library.similar(colours.with_name("7.mp4"), 2)} == {
        "1.mp4",
        "4.mp4",
    }
    assert not any(one.copy for one in library.similar("0.mp4", genre="blue"))


def test_vectors_put_like_videos_together(library):
    numbers, scorer = [one.number for one in library.list()], library.models.in_use()
    with library.database.reading() as connection:
        vectors = library.models.index(connection, scorer).vectors_of([*numbers, 1])
    assert (vectors[:3] @ vectors[3:6].T).argmax(1).tolist() == [0, 1, 2]
    assert not vectors[6].any()


def test_the_cluster_that_no_genre_fits_comes_first():
    random = np.random.default_rng(0)
    kinds = np.repeat(np.arange(4), 20)
    vectors = np.eye(16)[kinds] + random.normal(0, 0.1, (80, 16))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    chances = np.exp(4 * np.eye(4, 3)[kinds] + random.normal(0, 0.5, (80, 3)))
    chances /= chances.sum(1, keepdims=True)
    # The first subject is a listed genre under another name. The second is the missing one.
    likeness = np.eye(4)[kinds][:, [0, 3]] + random.normal(0, 0.05, (80, 2))
    leans = discover.unexplained(likeness, chances)
    first = discover.clusters(vectors, leans, chances, 3, kinds < 3)[0]
    assert (sorted(first.rows), first.subject) == (list(range(60, 80)), 1)


def test_a_cluster_of_accepted_answers_is_offered_only_if_it_leans_to_another_subject():
    kinds = np.repeat(np.arange(3), 20)
    chances = np.array([[0.98, 0.01, 0.01], [0.01, 0.98, 0.01], [0.1, 0.1, 0.8]])[kinds]
    vectors, leans, accepted = np.eye(3)[kinds], np.zeros((60, 1)), np.ones(60, bool)
    assert discover.clusters(vectors, leans, chances, 3, accepted) == []
    leans[40:] = 3
    [leaning] = discover.clusters(vectors, leans, chances, 3, accepted)
    assert sorted(leaning.rows) == list(range(40, 60))


def test_discover_names_a_groups_words_until_it_has_a_genre(tmp_path, colour_model):
    words = ["tomato cherry", "meadow fern", "ocean wave", "zzyzx qqq jjj"]
    rows = [{"id": f"v{n}", "title": f"{words[n % 4]} {n}"} for n in range(40)]
    with Library(write_manifest(tmp_path / "all.csv", rows), tmp_path / "state") as library:
        library.sync(model=colour_model)
        [group] = [one for one in library.discover() if "zzyzx" in one.words]
        assert set(group.ids) <= {f"v{n}" for n in range(3, 40, 4)}
        assert "zzyzx" in group.genre.description
        library.add_genre("noise")
        library.label({f"v{n}": ["noise"] for n in range(3, 40, 4)})
        assert not any("zzyzx" in one.words for one in library.discover())


def test_timelines_are_kept_until_they_are_switched_off(library, videos):
    write_video(videos / "mixed.mp4", pictures("red", 50, 20) + pictures("blue", 51, 20), fps=1)
    library.sync(timeline=True)
    library.rename_genre("red", "rot")
    assert [one["genres"] for one in library.segments("mixed.mp4")] == [("rot",), ("blue",)]
    hit = next(one for one in library.similar("2.mp4", 3) if one.name == "mixed.mp4")
    assert hit.time_s >= 20
    revision = library.revision()
    library.sync()
    assert library.revision() <= revision + 1
    library.sync(timeline=False)
    assert library.segments("mixed.mp4") == []
