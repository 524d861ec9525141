"""Which text is a video's speech: a file beside it, or what is heard."""

from dataclasses import dataclass

import pytest
from support.collections import pictures
from support.media import write_video

from vidgenre import Video, find_videos
from vidgenre.extraction import Options, extract_all
from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.extraction.extractors.speech import Speech
from vidgenre.features import Features

SAID = "Chop two onions and fry them slowly in butter. Add the garlic, salt and pepper, and bake."
HEARD = "Chop to onions and fry them slowly in batter. Add the garlic."
NOTE = "Copied from the football club's disk on Monday, and to be kept until the season has ended."


@dataclass(frozen=True)
class Hearing(Extractor):
    words: str | None

    def extract(self, item):
        assert self.words is not None, "there was no need to listen"
        return Features(texts=(self.words,), times_s=(0.0,)) if self.words else Features()


def cue(text, start="00:00:01"):
    return f"1\n{start},000 --> {start},900\n{text}\n\n"


def speech(video, heard):
    extractor = Speech(Hearing(heard))
    (found,) = extract_all(find_videos(video), [extractor], Options())
    assert found.status == "ok"
    return " ".join(found.features[extractor].texts)


@pytest.fixture
def video(tmp_path):
    return write_video(tmp_path / "1.mp4", pictures("red", 0), fps=1)


@pytest.mark.parametrize(
    ("name", "text", "heard", "expected"),
    [
        ("1.srt", cue(SAID), None, SAID),
        ("1.srt", cue("2024-05-01 10:00:00 ISO 100"), HEARD, HEARD),
        ("1.en.forced.srt", cue(NOTE), "", ""),
        ("1.srt", cue("STADIUM, MATCH DAY"), HEARD, HEARD),
        ("1.srt", cue(NOTE, "01:00:00"), HEARD, HEARD),
        ("1.srt", cue("Good morning"), "", "Good morning"),
        ("1.txt", NOTE, HEARD, HEARD),
        ("1.txt", "0:00 Stadium\n0:01 The second half", HEARD, HEARD),
        ("1.txt", SAID, HEARD, SAID),
        ("1.txt", SAID, "", SAID),
        ("1.txt", "A copy", "", ""),
    ],
    ids=lambda value: str(value)[-12:],
)
def test_text_that_may_not_be_speech_is_checked_by_listening(video, name, text, heard, expected):
    video.with_name(name).write_text(text)
    assert speech(video, heard) == expected


def test_a_transcript_that_a_person_named_is_trusted(video):
    video.with_name("1.txt").write_text("ok")
    assert speech(Video("1", video, transcript=video.with_name("1.txt")), None) == "ok"
