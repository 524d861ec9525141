"""HLS on the web and in object storage: only what is sampled, and only from where it may be."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from support.browser import program
from support.collections import COLOURS, pictures
from support.media import numbered, tone, write_video
from support.web import Web

import vidgenre
from benchmarks.timing.remote_harness import LAYOUTS, serving, store
from vidgenre import Library
from vidgenre.errors import MediaError
from vidgenre.inputs import read_videos
from vidgenre.media import decode
from vidgenre.records import FramePlan, SoundPlan
from vidgenre.remote import Address, UnreachableError, faults

PLANS = FramePlan(2, 64), SoundPlan(1, 1.0)
PLAYLIST = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    for kind in ("mpegts", "fmp4"):
        (folder / kind).mkdir()
        muxing = {"hls_time": "1", "hls_playlist_type": "vod", "hls_segment_type": kind}
        path = folder / kind / "index.m3u8"
        write_video(path, numbered(240), sound=tone(24), format="hls", muxing=muxing)
    return folder


@pytest.fixture
def web(made, tmp_path, monkeypatch):
    monkeypatch.setattr(faults, "PAUSES_S", (0,))
    shutil.copytree(made, tmp_path / "web" / "bucket")
    with Web(tmp_path / "web") as web:
        web.as_s3(monkeypatch)
        yield web


def segments_fetched(web):
    return {path for _, path, _, size in web.requests if size and path.endswith((".ts", ".m4s"))}


@pytest.mark.parametrize(("kind", "is_s3"), [("mpegts", False), ("fmp4", True)])
def test_a_few_segments_give_the_local_sample(web, made, kind, is_s3):
    there = decode(Address(f"{'s3:/' if is_s3 else web.url}/bucket/{kind}/index.m3u8"), *PLANS)
    here = decode(made / kind / "index.m3u8", *PLANS)
    assert there.frame_times_s == here.frame_times_s == pytest.approx((6, 18), abs=0.2)
    assert np.array_equal(there.frames, here.frames)
    assert np.array_equal(there.windows, here.windows)
    assert (there.damage, 4 <= len(segments_fetched(web)) <= 9) == ("", True)


@pytest.mark.slow
def test_a_prefix_lists_one_video_a_playlist_and_fetches_it_once(web, tmp_path):
    found = [one.video.id for one in read_videos(["s3://bucket"])]
    assert found == [f"s3://bucket/{kind}/index.m3u8" for kind in ("fmp4", "mpegts")]
    assert not segments_fetched(web)
    with Library("s3://bucket/fmp4", tmp_path / "state") as library:
        assert len(library.sync(genres=list(COLOURS), learning=False).added) == 1
        web.requests.clear()
        library.sync()
    assert not segments_fetched(web)


def test_names_are_relative_to_where_a_playlist_is_redirected(web):
    with Web(web.root) as other:
        web.fault = lambda request: f"{other.url}/bucket/mpegts/index.m3u8"
        sample = decode(Address(f"{web.url}/watch.m3u8", authorization="Bearer hush"), *PLANS)
    assert (len(sample.frames), len(web.requests)) == (2, 1)
    assert not any("Authorization" in headers for _, _, headers, _ in other.requests)


def test_a_playlist_leads_to_no_other_server_or_folder(web):
    with Web(web.root) as other:
        away = f"{other.url}/bucket/mpegts/index0.ts"
        web.fault = lambda request: away if request.name.endswith("moved.ts") else None
        for start, link, cause in (
            (web.url, away, "on another server"),
            (web.url, "moved.ts", "redirects to another server"),
            (web.url, "gone.ts", "segments are missing"),
            ("s3:/", "../mpegts/index0.ts", "outside its folder"),
            ("s3:/", "%2e%2e/mpegts/index0.ts", "outside its folder"),
        ):
            (web.root / "bucket/fmp4/a.m3u8").write_text(PLAYLIST.format(link))
            with pytest.raises(MediaError, match=f"a.m3u8: .*{cause}"):
                decode(Address(f"{start}/bucket/fmp4/a.m3u8"), *PLANS)
    assert not other.requests


def test_a_refused_segment_is_no_damage_and_is_not_named(web):
    playlist = web.root / "bucket/mpegts/index.m3u8"
    playlist.write_text(playlist.read_text().replace("index23.ts", "hush/23.ts?x=hush"))
    web.fault = lambda request: 403 if "hush" in request.path else None
    with pytest.raises(UnreachableError, match=r"index\.m3u8: the server refuses") as caught:
        decode(Address(f"{web.url}/bucket/mpegts/index.m3u8"), *PLANS)
    assert "hush" not in str(caught.value)


@pytest.mark.slow
@pytest.mark.parametrize("server", ["nginx", "rclone"])
def test_real_servers_give_the_local_answers(server, tmp_path, monkeypatch):
    folders = [str(Path(program(name)).parent) for name in (server, "ffmpeg")]
    monkeypatch.setenv("PATH", os.pathsep.join([*folders, os.environ["PATH"]]))
    video = write_video(tmp_path / "a.mp4", pictures("red", 1, 40), fps=2, sound=tone(20), gop=4)
    for layout in LAYOUTS:
        store(video, layout, tmp_path / "root/bucket" / layout)
    [local] = vidgenre.tag(video, genres=list(COLOURS))
    with serving(server, tmp_path / "root") as relay:
        for name, value in relay.aws_settings().items():
            monkeypatch.setenv(name, value)
        source = "s3://bucket" if server == "rclone" else tmp_path / "videos.csv"
        rows = (f"{relay.url}/bucket/{layout}/{name}" for layout, name in LAYOUTS.items())
        (tmp_path / "videos.csv").write_text("\n".join(["video", *rows]))
        found = vidgenre.tag(source, genres=list(COLOURS))
        assert [(one.status, one.genres) for one in found] == [("ok", local.genres)] * 3
        with Library(source, tmp_path / "state") as library:
            assert len(library.sync(genres=list(COLOURS), learning=False).added) == 3
            relay.reset()
            library.sync()
        assert (relay.requests > 0, relay.media_fetched()) == (True, [])
