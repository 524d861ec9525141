import pytest

from vidgenre import InputError, Video
from vidgenre.extraction import Options, extract_all
from vidgenre.library import uploads


@pytest.fixture
def upload(library, colours):
    video = Video("final.mp4", colours.with_name("7.mp4"), title="meadow fern")
    [found] = extract_all([video], library.model().extractors, Options())
    return found


def call(library, function, *values):
    with library.database.writing() as connection:
        return function(connection, *values)


def test_feedback_is_a_label_with_features_that_no_list_shows(library, upload):
    answer = call(library, uploads.keep_answer, upload)
    assert library.examples() == []
    call(library, uploads.give_feedback, answer, ["red"], "site")
    call(library, uploads.give_feedback, answer, ["Green"], "site")
    library.sync()
    [example] = library.examples()
    assert (example.genres, example.video.path, library.count()) == (("green",), None, 6)
    assert library.missing() == []
    kept = call(library, uploads.features, library.model().extractors)[example.video.id]
    assert {e: len(f) for e, f in kept.features.items()} == {
        e: len(f) for e, f in upload.features.items()
    }
    library.rename_genre("green", "grün")
    assert library.examples()[0].genres == ("grün",)


def test_answers_without_feedback_are_dropped(library, upload, monkeypatch):
    monkeypatch.setattr(uploads, "MOST_KEPT", 1)
    call(library, uploads.give_feedback, call(library, uploads.keep_answer, upload), ["red"], "")
    dropped, _ = (call(library, uploads.keep_answer, upload) for _ in range(2))
    with pytest.raises(InputError, match="Tag the video again"):
        call(library, uploads.give_feedback, dropped, ["red"], "")
    assert len(call(library, uploads.features, library.model().extractors)) == 1
