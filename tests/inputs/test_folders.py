import os
import subprocess
import sys

import pytest
from support.input_files import touch, write

from vidgenre.errors import InputError
from vidgenre.inputs import read_examples, read_videos
from vidgenre.records import Video


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ids(*sources):
    return [example.video.id for example in read_videos(sources)]


def test_a_folder_gives_its_media_in_natural_order(tmp_path):
    media = ["a/2.MP4", "a/10.h264", "a b.ts", "B.gif", "c.mxf", "d.opus"]
    clutter = ["._c.mxf", ".git/x.mp4", "@eaDir/c.mxf/f.flv", "c.jpg", "c.gif", "poster.gif", "mp4"]
    touch(tmp_path / "v", *clutter, *reversed(media))
    os.mkfifo(tmp_path / "v/pipe.mp4")
    assert ids("v") == [f"v/{name}" for name in media]
    assert read_videos(["v"])[0].video.path == tmp_path / "v/a/2.MP4"


def test_links_are_followed_once_and_never_upwards(tmp_path):
    touch(tmp_path, "v/a/x.mp4", "far/y.mp4", "neighbour.mp4")
    for link, target in {"v/a/up": "..", "v/top": "..", "v/b": "../far", "v/c": "../far"}.items():
        (tmp_path / link).symlink_to(target)
    (tmp_path / "far/back").symlink_to("../v")
    (tmp_path / "v/self").symlink_to("self")
    assert ids("v") == ["v/a/x.mp4", "v/b/y.mp4"]


def test_sources_keep_their_order_and_ids_stay_unique(tmp_path):
    touch(tmp_path, "a.mp4", "b.unknown")
    write(tmp_path / "m.csv", "title\nOne\n")
    write(tmp_path / "n.csv", "title\nTwo\n")
    expected = ["b.unknown", "a.mp4", "1", "n.csv:1"]
    assert ids("b.unknown", ".", "a.mp4", "m.csv", "n.csv") == expected


def test_subtitles_alone_are_a_video(tmp_path):
    touch(tmp_path, "talk.vtt")
    [example] = read_videos(["talk.vtt"])
    assert example.video == Video("talk.vtt", transcript=tmp_path / "talk.vtt")


def test_sidecars_named_by_a_wildcard_are_not_videos(tmp_path):
    names = ["a.de.srt", "a.en.srt", "a.info.json", "a.mp4", "a.txt"]
    touch(tmp_path, *names)
    assert ids(*names) == ["a.mp4"]


@pytest.mark.parametrize(
    ("source", "message"), [("gone", "does not exist"), ("", "does not exist"), (".", "no video")]
)
def test_nothing_to_tag(tmp_path, source, message):
    touch(tmp_path, "poster.jpg")
    with pytest.raises(InputError, match=message):
        read_videos([source])


def test_subfolders_name_the_genres(tmp_path):
    touch(tmp_path / "v", "News/1.mp4", "News/1.jpg", "News/old/2.mp4", "news /3.mp4", "x.mp4")
    touch(tmp_path / "v", "Beach/1.jpg", "Beach/2.gif", "Beach/1.txt")
    examples = read_examples("v")
    assert [(e.video.id, *e.genres) for e in examples] == [
        ("v/Beach/1.jpg", "Beach"),
        ("v/Beach/2.gif", "Beach"),
        ("v/News/1.mp4", "News"),
        ("v/News/old/2.mp4", "News"),
        ("v/news /3.mp4", "News"),
        ("v/x.mp4",),
    ]
    assert examples[0].video.transcript is None


def test_a_flat_folder_has_no_labels(tmp_path):
    touch(tmp_path, "a.mp4")
    assert len(read_examples(".", labelled=False)) == 1
    with pytest.raises(InputError, match="subfolder"):
        read_examples(".")


