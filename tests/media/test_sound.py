"""Windows hold the right sound from the right moments."""

import wave
from itertools import pairwise

import numpy as np
import pytest
from av.stream import Disposition
from hypothesis import given
from hypothesis import strategies as st
from support.media import add_sound, numbered, solid, tone, write_sound, write_video

from vidgenre.media import decode
from vidgenre.media.sound import window_starts
from vidgenre.records import SAMPLE_RATE_HZ, FramePlan, SoundPlan

WHOLE = SoundPlan(1, 60.0)


def pitch(window):
    return np.abs(np.fft.rfft(window)).argmax() * SAMPLE_RATE_HZ / len(window)


@pytest.mark.parametrize(
    "name",
    [
        "a.wav",
        "a.flac",
        "a.mp3",
        "a.ogg",
        "a.aac",
        "a.m4a",
        "v.mp4",
        "v.mkv",
        "v.webm",
        "v.avi",
        "v.flv",
        "v.ts",
        "v.wmv",
    ],
)
def test_windows_are_spread_over_the_sound(tmp_path, any_size, name):
    scale = np.concatenate([tone(2, 200 + 100 * step) for step in range(9)])
    frames = numbered(90) if name.startswith("v") else None
    sample = decode(write_video(tmp_path / name, frames, 5, scale), None, SoundPlan(3, 1.0))
    assert [pitch(window) for window in sample.windows] == [300, 600, 900]
    assert sample.window_starts_s == pytest.approx([2.5, 8.5, 14.5], abs=0.45)
    assert not sample.damage
    for window in sample.windows:
        assert (window.dtype, window.shape) == (np.float32, (SAMPLE_RATE_HZ,))
        assert window.reshape(20, -1).std(axis=1) == pytest.approx(tone(1).std(), rel=0.15)


def test_consecutive_and_overlapping_windows_are_exact(tmp_path):
    sound = np.random.default_rng(0).uniform(-0.5, 0.5, 5 * SAMPLE_RATE_HZ)
    path = write_sound(tmp_path / "a.wav", sound)
    consecutive = decode(path, None, SoundPlan(6, 2.0))
    assert consecutive.window_starts_s == (0, 2, 4)
    np.testing.assert_allclose(np.concatenate(consecutive.windows), sound, atol=1e-4)
    overlapping = decode(path, None, SoundPlan(4, 2.0, overlap=True))
    assert overlapping.window_starts_s == (0, 1, 2, 3)
    np.testing.assert_allclose(overlapping.windows[3], sound[3 * SAMPLE_RATE_HZ :], atol=1e-4)
    assert [len(w) for w in decode(path, None, SoundPlan(9, 10.0, True)).windows] == [len(sound)]


@given(st.floats(0.01, 10_000), st.integers(1, 100), st.floats(0.5, 30), st.booleans())
def test_windows_lie_inside_the_sound(length_s, count, seconds, overlap):
    starts = window_starts(length_s, SoundPlan(count, seconds, overlap))
    assert 1 <= len(starts) <= count
    assert starts[0] >= 0
    assert starts[-1] < length_s
    least_s = 0 if overlap else seconds - 1e-6
    assert all(later - earlier >= least_s for earlier, later in pairwise(starts))


@pytest.mark.parametrize(
    "gains", [[1, 1], [1, -1], [0, 1], [0, 0, 1, 0, 0, 0]], ids=["two", "opposed", "one", "centre"]
)
def test_channels_mix_without_cancelling(tmp_path, gains):
    path = write_sound(tmp_path / "a.flac", np.outer(gains, tone(1, rate=48_000)), rate=48_000)
    (window,) = decode(path, None, WHOLE).windows
    assert pitch(window) == 440
    assert window.std() > 0.1


@pytest.mark.parametrize("channels", [3, 9, 10, 32])
def test_channels_without_a_layout(tmp_path, channels):
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((channels, 2, SAMPLE_RATE_HZ, 0, "NONE", ""))
        file.writeframes((tone(1) * 32767).astype("<i2").repeat(channels).tobytes())
    assert pitch(decode(tmp_path / "a.wav", None, WHOLE).windows[0]) == 440


@pytest.mark.parametrize("sound", [None, np.zeros(SAMPLE_RATE_HZ)])
def test_silence_is_no_sound(tmp_path, sound):
    path = write_video(tmp_path / "a.mp4", solid(99, 10), sound=sound)
    sample = decode(path, FramePlan(1, 8), WHOLE)
    assert (len(sample.frames), sample.windows, sample.damage) == (1, (), "")


def test_the_default_track_is_heard(tmp_path):
    def add_default(container):
        packets = add_sound(container, tone(1, 900))
        container.streams.audio[1].disposition = Disposition.default
        return [packets]

    path = write_sound(tmp_path / "a.mkv", tone(1, 300), prepare=add_default)
    assert pitch(decode(path, None, WHOLE).windows[0]) == pytest.approx(900, abs=2)


def test_sound_that_starts_late_keeps_its_time(tmp_path, any_size):
    path = write_video(
        tmp_path / "a.mkv", solid(99, 50), prepare=lambda c: [add_sound(c, tone(2), start_s=2)]
    )
    sample = decode(path, None, WHOLE)
    assert sample.window_starts_s == pytest.approx([2], abs=0.1)
    assert len(sample.windows[0]) / SAMPLE_RATE_HZ == pytest.approx(2, abs=0.15)


def test_a_change_of_format_midway(tmp_path):
    first = write_sound(tmp_path / "1.ts", [tone(2, 300, 48_000)] * 2, rate=48_000)
    second = write_sound(tmp_path / "2.ts", tone(2, 900, 32_000), rate=32_000, start_s=2)
    first.write_bytes(first.read_bytes() + second.read_bytes())
    sample = decode(first, None, WHOLE)
    (window,) = sample.windows
    assert [pitch(window[8000:24_000]), pitch(window[40_000:56_000])] == [300, 900]
    assert not sample.damage
