"""Whole folders, as downloaders, cameras and media libraries leave them."""

import os

import pytest
from support.input_files import touch, write

from vidgenre.errors import InputError
from vidgenre.inputs import read_examples, read_videos


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def videos(*sources):
    return [example.video for example in read_videos(sources)]


def metadata(*sources):
    return {video.path.name: [path.name for path in video.metadata] for video in videos(*sources)}


@pytest.mark.parametrize("nfo", ["movie.nfo", "Film (1999).nfo"])
@pytest.mark.parametrize(
    ("work", "others"),
    [
        (["a.mp4"], ["a-trailer.mp4", "trailer2.mkv", "sample.mkv", "theme.mp3", "a.de.ac3"]),
        (["a.mp4"], ["extras/making of.mp4", "Making of-featurette.mkv"]),
        (["a-cd1.avi", "a-cd2.avi"], []),
        (["a - Part 1.avi", "a - Part 2.avi"], ["a.trailer.avi"]),
        (["CD1/a1.avi", "CD2/a2.avi"], []),
        (["Film (1999) - 720p.mkv", "Film (1999) - 4K.mkv"], []),
    ],
)
def test_a_work_gets_its_metadata_and_its_extras_do_not(tmp_path, nfo, work, others):
    touch(tmp_path / "Film (1999)", nfo, *work, *others)
    expected = {name.rpartition("/")[2]: [nfo] * (name in work) for name in work + others}
    assert metadata(".") == expected
    assert list(metadata(f"Film (1999)/{work[0]}").values()) == [[nfo]]


def test_parts_share_the_files_named_for_the_whole(tmp_path):
    touch(tmp_path, "a-cd1.avi", "a-cd2.avi", "a.nfo", "a.srt", "b.avi", "movie.nfo")
    assert metadata(".") == {"a-cd1.avi": ["a.nfo"], "a-cd2.avi": ["a.nfo"], "b.avi": []}
    assert not any(video.transcript for video in videos("."))


@pytest.mark.parametrize("folder", ["VIDEO_TS/", ""])
def test_a_dvd_is_its_longest_title(tmp_path, folder):
    sizes = {"VIDEO_TS": 90, "VTS_01_0": 90, "VTS_01_1": 50, "VTS_02_1": 30, "VTS_02_2": 30}
    for name, size in sizes.items():
        write(tmp_path / f"{folder}{name}.VOB", "x" * size)
    touch(tmp_path, "movie.nfo", f"{folder}VIDEO_TS.IFO")
    assert metadata(".") == {"VTS_02_1.VOB": ["movie.nfo"]}


def test_a_blu_ray_is_one_video_but_a_camcorders_card_is_many(tmp_path):
    touch(tmp_path, "f/movie.nfo", "f/BDMV/STREAM/0.m2ts", "f/BDMV/STREAM/2.m2ts")
    write(tmp_path / "f/BDMV/STREAM/1.m2ts", "long")
    touch(tmp_path, "AVCHD/BDMV/STREAM/0.MTS", "AVCHD/BDMV/STREAM/1.MTS")
    assert metadata(".") == {"0.MTS": [], "1.MTS": [], "1.m2ts": ["movie.nfo"]}


def test_unfinished_downloads_are_left_out_and_counted(tmp_path, caplog):
    touch(tmp_path, "a.f137.mp4", "b.f251-drc.webm", "c.fhls-720p.mp4", "d.temp.mp4", "e.mp4.part")
    touch(tmp_path, "f.mp4", "f.mp4.part", "g.mkv", "g.mkv.aria2", "h.mp4.crdownload")
    touch(tmp_path, "race.f1.mp4", "temp.mp4")
    assert [video.id for video in videos(".")] == ["race.f1.mp4", "temp.mp4"]
    assert "Unfinished downloads left out: 8" in caplog.text
    assert [video.id for video in videos("a.f137.mp4")] == ["a.f137.mp4"]


BESIDE = [
    *("1.mp4", "1.info.json", "1.webp", "1.description", "1.live_chat.json", "1.tsv", "1.en.srt"),
    *("1.mp4.xmp", "2.f137.mp4", "2.jpg", "2.info.json", "10.mkv", "10-thumb.jpg", "poster.png"),
    *("List.info.json", "List.jpg", "movie.nfo", "Subs/10.srt", "@eaDir/1.mp4", "more/3.mp4"),
]


def test_a_wildcard_gives_what_its_folder_gives(tmp_path, caplog):
    touch(tmp_path / "v", *BESIDE)
    everything = sorted(f"v/{name}" for name in os.listdir("v"))  # noqa: PTH208
    assert {one.id: one for one in videos(*everything[::-1])} == {v.id: v for v in videos("v")}
    touch(tmp_path / "v", "archive.txt", "results.csv", "art/cover.jpg")
    assert videos(*sorted(tmp_path.glob("v/*"))) == videos(tmp_path / "v")
    assert "all of their folder is named: 2" in caplog.text


def test_pictures_of_their_own_can_be_named_with_videos(tmp_path):
    touch(tmp_path, "a.mp4", "a.jpg", "b.jpg", "c.jpg")
    assert [video.id for video in videos("a.jpg", "a.mp4", "b.jpg")] == ["a.mp4", "b.jpg"]
    assert [video.id for video in videos("a.jpg", "b.jpg")] == ["a.jpg", "b.jpg"]


def test_a_folder_that_may_not_be_read_is_named_and_the_rest_is_done(tmp_path, monkeypatch, caplog):
    touch(tmp_path, "news/1.mp4", "news/private/2.mp4", "sport/3.mp4")
    scandir = os.scandir  # Permissions would not stop a test that runs as root.

    def guarded(path):
        if path.name == "private":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", guarded)
    assert [video.id for video in videos(".")] == ["news/1.mp4", "news/private", "sport/3.mp4"]
    assert [one.video.id for one in read_examples(".")] == ["news/1.mp4", "sport/3.mp4"]
    assert "private cannot be listed" in caplog.text
    with pytest.raises(InputError, match="private cannot be listed: Permission denied"):
        videos("news/private")
