"""A manifest's row with `start_s` and `end_s` stands for that part of its file."""

import pytest
from support.media import number_of, numbered, solid, tone, write_video

import vidgenre
from vidgenre import Example, MediaError, Video
from vidgenre.media import decode
from vidgenre.records import FramePlan, SoundPlan

CUES = [(start, start + 2, f"line {start}") for start in range(0, 20, 4)]


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
def test_only_the_part_is_sampled(tmp_path, suffix):
    subtitles = () if suffix == ".ts" else CUES
    path = tmp_path / f"a{suffix}"
    write_video(path, numbered(200), sound=tone(20), subtitles=subtitles)
    sample = decode(path, FramePlan(4, 64), SoundPlan(2, 2), True, (8, 16))
    assert [number_of(frame) for frame in sample.frames] == pytest.approx(
        [90, 110, 130, 150], abs=2
    )
    assert sample.frame_times_s == pytest.approx([9, 11, 13, 15], abs=0.2)
    assert sample.window_starts_s == pytest.approx([9, 13], abs=0.1)
    assert [cue.text for cue in sample.subtitles] == ["line 8", "line 12"][: len(subtitles)]


def test_a_part_past_the_end_is_refused(tmp_path):
    path = write_video(tmp_path / "a.mp4", numbered(20))
    with pytest.raises(MediaError, match=r"starts at 30 s, but the file ends at 2\.0 s"):
        decode(path, FramePlan(4, 64), None, part=(30, 40))


def test_each_part_is_tagged_by_itself_and_not_by_the_files_title(tmp_path, colour_model):
    frames = solid((200, 30, 30), 30) + solid((30, 30, 200), 30)
    path = write_video(tmp_path / "a.mp4", frames, tags={"title": "green grass and green leaves"})
    (tmp_path / "parts.csv").write_text("video,start_s,end_s\na.mp4,0,0:03\na.mp4,0:03,\n")
    # The whole file's cached features must not be taken for theirs.
    vidgenre.tag(path, model=colour_model)
    found = vidgenre.tag(tmp_path / "parts.csv", model=colour_model)
    assert [(one.genres, one.used) for one in found] == [
        (("red",), ("frames",)),
        (("blue",), ("frames",)),
    ]


def test_the_parts_of_a_transcript_stay_in_one_fold(tmp_path, tiny):
    examples = []
    for number in range(4):
        path = tmp_path / f"{number}.vtt"
        path.write_text(
            f"WEBVTT\n\n00:00.000 --> 00:09.000\nbuy soap now, offer {number}\n\n"
            f"00:10.000 --> 00:19.000\nthe weather will turn on day {number}\n"
        )
        for start_s, genre in ((0, "advert"), (10, "news")):
            video = Video(f"{number}#{genre}", transcript=path, start_s=start_s, end_s=start_s + 10)
            examples.append(Example(video, (genre,), fold=str(len(examples) % 3)))
    result = vidgenre.evaluate(examples, recipe=tiny, use="speech-words")
    folds = result.trial.folds.reshape(4, 2)
    assert (folds[:, 0] == folds[:, 1]).all()
    assert (result.groups, result.accuracy) == (4, 1)


def test_a_long_part_is_learned_in_pieces_and_judged_whole(tmp_path, tiny):
    examples = []
    for number in range(2):
        frames = solid((200, 30 + number, 30), 90) + solid((30, 30, 200), 30)
        path = write_video(tmp_path / f"{number}.mp4", frames, fps=1)
        for genre, start_s, end_s in (("red", 0, 90), ("blue", 90, 120)):
            video = Video(f"{number} {genre}", path, start_s=start_s, end_s=end_s)
            examples.append(Example(video, (genre,)))
    trained = vidgenre.train(examples, recipe=tiny, use="frames-embedding")
    assert dict(zip(trained.model.names, trained.model.examples, strict=True)) == {
        "blue": 2,
        "red": 6,
    }
    assert trained.evaluation.videos == 4
