"""Finding the segments of files, on the stand-in networks."""

import shutil
import subprocess
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image
from support.collections import WORDS, pictures
from support.media import cut_off, solid, write_sound, write_video

import vidgenre
from vidgenre import Example, InputError, Video
from vidgenre.extraction import Options
from vidgenre.extraction.extractors.recognition import Recognition
from vidgenre.inputs import read_examples
from vidgenre.media import Decoder
from vidgenre.model.items import Items
from vidgenre.timelines import iter_timelines

SEGMENTS = [(0, 21, ("red",)), (21, 65, ("blue",)), (65, 73, ()), (73, 95, ("green",))]


def outline(timeline):
    return [(round(s.start_s, 1), round(s.end_s, 1), s.genres) for s in timeline.segments]


@pytest.fixture
def plans(monkeypatch):
    """The plans of the stretches that are decoded."""
    asked, stretch = [], Decoder.stretch
    monkeypatch.setattr(
        Decoder, "stretch", lambda self, path, plan: asked.append(plan) or stretch(self, path, plan)
    )
    return asked


def test_changes_fall_on_their_cuts_and_black_has_no_genre(programme, colour_model):
    (found,) = vidgenre.timeline(programme, model=colour_model)
    assert (found.status, found.duration_s, outline(found)) == ("ok", 95, SEGMENTS)
    assert [segment.decision for segment in found.segments[:3]] == ["accept"] * 3
    assert found.segments[2].scores == {}
    assert sum(found.segments[0].scores.values()) == pytest.approx(1)
    assert list(found.windows["frames"].times_s) == sorted(found.windows["frames"].times_s)


@pytest.mark.parametrize("shortest_s", [10, 30, 500])
def test_no_segment_is_too_short(programme, colour_model, shortest_s):
    (found,) = vidgenre.timeline(programme, model=colour_model, shortest_s=shortest_s)
    assert (found.segments[0].start_s, found.segments[-1].end_s) == (0, 95)
    assert all(a.end_s == b.start_s for a, b in pairwise(found.segments))
    assert min(s.end_s - s.start_s for s in found.segments) >= min(shortest_s, 95)


def test_a_segment_that_swallows_another_item_is_not_accepted(programme, colour_model):
    halves, blue = Video("a", programme, end_s=42), Video("b", programme, start_s=21, end_s=65)
    found = vidgenre.timeline([halves, blue], model=colour_model, shortest_s=60, threshold=0)
    assert [[(s.decision, s.reason) for s in one.segments] for one in found] == [
        [("review", "may hold several genres")],
        [("accept", None)],
    ]


def test_the_uploaders_text_counts_only_where_nothing_changes(programme, colour_model, tmp_path):
    title = " ".join(WORDS["green"])
    plain = write_video(tmp_path / "a.mp4", pictures("green", 1, 20), fps=1)
    videos = [Video("mixed", programme, title), Video("plain", plain, title)]
    mixed, plain = vidgenre.timeline(videos, model=colour_model)
    assert outline(mixed) == SEGMENTS
    assert mixed.segments[0].used == ("frames",)
    assert [segment.used for segment in plain.segments] == [("frames", "metadata")]


def test_a_part_keeps_the_files_times(programme, colour_model):
    part, late = Video("a", programme, start_s=3, end_s=50), Video("b", programme, start_s=99)
    part, late = vidgenre.timeline([part, late], model=colour_model)
    assert outline(part) == [(3, 21, ("red",)), (21, 50, ("blue",))]
    assert "starts at 99 s" in late.error


def test_only_changes_are_looked_at_closely_and_nothing_twice(
    programme, colour_model, tmp_path, plans
):
    first = vidgenre.timeline(programme, model=colour_model, cache=tmp_path)
    assert [(p.start_s, p.end_s) for p in plans if p.signals] == [(0, 60), (60, 95)]
    times_s = [time_s for plan in plans for time_s in plan.times_s]
    assert len(times_s) == len(set(times_s))
    assert [time_s for time_s in times_s if 15 < time_s < 27] == [19, 17, 21, 23]
    assert [time_s for time_s in times_s if 30 < time_s < 60] == [35, 43, 51, 59]
    plans.clear()
    assert vidgenre.timeline(programme, model=colour_model, cache=tmp_path) == first
    assert not plans


