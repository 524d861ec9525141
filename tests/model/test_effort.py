"""Costly steps run only for the videos that need them."""

import pickle

import numpy as np
import pytest
from support.collections import COLOURS, pictures, title
from support.media import tone, write_sound, write_video

import vidgenre
from vidgenre import Video
from vidgenre.extraction import Options, extract_all
from vidgenre.extraction.extractors.recognition import Recognition
from vidgenre.features import Features
from vidgenre.learn.fusion import Member
from vidgenre.learn.targets import Targets
from vidgenre.learn.weighted_fusion import WeightedFusion
from vidgenre.media import Decoder
from vidgenre.networks import Runtime


def two_looks(tiny, folder, lead):
    path = folder / f"{lead}.toml"
    path.write_text(f"first_look = {{ frames = 2, lead = {lead} }}\n{tiny.read_text()}")
    return path


def read(model, channel, *videos):
    found = extract_all(videos, pickle.loads(pickle.dumps(model.extractors)), Options())
    return [model.features(channel, one.features) for one in found]


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("clip") / "1.mp4"
    return Video("1", write_video(path, pictures("red", 0, 8), fps=4, sound=tone(2)))


def test_a_video_that_is_not_in_doubt_is_neither_heard_nor_looked_at_again(
    tiny, clip, tmp_path, monkeypatch
):
    monkeypatch.delattr(Runtime, "voice")
    model = vidgenre.get_model(genres=list(COLOURS), recipe=two_looks(tiny, tmp_path, 0))
    assert len(read(model, "frames-name", clip)[0]) == 2


def test_the_extractors_know_no_model_and_a_plan_keeps_its_test_when_added_to(tiny, clip, tmp_path):
    recipe = two_looks(tiny, tmp_path, 0)
    model, other = (vidgenre.get_model(genres=g, recipe=recipe) for g in (list(COLOURS), "blip"))
    assert pickle.dumps(list(model.extractors)) == pickle.dumps(list(other.extractors))

    def frames(wanted):
        return len(
            model.features("frames-name", next(extract_all([clip], wanted, Options())).features)
        )

    assert frames(model.extractors + other.recipe.extractors.values()) == 2
    assert frames(list(model.extractors)) == 4


def test_a_library_takes_no_second_look_where_tag_takes_none(tiny, clip, tmp_path):
    keywords = {"genres": list(COLOURS), "recipe": two_looks(tiny, tmp_path, 0)}
    with vidgenre.Library(clip.path.parent, tmp_path / "state") as library:
        library.sync(**keywords)
        [record] = library.list()
    assert record.scores == pytest.approx(vidgenre.tag(clip.path, **keywords)[0].scores, abs=1e-4)


@pytest.mark.slow
def test_a_cluster_takes_the_same_looks(tiny, clip, tmp_path, caplog):
    for lead, count in ((0, 2), (1e6, 4)):
        model = vidgenre.get_model(recipe=two_looks(tiny, tmp_path, lead))
        options = Options(workers=1, cache=tmp_path / f"cache-{lead}")
        [one] = extract_all([clip], model.extractors, options)
        assert len(model.features("frames-name", one.features)) == count
    assert "reading it here" not in caplog.text


def test_a_second_look_adds_to_the_frames_of_the_first(tiny, clip, tmp_path):
    first, second = (
        read(vidgenre.get_model(recipe=two_looks(tiny, tmp_path, lead)), "frames-name", clip)[0]
        for lead in (0, 1e6)
    )
    assert len(second) == 4
    assert list(second.times_s) == sorted(second.times_s)
    again = np.isin(second.arrays["indices"], first.arrays["indices"])
    np.testing.assert_array_equal(second.arrays["embeddings"][again], first.arrays["embeddings"])


