from pathlib import Path

import pytest
from support.input_files import touch, write

from vidgenre.inputs import read_examples, read_videos, title_from_name

PLAYLIST = "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n0.ts\n#EXTINF:2,\nmore/1%20b.ts?v=1\n"


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ids(*sources):
    return [example.video.id for example in read_videos(sources)]


def stream(folder):
    touch(folder, "0.ts", "more/1 b.ts")
    return write(folder / "index.m3u8", PLAYLIST)


def test_segments_are_no_videos_but_their_neighbours_are(tmp_path):
    stream(tmp_path / "v")
    touch(tmp_path / "v", "other.ts")
    write(tmp_path / "v/same.m3u8", PLAYLIST)
    write(tmp_path / "v/favourites.m3u8", "#EXTM3U\n#EXTINF:2,Other\nother.ts\n")
    assert ids("v") == ids(*sorted(Path("v").iterdir())) == ["v/index.m3u8", "v/other.ts"]


def test_a_stream_has_the_sidecars_that_are_named_for_its_folder(tmp_path):
    path = stream(tmp_path / "talk")
    touch(tmp_path, "talk.info.json", "talk.en.srt", "talk/index.nfo")
    write(tmp_path / "m.csv", "video\ntalk\n")
    for source in (".", "talk", "talk/index.m3u8", "m.csv"):
        [video] = [example.video for example in read_videos([source])]
        assert (video.path, video.transcript) == (path, tmp_path / "talk.en.srt")
        assert [one.name for one in video.metadata] == ["index.nfo", "talk.info.json"]


@pytest.mark.parametrize(
    ("stem", "title"),
    [("index", ""), ("prog_index", ""), ("master", ""), ("Cup_final", "Cup final")],
)
def test_a_packagers_name_is_no_title(stem, title):
    assert title_from_name(f"{stem}.m3u8") == title


def test_an_old_vdr_recording(tmp_path):
    touch(tmp_path, "001.vdr", "index.vdr")
    write(tmp_path / "info.vdr", "C S19.2E-1-1\nT Roast\n")
    [video] = [example.video for example in read_videos(["."])]
    assert (video.id, video.metadata) == ("001.vdr", (tmp_path / "info.vdr",))


@pytest.mark.parametrize(
    ("marker", "text"), [(".ignore", ""), (".ignore", " \n"), (".nomedia", "x")]
)
def test_a_marked_folder_is_left_out_unless_it_is_named(tmp_path, marker, text):
    touch(tmp_path / "v", "news/a.mp4", "own/b.mp4", "own/deep/c.mp4", "d.mp4")
    write(tmp_path / "v/own" / marker, text)
    assert ids("v") == ids("v/d.mp4", "v/news", "v/own") == ["v/d.mp4", "v/news/a.mp4"]
    assert [example.genres for example in read_examples("v")] == [("news",), ()]
    assert ids("v/own") == ["v/own/b.mp4", "v/own/deep/c.mp4"]


def test_patterns_leave_out_only_what_they_match(tmp_path):
    touch(tmp_path / "v", "a/1.mp4", "a/1.srt", "a/2.AVI", "a/Raw/3.mp4", "b/4.avi", "b/5.avi")
    write(tmp_path / "v/.ignore", "# rushes\n*.avi\nraw/\n*.srt\n!\n")
    write(tmp_path / "v/b/.ignore", "!4.avi\n")
    videos = [example.video for example in read_examples("v")]
    assert ids("v") == [video.id for video in videos] == ["v/a/1.mp4", "v/b/4.avi"]
    assert videos[0].transcript == tmp_path / "v/a/1.srt"
    assert ids("v/a/2.AVI") == ["v/a/2.AVI"]


@pytest.mark.parametrize(
    ("names", "warning"),
    [
        (["b.ISO", "c.img", "d.bin", "d.cue", "e.bin"], "Disc images left out: 3"),
        (["b.strm"], "(.strm) left out: 1"),
        (["b.mpd"], "DASH playlists left out: 1"),
    ],
)
def test_what_stands_for_a_video_is_named(tmp_path, caplog, names, warning):
    touch(tmp_path, "a.mp4", *names)
    assert ids(".") == ["a.mp4"]
    assert warning in caplog.text