@pytest.mark.slow
def test_a_stopped_run_resumes(programme, colour_model, tmp_path, plans):
    def stop(stage, done, total):
        if stage == "Minutes read" and done == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        vidgenre.timeline(programme, model=colour_model, cache=tmp_path, progress=stop)
    plans.clear()
    (found,) = vidgenre.timeline(programme, model=colour_model, cache=tmp_path)
    assert outline(found) == SEGMENTS
    assert [plan.start_s for plan in plans if plan.signals] == [60]


def test_bad_files_fail_alone(programme, colour_model, tmp_path):
    (tmp_path / "a.mp4").write_text("no video")
    Image.fromarray(pictures("red", 0)[0]).save(untimed := tmp_path / "still.png")
    cut = cut_off(write_video(tmp_path / "b.mkv", pictures("red", 0, 60), fps=2))
    found = vidgenre.timeline([tmp_path / "a.mp4", untimed, cut, programme], model=colour_model)
    assert [one.status for one in found] == ["failed", "failed", "partial", "ok"]
    assert "nothing in it has times" in found[1].error
    assert [segment.genres for segment in found[2].segments] == [("red",)]
    with pytest.raises(InputError, match="--shortest"):
        vidgenre.timeline(programme, model=colour_model, shortest_s=float("nan"))


def test_silence_in_a_sound_has_no_genre(tmp_path, colour_model):
    noise = np.random.default_rng(0).normal(0, 0.1, 16_000 * 10)
    path = write_sound(tmp_path / "a.wav", np.concatenate([noise, 0 * noise, noise]))
    (found,) = vidgenre.timeline(path, model=colour_model, use="frames")
    assert [(s.start_s, s.end_s, s.reason) for s in found.segments] == [
        (0, 10, "nothing to judge by"),
        (10, 20, "black, bars or silence"),
        (20, 30, "nothing to judge by"),
    ]


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs FFmpeg's test patterns")
@pytest.mark.parametrize("pattern", ["smptebars", "smptehdbars", "pal100bars"])
@pytest.mark.slow
def test_bars_have_no_genre(tmp_path, colour_model, pattern):
    sources = f"{pattern}=320x180:5:d=8[a];color=0x28c83c:320x180:5:d=12[b];[a][b]concat"
    subprocess.run(["ffmpeg", "-v", "error", "-lavfi", sources, tmp_path / "a.mp4"], check=True)
    (found,) = vidgenre.timeline(tmp_path / "a.mp4", model=colour_model)
    assert outline(found) == [(0, 8, ()), (8, 20, ("green",))]


def speech(genres, seed):
    """Cues of three seconds, thirteen of each genre in turn."""
    draw = np.random.default_rng(seed)
    lines = [" ".join(draw.choice(WORDS[genre], 7)) for genre in genres for _ in range(13)]
    return [(3 * place, 3 * place + 2.5, line) for place, line in enumerate(lines)]


def write_subtitles(path, cues):
    def clock(time_s):
        return f"{time_s // 60:02.0f}:{time_s % 60:06.3f}"

    blocks = (f"{clock(start)} --> {clock(end)}\n{text}\n" for start, end, text in cues)
    path.write_text("WEBVTT\n\n" + "\n".join(blocks))
    return path


@pytest.fixture(scope="module")
def spoken_parts(tmp_path_factory):
    folder, examples = tmp_path_factory.mktemp("spoken"), []
    for seed in range(6):
        genres = np.random.default_rng(seed).permutation(list(WORDS)).tolist()
        path = write_subtitles(folder / f"{seed}.vtt", speech(genres, seed))
        for place, genre in enumerate(genres):
            times = {"start_s": 39 * place, "end_s": 39 * place + 39}
            examples.append(Example(Video(f"{seed}#{place}", transcript=path, **times), (genre,)))
    return examples


def test_evaluate_gives_the_time_that_is_right(spoken_parts, tiny):
    along = vidgenre.evaluate(spoken_parts, recipe=tiny, use="speech-words").to_dict()["timeline"]
    assert (along["files"], along["changes"], along["seconds"]) == (6, 12, 6 * 116.5)
    assert min(along["time_right"], along["changes_f1"], *along["genres"].values()) > 0.8


