"""The command, and the formats that it writes."""

import csv
import html
import json
import shutil
import subprocess

import pytest
import webvtt
from typer.testing import CliRunner

from vidgenre import Genre, InputError, Segment
from vidgenre.cli import app
from vidgenre.timelines import chapters

NAMES = ["<b>R&B</b> --> x", "a=b;#c\\", "one\n\n[CHAPTER]\ntitle=two", "Ünï 体育"]
SEGMENTS = [Segment(20 * n + 0.5, 20 * n + 20.5, (name,)) for n, name in enumerate(NAMES)]
SHOWN = [" ".join(name.split()) for name in NAMES]


@pytest.fixture
def command(colour_model):
    def run(*arguments):
        words = ["timeline", "--model", colour_model, *arguments]
        return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout

    return run


def test_names_stay_text_in_webvtt():
    cues = webvtt.from_string(chapters.webvtt(SEGMENTS)).captions
    assert [html.unescape(cue.text) for cue in cues] == SHOWN
    assert (cues[3].start, cues[3].end) == ("00:01:00.500", "00:01:20.500")


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs FFmpeg")
def test_ffmpeg_attaches_the_chapters_and_ffprobe_lists_them(programme, tmp_path):
    listed, copy = tmp_path / "chapters.txt", tmp_path / "copy.mp4"
    listed.write_text(chapters.ffmetadata(SEGMENTS), "utf-8")
    attach = ["-i", programme, "-i", listed, "-map_chapters", "1", "-c", "copy", copy]
    subprocess.run(["ffmpeg", "-v", "error", *attach], check=True)
    probe = ["ffprobe", "-v", "error", "-show_chapters", "-of", "json", copy]
    found = json.loads(subprocess.check_output(probe))["chapters"]
    assert [chapter["tags"]["title"].strip() for chapter in found] == SHOWN
    assert [float(chapter["end_time"]) for chapter in found] == [20.5, 40.5, 60.5, 80.5]


def test_an_edl_joins_neighbours_and_takes_descendants():
    genres = [Genre("Ads"), Genre("Ads > cars", parent="Ads"), Genre("news"), Genre("a, b")]
    rows = [(0, 5, ()), (5, 9, ("Ads",)), (9, 20, ("Ads > cars",)), (20, 30, ("news",))]
    segments = [Segment(*row, decision="accept") for row in rows]
    assert chapters.edl(segments, chapters.skipped_labels(genres, ["ads"])) == "5.00\t20.00\t3\n"
    skipped = chapters.skipped_labels(genres, ["no genre,NEWS", "a, b"])
    assert chapters.edl(segments, skipped) == "0.00\t5.00\t3\n20.00\t30.00\t3\n"
    assert chapters.edl([Segment(0, 9, ("Ads",), reason="fits no genre")], {"Ads"}) == ""
    with pytest.raises(InputError, match="'advert' is not one of the genres"):
        chapters.skipped_labels(genres, ["advert"])


def test_the_listings_and_the_page(command, programme, tmp_path):
    assert "0:00:21  0:01:05  blue" in command(programme, "--report", tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text("utf-8")
    assert (page.count("<rect"), page.count("data:image/webp")) == (4, 4)
    record = json.loads(command(programme, "--format", "jsonl"))
    assert {"id", "path", "status", "error", "segments"} <= record.keys()
    assert {"start_s", "end_s", "genres", "scores", "decision"} <= record["segments"][0].keys()
    rows = csv.DictReader(command(programme, "--format", "csv").splitlines())
    assert [row["genres"] for row in rows] == ["red", "blue", "", "green"]
    assert command(programme, "--skip", "blue") == "21.00\t65.00\t3\n"


def test_each_video_gets_its_own_file_and_nothing_is_lost(command, programme, tmp_path):
    videos = [shutil.copy(programme, tmp_path / name) for name in ("a.mp4", "b.mp4")]
    (tmp_path / "a.edl").write_text("edited")
    (tmp_path / "b.vtt").write_text("WEBVTT\n\n00:01.000 --> 00:02.000\nHello\n")
    command(tmp_path, "--skip", "red", "--beside")
    assert [video.with_suffix(".edl").read_text() for video in videos] == [
        "edited",
        "0.00\t21.00\t3\n",
    ]
    with pytest.raises(InputError, match="holds one video"):
        command(tmp_path, "--format", "vtt")
    for needed in ("b.vtt", "b.mp4"):
        with pytest.raises(InputError, match="would be overwritten"):
            command(videos[1], "-o", tmp_path / needed)
    command(tmp_path, "--format", "vtt", "-o", tmp_path)
    assert len(webvtt.read(tmp_path / "chapters/a.chapters.vtt").captions) == 4


@pytest.mark.parametrize("reason", ["unsure", "may fit no genre", "may hold several genres"])
def test_an_edl_skips_only_what_is_accepted(reason):
    sure = [Segment(start, start + 10, ("Ads",), decision="accept") for start in (0, 20)]
    segments = [sure[0], Segment(10, 20, ("Ads",), reason=reason), sure[1]]
    assert chapters.edl(segments, {"Ads"}) == "0.00\t10.00\t3\n20.00\t30.00\t3\n"


@pytest.mark.parametrize(
    ("folder", "written"),
    [(None, "chapters"), (".", "chapters"), ("Subs", "Subs/chapters"), ("site", "site")],
)
@pytest.mark.slow
def test_chapters_lie_where_no_player_looks_for_subtitles(
    command, programme, tmp_path, folder, written
):
    video = shutil.copy(programme, tmp_path / "a.mp4")
    (tmp_path / (folder or ".")).mkdir(exist_ok=True)
    for _ in range(2):
        command(video, "--format", "vtt", *(("-o", tmp_path / folder) if folder else ["--beside"]))
    assert list(tmp_path.rglob("*.vtt")) == [tmp_path / written / "a.chapters.vtt"]


@pytest.mark.parametrize(
    ("name", "theirs", "options"),
    [
        ("a.edl", "12.5 60 0\n", ("--skip", "red")),
        ("a.ffmetadata", ";FFMETADATA1\ntitle=Mine\n", ("--format", "ffmetadata")),
        ("a.chapters.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\nMine\n", ("--format", "vtt")),
    ],
)
@pytest.mark.slow
def test_only_our_own_file_for_players_is_replaced(
    command, programme, tmp_path, name, theirs, options
):
    video = shutil.copy(programme, tmp_path / "a.mp4")
    (folder := tmp_path / "out").mkdir()
    for place in (folder, folder / name):
        command(video, *options, "-o", place)
    (folder / name).write_text(theirs)
    for place in (folder, folder / name):
        with pytest.raises(InputError, match="would be overwritten"):
            command(video, *options, "-o", place)
    assert (folder / name).read_text() == theirs
