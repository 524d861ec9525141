import pytest

from vidgenre import InputError, Video
from vidgenre.extraction import Options, extract_all
from vidgenre.library import feedback


@pytest.fixture
def upload(library, colours):
    video = Video("final.mp4", colours.with_name("7.mp4"), title="meadow fern")
    [found] = extract_all([video], library.extractors(), Options())
    return found


def test_feedback_is_a_label_with_features_that_no_list_shows(library, upload):
    answer = library.keep_answer(upload)
    assert library.examples() == []
    library.feedback(answer, ["red"], who="site")
    library.feedback(answer, ["Green"], who="site")
    library.sync()
    [example] = library.examples()
    assert (example.genres, example.video.path, library.count()) == (("green",), None, 6)
    assert library.missing() == []
    kept = library.kept_features(library.extractors())[example.video.id]
    assert {e: len(f) for e, f in kept.features.items()} == {
        e: len(f) for e, f in upload.features.items()
    }
    library.rename_genre("green", "grün")
    assert library.examples()[0].genres == ("grün",)


def test_answers_without_feedback_are_dropped(library, upload, monkeypatch):
    monkeypatch.setattr(feedback, "MOST_KEPT", 1)
    library.feedback(library.keep_answer(upload), ["red"])
    dropped, _ = library.keep_answer(upload), library.keep_answer(upload)
    with pytest.raises(InputError, match="Tag the video again"):
        library.feedback(dropped, ["red"])
    assert len(library.kept_features(library.extractors())) == 1