@pytest.mark.parametrize(
    ("beside", "expected"),
    [
        (["talk.en.srt"], "talk.en.srt"),
        (["talk.en-US.sdh.vtt"], "talk.en-US.sdh.vtt"),
        (["talk.en-US.forced.vtt", "talk.Signs & Songs.en.ass", "talk.chapters.vtt"], None),
        (["talk.English (Forced).srt", "talk.Commentary.eng.srt", "talk.live_chat.json"], None),
        (["talk.en.forced.srt", "talk.txt"], "talk.txt"),
        (["talk.English - SDH.srt"], "talk.English - SDH.srt"),
        (["talk.Director's cut.swe.srt"], "talk.Director's cut.swe.srt"),
        (["talk.2.en.srt", "talk.3.srt", "talk_4.srt"], "talk.2.en.srt"),
        (["talk_en.srt"], "talk_en.srt"),
        (["talk (Русский).srt"], "talk (Русский).srt"),
        (["talk - transcript.txt", "talk about it.srt"], "talk - transcript.txt"),
        (["Subs/talk.de.srt", "Subs/other.srt"], "Subs/talk.de.srt"),
        (
            ["subtitles/talk/3_French.srt", "subtitles/talk/2_English.srt", "b.mp4"],
            "subtitles/talk/2_English.srt",
        ),
        (["Subs/2_English.srt", "talk-trailer.mp4"], "Subs/2_English.srt"),
        (["Subs/2_English.srt", "other.mp4"], None),
        (["talk.json", "talk.csv", "talk.sub", "talk.idx"], None),
        (["talk.mp4.srt"], "talk.mp4.srt"),
        (["TALK.English.SRT"], "TALK.English.SRT"),
        (["talk.txt"], "talk.txt"),
        (["talk.txt", "talk.de.ass"], "talk.de.ass"),
        (["talk.de.srt", "talk.en.srt", "talk.forced.srt"], "talk.en.srt"),
        (["talk.en.vtt", "talk.fr-orig.vtt"], "talk.fr-orig.vtt"),
        (["talk.vtt", "talk.srt", "talk.en.srt"], "talk.srt"),
        (["talk.part2.srt", "talk.part2.mp4"], None),
        (["talk.two.srt", "talk.two.mp4"], None),
        (["talk.mkv.srt", "talk.mkv"], None),
        (["Talk.srt", "Talk.mp4"], None),
        (["talk.Reloaded.srt", "talks.srt", "._talk.srt"], None),
    ],
)
def test_which_transcript_belongs_to_a_video(tmp_path, beside, expected):
    touch(tmp_path, "talk.mp4", *beside)
    for source in ("talk.mp4", "."):
        [video] = [e.video for e in read_videos([source]) if e.video.id == "talk.mp4"]
        assert video.transcript == (expected and tmp_path / expected)


def test_metadata_is_in_order_of_trust_and_movie_nfo_needs_an_only_video(tmp_path):
    touch(tmp_path, "a/t.mp4", "a/movie.nfo", "a/t.nfo", "a/t.info.json", "a/tvshow.nfo")
    touch(tmp_path, "b/1.mp4", "b/2.mp4", "b/movie.nfo")
    found = [[path.name for path in e.video.metadata] for e in read_videos(["."])]
    assert found == [["t.info.json", "t.nfo", "movie.nfo"], [], []]


def test_xml_is_told_apart_by_its_root(tmp_path):
    touch(tmp_path, "a.mp4", "b.mp4", "c.mp4")
    write(tmp_path / "a.xml", "<!-- saved --><video><title>x</title></video>", "utf-16")
    write(tmp_path / "b.xml", '<?xml version="1.0"?>\n<AudioDoc name="b"/>', "utf-8-sig")
    write(tmp_path / "c.xml", "<NonRealTimeMeta/>")
    found = [(e.video.metadata, e.video.transcript) for e in read_videos(["."])]
    assert found == [((tmp_path / "a.xml",), None), ((), tmp_path / "b.xml"), ((), None)]


@pytest.mark.parametrize("kind", ["folder", "files", "manifest"])
def test_a_folder_is_listed_once(tmp_path, monkeypatch, kind):
    names = [f"{number}.mp4" for number in range(20)]
    touch(tmp_path, *names, "3.srt")
    write(tmp_path / "m.csv", "\n".join(["video", *names]).upper())
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(path) or scandir(path))
    examples = read_videos({"folder": ["."], "files": names, "manifest": ["m.csv"]}[kind])
    assert examples[3].video.transcript == tmp_path / "3.srt"
    assert listed == [tmp_path]


def test_importing_loads_no_heavy_package():
    code = "import sys, vidgenre.inputs; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "av", "openpyxl", "pysubs2", "webvtt"} & set(loaded)
