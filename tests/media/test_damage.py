"""Cut, damaged, oversized and misnamed files."""

import os
import struct
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from support.media import cut_off, number_of, numbered, solid, tone, write_sound, write_video

from vidgenre.errors import MediaError
from vidgenre.media import decode, fingerprint
from vidgenre.records import FramePlan, SoundPlan

PLANS = FramePlan(8, 64, slack=0.5), SoundPlan(2, 1.0)
INDEX_FIRST = {"movflags": "faststart"}


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.webm", "a.avi", "a.flv", "a.wmv"])
def test_a_cut_video_gives_what_is_there(tmp_path, any_size, name):
    path = write_video(tmp_path / name, numbered(100), sound=tone(10), muxing=INDEX_FIRST)
    assert not decode(path, *PLANS).damage
    sample = decode(cut_off(path), *PLANS)
    assert "cut off" in sample.damage
    assert len(sample.frames) >= 7
    assert 40 < number_of(sample.frames[-1]) < 70
    assert [window.std() > 0.1 for window in sample.windows] == [True, True]
    assert decode(path, None, None).damage == sample.damage


@pytest.mark.parametrize("name", ["a.wav", "a.mp3", "a.flac", "a.m4a"])
def test_a_cut_sound_gives_what_is_there(tmp_path, any_size, name):
    sample = decode(cut_off(write_sound(tmp_path / name, tone(10), muxing=INDEX_FIRST)), *PLANS)
    assert "cut off" in sample.damage
    assert sample.duration_s == pytest.approx(6, abs=0.7)
    assert [window.std() > 0.1 for window in sample.windows] == [True, True]


def test_a_wav_written_to_a_pipe_is_healthy(tmp_path):
    path = write_sound(tmp_path / "a.wav", tone(1))
    path.write_bytes(b"RIFF\xff\xff\xff\xff" + path.read_bytes()[8:])
    assert not decode(path, *PLANS).damage


def blank_packets(path, chosen):
    data = bytearray(path.read_bytes())
    with av.open(path) as container:
        for packet in list(container.demux(video=0))[:-1][chosen]:
            data[packet.pos : packet.pos + packet.size] = bytes(packet.size)
    path.write_bytes(data)
    return path


def test_damage_in_the_middle_costs_only_its_frames(tmp_path):
    path = blank_packets(write_video(tmp_path / "a.mp4", numbered(100)), slice(40, 50))
    sample = decode(path, FramePlan(100, 64), None)
    assert [number_of(frame) for frame in sample.frames] == [*range(40), *range(50, 100)]
    assert "do not decode" in sample.damage


@pytest.mark.parametrize("name", ["a.mkv", "a.webm", "a.avi", "a.ts", "a.wmv", "a.flv"])
@pytest.mark.parametrize("filler", [bytes, np.random.default_rng(0).bytes], ids=["zeros", "noise"])
def test_a_hole_that_the_demuxer_steps_over(tmp_path, name, filler):
    noise = np.random.default_rng(0).integers(0, 255, (100, 48, 64, 3), np.uint8)
    data = write_video(tmp_path / name, noise, sound=tone(10)).read_bytes()
    third = len(data) // 3
    (tmp_path / name).write_bytes(data[:third] + filler(third) + data[2 * third :])
    sample = decode(tmp_path / name, *PLANS)
    assert sample.frames
    assert sample.damage


def test_a_pause_in_a_recording_is_no_hole(tmp_path):
    frames = [av.VideoFrame.from_ndarray(frame, "rgb24") for frame in solid(99, 20)]
    for number, frame in enumerate(frames):
        frame.pts = number + 100 * (number >= 10)
    assert not decode(write_video(tmp_path / "a.mkv", frames), *PLANS).damage


def test_a_download_that_filled_only_the_start(tmp_path):
    path = blank_packets(write_video(tmp_path / "a.mp4", numbered(400)), slice(10, None))
    sample = decode(path, *PLANS)
    assert sample.frames
    assert sample.damage


def test_sound_survives_a_lost_picture(tmp_path):
    both = write_video(tmp_path / "a.mp4", numbered(20), sound=tone(2))
    sample = decode(blank_packets(both, slice(None)), *PLANS)
    assert (sample.frames, len(sample.windows), bool(sample.damage)) == ((), 2, True)
    with pytest.raises(MediaError, match="nothing in it decodes"):
        decode(blank_packets(write_video(tmp_path / "b.mp4", numbered(20)), slice(None)), *PLANS)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"<!DOCTYPE html><h1>404</h1>", "web page"),
        (b"Just some notes.\n" * 100, "no video, sound or image"),
        (np.random.default_rng(0).bytes(50_000), "no video, sound or image"),
        (b"ffconcat version 1.0\nfile other.mp4\n", "playlist"),
        (b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.mp4\n#EXT-X-ENDLIST\n", "playlist"),
    ],
    ids=["empty", "page", "text", "noise", "concat", "hls"],
)
@pytest.mark.parametrize("name", ["a.mp4", "a.mp3", "a.m3u8"])
def test_what_is_no_media_is_refused_with_its_cause(tmp_path, monkeypatch, name, content, cause):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "other.mp4", solid(99))
    (tmp_path / name).write_bytes(content)
    with pytest.raises(MediaError, match=f"{name}: .*{cause}"):
        decode(tmp_path / name, *PLANS)


def test_an_mp4_cut_before_its_index(tmp_path):
    with pytest.raises(MediaError, match="index is missing"):
        decode(cut_off(write_video(tmp_path / "a.mp4", numbered(100))), *PLANS)


@pytest.mark.parametrize("call", [fingerprint, lambda path: decode(path, *PLANS)])
def test_missing_files_and_pipes(tmp_path, call):
    with pytest.raises(MediaError, match="no such file"):
        call(tmp_path / "a.mp4")
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "a.mp4")
        with pytest.raises(MediaError, match="pipe"):
            call(tmp_path / "a.mp4")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems forbid some of these names")
@pytest.mark.parametrize(
    "name", ["pilot:1.mp4", "-a.MP4", "%03d.png", "映画 [1].avi", "caf\udce9.\udce9", "bare"]
)
def test_any_name_will_do(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "a.mp4", numbered(8)).rename(name)
    assert len(decode(Path(name), *PLANS).frames) == 8


def test_an_oversized_picture_is_refused_unread(tmp_path):
    path = write_video(tmp_path / "a.avi", solid(99), codec="ffv1")
    path.write_bytes(path.read_bytes().replace(struct.pack("<2i", 64, 48), b"\x00\x30\0\0" * 2))
    with pytest.raises(MediaError, match="megapixels"):
        decode(path, *PLANS)
