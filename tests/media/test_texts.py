"""Tags and embedded subtitles."""

import pytest
from av.stream import Disposition
from support.media import add_subtitles, solid, tone, write_sound, write_video

from vidgenre.media import decode
from vidgenre.records import Cue, Metadata


def tags_read(path):
    return decode(path, None, None).metadata


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_tags_are_read_but_never_labels(tmp_path, name):
    tags = {"title": "Ragù", "description": "Slow food", "keywords": "pasta, meat;pasta"}
    labels = {"genre": "cooking", "category": "cooking", "grouping": "cooking"}
    path = write_video(tmp_path / name, solid(99), tags=tags | labels)
    assert tags_read(path) == Metadata("Ragù", "Slow food", ("pasta", "meat"))


@pytest.mark.parametrize("name", ["a.ogg", "a.mp3", "a.flac"])
def test_tags_of_sound_files(tmp_path, name):
    path = write_sound(tmp_path / name, tone(0.2), tags={"title": "Aria", "comment": "Sung live"})
    assert tags_read(path) == Metadata("Aria", "Sung live")


@pytest.mark.parametrize("junk", ["Lavf58.29.100", "Untitled Project", "OLYMPUS DIGITAL CAMERA"])
def test_what_programs_wrote_is_dropped(tmp_path, junk):
    path = write_video(tmp_path / "a.mkv", solid(99), tags={"title": junk, "comment": junk})
    assert tags_read(path) == Metadata()


@pytest.mark.parametrize("title", ["Made with love", "How to choose a digital camera", "1984"])
def test_what_people_wrote_is_kept(tmp_path, title):
    path = write_video(tmp_path / "a.mkv", solid(99), tags={"title": title})
    assert tags_read(path).title == title


@pytest.mark.parametrize(
    ("title", "encoding"),
    [("Café déjà vu", "latin-1"), ("Größe", "latin-1"), ("Новости спорта за неделю", "cp1251")],
)
def test_titles_in_old_encodings(tmp_path, title, encoding):
    path = write_video(tmp_path / "a.avi", solid(99), tags={"title": "X" * len(title)})
    path.write_bytes(path.read_bytes().replace(b"X" * len(title), title.encode(encoding), 1))
    assert tags_read(path).title == title


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_subtitles_come_timed_and_free_of_markup(tmp_path, any_size, name):
    cues = [(1, 2, "<i>Well</i>, Tom &amp; I\nleft."), (3, 4.5, r"{\an8}Über 3 < 5")]
    path = write_video(tmp_path / name, solid(99, 50), subtitles=cues)
    expected = (Cue("Well, Tom & I left.", 1, 2), Cue("Über 3 < 5", 3, 4.5))
    assert decode(path, None, None, subtitles=True).subtitles == expected
    assert decode(path, None, None).subtitles == ()


def test_the_full_default_track_is_preferred(tmp_path):
    def add_tracks(container):
        tracks = [add_subtitles(container, [(0, 1, text)]) for text in ("signs", "other", "main")]
        container.streams.subtitles[0].disposition = Disposition.default | Disposition.forced
        container.streams.subtitles[2].disposition = Disposition.default
        return tracks

    path = write_video(tmp_path / "a.mkv", solid(99, 10), prepare=add_tracks)
    assert decode(path, None, None, subtitles=True).subtitles[0].text == "main"


@pytest.mark.parametrize(("name", "cued_s"), [("a.mkv", 3000), ("a.mkv", 200), ("a.mp4", 3000)])
def test_subtitles_of_a_long_video_are_bounded_and_spread(tmp_path, name, cued_s):
    cues = [(time_s, time_s + 2, f"line {time_s}") for time_s in range(3000 - cued_s, 3000, 5)]
    path = write_video(tmp_path / name, solid(99, 3000, (16, 16)), fps=1, subtitles=cues)
    starts = [cue.start_s for cue in decode(path, None, None, subtitles=True).subtitles]
    assert starts == sorted(set(starts))
    assert 35 < len(starts) < 300
    assert starts[0] < 3000 - 0.9 * cued_s
    assert starts[-1] > 3000 - 0.1 * cued_s


def test_subtitles_that_outlast_the_picture_are_no_damage(tmp_path, any_size):
    path = write_video(tmp_path / "a.mkv", solid(99, 50), subtitles=[(0, 20, "The end")])
    assert not decode(path, None, None).damage
