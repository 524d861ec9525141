"""Playing remote files and HLS videos."""

import io

import av
import pytest
from playwright.sync_api import expect
from support.collections import pictures, write_manifest
from support.media import tone, write_video
from support.web import Web

from benchmarks.service.harness import until


def write_hls(folder, kind):
    """Write 40 seconds, whose sound is stored apart if they are fragmented MP4."""
    folder.mkdir()
    muxing = {"hls_time": "2", "hls_playlist_type": "vod", "hls_segment_type": kind}
    frames, how = pictures("red", 1, 80), {"format": "hls", "fps": 2, "gop": 4}
    if kind == "mpegts":
        write_video(folder / "a.m3u8", frames, sound=tone(40), muxing=muxing, **how)
        return folder
    muxing["hls_flags"] = "single_file"
    write_video(folder / "v.m3u8", frames, muxing=muxing, **how)
    write_video(folder / "s.m3u8", None, sound=tone(40), muxing=muxing, **how)
    (folder / "a.m3u8").write_text(
        '#EXTM3U\n#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="a",NAME="en",URI="s.m3u8"\n'
        '#EXT-X-STREAM-INF:BANDWIDTH=9,AUDIO="a"\nv.m3u8\n'
    )
    return folder


def media_of(service):
    [card] = service.cards("view=all")
    return f"/v1/review/videos/{card['number']}/media"


def test_ranges_of_a_signed_file_are_passed_on(review, tmp_path):
    data = write_video(tmp_path / "a.webm", pictures("red", 1), fps=2).read_bytes()
    with Web(tmp_path) as web:
        web.fault = lambda request: None if request.path.endswith("token=hush") else 403
        rows = [{"video": f"{web.url}/a.webm?token=hush"}]
        service = review(write_manifest(tmp_path / "videos.csv", rows))
        route = media_of(service)
        for span, status, body in (
            ("", 200, data),
            ("bytes=5-9", 206, data[5:10]),
            ("bytes=5-", 206, data[5:]),
            ("bytes=-7", 206, data[-7:]),
            (f"bytes={len(data)}-", 416, b""),
            ("bytes=a", 400, b""),
        ):
            reply = service.ask("GET", route, None, {"Range": span})
            assert (reply.status, reply.body) == (status, body)


def test_hls_is_sent_as_clips_between_key_frames(review, tmp_path):
    service = review(write_hls(tmp_path / "videos", "mpegts"))
    reply = service.ask("GET", media_of(service) + "?start_s=21")
    lead_s, end_s, duration_s = map(float, reply.headers["Clip-Times"].split())
    with av.open(io.BytesIO(reply.body)) as clip:
        kinds = [stream.type for stream in clip.streams]
        count = sum(1 for _ in clip.decode(video=0))
    assert (kinds, count, lead_s > 0) == (["video", "audio"], 12, True)
    assert (end_s, duration_s) == pytest.approx((26, 40), abs=0.3)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["mpegts", "fmp4"])
def test_the_page_plays_and_seeks_remote_hls(review, opened, tmp_path, kind):
    with Web(write_hls(tmp_path / "videos", kind)) as web:
        service = review(write_manifest(tmp_path / "v.csv", [{"video": f"{web.url}/a.m3u8"}]))
        page = opened(service, place="view=all")
        expect(page.locator("#frames img").first).to_be_visible()
        page.keyboard.press("p")
        expect(page.locator("#player")).to_have_js_property("videoWidth", 64)
        assert page.evaluate("player.duration") == pytest.approx(40, abs=0.3)
        page.evaluate("player.playbackRate = 4")
        until(lambda: page.evaluate("player.currentTime") > 7)
        page.evaluate("player.currentTime = 35")
        until(lambda: page.evaluate("player.ended"))
        assert page.evaluate("player.webkitAudioDecodedByteCount") > 0