def test_speech_changes_on_a_cue_beside_the_file_or_in_it(spoken_parts, tiny, tmp_path):
    model = vidgenre.train(spoken_parts, recipe=tiny, use="speech-words", validate=False).model
    cues = speech(["blue", "red"], 99)
    beside = Video("beside", transcript=write_subtitles(tmp_path / "b.vtt", cues))
    inside = write_video(tmp_path / "a.mkv", solid((0, 0, 0), 78), fps=1, subtitles=cues)
    for found in vidgenre.timeline([beside, inside], model=model):
        assert [segment.genres for segment in found.segments] == [("blue",), ("red",)]
        assert found.segments[1].start_s == pytest.approx(39, abs=3)


@pytest.fixture(scope="module")
def seeing_and_hearing(spoken_parts, colours, tiny):
    examples, use = [*spoken_parts, *read_examples(colours)], "frames-embedding,speech-words"
    return vidgenre.train(examples, recipe=tiny, use=use, validate=False).model


def test_words_do_not_outvote_a_clear_picture(programme, seeing_and_hearing, tmp_path):
    talk = write_subtitles(tmp_path / "a.vtt", speech(["green", "red"], 5)[:21])
    (found,) = vidgenre.timeline(Video("a", programme, transcript=talk), model=seeing_and_hearing)
    assert outline(found) == SEGMENTS


def test_words_find_the_changes_under_an_unchanging_picture(seeing_and_hearing, tmp_path):
    still, cues = [pictures("green", 0)[0]] * 78, speech(["blue", "red"], 99)
    studio = write_video(tmp_path / "a.mkv", still, fps=1, subtitles=cues)
    (found,) = vidgenre.timeline(studio, model=seeing_and_hearing)
    assert [(s.genres, s.used) for s in found.segments] == [
        (("blue",), ("speech",)),
        (("red",), ("speech",)),
    ]


@pytest.mark.slow
def test_speech_is_sampled_unless_it_is_all_there_is_or_wanted_for_search(
    seeing_and_hearing, tmp_path, monkeypatch
):
    heard, extract = [], Recognition.extract

    def counting(self, item):
        heard.extend(item.sample(self.reading()).windows)
        return extract(self, item)

    monkeypatch.setattr(Recognition, "extract", counting)

    def heard_s(name, frames, **wanted):
        hum = np.random.default_rng(0).normal(0, 0.01, 120 * 16_000)
        path = write_video(tmp_path / f"{name}.mkv", frames, fps=1, sound=hum)
        heard.clear()
        list(iter_timelines([Video(name, path)], seeing_and_hearing, Options(), **wanted))
        return sum(map(len, heard)) / 16_000

    red, blue, green = (pictures(genre, 0, 30) for genre in ("red", "blue", "green"))
    assert heard_s("clear", red + blue + green + red) == pytest.approx(30, abs=1)
    assert heard_s("studio", red[:1] * 120) == pytest.approx(120, abs=1)
    assert heard_s("search", blue + red + green + red, all_speech=True) == pytest.approx(120, abs=1)


def test_labelled_parts_teach_how_long_items_last(spoken_parts, tiny, tmp_path):
    def trained(examples):
        vidgenre.train(examples, tmp_path, recipe=tiny, use="speech-words", validate=False)
        return vidgenre.get_model(model=tmp_path)

    assert trained(spoken_parts[::2]).items == Items()  # These could be mere excerpts.
    model = trained(spoken_parts)
    assert model.items.lengths_s == ((0, 39), (1, 39), (2, 39))
    cues = speech(["blue", "blue", "red", "blue", "blue"], 7)
    cues = [(3 * n, 3 * n + 2.5, cue[2]) for n, cue in enumerate(cues[5:33] + cues[39:])]
    talk = Video("a", transcript=write_subtitles(tmp_path.parent / "aside.vtt", cues))
    for length_s, count in ((20, 3), (600, 1)):
        items = Items(lengths_s=tuple((column, length_s) for column in range(3)))
        (found,) = vidgenre.timeline(talk, model=replace(model, items=items))
        assert len(found.segments) == count


def test_a_segment_far_shorter_than_its_genres_items_is_not_accepted(programme, colour_model):
    model = vidgenre.load(colour_model)

    def reasons(length_s, genre="red"):
        items = Items(lengths_s=((model.names.index(genre), length_s),))
        (found,) = vidgenre.timeline(programme, model=replace(model, items=items))
        return [(segment.genres, segment.reason) for segment in found.segments[:2]]

    assert reasons(20) == reasons(600, "blue") == [(("red",), None), (("blue",), None)]
    assert reasons(90) == [(("red",), "may be a stray shot"), (("blue",), None)]