def test_a_model_remembers_its_looks_and_judges_each_video_by_itself(tiny, colours, tmp_path):
    recipe = two_looks(tiny, tmp_path, 1)
    vidgenre.train(colours, tmp_path / "model", recipe=recipe, validate=False)
    model, videos = vidgenre.load(tmp_path / "model"), vidgenre.find_videos(colours)
    assert model.recipe.setup.first_look.frames == 2
    together = vidgenre.tag(videos, model=model)
    assert [one.genres[0] for one in together] == list(COLOURS) * 6
    alone = vidgenre.tag(videos[4], model=model, cache=tmp_path / "empty")[0]
    assert alone.scores == pytest.approx(together[4].scores, abs=1e-4)


def test_sound_is_compared_with_the_genres_only_where_there_is_little_else(tiny, clip, tmp_path):
    song = Video("song", write_sound(tmp_path / "2.m4a", tone(2)))
    (tmp_path / "words.txt").write_text(" ".join(title("red", n) for n in range(40)))
    talk = Video("talk", song.path, transcript=tmp_path / "words.txt")
    used = [one.used for one in vidgenre.tag([clip, song, talk], recipe=tiny)]
    assert used == [("frames",), ("sound",), ("speech",)]
    assert vidgenre.tag(clip, recipe=tiny, use="sound")[0].used == ("sound",)


def test_a_last_resort_gives_way_in_the_genres_that_have_examples():
    rows = np.arange(80)
    labels = np.eye(3, dtype=bool)[rows % 2]
    members = {
        "resort": Member("sound", "", 1.0, False, True),
        "svm": Member("sound", "", 1.0, True),
    }
    scores = dict.fromkeys(members, labels - 1 / 3)
    state = WeightedFusion().fit(scores, members, Targets(labels, rows, rows % 5, False))
    assert state["weights"][0] == pytest.approx([0, 0, 1], abs=0.05)


def listening_later(tiny, folder, lead):
    path = folder / f"later-{lead}.toml"
    path.write_text(f"first_look.lead = {lead}\n{tiny.read_text()}")
    return {"genres": list(COLOURS), "recipe": path, "cache": folder / "cache"}


@pytest.fixture
def heard(monkeypatch):
    """Let every video say one sentence, and list those that were listened to."""
    ids = []

    def extract(self, item):
        ids.append(item.video.id)
        return Features(texts=("the walrus sleeps",), times_s=(0.0,))

    monkeypatch.setattr(Recognition, "extract", extract)
    return ids


def test_the_default_listens_only_in_doubt_or_beside_one_picture(tiny, clip, tmp_path, heard):
    cover = write_video(tmp_path / "2.mp4", pictures("red", 0, 1) * 8, fps=4, sound=tone(2))
    clear = vidgenre.tag([clip, Video("2", cover)], **listening_later(tiny, tmp_path, 0))
    assert (heard, [one.used for one in clear]) == (
        ["2"],
        [("frames",), ("frames", "sound", "speech")],
    )
    assert vidgenre.tag(clip, **listening_later(tiny, tmp_path, 1e6))[0].used == (
        "frames",
        "speech",
    )
    # What the cache holds by now changes no answer.
    assert vidgenre.tag(clip, **listening_later(tiny, tmp_path, 0))[0].scores == clear[0].scores


def test_a_library_hears_a_clear_video_afterwards(tiny, clip, tmp_path, heard, monkeypatch):
    keywords, answered = listening_later(tiny, tmp_path, 0), []
    with vidgenre.Library(clip.path.parent, tmp_path / "state") as library:

        def progress(stage, done, total):
            if stage == "Reading videos" and not done:
                answered.append((library.count(), len(heard)))

        assert library.sync(progress=progress, **keywords).changed == []
        assert answered == [(0, 0), (1, 0)]
        assert library.search("walrus")[0].passage == "the walrus sleeps"
        [record] = library.list()
        assert record.scores == pytest.approx(vidgenre.tag(clip, **keywords)[0].scores, abs=1e-4)
        library.label({record.id: ["red"]})
        monkeypatch.delattr(Decoder, "decode")
        assert library.retrain().labels == 1
