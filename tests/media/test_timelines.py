"""The right frames are found, whatever the container does with time."""

import io

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.media import number_of, numbered, tone, write_video

from vidgenre.media import choosing, decode, reading
from vidgenre.records import FramePlan, SoundPlan


def open_gop(container):
    """Let frames before a key frame lean on both it and the key frame before."""
    container.streams.video[0].codec_context.options["x264-params"] = "open-gop=1:bframes=4"


FORMS = {
    "plain.mp4": {},
    "fragments.mp4": {"muxing": {"movflags": "frag_keyframe+empty_moov"}},
    "one_key.mp4": {"gop": 10_000},
    "plain.mkv": {},
    "late.mkv": {"start_s": 100},
    "browser.webm": {"muxing": {"live": "1"}},
    "divx.avi": {},
    "h264.avi": {"codec": "libx264"},
    "flash.flv": {},
    "windows.wmv": {},
    "dvd.mpg": {},
    "late.ts": {"start_s": 36_000},
    "wraps.ts": {"start_s": round(2**33 / 90_000) - 6},
    "open_gop.mp4": {"prepare": open_gop},
    "open_gop.ts": {"prepare": open_gop},
    "bare.h264": {},
    "bare.m2v": {"codec": "mpeg2video"},
}


def numbers(sample):
    return [number_of(frame) for frame in sample.frames]


@pytest.fixture(scope="module", params=FORMS)
def twelve_seconds(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("forms") / request.param
    return write_video(path, numbered(300), fps=25, **{"gop": 25, **FORMS[request.param]})


def test_frames_come_from_the_middle_of_their_shares(twelve_seconds, any_size):
    sample = decode(twelve_seconds, FramePlan(4, 64), None)
    reordered = 3 if twelve_seconds.suffix in (".avi", ".h264") else 0
    assert numbers(sample) == pytest.approx([37, 112, 187, 262], abs=reordered)
    assert sample.frame_times_s == pytest.approx([1.5, 4.5, 7.5, 10.5], abs=0.1)
    assert sample.duration_s == pytest.approx(12, abs=0.1)
    assert not sample.damage


def test_slack_keeps_one_frame_in_each_share(twelve_seconds, any_size):
    sample = decode(twelve_seconds, FramePlan(5, 64, slack=0.5), None)
    assert [number // 60 for number in numbers(sample)] == [0, 1, 2, 3, 4]
    assert not sample.damage


def test_a_video_with_too_few_frames_gives_each_once(twelve_seconds, any_size):
    assert numbers(decode(twelve_seconds, FramePlan(400, 24), None)) == list(range(300))


@pytest.fixture(scope="module")
def sixty_frames(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("sixty") / "a.mp4", numbered(60), fps=3, gop=9)


@settings(max_examples=60)
@given(count=st.integers(1, 70), slack=st.sampled_from([0, 0.2, 0.5]))
def test_frames_are_distinct_ordered_and_truly_timed(sixty_frames, count, slack):
    sample = decode(sixty_frames, FramePlan(count, 24, slack=slack), None)
    found = numbers(sample)
    assert found == sorted(set(found))
    assert len(found) == min(count, 60)
    assert sample.frame_times_s == pytest.approx([number / 3 for number in found])


def test_key_frames_stand_in_only_with_slack(tmp_path):
    path = write_video(tmp_path / "a.mp4", numbered(100), gop=20)
    assert numbers(decode(path, FramePlan(2, 64, slack=0.5), None)) == [20, 80]
    assert numbers(decode(path, FramePlan(2, 64), None)) == [25, 75]


def test_key_frames_that_only_begin_a_refresh(tmp_path):
    def refresh(container):
        container.streams.video[0].codec_context.options["x264-params"] = "intra-refresh=1"

    path = write_video(tmp_path / "a.mp4", numbered(600, (192, 32)), gop=30, prepare=refresh)
    sample = decode(path, FramePlan(3, 64, slack=0.5), None)
    assert (numbers(sample), sample.damage) == ([100, 300, 500], "")


def test_a_stretch_too_long_to_hold_is_decoded_through(tmp_path, monkeypatch):
    monkeypatch.setattr(choosing, "_HELD_PACKETS", 40)
    path = write_video(tmp_path / "a.mp4", numbered(600), gop=250)
    assert numbers(decode(path, FramePlan(3, 64), None)) == [100, 300, 500]


@pytest.mark.parametrize("count", [1, 2])
def test_one_or_two_frames(tmp_path, count):
    sample = decode(write_video(tmp_path / "a.mp4", numbered(count)), FramePlan(8, 64), None)
    assert (numbers(sample), sample.damage) == (list(range(count)), "")


def test_variable_rate_is_sampled_by_time(tmp_path, any_size):
    frames = [av.VideoFrame.from_ndarray(frame.copy(), "rgb24") for frame in numbered(200)]
    for number, frame in enumerate(frames):
        frame.pts = number
    path = write_video(tmp_path / "a.mkv", frames[:100] + frames[100:190:10] + frames[199:])
    assert numbers(decode(path, FramePlan(4, 64), None)) == [25, 75, 120, 170]


@pytest.mark.parametrize("restart_s", [0, 5_000])
def test_joined_recordings_play_on(tmp_path, any_size, restart_s):
    frames = list(numbered(200))
    first = write_video(tmp_path / "1.ts", frames[:100], start_s=1)
    second = write_video(tmp_path / "2.ts", frames[100:], start_s=1 + restart_s)
    first.write_bytes(first.read_bytes() + second.read_bytes())
    sample = decode(first, FramePlan(4, 64), None)
    assert (numbers(sample), sample.damage) == ([25, 75, 125, 175], "")


def test_a_recording_that_begins_between_key_frames_is_healthy(tmp_path, any_size):
    path = write_video(tmp_path / "a.ts", numbered(200), gop=50)
    data = path.read_bytes()
    path.write_bytes(data[len(data) // 188 // 10 * 188 :])
    sample = decode(path, FramePlan(3, 64), None)
    assert (numbers(sample), sample.damage) == ([75, 125, 175], "")


def test_sound_longer_than_the_picture(tmp_path, any_size):
    path = write_video(tmp_path / "a.mkv", numbered(40), sound=tone(12))
    sample = decode(path, FramePlan(4, 64), None)
    assert (numbers(sample), sample.damage) == ([5, 15, 25, 35], "")
    assert sample.duration_s == pytest.approx(12, abs=0.2)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_most_of_a_long_video_is_never_read(tmp_path, monkeypatch, suffix):
    class Counted(io.FileIO):
        total = 0

        def read(self, size):
            Counted.total += size
            return super().read(size)

    noise = np.random.default_rng(0).integers(0, 255, (8, 48, 64, 3), np.uint8)
    frames = [noise[number % 8] for number in range(2000)]
    path = write_video(tmp_path / f"a{suffix}", frames, 2, tone(1000), sound_codec="pcm_s16le")
    monkeypatch.setattr(reading, "open_regular", Counted)
    sample = decode(path, FramePlan(8, 64, slack=0.5), SoundPlan(3, 2.0))
    assert (len(sample.frames), len(sample.windows)) == (8, 3)
    assert Counted.total < path.stat().st_size / 8
